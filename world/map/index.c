#include "world/map/index.h"

static struct wall_bits all_walls(size_t lines, size_t length) {
    size_t stride = (howmany(length, WORD_BITS) + 1) * 8, size = (lines + 2) * stride + 8;
    uint8_t *memory = memset(must(malloc(size)), 0xff, size);
    return (struct wall_bits){.memory = memory, .first = memory + 8 + stride, .stride = (ptrdiff_t)stride};
}

/* Eight tiles as the bytes of a word. Those off the map are walls. */
static uint64_t eight_tiles(const struct map *map, int x, int y) {
    uint64_t tiles = 0x0101010101010101U;
    if (y >= map->height) return tiles;
    const uint8_t *first = map->blocked + (size_t)y * map->width + x;
    if (x + 8 <= map->width) return wall_bytes(first, 0);
    memcpy(&tiles, first, (size_t)(map->width - x));
    return le64toh(tiles);
}

/* Works in squares of 8 x 8, which give whole bytes both ways. */
static void pack_walls(struct map_index *index, const struct map *map) {
    for (int top = 0; top < map->height; top += 8) {
        for (int left = 0; left < map->width; left += 8) {
            uint64_t by_column = 0;
            for (int i = 0; i < 8; i++) {
                uint64_t tiles = eight_tiles(map, left, top + i);
                by_column |= tiles << i;
                if (top + i >= map->height) continue;
                /* The product gathers the low bit of each byte into the top byte. */
                index->rows.first[(top + i) * index->rows.stride + left / 8] = tiles * 0x0102040810204080U >> 56;
            }
            for (int i = 0; i < 8 && left + i < map->width; i++)
                index->columns.first[(left + i) * index->columns.stride + top / 8] = (uint8_t)(by_column >> 8 * i);
        }
    }
}

static uint64_t starts_of(uint64_t open, uint64_t open_in_word_before) {
    return open & ~(open << 1 | open_in_word_before >> (WORD_BITS - 1));
}

static uint64_t run_starts(const struct map_index *index, int y, int word) {
    return starts_of(open_word(index, y, word), open_word(index, y, word - 1));
}

static uint32_t run_at(const struct map_index *index, int x, int y) {
    uint64_t up_to_here = run_starts(index, y, x / WORD_BITS) << (WORD_BITS - 1 - x % WORD_BITS);
    return index->runs_before[(size_t)y * index->row_words + x / WORD_BITS] + __builtin_popcountll(up_to_here) - 1;
}

static uint32_t count_runs(struct map_index *index, int height) {
    uint32_t runs = 0, open = 0, *runs_before = index->runs_before;
    for (int y = 0; y < height; y++) {
        index->open_before[y] = open;
        for (int word = 0; word < (int)index->row_words; word++) {
            *runs_before++ = runs;
            runs += __builtin_popcountll(run_starts(index, y, word));
            open += __builtin_popcountll(open_word(index, y, word));
        }
    }
    return runs;
}

static uint32_t root_of(uint32_t *parents, uint32_t run) {
    while (parents[run] != run) run = parents[run] = parents[parents[run]];
    return run;
}

/* No corner is ever cut, so diagonal steps join nothing that straight ones do not. */
static void join_to_row_above(struct map_index *index, int y) {
    uint64_t before = 0;
    for (int word = 0; word < (int)index->row_words; word++) {
        uint64_t both = open_word(index, y, word) & open_word(index, y - 1, word);
        for (uint64_t starts = starts_of(both, before); starts; starts &= starts - 1) {
            int x = word * WORD_BITS + __builtin_ctzll(starts);
            uint32_t a = root_of(index->regions, run_at(index, x, y));
            uint32_t b = root_of(index->regions, run_at(index, x, y - 1));
            index->regions[MAX(a, b)] = MIN(a, b);
        }
        before = both;
    }
}

struct map_index *map_index_new(const struct map *map) {
    struct map_index *index = NEW(struct map_index);
    index->rows = all_walls(map->height, map->width);
    index->columns = all_walls(map->width, map->height);
    pack_walls(index, map);

    index->row_words = howmany(map->width, WORD_BITS);
    index->runs_before = NEW_ARRAY(uint32_t, (size_t)map->height * index->row_words);
    index->open_before = NEW_ARRAY(uint32_t, map->height);
    uint32_t runs = count_runs(index, map->height);
    index->regions = NEW_ARRAY(uint32_t, runs);
    for (uint32_t run = 0; run < runs; run++) index->regions[run] = run;
    for (int y = 1; y < map->height; y++) join_to_row_above(index, y);
    /* A parent comes before its children, so one pass reaches every root. */
    for (uint32_t run = 0; run < runs; run++) index->regions[run] = index->regions[index->regions[run]];
    return index;
}

void map_index_free(struct map_index *index) {
    free(index->rows.memory);
    free(index->columns.memory);
    free(index->runs_before);
    free(index->regions);
    free(index->open_before);
    free(index);
}

uint32_t map_index_region(const struct map_index *index, struct tile open) {
    return index->regions[run_at(index, open.x, open.y)];
}
