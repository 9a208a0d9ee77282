/* From a map's tree to its grid: lists the layers, finds the map's extent, and applies the blocking rule. */
#include "world/map/tiled.h"

#include "world/map/tiled/parts.h"

#include <math.h>
#include <strings.h>

/* A rectangle of tiles: a whole layer, or a chunk of one. */
struct patch {
    const json_t *layer, *holder;
    const char *text;
    int64_t left, top;
    int width, height;
    bool is_wall;
};

struct object_layer {
    const json_t *layer;
    struct point offset;
    bool is_wall;
};

struct load {
    struct reader reader;
    struct grid grid;
    struct tilesets tilesets;
    struct objects objects;
    bool infinite;
    struct buffer patches, object_layers;
    size_t cell_count, largest_patch;
    uint32_t *gids; /* Of one patch at a time. */
};

static void read_header(struct load *load, const json_t *map) {
    struct reader *reader = &load->reader;
    if (!json_object_get(map, "layers") && !json_object_get(map, "type"))
        refuse(reader, map, "this is not a Tiled map");
    const char *orientation = text_of(reader, map, "orientation");
    load->grid.isometric = !strcasecmp(orientation, "isometric");
    if (*orientation && !load->grid.isometric && strcasecmp(orientation, "orthogonal") != 0)
        refuse(reader, map,
               "this map is %.20s: its tiles' neighbours differ from a square grid's, so only orthogonal and isometric "
               "maps can be played",
               orientation);
    load->infinite = flag_of(map, "infinite");
    if (!load->infinite) {
        load->grid.width = (int)whole_of(reader, map, "width", 0, 1, MAP_SIDE_MAX);
        load->grid.height = (int)whole_of(reader, map, "height", 0, 1, MAP_SIDE_MAX);
    }
    load->grid.tile_pixels.x = (double)whole_of(reader, map, "tilewidth", 0, 1, UINT16_MAX);
    load->grid.tile_pixels.y = (double)whole_of(reader, map, "tileheight", 0, 1, UINT16_MAX);
}

static void list_patch(struct load *load, struct patch patch, const json_t *holder) {
    struct reader *reader = &load->reader;
    patch.holder = holder;
    patch.text = cells_take_text(reader, holder);
    if (load->infinite && holder == patch.layer && !patch.text[strspn(patch.text, BLANKS)]) return; /* No chunks. */
    patch.left += whole_of(reader, holder, "x", 0, -NUMBER_MAX, NUMBER_MAX);
    patch.top += whole_of(reader, holder, "y", 0, -NUMBER_MAX, NUMBER_MAX);
    patch.width = (int)whole_of(reader, holder, "width", load->grid.width, 1, MAP_SIDE_MAX);
    patch.height = (int)whole_of(reader, holder, "height", load->grid.height, 1, MAP_SIDE_MAX);
    size_t cells = (size_t)patch.width * patch.height;
    load->largest_patch = MAX(load->largest_patch, cells);
    load->cell_count += cells;
    if (load->cell_count > CELLS_MAX) refuse(reader, holder, "the layers hold more than %d tiles together", CELLS_MAX);
    buffer_append(&load->patches, &patch, sizeof patch);
}

static void list_tile_layer(struct load *load, const json_t *layer, struct point offset, bool named_collision) {
    struct reader *reader = &load->reader;
    json_t *properties = properties_of(reader, layer), *chunks = list_of(reader, layer, "chunks");
    struct patch patch = {.layer = layer, .is_wall = named_collision || properties_block(properties) == SAID_YES};
    json_decref(properties);
    /* On an isometric map an offset draws height, and leaves each tile on its own square. */
    if (!load->grid.isometric) {
        struct point tiles = grid_offset(&load->grid, offset);
        patch.left = (int64_t)copysign(ceil(fabs(tiles.x) - 0.5), tiles.x);
        patch.top = (int64_t)copysign(ceil(fabs(tiles.y) - 0.5), tiles.y);
    }
    for (size_t i = 0; i < json_array_size(chunks) && !reader->refused; i++)
        list_patch(load, patch, json_array_get(chunks, i));
    if (!chunks) list_patch(load, patch, layer);
}

// NOLINTNEXTLINE(misc-no-recursion): a document is at most DEPTH_MAX deep.
static void list_layers(struct load *load, const json_t *group, struct point group_offset) {
    struct reader *reader = &load->reader;
    json_t *layers = list_of(reader, group, "layers");
    for (size_t i = 0; i < json_array_size(layers) && !reader->refused; i++) {
        const json_t *layer = json_array_get(layers, i);
        const char *type = text_of(reader, layer, "type");
        bool named_collision = strcasestr(text_of(reader, layer, "name"), "collision");
        struct point offset = {group_offset.x + number_of(reader, layer, "offsetx", 0),
                               group_offset.y + number_of(reader, layer, "offsety", 0)};
        if (!strcmp(type, "group"))
            list_layers(load, layer, offset);
        else if (!strcmp(type, "tilelayer"))
            list_tile_layer(load, layer, offset, named_collision);
        else if (!strcmp(type, "objectgroup"))
            buffer_append(&load->object_layers, &(struct object_layer){layer, offset, named_collision},
                          sizeof(struct object_layer));
        else if (strcmp(type, "imagelayer") != 0)
            refuse(reader, layer, "a layer's \"type\" must be tilelayer, objectgroup, imagelayer or group");
    }
}

static bool decode(struct load *load, const struct patch *patch) {
    return !load->reader.refused && cells_decode(&load->reader, patch->layer, patch->holder, patch->text, load->gids,
                                                 (size_t)patch->width * patch->height);
}

/* An infinite map is the box around its tiles. */
static void find_extent(struct load *load, const json_t *map) {
    int64_t left = INT64_MAX, top = INT64_MAX, right = INT64_MIN, bottom = INT64_MIN;
    for (size_t at = 0; at < load->patches.size; at += sizeof(struct patch)) {
        const struct patch *patch = (const struct patch *)(load->patches.data + at);
        if (!decode(load, patch)) return;
        for (int y = 0; y < patch->height; y++) {
            const uint32_t *row = load->gids + (size_t)y * patch->width;
            int first = 0, last = patch->width - 1;
            while (first <= last && !(row[first] & GID_MASK)) first++;
            if (first > last) continue;
            while (!(row[last] & GID_MASK)) last--;
            left = MIN(left, patch->left + first), right = MAX(right, patch->left + last);
            top = MIN(top, patch->top + y), bottom = MAX(bottom, patch->top + y);
        }
    }
    if (left > right) {
        refuse(&load->reader, map, "this infinite map has no tiles, and so no size");
    } else if (right - left >= MAP_SIDE_MAX || bottom - top >= MAP_SIDE_MAX) {
        refuse(&load->reader, map, "the tiles span %lld x %lld, but a map may be at most %d x %d",
               (long long)right - left + 1, (long long)bottom - top + 1, MAP_SIDE_MAX, MAP_SIDE_MAX);
    } else {
        load->grid.left = left, load->grid.width = (int)(right - left + 1);
        load->grid.top = top, load->grid.height = (int)(bottom - top + 1);
    }
}

static void block_patch(struct load *load, const struct patch *patch) {
    const struct grid *grid = &load->grid;
    const uint8_t *rules = load->tilesets.rules;
    const uint32_t rule_count = load->tilesets.rule_count;
    const bool is_wall = patch->is_wall;
    const struct buffer *classes = &load->tilesets.classes;
    if (!is_wall && !rule_count && !classes->size) return;
    int64_t left = patch->left - grid->left, top = patch->top - grid->top;
    int64_t first = MAX(left, 0), end = MIN(left + patch->width, grid->width);
    for (int64_t y = MAX(top, 0); y < MIN(top + patch->height, grid->height); y++) {
        const uint32_t *gids = load->gids + (y - top) * patch->width;
        uint8_t *blocked = grid->blocked + y * grid->width;
        for (int64_t x = first; x < end; x++) {
            uint32_t gid = gids[x - left] & GID_MASK;
            enum tile_rule rule = gid < rule_count ? rules[gid] : TILE_PLAIN;
            blocked[x] |= is_wall ? (gid != 0) & (rule != TILE_NEVER_BLOCKS) : rule == TILE_BLOCKS;
        }
        for (int64_t x = first; classes->size && x < end; x++) {
            uint32_t gid = gids[x - left] & GID_MASK;
            if (gid < classes->size && classes->data[gid]) grid->classes[y * grid->width + x] = classes->data[gid];
        }
    }
}

/* Every size is checked before any tile is unpacked. Tilesets come first, since reading a file may move `tile_text`;
 * templates come last for the same reason. */
static void fill_grid(struct load *load, const json_t *map, json_t *properties) {
    read_header(load, map);
    tilesets_read(&load->reader, &load->tilesets, map, properties);
    list_layers(load, map, (struct point){0, 0});
    if (load->reader.refused) return;
    load->gids = NEW_ARRAY(uint32_t, load->largest_patch);
    if (load->infinite) find_extent(load, map);
    load->grid.blocked = NEW_ARRAY(uint8_t, (size_t)load->grid.width * load->grid.height);
    if (load->tilesets.classes.size)
        load->grid.classes = NEW_ARRAY(uint8_t, (size_t)load->grid.width * load->grid.height);
    for (size_t at = 0; at < load->patches.size; at += sizeof(struct patch)) {
        const struct patch *patch = (const struct patch *)(load->patches.data + at);
        if (decode(load, patch)) block_patch(load, patch);
    }
    for (size_t at = 0; at < load->object_layers.size; at += sizeof(struct object_layer)) {
        const struct object_layer *listed = (const struct object_layer *)(load->object_layers.data + at);
        objects_read(&load->reader, &load->objects, &load->grid, listed->layer, listed->offset, listed->is_wall);
    }
}

struct map *tiled_load_from(const struct tiled_files *files, const char *path, struct problem *problem) {
    struct load load = {.reader = {.files = files, .path = path, .problem = problem}};
    load.objects = (struct objects){.tilesets = &load.tilesets, .templates_by_path = must(json_object())};
    json_t *tree = document_read(&load.reader, path, "map", NULL), *properties = properties_of(&load.reader, tree);
    if (tree) fill_grid(&load, tree, properties);
    json_decref(tree);
    json_decref(load.objects.templates_by_path);
    json_t *class_names = json_incref(load.tilesets.class_names);
    tilesets_free(&load.tilesets);
    buffer_free(&load.reader.tile_text);
    buffer_free(&load.patches);
    buffer_free(&load.object_layers);
    free(load.gids);

    struct map_object *objects = (struct map_object *)load.objects.placed.data;
    size_t object_count = load.objects.placed.size / sizeof *objects;
    if (load.reader.refused) {
        map_objects_free(objects, object_count);
        json_decref(properties);
        json_decref(class_names);
        free(load.grid.classes);
        free(load.grid.blocked);
        return NULL;
    }
    struct map *map = map_from_grid(load.grid.width, load.grid.height, load.grid.blocked);
    free(map->path);
    map->path = must(strdup(path));
    json_decref(map->properties);
    map->properties = properties;
    map->classes = load.grid.classes;
    map->class_names = class_names;
    map->objects = objects;
    map->object_count = object_count;
    return map;
}
