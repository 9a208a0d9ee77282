#include "login/holder.h"

#include "login/attempt.h"
#include "login/likeness.h"

#include <sodium.h>
#include <utlist.h>

enum {
    QUEUE_FIRST = 64 << 10,
    QUEUE_MAX = 32 << 20,
    CALLS_MAX = 4096,
    SWEEP_EVERY_MS = 1000,
    UNSETTLED_MAX_MS = 30000, /* How long a session that no shard holds waits for its player. */
};

/* A gateway's link, under a number that an answer can safely outlive. */
struct asker {
    struct asker *prev, *next;
    struct link *link;
    uint32_t serial;
};

static struct holder *holder_of(struct core *core) {
    return CONTAINER_OF(core, struct holder, core);
}

static struct asker *find_asker(const struct holder *holder, uint32_t serial) {
    struct asker *asker;
    DL_SEARCH_SCALAR(holder->askers, asker, serial, serial);
    return asker;
}

void holder_answer(struct holder *holder, uint32_t asker, uint32_t id, const ProtobufCMessage *message) {
    const struct asker *found = find_asker(holder, asker);
    if (found) link_send(found->link, id, message);
}

static void on_joined(struct core *core, uint32_t number) {
    holder_of(core)->number = number;
    if (core->state == PROCESS_STARTING) core->state = PROCESS_READY;
}

static void on_link_up(struct core *core, struct link *link) {
    struct holder *holder = holder_of(core);
    struct asker *asker = link->user = NEW(struct asker);
    *asker = (struct asker){.link = link, .serial = ++holder->asker_serial};
    DL_APPEND(holder->askers, asker);
}

static void free_asker(struct holder *holder, struct asker *asker) {
    DL_DELETE(holder->askers, asker);
    free(asker);
}

static void on_link_down(struct core *core, struct link *link) {
    free_asker(holder_of(core), link->user);
}

static void on_receive(struct core *core, struct link *link, const struct frame *frame) {
    struct holder *holder = holder_of(core);
    const Cluster__Place *place = arena_decode(&holder->arena, &cluster__place__descriptor, frame->body, frame->size);
    if (frame->id != CLUSTER__ID__ID_PLACE || !place) {
        link->broken = true;
        return;
    }
    const struct queue_item item = {place->ticket, frame->id, ((struct asker *)link->user)->serial, frame->size};
    if (queue_push_growing(&holder->queue, &item, frame->body, QUEUE_MAX)) return;
    Cluster__Placed later = CLUSTER__PLACED__INIT;
    later.ticket = place->ticket;
    link_send(link, CLUSTER__ID__ID_PLACED, &later.base);
}

static void drain_queue(struct holder *holder) {
    const struct queue_item *item;
    for (; holder->store->waiting < CALLS_MAX && (item = queue_peek(&holder->queue)); queue_pop(&holder->queue)) {
        if (find_asker(holder, item->seq)) attempt_begin(holder, item);
        sodium_memzero((uint8_t *)item->body, item->size);
    }
}

static void on_swept(void *context, uint64_t key UNUSED, const redisReply *answer) {
    struct holder *holder = context;
    holder->sweeps_under_way--;
    if (answer_number(answer, "more")) holder->next_sweep_ms = 0;
}

static void sweep(struct holder *holder) {
    struct arguments arguments = {0};
    argument_number(&arguments, UNSETTLED_MAX_MS);
    holder->sweeps_under_way = 2;
    holder->next_sweep_ms = holder->now_ms + SWEEP_EVERY_MS;
    holder->store->call(holder->store, "sweep", &arguments, on_swept, holder, 0);
    argument_number(&arguments, holder->settings->players_max);
    argument_number(&arguments, holder_token_s(holder));
    holder->store->call(holder->store, "tidy_accounts", &arguments, on_swept, holder, 0);
}

static void on_tick(struct core *core, uint64_t now_ms) {
    struct holder *holder = holder_of(core);
    holder->now_ms = now_ms;
    if (core->state != PROCESS_READY) return;
    drain_queue(holder);
    if (!holder->sweeps_under_way && now_ms >= holder->next_sweep_ms) sweep(holder);
}

static bool on_mail(struct core *core UNUSED, const char *command UNUSED, json_t *letter UNUSED) {
    return false;
}

static void on_report(struct core *core, json_t *figures) {
    const struct holder *holder = holder_of(core);
    report_figure(figures, "placed", holder->placed);
    report_figure(figures, "refused", holder->refused);
    report_figure(figures, "in_flight", holder->attempt_count);
    report_figure(figures, "queued_bytes", holder->queue.tail - holder->queue.head);
}

/* There is nothing to save: what is unfinished here, the gateways ask of another. */
static void on_stop(struct core *core) {
    core->state = PROCESS_STOPPED;
}

struct holder *holder_new(const struct settings *settings, struct store *store, struct hasher *hasher) {
    struct holder *holder = NEW(struct holder);
    holder->core = (struct core){on_joined, on_link_up, on_link_down, on_receive, on_tick, on_mail, on_report, on_stop};
    holder->settings = settings;
    holder->store = store;
    holder->hasher = hasher;
    holder->likenesses = likeness_open();
    queue_init(&holder->queue, QUEUE_FIRST);
    return holder;
}

void holder_free(struct holder *holder) {
    while (holder->attempts) attempt_free(holder->attempts);
    while (holder->askers) free_asker(holder, holder->askers);
    queue_free(&holder->queue);
    likeness_close(holder->likenesses);
    free(holder);
}
