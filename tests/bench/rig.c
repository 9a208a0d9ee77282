#include "tests/bench/rig.h"

#include "tests/support/outsider.h"

#include <math.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum { TOWN_PLAYERS = 4000, TOWN_SIDE = 432, LOGINS_IN_FLIGHT = 1000, WARM_UP_S = 1 };

uint32_t knob(const char *name, uint32_t fallback) {
    const char *text = getenv(name);
    uint32_t value = text ? (uint32_t)strtoul(text, NULL, 10) : fallback;
    ck_assert_msg(value > 0, "%s must be a number above 0", name);
    return value;
}

uint32_t bench_seconds(void) {
    return knob("BENCH_SECONDS", 10);
}

uint32_t scaled(uint32_t usual) {
    return howmany(usual * knob("BENCH_PERCENT", 100), 100);
}

uint32_t town_side(uint32_t players) {
    return (uint32_t)ceil(TOWN_SIDE * sqrt((double)players / TOWN_PLAYERS));
}

static double seconds_on(clockid_t clock) {
    struct timespec time;
    if (clock_gettime(clock, &time) != 0) ck_abort_msg("a process that was being measured has gone");
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double now_s(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

double process_cpu_s(int pid) {
    clockid_t clock;
    ck_assert_int_eq(clock_getcpuclockid(pid, &clock), 0);
    return seconds_on(clock);
}

void move_to(enum core core) {
    cpu_set_t allowed, chosen = {0};
    sched_getaffinity(getppid(), sizeof allowed, &allowed); /* The suite's runner, which never moves. */
    ck_assert_msg(CPU_COUNT(&allowed) >= 2, "the benchmark needs two cores");
    int cpu = core == SERVERS_CORE ? 0 : CPU_SETSIZE - 1; /* Far apart, so seldom two threads of one core. */
    while (!CPU_ISSET(cpu, &allowed)) cpu += core == SERVERS_CORE ? 1 : -1;
    CPU_SET(cpu, &chosen);
    ck_assert_int_eq(sched_setaffinity(0, sizeof chosen, &chosen), 0);
}

static void add_setting(struct cluster_options *options, const char *setting) {
    const char **next = options->settings;
    while (*next) next++;
    *next = setting;
}

struct cluster *rig_prepare(struct cluster_options options) {
    options.shards = 2;
    add_setting(&options, "lease-ms=1500"); /* The default, which the harness lengthens. */
    return cluster_prepare(&options);
}

struct cluster *rig_start(struct cluster *cluster) {
    move_to(SERVERS_CORE);
    cluster_start_servers(cluster);
    redis_text(cluster, "CONFIG SET auto-aof-rewrite-min-size 64mb"); /* The default, which the harness lowers. */
    move_to(BOTS_CORE);
    return cluster;
}

const char *rig_use_tls(struct cluster *cluster) {
    const char *certificate = certificate_make(cluster, "gateway");
    add_setting(&cluster->options, TEXT(cluster, "tls-certificate=%s", certificate));
    return certificate;
}

struct pids {
    int all[3 * SERVERS_MAX + 1], count;
};

static struct pids list_pids(const struct cluster *cluster) {
    struct pids pids = {{cluster->redis.process.pid}, 1};
    const struct server *const kinds[] = {cluster->gateways, cluster->logins, cluster->shards};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (int i = 0; i < SERVERS_MAX; i++)
            if (kinds[kind][i].process.pid) pids.all[pids.count++] = kinds[kind][i].process.pid;
    return pids;
}

double rig_cpu_s(const struct cluster *cluster) {
    const struct pids pids = list_pids(cluster);
    double sum = 0;
    for (int i = 0; i < pids.count; i++) sum += process_cpu_s(pids.all[i]);
    return sum;
}

const char *rig_pids(struct cluster *cluster) {
    const struct pids pids = list_pids(cluster);
    const char *text = "";
    for (int i = 0; i < pids.count; i++) text = TEXT(cluster, "%s%d,", text, pids.all[i]);
    return text;
}

struct swarm *troupe_open(struct cluster *cluster, struct troupe_options options) {
    const char *addresses = "";
    for (int i = 0; i < cluster->gateway_count; i++)
        addresses = TEXT(cluster, "%s127.0.0.1:%u,", addresses, cluster->gateways[i].port);
    struct swarm *swarm = NEW(struct swarm);
    *swarm = (struct swarm){
        .workload = options.workload,
        .gateways = must(gh_gateways_open(&(struct gh_gateways_options){addresses, .ca_file = options.ca_file}, NULL)),
        .login = GH__LOGIN__INIT,
        .count = options.count,
        .resumes = options.resumes,
        .random = {1}};
    swarm->login.guest = true;
    swarm->login.map = bytes_of(options.map ? options.map : options.workload->map);
    swarm_open(swarm);
    return swarm;
}

struct swarm *troupe_log_in(struct swarm *swarm) {
    swarm->logins_in_flight = LOGINS_IN_FLIGHT;
    TROUPE_AWAIT(swarm, swarm->arrived == swarm->count);
    ck_assert_msg(swarm->welcomed == swarm->count, "not all got in: %s", swarm->first_failure.text);
    return swarm;
}

void troupe_play(struct swarm *swarm, double seconds) {
    for (double until_s = now_s() + seconds; now_s() < until_s;) swarm_step(swarm);
}

void troupe_warm_up(struct swarm *swarm) {
    swarm_begin_turns(swarm);
    troupe_play(swarm, WARM_UP_S);
}

void troupe_begin_timing(struct swarm *swarm) {
    memset(swarm->latency, 0, sizeof *swarm->latency);
    swarm->timed_from_us = swarm->now_us;
    swarm->timed_until_us = UINT64_MAX;
}

void troupe_end_timing(struct swarm *swarm) {
    swarm->timed_until_us = swarm->now_us;
}

static struct usage totals(const struct cluster *cluster, const struct swarm *swarm) {
    return (struct usage){now_s(), rig_cpu_s(cluster), process_cpu_s(0),
                          (double)(swarm->counts.answers - swarm->counts.refusals)};
}

struct usage troupe_measure(const struct cluster *cluster, struct swarm *swarm) {
    const struct usage first = totals(cluster, swarm);
    troupe_begin_timing(swarm);
    troupe_play(swarm, bench_seconds());
    troupe_end_timing(swarm);
    const struct usage last = totals(cluster, swarm);
    double seconds = last.seconds - first.seconds;
    return (struct usage){seconds, (last.server_cores - first.server_cores) / seconds,
                          (last.bot_cores - first.bot_cores) / seconds,
                          (last.confirmed_per_s - first.confirmed_per_s) / seconds};
}

void troupe_settle(struct swarm *swarm) {
    swarm->acting = false;
    TROUPE_AWAIT(swarm, !swarm_unanswered(swarm));
    ck_assert_msg(swarm->resumes || !swarm->counts.disconnects, "bots were cut off: %s", swarm->first_failure.text);
}

void troupe_close(struct swarm *swarm) {
    swarm->leaving = true;
    swarm_close(swarm);
    gh_gateways_free(swarm->gateways);
    free(swarm);
}

void count_welcome(struct bot *bot, const struct gh_event *event) {
    *(uint32_t *)bot->swarm->shared += event->kind == GH_WELCOME;
}

double time_command(struct cluster *cluster, struct swarm *swarm, const char *const *argv) {
    double began_s = now_s();
    struct command command = command_start(cluster, argv);
    TROUPE_AWAIT(swarm, child_has_ended(&command.process));
    double took_s = now_s() - began_s;
    command = command_finish(command);
    ck_assert_msg(command.status == 0, "%s failed: %.1500s", argv[1], command.err);
    return took_s;
}

double p99_ms(const struct latency *latency) {
    ck_assert_msg(latency->count, "nothing was timed");
    return (double)latency_percentile_us(latency, 990) / 1e3;
}
