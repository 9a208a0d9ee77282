/* world/shard/world.h: one running copy of a map, with its queue, its players and its entities.
 *
 *   OPENING --> OPEN --empty for a while--> CLOSING --somebody is on the way--> OPEN
 *                `--> FREEZING --its writes settle--> LEAVING (handover.h)
 *
 * A world opens when a Join first names it. Only an open one ticks; in any other, joins wait in the queue, and are sent
 * back to be placed again if the world goes. */
#pragma once
#include "world/shard/player.h"

enum world_state { WORLD_OPENING, WORLD_OPEN, WORLD_CLOSING, WORLD_FREEZING, WORLD_LEAVING };

struct world {
    struct shard *shard;
    uint32_t id, table;
    char *map_name;
    const struct map *map; /* NULL until it has opened. */
    void *scene;           /* The game's. */

    enum world_state state;
    uint32_t tick;
    uint64_t empty_since_ms;
    struct queue queue; /* Joins and leaves. An item's seq is its gateway's serial. */
    struct player **players;
    uint32_t player_count, player_capacity;
    struct view view;
    struct uid_list walkers;
    json_t *move_letter; /* The command that the handover under way answers, if any. */
    UT_hash_handle by_id;
};

struct world *world_open(struct shard *shard, uint32_t id, const char *map_name, uint32_t table);

/* False if the queue is full. */
bool world_enqueue(struct world *world, const struct gateway *gateway, uint64_t session, const struct frame *frame);

/* A tick has two halves, and the shard sees to departures in between. */
void world_play(struct world *world);
void world_tell(struct world *world);

/* For a reload. Entities in a wall or off the map go to the nearest open tile, and every view starts afresh. */
void world_change_map(struct world *world, const struct map *map);

/* What names the world in a call to Redis, and the world that an answer is for: NULL if it has gone. */
uint64_t world_call_key(const struct world *world);
struct world *world_of_call(struct shard *shard, uint64_t key);

/* For a pass over all players. They have mostly left the cache since the last tick, so it fetches those ahead. */
static inline struct player *world_visit(const struct world *world, uint32_t index) {
    enum { AHEAD = 6, CACHE_LINE = 64 };
    if (index + 2 * AHEAD < world->player_count) {
        __builtin_prefetch(world->players[index + 2 * AHEAD]);
        __builtin_prefetch((char *)world->players[index + 2 * AHEAD] + CACHE_LINE);
        __builtin_prefetch(world->players[index + AHEAD]->entity);
        queue_prefetch(&world->players[index + AHEAD]->requests);
    }
    return world->players[index];
}

void world_add_player(struct world *world, struct player *player);
void world_remove_player(struct world *world, struct player *player);

/* Frees it and its players. Joins that wait are sent back. */
void world_free(struct world *world);
