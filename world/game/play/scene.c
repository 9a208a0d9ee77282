/* A scene's tick: the alarms that are due, then the bodies that are, and last the sweep. */
#include "world/game/play/rules.h"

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
    if (!scene_awaits_players(scene)) alarms_ring(scene);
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
    alarms_cancel(scene, NULL);
    for (size_t i = 0; scene->wheel && i < WHEEL_TICKS; i++) uid_list_free(&scene->wheel[i]);
    free(scene->wheel);
    scene->wheel = NULL;
    uid_list_free(&scene->touched);
}
