/* tests/chaos/bazaar.h: playing the small game in bazaar/, where the grocer is always in reach on the map "east". */
#pragma once
#include "tests/chaos/crowd.h"

#define BAZAAR (SOURCE_DIR "/tests/chaos/bazaar")
enum { FIRST_APPLES = 10, FIRST_GOLD = 5000 };

/* An apple for one gold. */
static inline uint64_t buy_apple(struct player *player) {
    Gh__Goods apple = {PROTOBUF_C_MESSAGE_INIT(&gh__goods__descriptor), bytes_of("apple"), 1};
    AWAIT(player->cluster, player_sees_named(player, "Grocer"));
    return player_send(player,
                       MESSAGE(Gh__Buy, gh__buy, .npc = player_sees_named(player, "Grocer")->uid, .goods = &apple));
}

static inline void await_done(struct player *player, uint64_t request) {
    const struct gh_event *fate = player_await_fate(player, request);
    ck_assert_msg(fate->kind == GH_REPLY && fate->id == GH__ID__ID_DONE, "event %d, code %d", fate->kind, fate->code);
}

/* How many it has bought, by all that it has been told. Its gold must agree, and it must have its one sword. */
static inline int64_t apples_bought(const struct player *player) {
    struct belongings belongings = belongings_of(player);
    int64_t bought = belongings_count(&belongings, "apple") - FIRST_APPLES;
    ck_assert_int_eq(belongings_count(&belongings, "gold"), FIRST_GOLD - bought);
    ck_assert_int_eq(belongings_count(&belongings, "sword"), 1);
    belongings_free(&belongings);
    return bought;
}

/* Returns when it has been told all that it owns since its latest Welcome. */
static inline struct player *await_character(struct player *player) {
    player_await_playing(player);
    const Gh__Character *character;
    for (struct player_event *kept = player->events; kept->event.message != &player->welcome->base; kept = kept->next)
        kept->taken = true;
    do character = AWAIT_MESSAGE(player, gh__character);
    while (!character->whole);
    return player;
}

#define SHOPPER(cluster, ...) await_character(CONNECT(cluster, __VA_ARGS__))

static inline struct player *await_next_world(struct player *player, unsigned welcomes_before) {
    AWAIT(player->cluster, player->welcomes > welcomes_before);
    return await_character(player);
}

/* Logs out, and in again as a new client. */
static inline struct player *afresh(struct player *player) {
    player_logout(player);
    return SHOPPER(player->cluster, .token = player->token);
}
