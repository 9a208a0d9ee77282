/* Items, gold, shops, quests and trade: nothing is lost, doubled or made from a bad number. */
#include "tests/rules/hero.h"

#define CAP INT64_C(5000000000)

static void kill_and_replace(struct cluster *cluster) {
    server_kill(&cluster->shards[0]);
    server_start(&cluster->shards[0]);
}

/* Each round the shard dies a little later after the last request of a hand-over. */
START_TEST(a_crash_during_a_hand_over_never_doubles_the_item) {
    struct cluster *cluster = ARENA("", .settings = {"lease-ms=1500"});
    for (int round = 0; round < 4; round++) {
        bool by_trade = round % 2 == 0, waits = round >= 2;
        struct player *giver = HERO(cluster), *taker = HERO(cluster);
        hero_give(giver, "relic", 1);
        const char *id = hero_item(giver, "relic")->id;
        uint64_t request = 0;
        if (by_trade) {
            hero_open_trade(giver, taker);
            hero_offer(giver, taker, UNIQUE(id), NULL);
            DONE(player_try(giver, ACCEPTANCE(giver)));
            request = player_send(taker, ACCEPTANCE(taker));
        } else {
            DONE(TRY(giver, Drop, drop, .goods = UNIQUE(id)));
            request = player_send(taker, MESSAGE(Gh__PickUp, gh__pick_up, .uid = HEAP(taker, "relic")));
        }
        if (waits) {
            DONE(player_await_fate(taker, request)->code);
            player_logout(taker);
        }
        kill_and_replace(cluster);
        player_drop(giver);
        player_drop(taker);
        giver = HERO(cluster, .token = giver->token);
        taker = HERO(cluster, .token = taker->token);
        int64_t copies = hero_count(giver, "relic") + hero_count(taker, "relic");
        ck_assert_int_eq(hero_sees_count(giver, GH__KIND__KIND_ITEM, NULL), 0);
        ck_assert(copies == 1 || (copies == 0 && !by_trade && !waits));
        if (waits) ck_assert_str_eq(hero_item(taker, "relic")->id, id);
        player_logout(giver);
        player_logout(taker);
    }
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_disconnect_as_a_trade_is_accepted_leaves_it_whole_or_undone) {
    struct cluster *cluster = ARENA("");
    for (int offset = -2; offset <= 2; offset++) {
        struct player *a = HERO(cluster), *b = HERO(cluster);
        hero_give(a, "relic", 1);
        hero_give(a, "gold", 50);
        hero_give(b, "potion", 3);
        hero_open_trade(a, b);
        hero_offer(a, b, UNIQUE(hero_item(a, "relic")->id), GOODS("gold", 20));
        hero_offer(b, a, GOODS("potion", 2), NULL);
        DONE(player_try(a, ACCEPTANCE(a)));
        uint32_t revision = TRADE(b)->revision;
        if (offset <= 0) player_drop(a);
        if (offset < 0) player_await_ticks(b, (uint32_t)-offset);
        uint64_t request = player_send(b, MESSAGE(Gh__TradeAccept, gh__trade_accept, .revision = revision));
        if (offset > 1) player_await_ticks(b, 1);
        if (offset > 0) player_drop(a);
        bool happened = !player_await_fate(b, request)->code;
        a = HERO(cluster, .token = a->token);
        ck_assert(hero_count(a, "relic") == !happened && hero_count(b, "relic") == happened);
        ck_assert(hero_count(a, "gold") == 50 - 20 * happened && hero_count(b, "gold") == 20 * happened);
        ck_assert(hero_count(a, "potion") == 2 * happened && hero_count(b, "potion") == 3 - 2 * happened);
        if (offset == 2) ck_assert(happened && TRADE(b)->stage == GH__TRADE_STAGE__TRADE_STAGE_DONE);
    }
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

START_TEST(of_ten_claims_in_one_tick_one_wins_and_one_quest_advances) {
    struct cluster *cluster = ARENA("");
    struct player *dropper = HERO(cluster), *rivals[5];
    uint64_t requests[5][2];
    int wins = 0, ready = 0;
    hero_give(dropper, "relic", 1);
    DONE(TRY(dropper, Drop, drop, .goods = UNIQUE(hero_item(dropper, "relic")->id)));
    for (int i = 0; i < 5; i++) {
        rivals[i] = HERO(cluster);
        DONE(TRY(rivals[i], AcceptQuest, accept_quest, .npc = NPC(rivals[i], "trader"), .quest = bytes_of("relic")));
    }
    uint64_t heap = HEAP(dropper, "relic");
    server_pause(&cluster->shards[0]);
    for (int i = 0; i < 10; i++)
        requests[i / 2][i % 2] = player_send(rivals[i / 2], MESSAGE(Gh__PickUp, gh__pick_up, .uid = heap));
    server_continue(&cluster->shards[0]);
    for (int i = 0; i < 10; i++) {
        Gh__Code code = player_await_fate(rivals[i / 2], requests[i / 2][i % 2])->code;
        if (code) REFUSED(code, NO_TARGET);
        wins += !code;
    }
    for (int i = 0; i < 5; i++) ready += hero_quest(rivals[i], "relic")->stage == GH__QUEST_STAGE__QUEST_STAGE_READY;
    ck_assert(wins == 1 && ready == 1);
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

START_TEST(what_would_pass_the_cap_or_overfill_the_bag_is_refused_whole) {
    struct cluster *cluster = ARENA("");
    struct player *rich = HERO(cluster), *other = HERO(cluster);
    uint64_t trader = NPC(rich, "trader");
    hero_give(rich, "gold", CAP - 1);
    hero_give(rich, "potion", 1);
    hero_give(rich, "relic", 1);
    REFUSED(TRY(rich, Sell, sell, .npc = trader, .goods = GOODS("potion", 1)), NO_ROOM);
    DONE(TRY(rich, AcceptQuest, accept_quest, .npc = trader, .quest = bytes_of("relic")));
    REFUSED(TRY(rich, FinishQuest, finish_quest, .npc = trader, .quest = bytes_of("relic")), NO_ROOM);
    hero_give(other, "gold", 2);
    hero_open_trade(rich, other);
    hero_offer(other, rich, GOODS("gold", 2), NULL);
    hero_offer(rich, other, GOODS("potion", 1), NULL);
    DONE(player_try(other, ACCEPTANCE(other)));
    REFUSED(player_try(rich, ACCEPTANCE(rich)), NO_ROOM);
    REFUSED(TRY(rich, Buy, buy, .npc = trader, .goods = GOODS("potion", 50)), NO_ROOM);
    REFUSED(TRY(rich, Buy, buy, .npc = trader, .goods = GOODS("sword", 5)), NO_ROOM);
    ck_assert(hero_stored(rich, "gold") == CAP - 1 && hero_stored(rich, "potion") == 1 &&
              hero_stored(rich, "relic") == 1);
    ck_assert(hero_stored(other, "gold") == 2 && !hero_stored(rich, "quest:relic") && !hero_stored(rich, "sword"));

    /* These come to just over 2^31 and 2^32. */
    REFUSED(TRY(other, Buy, buy, .npc = trader, .goods = GOODS("dust", 30679)), NOT_ENOUGH);
    DONE(TRY(rich, Buy, buy, .npc = trader, .goods = GOODS("dust", 61357)));
    ck_assert_int_eq(hero_count(rich, "gold"), CAP - 1 - 61357 * INT64_C(70000));
    DONE(TRY(rich, FinishQuest, finish_quest, .npc = trader, .quest = bytes_of("relic")));
    hero_give(rich, "relic", 1);
    REFUSED(TRY(rich, FinishQuest, finish_quest, .npc = trader, .quest = bytes_of("relic")), NOT_READY);
    REFUSED(TRY(rich, AcceptQuest, accept_quest, .npc = trader, .quest = bytes_of("relic")), NOT_READY);
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

START_TEST(no_bad_amount_changes_anything) {
    static const int64_t amounts[] = {0,
                                      -1,
                                      INT32_MIN,
                                      INT64_MIN,
                                      INT64_MAX,
                                      UINT32_MAX,
                                      (INT64_C(1) << 32) + 1,
                                      INT64_MAX / 10 + 1,
                                      1000000000000000,
                                      6};
    struct cluster *cluster = ARENA("");
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    uint64_t trader = NPC(mira, "trader");
    hero_give(mira, "gold", 5);
    hero_give(mira, "potion", 5);
    hero_open_trade(mira, bo);
    const char *before = player_character(mira, "version");
    for (size_t i = 0; i < COUNT_OF(amounts) * 2; i++) {
        Gh__Goods *goods = GOODS(i % 2 ? "gold" : "potion", amounts[i / 2]);
        const char *json = TEXT(cluster, "{\"what\":\"gold\",\"count\":%" PRId64 "}", amounts[i / 2]);
        const uint64_t requests[] = {
            player_send(mira, MESSAGE(Gh__Drop, gh__drop, .goods = goods)),
            player_send(mira, MESSAGE(Gh__Sell, gh__sell, .npc = trader, .goods = goods)),
            player_send(mira, MESSAGE(Gh__Buy, gh__buy, .npc = trader, .goods = goods)),
            player_send(mira, MESSAGE(Gh__TradeOffer, gh__trade_offer, .n_goods = 1, .goods = &goods)),
            player_send(mira, hero_message("take", json)),
        };
        for (size_t j = 0; j < COUNT_OF(requests); j++)
            ck_assert_int_ge(player_await_fate(mira, requests[j])->code, GH__CODE__CODE_MALFORMED);
    }
    REFUSED(TRY(mira, Drop, drop), MALFORMED);
    REFUSED(
        TRY(mira, TradeOffer, trade_offer, .n_goods = 2, .goods = (Gh__Goods *[]){GOODS("gold", 3), GOODS("gold", 3)}),
        NOT_ENOUGH);
    ck_assert_str_eq(player_character(mira, "version"), before);
    ck_assert_int_eq(redis_number(cluster, "XLEN gh:ledger"), 2);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_trade_gives_only_what_both_saw_and_still_have) {
    struct cluster *cluster = ARENA("game.on('trade', function(_, _, a, b)\n"
                                    "  if #a + #b > 2 then return false, 'Too much.' end end)");
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    hero_give(mira, "sword", 1);
    hero_give(mira, "gold", 9);
    hero_give(bo, "gold", 30);
    const Gh__Item *sword = hero_item(mira, "sword");
    hero_open_trade(mira, bo);
    hero_offer(mira, bo, UNIQUE(sword->id), NULL);
    ck_assert_str_eq(TRADE(bo)->theirs[0]->data, sword->data);
    uint32_t seen = TRADE(bo)->revision;
    hero_offer(bo, mira, GOODS("gold", 30), NULL);
    REFUSED(TRY(mira, TradeAccept, trade_accept, .revision = seen), STALE);

    DONE(player_try(bo, ACCEPTANCE(bo)));
    DONE(TRY(bo, Drop, drop, .goods = GOODS("gold", 1)));
    REFUSED(player_try(mira, ACCEPTANCE(mira)), NOT_ENOUGH);
    hero_offer(bo, mira, GOODS("gold", 29), NULL);
    hero_offer(mira, bo, UNIQUE(sword->id), GOODS("gold", 1));
    DONE(player_try(bo, ACCEPTANCE(bo)));
    REFUSED(player_try(mira, ACCEPTANCE(mira)), VETOED);
    hero_offer(mira, bo, UNIQUE(sword->id), NULL);
    DONE(player_try(bo, ACCEPTANCE(bo)));
    DONE(player_try(mira, ACCEPTANCE(mira)));
    AWAIT(cluster, hero_item(bo, "sword"));
    ck_assert_str_eq(hero_item(bo, "sword")->data, sword->data);

    DONE(TRY(bo, Equip, equip, .id = bytes_of(sword->id)));
    REFUSED(TRY(bo, Drop, drop, .goods = UNIQUE(sword->id)), NOT_ALLOWED);
    DONE(TRY(bo, Equip, equip, .id = bytes_of(sword->id), .off = true));
    REFUSED(TRY(bo, Drop, drop, .goods = UNIQUE(sword->id)), BOUND);
    ck_assert(hero_item(hero_relog(bo), "sword")->bound);
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_refused_write_undoes_the_claim_and_the_item_returns) {
    struct cluster *cluster = ARENA("");
    struct player *mira = HERO(cluster);
    hero_give(mira, "potion", 3);
    DONE(TRY(mira, Drop, drop, .goods = GOODS("potion", 2)));
    uint64_t heap = HEAP(mira, "potion");
    const char *key = TEXT(cluster, "gh:character:%" PRIu64, mira->welcome->dbid);
    redis_number(cluster, "HINCRBY %s version 1", key);
    REFUSED(TRY(mira, PickUp, pick_up, .uid = heap), RETRY);
    AWAIT(cluster, !gh_view_find(mira->client, heap) && hero_sees(mira, GH__KIND__KIND_ITEM, "potion"));
    redis_number(cluster, "HINCRBY %s version 1", key);
    REFUSED(TRY(mira, Drop, drop, .goods = GOODS("potion", 1)), RETRY);
    player_await_ticks(mira, 2);
    ck_assert(hero_count(mira, "potion") == 1 && hero_sees_count(mira, GH__KIND__KIND_ITEM, NULL) == 1);
    DONE(TRY(mira, PickUp, pick_up, .uid = HEAP(mira, "potion")));
    ck_assert_int_eq(hero_count(mira, "potion"), 3);
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

START_TEST(with_redis_away_fighting_goes_on_and_value_is_not_shown) {
    struct cluster *cluster = ARENA("");
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    hero_give(mira, "gold", 5);
    uint64_t dummy = hero_spawn(mira, "dummy", 6, 6);
    server_pause(&cluster->redis);
    uint64_t drop = player_send(mira, MESSAGE(Gh__Drop, gh__drop, .goods = GOODS("gold", 5)));
    DONE(TRY(mira, Cast, cast, .skill = bytes_of("jab"), .target = dummy));
    AWAIT(cluster, gh_view_find(bo->client, dummy) && gh_view_find(bo->client, dummy)->look->health == 90);
    ck_assert(hero_count(mira, "gold") == 5 && !hero_sees(bo, GH__KIND__KIND_ITEM, NULL));
    server_continue(&cluster->redis);
    DONE(player_await_fate(mira, drop)->code);
    ck_assert(hero_count(mira, "gold") == 0 && HEAP(bo, "gold"));
    cluster_end(cluster);
}
END_TEST

START_TEST(saved_data_is_kept_if_unknown_and_refused_if_damaged_or_newer) {
    static const char *const bad[] = {
        "{",
        "[]",
        "{\"format\":1,\"version\":1,\"quests\":{\"rats\":{\"finished\":0,\"progress\":[1]}}}",
        "{\"format\":2,\"version\":1}",
        "{\"format\":1,\"version\":2}",
        "{\"format\":1,\"version\":1,\"goods\":{\"gold\":-1}}",
        "{\"format\":1,\"version\":1,\"items\":[{\"what\":\"relic\"}]}"};
    static const char first_format[] =
        "{\"format\":1,\"version\":1,\"goods\":{\"gold\":7,\"moonrock\":3,\"experience\":150},\"items\":["
        "{\"what\":\"sword\",\"id\":\"9-1\",\"data\":{\"attack\":4},\"worn\":true,\"bound\":true},"
        "{\"what\":\"lute\",\"id\":\"9-2\"}],\"quests\":{\"rats\":{\"finished\":0,\"progress\":{\"kill:rat\":1}},"
        "\"lost\":{\"finished\":1}},\"saved\":{\"gifts\":2},\"vitals\":{\"health\":42}}";
    struct cluster *cluster = ARENA("");
    struct player *mira = HERO(cluster);
    const char *key = TEXT(cluster, "gh:character:%" PRIu64, mira->welcome->dbid);
    player_logout(mira);
    ck_assert_str_eq(player_character(mira, "version"), "0");
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        redis_number(cluster, "HSET %s data %s", key, bad[i]);
        REFUSED(REFUSAL(cluster, .token = mira->token), DAMAGED);
        ck_assert_str_eq(player_character(mira, "data"), bad[i]);
    }
    redis_number(cluster, "HSET %s data %s", key, first_format);
    mira = HERO(cluster, .token = mira->token);
    ck_assert(CHARACTER(mira)->level == 2 && CHARACTER(mira)->slots_used == 1 && !hero_count(mira, "moonrock"));
    ck_assert_uint_eq(hero_quest(mira, "rats")->progress[0], 1);
    AWAIT(cluster, VITALS(mira));
    ck_assert(VITALS(mira)->health == 42 && VITALS(mira)->stats[2]->value == 1 + 5 + 4);
    hero_give(mira, "gold", 1);
    DONE(hero_say(mira, "take", "{\"what\":\"gold\",\"count\":1}"));
    ck_assert_str_eq(player_character(mira, "data"), first_format);
    cluster_end(cluster);
}
END_TEST

START_TEST(kills_still_count_when_requests_find_no_room_and_past_the_bound_the_player_is_told) {
    struct cluster *cluster =
        ARENA("game.message('flood', {}, function(p) for _ = 1, 1100 do p:give('gold') end end)\n"
              "game.skill('hoard', { aim = 'self' }):on('hit', function(p) for _ = 1, 995 do p:give('dust') end end)",
              .settings = {"script-ms=500"});
    struct player *mira = HERO(cluster);
    DONE(TRY(mira, AcceptQuest, accept_quest, .npc = NPC(mira, "trader"), .quest = bytes_of("rats")));
    uint64_t rats[] = {hero_spawn(mira, "rat", 6, 6), hero_spawn(mira, "rat", 6, 7), hero_spawn(mira, "rat", 7, 7)};
    server_pause(&cluster->redis);
    for (int i = 0; i < 2; i++) { /* One write is on its way, and the next is full. */
        player_send(mira, hero_message("flood", ""));
        player_sync(mira);
    }
    REFUSED(TRY(mira, Drop, drop, .goods = GOODS("gold", 1)), RETRY);
    DONE(TRY(mira, Cast, cast, .skill = bytes_of("hoard")));
    for (size_t i = 0; i < COUNT_OF(rats); i++) {
        ck_assert(!hero_was_told(mira, "did not count"));
        DONE(TRY(mira, Cast, cast, .skill = bytes_of("jab"), .target = rats[i]));
        player_sync(mira);
    }
    ck_assert(hero_was_told(mira, "did not count") && !CHARACTER(mira)->experience);
    server_continue(&cluster->redis);
    AWAIT(cluster, CHARACTER(mira)->experience == 100);
    ck_assert(hero_quest(mira, "rats")->progress[0] == 2 && hero_stored(mira, "dust") == 995);
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

SUITE("value", a_crash_during_a_hand_over_never_doubles_the_item,
      a_disconnect_as_a_trade_is_accepted_leaves_it_whole_or_undone,
      of_ten_claims_in_one_tick_one_wins_and_one_quest_advances,
      what_would_pass_the_cap_or_overfill_the_bag_is_refused_whole, no_bad_amount_changes_anything,
      a_trade_gives_only_what_both_saw_and_still_have, a_refused_write_undoes_the_claim_and_the_item_returns,
      with_redis_away_fighting_goes_on_and_value_is_not_shown,
      saved_data_is_kept_if_unknown_and_refused_if_damaged_or_newer,
      kills_still_count_when_requests_find_no_room_and_past_the_bound_the_player_is_told)
