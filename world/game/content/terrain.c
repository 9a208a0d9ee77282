/* A map's tiles as clients get them (Terrain in proto/rpg.proto), in bands that each fit a modest frame. */
#include "world/game/content/content.h"

#include <zlib.h>

enum { BAND_BYTES_MAX = 128 << 10 };

/* False if it does not fit. */
static bool add_band(struct place *place, const uint8_t *tiles, uint32_t first_row, uint32_t rows) {
    struct band band = {first_row, rows};
    size_t width = place->map->width;
    uLongf size = MIN(compressBound(rows * width), (uLongf)BAND_BYTES_MAX);
    if (compress2(buffer_reserve(&band.packed, size), &size, tiles + first_row * width, rows * width, Z_BEST_SPEED)) {
        buffer_free(&band.packed);
        return false;
    }
    band.packed.size = size;
    buffer_append(&place->bands, &band, sizeof band);
    return true;
}

void terrain_pack(struct place *place) {
    const struct map *map = place->map;
    size_t count = (size_t)map->width * map->height;
    uint8_t *tiles = must(malloc(count));
    memcpy(tiles, map->blocked, count);
    for (size_t i = 0; map->classes && i < count; i++) tiles[i] |= (uint8_t)(map->classes[i] << 1);
    /* Failing that, so few rows that even noise fits. */
    uint32_t rows = BAND_BYTES_MAX * 15U / 16 / map->width;
    if (!add_band(place, tiles, 0, map->height))
        for (uint32_t row = 0; row < map->height; row += rows)
            add_band(place, tiles, row, MIN(rows, map->height - row));
    free(tiles);
}
