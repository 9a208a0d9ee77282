/* Grants and revocations. */
#include "rpg.pb-c.h"
#include "tests/admin/checks.h"

#define SHOP_TOKEN "shop-0123456789abcdef"

static long long sum_of(const json_t *rows, const char *what, const char *field) {
    const json_t *row;
    size_t index;
    long long sum = 0;
    json_array_foreach (rows, index, row) {
        if (strcmp(letter_text(row, "what"), what) == 0) sum += json_integer_value(json_object_get(row, field));
    }
    return sum;
}

static long long in_ledger(struct cluster *cluster, const char *what) {
    json_t *history = printed_json(GATEHOLD(cluster, "history", "Mira", "--limit", "1000", "--json"));
    return sum_of(json_object_get(history, "lines"), what, "amount");
}

/* When every order is finished, or only `waiting` are not. The shard's memory and the ledger must both agree. */
static void assert_holds(struct cluster *cluster, const char *what, long long count, long long waiting) {
    AWAIT(cluster, redis_number(cluster, "LLEN gh:character:1:inbox") == waiting && in_ledger(cluster, what) == count);
    const json_t *inventory = NULL;
    AWAIT(cluster, (inventory = json_object_get(
                        json_object_get(printed_json(GATEHOLD(cluster, "sessions", "Mira", "--json")), "session"),
                        "inventory")));
    ck_assert_int_eq(sum_of(inventory, what, "count"), count);
}

START_TEST(a_grant_lands_once_online_or_offline_however_often_it_is_sent) {
    struct cluster *cluster = CLUSTER(.files = {SHOP_GAME});
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true);
    DONE(cluster, "grant", "Mira", "potion", "2", "--key", "a");
    const Gh__Notice *notice = AWAIT_MESSAGE(mira, gh__notice);
    ck_assert_str_eq(notice->text, "You have received 2 × Potion.");
    assert_contains(DONE(cluster, "grant", "mira", "potion", "2", "--key", "a"), "Nothing new: Gave 2 of 2");
    assert_contains(FAILED(cluster, "grant", "Mira", "potion", "3", "--key", "a"), "a key of its own");
    player_logout(mira);

    server_stop(&cluster->shards[0]);
    for (int i = 0; i < 2; i++)
        assert_contains(DONE(cluster, "grant", "Mira", "gold", "70", "--key", "b"), "next login");
    DONE(cluster, "grant", "Mira", "gold");
    DONE(cluster, "grant", "Mira", "gold");
    server_start(&cluster->shards[0]);
    LOGIN(cluster, .account = "Mira");
    assert_holds(cluster, "gold", 72, 0);
    assert_holds(cluster, "potion", 2, 0);
    assert_contains(DONE(cluster, "export", "Mira"), "\"key\":\"b\"");
    DONE(cluster, "delete", "Mira", "--yes");
    ck_assert_str_eq(redis_text(cluster, "KEYS gh:character:*"), "");
    cluster_end(cluster);
}
END_TEST

START_TEST(what_does_not_fit_comes_as_there_is_room_and_holds_nothing_up) {
    struct cluster *cluster = CLUSTER(.files = {SHOP_GAME});
    player_logout(LOGIN(cluster, .account = "Mira", .create = true));
    DONE(cluster, "grant", "Mira", "potion", "22");
    DONE(cluster, "grant", "Mira", "gold", "1000000000000000");
    DONE(cluster, "grant", "Mira", "experience", "9");
    struct player *mira = LOGIN(cluster, .account = "Mira");
    assert_holds(cluster, "potion", 15, 2);
    assert_holds(cluster, "gold", 1000000, 2);
    assert_holds(cluster, "experience", 9, 2);
    Gh__Goods five = GH__GOODS__INIT;
    five.what = (ProtobufCBinaryData){strlen("potion"), (uint8_t *)"potion"};
    five.count = 5;
    ASK(mira, gh__done, MESSAGE(Gh__Drop, gh__drop, .goods = &five));
    assert_holds(cluster, "potion", 15, 2);
    ASK(mira, gh__done, MESSAGE(Gh__Drop, gh__drop, .goods = &five));
    assert_holds(cluster, "potion", 12, 1);
    cluster_end(cluster);
}
END_TEST

static json_t *order(struct cluster *cluster, const char *key) {
    return json_array_get(
        json_object_get(printed_json(GATEHOLD(cluster, "inbox", "Mira", "--key", key, "--json")), "orders"), 0);
}

START_TEST(a_revocation_cancels_what_waits_and_then_takes_what_there_is) {
    struct cluster *cluster = CLUSTER(.files = {SHOP_GAME});
    player_logout(LOGIN(cluster, .account = "Mira", .create = true));
    DONE(cluster, "grant", "Mira", "sword", "5", "--key", "bought");
    DONE(cluster, "revoke", "Mira", "sword", "3", "--key", "refund");
    DONE(cluster, "grant", "Mira", "gold", "10");
    DONE(cluster, "revoke", "Mira", "gold", "25", "--key", "fine");
    DONE(cluster, "grant", "Mira", "gold", "4");
    LOGIN(cluster, .account = "Mira");
    assert_holds(cluster, "sword", 2, 0);
    assert_holds(cluster, "gold", 4, 0);
    ck_assert_uint_eq(letter_number(order(cluster, "bought"), "cancelled"), 2);
    ck_assert_uint_eq(letter_number(order(cluster, "refund"), "done"), 1);
    ck_assert_uint_eq(letter_number(order(cluster, "fine"), "done"), 10);

    json_t *swords =
        json_object_get(printed_json(GATEHOLD(cluster, "history", "Mira", "--what", "sword", "--json")), "lines");
    const char *first = letter_text(json_array_get(swords, 0), "item"),
               *taken = letter_text(json_array_get(swords, 3), "item");
    const char *id =
        TEXT(cluster, "%s", strcmp(first, taken) != 0 ? first : letter_text(json_array_get(swords, 2), "item"));
    for (int i = 0; i < 2; i++) DONE(cluster, "revoke", "Mira", "sword", "--item", id);
    assert_holds(cluster, "sword", 1, 0);
    const char *story = DONE(cluster, "history", "--item", id);
    assert_contains(story, "bought");
    assert_contains(story, "revoke");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_grant_lands_though_its_letter_is_lost) {
    struct cluster *cluster = CLUSTER(.files = {SHOP_GAME});
    LOGIN(cluster, .account = "Mira", .create = true);
    server_pause(&cluster->shards[0]);
    redis_text(cluster, "CLIENT KILL TYPE pubsub");
    struct command grant = SPAWN(cluster, GATEHOLD_PROGRAM, "grant", "Mira", "gold", "3", "--dir", cluster->dir);
    AWAIT(cluster, redis_number(cluster, "LLEN gh:character:1:inbox"));
    server_continue(&cluster->shards[0]);
    succeeded(command_finish(grant));
    assert_holds(cluster, "gold", 3, 0);
    cluster_end(cluster);
}
END_TEST

/* Each order is a power of two, so the sum tells of any one that is lost or doubled. */
START_TEST(orders_sent_again_across_crashes_of_the_shard_and_of_redis_land_once) {
    enum { ROUNDS = 4, AT_ONCE = 4 };
    struct cluster *cluster = NO_SERVERS(.files = {SHOP_GAME});
    struct up up = UP(cluster, "--shards", "1");
    LOGIN(cluster, .account = "Mira", .create = true, .address = up.address, .resume = true);
    for (int round = 0; round < ROUNDS; round++) {
        const char *role = round == 1 ? "redis" : "world", *counts[AT_ONCE];
        struct command grants[AT_ONCE];
        int victim = 0;
        AWAIT(cluster, (victim = ready_pid(cluster, role)));
        for (int i = 0; i < AT_ONCE; i++) {
            counts[i] = TEXT(cluster, "%d", 1 << (round * AT_ONCE + i));
            grants[i] = SPAWN(cluster, GATEHOLD_PROGRAM, "grant", "Mira", "gold", counts[i], "--key", counts[i],
                              "--dir", cluster->dir);
        }
        /* Either as the first is posted, or as it is stored. */
        AWAIT(cluster, redis_number(cluster, round % 2 ? "XLEN gh:ledger" : "LLEN gh:character:1:orders") >
                           (long long)round * AT_ONCE);
        kill(victim, SIGKILL);
        for (int i = 0; i < AT_ONCE; i++) {
            command_finish(grants[i]);
            AWAIT(cluster, GATEHOLD(cluster, "grant", "Mira", "gold", counts[i], "--key", counts[i]).status == 0);
        }
        assert_holds(cluster, "gold", (1 << (round + 1) * AT_ONCE) - 1, 0);
    }
    up_stop(&up);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_shop_grants_over_http_with_a_key_and_bad_orders_leave_nothing) {
    static const char *const bad_counts[] = {"0", "-1", "1.5", "1e3", "1000000000000001", "99999999999999999999999"};
    static const char purchase[] =
        "{\"name\": \"dbid:1\", \"what\": \"gold\", \"count\": 500, \"key\": \"purchase-1\"}";
    struct cluster *cluster = CLUSTER(.files = {SHOP_GAME});
    struct port port = PORT(cluster, "--shop-token", SHOP_TOKEN);
    port.bearer = "Authorization: Bearer " SHOP_TOKEN;
    LOGIN(cluster, .account = "Mira", .create = true);
    for (size_t i = 0; i < COUNT_OF(bad_counts); i++)
        assert_contains(FAILED(cluster, "grant", "Mira", "gold", bad_counts[i]), "a whole number from 1");
    assert_contains(FAILED(cluster, "grant", "Mira", "glod"), "the nearest is \"gold\"");
    assert_contains(FAILED(cluster, "grant", "Mira", "gold", "--key", "two words"), "no spaces");
    assert_contains(port_post(&port, "grant", "{\"name\": \"Mira\", \"what\": \"gold\"}"), "needs a key");
    ck_assert_str_eq(redis_text(cluster, "KEYS gh:character:1:*"), "");

    assert_contains(port_post(&port, "grant", purchase), "\"repeated\":false");
    assert_contains(port_post(&port, "grant", purchase), "\"repeated\":true");
    assert_holds(cluster, "gold", 500, 0);
    assert_contains(port_post(&port, "inbox", "{\"name\": \"Mira\"}"), "\"state\":\"finished\"");
    assert_contains(DONE(cluster, "events", "Mira"), "action grant, by shop 127.0.0.1");
    port_close(&port);
    cluster_end(cluster);
}
END_TEST

SUITE("inbox", a_grant_lands_once_online_or_offline_however_often_it_is_sent,
      what_does_not_fit_comes_as_there_is_room_and_holds_nothing_up,
      a_revocation_cancels_what_waits_and_then_takes_what_there_is, a_grant_lands_though_its_letter_is_lost,
      orders_sent_again_across_crashes_of_the_shard_and_of_redis_land_once,
      a_shop_grants_over_http_with_a_key_and_bad_orders_leave_nothing)
