/* world/map/tiled.h: reads a map as Tiled saves it, in TMX or JSON. */
#pragma once
#include "proto/buffer.h"
#include "world/map/map.h"

/* NULL if the map is refused; the problem then starts with the file and, where there is one, the line. */
struct map *tiled_load(const char *path, struct problem *problem);

/* Where a map and the files that it names come from. `read` fills an empty buffer, or says why not. */
struct tiled_files {
    bool (*read)(void *context, const char *path, size_t size_max, struct buffer *text, struct problem *problem);
    void *context;
};
struct map *tiled_load_from(const struct tiled_files *files, const char *path, struct problem *problem);
