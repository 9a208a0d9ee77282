/* The commands that look at a cluster or its game, and what every command does with a mistake. */
#include "common/mail.h"
#include "tests/support/suite.h"
#include "tests/support/up.h"

#include <sys/stat.h>

#define SESSIONS(cluster, ...) \
    json_object_get(printed_json(GATEHOLD(cluster, "sessions", "--json", __VA_ARGS__)), "sessions")

START_TEST(status_sessions_and_worlds_show_the_route_of_every_player) {
    struct cluster *cluster = CLUSTER(.shards = 2, .maps = {{"town", 32, 32}, {"007", 32, 32}});
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true, .map = "town");
    LOGIN(cluster, .account = "小明", .create = true, .map = "007", .table = 4);
    ck_assert_int_eq(ready_count(cluster, "world"), 2);
    ck_assert_int_eq(ready_pid(cluster, "redis"), cluster->redis.process.pid);
    ck_assert_int_eq(ready_pid(cluster, "gateway"), cluster->gateways[0].process.pid);
    assert_contains(GATEHOLD(cluster, "status").out, "Sessions: 2  Worlds: 2");

    const char *table = GATEHOLD(cluster, "sessions").out;
    assert_contains(table, "Mira  1 ");
    assert_contains(table, "小明  2 "); /* As wide as four Latin letters. */
    const json_t *row = json_array_get(SESSIONS(cluster, "--account", "IR"), 0);
    ck_assert_uint_eq(letter_number(row, "id"), mira->welcome->session_id);
    ck_assert_str_eq(letter_text(row, "shard"), player_shard(mira)->id);
    ck_assert_str_eq(letter_text(json_array_get(SESSIONS(cluster, "--table", "4"), 0), "map"), "007");
    ck_assert_uint_eq(json_array_size(SESSIONS(cluster, "--gateway", cluster->gateways[0].id)), 2);
    ck_assert_uint_eq(json_array_size(SESSIONS(cluster, "--map", "town", "--table", "4")), 0);

    row = json_array_get(json_object_get(printed_json(GATEHOLD(cluster, "worlds", "--json")), "worlds"), 0);
    ck_assert_uint_eq(letter_number(row, "id"), mira->welcome->world_id);
    ck_assert_uint_eq(letter_number(row, "players"), 1);
    assert_done(GATEHOLD(cluster, "probe", "Login"));
    assert_refused(GATEHOLD(cluster, "probe", "wrld"), "one of gateway|login|world");
    assert_refused(GATEHOLD(cluster, "sessions", "--state", "playng"), "one of placing|playing");
    server_stop(&cluster->logins[0]);
    assert_refused(GATEHOLD(cluster, "probe", "login"), "no login process");
    cluster_end(cluster);
}
END_TEST

START_TEST(one_session_is_shown_in_full_by_name_or_id) {
    struct cluster *cluster = CLUSTER();
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    const char *ways[] = {"MIRA", TEXT(cluster, "%" PRIu64, mira->welcome->session_id)};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const json_t *session =
            json_object_get(printed_json(GATEHOLD(cluster, "sessions", ways[i], "--json")), "session");
        ck_assert_str_eq(letter_text(session, "name"), "Mira");
        ck_assert_uint_eq(letter_number(session, "x"), player_self(mira)->x);
        ck_assert_ptr_nonnull(json_object_get(session, "queued_requests"));
    }
    assert_refused(GATEHOLD(cluster, "sessions", "Bo\x1b[2J"), "\"Bo\\x1");
    cluster_end(cluster);
}
END_TEST

START_TEST(twenty_thousand_sessions_are_listed_once_each_in_many_short_calls) {
    struct cluster *cluster = CLUSTER(.gateways = NONE, .logins = NONE, .shards = NONE);
    redis_text(cluster, "EVAL %s 0",
               "for i = 1, 20000 do redis.call('HSET', 'gh:online', 'p' .. i, i) "
               "redis.call('HSET', 'gh:session:' .. i, 'name', 'p' .. i, 'state', 'playing') end");
    const json_t *sessions = SESSIONS(cluster, "--state", "playing");
    size_t in_order = 0;
    while (letter_number(json_array_get(sessions, in_order), "id") == in_order + 1) in_order++;
    ck_assert_uint_eq(in_order, 20000);
    ck_assert_uint_eq(json_array_size(sessions), 20000);
    const char *scans = must(strstr(redis_text(cluster, "INFO commandstats"), "cmdstat_hscan:calls="));
    ck_assert_int_ge(strtol(strchr(scans, '=') + 1, NULL, 10), 40);
    cluster_end(cluster);
}
END_TEST

/* Runs `gatehold reload`, and answers its letter as two shards. */
static struct command reload_answered(struct cluster *cluster, const char *second_answer) {
    const char *answers[] = {"{\"from\":\"world-1\"}", second_answer};
    redisContext *shards[COUNT_OF(answers)];
    for (size_t i = 0; i < COUNT_OF(shards); i++) {
        shards[i] = must(redisConnectUnix(TEXT(cluster, "%s/redis.sock", cluster->dir)));
        freeReplyObject(must(redisCommand(shards[i], "SUBSCRIBE gh:mail:world")));
    }
    struct command reload = SPAWN(cluster, GATEHOLD_PROGRAM, "reload", "--dir", cluster->dir);
    for (size_t i = 0; i < COUNT_OF(shards); i++) {
        void *message = NULL;
        ck_assert_int_eq(redisGetReply(shards[i], &message), REDIS_OK);
        json_t *letter = json_loads(((redisReply *)must(message))->element[2]->str, 0, NULL);
        ck_assert_str_eq(letter_text(letter, "command"), "reload");
        redis_text(cluster, "RPUSH gh:reply:%s %s", letter_text(letter, "reply"), answers[i]);
        json_decref(letter);
        freeReplyObject(message);
    }
    reload = command_finish(reload);
    redis_text(cluster, "CLIENT KILL TYPE pubsub");
    for (size_t i = 0; i < COUNT_OF(shards); i++) redisFree(shards[i]);
    return reload;
}

START_TEST(a_reload_succeeds_only_if_every_shard_does) {
    struct cluster *cluster = CLUSTER(.gateways = NONE, .logins = NONE, .shards = NONE);
    assert_refused(GATEHOLD(cluster, "reload"), "no \"world\" process");
    assert_contains(reload_answered(cluster, "{\"from\":\"world-2\"}").out, "on 2 shards");
    assert_refused(reload_answered(cluster, "{\"from\":\"world-2\",\"error\":\"game.lua:3: oops\"}"),
                   "world-2: game.lua:3: oops");
    cluster_end(cluster);
}
END_TEST

START_TEST(check_and_new_are_passed_to_the_shard_program_beside_the_command) {
    struct cluster *cluster = NO_SERVERS();
    const char *gatehold = TEXT(cluster, "%s/gatehold", cluster->dir);
    assert_done(RUN(cluster, "cp", GATEHOLD_PROGRAM, gatehold));
    assert_refused(RUN(cluster, gatehold, "new", "mine"), "gatehold-world: No such file");
    chmod(scratch_write(&cluster->scratch, "gatehold-world", "#!/bin/sh\nprintf '<%s>' \"$@\"; exit 3\n"), S_IRWXU);
    struct command checked = RUN(cluster, gatehold, "check", "--json", "my map.tmx");
    ck_assert_str_eq(checked.out, "<--check><my map.tmx><--json>");
    ck_assert_int_eq(checked.status, 3);
    ck_assert_str_eq(RUN(cluster, gatehold, "new", "mine").out, "<--new><mine>");
    assert_refused(RUN(cluster, gatehold, "check"), "Usage: gatehold check PATH");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_mistake_gets_a_message_that_says_what_to_do) {
    struct cluster *cluster = NO_SERVERS();
    assert_refused(GATEHOLD(cluster, "stauts"), "the nearest is \"status\"");
    assert_refused(GATEHOLD(cluster, "sessions", "--shrad", "x"), "the nearest is \"shard\"");
    assert_refused(GATEHOLD(cluster, "scale"), "How many shards");
    assert_refused(GATEHOLD(cluster, "scale", "0"), "from 1 to 256");
    assert_refused(GATEHOLD(cluster, "worlds", "all"), "did not expect \"all\"");
    assert_refused(GATEHOLD(cluster, "status"), "Start one with `gatehold up`");
    struct command unreachable =
        GATEHOLD(cluster, "status", "--redis", TEXT(cluster, "unix://me:hunter2@%s/none.sock", cluster->dir));
    assert_refused(unreachable, "cannot reach Redis");
    ck_assert_ptr_null(strstr(unreachable.err, "hunter2"));
    assert_contains(GATEHOLD(cluster, "drain", "--help").out, "Usage: gatehold drain ID");
    cluster_end(cluster);
}
END_TEST

SUITE("commands", a_reload_succeeds_only_if_every_shard_does,
      check_and_new_are_passed_to_the_shard_program_beside_the_command,
      status_sessions_and_worlds_show_the_route_of_every_player, one_session_is_shown_in_full_by_name_or_id,
      twenty_thousand_sessions_are_listed_once_each_in_many_short_calls, a_mistake_gets_a_message_that_says_what_to_do)
