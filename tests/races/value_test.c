/* Every harm at every step of value changing hands, with a slow Redis, so that later writes wait behind the first. */
#include "tests/races/race.h"
#include "tests/support/suite.h"

enum { FIRST_APPLES = 10, FIRST_GOLD = 5000, PRICE = 100 };

#define GOODS(...) (&(Gh__Goods){PROTOBUF_C_MESSAGE_INIT(&gh__goods__descriptor), __VA_ARGS__})
#define DROP(...) MESSAGE(Gh__Drop, gh__drop, .goods = GOODS(__VA_ARGS__))
#define PICK_UP(heap) MESSAGE(Gh__PickUp, gh__pick_up, .uid = (heap))
#define AN_APPLE .what = bytes_of("apple"), .count = 1

static void use_bazaar(struct race *race) {
    free(race->stage.settings.game);
    race->stage.settings.game = must(strdup(SOURCE_DIR "/tests/chaos/bazaar"));
}

static void bring_both(struct race *race) {
    race->mira = race_await(race, PUPPET(&race->stage, .guest = true));
    race->bo = race_await(race, PUPPET(&race->stage, .guest = true));
    UNTIL(race, race->mira->knows_belongings && race->bo->knows_belongings);
}

static int64_t has(const struct puppet *puppet, const char *what) {
    return belongings_count(&puppet->belongings, what);
}

static int64_t both_have(const struct race *race, const char *what) {
    return has(race->mira, what) + has(race->bo, what);
}

static ProtobufCBinaryData sword_of(struct race *race, const struct puppet *puppet) {
    const struct belonging *belonging = puppet->belongings.all;
    while (strcmp(belonging->what, "sword") != 0) belonging++;
    return bytes_of(scratch_text(&race->stage.scratch, "%s", belonging->id));
}

/* 0 if the puppet sees nothing on the ground. */
static uint64_t some_heap(const struct puppet *puppet) {
    for (size_t i = 0; i < puppet->talk.view.count; i++)
        if (puppet->talk.view.slots[i].entity->look->kind == GH__KIND__KIND_ITEM)
            return puppet->talk.view.slots[i].entity->uid;
    return 0;
}

static bool took_effect(const struct fate *fate) {
    return fate && (fate->kind == GH_STORED || (fate->kind == GH_REPLY && !fate->code));
}

/* Bo gathers all that lies there. Then both are loaded afresh, so that what they are told is what Redis has. */
static void take_stock(struct race *race) {
    race->stage.redis_delay_ms = 0;
    for (int tries = 0; some_heap(race->bo); tries++) {
        EXPECT(race, tries < 8);
        race_ask(race, race->bo, PICK_UP(some_heap(race->bo)));
        race_pass(race, 2 * TICK_MS);
    }
    for (struct puppet *puppet = race->stage.puppets; puppet; puppet = puppet->next) {
        cast_travel(race_shard_of(race, puppet)->part.core, puppet->talk.welcome->dbid, "west");
        puppet->knows_belongings = false;
    }
    UNTIL(race, race->mira->knows_belongings && race->bo->knows_belongings);
    EXPECT(race, both_have(race, "gold") == 2 * FIRST_GOLD);
    EXPECT(race, both_have(race, "sword") <= 2 && both_have(race, "apple") <= 2 * FIRST_APPLES);
    EXPECT(race,
           !race->spared_ground || (both_have(race, "sword") == 2 && both_have(race, "apple") == 2 * FIRST_APPLES));
}

static void lay_out_sword(struct race *race) {
    bring_both(race);
    EXPECT(race, race_ask(race, race->bo, DROP(.id = sword_of(race, race->bo), .count = 1)) == 0);
    UNTIL(race, some_heap(race->mira));
    race->stage.redis_delay_ms = 2 * TICK_MS;
}

static void pick_up(struct race *race, uint32_t tick) {
    uint64_t heap = some_heap(race->mira);
    if (tick == 0) race->fates[0] = puppet_send(race->mira, PICK_UP(heap));
    if (tick == 0) race->fates[1] = puppet_send(race->bo, PICK_UP(heap));
    if (tick == 1) race->fates[2] = puppet_send(race->mira, DROP(AN_APPLE));
}

static void check_answers(struct race *race) {
    EXPECT(race, has(race->mira, "sword") == 1 + took_effect(race->fates[0]));
    EXPECT(race, has(race->bo, "sword") == took_effect(race->fates[1]));
    EXPECT(race, has(race->mira, "apple") == FIRST_APPLES - took_effect(race->fates[2]));
    EXPECT(race, !race->was_gentle || took_effect(race->fates[2]));
    take_stock(race);
}

static void check_pick_up(struct race *race) {
    EXPECT(race, !race->was_gentle || both_have(race, "sword") == 2);
    check_answers(race);
}

START_TEST(a_pick_up_has_one_winner_and_a_true_answer_whatever_befalls_it) {
    race_through(&(struct scene){use_bazaar, lay_out_sword, pick_up, check_pick_up});
}
END_TEST

static void pick_up_in_a_drain(struct race *race, uint32_t tick) {
    if (tick == 0) race->fates[0] = puppet_send(race->mira, PICK_UP(some_heap(race->mira)));
    if (tick == 0) race->fates[2] = puppet_send(race->mira, DROP(AN_APPLE));
    if (tick == 1 && race->origin->part.core) race->origin->part.core->stop(race->origin->part.core);
}

/* A pick-up that reaches only the next shard names a stale UID there, and the sword stays on the ground. */
static void check_drain(struct race *race) {
    race->spared_ground = race->was_gentle;
    check_answers(race);
}

START_TEST(a_drain_moves_the_ground_once_whatever_befalls_it) {
    race_through(&(struct scene){use_bazaar, lay_out_sword, pick_up_in_a_drain, check_drain});
}
END_TEST

static void pick_up_and_leave(struct race *race, uint32_t tick) {
    if (tick != 0) return;
    race->fates[0] = puppet_send(race->mira, PICK_UP(some_heap(race->mira)));
    race->fates[2] = puppet_send(race->mira, DROP(AN_APPLE));
    puppet_send(race->mira, MESSAGE(Gh__Move, gh__move, .x = 3, .y = 2));
}

static void check_left(struct race *race) {
    EXPECT(race, !race->was_gentle || strcmp(race->mira->talk.welcome->map, "west") == 0);
    check_pick_up(race);
}

START_TEST(a_portal_waits_for_what_was_just_picked_up_whatever_befalls_it) {
    race_through(&(struct scene){use_bazaar, lay_out_sword, pick_up_and_leave, check_left});
}
END_TEST

/* Mira's sword for Bo's gold. Bo has accepted. */
static void open_trade(struct race *race) {
    bring_both(race);
    Gh__Goods *sword = GOODS(.id = sword_of(race, race->mira), .count = 1),
              *gold = GOODS(.what = bytes_of("gold"), .count = PRICE);
    EXPECT(race, !race_ask(race, race->mira, MESSAGE(Gh__TradeInvite, gh__trade_invite, race->bo->talk.welcome->uid)));
    EXPECT(race, !race_ask(race, race->bo, MESSAGE(Gh__TradeInvite, gh__trade_invite, race->mira->talk.welcome->uid)));
    EXPECT(race, !race_ask(race, race->mira, MESSAGE(Gh__TradeOffer, gh__trade_offer, 1, &sword)));
    EXPECT(race, !race_ask(race, race->bo, MESSAGE(Gh__TradeOffer, gh__trade_offer, 1, &gold)));
    EXPECT(race, !race_ask(race, race->bo, MESSAGE(Gh__TradeAccept, gh__trade_accept, race->bo->trade_revision)));
    race->item_id = sword->id;
    race->stage.redis_delay_ms = 2 * TICK_MS;
}

/* Bo drops the sword before he has been told that it is his, so that write is built on the trade. */
static void trade(struct race *race, uint32_t tick) {
    if (tick == 0)
        race->fates[0] = puppet_send(race->mira, MESSAGE(Gh__TradeAccept, gh__trade_accept, race->bo->trade_revision));
    if (tick == 1) race->fates[1] = puppet_send(race->bo, DROP(.id = race->item_id, .count = 1));
    if (tick == 1) race->fates[2] = puppet_send(race->mira, DROP(AN_APPLE));
}

static void check_trade(struct race *race) {
    bool traded = has(race->mira, "gold") != FIRST_GOLD;
    EXPECT(race, traded == took_effect(race->fates[0]));
    EXPECT(race, has(race->mira, "gold") == FIRST_GOLD + traded * PRICE && has(race->mira, "sword") == !traded);
    EXPECT(race, has(race->bo, "sword") == 1 + traded - took_effect(race->fates[1]));
    EXPECT(race, has(race->mira, "apple") == FIRST_APPLES - took_effect(race->fates[2]));
    EXPECT(race, !race->was_gentle || (traded && took_effect(race->fates[1])));
    take_stock(race);
}

START_TEST(a_trade_happens_whole_or_not_at_all_whatever_befalls_it) {
    race_through(&(struct scene){use_bazaar, open_trade, trade, check_trade});
}
END_TEST

SUITE("value races", a_pick_up_has_one_winner_and_a_true_answer_whatever_befalls_it,
      a_drain_moves_the_ground_once_whatever_befalls_it, a_portal_waits_for_what_was_just_picked_up_whatever_befalls_it,
      a_trade_happens_whole_or_not_at_all_whatever_befalls_it)
