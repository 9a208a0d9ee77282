/* A scene's tick: the alarms that are due, then the bodies that are, and last the sweep. */
#include "world/game/play/rules.h"

static bool is_before(const struct alarm *a, const struct alarm *b) {
    return a->due_ms != b->due_ms ? a->due_ms < b->due_ms : a->order < b->order;
}

static void push_alarm(struct scene *scene, struct alarm alarm) {
    size_t at = LIST_COUNT(struct alarm, &scene->alarms);
    buffer_extend(&scene->alarms, sizeof alarm);
    struct alarm *heap = (struct alarm *)scene->alarms.data;
    for (; at && is_before(&alarm, &heap[(at - 1) / 2]); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = alarm;
    scene->script_alarms += alarm.timer != NULL;
}

static struct alarm pop_alarm(struct scene *scene) {
    struct alarm *heap = (struct alarm *)scene->alarms.data;
    size_t count = (scene->alarms.size -= sizeof *heap) / sizeof *heap, at = 0;
    struct alarm first = heap[0], last = heap[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last)) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    scene->script_alarms -= first.timer != NULL;
    return first;
}

void scene_set_alarm(struct scene *scene, struct alarm alarm) {
    /* Never in this tick, so that a timer which sets itself cannot hold it up. */
    alarm.due_ms = MAX(alarm.due_ms, scene->world->shard->now_ms + 1);
    alarm.order = ++scene->alarms_set;
    push_alarm(scene, alarm);
}

void scene_cancel_alarms(struct scene *scene, const struct timer *timer) {
    struct buffer alarms = scene->alarms;
    scene->alarms = (struct buffer){0};
    scene->script_alarms = 0;
    EACH (struct alarm, alarm, &alarms) {
        if (timer && alarm->timer != timer)
            push_alarm(scene, *alarm);
        else
            json_decref(alarm->data);
    }
    buffer_free(&alarms);
}

static void ring(struct scene *scene, struct alarm alarm) {
    const struct timer *timer = alarm.timer;
    if (!timer) {
        monster_return(scene->world, alarm.spawner);
        return;
    }
    if (timer->period_ms) scene_set_alarm(scene, (struct alarm){alarm.due_ms + timer->period_ms, .timer = timer});
    script_notify(scene->world, NULL, &(struct call){EVENT_RUN, &timer->is, {AS_WORLD, AS_JSON(alarm.data)}});
    json_decref(alarm.data);
}

static void think(struct entity *entity) {
    struct body *body = entity->body;
    body->due_tick = 0;
    if (body->effects.size || entity->player) vitals_think(entity);
    if (body->cast.skill) skill_think(entity);
    if (body->touches & TOUCH_GONE) return;
    if (body->kind == GH__KIND__KIND_MONSTER) monster_think(entity);
    if (body->kind == GH__KIND__KIND_PET) pet_think(entity);
    if (body->kind == GH__KIND__KIND_ITEM) ground_think(entity);
}

void scene_tick(struct scene *scene) {
    const struct world *world = scene->world;
    while (!scene_awaits_players(scene) && scene->alarms.size &&
           ((struct alarm *)scene->alarms.data)->due_ms <= world->shard->now_ms)
        ring(scene, pop_alarm(scene));
    if (!scene->wheel) return;
    struct uid_list *due = &scene->wheel[world->tick % WHEEL_TICKS];
    for (uint32_t i = 0; i < due->count; i++) {
        struct entity *entity = body_find(world, entity_visit(&world->shard->entities, due, i));
        if (entity && body_of(entity)->due_tick == world->tick) think(entity);
    }
    due->count = 0;
}

void scene_sweep(struct scene *scene) {
    for (uint32_t i = 0; i < scene->touched.count; i++) {
        struct entity *entity = entity_find(scene->world, scene->touched.uids[i]);
        struct body *body = entity ? entity->body : NULL;
        if (!body) continue;
        if (body->touches & TOUCH_GONE) {
            body_free(entity);
            entity_remove(entity);
            continue;
        }
        if (body->touches & TOUCH_PUT_BACK) character_put_back(entity->player);
        if (body->touches & TOUCH_LOOK) body_show(entity);
        if (entity->player && body->touches & (TOUCH_VITALS | TOUCH_STATS))
            report_vitals(entity->player, body->touches & TOUCH_STATS);
        body->touches = 0;
    }
    scene->touched.count = 0;
}

void scene_clear(struct scene *scene) {
    struct uid_list all = {0};
    view_gather(&scene->world->view, (struct tile){0}, MAP_SIDE_MAX, false, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        struct entity *entity = entity_find(scene->world, all.uids[i]);
        if (entity->player) continue;
        body_free(entity);
        entity_remove(entity);
    }
    uid_list_free(&all);
    scene_cancel_alarms(scene, NULL);
    for (size_t i = 0; scene->wheel && i < WHEEL_TICKS; i++) uid_list_free(&scene->wheel[i]);
    free(scene->wheel);
    scene->wheel = NULL;
    uid_list_free(&scene->touched);
}
