/* world/shard/entity.h: anything with a UID that stands on a tile and can be seen. What it is, is the game's affair. */
#pragma once
#include "common/uid.h"
#include "gatehold.pb-c.h"
#include "world/map/path.h"
#include "world/shard/uid_list.h"

enum { DEFAULT_STEP_MS = 200 };

struct entity {
    uint64_t uid;
    struct world *world;
    struct player *player; /* NULL unless this is a player's own entity. */
    void *body;            /* The game's. */
    struct tile at;

    /* walk.c */
    uint32_t step_ms; /* How long a straight step takes. The game may change it at any time. */
    uint64_t next_step_ms;
    struct path path;
    bool is_listed_walking;

    /* view.c */
    bool is_shown, is_listed_changed, look_changed;
    struct tile shown_at; /* Where the last Tick had it. */
    struct entity *prev, *next;
    uint8_t *look; /* Entity.look, encoded. */
    uint32_t look_size;
};

/* NULL if the shard is full. */
struct entity *entity_spawn(struct world *world, struct tile at, struct player *player);

/* Frees it at once, but not its body. A player's entity is removed only by presence.c. */
void entity_remove(struct entity *entity);

/* NULL for a stale UID, or one of another world. */
struct entity *entity_find(const struct world *world, uint64_t uid);

/* For a pass over a list: the UID at `index`. The entities have mostly left the cache since the last tick, so it
 * fetches those ahead, in stages: slot, entity, and the start of the body. */
static inline uint64_t entity_visit(const struct uid_array *entities, const struct uid_list *list, uint32_t index) {
    enum { AHEAD = 4, CACHE_LINE = 64 };
    if (index + 3 * AHEAD < list->count) {
        const struct entity *far = uid_find(entities, list->uids[index + 2 * AHEAD]);
        const struct entity *near = uid_find(entities, list->uids[index + AHEAD]);
        __builtin_prefetch(entities->slots + uid_handle(list->uids[index + 3 * AHEAD]));
        for (size_t at = 0; far && at < sizeof *far; at += CACHE_LINE) __builtin_prefetch((const char *)far + at);
        if (near) __builtin_prefetch(near->body);
    }
    return list->uids[index];
}

/* Puts it on a tile at once, and ends its walk. */
void entity_teleport(struct entity *entity, struct tile to);

/* Viewers get the entity anew if this differs from its last look. */
void entity_set_look(struct entity *entity, const Gh__Look *look);
