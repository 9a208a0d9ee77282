#include "world/map/map.h"

#include "world/map/index.h"

#include <assert.h>
#include <strings.h>

struct map *map_from_grid(uint16_t width, uint16_t height, uint8_t *blocked) {
    assert(width && width <= MAP_SIDE_MAX && height && height <= MAP_SIDE_MAX);
    struct map *map = NEW(struct map);
    *map = (struct map){.path = must(strdup("")), .width = width, .height = height, .properties = must(json_object())};
    map->blocked = blocked;
    map->index = map_index_new(map);
    uint32_t open = map->index->open_before[height - 1];
    for (uint32_t x = 0; x < width; x++) open += map_is_open(map, x, height - 1U);
    map->blocked_count = (uint32_t)width * height - open;
    return map;
}

void map_objects_free(struct map_object *objects, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(objects[i].name);
        free(objects[i].type);
        free(objects[i].layer);
        json_decref(objects[i].properties);
    }
    free(objects);
}

void map_free(struct map *map) {
    if (!map) return;
    map_objects_free(map->objects, map->object_count);
    map_index_free(map->index);
    json_decref(map->properties);
    json_decref(map->class_names);
    free(map->classes);
    free(map->blocked);
    free(map->path);
    free(map);
}

json_t *property_in_any_case(json_t *properties, const char *name) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (properties, key, value)
        if (!strcasecmp(key, name)) return value;
    return NULL;
}

bool map_connects(const struct map *map, struct tile a, struct tile b) {
    return map_is_open(map, a.x, a.y) && map_is_open(map, b.x, b.y) &&
           map_index_region(map->index, a) == map_index_region(map->index, b);
}

/* Visits every tile that the line from centre to centre touches, in whole numbers, so direction cannot matter. */
bool map_in_sight(const struct map *map, struct tile a, struct tile b) {
    int across = abs(b.x - a.x), down = abs(b.y - a.y), dx = b.x > a.x ? 1 : -1, dy = b.y > a.y ? 1 : -1;
    int x = a.x, y = a.y, lean = across - down; /* Above 0, the line leaves this tile by a side; at 0, by a corner. */
    while (map_is_open(map, x, y)) {
        if (x == b.x && y == b.y) return true;
        if (!lean && !(map_is_open(map, x + dx, y) && map_is_open(map, x, y + dy))) return false;
        bool sideways = lean >= 0, upright = lean <= 0;
        if (sideways) x += dx, lean -= 2 * down;
        if (upright) y += dy, lean += 2 * across;
    }
    return false;
}

struct tile map_random_open(const struct map *map, struct random *random) {
    const struct map_index *index = map->index;
    uint32_t open_count = (uint32_t)map->width * map->height - map->blocked_count;
    assert(open_count);
    uint32_t rank = random_below(random, open_count);
    int y = 0;
    for (int step = MAP_SIDE_MAX / 2; step; step /= 2)
        if (y + step < map->height && index->open_before[y + step] <= rank) y += step;
    rank -= index->open_before[y];
    for (int word = 0;; word++) {
        uint64_t open = open_word(index, y, word);
        uint32_t count = __builtin_popcountll(open);
        if (rank < count) {
            while (rank--) open &= open - 1;
            return (struct tile){word * WORD_BITS + __builtin_ctzll(open), y};
        }
        rank -= count;
    }
}

struct closest {
    struct tile to, best;
    int64_t distance_squared;
};

static void consider(struct closest *closest, int x, int y) {
    int64_t dx = x - closest->to.x, dy = y - closest->to.y;
    if (dx * dx + dy * dy >= closest->distance_squared) return;
    closest->best = (struct tile){x, y};
    closest->distance_squared = dx * dx + dy * dy;
}

/* Considers the first open tile of a row on each side of `x`. False if the row is too far to matter. */
static bool search_row(const struct map *map, struct closest *closest, int x, int y) {
    int64_t dy = y - closest->to.y;
    if (y < 0 || y >= map->height || dy * dy >= closest->distance_squared) return false;
    uint64_t wanted = UINT64_MAX << x % WORD_BITS, open = 0;
    for (int word = x / WORD_BITS; !open && word < (int)map->index->row_words; word++, wanted = UINT64_MAX) {
        open = open_word(map->index, y, word) & wanted;
        if (open) consider(closest, word * WORD_BITS + __builtin_ctzll(open), y);
    }
    wanted = ~(UINT64_MAX << x % WORD_BITS), open = 0;
    for (int word = x / WORD_BITS; !open && word >= 0; word--, wanted = UINT64_MAX) {
        open = open_word(map->index, y, word) & wanted;
        if (open) consider(closest, word * WORD_BITS + WORD_BITS - 1 - __builtin_clzll(open), y);
    }
    return true;
}

struct tile map_nearest_open(const struct map *map, struct tile near) {
    if (map_is_open(map, near.x, near.y)) return near;
    struct closest closest = {.to = near, .distance_squared = INT64_MAX};
    int x = MIN(near.x, map->width - 1), y = MIN(near.y, map->height - 1);
    for (int away = 0, rows_left = 1; rows_left; away++)
        rows_left = search_row(map, &closest, x, y - away) + search_row(map, &closest, x, y + away + 1);
    return closest.best;
}
