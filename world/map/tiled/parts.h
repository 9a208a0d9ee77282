/* world/map/tiled/parts.h: what the steps of loading a map share. load.c puts them in order. */
#pragma once
#include "world/map/map.h"
#include "world/map/tiled/document.h"

enum {
    GID_MASK = 0x0fffffff, /* The bits above flip and turn a tile. */
    MARKED_GID_MAX = 1 << 24,
    CELLS_MAX = 16 * MAP_SIDE_MAX * MAP_SIDE_MAX,
};

struct point {
    double x, y;
};

/* The map being made. Positions are in tiles, unless they are said to be in pixels. */
struct grid {
    bool isometric;
    struct point tile_pixels;
    int64_t left, top; /* Tiled's position of our tile 0,0. */
    int width, height;
    uint8_t *blocked, *classes;
    uint64_t shape_work;
};

/* properties.c */

/* A node's custom properties as one new object. The members of a class are named "outer.inner". */
json_t *properties_of(struct reader *reader, const json_t *node);

/* The same, from the list or object that holds them. */
json_t *properties_from(struct reader *reader, unsigned line, json_t *listed);

/* Adds to `properties` those of `defaults` that it lacks. */
void properties_inherit(struct reader *reader, unsigned line, json_t *properties, json_t *defaults);

enum verdict { UNSAID, SAID_NO, SAID_YES };
enum verdict properties_block(json_t *properties);

#define NEVER_BLOCKS "never_blocks"
enum verdict verdict_of(const json_t *value);

/* tilesets.c */

enum tile_rule { TILE_PLAIN, TILE_BLOCKS, TILE_NEVER_BLOCKS };

struct tileset {
    uint32_t first_gid;
    json_t *digest; /* {name, objectalignment, tiles: {ID: {type, properties, rule}}} */
};

struct tilesets {
    struct tileset *sorted;
    size_t count;
    json_t *digests_by_path;
    uint8_t *rules; /* By gid. Gids from `rule_count` on are plain. */
    uint32_t rule_count;
    struct buffer classes; /* By gid, an index into `class_names`. Gids past its end have none. */
    json_t *class_names;
};

void tilesets_read(struct reader *reader, struct tilesets *tilesets, const json_t *map, json_t *map_properties);
void tilesets_free(struct tilesets *tilesets);

/* The tileset that a node embeds or names. Its digest is a new reference, or NULL if it is refused. */
struct tileset tileset_read(struct reader *reader, struct tilesets *tilesets, const json_t *node);

/* Each gives NULL if there is none. */
const struct tileset *tileset_of(const struct tilesets *tilesets, uint32_t gid);
json_t *tileset_tile(const struct tileset *tileset, uint32_t gid);

/* Tiled called a class a type before 1.9, and does again since 1.10. */
const char *class_of(struct reader *reader, const json_t *node);

/* cells.c */

/* The text of a layer's or a chunk's tiles. Each is taken once, in the file's order, so no text is decoded twice
 * by naming its place. Good until another file is read. */
const char *cells_take_text(struct reader *reader, const json_t *holder);

/* Decodes exactly `count` tiles, flags included, from a layer or one of its chunks. */
bool cells_decode(struct reader *reader, const json_t *layer, const json_t *holder, const char *text, uint32_t *gids,
                  size_t count);

/* shapes.c */

enum shape_kind { SHAPE_RECTANGLE, SHAPE_ELLIPSE, SHAPE_CAPSULE, SHAPE_POLYGON, SHAPE_LINE };

/* An outline in the object's own pixels, and where those lie on the grid: origin + x * across + y * down. */
struct shape {
    enum shape_kind kind;
    struct point origin, across, down;
    struct point corner, size;
    struct point *points; /* On the grid: a polygon's or a line's, or else the corners of the box. */
    size_t point_count;
};

/* How far a layer's offset, in pixels of the screen, moves it on the grid. */
struct point grid_offset(const struct grid *grid, struct point pixels);

/* `alignment` is NULL unless the object is a tile. The caller frees `points`. */
struct shape shape_of(struct reader *reader, const struct grid *grid, const json_t *object, struct point layer_offset,
                      const char *alignment);

/* Blocks every tile whose centre lies in the shape. */
void shape_block(struct reader *reader, struct grid *grid, const struct shape *shape, unsigned line);

/* Sets the tiles that an object covers. */
void shape_place(const struct grid *grid, const struct shape *shape, struct map_object *object);

/* objects.c */

struct objects {
    struct tilesets *tilesets;
    json_t *templates_by_path;
    struct buffer placed; /* Of struct map_object. */
};

/* Blocks the shapes of a collision layer, or places the objects of any other. `offset` is in pixels. */
void objects_read(struct reader *reader, struct objects *objects, struct grid *grid, const json_t *layer,
                  struct point offset, bool are_walls);
