/* Measures paths and map loading, in processor time.
 *
 *     map_benchmark [MOVING_AI_MAP]      with its .scen file beside it; otherwise a generated map is walked */
#include "tests/map/fixture.h"
#include "tests/map/reference.h"
#include "tests/support/figure.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum {
    ROUNDS = 5,
    GENERATED_JOURNEYS = 500,
    SHORT_WALKS = 1000000,
    SHORT_WALK_TILES = 8,
    LAYERS = 3,
    TILES_PER_OBJECT = 256
};

static double seconds_used(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void keep_best(double *best, double since) {
    *best = fmin(*best, seconds_used() - since);
}

struct walker {
    const char *map_name;
    struct map *map;
    struct pathfinder *finder;
    struct path path;
};

/* Returns the effort that was spent. */
static uint32_t find(struct walker *walker, const struct journey *journey) {
    uint32_t effort = UINT32_MAX;
    path_find(walker->finder, walker->map, journey->from, journey->to, &effort, &walker->path);
    return UINT32_MAX - effort;
}

static bool compare_searches(struct walker *walker, struct journey *journeys, size_t count) {
    struct plain_search *plain = plain_search_new(walker->map);
    double ours = INFINITY, theirs = INFINITY, effort = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_used();
        for (size_t i = 0; i < count; i++)
            journeys[i].length = plain_search_length(plain, journeys[i].from, journeys[i].to);
        keep_best(&theirs, start);
        start = seconds_used();
        for (size_t i = 0; i < count; i++) find(walker, &journeys[i]);
        keep_best(&ours, start);
    }
    bool same = true;
    for (const struct journey *journey = journeys; journey < journeys + count; journey++) {
        effort += find(walker, journey);
        same &= fabs(walked_length(walker->map, &walker->path, journey->from, journey->to) - journey->length) < 1e-6;
    }
    printf("{\"benchmark\":\"paths\",\"map\":\"%s\",\"searches\":%zu,\"us\":%.2f,\"plain_a_star_us\":%.2f,\"speedup\":%"
           ".1f,\"same_lengths\":%s,\"ns_per_effort\":%.1f}\n",
           walker->map_name, count, ours * 1e6 / (double)count, theirs * 1e6 / (double)count, theirs / ours,
           same ? "true" : "false", ours * 1e9 / effort);
    plain_search_free(plain);
    figure(theirs / ours, "times plain A*'s speed", AT_LEAST(10), "shortest paths on %s", walker->map_name);
    return same;
}

static void time_short_walks(struct walker *walker, struct random *random, int reach) {
    struct journey *journeys = NEW_ARRAY(struct journey, SHORT_WALKS);
    for (struct journey *journey = journeys; journey < journeys + SHORT_WALKS; journey++) {
        struct tile from = journey->from = map_random_open(walker->map, random);
        journey->to = (struct tile){from.x + random_below(random, 2 * reach + 1) - reach,
                                    from.y + random_below(random, 2 * reach + 1) - reach};
    }
    double start = seconds_used();
    for (size_t i = 0; i < SHORT_WALKS; i++) find(walker, &journeys[i]);
    printf("{\"benchmark\":\"short walks\",\"map\":\"%s\",\"within_tiles\":%d,\"ns\":%.0f}\n", walker->map_name, reach,
           (seconds_used() - start) * 1e9 / SHORT_WALKS);
    free(journeys);
}

static bool time_paths(const char *path) {
    struct random random = {1};
    size_t count = GENERATED_JOURNEYS;
    struct walker walker = {path ? basename(path) : "generated",
                            path ? moving_ai_map(path) : scattered_map(&random, 256, 256, 35, 24), pathfinder_new()};
    struct journey *journeys = path ? moving_ai_journeys(path, &count) : NEW_ARRAY(struct journey, count);
    bool right = walker.map && journeys;
    for (size_t i = 0; !path && i < count;) {
        journeys[i] = (struct journey){map_random_open(walker.map, &random), map_random_open(walker.map, &random)};
        i += map_connects(walker.map, journeys[i].from, journeys[i].to);
    }
    if (right) {
        right = compare_searches(&walker, journeys, count);
        time_short_walks(&walker, &random, 1);
        time_short_walks(&walker, &random, SHORT_WALK_TILES);
    } else {
        fprintf(stderr, "Cannot read %s and the .scen file beside it\n", path);
    }
    free(journeys);
    path_free(&walker.path);
    pathfinder_free(walker.finder);
    map_free(walker.map);
    return right;
}

/* A layer's tiles: one of eight where `walls` has a wall. Without a compression they are CSV. */
static char *layer_text(const struct map *walls, const char *compression) {
    size_t tiles = (size_t)walls->width * walls->height;
    struct random random = {2};
    struct buffer out = {0};
    for (size_t i = 0; i < tiles; i++) {
        uint32_t gid = walls->blocked[i] ? 1 + random_below(&random, 8) : 0, stored = htole32(gid);
        if (compression)
            buffer_append(&out, &stored, sizeof stored);
        else
            buffer_append(&out, (char[]){(char)('0' + gid), i + 1 < tiles ? ',' : 0}, 2);
    }
    if (!compression) return (char *)out.data;
    char *text = packed(out.data, out.size, compression);
    buffer_free(&out);
    return text;
}

static const struct form {
    const char *name, *compression, *start, *layer, *before_objects, *object, *end;
} forms[] = {
#define TMX_START "<map width='%d' height='%d' tilewidth='8' tileheight='8'>"
#define TMX_OBJECTS "<objectgroup>", "<object type='monster' x='8' y='8'/>", "</objectgroup></map>"
    {"tmx csv", NULL, TMX_START, "<layer name='%s'><data encoding='csv'>%s</data></layer>", TMX_OBJECTS},
    {"tmx zlib", "zlib", TMX_START, "<layer name='%s'><data encoding='base64' compression='zlib'>%s</data></layer>",
     TMX_OBJECTS},
    {"json array", NULL, "{'width':%d,'height':%d,'tilewidth':8,'tileheight':8,'layers':[",
     "{'type':'tilelayer','name':'%s','data':[%s]},", "{'type':'objectgroup','objects':[",
     "{'type':'monster','x':8,'y':8},", "{}]}]}"},
};

static void time_loading(const struct form *form, int side) {
    struct map *walls = scattered_map(&(struct random){1}, side, side, 35, 24);
    char *tiles = layer_text(walls, form->compression),
         *objects = repeated(form->object, side * side / TILES_PER_OBJECT);
    struct buffer text = {0};
    buffer_printf(&text, form->start, side, side);
    for (int i = 0; i < LAYERS; i++) buffer_printf(&text, form->layer, i ? "ground" : "collision", tiles);
    const char *path = save("map", "%s%s%s%s", (char *)text.data, form->before_objects, objects, form->end);
    double best = INFINITY;
    for (int round = 0; round < (side < MAP_SIDE_MAX ? ROUNDS : 1); round++) {
        double start = seconds_used();
        struct map *map = loaded(path);
        keep_best(&best, start);
        if (map->blocked_count != walls->blocked_count) abort();
        map_free(map);
    }
    figure(best * 1e3, "ms", NO_TARGET, "loading a map, %s, %d x %d", form->name, side, side);
    buffer_free(&text);
    free(tiles);
    free(objects);
    map_free(walls);
}

int main(int argc, char **argv) {
    setlinebuf(stdout);
    if (!time_paths(argc > 1 ? argv[1] : NULL)) return EXIT_FAILURE;
    const int sides[] = {256, 810, MAP_SIDE_MAX}; /* A usual map, one with ten times its tiles, and the largest. */
    for (size_t form = 0; form < COUNT_OF(forms); form++)
        for (size_t side = 0; side < COUNT_OF(sides); side++) time_loading(&forms[form], sides[side]);
    return EXIT_SUCCESS;
}
