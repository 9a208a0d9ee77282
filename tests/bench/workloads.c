/* tests/bench/workloads.c: the CPU of a whole cluster, Redis included, as a multiple of the kernel's floor (floor.c).
 * The servers share one core and the bots have another. Runs of the two alternate, and the median of the rounds' ratios
 * is printed. BENCH_ROUNDS, BENCH_SECONDS and BENCH_PERCENT (of the usual players, at the same density) change the
 * size, and CK_RUN_CASE picks one workload. */
#include "tests/support/cluster.h"
#include "tests/support/suite.h"

#include <jansson.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>

enum { ROUNDS_MAX = 99 };

struct load {
    const char *name;
    uint32_t players, side;
    uint32_t news; /* The bytes in a typical Tick. */
};

struct result {
    double cores, p99_ms, bot_cores;
};

struct cores {
    cpu_set_t servers, bots;
};

static uint32_t knob(const char *name, uint32_t fallback) {
    const char *text = getenv(name);
    uint32_t value = text ? (uint32_t)strtoul(text, NULL, 10) : fallback;
    ck_assert_msg(value > 0, "%s must be a number above 0", name);
    return value;
}

static struct cores choose_cores(void) {
    cpu_set_t allowed;
    struct cores cores = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    ck_assert_msg(CPU_COUNT(&allowed) >= 2, "the benchmark needs two cores");
    int first = 0, last = CPU_SETSIZE - 1; /* Far apart, so seldom two threads of one core. */
    while (!CPU_ISSET(first, &allowed)) first++;
    while (!CPU_ISSET(last, &allowed)) last--;
    CPU_SET(first, &cores.servers);
    CPU_SET(last, &cores.bots);
    return cores;
}

/* Children stay where they were started. */
static void move_to(const cpu_set_t *core) {
    ck_assert_int_eq(sched_setaffinity(0, sizeof *core, core), 0);
}

static struct result run_bots(struct cluster *cluster, const struct load *load, uint16_t port, const char *pids,
                              const char *probes) {
    struct command bots =
        RUN(cluster, GATEHOLD_PROGRAM, "bots", "--json", "--workload", load->name, "--pids", pids, "--address",
            TEXT(cluster, "127.0.0.1:%u", port), "--probes", probes, "--players", TEXT(cluster, "%u", load->players),
            "--seconds", TEXT(cluster, "%u", knob("BENCH_SECONDS", 10)));
    ck_assert_msg(bots.status == 0, "the bots failed: %s%s", bots.err, bots.out);
    struct result result;
    json_t *report = json_loads(bots.out, 0, NULL);
    ck_assert_int_eq(json_unpack(report, "{sFsFsF}", "server_cores", &result.cores, "p99_ms", &result.p99_ms,
                                 "bot_cores", &result.bot_cores),
                     0);
    json_decref(report);
    return result;
}

static struct result run_cluster(const struct load *load, const struct cores *cores) {
    move_to(&cores->servers);
    struct cluster *cluster =
        CLUSTER(.shards = 2, .settings = {"lease-ms=1500"}, .maps = {{load->name, load->side, load->side}});
    const char *pids =
        TEXT(cluster, "%d,%d,%d,%d,%d", cluster->redis.process.pid, cluster->gateways[0].process.pid,
             cluster->logins[0].process.pid, cluster->shards[0].process.pid, cluster->shards[1].process.pid);
    move_to(&cores->bots);
    struct result result = run_bots(cluster, load, cluster->gateways[0].port, pids, "40");
    cluster_end(cluster);
    return result;
}

static bool has_spoken(const struct command *program) {
    char *text = file_text(program->out_path);
    bool spoken = *text;
    free(text);
    return spoken;
}

static struct result run_floor(const struct load *load, const struct cores *cores, bool says_how) {
    move_to(&cores->servers);
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    uint16_t port = free_port();
    struct command floor = SPAWN(cluster, (BUILD_DIR "/tests/bench/floor"), TEXT(cluster, "%u", port),
                                 TEXT(cluster, "%u", load->side), TEXT(cluster, "%u", load->news));
    AWAIT(cluster, has_spoken(&floor));
    move_to(&cores->bots);
    struct result result = run_bots(cluster, load, port, TEXT(cluster, "%d", floor.process.pid), "0");
    kill(floor.process.pid, SIGKILL);
    floor = command_finish(floor);
    if (says_how) printf("  the floor was %s", floor.out);
    cluster_end(cluster);
    return result;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, uint32_t count) {
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void compare(const struct load *load) {
    const struct cores cores = choose_cores();
    uint32_t rounds = MIN(knob("BENCH_ROUNDS", 5), (uint32_t)ROUNDS_MAX);
    double ratios[ROUNDS_MAX], p99s[ROUNDS_MAX];
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%s: %u players on %u x %u tiles\n", load->name, load->players, load->side, load->side);
    for (uint32_t round = 0; round < rounds; round++) {
        struct result floor, ours; /* Who goes first alternates too. */
        if (round % 2) ours = run_cluster(load, &cores);
        floor = run_floor(load, &cores, !round);
        if (!(round % 2)) ours = run_cluster(load, &cores);
        ratios[round] = ours.cores / floor.cores;
        p99s[round] = ours.p99_ms;
        printf("  round %u: cluster %.3f cores, floor %.3f, ratio %.2f, p99 %.1f ms, bots %.2f cores\n", round + 1,
               ours.cores, floor.cores, ratios[round], ours.p99_ms, ours.bot_cores);
    }
    printf("%s: %.2f times the floor, p99 %.1f ms (medians of %u rounds)\n", load->name, median(ratios, rounds),
           median(p99s, rounds), rounds);
}

static uint32_t scaled(uint32_t usual, double power) {
    return (uint32_t)ceil(usual * pow(knob("BENCH_PERCENT", 100) / 100.0, power));
}

START_TEST(town) {
    compare(&(struct load){"town", scaled(4000, 1), scaled(432, 0.5), 90});
}
END_TEST

START_TEST(crowd) {
    compare(&(struct load){"crowd", scaled(1000, 1), 32, scaled(1080, 1)});
}
END_TEST

START_TEST(flood) {
    compare(&(struct load){"flood", scaled(1000, 1), scaled(224, 0.5), 0});
}
END_TEST

SUITE("workloads", town, crowd, flood)
