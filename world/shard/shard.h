/* world/shard/shard.h: the core of gatehold-world (common/core.h). It owns the worlds, the UID array and the players,
 * and leaves every rule to the game (game.h). */
#pragma once
#include "common/arena.h"
#include "common/core.h"
#include "common/random.h"
#include "common/settings.h"
#include "world/shard/world.h"

/* What path searches may cost in one tick before long ones wait, in path_find()'s units: about 10 ms. */
enum { SEARCH_EFFORT_PER_TICK = 1000000 };

struct shard {
    struct core core;
    const struct settings *settings;
    struct store *store;
    struct game *game;
    struct social *social;
    struct random random;
    uint32_t number;
    uint64_t now_ms; /* Monotonic, so it means nothing on another shard. */

    struct uid_array entities;
    struct uid_array players;
    struct player *by_dbid;
    struct world *worlds;
    struct gateway *gateways;
    uint32_t gateway_serial;
    struct commit commit;

    struct player *away, *moved; /* Each in the order in which they fall due. */
    struct uid_list unsettled, hurried;
    bool is_saving_positions;

    struct pathfinder *pathfinder;
    struct path planned; /* For the Move that is being taken. */
    uint64_t search_effort_spent;
    bool searched_too_much; /* In the last tick. */
    uint64_t requests_taken;
    struct buffer scratch;
    struct arena arena;
};

/* Takes over the game. */
struct shard *shard_new(const struct settings *settings, struct store *store, struct game *game, uint64_t seed);
void shard_free(struct shard *shard);

/* Sends on what answers from Redis have set free. Call it before the loop sleeps. */
void shard_settle(struct shard *shard);

/* Tells the cluster the game's maps, as after a reload. */
void shard_publish_game(struct shard *shard);

static inline struct player *shard_player(const struct shard *shard, uint64_t handle) {
    return uid_find(&shard->players, handle);
}

static inline bool shard_may_search(const struct shard *shard) {
    return shard->search_effort_spent < SEARCH_EFFORT_PER_TICK;
}

struct player *shard_player_by_dbid(const struct shard *shard, uint64_t dbid);
struct world *shard_world(const struct shard *shard, uint32_t id);
struct gateway *shard_gateway(const struct shard *shard, uint32_t serial);

/* The start of a call's arguments: the shard's id. */
struct arguments shard_arguments(const struct shard *shard);
