/* What is due later in a world: scripts' timers, and monsters' returns.
 *
 * A timer may pay out, so it follows its transaction's write: it is started or cancelled only once that is stored, and
 * one whose handler is refused rings again. Meanwhile it goes by its key, since a reload may come in between. */
#include "common/mail.h"
#include "world/game/play/rules.h"

enum { RING_AGAIN_MS = 1000 };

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

void alarm_set(struct scene *scene, struct alarm alarm) {
    /* Never in this tick, so that a timer which sets itself cannot hold it up. */
    alarm.due_ms = MAX(alarm.due_ms, scene->world->shard->now_ms + 1);
    alarm.order = ++scene->alarms_set;
    push_alarm(scene, alarm);
}

void alarms_cancel(struct scene *scene, const struct timer *timer) {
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

static json_t *name_timer(const struct timer *timer, json_t *data) {
    return must(json_pack("{sOsO*}", "timer", timer->is.name, "data", data));
}

static const struct timer *timer_named(const struct world *world, const json_t *named) {
    return content_find(content_of(world), DEFINE_TIMER, letter_text(named, "timer"));
}

static void set_named(struct world *world, const json_t *named, uint64_t ms) {
    const struct timer *timer = timer_named(world, named);
    if (timer)
        alarm_set(world->scene, (struct alarm){world->shard->now_ms + ms, .timer = timer,
                                               .data = json_incref(json_object_get(named, "data"))});
}

static void end_starting(struct world *world, const struct action *action) {
    ((struct scene *)world->scene)->timers_starting--;
    if (action->when == ONCE_STORED) set_named(world, action->json, (uint64_t)action->amount);
}

void timer_start(struct transaction *deal, const struct timer *timer, uint32_t ms, json_t *data) {
    ((struct scene *)deal->world->scene)->timers_starting++;
    transaction_then(deal, (struct action){end_starting, AT_ANY_END, .amount = ms, .json = name_timer(timer, data)});
}

static void count_cancelling(struct scene *scene, const char *key, json_int_t more) {
    if (!scene->cancelling) scene->cancelling = must(json_object());
    json_object_set_new(scene->cancelling, key, json_integer((json_int_t)letter_number(scene->cancelling, key) + more));
}

static void end_cancelling(struct world *world, const struct action *action) {
    const struct timer *timer = timer_named(world, action->json);
    count_cancelling(world->scene, letter_text(action->json, "timer"), -1);
    if (timer && action->when == ONCE_STORED) alarms_cancel(world->scene, timer);
}

void timer_cancel(struct transaction *deal, const struct timer *timer) {
    count_cancelling(deal->world->scene, timer->is.key, 1);
    transaction_then(deal, (struct action){end_cancelling, AT_ANY_END, .json = name_timer(timer, NULL)});
}

void timer_ring_again(struct world *world, const json_t *rung) {
    set_named(world, rung, RING_AGAIN_MS);
}

static void ring_timer(struct scene *scene, struct alarm alarm) {
    const struct timer *timer = alarm.timer;
    if (letter_number(scene->cancelling, timer->is.key)) {
        alarm_set(scene, alarm);
        return;
    }
    struct call call = {EVENT_RUN, &timer->is, {AS_WORLD, AS_JSON(alarm.data)}};
    if (timer->period_ms)
        alarm_set(scene, (struct alarm){alarm.due_ms + timer->period_ms, .timer = timer});
    else
        call.rung = name_timer(timer, alarm.data);
    script_notify(scene->world, NULL, &call);
    json_decref(call.rung);
    json_decref(alarm.data);
}

void alarms_ring(struct scene *scene) {
    while (scene->alarms.size && ((struct alarm *)scene->alarms.data)->due_ms <= scene->world->shard->now_ms) {
        struct alarm alarm = pop_alarm(scene);
        if (alarm.timer)
            ring_timer(scene, alarm);
        else
            monster_return(scene->world, alarm.spawner);
    }
}
