/* world/shard/walk.h: moves entities along shortest paths, at their own speed. A tick costs only those that walk. */
#pragma once
#include "world/shard/entity.h"

/* Replaces the walk under way if there is a path. The search may cost up to `effort`, in the units of path_find(),
 * and counts against the shard's allowance for the tick. */
enum path_result walk_to(struct entity *entity, struct tile goal, uint32_t effort);

/* The same in two steps. The second leaves the entity's old path in `path`, so that its memory is used again. */
enum path_result walk_plan(const struct entity *entity, struct tile goal, uint32_t effort, struct path *path);
void walk_along(struct entity *entity, struct path *path);

void walk_stop(struct entity *entity);

static inline bool is_walking(const struct entity *entity) {
    return entity->path.count > 0;
}

/* Changes an entity's tile, and nothing else. */
void walk_put(struct entity *entity, struct tile to);

/* Takes the steps that are due. */
void walk_tick(struct world *world);
