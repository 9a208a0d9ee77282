/* What a script can do with its world, and with the cluster beyond. */
#include "common/mail.h"
#include "world/script/binding.h"
#include "world/social/social.h"

#include <time.h>

enum { NAME_BYTES_MAX = 64, TIMER_DATA_MAX = 4 << 10, LETTER_DATA_MAX = 16 << 10, CALLS_WAITING_MAX = 10000 };

static void get_map(lua_State *lua, void *world) {
    lua_pushstring(lua, ((struct world *)world)->map_name);
}

static void get_table(lua_State *lua, void *world) {
    lua_pushinteger(lua, ((struct world *)world)->table);
}

static void get_id(lua_State *lua, void *world) {
    lua_pushinteger(lua, ((struct world *)world)->id);
}

static void get_width(lua_State *lua, void *world) {
    lua_pushinteger(lua, ((struct world *)world)->map->width);
}

static void get_height(lua_State *lua, void *world) {
    lua_pushinteger(lua, ((struct world *)world)->map->height);
}

static void add_to_list(lua_State *lua, const struct entity *entity) {
    push_entity(lua, entity);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

static int world_players(lua_State *lua) {
    const struct world *world = check_world(lua, 1);
    lua_createtable(lua, (int)world->player_count, 0);
    for (uint32_t i = 0; i < world->player_count; i++)
        if (world->players[i]->entity && world->players[i]->entity->body) add_to_list(lua, world->players[i]->entity);
    return 1;
}

/* With a name, only those that have it as their name or their key. */
static int push_gathered(lua_State *lua, struct world *world, struct tile centre, lua_Integer reach, const char *name) {
    struct uid_list *gathered = &game_of(world)->gathered;
    view_gather(&world->view, centre, (uint32_t)MIN(MAX(reach, 0), MAP_SIDE_MAX), false, gathered);
    lua_newtable(lua);
    for (uint32_t i = 0; i < gathered->count; i++) {
        const struct entity *entity = body_find(world, gathered->uids[i]);
        const struct definition *is = entity ? body_of(entity)->is : NULL;
        if (entity && (!name || strcmp(body_name(entity), name) == 0 || (is && strcmp(is->key, name) == 0)))
            add_to_list(lua, entity);
    }
    return 1;
}

static int world_near(lua_State *lua) {
    struct world *world = check_world(lua, 1);
    lua_Integer x = luaL_checkinteger(lua, 2), y = luaL_checkinteger(lua, 3);
    struct tile centre = {(uint16_t)MIN(MAX(x, 0), world->map->width - 1),
                          (uint16_t)MIN(MAX(y, 0), world->map->height - 1)};
    return push_gathered(lua, world, centre, luaL_checkinteger(lua, 4), NULL);
}

static int world_find(lua_State *lua) {
    struct world *world = check_world(lua, 1);
    return push_gathered(lua, world, (struct tile){0}, MAP_SIDE_MAX, luaL_checkstring(lua, 2));
}

static int world_entity(lua_State *lua) {
    const struct world *world = check_world(lua, 1);
    push_entity(lua, body_find(world, strtoull(luaL_checkstring(lua, 2), NULL, 10)));
    return 1;
}

static int world_is_open(lua_State *lua) {
    const struct world *world = check_world(lua, 1);
    uint64_t x = (uint64_t)luaL_checkinteger(lua, 2), y = (uint64_t)luaL_checkinteger(lua, 3);
    lua_pushboolean(lua, (x | y) <= UINT32_MAX && map_is_open(world->map, (uint32_t)x, (uint32_t)y));
    return 1;
}

static int world_objects(lua_State *lua) {
    const struct map *map = check_world(lua, 1)->map;
    const char *type = luaL_optstring(lua, 2, NULL);
    json_t *objects = script_keep(lua, json_array());
    for (size_t i = 0; i < map->object_count; i++) {
        const struct map_object *object = &map->objects[i];
        if (type && strcasecmp(type, object->type) != 0) continue;
        json_array_append_new(objects,
                              json_pack("{sssssssisisisisO}", "name", object->name, "type", object->type, "layer",
                                        object->layer, "x", object->at.x, "y", object->at.y, "width", object->width,
                                        "height", object->height, "properties", object->properties));
    }
    push_json(lua, objects);
    return 1;
}

static void unspawn(struct world *world, const struct action *action) {
    struct entity *entity = body_find(world, action->subject);
    if (entity) body_remove(entity);
}

static void announce_monster(struct world *world, const struct action *action) {
    struct entity *entity = body_find(world, action->subject);
    if (entity) monster_announce(entity);
}

/* It exists at once, so that the handler can go on with it, and goes if the handler is undone or refused. */
static int push_spawned(lua_State *lua, struct entity *entity) {
    if (!entity) raise_error(lua, "this shard has all the entities that it may");
    body_of(entity)->is_scripted = true;
    transaction_then(running_deal(lua), (struct action){unspawn, IF_UNDONE | IF_REFUSED, entity->uid});
    if (body_of(entity)->kind == GH__KIND__KIND_MONSTER)
        transaction_then(running_deal(lua), (struct action){announce_monster, AT_ONCE, entity->uid});
    push_entity(lua, entity);
    return unless_doomed(lua, 1);
}

static int world_spawn(lua_State *lua) {
    struct world *world = check_world(lua, 1);
    const struct monster *monster = check_definition(lua, 2, DEFINE_MONSTER);
    return push_spawned(lua, monster_spawn(world, monster, NULL, check_tile(lua, 3)));
}

static int world_spawn_npc(lua_State *lua) {
    struct world *world = check_world(lua, 1);
    const struct definition *npc = check_definition(lua, 2, DEFINE_NPC);
    struct entity *entity = body_spawn(world, GH__KIND__KIND_NPC, npc, check_tile(lua, 3));
    if (entity) body_of(entity)->beast.home = entity->at;
    return push_spawned(lua, entity);
}

static int world_prop(lua_State *lua) {
    struct world *world = check_world(lua, 1);
    const char *name = check_text(lua, 2, NAME_BYTES_MAX);
    const char *sprite = lua_isnoneornil(lua, 5) ? name : check_text(lua, 5, NAME_BYTES_MAX);
    struct entity *entity = body_spawn(world, GH__KIND__KIND_PROP, NULL, check_tile(lua, 3));
    if (entity) body_of(entity)->sign = (struct sign){json_string(name), json_string(sprite)};
    return push_spawned(lua, entity);
}

static int world_drop(lua_State *lua) {
    struct world *world = check_world(lua, 1);
    const struct item *item = check_definition(lua, 2, DEFINE_ITEM);
    lua_Integer count = luaL_checkinteger(lua, 3);
    struct tile at = check_tile(lua, 4);
    if (item->class == ITEM_EXPERIENCE) raise_error(lua, "experience cannot lie on the ground");
    if (item->is_unique && count > 1) raise_error(lua, "unique items drop one at a time");
    if (value_check_count(running_deal(lua), count)) {
        struct good good = value_mint(world, item, count);
        ground_drop(running_deal(lua), &good, at);
        good_free(&good);
    }
    return unless_doomed(lua, 0);
}

static int world_after(lua_State *lua) {
    const struct scene *scene = check_world(lua, 1)->scene;
    uint32_t ms = check_duration(lua, 2);
    if (lua_isfunction(lua, 4))
        raise_error(lua, "name a timer that game.timer has declared: a function could not move to another shard");
    const struct timer *timer = check_definition(lua, 4, DEFINE_TIMER);
    json_t *data = to_json(lua, 5);
    check_size(lua, data, TIMER_DATA_MAX, "a timer's data");
    if (scene->script_alarms + scene->timers_starting >= ALARMS_MAX)
        raise_error(lua, "a world has at most %d timers running", ALARMS_MAX);
    timer_start(running_deal(lua), timer, ms, data);
    return unless_doomed(lua, 0);
}

static int world_cancel(lua_State *lua) {
    check_world(lua, 1);
    timer_cancel(running_deal(lua), check_definition(lua, 2, DEFINE_TIMER));
    return unless_doomed(lua, 0);
}

static int world_tell_all(lua_State *lua) {
    check_world(lua, 1);
    transaction_tell(running_deal(lua), NULL, check_text(lua, 2, TEXT_BYTES_MAX));
    return unless_doomed(lua, 0);
}

static int world_send(lua_State *lua) {
    check_world(lua, 1);
    return send_message(lua, NULL, 2);
}

static void announce(struct world *world, const struct action *action) {
    struct problem problem;
    if (!social_announce(world->shard, json_string_value(action->json), &problem))
        log_warning("an announcement of the script's was not made: %s", problem.text);
}

static int game_announce(lua_State *lua) {
    drop_self(lua);
    struct transaction *deal = running_deal(lua);
    transaction_then(deal,
                     (struct action){announce, ONCE_STORED, .json = json_string(check_text(lua, 1, CHAT_BYTES_MAX))});
    return unless_doomed(lua, 0);
}

static void post(struct world *world, const struct action *action) {
    if (world->shard->store->waiting < CALLS_WAITING_MAX)
        mail_send(world->shard->store, "world", json_incref(action->json));
}

static int game_send(lua_State *lua) {
    drop_self(lua);
    struct transaction *deal = running_deal(lua);
    json_t *map = NULL, *table = NULL, *data = to_json(lua, 3);
    if (json_unpack(check_object(lua, 1), "{s?o s?o !}", "map", &map, "table", &table) ||
        (map && !json_is_string(map)) || (table && !json_is_integer(table)))
        raise_error(lua, "a letter's address is like { map = \"village\", table = 7 }, or {} for every world");
    struct problem problem;
    if (map && !content_need(script_of(lua)->content, DEFINE_MAP, json_string_value(map), &problem))
        raise_error(lua, "%s", problem.text);
    check_size(lua, data, LETTER_DATA_MAX, "a letter's data");
    json_t *letter = json_pack("{sssssOsO*sO*}", "command", "script", "name", check_text(lua, 2, KEY_MAX), "data", data,
                               "map", map, "table", table);
    transaction_then(deal, (struct action){post, ONCE_STORED, .json = letter});
    return unless_doomed(lua, 0);
}

static int game_record(lua_State *lua) {
    drop_self(lua);
    return wait_for_record(lua);
}

static int game_time(lua_State *lua) {
    lua_pushinteger(lua, time(NULL));
    return 1;
}

void open_worlds(lua_State *lua) {
    static const struct property properties[] = {
        {"map", get_map},
        {"table", get_table},
        {"id", get_id},
        {"width", get_width},
        {"height", get_height},
        {"data", NULL, true, DOCUMENT_WORLD},
        {0},
    };
    static const luaL_Reg methods[] = {
        {"players", world_players}, {"near", world_near},           {"find", world_find},
        {"entity", world_entity},   {"is_open", world_is_open},     {"objects", world_objects},
        {"spawn", world_spawn},     {"spawn_npc", world_spawn_npc}, {"prop", world_prop},
        {"drop", world_drop},       {"after", world_after},         {"cancel", world_cancel},
        {"tell", world_tell_all},   {"send", world_send},           {0},
    };
    static const luaL_Reg functions[] = {
        {"announce", game_announce}, {"send", game_send}, {"record", game_record}, {"time", game_time}, {0},
    };
    define_handle_type(lua, HANDLE_WORLD, properties, methods, NULL);
    luaL_setfuncs(lua, functions, 0);
}
