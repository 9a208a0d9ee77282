/* Fuzzes the map loader. An input is several files with "~~~" between them: the map, then the files "1", "2" and so on
 * for it to name. Nothing is read from the disk. */
#include "tests/fuzz/harness.h"
#include "world/map/path.h"
#include "world/map/tiled.h"

#include <assert.h>

static const char separator[] = "~~~";

struct input {
    const uint8_t *start, *end;
};

static bool read_part(void *context, const char *path, size_t size_max, struct buffer *text, struct problem *problem) {
    const struct input *input = context;
    const uint8_t *part = input->start;
    for (char name = '0'; name <= '9' && part; name++) {
        const uint8_t *next = memmem(part, input->end - part, separator, strlen(separator));
        if (path[0] == name) {
            buffer_append(text, part, MIN((size_t)((next ? next : input->end) - part), size_max));
            return true;
        }
        part = next ? next + strlen(separator) : NULL;
    }
    return fail(problem, "there is no such file");
}

static void check_walk(const struct map *map) {
    struct tile from = map_nearest_open(map, (struct tile){0, 0}), to = map_random_open(map, &(struct random){1});
    struct pathfinder *finder = pathfinder_new();
    struct path path = {0};
    uint32_t effort = UINT32_MAX;
    bool found = path_find(finder, map, from, to, &effort, &path) == PATH_FOUND;
    assert(found == map_connects(map, from, to));
    while (path.count) {
        from = path_step(&path, from);
        assert(map_is_open(map, from.x, from.y));
    }
    assert(found == tile_equal(from, to));
    path_free(&path);
    pathfinder_free(finder);
}

static void check_map(const struct map *map) {
    for (size_t i = 0; i < map->object_count; i++) {
        const struct map_object *object = &map->objects[i];
        assert(object->name && object->type && object->layer && json_is_object(object->properties));
        assert(object->width && object->at.x + object->width <= map->width);
        assert(object->height && object->at.y + object->height <= map->height);
    }
    if (map->blocked_count < (uint32_t)map->width * map->height) check_walk(map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct input input = {data, data + size};
    struct problem problem = {0};
    struct map *map = tiled_load_from(&(struct tiled_files){read_part, &input}, "0", &problem);
    json_t *message = json_string(problem.text);
    assert(message && !map == (problem.text[0] != 0)); /* A refusal always says why, in valid UTF-8. */
    json_decref(message);
    if (map) check_map(map);
    map_free(map);
    return 0;
}
