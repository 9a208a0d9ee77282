#include "tests/races/stage.h"

#include "common/log.h"
#include "tests/races/puppet.h"
#include "tests/support/suite.h"

#include <signal.h>
#include <sodium.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

enum { REPEAT_AFTER_MS = 200 };

/* A link between a gateway and a server. As in common/mesh.c, the server's end opens when it first hears. */
struct wire {
    struct wire_end {
        struct link link;
        struct wire *wire;
        struct actor *actor;
        enum { END_UNOPENED, END_OPEN, END_CLOSED } state;
    } dialler, listener;
    struct wire *next;
};

struct cue {
    struct cue *prev, *next;
    enum { CUE_BATCH, CUE_CALL, CUE_ANSWER } kind;
    struct actor *from, *to;
    uint64_t due_ms;
    bool is_news;
    struct buffer bytes;
    struct wire_end *end;
    struct store *store;
    store_answered *answered;
    void *context;
    uint64_t key;
    redisReply *answer;
};

static struct cue *add_cue(struct stage *stage, struct cue cue) {
    struct cue *kept = NEW(struct cue);
    *kept = cue;
    DL_APPEND(stage->cues, kept);
    return kept;
}

static void free_cue(struct stage *stage, struct cue *cue) {
    DL_DELETE(stage->cues, cue);
    freeReplyObject(cue->answer);
    buffer_free(&cue->bytes);
    free(cue);
}

static struct wire_end *far_end(struct wire_end *end) {
    return end == &end->wire->dialler ? &end->wire->listener : &end->wire->dialler;
}

static bool transmit(struct link *link, const void *bytes, size_t size) {
    struct wire_end *near = CONTAINER_OF(link, struct wire_end, link), *far = far_end(near);
    struct cue cue = {.from = near->actor, .to = far->actor, .end = far, .is_news = size > sizeof(struct link_head)};
    if (far->actor->part.core) buffer_append(&add_cue(near->actor->stage, cue)->bytes, bytes, size);
    return true;
}

static void open_end(struct wire_end *end, enum role role, uint32_t peer) {
    end->link = (struct link){.role = role, .peer = peer, .self = end->actor->roster.number, .transmit = transmit};
    end->state = END_OPEN;
    end->actor->part.core->link_up(end->actor->part.core, &end->link);
}

static void close_end(struct wire_end *end) {
    end->actor->part.core->link_down(end->actor->part.core, &end->link);
    link_free(&end->link);
    end->state = END_CLOSED;
}

static struct wire_end *open_end_of(struct wire *wire, const struct actor *actor) {
    struct wire_end *end = wire->dialler.actor == actor ? &wire->dialler : &wire->listener;
    return end->actor == actor && end->state == END_OPEN ? end : NULL;
}

#define FOR_EACH_END(end, of)                                             \
    for (struct wire *wire = (of)->stage->wires; wire; wire = wire->next) \
        for (struct wire_end * (end) = open_end_of(wire, of); (end); (end) = NULL)

static void dial(struct actor *gateway, struct actor *server, uint32_t number) {
    struct wire *wire = NEW(struct wire);
    *wire = (struct wire){{.wire = wire, .actor = gateway}, {.wire = wire, .actor = server}};
    LL_PREPEND(gateway->stage->wires, wire);
    open_end(&wire->dialler, server->role, number);
}

static void play_batch(const struct cue *cue) {
    struct wire_end *to = cue->end;
    struct link_head head;
    memcpy(&head, cue->bytes.data, sizeof head);
    if (to == &to->wire->listener && to->state != END_OPEN && !(head.flags & LINK_HEARD)) {
        FOR_EACH_END(end, to->actor) if (end->link.peer == head.sender) close_end(end);
        open_end(to, ROLE_GATEWAY, head.sender);
    }
    if (to->state != END_OPEN) {
        if (to == &to->wire->listener) to->wire->dialler.link.broken = true;
        return;
    }
    struct span frames = link_receive(&to->link, cue->bytes.data, cue->bytes.size);
    for (struct frame frame; frame_take(&frames, UINT32_MAX, &frame) == FRAME_WHOLE;)
        to->actor->part.core->receive(to->actor->part.core, &to->link, &frame);
}

static void add_call(struct actor *actor, const char *function, struct arguments *arguments, struct cue cue) {
    cue.kind = CUE_CALL;
    cue.from = cue.to = actor;
    cue.store->waiting++;
    store_format_call(&add_cue(actor->stage, cue)->bytes, actor->stage->settings.prefix, function, arguments);
}

static void call_for_core(struct store *store, const char *function, struct arguments *arguments,
                          store_answered *answered, void *context, uint64_t key) {
    bool is_upkeep = strcmp(function, "sweep") == 0 || strcmp(function, "social_states") == 0;
    add_call(CONTAINER_OF(store, struct actor, store), function, arguments,
             (struct cue){.is_news = !is_upkeep, .store = store, .answered = answered, .context = context, .key = key});
}

static void call_for_roster(struct store *store, const char *function, struct arguments *arguments,
                            store_answered *answered, void *context, uint64_t key) {
    add_call(CONTAINER_OF(store, struct actor, roster_store), function, arguments,
             (struct cue){.store = store, .answered = answered, .context = context, .key = key});
}

static redisReply *run_in_redis(struct stage *stage, const struct buffer *command) {
    redisReply *reply = NULL;
    redisAppendFormattedCommand(stage->redis, (const char *)command->data, command->size);
    redisGetReply(stage->redis, (void **)&reply);
    if (!reply || reply->type == REDIS_REPLY_ERROR) ck_abort_msg("Redis: %s", reply ? reply->str : "it is away");
    return reply;
}

/* Whether this cue is the one to suffer a harm that is waiting. */
static bool suffers(const struct cue *cue, bool *harm) {
    if (!cue->is_news || !*harm) return false;
    *harm = false;
    return true;
}

/* A call that is refused for now, or whose answer is lost, is repeated later, as common/redis.c does. */
static void play_call(struct stage *stage, struct cue *cue) {
    cue->due_ms = stage->now_ms + REPEAT_AFTER_MS;
    if (suffers(cue, &stage->refuse_call)) return;
    redisReply *answer = run_in_redis(stage, &cue->bytes);
    if (suffers(cue, &stage->lose_answer)) {
        freeReplyObject(answer);
        return;
    }
    cue->kind = CUE_ANSWER;
    cue->answer = answer;
    cue->due_ms = stage->now_ms + (cue->is_news ? stage->redis_delay_ms : 0);
}

static void play(struct stage *stage, struct cue *cue) {
    struct actor *actor = cue->to;
    stage->steps += cue->is_news;
    if (cue->kind == CUE_CALL) {
        play_call(stage, cue);
        return;
    }
    if (cue->kind == CUE_ANSWER) {
        cue->store->waiting--;
        if (cue->answered) cue->answered(cue->context, cue->key, cue->answer);
    } else if (!suffers(cue, &stage->lose_batch)) {
        play_batch(cue);
    }
    free_cue(stage, cue);
    actor_flush(actor);
}

void actor_flush(struct actor *actor) {
    if (actor->part.before_sleep) actor->part.before_sleep(actor->part.core);
    FOR_EACH_END(end, actor) link_flush(&end->link);
}

static void tick(struct actor *actor) {
    struct core *core = actor->part.core;
    bool all_said = !actor->store.waiting;
    core->tick(core, actor->stage->now_ms);
    actor_flush(actor);
    FOR_EACH_END(end, actor) {
        link_tick(&end->link);
        all_said &= link_is_settled(&end->link) || !far_end(end)->actor->part.core;
        if (!end->link.broken) continue;
        close_end(end);
        if (actor->role == ROLE_GATEWAY) dial(actor, far_end(end)->actor, end->link.peer);
    }
    roster_tick(&actor->roster, core->state == PROCESS_STOPPED && !all_said ? PROCESS_DRAINING : core->state,
                actor->stage->now_ms);
    if (actor->roster.left) actor_crash(actor);
}

static bool is_due(const struct stage *stage, const struct cue *cue) {
    return cue->due_ms <= stage->now_ms && actor_runs(cue->to) &&
           (cue->kind == CUE_BATCH || cue->to->cut_off_until_ms <= stage->now_ms);
}

void stage_step(struct stage *stage) {
    if (puppets_step(stage)) return;
    struct cue *cue = stage->cues;
    while (cue && !is_due(stage, cue)) cue = cue->next;
    if (cue) {
        play(stage, cue);
        return;
    }
    stage->now_ms += TICK_MS;
    for (size_t i = 0; i < stage->actor_count; i++) {
        struct actor *actor = &stage->actors[(i + stage->first_to_tick) % stage->actor_count];
        if (actor_runs(actor)) tick(actor);
    }
}

static void on_joined(void *context, uint32_t number) {
    struct actor *actor = context;
    FOR_EACH_END(end, actor) close_end(end);
    actor->part.core->joined(actor->part.core, number);
}

static void on_refused(void *context UNUSED, const char *cause) {
    ck_abort_msg("a process may not join: %s", cause);
}

static void on_member_came(void *context, const struct member *member) {
    struct actor *actor = context;
    if (actor->role == ROLE_GATEWAY && member->role != ROLE_GATEWAY)
        dial(actor, &actor->stage->actors[strtoul(member->address, NULL, 10)], member->number);
}

static void on_member_went(void *context, const struct member *member) {
    struct actor *actor = context;
    FOR_EACH_END(end, actor) if (end->link.role == member->role && end->link.peer == member->number) close_end(end);
}

static void on_report(void *context UNUSED, json_t *figures UNUSED) {}

struct actor *stage_add(struct stage *stage, enum role role) {
    if (stage->actor_count == ACTORS_MAX) abort();
    struct actor *actor = &stage->actors[stage->actor_count];
    *actor = (struct actor){stage, role, .store.call = call_for_core, .roster_store.call = call_for_roster};
    snprintf(actor->address, sizeof actor->address, "%u", (uint8_t)stage->actor_count++);
    actor->roster = (struct roster){.store = &actor->roster_store,
                                    .io = {on_joined, on_refused, on_member_came, on_member_went, on_report, actor},
                                    .role = role,
                                    .address = actor->address,
                                    .host = "stage",
                                    .lease_ms = STAGE_LEASE_MS};
    actor->part = role == ROLE_GATEWAY ? cast_gateway(&stage->settings, &actor->store)
                  : role == ROLE_LOGIN ? cast_holder(&stage->settings, &actor->store)
                                       : cast_shard(&stage->settings, &actor->store, stage->actor_count);
    tick(actor);
    roster_hint(&actor->roster);
    return actor;
}

struct actor *stage_find(struct stage *stage, const char *id) {
    for (struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++)
        if (actor->part.core && strcmp(process_id(actor->role, actor->roster.number).text, id) == 0) return actor;
    return NULL;
}

void actor_crash(struct actor *actor) {
    if (!actor->part.core) return;
    puppets_lose_gateway(actor);
    actor->part.free(actor->part.core);
    actor->part.core = NULL;
    roster_free(&actor->roster);
    FOR_EACH_END(end, actor) {
        link_free(&end->link);
        end->state = END_CLOSED;
    }
    struct cue *cue, *next;
    DL_FOREACH_SAFE (actor->stage->cues, cue, next) {
        if (cue->from == actor || cue->to == actor) free_cue(actor->stage, cue);
    }
}

void actor_break_links(struct actor *actor) {
    FOR_EACH_END(end, actor) end->link.broken = true;
}

const char *stage_redis(struct stage *stage, const char *format, ...) {
    va_list values;
    va_start(values, format);
    redisReply *reply = redisvCommand(stage->redis, format, values);
    va_end(values);
    if (!reply || reply->type == REDIS_REPLY_ERROR) ck_abort_msg("%s: %s", format, reply ? reply->str : "no Redis");
    const redisReply *first = reply->elements ? reply->element[0] : reply;
    const char *text = first->type == REDIS_REPLY_INTEGER ? scratch_text(&stage->scratch, "%lld", first->integer)
                                                          : scratch_text(&stage->scratch, "%s", first->str ?: "");
    freeReplyObject(reply);
    return text;
}

void stage_open(struct stage *stage) {
    *stage = (struct stage){0};
    ck_assert_int_ge(sodium_init(), 0);
    log_start(LOG_ERROR, false);
    scratch_open(&stage->scratch);
    const char *dir = stage->scratch.path, *socket = scratch_text(&stage->scratch, "%s/redis.sock", dir);
    const char *log = scratch_text(&stage->scratch, "%s/redis.out", dir);
    const char *argv[] = {"redis-server", "--port", "0", "--save", "", "--dir", dir, "--unixsocket", socket, NULL};
    stage->redis_server = child_start(&(struct child_options){argv, .out = log, .err = log});
    while ((stage->redis = redisConnectUnix(socket))->err) {
        ck_assert_msg(!child_has_ended(&stage->redis_server), "Redis does not start");
        redisFree(stage->redis);
        usleep(1000);
    }
    struct buffer load = {0};
    store_format_load(&load);
    freeReplyObject(run_in_redis(stage, &load));
    buffer_free(&load);
    settings_default(&stage->settings);
    free(stage->settings.game);
    stage->settings.game = text_format("%s/game", dir);
    stage->settings.world_linger_s = 0;
    stage->settings.grace_s = 5;
    stage_clear(stage);
}

void stage_clear(struct stage *stage) {
    for (size_t i = 0; i < stage->actor_count; i++) actor_crash(&stage->actors[i]);
    puppets_free(stage);
    for (struct wire *wire; (wire = stage->wires); free(wire)) stage->wires = wire->next;
    stage->actor_count = stage->steps = stage->redis_delay_ms = 0;
    stage->lose_answer = stage->lose_batch = stage->refuse_call = false;
    stage->now_ms = 1000000;
    stage_redis(stage, "FLUSHALL");
}

void stage_close(struct stage *stage) {
    stage_clear(stage);
    redisFree(stage->redis);
    kill(stage->redis_server.pid, SIGKILL);
    waitpid(stage->redis_server.pid, NULL, 0);
    settings_free(&stage->settings, NULL);
    scratch_close(&stage->scratch);
    log_stop();
}
