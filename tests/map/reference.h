/* tests/map/reference.h: what paths are compared with: plain A*, a walker that checks each step, and maps to walk. */
#pragma once
#include "world/map/path.h"

/* A* as a careful textbook has it: a binary heap, the octile estimate, and flat arrays that are never cleared. */
struct plain_search;
struct plain_search *plain_search_new(const struct map *map);
void plain_search_free(struct plain_search *search);

/* The length of a shortest walk; -1 if there is none. */
double plain_search_length(struct plain_search *search, struct tile from, struct tile to);

/* Uses up a path, and returns its length; -1 if a step is illegal or it ends elsewhere than `to`. */
double walked_length(const struct map *map, struct path *path, struct tile from, struct tile to);

/* Rectangles of wall, up to `wall_side` a side, scattered until they could cover `percent` of the map. */
struct map *scattered_map(struct random *random, uint16_t width, uint16_t height, unsigned percent, unsigned wall_side);

struct journey {
    struct tile from, to;
    double length;
};

/* A Moving AI map, and the journeys of the .scen file beside it. NULL if a file cannot be read. */
struct map *moving_ai_map(const char *path);
struct journey *moving_ai_journeys(const char *map_path, size_t *count);
