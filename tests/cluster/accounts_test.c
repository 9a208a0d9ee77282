/* Accounts, guests and tokens. */
#include "tests/support/player.h"
#include "tests/support/suite.h"

START_TEST(an_account_is_registered_once_and_opens_only_to_its_password) {
    struct cluster *cluster = CLUSTER(0);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira"), GH__CODE__CODE_BAD_CREDENTIALS);
    struct player *first = LOGIN(cluster, .account = "Mira", .password = "right", .create = true);
    ck_assert_str_eq(first->welcome->name, "Mira");
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira", .password = "Right"), GH__CODE__CODE_BAD_CREDENTIALS);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira", .password = ""), GH__CODE__CODE_BAD_CREDENTIALS);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira", .create = true), GH__CODE__CODE_NAME_TAKEN);
    player_logout(first); /* None of those displaced it. */
    ck_assert_uint_eq(LOGIN(cluster, .account = "mira", .password = "right")->welcome->dbid, first->welcome->dbid);
    ck_assert_uint_ne(LOGIN(cluster, .account = "Bo", .create = true)->welcome->dbid, first->welcome->dbid);
    cluster_end(cluster);
}
END_TEST

START_TEST(names_that_look_alike_are_one_name_or_are_refused) {
    struct cluster *cluster = CLUSTER(0);
    LOGIN(cluster, .account = "Zo\u00eb", .create = true);
    const char *const taken[] = {"zo\u00eb", "ZO\u00cb", "Zoe\u0308", "Zo\u200e\u00eb", "\uff3ao\u00eb"};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        ck_assert_int_eq(REFUSAL(cluster, .account = taken[i], .create = true), GH__CODE__CODE_NAME_TAKEN);
    const char *const bad[] = {"",    "Z",    "Zo\u00eb ", "Zo\xeb",
                               "a:b", "a\nb", "guest-7",   "123456789012345678901234567890123"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_int_eq(REFUSAL(cluster, .account = bad[i], .create = true), GH__CODE__CODE_BAD_NAME);
    const Gh__Login with_nul = {PROTOBUF_C_MESSAGE_INIT(&gh__login__descriptor), .account = {5, (uint8_t *)"Bo\0bo"},
                                .password = bytes_of("secret"), .create = true};
    ck_assert_int_eq(REFUSAL(cluster, .login = &with_nul), GH__CODE__CODE_BAD_NAME);
    cluster_end(cluster);
}
END_TEST

START_TEST(of_many_who_register_one_name_at_once_one_wins) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .logins = 2);
    struct player *players[10];
    for (int i = 0; i < 10; i++)
        players[i] = CONNECT(cluster, .account = "Mira", .create = true, .gateway = &cluster->gateways[i % 2]);
    int winners = 0;
    for (int i = 0; i < 10; i++) {
        AWAIT(cluster, players[i]->welcome || players[i]->end);
        winners += players[i]->welcome != NULL;
        ck_assert(players[i]->welcome || players[i]->end->code == GH__CODE__CODE_NAME_TAKEN);
    }
    ck_assert_int_eq(winners, 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_guest_comes_back_by_a_token_that_use_does_not_consume) {
    struct cluster *cluster = CLUSTER(0);
    struct player *guest = LOGIN(cluster), *other = LOGIN(cluster);
    ck_assert_uint_ne(guest->welcome->dbid, other->welcome->dbid);
    ck_assert_str_ne(guest->token, other->token);
    player_logout(guest);
    for (int i = 0; i < 2; i++) {
        struct player *again = LOGIN(cluster, .token = guest->token);
        ck_assert_uint_eq(again->welcome->dbid, guest->welcome->dbid);
        ck_assert_str_eq(again->token, guest->token);
        player_logout(again);
    }
    ck_assert_int_eq(REFUSAL(cluster, .token = TEXT(cluster, "%sx", guest->token)), GH__CODE__CODE_BAD_CREDENTIALS);
    ck_assert_int_eq(REFUSAL(cluster, .account = guest->welcome->name), GH__CODE__CODE_BAD_CREDENTIALS);
    cluster_end(cluster);
}
END_TEST

START_TEST(guests_and_registration_can_be_turned_off) {
    struct cluster *cluster = CLUSTER(.settings = {"guests=no", "registration=no"});
    ck_assert_int_eq(REFUSAL(cluster), GH__CODE__CODE_NOT_ALLOWED);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Mira", .create = true), GH__CODE__CODE_NOT_ALLOWED);
    ck_assert_str_eq(redis_text(cluster, "KEYS gh:account:*"), "");
    cluster_end(cluster);
}
END_TEST

static bool any_file_holds(struct cluster *cluster, const char *text) {
    return RUN(cluster, "grep", "-rqaF", "-D", "skip", "-e", text, cluster->dir).status != 1;
}

/* The append-only file has everything that was ever written, so a passing write would show too. */
START_TEST(passwords_and_tokens_reach_neither_the_disk_nor_a_log) {
    struct cluster *cluster = CLUSTER(.settings = {"log-level=debug"});
    struct player *mira = LOGIN(cluster, .account = "Mira", .password = "open sesame", .create = true);
    player_logout(LOGIN(cluster, .token = mira->token));
    assert_contains(redis_text(cluster, "HGET gh:account:mira password"), "$argon2id$");
    ck_assert(any_file_holds(cluster, "$argon2id$"));
    ck_assert(!any_file_holds(cluster, "open sesame"));
    ck_assert(!any_file_holds(cluster, mira->token));
    const char *hash = redis_text(cluster, "KEYS gh:token:*") + strlen("gh:token:");
    ck_assert_int_eq(REFUSAL(cluster, .token = hash), GH__CODE__CODE_BAD_CREDENTIALS);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_token_expires_unless_it_is_used) {
    struct cluster *cluster = CLUSTER(.settings = {"token-days=2"});
    struct player *guest = LOGIN(cluster);
    const char *key = redis_text(cluster, "KEYS gh:token:*");
    long long left_s = redis_number(cluster, "TTL %s", key);
    ck_assert(left_s > 86400 && left_s <= 2 * 86400LL);
    redis_text(cluster, "EXPIRE %s 1000", key);
    player_logout(LOGIN(cluster, .token = guest->token));
    ck_assert_int_gt(redis_number(cluster, "TTL %s", key), 86400);
    redis_text(cluster, "PEXPIRE %s 1", key);
    AWAIT(cluster, !redis_number(cluster, "EXISTS %s", key));
    ck_assert_int_eq(REFUSAL(cluster, .token = guest->token), GH__CODE__CODE_BAD_CREDENTIALS);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_character_from_a_newer_version_is_refused_and_left_as_it_is) {
    struct cluster *cluster = CLUSTER(0);
    struct player *guest = LOGIN(cluster);
    player_logout(guest);
    ck_assert_str_eq(player_character(guest, "format"), "1");
    const char *key = TEXT(cluster, "gh:character:%" PRIu64, guest->welcome->dbid);
    redis_text(cluster, "HSET %s format 999", key);
    const char *before = redis_text(cluster, "HGETALL %s", key);
    ck_assert_int_eq(REFUSAL(cluster, .token = guest->token), GH__CODE__CODE_DAMAGED);
    ck_assert_str_eq(redis_text(cluster, "HGETALL %s", key), before);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_thousand_logins_can_be_in_flight) {
    enum { COUNT = 1000 };
    struct cluster *cluster = CLUSTER(.shards = 2, .maps = {{"plain", 400, 400}});
    struct player *players[COUNT];
    server_pause(&cluster->logins[0]); /* So that they really are all in flight at once. */
    for (int i = 0; i < COUNT; i++)
        players[i] = CONNECT(cluster, .account = i % 2 ? TEXT(cluster, "player%d", i) : NULL, .create = i % 2,
                             .ticks = GH_SKIM_TICKS);
    AWAIT(cluster, redis_number(cluster, "HGET gh:process:%s connections", cluster->gateways[0].id) == COUNT);
    server_continue(&cluster->logins[0]);
    for (int i = 0; i < COUNT; i++) player_await_playing(players[i]);
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), COUNT);
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:names"), COUNT);
    cluster_end(cluster);
}
END_TEST

SUITE("accounts", an_account_is_registered_once_and_opens_only_to_its_password,
      names_that_look_alike_are_one_name_or_are_refused, of_many_who_register_one_name_at_once_one_wins,
      a_guest_comes_back_by_a_token_that_use_does_not_consume, guests_and_registration_can_be_turned_off,
      passwords_and_tokens_reach_neither_the_disk_nor_a_log, a_token_expires_unless_it_is_used,
      a_character_from_a_newer_version_is_refused_and_left_as_it_is, a_thousand_logins_can_be_in_flight)
