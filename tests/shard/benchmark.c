/* One world without sockets: the shard's core takes real requests and makes real output, at the town's density.
 * Redis is stood in for by a store that says yes, as nothing here waits for it. */
#include "cluster.pb-c.h"
#include "tests/support/figure.h"
#include "tests/support/game.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "world/shard/game.h"

#include <math.h>
#include <uv.h>

enum { WARM_TICKS = 40, TICKS = 400, MOVE_EVERY_TICKS = 4, TILES_PER_PLAYER = 47 };

struct pending {
    store_answered *answered;
    void *context;
    uint64_t key;
};

struct bench {
    struct store store;
    struct buffer pending;
    struct shard *shard;
    struct link link;
    struct random random;
    struct buffer requests;
    uint32_t players, side;
    uint64_t now_ms;
};

static void note_call(struct store *store, const char *function UNUSED, struct arguments *arguments,
                      store_answered *answered, void *context, uint64_t key) {
    buffer_free(&arguments->encoded);
    if (answered)
        buffer_append(&CONTAINER_OF(store, struct bench, store)->pending, &(struct pending){answered, context, key},
                      sizeof(struct pending));
}

static void answer_calls(struct bench *bench) {
    static const char yes[] = "*6\r\n+result\r\n+ok\r\n+version\r\n+0\r\n+data\r\n+\r\n";
    redisReader *reader = redisReaderCreate();
    void *answer = NULL;
    redisReaderFeed(reader, yes, strlen(yes));
    redisReaderGetReply(reader, &answer);
    for (size_t at = 0; at < bench->pending.size; at += sizeof(struct pending)) {
        struct pending call;
        memcpy(&call, bench->pending.data + at, sizeof call);
        call.answered(call.context, call.key, answer);
    }
    bench->pending.size = 0;
    freeReplyObject(answer);
    redisReaderFree(reader);
}

static void deliver_requests(struct bench *bench) {
    struct span rest = {bench->requests.data, bench->requests.size};
    for (struct frame frame; frame_take(&rest, UINT32_MAX, &frame) == FRAME_WHOLE;)
        bench->shard->core.receive(&bench->shard->core, &bench->link, &frame);
    bench->requests.size = 0;
}

/* The time of one tick, with the reading of its requests. */
static uint64_t tick(struct bench *bench) {
    uint64_t began = uv_hrtime();
    deliver_requests(bench);
    bench->shard->core.tick(&bench->shard->core, bench->now_ms += TICK_MS);
    uint64_t took = uv_hrtime() - began;
    link_free(&bench->link);
    answer_calls(bench);
    return took;
}

static void add_join(struct bench *bench, uint64_t dbid) {
    Cluster__Route route = CLUSTER__ROUTE__INIT;
    route.dbid = route.session = dbid;
    route.epoch = route.connection = route.world = 1;
    route.map = "town";
    Cluster__Join join = CLUSTER__JOIN__INIT;
    join.ticket = dbid;
    join.route = &route;
    frame_append_message(&bench->requests, CLUSTER__ID__ID_JOIN, 0, &join.base);
}

static void add_move(struct bench *bench, const struct player *player, uint32_t seq) {
    Gh__Move move = GH__MOVE__INIT;
    move.x = player->entity->at.x;
    move.y = player->entity->at.y;
    uint32_t *axis = random_below(&bench->random, 2) ? &move.x : &move.y;
    *axis = *axis == 0 || (*axis + 1 < bench->side && random_below(&bench->random, 2)) ? *axis + 1 : *axis - 1;
    struct buffer body = {0};
    buffer_append(&body, &(struct requests_head){player->entity->uid, player->dbid}, sizeof(struct requests_head));
    frame_append_message(&body, GH__ID__ID_MOVE, seq, &move.base);
    memcpy(frame_append(&bench->requests, CLUSTER__ID__ID_REQUESTS, 0, body.size), body.data, body.size);
    buffer_free(&body);
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void measure(struct bench *bench) {
    uint64_t times[TICKS];
    for (uint32_t turn = 0; turn < WARM_TICKS + TICKS; turn++) {
        for (uint32_t i = turn % MOVE_EVERY_TICKS; i < bench->players; i += MOVE_EVERY_TICKS)
            add_move(bench, shard_player_by_dbid(bench->shard, i + 1), turn + 2);
        uint64_t took = tick(bench);
        if (turn >= WARM_TICKS) times[turn - WARM_TICKS] = took;
    }
    qsort(times, TICKS, sizeof *times, ascending);
    uint64_t p50 = times[TICKS / 2], p99 = times[TICKS * 99 / 100];
    figure((double)p50 / 1e6, "ms", NO_TARGET, "one world, %u walking: tick p50", bench->players);
    figure((double)p99 / 1e6, "ms", AT_MOST(40), "one world, %u walking: tick p99", bench->players);
}

static void run(uint32_t players) {
    struct scratch scratch;
    struct bench bench = {.store.call = note_call, .players = players, .now_ms = TICK_MS};
    struct settings settings;
    struct problem problem;
    bench.side = (uint32_t)sqrt((double)players * TILES_PER_PLAYER);
    scratch_open(&scratch);
    char *tmx = test_map_tmx(&(struct test_map){"town", bench.side, bench.side});
    scratch_write(&scratch, "maps/town.tmx", tmx);
    free(tmx);
    settings_default(&settings);
    bench.shard = shard_new(&settings, &bench.store, must(game_load(scratch.path, &problem)), players);
    scratch_close(&scratch);
    bench.shard->core.joined(&bench.shard->core, 1);
    bench.shard->core.link_up(&bench.shard->core, &bench.link);
    for (uint64_t dbid = 1; dbid <= players; dbid++) add_join(&bench, dbid);
    tick(&bench);
    measure(&bench);
    ck_assert_uint_eq(bench.shard->requests_taken, (uint64_t)players * (WARM_TICKS + TICKS) / MOVE_EVERY_TICKS);
    shard_free(bench.shard);
    settings_free(&settings, NULL);
    buffer_free(&bench.requests);
    buffer_free(&bench.pending);
}

START_TEST(ten_thousand_walkers) {
    run(10000);
}
END_TEST

START_TEST(a_hundred_thousand_walkers) {
    run(100000);
}
END_TEST

SUITE("one world", ten_thousand_walkers, a_hundred_thousand_walkers)
