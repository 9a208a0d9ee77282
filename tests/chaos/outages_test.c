/* What becomes of players when Redis fails, when everything stops at once, and when the clock jumps. */
#include "tests/chaos/bazaar.h"
#include "tests/support/suite.h"

#include <glob.h>
#include <time.h>

#define CAST(name, at) MESSAGE(Gh__Cast, gh__cast, .skill = bytes_of(name), .target = (at))

static void kill_redis(struct cluster *cluster) {
    redis_text(cluster, "SCRIPT FLUSH");
    redis_text(cluster, "FUNCTION FLUSH");
    server_kill(&cluster->redis);
    ck_assert_int_ne(GATEHOLD(cluster, "status").status, 0);
}

static bool is_loading(struct cluster *cluster) {
    redisReply *reply = redis_reply(cluster, "PING");
    bool loading = reply && strncmp(reply->str, "LOADING", strlen("LOADING")) == 0;
    freeReplyObject(reply);
    return loading;
}

/* It loads a padded file so slowly that it is still at it when the test restarts it. */
static void make_redis_load(struct cluster *cluster) {
    redis_text(cluster, "EVAL %s 0", "for i = 1, 200000 do redis.call('INCR', 'padding') end");
    server_kill(&cluster->redis);
    cluster->redis.process =
        SPAWN(cluster, "redis-server", TEXT(cluster, "%s/redis.conf", cluster->dir), "--key-load-delay", "200").process;
    AWAIT(cluster, is_loading(cluster));
}

static void stall_redis(struct cluster *cluster) {
    server_pause(&cluster->redis);
}

static void fill_redis(struct cluster *cluster) {
    redis_text(cluster, "CONFIG SET maxmemory 1");
}

static void restart_redis(struct cluster *cluster) {
    server_restart(&cluster->redis);
}

static void wake_redis(struct cluster *cluster) {
    server_continue(&cluster->redis);
}

static void empty_redis(struct cluster *cluster) {
    redis_text(cluster, "CONFIG SET maxmemory 0");
}

static void play_through(void (*begin)(struct cluster *cluster), void (*end)(struct cluster *cluster), uint32_t ticks) {
    struct cluster *cluster = CLUSTER(.game = BAZAAR, .settings = {"lease-ms=2000"});
    struct player *mira = SHOPPER(cluster), *bo = SHOPPER(cluster);
    begin(cluster);
    uint64_t waiting = buy_apple(mira);
    struct player *newcomer = CONNECT(cluster);
    player_walk(mira, 1, 1);
    ASK(mira, gh__done, CAST("shout", 0));
    ASK(mira, gh__said, MESSAGE(Gh__Say, gh__say, .text = bytes_of("still here")));
    AWAIT(cluster, player_sees_at(bo, mira, 1, 1));
    player_await_ticks(mira, ticks);
    ck_assert_int_eq(apples_bought(mira), 0);
    ck_assert_ptr_null(newcomer->welcome);

    end(cluster);
    await_done(mira, waiting);
    await_character(newcomer);
    const Gh__Say *whisper = (const Gh__Say *)MESSAGE(Gh__Say, gh__say, .channel = GH__CHANNEL__CHANNEL_WHISPER,
                                                      .text = bytes_of("back"), .to = bytes_of(bo->welcome->name));
    AWAIT(cluster, redis_number(cluster, "PUBLISH gh:mail:%s {}", cluster->shards[0].id) == 1);
    ASK(mira, gh__said, &whisper->base);
    AWAIT_MESSAGE(bo, gh__chat);
    ck_assert_uint_eq(mira->welcomes, 1);
    ck_assert_int_eq(redis_number(cluster, "HGET gh:counters world-process"), 1);
    ck_assert_int_eq(apples_bought(afresh(mira)), 1);
    cluster_end(cluster);
}

START_TEST(play_goes_on_while_redis_is_dead_for_longer_than_a_lease) {
    play_through(kill_redis, restart_redis, 45);
}
END_TEST

START_TEST(play_goes_on_while_redis_stalls_for_longer_than_a_lease) {
    play_through(stall_redis, wake_redis, 45);
}
END_TEST

START_TEST(play_goes_on_while_redis_is_loading) {
    play_through(make_redis_load, restart_redis, 5);
}
END_TEST

START_TEST(play_goes_on_while_redis_is_full) {
    play_through(fill_redis, empty_redis, 5);
}
END_TEST

START_TEST(only_so_much_waits_for_redis_and_the_rest_is_refused) {
    enum { TRIES = 700 };
    struct cluster *cluster = CLUSTER(.game = BAZAAR);
    struct player *mira = SHOPPER(cluster);
    uint64_t requests[TRIES];
    int bought = 0, tried = 0;
    server_pause(&cluster->redis);
    while (tried < TRIES) requests[tried++] = buy_apple(mira);
    ck_assert_int_eq(player_await_fate(mira, requests[TRIES - 1])->code, GH__CODE__CODE_RETRY);
    server_continue(&cluster->redis);
    for (int i = 0; i < TRIES; i++) bought += player_await_fate(mira, requests[i])->id == GH__ID__ID_DONE;
    ck_assert_int_gt(bought, 0);
    ck_assert_int_eq(apples_bought(afresh(mira)), bought);
    cluster_end(cluster);
}
END_TEST

START_TEST(after_everything_is_killed_it_starts_in_any_order_and_all_that_was_confirmed_is_there) {
    struct cluster *cluster = CLUSTER(.game = BAZAAR, .settings = {"lease-ms=1000", "world-linger-s=0"});
    struct server *all[] = {cluster->gateways, cluster->shards, cluster->logins, &cluster->redis};
    struct player *mira = SHOPPER(cluster, .account = "Mira", .create = true);
    for (int round = 1; round <= 2; round++) {
        await_done(mira, buy_apple(mira));
        mira->deaf = true; /* Or it would resume, and race the new client. */
        for (size_t i = 0; i < COUNT_OF(all); i++) server_kill(all[COUNT_OF(all) - 1 - i]);
        for (size_t i = 0; i < COUNT_OF(all); i++) {
            server_spawn(all[round == 1 ? i : COUNT_OF(all) - 1 - i]);
            for (int pumps = 0; pumps < 10; pumps++) cluster_pump(cluster);
        }
        mira = SHOPPER(cluster, .account = "Mira", .resume = true);
        ck_assert_int_eq(apples_bought(mira), round);
    }
    player_logout(mira);
    struct problem problem;
    AWAIT(cluster,
          redis_number(cluster, "SCARD gh:processes") == 3 && audit_finds_no_leftovers(cluster->connection, &problem));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_stop_in_any_order_with_redis_slow_keeps_all_that_was_confirmed) {
    enum { PLAYERS = 500, ORDERS = 3 };
    struct cluster *cluster = CLUSTER(.game = BAZAAR);
    struct server *all[] = {cluster->gateways, cluster->shards, cluster->logins};
    struct player *players[PLAYERS] = {0};
    for (int round = 0; round <= ORDERS; round++) {
        struct player *before[PLAYERS];
        memcpy(before, players, sizeof before);
        for (int i = 0; i < PLAYERS; i++)
            players[i] = CONNECT(cluster, .token = round ? before[i]->token : NULL, .map = "east", .table = 1 + i / 10);
        for (int i = 0; i < PLAYERS; i++)
            ck_assert_int_ge(apples_bought(await_character(players[i])), round ? apples_bought(before[i]) : 0);
        if (round == ORDERS) break;
        uint64_t first = buy_apple(players[0]);
        for (int i = 1; i < PLAYERS; i++) buy_apple(players[i]);
        await_done(players[0], first);
        redis_text(cluster, "CLIENT PAUSE 400 ALL");
        for (int i = 0; i < PLAYERS; i++) buy_apple(players[i]);
        for (size_t i = 0; i < COUNT_OF(all); i++) server_stop(all[(i + round) % COUNT_OF(all)]);
        for (int i = 0; i < PLAYERS; i++) player_await_end(players[i]);
        cluster_start_servers(cluster);
    }
    ck_assert_int_ge(apples_bought(players[0]), ORDERS);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_redis_that_could_lose_a_confirmed_write_is_refused_unless_that_is_accepted) {
    static const char *const unsafe[][3] = {{"appendonly", "no", "yes"},
                                            {"appendfsync", "everysec", "always"},
                                            {"no-appendfsync-on-rewrite", "yes", "no"},
                                            {"maxmemory-policy", "allkeys-lru", "noeviction"}};
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    struct server *servers[] = {cluster->gateways, cluster->logins, cluster->shards};
    server_start(&cluster->redis);
    for (size_t i = COUNT_OF(unsafe); i-- > 0;) {
        struct server *server = servers[i % COUNT_OF(servers)];
        redis_text(cluster, "CONFIG SET %s %s", unsafe[i][0], unsafe[i][1]);
        server_spawn(server);
        server->may_end = true;
        AWAIT(cluster, !server->process.pid);
        ck_assert_int_eq(server->process.status, 2);
        ck_assert(server_logged(server, TEXT(cluster, "Set \"%s %s\"", unsafe[i][0], unsafe[i][2])));
    }
    ck_assert_int_eq(redis_number(cluster, "DBSIZE"), 0);
    cluster->options.settings[0] = "accept-data-loss=true";
    cluster_start_servers(cluster);
    LOGIN(cluster);
    cluster_end(cluster);
}
END_TEST

static void shift_clock(struct cluster *cluster, const char *by) {
    const char *path = scratch_write(&cluster->scratch, "shift.new", by);
    ck_assert_int_eq(rename(path, TEXT(cluster, "%s/shift", cluster->dir)), 0);
}

/* Only the three servers get the false clock, and only their wall clock is false. */
static void start_on_false_clock(struct cluster *cluster, const char *library) {
    server_start(&cluster->redis);
    shift_clock(cluster, "+1h");
    setenv("FAKETIME_TIMESTAMP_FILE", TEXT(cluster, "%s/shift", cluster->dir), true);
    setenv("FAKETIME_NO_CACHE", "1", true);
    setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1", true);
    setenv("LD_PRELOAD", library, true);
    ck_assert_int_ge(strtoll(RUN(cluster, "date", "+%s").out, NULL, 10), time(NULL) + 3000);
    shift_clock(cluster, "+0");
    cluster_start_servers(cluster);
    unsetenv("LD_PRELOAD");
}

START_TEST(a_jump_of_the_wall_clock_changes_no_tick_cooldown_respawn_or_lease) {
#ifdef __SANITIZE_ADDRESS__
    SKIP("libfaketime and AddressSanitizer each need to be loaded first");
#endif
    glob_t library = {0};
    if (glob("/usr/lib/*/faketime/libfaketimeMT.so.1", 0, NULL, &library)) SKIP("libfaketime is not installed");
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){.game = BAZAAR});
    start_on_false_clock(cluster, library.gl_pathv[0]);
    globfree(&library);
    struct player *mira = SHOPPER(cluster, .map = "west");
    AWAIT(cluster, player_sees_named(mira, "Rat"));
    uint64_t rat = player_sees_named(mira, "Rat")->uid;
    ASK(mira, gh__done, CAST("smite", rat));
    AWAIT(cluster, !player_sees_named(mira, "Rat"));
    const char *const shifts[] = {"+1h", "-1h"};
    for (size_t i = 0; i < COUNT_OF(shifts); i++) {
        uint64_t began_ms = gh_now_ms();
        player_await_ticks(mira, 1);
        uint32_t first_tick = mira->tick;
        ASK(mira, gh__done, CAST("shout", 0));
        shift_clock(cluster, shifts[i]);
        player_await_ticks(mira, 15); /* Longer than the shout's cooldown. */
        ck_assert_uint_le(mira->tick - first_tick, (gh_now_ms() - began_ms) / 50 + 3);
        ck_assert_int_eq(player_try(mira, CAST("smite", rat)), GH__CODE__CODE_COOLING_DOWN);
        ck_assert_ptr_null(player_sees_named(mira, "Rat"));
    }
    ASK(mira, gh__done, CAST("shout", 0));
    ck_assert_uint_eq(mira->welcomes, 1);
    ck_assert_int_eq(redis_number(cluster, "HGET gh:counters world-process"), 1);
    cluster_end(cluster);
}
END_TEST

SUITE("outages", play_goes_on_while_redis_is_dead_for_longer_than_a_lease,
      play_goes_on_while_redis_stalls_for_longer_than_a_lease, play_goes_on_while_redis_is_loading,
      play_goes_on_while_redis_is_full, only_so_much_waits_for_redis_and_the_rest_is_refused,
      after_everything_is_killed_it_starts_in_any_order_and_all_that_was_confirmed_is_there,
      a_stop_in_any_order_with_redis_slow_keeps_all_that_was_confirmed,
      a_redis_that_could_lose_a_confirmed_write_is_refused_unless_that_is_accepted,
      a_jump_of_the_wall_clock_changes_no_tick_cooldown_respawn_or_lease)
