/* Times the recovery from each fault of docs/failures.md, with the default lease and 2,000 players in one world.
 * BENCH_PERCENT changes their number, and BENCH_ROUNDS (3) how often each fault is timed. */
#include "tests/chaos/crowd.h"
#include "tests/support/figure.h"
#include "tests/support/suite.h"
#include "tests/support/tap.h"

enum { PLAYERS = 2000, MAP_SIDE = 304 };

struct bench {
    struct cluster *cluster;
    struct tap *taps[2];
    struct player **players;
    uint32_t count;
    struct server *shard; /* Theirs, as the fault begins. */
};

static bool is_playing(const struct player *player) {
    return gh_client_state(player->client) == GH_STATE_PLAYING;
}

static void await_welcomes(const struct bench *bench) {
    for (uint32_t i = 0; i < bench->count; i++)
        AWAIT(bench->cluster, bench->players[i]->welcomes && is_playing(bench->players[i]));
}

static void await_newcomer(const struct bench *bench) {
    LOGIN(bench->cluster, .resume = true, .ticks = GH_SKIM_TICKS);
}

static void kill_shard(const struct bench *bench) {
    server_kill(bench->shard);
    await_welcomes(bench);
}

static void stall_shard(const struct bench *bench) {
    server_pause(bench->shard);
    await_welcomes(bench);
}

static void drain_shard(const struct bench *bench) {
    bench->shard->may_end = true;
    kill(bench->shard->process.pid, SIGTERM);
    await_welcomes(bench);
}

static void kill_gateway(const struct bench *bench) {
    server_kill(&bench->cluster->gateways[0]);
    server_spawn(&bench->cluster->gateways[0]);
    await_welcomes(bench);
}

static void kill_login(const struct bench *bench) {
    server_kill(&bench->cluster->logins[0]);
    server_spawn(&bench->cluster->logins[0]);
    await_newcomer(bench);
}

static void kill_redis(const struct bench *bench) {
    server_kill(&bench->cluster->redis);
    server_spawn(&bench->cluster->redis);
    await_newcomer(bench);
}

static void kill_everything(const struct bench *bench) {
    struct cluster *cluster = bench->cluster;
    struct server *all[] = {&cluster->redis, cluster->gateways, cluster->logins, cluster->shards, cluster->shards + 1};
    for (size_t i = 0; i < COUNT_OF(all); i++) server_kill(all[i]);
    for (size_t i = 0; i < COUNT_OF(all); i++) server_spawn(all[i]);
    await_welcomes(bench);
}

static void cut_link(const struct bench *bench) {
    tap_cut(bench->taps[bench->shard - bench->cluster->shards], TAP_LINKS);
    player_sync(bench->players[0]);
}

static const struct row {
    const char *name;
    void (*run)(const struct bench *bench);
    bool needs_taps; /* They cost time, so the other rows go without. */
} rows[] = {
    {"a shard is killed, until all have a Welcome", kill_shard},
    {"a shard stalls, until all have a Welcome", stall_shard},
    {"a shard drains, until all have a Welcome", drain_shard},
    {"the gateway is killed and restarted, until all have a Welcome", kill_gateway},
    {"the login process is killed and restarted, until a login", kill_login},
    {"Redis is killed and restarted, until a login", kill_redis},
    {"everything is killed and restarted, until all have a Welcome", kill_everything},
    {"a link is cut, until a Pong", cut_link, true},
};

static uint64_t time_once(const struct row *row, uint32_t count) {
    struct cluster *cluster = cluster_prepare(
        &(struct cluster_options){.shards = 2, .settings = {"lease-ms=1500"}, .maps = {{"town", MAP_SIDE, MAP_SIDE}}});
    struct bench bench = {cluster, .players = NEW_ARRAY(struct player *, count), .count = count};
    for (int i = 0; row->needs_taps && i < 2; i++) bench.taps[i] = tap_open(&cluster->shards[i]);
    cluster_start_servers(cluster);
    for (uint32_t i = 0; i < count; i++) bench.players[i] = CONNECT(cluster, .resume = true, .ticks = GH_SKIM_TICKS);
    await_welcomes(&bench);
    player_await_ticks(bench.players[0], 10);
    bench.shard = player_shard(bench.players[0]);
    for (uint32_t i = 0; i < count; i++) bench.players[i]->welcomes = 0;

    uint64_t began_ms = gh_now_ms();
    row->run(&bench);
    uint64_t took_ms = gh_now_ms() - began_ms;

    players_free(cluster);
    if (bench.shard->may_end) AWAIT(cluster, !bench.shard->process.pid);
    if (bench.shard->paused) server_kill(bench.shard);
    cluster_stop_servers(cluster);
    for (int i = 0; row->needs_taps && i < 2; i++) tap_close(bench.taps[i]);
    cluster_end(cluster);
    free(bench.players);
    return took_ms;
}

START_TEST(recovery) {
    uint32_t count = MAX(PLAYERS * number_from_environment("BENCH_PERCENT", 100) / 100, 1U);
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        for (uint32_t round = 0; round < number_from_environment("BENCH_ROUNDS", 3); round++)
            figure((double)time_once(row, count), "ms", NO_TARGET, "%u players: %s", count, row->name);
}
END_TEST

SUITE("recovery", recovery)
