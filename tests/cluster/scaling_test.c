/* drain, scale, restart and rebalance: the cluster changes its shape, and nobody is logged out. */
#include "tests/support/suite.h"
#include "tests/support/up.h"

#include <sys/stat.h>
#include <unistd.h>

enum { TABLES = 4 };

static void seat(struct cluster *cluster, struct player *players[TABLES], const char *address, bool resume) {
    for (uint32_t i = 0; i < TABLES; i++)
        players[i] = CONNECT(cluster, .map = "field", .table = i + 1, .address = address, .resume = resume);
    for (uint32_t i = 0; i < TABLES; i++) player_await_playing(players[i]);
}

static void assert_still_playing(struct player *players[TABLES]) {
    for (uint32_t i = 0; i < TABLES; i++) {
        player_sync(players[i]);
        ck_assert_ptr_null(players[i]->end);
    }
}

START_TEST(scaling_out_and_in_and_restarting_shards_closes_no_socket) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "2");
    struct player *players[TABLES];
    seat(cluster, players, up.address, false);
    assert_done(GATEHOLD(cluster, "scale", "4"));
    ck_assert_int_eq(ready_count(cluster, "world"), 4);
    assert_done(GATEHOLD(cluster, "drain", "world-1"));
    ck_assert_int_eq(ready_count(cluster, "world"), 3);
    assert_done(GATEHOLD(cluster, "scale", "1"));
    assert_still_playing(players);

    int old = ready_pid(cluster, "world");
    assert_done(GATEHOLD(cluster, "restart", "world"));
    ck_assert(process_is_gone(old));
    assert_still_playing(players);
    ck_assert_int_eq(redis_number(cluster, "HGET gh:counters world-process"), 5); /* None was replaced by itself. */
    up_stop(&up);
    cluster_end(cluster);
}
END_TEST

static void link_programs(struct cluster *cluster) {
    static const char *const roles[] = {"gateway", "login", "world"};
    assert_done(RUN(cluster, "cp", GATEHOLD_PROGRAM, cluster->dir));
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        assert_done(RUN(cluster, "ln", "-sf", TEXT(cluster, BUILD_DIR "/gatehold-%s", roles[i]), cluster->dir));
}

static void replace_shard_program(struct cluster *cluster, const char *script) {
    const char *path = scratch_write(&cluster->scratch, "new", script);
    ck_assert(chmod(path, S_IRWXU) == 0 && rename(path, TEXT(cluster, "%s/gatehold-world", cluster->dir)) == 0);
}

START_TEST(a_restart_runs_the_programs_on_disk_and_keeps_the_old_if_they_fail) {
    struct cluster *cluster = NO_SERVERS();
    link_programs(cluster);
    struct up up = up_await_ready(UP_SPAWN(cluster, TEXT(cluster, "%s/gatehold", cluster->dir), "--shards", "1"));
    struct player *players[TABLES];
    seat(cluster, players, up.address, true);
    uint64_t session = players[0]->welcome->session_id;

    replace_shard_program(cluster, "#!/bin/sh\necho this build is broken; exit 3\n");
    assert_refused(GATEHOLD(cluster, "restart"), "this build is broken");
    ck_assert_str_eq(player_session(players[0], "shard"), "world-1");

    replace_shard_program(cluster, "#!/bin/sh\necho the new build; exec '" BUILD_DIR "/gatehold-world'\n");
    ck_assert_uint_eq(
        json_array_size(json_object_get(printed_json(GATEHOLD(cluster, "restart", "--json")), "replaced")), 3);
    for (uint32_t i = 0; i < TABLES; i++)
        AWAIT(cluster, strcmp(player_session(players[i], "gateway"), "gateway-2") == 0 &&
                           gh_client_state(players[i]->client) == GH_STATE_PLAYING);
    assert_still_playing(players);
    ck_assert_str_eq(player_session(players[0], "shard"), "world-2");
    ck_assert_uint_eq(players[0]->welcome->session_id, session);
    up_stop(&up);
    assert_contains(up.command.err, "the new build");
    cluster_end(cluster);
}
END_TEST

START_TEST(of_two_drains_at_once_the_one_with_nowhere_to_go_is_refused) {
    struct cluster *cluster = CLUSTER(.shards = 2);
    struct player *players[TABLES];
    seat(cluster, players, NULL, false);
    assert_refused(GATEHOLD(cluster, "drain", "wolrd-1"), "the nearest is world-1");
    assert_refused(GATEHOLD(cluster, "drain", "gateway-1"), "nowhere to go");
    assert_refused(GATEHOLD(cluster, "scale", "3"), "this needs one `gatehold up`");

    cluster->shards[0].may_end = cluster->shards[1].may_end = true;
    struct command first = SPAWN(cluster, GATEHOLD_PROGRAM, "drain", "world-1", "--dir", cluster->dir);
    struct command second = GATEHOLD(cluster, "drain", "world-2");
    first = command_finish(first);
    ck_assert_int_eq(first.status + second.status, 1);
    ck_assert_int_eq(ready_count(cluster, "world"), 1);
    struct server *drained = cluster_server(cluster, first.status ? "world-2" : "world-1");
    AWAIT(cluster, child_has_ended(&drained->process));
    ck_assert_int_eq(drained->process.status, 0);
    assert_still_playing(players);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_rebalance_gives_a_new_shard_its_share) {
    struct cluster *cluster = CLUSTER();
    struct player *players[TABLES];
    seat(cluster, players, NULL, false);
    server_start(cluster_add(cluster, SERVER_SHARD));
    assert_contains(GATEHOLD(cluster, "rebalance", "--dry-run").out, "world-2");
    ck_assert_int_eq(redis_number(cluster, "SCARD gh:shard:world-2:worlds"), 0);
    assert_done(GATEHOLD(cluster, "rebalance"));
    ck_assert_int_eq(redis_number(cluster, "SCARD gh:shard:world-2:worlds"), TABLES / 2);
    assert_still_playing(players);
    cluster_end(cluster);
}
END_TEST

SUITE("scaling", scaling_out_and_in_and_restarting_shards_closes_no_socket,
      a_restart_runs_the_programs_on_disk_and_keeps_the_old_if_they_fail,
      of_two_drains_at_once_the_one_with_nowhere_to_go_is_refused, a_rebalance_gives_a_new_shard_its_share)
