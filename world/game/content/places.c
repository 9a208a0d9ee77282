/* What the objects of a map place: spawn points, portals, NPCs and monsters. Other objects are left for scripts, and
 * in a game of maps alone none has any meaning. */
#include "world/game/content/fields.h"

enum { RANDOM_TRIES = 16, PORTAL_TILES_MAX = 256, SPAWNER_COUNT_MAX = 100000 };

/* Tiled makes a new property a string, so "3" is as good as 3. */
static bool read_property(struct reading *reading, const struct map_object *object, struct field field, void *into) {
    json_t *value = property_in_any_case(object->properties, field.name);
    json_t *parsed = json_is_string(value) ? json_loads(json_string_value(value), JSON_DECODE_ANY, NULL) : NULL;
    bool is_read = !value || field.read(reading, &field, parsed ?: value, into);
    json_decref(parsed);
    return is_read;
}

static bool read_area(const struct map *map, const struct map_object *object, struct area *area,
                      struct problem *problem) {
    *area = (struct area){.at = object->at, .width = object->width, .height = object->height};
    if (object->off_map) return fail(problem, "it is off the map");
    for (uint16_t y = area->at.y; y < area->at.y + area->height; y++) {
        for (uint16_t x = area->at.x; x < area->at.x + area->width; x++) {
            area->open = (struct tile){x, y};
            if (map_is_open(map, x, y)) return true;
        }
    }
    return fail(problem, "it is in a wall, at %u,%u", area->at.x, area->at.y);
}

static bool add_spawn(struct reading *reading UNUSED, struct place *place, const struct map_object *object,
                      struct area area) {
    LIST_ADD(struct spawn, &place->spawns, object->name, area);
    return true;
}

static bool add_stand(struct reading *reading, struct place *place, const struct map_object *object, struct area area) {
    const struct npc *npc = content_need(reading->content, DEFINE_NPC, object->name, reading->problem);
    LIST_ADD(struct stand, &place->stands, npc, area.open);
    return npc;
}

static bool add_spawner(struct reading *reading, struct place *place, const struct map_object *object,
                        struct area area) {
    const struct monster *monster = content_need(reading->content, DEFINE_MONSTER, object->name, reading->problem);
    if (!monster) return false;
    char *id = content_keep(reading->content, text_format("%s@%u,%u", monster->is.key, area.at.x, area.at.y));
    struct spawner *spawner = LIST_ADD(struct spawner, &place->spawners, id, monster, area, 1, monster->respawn_ms);
    return read_property(reading, object, (struct field){"count", read_number, 0, 1, SPAWNER_COUNT_MAX},
                         &spawner->count) &&
           read_property(reading, object, (struct field){"respawn", read_seconds, 0, 0, SECONDS_MAX},
                         &spawner->respawn_ms);
}

static bool add_portal(struct reading *reading, struct place *place, const struct map_object *object,
                       struct area area) {
    json_t *arrival = property_in_any_case(object->properties, "spawn");
    const char *map = json_string_value(property_in_any_case(object->properties, "map")),
               *spawn = json_string_value(arrival);
    if (arrival && !spawn) return fail(reading->problem, "its property \"spawn\" must be a string, the spawn's name");
    if (!map) return fail(reading->problem, "it needs a property \"map\", with the name of the map that it leads to");
    if (area.width * area.height > PORTAL_TILES_MAX)
        return fail(reading->problem, "a portal covers at most %d tiles", PORTAL_TILES_MAX);
    const struct place *to = content_need(reading->content, DEFINE_MAP, map, reading->problem);
    if (!to) return false;
    struct portal *portal =
        LIST_ADD(struct portal, &place->portals, area, *object->name ? object->name : to->is.title, to);
    if (!spawn || (portal->spawn = place_spawn(to, spawn))) return true;
    struct nearest nearest = {.wrong = spawn};
    EACH (const struct spawn, other, &to->spawns) nearest_offer(&nearest, other->name);
    return fail_unknown(reading->problem, "spawn", &nearest);
}

/* Spawns come first, since portals point to them. */
static const struct placer {
    const char *type;
    bool (*add)(struct reading *reading, struct place *place, const struct map_object *object, struct area area);
    const char *properties[2];
} placers[] = {
    {"spawn", add_spawn},
    {"npc", add_stand},
    {"monster", add_spawner, {"count", "respawn"}},
    {"portal", add_portal, {"map", "spawn"}},
};

static void look_for_slips(struct content *content, const struct map *map, const struct map_object *object) {
    const char *name = NULL;
    json_t *value = NULL;
    for (const struct placer *placer = placers; placer < placers + COUNT_OF(placers); placer++) {
        slips_note(content, map, object, "class", object->type, placer->type);
        if (strcasecmp(object->type, placer->type) != 0) continue;
        for (size_t i = 0; i < COUNT_OF(placer->properties) && placer->properties[i]; i++)
            json_object_foreach (object->properties, name, value)
                slips_note(content, map, object, "property", name, placer->properties[i]);
    }
}

static bool place_objects(struct reading *reading, struct place *place, const struct placer *placer) {
    const struct map *map = place->map;
    for (const struct map_object *object = map->objects; object && object < map->objects + map->object_count;
         object++) {
        struct area area;
        if (strcasecmp(object->type, placer->type) != 0) continue;
        if (read_area(map, object, &area, reading->problem) && placer->add(reading, place, object, area)) continue;
        const struct problem cause = *reading->problem;
        return fail(reading->problem, "%s:%u: %s \"%.64s\": %s", map->path, object->line, placer->type, object->name,
                    cause.text);
    }
    return true;
}

static void tell_twins_apart(struct content *content, struct place *place) {
    json_t *seen = must(json_object());
    EACH (struct spawner, spawner, &place->spawners) {
        json_int_t earlier = json_integer_value(json_object_get(seen, spawner->id));
        json_object_set_new(seen, spawner->id, json_integer(earlier + 1));
        if (earlier) spawner->id = content_keep(content, text_format("%s#%d", spawner->id, (int)earlier));
    }
    json_decref(seen);
}

/* A game that names no entry map leaves all open, as one of maps alone does. */
static bool choose_entry(struct content *content, struct problem *problem) {
    if (content->entry) return true;
    EACH_DEFINITION (struct place, place, content, DEFINE_MAP) {
        if (place->is_for_parties || json_object_get(place->is.fields, "entry")) continue;
        place->is_entry = true;
        place->has_tables = !json_is_false(json_object_get(place->is.fields, "tables"));
        if (!content->entry) content->entry = place;
    }
    return content->entry || fail(problem, "%s: no map can be entered: give one entry = true", content->folder);
}

bool places_read(struct content *content, struct problem *problem) {
    struct reading reading = {content, problem};
    for (size_t i = 0; content->script && i < COUNT_OF(placers); i++)
        EACH_DEFINITION (struct place, place, content, DEFINE_MAP)
            if (!place_objects(&reading, place, &placers[i])) return false;
    EACH_DEFINITION (struct place, place, content, DEFINE_MAP) {
        tell_twins_apart(content, place);
        for (size_t i = 0; content->script && i < place->map->object_count; i++)
            look_for_slips(content, place->map, &place->map->objects[i]);
    }
    EACH_DEFINITION (const struct npc, npc, content, DEFINE_NPC)
        if (npc->place)
            LIST_ADD(struct stand, &((struct place *)npc->place)->stands, npc, {(uint16_t)npc->x, (uint16_t)npc->y});
    return choose_entry(content, problem);
}

const struct spawn *place_spawn(const struct place *place, const char *name) {
    EACH (const struct spawn, spawn, &place->spawns)
        if (name ? strcmp(spawn->name, name) == 0 : !*spawn->name || strcasecmp(spawn->name, "start") == 0)
            return spawn;
    return name ? NULL : (const struct spawn *)place->spawns.data;
}

struct tile area_random_open(const struct area *area, const struct map *map, struct random *random) {
    for (int i = 0; i < RANDOM_TRIES; i++) {
        struct tile tile = {(uint16_t)(area->at.x + random_below(random, area->width)),
                            (uint16_t)(area->at.y + random_below(random, area->height))};
        if (map_is_open(map, tile.x, tile.y)) return tile;
    }
    return area->open;
}
