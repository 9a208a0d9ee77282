/* tests/rules/hero.h: a test's player in a game with rules: what it has been told of itself, and what it can do. */
#pragma once
#include "tests/support/player.h"
#include "tests/support/suite.h"

#define OBJECT(type, name, x, y, properties)                                                                       \
    "<object type='" type "' name='" name "' x='" #x "' y='" #y "' width='16' height='16'><properties>" properties \
    "</properties></object>"
#define PROPERTY(name, value) "<property name='" name "' value='" value "'/>"

/* The game of arena/game.lua, with `more` Lua after it. Everybody starts on 5,5 of "arena", which is 96 x 96 and has a
 * wall on 8,2, portals to "cave" on 2,2 and to "crypt" on 2,8, a rat on 60,60 and a dummy on 60,10. */
#define ARENA(more, ...) arena_start(more, &(struct cluster_options){__VA_ARGS__})
struct cluster *arena_start(const char *more, struct cluster_options *options);
const char *arena_script(struct cluster *cluster, const char *more);

/* LOGIN(), and it has been told its character. */
#define HERO(cluster, ...) hero_await_told(LOGIN(cluster, __VA_ARGS__))
struct player *hero_await_told(struct player *player);
struct player *hero_relog(struct player *player);

/* Each sends a request, and returns the code of its Error, or 0. */
#define TRY(player, Type, type, ...) player_try(player, MESSAGE(Gh__##Type, gh__##type, __VA_ARGS__))
Gh__Code hero_say(struct player *player, const char *name, const char *format, ...) PRINTF_LIKE(3);
const ProtobufCMessage *hero_message(const char *name, const char *json);

#define DONE(code) ck_assert_int_eq(code, 0)
#define REFUSED(code, name) ck_assert_int_eq(code, GH__CODE__CODE_##name)
#define GOODS(name, amount) ((Gh__Goods *)MESSAGE(Gh__Goods, gh__goods, .what = bytes_of(name), .count = (amount)))
#define UNIQUE(item_id) ((Gh__Goods *)MESSAGE(Gh__Goods, gh__goods, .id = bytes_of(item_id), .count = 1))

/* In the arena. */
void hero_give(struct player *player, const char *what, int64_t count);
void hero_go(struct player *player, uint32_t x, uint32_t y);
uint64_t hero_spawn(struct player *player, const char *monster, uint32_t x, uint32_t y);
const char *hero_state(struct player *player);

/* From all that it has been told. Each pointer may be NULL. */
const void *hero_latest(const struct player *player, const ProtobufCMessageDescriptor *type);
#define CHARACTER(player) ((const Gh__Character *)hero_latest(player, &gh__character__descriptor))
#define VITALS(player) ((const Gh__Vitals *)hero_latest(player, &gh__vitals__descriptor))
#define TRADE(player) ((const Gh__Trade *)hero_latest(player, &gh__trade__descriptor))
int64_t hero_count(const struct player *player, const char *what);
const Gh__Item *hero_item(const struct player *player, const char *what);
const Gh__QuestState *hero_quest(const struct player *player, const char *quest);
bool hero_was_told(const struct player *player, const char *text);
const char *hero_await_message(struct player *player, const char *name);

/* The nearest in view with that key, or NULL; how many there are; and the UID of one, once there is. */
const struct gh_entity *hero_sees(const struct player *player, Gh__Kind kind, const char *key);
size_t hero_sees_count(const struct player *player, Gh__Kind kind, const char *key);
uint64_t hero_find(struct player *player, Gh__Kind kind, const char *key);
#define NPC(player, key) hero_find(player, GH__KIND__KIND_NPC, key)
#define HEAP(player, key) hero_find(player, GH__KIND__KIND_ITEM, key)

/* Walks onto the portal to that map, and returns when it has been told its character there. */
void hero_take_portal(struct player *player, const char *map);

/* Returns when both have invited each other, and the trade is open. */
void hero_open_trade(struct player *a, struct player *b);
void hero_offer(struct player *player, struct player *partner, Gh__Goods *first, Gh__Goods *second);
#define ACCEPTANCE(player) MESSAGE(Gh__TradeAccept, gh__trade_accept, .revision = TRADE(player)->revision)

/* How many of something Redis has for the character. */
int64_t hero_stored(const struct player *player, const char *what);

/* Every character's and record's ledger lines add up to what Redis has for it. */
void assert_ledger_adds_up(struct cluster *cluster);
