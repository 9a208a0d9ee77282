/* Object layers. An object takes what it does not say itself from its template, and then from its tile. */
#include "world/map/tiled/parts.h"

static const char *const inherited_members[] = {"name",  "width",   "height",  "rotation", "ellipse",
                                                "point", "capsule", "polygon", "polyline"};

/* {object, properties, first_gid, tileset}, which lives as long as `objects`. NULL if there is none. */
static json_t *template_of(struct reader *reader, struct objects *objects, const json_t *object) {
    const char *name = text_of(reader, object, "template"), *map_path = reader->path;
    if (!*name) return NULL;
    char *path = document_resolve(reader, name);
    json_t *template = json_object_get(objects->templates_by_path, path);
    json_t *tree = template ? NULL : document_read(reader, path, "template", object);
    if (tree) {
        json_t *model = json_object_get(tree, "object"), *named_tileset = json_object_get(tree, "tileset");
        if (!json_is_object(model)) refuse(reader, tree, "the template holds no object");
        if (json_object_get(model, "template")) refuse(reader, tree, "a template may not be built on a template");
        struct tileset tileset =
            named_tileset ? tileset_read(reader, objects->tilesets, named_tileset) : (struct tileset){0};
        template = must(json_pack("{sO?sosiso?}", "object", model, "properties", properties_of(reader, model),
                                  "first_gid", (int)tileset.first_gid, "tileset", tileset.digest));
        json_object_set_new_nocheck(objects->templates_by_path, path, template);
        json_decref(tree);
    }
    reader->path = map_path;
    free(path);
    return template;
}

static void apply_template(json_t *object, const json_t *model) {
    for (size_t i = 0; i < COUNT_OF(inherited_members); i++) {
        json_t *value = json_object_get(model, inherited_members[i]);
        if (value && !json_object_get(object, inherited_members[i]))
            json_object_set(object, inherited_members[i], value);
    }
}

/* What an object that shows a tile takes from it. Both are NULL for any other object. */
struct shown_tile {
    const char *alignment;
    json_t *tile;
};

static struct shown_tile tile_shown(struct reader *reader, const struct objects *objects, const json_t *object,
                                    const json_t *template) {
    uint32_t gid = whole_of(reader, object, "gid", 0, 0, UINT32_MAX) & GID_MASK;
    const struct tileset *tileset = tileset_of(objects->tilesets, gid);
    const struct tileset own = {json_integer_value(json_object_get(template, "first_gid")),
                                json_object_get(template, "tileset")};
    if (!gid) { /* A template numbers its tile by its own tileset, not by the map's. */
        gid = whole_of(reader, json_object_get(template, "object"), "gid", 0, 0, UINT32_MAX) & GID_MASK;
        tileset = &own;
    }
    if (!gid) return (struct shown_tile){0};
    const char *alignment = text_of(reader, tileset ? tileset->digest : NULL, "objectalignment");
    count_values(reader, line_of(object), values_in(alignment));
    return (struct shown_tile){alignment, tileset_tile(tileset, gid)};
}

static struct map_object describe(struct reader *reader, const json_t *layer, const json_t *object,
                                  const json_t *template, const json_t *tile) {
    const char *name = text_of(reader, object, "name"), *layer_name = text_of(reader, layer, "name");
    const char *type = class_of(reader, object);
    if (!*type) type = class_of(reader, json_object_get(template, "object"));
    if (!*type) type = class_of(reader, tile);
    struct map_object described = {.name = trimmed(name),
                                   .type = trimmed(type),
                                   .layer = trimmed(layer_name),
                                   .properties = properties_of(reader, object),
                                   .line = line_of(object)};
    count_values(reader, described.line, 1 + values_in(name) + values_in(type) + values_in(layer_name));
    properties_inherit(reader, described.line, described.properties, json_object_get(template, "properties"));
    properties_inherit(reader, described.line, described.properties, json_object_get(tile, "properties"));
    return described;
}

void objects_read(struct reader *reader, struct objects *objects, struct grid *grid, const json_t *layer,
                  struct point offset, bool are_walls) {
    json_t *listed = list_of(reader, layer, "objects");
    for (size_t i = 0; i < json_array_size(listed) && !reader->refused; i++) {
        json_t *object = json_array_get(listed, i), *template = template_of(reader, objects, object);
        apply_template(object, json_object_get(template, "object"));
        struct shown_tile shown = tile_shown(reader, objects, object, template);
        struct shape shape = shape_of(reader, grid, object, offset, shown.alignment);
        if (!are_walls) {
            struct map_object placed = describe(reader, layer, object, template, shown.tile);
            shape_place(grid, &shape, &placed);
            buffer_append(&objects->placed, &placed, sizeof placed);
        } else if (json_integer_value(json_object_get(shown.tile, "rule")) != TILE_NEVER_BLOCKS) {
            shape_block(reader, grid, &shape, line_of(object));
        }
        free(shape.points);
    }
}
