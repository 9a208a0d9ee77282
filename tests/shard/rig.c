#include "tests/shard/rig.h"

#include "cluster.pb-c.h"
#include "tests/support/figure.h"
#include "world/game/list.h"

#include <uv.h>

struct call {
    store_answered *answered;
    void *context;
    uint64_t key;
    uint32_t argument_count;
};

static void note_call(struct store *store, const char *function UNUSED, struct arguments *arguments,
                      store_answered *answered, void *context, uint64_t key) {
    if (answered)
        LIST_ADD(struct call, &CONTAINER_OF(store, struct rig, store)->calls, answered, context, key, arguments->count);
    buffer_free(&arguments->encoded);
    arguments->count = 0;
}

static void say_yes(const struct rig *rig, const struct call *call) {
    char *verdicts = memset(NEW_ARRAY(char, call->argument_count + 1), 's', call->argument_count);
    const char *texts[] = {"result", "ok", "version", "0", "name", "Walker", "verdicts", verdicts, "data", ""};
    redisReply fields[COUNT_OF(texts)], *listed[COUNT_OF(texts)], *data = &fields[COUNT_OF(texts) - 1];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *(listed[i] = &fields[i]) = (redisReply){REDIS_REPLY_STRING, .str = (char *)texts[i], .len = strlen(texts[i])};
    if (rig->saved.size)
        *data = (redisReply){REDIS_REPLY_STRING, .str = (char *)rig->saved.data, .len = rig->saved.size};
    call->answered(call->context, call->key,
                   &(redisReply){REDIS_REPLY_ARRAY, .elements = COUNT_OF(texts), .element = listed});
    free(verdicts);
}

uint64_t rig_tick(struct rig *rig) {
    struct core *core = &rig->shard->core;
    struct span rest = {rig->frames.data, rig->frames.size};
    uint64_t began = uv_hrtime();
    for (struct frame frame; frame_take(&rest, UINT32_MAX, &frame) == FRAME_WHOLE;)
        core->receive(core, &rig->link, &frame);
    core->tick(core, rig->now_ms += TICK_MS);
    for (size_t i = 0; i < LIST_COUNT(struct call, &rig->calls); i++) {
        const struct call call = ((struct call *)rig->calls.data)[i];
        say_yes(rig, &call);
    }
    rig->calls.size = rig->frames.size = 0;
    shard_settle(rig->shard);
    uint64_t took = uv_hrtime() - began;
    link_free(&rig->link);
    return took;
}

void rig_join(struct rig *rig, uint64_t dbid, const char *map) {
    const struct player *player = shard_player_by_dbid(rig->shard, dbid);
    Cluster__Route route = CLUSTER__ROUTE__INIT;
    route.dbid = route.session = dbid;
    route.epoch = route.world = 1;
    route.connection = player ? player->binding.connection + 1 : 1;
    route.map = (char *)map;
    Cluster__Join join = CLUSTER__JOIN__INIT;
    join.ticket = dbid;
    join.route = &route;
    frame_append_message(&rig->frames, CLUSTER__ID__ID_JOIN, 0, &join.base);
}

void rig_request(struct rig *rig, const struct player *player, uint32_t id, uint32_t seq,
                 const ProtobufCMessage *message) {
    struct buffer body = {0};
    buffer_append(&body, &(struct requests_head){player->entity->uid, player->dbid}, sizeof(struct requests_head));
    frame_append_message(&body, id, seq, message);
    memcpy(frame_append(&rig->frames, CLUSTER__ID__ID_REQUESTS, 0, body.size), body.data, body.size);
    buffer_free(&body);
}

void rig_open(struct rig *rig, const char *game_folder) {
    struct problem problem;
    struct game *game = game_load(game_folder, &problem);
    if (!game) fprintf(stderr, "%s\n", problem.text);
    *rig = (struct rig){.store.call = note_call, .now_ms = TICK_MS};
    settings_default(&rig->settings);
    rig->shard = shard_new(&rig->settings, &rig->store, must(game), 1);
    rig->shard->core.joined(&rig->shard->core, 1);
    rig->shard->core.link_up(&rig->shard->core, &rig->link);
}

void rig_close(struct rig *rig) {
    shard_free(rig->shard);
    settings_free(&rig->settings, NULL);
    link_free(&rig->link);
    buffer_free(&rig->frames);
    buffer_free(&rig->calls);
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

void rig_report_ticks(const char *what, uint64_t *times, size_t count, double p99_target_ms) {
    qsort(times, count, sizeof *times, ascending);
    uint64_t p50 = times[count / 2], p99 = times[count * 99 / 100];
    figure((double)p50 / 1e6, "ms", NO_TARGET, "one world, %s: tick p50", what);
    figure((double)p99 / 1e6, "ms", AT_MOST(p99_target_ms), "one world, %s: tick p99", what);
}
