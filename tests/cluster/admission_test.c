/* The login queue, maintenance, and clients that are too old. */
#include "tests/support/raw.h"
#include "tests/support/suite.h"

#define AS(...) .login = (const Gh__Login *)MESSAGE(Gh__Login, gh__login, __VA_ARGS__)

static void await_place(struct player *player, uint32_t place) {
    while (((const Gh__Queued *)AWAIT_MESSAGE(player, gh__queued))->place != place) continue;
}

START_TEST(a_full_cluster_admits_in_order_through_any_gateway_and_login_process) {
    enum { WAITING = 5 };
    struct cluster *cluster = CLUSTER(.gateways = 2, .logins = 2, .settings = {"players-max=2"});
    struct player *stayer = LOGIN(cluster, 0), *leaver = LOGIN(cluster, 0), *line[WAITING];
    for (uint32_t i = 0; i < WAITING; i++) {
        line[i] = CONNECT(cluster, .gateway = &cluster->gateways[i % 2], .create = true,
                          .account = i % 3 ? TEXT(cluster, "waiter%u", i) : NULL);
        await_place(line[i], i + 1);
    }
    player_drop(stayer);
    LOGIN(cluster, .token = stayer->token); /* A resume waits for nobody. */
    player_drop(line[1]);
    await_place(line[4], 4);
    server_kill(&cluster->logins[0]);
    server_restart(&cluster->redis);
    AWAIT(cluster, redis_number(cluster, "ZCARD gh:queue") == 4);

    player_logout(leaver);
    struct player *late = CONNECT(cluster, 0);
    struct player *const order[] = {line[0], line[2], line[3], line[4], late};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        player_await_playing(order[i]);
        for (size_t later = i + 1; later < COUNT_OF(order); later++) ck_assert(!order[later]->welcome);
        ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), 2);
        player_logout(order[i]);
    }
    ck_assert_int_eq(redis_number(cluster, "EXISTS gh:queue gh:queue:vouched"), 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(pings_are_answered_in_the_queue_and_keep_the_place) {
    struct cluster *cluster = CLUSTER(.settings = {"players-max=1", "silence-timeout-s=2"});
    struct player *inside = LOGIN(cluster, .ping_ms = 100), *waiting = CONNECT(cluster, .ping_ms = 100);
    await_place(waiting, 1);
    struct raw raw = raw_connect(cluster, cluster->gateways[0].port);
    raw_request(&raw, MESSAGE(Gh__Login, gh__login, .version = PROTOCOL_VERSION, .guest = true));
    raw_request(&raw, MESSAGE(Gh__Move, gh__move, .x = 1));
    uint32_t asked = raw_request(&raw, MESSAGE(Gh__Ping, gh__ping, .echo = bytes_of("here"))), answered;
    ck_assert_mem_eq(((const Gh__Pong *)RAW_AWAIT(&raw, gh__pong, &answered))->echo.data, "here", 4);
    ck_assert_uint_eq(answered, asked);
    ck_assert_int_eq(((const Gh__Error *)RAW_AWAIT(&raw, gh__error, NULL))->code, GH__CODE__CODE_TIMED_OUT);
    raw_close(&raw);
    player_logout(inside);
    player_sync(player_await_playing(waiting));
    cluster_end(cluster);
}
END_TEST

START_TEST(the_places_of_a_dead_gateway_are_given_up) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .settings = {"players-max=1"});
    LOGIN(cluster, .gateway = &cluster->gateways[0]);
    await_place(CONNECT(cluster, .gateway = &cluster->gateways[1]), 1);
    struct player *second = CONNECT(cluster, .gateway = &cluster->gateways[0]);
    await_place(second, 2);
    server_kill(&cluster->gateways[1]);
    redis_text(cluster, "ZADD gh:queue:vouched XX 0 2"); /* As if its ten seconds were over. */
    await_place(second, 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(maintenance_admits_only_staff_who_also_skip_the_queue) {
    struct cluster *cluster = CLUSTER(.settings = {"players-max=1"});
    player_logout(LOGIN(cluster, .account = "Staff", .create = true));
    struct player *out = LOGIN(cluster, .account = "Mira", .create = true);
    player_logout(out);
    struct player *inside = LOGIN(cluster, 0);
    redis_text(cluster, "HSET gh:account:staff staff 1");
    redis_text(cluster, "SET gh:maintenance %s", "Back at noon.");
    struct player *refused = CONNECT(cluster, .account = "Mira");
    ck_assert_int_eq(player_await_refusal(refused), GH__CODE__CODE_MAINTENANCE);
    ck_assert_str_eq(refused->end->reason, "Back at noon.");
    ck_assert_int_eq(REFUSAL(cluster, .token = out->token), GH__CODE__CODE_MAINTENANCE);
    ck_assert_int_eq(REFUSAL(cluster, .account = "New", .create = true), GH__CODE__CODE_MAINTENANCE);
    ck_assert_int_eq(REFUSAL(cluster, 0), GH__CODE__CODE_MAINTENANCE);
    LOGIN(cluster, .token = inside->token);
    LOGIN(cluster, .account = "Staff");
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:names"), 3);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_client_that_is_too_old_is_told_to_update) {
    struct cluster *cluster = CLUSTER(0);
    struct player *player = LOGIN(cluster, 0);
    player_logout(player);
    cluster_write(cluster, "game.lua", "game.rules { client_version_min = 7 }");
    ck_assert_int_eq(GATEHOLD(cluster, "reload").status, 0);
    AWAIT(cluster, redis_number(cluster, "HGET gh:game client_version_min") == 7);
    ck_assert_int_eq(REFUSAL(cluster, AS(.guest = true, .client_version = 6)), GH__CODE__CODE_UPDATE_CLIENT);
    ck_assert_int_eq(REFUSAL(cluster, .token = player->token), GH__CODE__CODE_UPDATE_CLIENT);
    LOGIN(cluster, AS(.token = bytes_of(player->token), .client_version = 7));
    cluster_end(cluster);
}
END_TEST

SUITE("admission", a_full_cluster_admits_in_order_through_any_gateway_and_login_process,
      pings_are_answered_in_the_queue_and_keep_the_place, the_places_of_a_dead_gateway_are_given_up,
      maintenance_admits_only_staff_who_also_skip_the_queue, a_client_that_is_too_old_is_told_to_update)
