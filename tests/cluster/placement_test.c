/* Which world, shard and gateway a player gets. */
#include "tests/support/player.h"
#include "tests/support/suite.h"

#define TWO_MAPS .maps = {{"field", 32, 32}, {"cave", 8, 6}}

START_TEST(a_table_is_one_world_apart_from_everyone_else) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .logins = 2, .shards = 2, TWO_MAPS);
    enum { PLACES = 5, EACH = 4 };
    const struct player_options places[PLACES] = {{.map = "field"},
                                                  {.map = "field", .table = 1},
                                                  {.map = "field", .table = UINT32_MAX},
                                                  {.map = "cave"},
                                                  {.map = "cave", .table = 1}};
    struct player *players[PLACES * EACH];
    for (int i = 0; i < PLACES * EACH; i++) /* All at once, so that they race to open each world. */
        players[i] = CONNECT(cluster, .map = places[i / EACH].map, .table = places[i / EACH].table,
                             .gateway = &cluster->gateways[i % 2]);
    for (int i = 0; i < PLACES * EACH; i++)
        AWAIT(cluster, gh_view_count(player_await_playing(players[i])->client) == EACH);
    for (int i = 0; i < PLACES * EACH; i++) {
        ck_assert_str_eq(players[i]->welcome->map, places[i / EACH].map);
        ck_assert_uint_eq(players[i]->welcome->table_id, places[i / EACH].table);
        for (int other = 0; other < i; other++) {
            bool together = other / EACH == i / EACH;
            ck_assert((players[i]->welcome->world_id == players[other]->welcome->world_id) == together);
            ck_assert(!player_sees(players[i], players[other]) == !together);
        }
    }
    cluster_end(cluster);
}
END_TEST

START_TEST(a_full_world_takes_nobody_until_somebody_leaves_it) {
    struct cluster *cluster =
        CLUSTER(TWO_MAPS, .files = {{"game.lua", "game.map('field', { entry = true, tables = true, capacity = 2 })"}});
    struct player *players[5];
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        players[i] = LOGIN(cluster, .map = "field");
        for (size_t other = 0; other < i; other++)
            ck_assert((players[i]->welcome->world_id == players[other]->welcome->world_id) == (i / 2 == other / 2));
    }
    player_logout(players[0]);
    ck_assert_uint_eq(LOGIN(cluster, .map = "field")->welcome->world_id, players[1]->welcome->world_id);
    ck_assert_uint_eq(LOGIN(cluster, .map = "field")->welcome->world_id, players[4]->welcome->world_id);

    struct player *seated = LOGIN(cluster, .map = "field", .table = 9);
    LOGIN(cluster, .map = "field", .table = 9);
    ck_assert_int_eq(REFUSAL(cluster, .map = "field", .table = 9), GH__CODE__CODE_FULL);
    player_logout(seated);
    ck_assert_uint_eq(LOGIN(cluster, .map = "field", .table = 9)->welcome->world_id, seated->welcome->world_id);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_new_world_opens_on_the_least_loaded_shard) {
    struct cluster *cluster = CLUSTER(0);
    for (int i = 0; i < 3; i++) LOGIN(cluster, .table = 1);
    struct server *newcomer = cluster_add(cluster, SERVER_SHARD);
    server_start(newcomer);
    ck_assert_ptr_eq(player_shard(LOGIN(cluster, .table = 2)), newcomer);
    ck_assert_ptr_eq(player_shard(LOGIN(cluster, .table = 3)), newcomer);
    ck_assert_ptr_eq(player_shard(LOGIN(cluster, .table = 1)), &cluster->shards[0]);
    cluster_end(cluster);
}
END_TEST

START_TEST(an_empty_world_closes_and_leaves_no_key) {
    struct cluster *cluster = CLUSTER(.settings = {"world-linger-s=0"});
    player_logout(LOGIN(cluster, .table = 5));
    AWAIT(cluster, !*redis_text(cluster, "KEYS gh:world*") && !*redis_text(cluster, "KEYS gh:session*"));
    LOGIN(cluster, .table = 5);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_map_that_the_game_lacks_is_refused_and_registers_nobody) {
    struct cluster *cluster = CLUSTER(0);
    const char *const maps[] = {"moon", "../maps/field", "field.tmx", "\xff"};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        ck_assert_int_eq(REFUSAL(cluster, .account = "Mira", .create = true, .map = maps[i]),
                         GH__CODE__CODE_NO_SUCH_MAP);
    LOGIN(cluster, .account = "Mira", .create = true, .map = "field");
    cluster_end(cluster);
}
END_TEST

START_TEST(coming_back_to_the_same_map_keeps_the_tile) {
    struct cluster *cluster = CLUSTER(TWO_MAPS);
    struct player *mira = LOGIN_AT(cluster, 20, 20, .map = "field");
    player_walk(mira, 21, 20);
    player_logout(mira);
    const struct player_options wishes[] = {{0}, {.map = "field"}, {.map = "field", .table = 4}};
    for (size_t i = 0; i < COUNT_OF(wishes); i++) {
        mira = LOGIN(cluster, .token = mira->token, .map = wishes[i].map, .table = wishes[i].table);
        ck_assert(player_sees_at(mira, mira, 21, 20));
        player_logout(mira);
    }
    const Gh__Welcome *cave = LOGIN(cluster, .token = mira->token, .map = "cave")->welcome;
    ck_assert(cave->width == 8 && cave->height == 6 && cave->x < 8 && cave->y < 6);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_second_login_with_a_password_gets_its_wish) {
    struct cluster *cluster = CLUSTER(.shards = 2, TWO_MAPS);
    struct player *first = LOGIN(cluster, .account = "Mira", .create = true, .map = "field"),
                  *watcher = LOGIN(cluster, .map = "field");
    struct player *second = LOGIN(cluster, .account = "Mira", .map = "cave");
    ck_assert_str_eq(second->welcome->map, "cave");
    ck_assert_int_eq(player_await_end(first), GH__CODE__CODE_REPLACED);
    AWAIT(cluster, gh_view_count(watcher->client) == 1);
    ck_assert_str_eq(player_session(second, "map"), "cave");
    cluster_end(cluster);
}
END_TEST

START_TEST(players_start_only_on_open_tiles) {
    struct cluster *cluster = CLUSTER(.maps = {{"cell", .rows = "####\n#.##\n##.#\n"}});
    struct player *players[40];
    int on_first = 0;
    for (size_t i = 0; i < COUNT_OF(players); i++) players[i] = CONNECT(cluster);
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        const Gh__Welcome *start = player_await_playing(players[i])->welcome;
        ck_assert(start->x == start->y && start->x > 0);
        on_first += start->x == 1;
    }
    ck_assert(on_first > 0 && on_first < 40);
    cluster_end(cluster);
}
END_TEST

START_TEST(gateways_on_one_host_share_the_port) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .share_port = true);
    struct player *players[40];
    int on_first = 0;
    for (size_t i = 0; i < COUNT_OF(players); i++) players[i] = CONNECT(cluster);
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        AWAIT(cluster, gh_view_count(player_await_playing(players[i])->client) == COUNT_OF(players));
        on_first += player_gateway(players[i]) == &cluster->gateways[0];
    }
    ck_assert(on_first > 0 && on_first < 40);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_login_waits_for_servers_that_come_late) {
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    server_start(&cluster->redis);
    server_spawn(&cluster->gateways[0]);
    AWAIT(cluster, redis_number(cluster, "SCARD gh:processes") == 1);
    struct player *early = CONNECT(cluster);
    server_spawn(&cluster->logins[0]);
    AWAIT(cluster, redis_number(cluster, "SCARD gh:processes") == 2);
    ck_assert_ptr_null(early->welcome);
    server_start(&cluster->shards[0]);
    player_sync(player_await_playing(early));
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:names"), 1);
    cluster_end(cluster);
}
END_TEST

SUITE("placement", a_table_is_one_world_apart_from_everyone_else, a_full_world_takes_nobody_until_somebody_leaves_it,
      a_new_world_opens_on_the_least_loaded_shard, an_empty_world_closes_and_leaves_no_key,
      a_map_that_the_game_lacks_is_refused_and_registers_nobody, coming_back_to_the_same_map_keeps_the_tile,
      a_second_login_with_a_password_gets_its_wish, players_start_only_on_open_tiles,
      gateways_on_one_host_share_the_port, a_login_waits_for_servers_that_come_late)
