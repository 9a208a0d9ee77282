/* tests/bench/workloads.c: the plain workloads of `gatehold bots`, with their checks of every answer and of the probes'
 * views. A cluster's CPU is set beside the kernel's floor (floor.c), or beside its own over plain TCP. */
#include "tests/bench/rig.h"

#include <math.h>

enum { TOWN_NEWS = 90, P99_MS = 100, BOTS_SATURATED_PERCENT = 90 };

struct load {
    const char *workload;
    uint32_t players, side;
    uint32_t news; /* The bytes in a typical Tick. */
};

enum transport { PLAIN, WEBSOCKET, TLS, TRANSPORTS };

struct result {
    double cores, p99_ms, bot_cores, ticks_per_s, missed_turns;
};

/* `flag` may be NULL. */
static struct result run_bots(struct cluster *cluster, const struct load *load, uint16_t port, const char *pids,
                              const char *probes, const char *flag) {
    struct command bots =
        RUN(cluster, GATEHOLD_PROGRAM, "bots", "--json", "--workload", load->workload, "--pids", pids, "--port",
            TEXT(cluster, "%u", port), "--probes", probes, "--players", TEXT(cluster, "%u", load->players), "--seconds",
            TEXT(cluster, "%u", bench_seconds()), flag);
    ck_assert_msg(bots.status == 0, "the bots failed: %s%s", bots.err, bots.out);
    struct result result;
    json_t *report = json_loads(bots.out, 0, NULL);
    ck_assert_int_eq(json_unpack(report, "{sFsFsFsFsF}", "server_cores", &result.cores, "p99_ms", &result.p99_ms,
                                 "bot_cores", &result.bot_cores, "ticks_per_player_per_s", &result.ticks_per_s,
                                 "missed_turns", &result.missed_turns),
                     0);
    json_decref(report);
    return result;
}

static struct result run_cluster(const struct load *load, enum transport transport) {
    struct cluster *cluster = RIG(.maps = {{load->workload, load->side, load->side}});
    const char *flag = transport == WEBSOCKET ? "--websocket" : NULL;
    if (transport == TLS) flag = TEXT(cluster, "--ca-file=%s", rig_use_tls(cluster));
    rig_start(cluster);
    uint16_t port = transport == WEBSOCKET ? cluster->gateways[0].web_port : cluster->gateways[0].port;
    struct result result = run_bots(cluster, load, port, rig_pids(cluster), "40", flag);
    cluster_end(cluster);
    return result;
}

static bool has_spoken(const struct command *program) {
    char *text = file_text(program->out_path);
    bool spoken = *text;
    free(text);
    return spoken;
}

static struct result run_floor(const struct load *load) {
    move_to(SERVERS_CORE);
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    uint16_t port = free_port();
    struct command floor = SPAWN(cluster, (BUILD_DIR "/tests/bench/floor"), TEXT(cluster, "%u", port),
                                 TEXT(cluster, "%u", load->side), TEXT(cluster, "%u", load->news));
    AWAIT(cluster, has_spoken(&floor));
    move_to(BOTS_CORE);
    struct result result = run_bots(cluster, load, port, TEXT(cluster, "%d", floor.process.pid), "0", NULL);
    kill(floor.process.pid, SIGKILL);
    printf("the floor was %s", command_finish(floor).out);
    cluster_end(cluster);
    return result;
}

static void compare(uint32_t round, double ratio_max, const struct load *load) {
    struct result floor, ours; /* Who goes first alternates. */
    if (round % 2) ours = run_cluster(load, PLAIN);
    floor = run_floor(load);
    if (!(round % 2)) ours = run_cluster(load, PLAIN);
    char *name = text_format("%s, %u players on %u x %u", load->workload, load->players, load->side, load->side);
    figure(ours.cores / floor.cores, "times the floor", AT_MOST(ratio_max), "%s: CPU", name);
    figure(ours.p99_ms, "ms", AT_MOST(P99_MS), "%s: p99", name);
    figure(ours.cores, "cores", NO_TARGET, "%s: the cluster", name);
    figure(floor.cores, "cores", NO_TARGET, "%s: the floor", name);
    free(name);
}

/* `density` is as a multiple of the usual town's. */
static struct load town_of(uint32_t usual_players, double density) {
    uint32_t players = scaled(usual_players);
    return (struct load){"town", players, (uint32_t)ceil(town_side(players) / sqrt(density)),
                         (uint32_t)(TOWN_NEWS * density)};
}

static void compare_town(uint32_t round, uint32_t players, double density) {
    const struct load load = town_of(players, density);
    compare(round, 1.1, &load);
}

BENCHMARK(town) {
    compare_town(round, 4000, 1);
}

BENCHMARK(small_town) {
    compare_town(round, 1000, 1);
}

BENCHMARK(sparse_town) {
    compare_town(round, 3000, 0.25);
}

BENCHMARK(dense_town) {
    compare_town(round, 2000, 4);
}

BENCHMARK(crowd) {
    compare(round, 1.2, &(struct load){"crowd", scaled(1000), 32, scaled(1080)});
}

BENCHMARK(flood) {
    compare(round, 1.15, &(struct load){"flood", scaled(1000), (uint32_t)ceil(224 * sqrt(scaled(1000) / 1000.0))});
}

BENCHMARK(full_core) {
    const struct load load = town_of(12000, 1);
    const struct result result = run_cluster(&load, PLAIN);
    bool bots_lag = result.missed_turns > 0 || result.bot_cores * 100 > BOTS_SATURATED_PERCENT;
    figure(result.p99_ms, "ms", AT_MOST(150), "town, %u players on one core: p99", load.players);
    figure(result.ticks_per_s, "a second", NO_TARGET, "town, %u players: frames for each", load.players);
    figure(result.cores, "cores", NO_TARGET, "town, %u players: the cluster", load.players);
    figure(result.bot_cores, "cores", NO_TARGET, "town, %u players: the bots", load.players);
    figure(bots_lag, "(1 is yes)", NO_TARGET, "town, %u players: the bots were the limit", load.players);
}

/* At the most players that Colyseus holds, so that the figure in cores can be set beside its own. */
BENCHMARK(transports) {
    const struct load load = town_of(1750, 1);
    double cores[TRANSPORTS] = {0};
    for (uint32_t i = round; i < round + TRANSPORTS; i++)
        cores[i % TRANSPORTS] = run_cluster(&load, i % TRANSPORTS).cores;
    figure(cores[WEBSOCKET] / cores[PLAIN], "times plain TCP", AT_MOST(1.3), "town, %u over WebSocket: CPU",
           load.players);
    figure(cores[TLS] / cores[PLAIN], "times plain TCP", AT_MOST(1.7), "town, %u over TLS: CPU", load.players);
    figure(cores[WEBSOCKET], "cores", NO_TARGET, "town, %u over WebSocket: the cluster", load.players);
}

SUITE("workloads", town, small_town, sparse_town, dense_town, crowd, flood, full_core, transports)
