/* Entities, worlds and records as Lua has them: an id, which is looked up at each use. While a script holds one, the
 * same thing is always the same value, so it can be compared and be a table's key. */
#include "world/script/binding.h"

static const char *const type_names[HANDLE_TYPES] = {"entity", "world", "record"};

struct transaction *running_deal(lua_State *lua) {
    struct transaction *deal = script_of(lua)->deal;
    if (!deal) raise_error(lua, "this can be done only in a handler, not while the game loads");
    return deal;
}

int unless_doomed(lua_State *lua, int results) {
    const struct transaction *deal = running_deal(lua);
    if (deal->code) raise_error(lua, "%s", deal->problem.text);
    return results;
}

static uint64_t check_id(lua_State *lua, int index, enum handle_type type) {
    return *(uint64_t *)luaL_checkudata(lua, index, type_names[type]);
}

/* NULL if it is stale. */
static void *find_owner(lua_State *lua, int index, enum handle_type type) {
    struct world *world = running_deal(lua)->world;
    uint64_t id = check_id(lua, index, type);
    if (type == HANDLE_ENTITY) return body_find(world, id);
    if (type == HANDLE_WORLD) return ((struct scene *)world->scene)->handle == id ? world : NULL;
    return record_find(game_of(world), id);
}

static void *check_owner(lua_State *lua, int index, enum handle_type type) {
    static const char *const complaints[HANDLE_TYPES] = {
        "that entity is not in this world any more",
        "a handler reaches only its own world: write to others with game.send",
        "that record is not open any more: open it again with game.record",
    };
    void *owner = find_owner(lua, index, type);
    if (!owner) raise_error(lua, "%s", complaints[type]);
    /* Even reading it makes the write depend on its version. */
    if (type == HANDLE_RECORD) transaction_touch(running_deal(lua), &((struct record *)owner)->estate);
    return owner;
}

struct entity *check_entity(lua_State *lua, int index) {
    return check_owner(lua, index, HANDLE_ENTITY);
}

struct player *check_player(lua_State *lua, int index) {
    struct entity *entity = check_entity(lua, index);
    if (!entity->player) raise_error(lua, "%s is not a player", body_name(entity));
    return entity->player;
}

struct world *check_world(lua_State *lua, int index) {
    return check_owner(lua, index, HANDLE_WORLD);
}

struct estate *check_estate(lua_State *lua, int index) {
    if (!luaL_testudata(lua, index, type_names[HANDLE_RECORD])) return estate_of(check_player(lua, index));
    return &((struct record *)check_owner(lua, index, HANDLE_RECORD))->estate;
}

struct tile check_tile(lua_State *lua, int index) {
    lua_Integer x = luaL_checkinteger(lua, index), y = luaL_checkinteger(lua, index + 1);
    return map_nearest_open(running_deal(lua)->world->map, (struct tile){(uint16_t)MIN(MAX(x, 0), MAP_SIDE_MAX),
                                                                         (uint16_t)MIN(MAX(y, 0), MAP_SIDE_MAX)});
}

void push_handle(lua_State *lua, enum handle_type type, uint64_t id) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script_of(lua)->caches[type]);
    if (lua_rawgeti(lua, -1, (lua_Integer)id) == LUA_TNIL) {
        lua_pop(lua, 1);
        *(uint64_t *)lua_newuserdatauv(lua, sizeof id, 0) = id;
        luaL_setmetatable(lua, type_names[type]);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, (lua_Integer)id);
    }
    lua_remove(lua, -2);
}

void push_entity(lua_State *lua, const struct entity *entity) {
    if (entity)
        push_handle(lua, HANDLE_ENTITY, entity->uid);
    else
        lua_pushnil(lua);
}

/* The upvalues of both metamethods are the members, by name, and the type. */
static enum handle_type own_type(lua_State *lua) {
    return (enum handle_type)lua_tointeger(lua, lua_upvalueindex(2));
}

/* Pushes the member that argument 2 names. NULL if it is a method. */
static const struct property *push_member(lua_State *lua) {
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) return lua_touserdata(lua, -1);
    struct nearest nearest = {.wrong = luaL_checkstring(lua, 2)};
    struct problem problem;
    while (lua_next(lua, lua_upvalueindex(1))) {
        lua_pop(lua, 1);
        nearest_offer(&nearest, lua_tostring(lua, -1));
    }
    fail_unknown(&problem, "field or method", &nearest);
    raise_error(lua, "%s", problem.text);
}

static struct open_document document_of(lua_State *lua, const struct property *property) {
    if (property->document == DOCUMENT_SAVED) check_player(lua, 1);
    check_owner(lua, 1, own_type(lua));
    return (struct open_document){property->document, check_id(lua, 1, own_type(lua))};
}

static int get_member(lua_State *lua) {
    const struct property *property = push_member(lua);
    if (!property) return 1;
    if (property->is_document)
        document_push(lua, document_of(lua, property));
    else if (property->get)
        property->get(lua, check_owner(lua, 1, own_type(lua)));
    else
        lua_pushboolean(lua, find_owner(lua, 1, own_type(lua)) != NULL);
    return 1;
}

static int set_member(lua_State *lua) {
    const struct property *property = push_member(lua);
    if (!property || !property->is_document) raise_error(lua, "%s cannot be set", lua_tostring(lua, 2));
    luaL_checktype(lua, 3, LUA_TTABLE);
    document_assign(lua, document_of(lua, property), 3);
    return 0;
}

void define_handle_type(lua_State *lua, enum handle_type type, const struct property *properties,
                        const luaL_Reg *methods, const luaL_Reg *more_methods) {
    static const luaL_Reg metamethods[] = {{"__index", get_member}, {"__newindex", set_member}, {0}};
    static const struct property exists = {"exists"};
    luaL_newmetatable(lua, type_names[type]);
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    if (more_methods) luaL_setfuncs(lua, more_methods, 0);
    for (const struct property *property = properties;; property++) {
        lua_pushlightuserdata(lua, (void *)(property->name ? property : &exists));
        lua_setfield(lua, -2, property->name ?: exists.name);
        if (!property->name) break;
    }
    lua_pushinteger(lua, type);
    luaL_setfuncs(lua, metamethods, 2);
    lua_pop(lua, 1);

    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushliteral(lua, "v");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    script_of(lua)->caches[type] = luaL_ref(lua, LUA_REGISTRYINDEX);
}
