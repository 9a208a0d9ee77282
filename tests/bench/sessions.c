/* tests/bench/sessions.c: what it costs to let players in, to hold them, and to have none. */
#include "tests/bench/rig.h"
#include "tests/support/up.h"

enum { LOGINS_IN_FLIGHT = 2000, LOGINS_PER_STEP = 64, WALK_S = 2 };

static void stand(struct bot *bot UNUSED) {}

static const struct workload newcomer = {
    .map = "town", .period_ms = 60000, .ticks = GH_SKIM_TICKS, .act = stand, .on_event = count_welcome};

/* With its token, if it has been in before. */
static void arrive(struct bot *bot) {
    Gh__Login login = bot->swarm->login;
    login.guest = !bot->client;
    if (bot->client) login.token = bytes_of(gh_client_token(bot->client));
    bot_log_in(bot, &login);
}

static void time_logins(const char *kind, struct swarm *residents, struct swarm *newcomers) {
    uint32_t begun = 0, welcomes = 0;
    newcomers->shared = &welcomes;
    troupe_begin_timing(residents);
    double began_s = now_s();
    while (welcomes < newcomers->count) {
        for (int i = 0; i < LOGINS_PER_STEP && begun < MIN(newcomers->count, welcomes + LOGINS_IN_FLIGHT); i++)
            arrive(&newcomers->bots[begun++]);
        newcomers->started = MAX(newcomers->started, begun);
        swarm_step(newcomers);
        swarm_step(residents);
        if (*newcomers->first_failure.text) ck_abort_msg("a login failed: %s", newcomers->first_failure.text);
    }
    double took_s = now_s() - began_s;
    troupe_end_timing(residents);
    troupe_settle(residents);
    figure(newcomers->count / took_s, "a second", AT_LEAST(5000), "%u %s logins", newcomers->count, kind);
    figure(p99_ms(residents->latency), "ms", AT_MOST(100), "%u players during %s logins: p99", residents->count, kind);

    for (struct bot *bot = newcomers->bots; bot < newcomers->bots + newcomers->count; bot++) {
        gh_client_send(bot->client, MESSAGE(Gh__Logout, gh__logout, .keep_token = true));
        gh_client_flush(bot->client);
    }
    TROUPE_AWAIT(newcomers, newcomers->ended == newcomers->count);
    newcomers->shared = NULL;
}

BENCHMARK(logins) {
    uint32_t side = town_side(scaled(12000));
    struct cluster *cluster = rig_start(RIG(.maps = {{"town", side, side}}));
    struct swarm *residents = TROUPE(cluster, &town_workload, scaled(2000));
    struct swarm *newcomers = troupe_open(cluster, (struct troupe_options){&newcomer, scaled(10000)});
    swarm_begin_turns(newcomers); /* A swarm that acts never waits long for its sockets, so the other is not held up. */
    troupe_warm_up(residents);
    time_logins("guest", residents, newcomers);
    troupe_warm_up(residents);
    time_logins("token", residents, newcomers);
    troupe_close(newcomers);
    troupe_close(residents);
    cluster_end(cluster);
}

static double resident_kb(const struct cluster *cluster) {
    const struct server *const servers[] = {&cluster->gateways[0], &cluster->shards[0], &cluster->shards[1]};
    long kib = 0;
    for (size_t i = 0; i < COUNT_OF(servers); i++) kib += child_memory_kib(&servers[i]->process, "VmRSS");
    return (double)kib * 1.024;
}

BENCHMARK(full_house) {
    uint32_t players = scaled(18000), side = town_side(players);
    struct cluster *cluster = rig_start(RIG(.maps = {{"town", side, side}}));
    LOGIN(cluster, .account = "Mira", .create = true); /* So the world is open before the first reading. */
    double empty_kb = resident_kb(cluster);
    struct swarm *swarm = TROUPE(cluster, &town_workload, players);
    troupe_play(swarm, 1);
    figure((resident_kb(cluster) - empty_kb) / players, "KB", AT_MOST(4), "memory for each of %u standing", players);

    figure(TIME_GATEHOLD(cluster, swarm, "status"), "s", AT_MOST(0.5), "`status` at %u sessions", players);
    figure(TIME_GATEHOLD(cluster, swarm, "sessions"), "s", AT_MOST(0.5), "`sessions` at %u sessions", players);
    figure(TIME_GATEHOLD(cluster, swarm, "kick", "Mira"), "s", AT_MOST(0.5), "`kick` at %u sessions", players);
    figure(TIME_GATEHOLD(cluster, swarm, "announce", "Hello"), "s", AT_MOST(0.5), "`announce` at %u sessions", players);

    swarm_begin_turns(swarm);
    troupe_play(swarm, WALK_S);
    figure((resident_kb(cluster) - empty_kb) / players, "KB", AT_MOST(4), "memory for each of %u walking", players);
    troupe_settle(swarm);
    troupe_close(swarm);
    cluster_end(cluster);
}

/* Of a process and its children. */
static double family_cpu_s(struct cluster *cluster, int parent) {
    struct command children = RUN(cluster, "pgrep", "--parent", TEXT(cluster, "%d", parent));
    assert_done(children);
    double sum = process_cpu_s(parent);
    for (const char *line = children.out; *line; line = strchr(line, '\n') + 1)
        sum += process_cpu_s((int)strtol(line, NULL, 10));
    return sum;
}

static void rest(struct cluster *cluster, double seconds) {
    for (double until_s = now_s() + seconds; now_s() < until_s;) cluster_pump(cluster);
}

BENCHMARK(idle) {
    struct cluster *cluster = NO_SERVERS(.game = SOURCE_DIR "/world/demo");
    double began_s = now_s();
    struct up up = UP(cluster, "--lease-ms", "1500", "--admin-port", TEXT(cluster, "%u", free_port()));
    figure(now_s() - began_s, "s", AT_MOST(1), "`up` to ready");
    rest(cluster, 1);
    double cpu_s = family_cpu_s(cluster, up.command.process.pid);
    began_s = now_s();
    rest(cluster, bench_seconds());
    cpu_s = family_cpu_s(cluster, up.command.process.pid) - cpu_s;
    figure(100 * cpu_s / (now_s() - began_s), "% of a core", AT_MOST(1), "an idle cluster under `up`");
    up_stop(&up);
    cluster_end(cluster);
}

SUITE("sessions", logins, full_house, idle)
