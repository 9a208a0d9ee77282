/* world/map/index.h: a map's walls as bits, by row and by column, and its connected regions.
 *
 * Regions are labelled by run (a stretch of open tiles in a row), not by tile. Counting the runs that start up to a
 * tile gives its run in constant time, so the index takes 2.5 bits a tile and 4 bytes a run. */
#pragma once
#include "world/map/map.h"

#include <endian.h>
#include <string.h>

enum { WORD_BITS = 64, SCAN_STEP = 56 };

/* Lines of bits, set where a tile blocks. Lines -1 and `count`, and at least a word at each end of every line, are
 * all wall, so a scan needs no bounds check. */
struct wall_bits {
    uint8_t *memory, *first;
    ptrdiff_t stride;
};

struct map_index {
    struct wall_bits rows, columns;
    uint32_t row_words;
    uint32_t *runs_before; /* For each word of each row. */
    uint32_t *regions;     /* For each run. */
    uint32_t *open_before; /* For each row. */
};

struct map_index *map_index_new(const struct map *map);
void map_index_free(struct map_index *index);

/* Equal for two open tiles exactly if a walk joins them. */
uint32_t map_index_region(const struct map_index *index, struct tile open);

static inline const uint8_t *wall_line(const struct wall_bits *bits, int line) {
    return bits->first + line * bits->stride;
}

static inline uint64_t wall_bytes(const uint8_t *line, ptrdiff_t byte) {
    uint64_t word;
    memcpy(&word, line + byte, sizeof word);
    return le64toh(word);
}

/* The tile `at` in the lowest bit, then at least SCAN_STEP later ones, then zeros. */
static inline uint64_t walls_from(const uint8_t *line, int at) {
    return wall_bytes(line, at >> 3) >> (at & 7);
}

/* The tile `at` in the highest bit, then at least SCAN_STEP earlier ones, then zeros. */
static inline uint64_t walls_up_to(const uint8_t *line, int at) {
    return wall_bytes(line, (at >> 3) - 7) << (7 - (at & 7));
}

/* The open tiles among a row's `word`th 64. */
static inline uint64_t open_word(const struct map_index *index, int y, int word) {
    return ~wall_bytes(wall_line(&index->rows, y), (ptrdiff_t)word * 8);
}
