/* `gatehold bots`: it passes a sound cluster, and says what is wrong with any other. */
#include "tests/support/raw.h"
#include "tests/support/suite.h"

#include <jansson.h>
#include <unistd.h>

static double figure(const struct command *bots, const char *name) {
    json_t *report = json_loads(bots->out, 0, NULL);
    ck_assert_msg(json_is_number(json_object_get(report, name)), "no %s in %s%s", name, bots->out, bots->err);
    double value = json_number_value(json_object_get(report, name));
    json_decref(report);
    return value;
}

#define BOTS(cluster, ...) \
    SPAWN(cluster, GATEHOLD_PROGRAM, "bots", "--json", "--warmup-s", "0", "--dir", (cluster)->dir, __VA_ARGS__)

START_TEST(each_workload_runs_reports_and_logs_out) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .settings = {"grace-s=3600"},
                                      .maps = {{"town", 64, 64}, {"crowd", .rows = ".#..\n....\n"}, {"flood", 64, 64}});
    const char *const names[] = {"town", "crowd", "flood"}, *pid = TEXT(cluster, "%d", cluster->shards[0].process.pid);
    struct command runs[3];
    for (int i = 0; i < 3; i++)
        runs[i] = BOTS(cluster, "--workload", names[i], "--players", "50", "--seconds", "1", "--pids", pid);
    for (int i = 0; i < 3; i++) {
        struct command bots = command_finish(runs[i]);
        ck_assert_msg(bots.status == 0, "%s%s", bots.out, bots.err);
        ck_assert(figure(&bots, "logged_in") == 50 && figure(&bots, "requests") > 0 &&
                  figure(&bots, "server_cores") > 0);
        ck_assert(figure(&bots, "p50_ms") > 0 && figure(&bots, "p50_ms") <= figure(&bots, "p99_ms"));
        ck_assert((figure(&bots, "refused") > 0) == (i == 1)); /* Only that map has a wall. */
    }
    AWAIT(cluster, redis_number(cluster, "HLEN gh:online") == 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_refused_login_and_a_lost_connection_fail_the_run) {
    struct cluster *cluster = CLUSTER(0);
    struct command bots = command_finish(BOTS(cluster, "--players", "3"));
    ck_assert_int_eq(bots.status, 1);
    assert_contains(bots.err, "no such map. Name one with --map");
    bots = BOTS(cluster, "--players", "1", "--map", "field", "--seconds", "3600");
    struct player *watcher = LOGIN(cluster);
    player_await(watcher, GH_MOVED);
    server_kill(&cluster->gateways[0]);
    bots = command_finish(bots);
    ck_assert(bots.status == 1 && figure(&bots, "disconnects") == 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_wrong_view_fails_the_run) {
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    uint16_t port;
    int listener = raw_listen(&port);
    struct command bots =
        BOTS(cluster, "--players", "1", "--seconds", "1", "--patience-s", "2", "--port", TEXT(cluster, "%u", port));
    struct raw server = raw_accept(cluster, listener);
    raw_send_message(&server, 1, MESSAGE(Gh__Welcome, gh__welcome, .uid = 9, .width = 9, .height = 9));
    for (struct frame frame; raw_read(&server, &frame) && frame.id != GH__ID__ID_LOGOUT;)
        raw_send_message(&server, 0, MESSAGE(Gh__Tick, gh__tick, .ack = frame.seq)); /* And nobody ever appears. */
    raw_close(&server);
    bots = command_finish(bots);
    ck_assert(bots.status == 1 && figure(&bots, "view_errors") == 1);
    close(listener);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_mistake_in_the_call_is_named) {
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    assert_contains(GATEHOLD(cluster, "bots", "--help").out, "flood");
    assert_contains(GATEHOLD(cluster, "bots", "--workload", "crowed").err, "\"crowd\"");
    assert_contains(GATEHOLD(cluster, "bots", "--pids", "one").err, "--pids");
    assert_contains(GATEHOLD(cluster, "bots", "--players", "1").err, cluster->dir);
    cluster_end(cluster);
}
END_TEST

SUITE("bots", each_workload_runs_reports_and_logs_out, a_refused_login_and_a_lost_connection_fail_the_run,
      a_wrong_view_fails_the_run, a_mistake_in_the_call_is_named)
