/* Tilesets, boiled down to what a server needs: which tiles block, and what a tile lends to an object. */
#include "world/map/tiled/parts.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum { CLASS_NAME_MAX = 64, ID_TEXT_SIZE = 24 };

const char *class_of(struct reader *reader, const json_t *node) {
    const char *type = text_of(reader, node, "type");
    return *type ? type : text_of(reader, node, "class");
}

static enum tile_rule rule_of(json_t *properties, bool has_shape) {
    if (verdict_of(property_in_any_case(properties, NEVER_BLOCKS)) == SAID_YES) return TILE_NEVER_BLOCKS;
    enum verdict said = properties_block(properties);
    return said == SAID_YES || (said == UNSAID && has_shape) ? TILE_BLOCKS : TILE_PLAIN;
}

static void digest_tile(struct reader *reader, json_t *tiles, const char *id, const json_t *tile, json_t *listed) {
    json_t *properties = properties_from(reader, line_of(tile), listed);
    bool has_shape = json_array_size(list_of(reader, json_object_get(tile, "objectgroup"), "objects"));
    json_object_set_new(tiles, id,
                        must(json_pack("{sssiso}", "type", class_of(reader, tile), "rule",
                                       (int)rule_of(properties, has_shape), "properties", properties)));
}

static json_t *digest_tileset(struct reader *reader, const json_t *tileset) {
    json_t *tiles = must(json_object()), *listed = json_object_get(tileset, "tiles"), *value = NULL;
    /* Before Tiled 1.2, JSON kept the tiles and their properties in two objects, by id. */
    json_t *properties_by_id = json_object_get(tileset, "tileproperties");
    const char *key = NULL;
    json_object_foreach (properties_by_id, key, value)
        digest_tile(reader, tiles, key, json_object_get(listed, key), value);
    json_object_foreach (listed, key, value) {
        if (!json_object_get(tiles, key)) digest_tile(reader, tiles, key, value, NULL);
    }
    listed = json_is_object(listed) ? NULL : list_of(reader, tileset, "tiles");
    for (size_t i = 0; i < json_array_size(listed) && !reader->refused; i++) {
        json_t *tile = json_array_get(listed, i);
        char id[ID_TEXT_SIZE];
        snprintf(id, sizeof id, "%d", (int)whole_of(reader, tile, "id", -1, 0, GID_MASK));
        digest_tile(reader, tiles, id, tile, json_object_get(tile, "properties"));
    }
    return must(json_pack("{ssssso}", "name", text_of(reader, tileset, "name"), "objectalignment",
                          text_of(reader, tileset, "objectalignment"), "tiles", tiles));
}

static json_t *digest_file(struct reader *reader, struct tilesets *tilesets, const json_t *node) {
    const char *referring_path = reader->path;
    char *path = document_resolve(reader, text_of(reader, node, "source"));
    json_t *digest = json_incref(json_object_get(tilesets->digests_by_path, path));
    json_t *tree = digest ? NULL : document_read(reader, path, "tileset", node);
    if (tree) {
        if (json_object_get(tree, "source")) refuse(reader, tree, "a tileset's file may not name another tileset");
        digest = digest_tileset(reader, tree);
        json_object_set_nocheck(tilesets->digests_by_path, path, digest);
        json_decref(tree);
    }
    reader->path = referring_path;
    free(path);
    return digest;
}

struct tileset tileset_read(struct reader *reader, struct tilesets *tilesets, const json_t *node) {
    uint32_t first_gid = whole_of(reader, node, "firstgid", 0, 1, GID_MASK);
    bool external = *text_of(reader, node, "source");
    return (struct tileset){first_gid, external ? digest_file(reader, tilesets, node) : digest_tileset(reader, node)};
}

const struct tileset *tileset_of(const struct tilesets *tilesets, uint32_t gid) {
    size_t low = 0, high = tilesets->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (tilesets->sorted[middle].first_gid <= gid)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &tilesets->sorted[low - 1] : NULL;
}

json_t *tileset_tile(const struct tileset *tileset, uint32_t gid) {
    if (!tileset || gid < tileset->first_gid) return NULL;
    char id[ID_TEXT_SIZE];
    snprintf(id, sizeof id, "%u", gid - tileset->first_gid);
    return json_object_get(json_object_get(tileset->digest, "tiles"), id);
}

static void mark(struct reader *reader, struct tilesets *tilesets, uint64_t gid, enum tile_rule rule) {
    if (gid >= MARKED_GID_MAX) {
        refuse_line(reader, 0, "tile %llu has a blocking rule, but only tiles below %d may", (unsigned long long)gid,
                    MARKED_GID_MAX);
        return;
    }
    if (gid >= tilesets->rule_count) {
        uint32_t count = MIN(gid * 2 + 1, MARKED_GID_MAX);
        tilesets->rules = must(realloc(tilesets->rules, count));
        memset(tilesets->rules + tilesets->rule_count, TILE_PLAIN, count - tilesets->rule_count);
        tilesets->rule_count = count;
    }
    tilesets->rules[gid] = rule;
}

/* Classes only help clients to draw, so those past the limits are left out, not refused. */
static void mark_class(struct tilesets *tilesets, uint32_t gid, const json_t *name) {
    if (!json_string_length(name) || json_string_length(name) > CLASS_NAME_MAX || gid >= MARKED_GID_MAX) return;
    if (!tilesets->class_names) tilesets->class_names = must(json_pack("[s]", ""));
    size_t index = 0, count = json_array_size(tilesets->class_names);
    while (index < count && !json_equal(json_array_get(tilesets->class_names, index), name)) index++;
    if (index == MAP_CLASSES_MAX) return;
    if (index == count) json_array_append(tilesets->class_names, (json_t *)name);
    size_t missing = gid < tilesets->classes.size ? 0 : gid + 1 - tilesets->classes.size;
    memset(buffer_extend(&tilesets->classes, missing), 0, missing);
    tilesets->classes.data[gid] = (uint8_t)index;
}

static void mark_tileset(struct reader *reader, struct tilesets *tilesets, const struct tileset *tileset) {
    const char *id = NULL;
    json_t *tile = NULL;
    json_object_foreach (json_object_get(tileset->digest, "tiles"), id, tile) {
        if (!count_values(reader, 0, 1 + values_in(id))) return;
        enum tile_rule rule = (enum tile_rule)json_integer_value(json_object_get(tile, "rule"));
        uint32_t gid = tileset->first_gid + (strtoul(id, NULL, 10) & GID_MASK);
        /* A tileset that has shrunk keeps the notes on its lost tiles, whose gids now belong to the next. */
        if (tileset_of(tilesets, gid) != tileset) continue;
        if (rule != TILE_PLAIN) mark(reader, tilesets, gid, rule);
        mark_class(tilesets, gid, json_object_get(tile, "type"));
    }
}

static const struct tileset *tileset_named(struct reader *reader, const struct tilesets *tilesets, const char *name,
                                           unsigned line) {
    for (size_t i = 0; i < tilesets->count && count_values(reader, line, 1 + values_in(name)); i++)
        if (!strcasecmp(text_of(reader, tilesets->sorted[i].digest, "name"), name)) return &tilesets->sorted[i];
    struct nearest nearest = {.wrong = name};
    for (size_t i = 0; i < tilesets->count; i++)
        nearest_offer(&nearest, text_of(reader, tilesets->sorted[i].digest, "name"));
    refuse_line(reader, line, NEVER_BLOCKS " names the tileset \"%.64s\", which the map does not use%s%.64s%s", name,
                nearest.best ? "; did you mean \"" : "", nearest.best ? nearest.best : "", nearest.best ? "\"?" : "");
    return NULL;
}

/* An entry is "7" or "7-9" in gids, or "walls:6" or "walls:6-8" in the ids that Tiled shows for a tileset. */
static void mark_entry(struct reader *reader, struct tilesets *tilesets, char *entry, unsigned line) {
    char *colon = strrchr(entry, ':'), *ids = colon ? colon + 1 : entry, *end = NULL;
    ids += strspn(ids, BLANKS);
    uint64_t first = strtoull(ids, &end, 10), last = first, base = 0;
    end += strspn(end, BLANKS);
    if (*end == '-') last = strtoull(end + 1, &end, 10);
    if (!isdigit((unsigned char)*ids) || end[strspn(end, BLANKS)] || last < first || last > GID_MASK) {
        refuse_line(reader, line, NEVER_BLOCKS " must list tiles such as \"7, 10-12, walls:3\", not \"%.64s\"", entry);
        return;
    }
    if (colon) {
        *colon = 0;
        char *name = trimmed(entry);
        const struct tileset *tileset = tileset_named(reader, tilesets, name, line);
        free(name);
        if (tileset) base = tileset->first_gid;
    }
    for (uint64_t id = first; id <= last && count_values(reader, line, 1); id++)
        mark(reader, tilesets, base + id, TILE_NEVER_BLOCKS);
}

static void mark_listed(struct reader *reader, struct tilesets *tilesets, const json_t *listed, unsigned line) {
    char *text = must(json_is_string(listed) ? strdup(json_string_value(listed)) : json_dumps(listed, JSON_ENCODE_ANY));
    for (char *rest = text, *entry = NULL; !reader->refused && (entry = strsep(&rest, ",\n"));)
        if (entry[strspn(entry, BLANKS)]) mark_entry(reader, tilesets, entry, line);
    free(text);
}

static int by_first_gid(const void *a, const void *b) {
    return (int)((const struct tileset *)a)->first_gid - (int)((const struct tileset *)b)->first_gid;
}

void tilesets_read(struct reader *reader, struct tilesets *tilesets, const json_t *map, json_t *map_properties) {
    json_t *listed = list_of(reader, map, "tilesets");
    tilesets->digests_by_path = must(json_object());
    tilesets->sorted = NEW_ARRAY(struct tileset, json_array_size(listed));
    for (size_t i = 0; i < json_array_size(listed) && !reader->refused; i++)
        tilesets->sorted[tilesets->count++] = tileset_read(reader, tilesets, json_array_get(listed, i));
    qsort(tilesets->sorted, tilesets->count, sizeof *tilesets->sorted, by_first_gid);
    for (size_t i = 0; i < tilesets->count; i++) mark_tileset(reader, tilesets, &tilesets->sorted[i]);
    json_t *never_blocking = property_in_any_case(map_properties, NEVER_BLOCKS);
    if (never_blocking) mark_listed(reader, tilesets, never_blocking, line_of(map));
}

void tilesets_free(struct tilesets *tilesets) {
    for (size_t i = 0; i < tilesets->count; i++) json_decref(tilesets->sorted[i].digest);
    json_decref(tilesets->digests_by_path);
    free(tilesets->sorted);
    free(tilesets->rules);
    buffer_free(&tilesets->classes);
    json_decref(tilesets->class_names);
}
