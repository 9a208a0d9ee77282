/* world/map/path.h: shortest walks. A step goes in one of eight directions and costs 1 or sqrt(2); a diagonal step
 * needs both straight neighbours open. */
#pragma once
#include "world/map/map.h"

/* The corners of a walk, the goal first and the next corner last, without the start. From one corner to the next is
 * a straight or diagonal line. A zeroed path is empty; its memory is reused from search to search. */
struct path {
    struct tile *corners;
    uint32_t count, capacity;
};

enum path_result { PATH_FOUND, PATH_UNREACHABLE, PATH_TOO_COSTLY };

/* The scratch memory of searches: one serves every map of a thread. */
struct pathfinder;
struct pathfinder *pathfinder_new(void);
void pathfinder_free(struct pathfinder *finder);

/* Changes `path` only if it finds one. Takes what the search cost from `*effort`, in units of about 10 ns, and gives
 * up when that runs out. An unreachable goal, and one in a clear line, need no search. */
enum path_result path_find(struct pathfinder *finder, const struct map *map, struct tile from, struct tile to,
                           uint32_t *effort, struct path *path);

/* The tile after `from` on a path that is not empty. Drops the corner that this step reaches. */
struct tile path_step(struct path *path, struct tile from);

void path_free(struct path *path);
