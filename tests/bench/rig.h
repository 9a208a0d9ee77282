/* tests/bench/rig.h: what benchmarks on real clusters share. The servers, Redis included, run on one core with their
 * default settings, and the bots on another.
 *
 * BENCH_ROUNDS (5), BENCH_SECONDS (10) and BENCH_PERCENT (100, of the usual players) change a benchmark's size. */
#pragma once
#include "deploy/bots/swarm.h"
#include "tests/support/figure.h"
#include "tests/support/player.h"
#include "tests/support/suite.h"

/* A case of a SUITE, whose body runs once for each `round`. */
#define BENCHMARK(name)                                                                         \
    static void name##_round(uint32_t round);                                                   \
    START_TEST(name) {                                                                          \
        for (uint32_t round = 0; round < knob("BENCH_ROUNDS", 5); round++) name##_round(round); \
    }                                                                                           \
    END_TEST                                                                                    \
    static void name##_round(uint32_t round UNUSED)

uint32_t knob(const char *name, uint32_t fallback);
uint32_t bench_seconds(void);
uint32_t scaled(uint32_t usual);

/* The side of a square map that holds this many players at the density of the town workload. */
uint32_t town_side(uint32_t players);

double now_s(void);
double process_cpu_s(int pid);

/* Moves this process. Children stay where they were started. */
enum core { SERVERS_CORE, BOTS_CORE };
void move_to(enum core core);

/* A cluster that is not started yet, with two shards as under `gatehold up`. rig_start() starts whatever is not
 * running. */
#define RIG(...) rig_prepare((struct cluster_options){__VA_ARGS__})
struct cluster *rig_prepare(struct cluster_options options);
struct cluster *rig_start(struct cluster *cluster);

/* Turns TLS on, and returns the file that clients must trust. */
const char *rig_use_tls(struct cluster *cluster);

/* Of every server that runs now. */
double rig_cpu_s(const struct cluster *cluster);
const char *rig_pids(struct cluster *cluster);

/* Bots in this process, for a benchmark that acts while they play. */
struct troupe_options {
    const struct workload *workload;
    uint32_t count;
    const char *map; /* By default the workload's. */
    const char *ca_file;
    bool resumes;
};

/* TROUPE() returns when all are playing; troupe_open() logs nobody in. */
#define TROUPE(cluster, ...) troupe_log_in(troupe_open(cluster, (struct troupe_options){__VA_ARGS__}))
struct swarm *troupe_open(struct cluster *cluster, struct troupe_options options);
struct swarm *troupe_log_in(struct swarm *swarm);

enum { TROUPE_PATIENCE_S = 120 };

/* Steps the bots until the condition holds. */
#define TROUPE_AWAIT(swarm, condition)                                                   \
    for (double until_s_ = now_s() + TROUPE_PATIENCE_S; !(condition); swarm_step(swarm)) \
        if (now_s() > until_s_) ck_abort_msg("never came: %s. %s", #condition, (swarm)->first_failure.text)

void troupe_play(struct swarm *swarm, double seconds);

/* Begins the turns, and plays until the bots are in their stride. */
void troupe_warm_up(struct swarm *swarm);

/* Requests that are sent between these two calls are timed. */
void troupe_begin_timing(struct swarm *swarm);
void troupe_end_timing(struct swarm *swarm);

struct usage {
    double seconds, server_cores, bot_cores;
    double confirmed_per_s; /* Answers that were no Error. */
};

/* Plays, timed, for BENCH_SECONDS. */
struct usage troupe_measure(const struct cluster *cluster, struct swarm *swarm);

/* Ends the turns and waits for the last answers. It fails if a bot was lost. */
void troupe_settle(struct swarm *swarm);

/* Closes the sockets without logging out. */
void troupe_close(struct swarm *swarm);

/* A workload's on_event, for a swarm whose `shared` points to a uint32_t. */
void count_welcome(struct bot *bot, const struct gh_event *event);

/* The seconds that a command takes, which must succeed, while the bots go on. */
#define TIME_GATEHOLD(cluster, swarm, ...) \
    time_command(cluster, swarm, (const char *const[]){GATEHOLD_PROGRAM, __VA_ARGS__, "--dir", (cluster)->dir, NULL})
double time_command(struct cluster *cluster, struct swarm *swarm, const char *const *argv);

double p99_ms(const struct latency *latency);
