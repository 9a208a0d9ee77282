#include "tests/map/reference.h"

#include "proto/buffer.h"

#include <math.h>
#include <stdio.h>

struct visit {
    double cost;
    uint32_t seen_in, closed_in;
};

struct entry {
    double estimate;
    struct tile at;
};

struct plain_search {
    const struct map *map;
    struct visit *visits;
    struct entry *heap;
    size_t count;
    uint32_t round;
};

struct plain_search *plain_search_new(const struct map *map) {
    size_t tiles = (size_t)map->width * map->height;
    struct plain_search *search = NEW(struct plain_search);
    *search = (struct plain_search){map, NEW_ARRAY(struct visit, tiles), NEW_ARRAY(struct entry, tiles * 8)};
    return search;
}

void plain_search_free(struct plain_search *search) {
    free(search->visits);
    free(search->heap);
    free(search);
}

static bool is_step(const struct map *map, struct tile from, int dx, int dy) {
    return (dx || dy) && map_is_open(map, from.x + dx, from.y + dy) && map_is_open(map, from.x + dx, from.y) &&
           map_is_open(map, from.x, from.y + dy);
}

static struct visit *visit_of(const struct plain_search *search, struct tile at) {
    return &search->visits[(size_t)at.y * search->map->width + at.x];
}

static void offer(struct plain_search *search, struct tile at, double cost, struct tile goal) {
    struct visit *visit = visit_of(search, at);
    if (visit->seen_in == search->round && visit->cost <= cost + 1e-9) return;
    visit->seen_in = search->round;
    visit->cost = cost;
    int across = abs(at.x - goal.x), down = abs(at.y - goal.y);
    struct entry entry = {cost + MAX(across, down) + (M_SQRT2 - 1) * MIN(across, down), at};
    size_t i = search->count++;
    for (; i && search->heap[(i - 1) / 2].estimate >= entry.estimate; i = (i - 1) / 2)
        search->heap[i] = search->heap[(i - 1) / 2];
    search->heap[i] = entry;
}

static struct tile take_best(struct plain_search *search) {
    struct entry *heap = search->heap, best = heap[0], last = heap[--search->count];
    size_t i = 0;
    for (size_t child = 1; child < search->count; i = child, child = 2 * i + 1) {
        child += heap[child + 1].estimate < heap[child].estimate;
        if (last.estimate <= heap[child].estimate) break;
        heap[i] = heap[child];
    }
    heap[i] = last;
    return best.at;
}

double plain_search_length(struct plain_search *search, struct tile from, struct tile to) {
    search->round++;
    search->count = 0;
    if (map_is_open(search->map, from.x, from.y)) offer(search, from, 0, to);
    while (search->count) {
        struct tile at = take_best(search);
        struct visit *visit = visit_of(search, at);
        if (tile_equal(at, to)) return visit->cost;
        if (visit->closed_in == search->round) continue;
        visit->closed_in = search->round;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
                if (is_step(search->map, at, dx, dy))
                    offer(search, (struct tile){at.x + dx, at.y + dy}, visit->cost + (dx && dy ? M_SQRT2 : 1), to);
    }
    return -1;
}

double walked_length(const struct map *map, struct path *path, struct tile from, struct tile to) {
    double length = 0;
    while (path->count) {
        struct tile next = path_step(path, from);
        int dx = next.x - from.x, dy = next.y - from.y;
        if (abs(dx) > 1 || abs(dy) > 1 || !is_step(map, from, dx, dy)) return -1;
        length += dx && dy ? M_SQRT2 : 1;
        from = next;
    }
    return tile_equal(from, to) ? length : -1;
}

struct map *scattered_map(struct random *random, uint16_t width, uint16_t height, unsigned percent,
                          unsigned wall_side) {
    size_t tiles = (size_t)width * height;
    uint8_t *blocked = NEW_ARRAY(uint8_t, tiles);
    for (size_t covered = 0; covered < tiles * percent / 100;) {
        uint32_t left = random_below(random, width), top = random_below(random, height);
        uint32_t across = 1 + random_below(random, wall_side), down = 1 + random_below(random, wall_side);
        across = MIN(across, width - left);
        for (size_t y = top; y < top + down && y < height; y++, covered += across)
            memset(blocked + y * width + left, 1, across);
    }
    blocked[random_below(random, tiles)] = 0;
    return map_from_grid(width, height, blocked);
}

struct map *moving_ai_map(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return NULL;
    char line[MAP_SIDE_MAX + 3];
    unsigned long width = 0, height = 0;
    while (fgets(line, sizeof line, file) && strncmp(line, "map", 3) != 0) {
        if (!strncmp(line, "width", 5)) width = strtoul(line + 5, NULL, 10);
        if (!strncmp(line, "height", 6)) height = strtoul(line + 6, NULL, 10);
    }
    struct map *map = NULL;
    if (width && width <= MAP_SIDE_MAX && height && height <= MAP_SIDE_MAX) {
        uint8_t *blocked = NEW_ARRAY(uint8_t, width * height);
        for (size_t y = 0; y < height && fgets(line, sizeof line, file); y++)
            for (size_t x = 0; x < width && line[x]; x++) blocked[y * width + x] = !strchr(".GS", line[x]);
        map = map_from_grid(width, height, blocked);
    }
    fclose(file);
    return map;
}

struct journey *moving_ai_journeys(const char *map_path, size_t *count) {
    char *path = text_format("%s.scen", map_path), line[512];
    FILE *file = fopen(path, "re");
    free(path);
    if (!file) return NULL;
    struct buffer journeys = {0};
    while (fgets(line, sizeof line, file)) {
        enum { FROM_X = 4, FROM_Y, TO_X, TO_Y, LENGTH, COLUMNS };
        double columns[COLUMNS];
        size_t found = 0;
        for (char *rest = line; rest && found < COLUMNS;) columns[found++] = strtod(strsep(&rest, "\t"), NULL);
        if (found < COLUMNS) continue;
        struct journey journey = {{(uint16_t)columns[FROM_X], (uint16_t)columns[FROM_Y]},
                                  {(uint16_t)columns[TO_X], (uint16_t)columns[TO_Y]},
                                  columns[LENGTH]};
        buffer_append(&journeys, &journey, sizeof journey);
    }
    fclose(file);
    *count = journeys.size / sizeof(struct journey);
    return (struct journey *)journeys.data;
}
