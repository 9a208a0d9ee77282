/* world/map/map.h: a map as the rules see it: a grid of open and blocked tiles, and the objects placed on it.
 * A map never changes once made, so every world of it shares one. */
#pragma once
#include "common/base.h"
#include "common/random.h"

#include <jansson.h>

enum { MAP_SIDE_MAX = 4096, MAP_CLASSES_MAX = 128 };

struct tile {
    uint16_t x, y;
};

/* An object of a layer that is not a collision layer, with its template applied. */
struct map_object {
    char *name, *type, *layer; /* Never NULL. `type` is Tiled's type or class. */
    struct tile at;            /* Its first tile, and how many it covers: at least 1 x 1, all on the map. */
    uint16_t width, height;
    bool off_map;       /* It was drawn wholly outside the map, and `at` is the nearest tile. */
    json_t *properties; /* An object of strings, numbers and booleans. */
    unsigned line;      /* In the map's file. */
};

struct map {
    char *path;
    uint16_t width, height;
    uint8_t *blocked; /* One byte, 0 or 1, per tile, row by row. */
    uint32_t blocked_count;
    uint8_t *classes;    /* For each tile, the class of the topmost that has one; NULL if the tilesets have none. */
    json_t *class_names; /* What those index: "" first, and at most MAP_CLASSES_MAX. NULL along with them. */
    struct map_object *objects;
    size_t object_count;
    json_t *properties;
    struct map_index *index; /* What makes the questions below, and paths, quick. */
};

/* Takes over `blocked`, which came from malloc. Each side is from 1 to MAP_SIDE_MAX. */
struct map *map_from_grid(uint16_t width, uint16_t height, uint8_t *blocked);
void map_free(struct map *map);
void map_objects_free(struct map_object *objects, size_t count);

/* NULL if there is none. */
json_t *property_in_any_case(json_t *properties, const char *name);

static inline bool tile_equal(struct tile a, struct tile b) {
    return a.x == b.x && a.y == b.y;
}

/* False off the map too. */
static inline bool map_is_open(const struct map *map, uint32_t x, uint32_t y) {
    return x < map->width && y < map->height && !map->blocked[(size_t)y * map->width + x];
}

/* Whether a walk joins two tiles. It needs no search. */
bool map_connects(const struct map *map, struct tile a, struct tile b);

/* Whether the straight line between two tiles misses every wall, even its corner. The same both ways. */
bool map_in_sight(const struct map *map, struct tile a, struct tile b);

/* Both need a map with an open tile. `near` may lie off the map. */
struct tile map_random_open(const struct map *map, struct random *random);
struct tile map_nearest_open(const struct map *map, struct tile near);
