/* tests/map/fixture.h: maps written to a scratch folder, which becomes the working folder and goes at exit. */
#pragma once
#include "tests/support/suite.h"
#include "world/map/tiled.h"

/* The starts of maps with tiles of 10 x 10 pixels. */
#define TMX(width, height) "<map width='" #width "' height='" #height "' tilewidth='10' tileheight='10'>"
#define TMJ(width, height) "{'type':'map','width':" #width ",'height':" #height ",'tilewidth':10,'tileheight':10,"

void enter_scratch_folder(void);

/* Writes a file, with every ' turned into ", and makes its folder. Returns `name`. */
const char *save(const char *name, const char *format, ...) PRINTF_LIKE(2);

/* Bytes as a layer holds them: compressed by "", "zlib", "gzip" or "zstd", then in base64. The caller frees it. */
char *packed(const void *bytes, size_t size, const char *compression);

/* `count` copies of a text. The caller frees it. */
char *repeated(const char *text, size_t count);

struct map *loaded(const char *path);

/* A picture has # for a wall, . for an open tile, and a space between rows. */
struct map *map_of_picture(const char *picture);
void expect_grid(const char *path, const char *picture);

void expect_refusal(const char *path, const char *message_part);
