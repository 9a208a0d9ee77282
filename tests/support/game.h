/* tests/support/game.h: maps that a test draws, as Tiled would save them. */
#pragma once
#include "common/base.h"

/* Either an open field, `{"town", 64, 48}`, or a drawing in which # is a wall: `{"maze", .rows = "..#\n...\n"}`. */
struct test_map {
    const char *name;
    uint32_t width, height;
    const char *rows;    /* Each ends with a newline. */
    const char *objects; /* Any <object> elements. Tiles are 16 pixels wide. */
};

/* The TMX text, which the caller frees. */
char *test_map_tmx(const struct test_map *map);
