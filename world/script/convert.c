/* Lua values to and from JSON, and the checks of plain arguments. */
#include "common/text.h"
#include "world/script/binding.h"

#include <math.h>

enum { DEPTH_MAX = 16, VALUES_MAX = 100000, CONVERTED_BYTES_MAX = 4 << 20 };

struct budget {
    size_t values, bytes;
};

const char *check_text(lua_State *lua, int index, size_t size_max) {
    size_t size = 0;
    const char *text = luaL_checklstring(lua, index, &size);
    if (size > size_max) raise_error(lua, "this text may have at most %zu bytes, and has %zu", size_max, size);
    if (!text_is_valid((const uint8_t *)text, size)) raise_error(lua, "text must be UTF-8, with no NUL");
    return text;
}

/* What a declaration returned stands for its key. */
static const struct definition *to_definition(lua_State *lua, int index) {
    const struct definition **handle = luaL_testudata(lua, index, "definition");
    return handle ? *handle : NULL;
}

const void *check_definition(lua_State *lua, int index, enum definition_kind kind) {
    const struct definition *given = to_definition(lua, index);
    struct problem problem;
    const void *found = content_need(script_of(lua)->content, kind,
                                     given ? given->key : check_text(lua, index, FILENAME_MAX), &problem);
    if (!found) raise_error(lua, "%s", problem.text);
    return found;
}

void check_size(lua_State *lua, const json_t *json, size_t size_max, const char *what) {
    size_t size = json_dumpb(json, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    if (size > size_max)
        raise_error(lua, "%s may come to at most %zu bytes of JSON, and would be %zu", what, size_max, size);
}

static const char *spend_text(lua_State *lua, int index, struct budget *budget) {
    const char *text = check_text(lua, index, CONVERTED_BYTES_MAX);
    if ((budget->bytes += strlen(text)) > CONVERTED_BYTES_MAX) raise_error(lua, "this table is too large");
    return text;
}

/* The value on top; a table is still empty. */
static json_t *make_shell(lua_State *lua, struct budget *budget) {
    const struct definition *definition = NULL;
    if (++budget->values > VALUES_MAX) raise_error(lua, "this table is too large");
    switch (lua_type(lua, -1)) {
    case LUA_TNIL: return json_null();
    case LUA_TBOOLEAN: return json_boolean(lua_toboolean(lua, -1));
    case LUA_TSTRING: return must(json_string_nocheck(spend_text(lua, -1, budget)));
    case LUA_TTABLE: return must(lua_rawlen(lua, -1) ? json_array() : json_object());
    case LUA_TNUMBER:
        if (lua_isinteger(lua, -1)) return must(json_integer(lua_tointeger(lua, -1)));
        if (!isfinite(lua_tonumber(lua, -1))) raise_error(lua, "infinity and NaN cannot be saved or sent");
        return must(json_real(lua_tonumber(lua, -1)));
    case LUA_TUSERDATA:
        if ((definition = to_definition(lua, -1))) return json_incref(definition->name);
        raise_error(lua, "an entity, a world or a record cannot be saved or sent: use its id, uid or name");
    default:
        raise_error(lua, "a %s cannot be declared, saved or sent; handlers are added with :on", luaL_typename(lua, -1));
    }
}

/* Each part joins its parent before it is filled, so that an error leaks none. */
static void fill_json(lua_State *lua, json_t *json, int depth, struct budget *budget) { // NOLINT(misc-no-recursion)
    static const char mixed[] = "a table must be a list without gaps, or have only text as keys";
    if (!lua_istable(lua, -1)) return;
    if (depth > DEPTH_MAX) raise_error(lua, "a table holds itself, or is more than %d deep", DEPTH_MAX);
    luaL_checkstack(lua, 8, NULL);
    size_t length = lua_rawlen(lua, -1), count = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1), count++) {
        if (length) continue;
        if (lua_type(lua, -2) != LUA_TSTRING) raise_error(lua, mixed);
        const char *key = spend_text(lua, -2, budget);
        json_t *member = make_shell(lua, budget);
        json_object_set_new_nocheck(json, key, member);
        fill_json(lua, member, depth + 1, budget);
    }
    if (length && count != length) raise_error(lua, mixed);
    for (size_t i = 1; i <= length; i++, lua_pop(lua, 1)) {
        if (lua_rawgeti(lua, -1, (lua_Integer)i) == LUA_TNIL) raise_error(lua, mixed);
        json_t *element = make_shell(lua, budget);
        json_array_append_new(json, element);
        fill_json(lua, element, depth + 1, budget);
    }
}

json_t *to_json(lua_State *lua, int index) {
    struct budget budget = {0};
    if (lua_isnoneornil(lua, index)) return json_null();
    lua_pushvalue(lua, index);
    json_t *json = script_keep(lua, make_shell(lua, &budget));
    fill_json(lua, json, 1, &budget);
    lua_pop(lua, 1);
    return json;
}

json_t *check_object(lua_State *lua, int index) {
    json_t *json = lua_isnoneornil(lua, index) ? script_keep(lua, json_object()) : to_json(lua, index);
    if (!json_is_object(json)) raise_error(lua, "a table with names is needed here, as in { name = value }");
    return json;
}

static bool is_table(const json_t *json) {
    return json_is_object(json) || json_is_array(json);
}

/* Sets the member whose key is on top, in the table below it. */
static void set_member(lua_State *lua, json_t *json) { // NOLINT(misc-no-recursion)
    lua_pushvalue(lua, -1);
    if (lua_rawget(lua, -3) == LUA_TTABLE && is_table(json)) {
        fill_table(lua, json);
    } else {
        lua_pop(lua, 1);
        push_json(lua, json);
    }
    lua_rawset(lua, -3);
}

void fill_table(lua_State *lua, json_t *json) { // NOLINT(misc-no-recursion)
    const char *key = NULL;
    json_t *value = NULL;
    luaL_checkstack(lua, 8, NULL);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        lua_pop(lua, 1);
        if (lua_type(lua, -1) == LUA_TSTRING ? json_object_get(json, lua_tostring(lua, -1))
                                             : json_array_get(json, (size_t)lua_tointeger(lua, -1) - 1))
            continue;
        lua_pushvalue(lua, -1);
        lua_pushnil(lua);
        lua_rawset(lua, -4);
    }
    json_object_foreach (json, key, value) {
        lua_pushstring(lua, key);
        set_member(lua, value);
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        lua_pushinteger(lua, (lua_Integer)i + 1);
        set_member(lua, json_array_get(json, i));
    }
}

void push_json(lua_State *lua, json_t *json) { // NOLINT(misc-no-recursion)
    if (is_table(json)) {
        lua_createtable(lua, (int)json_array_size(json), (int)json_object_size(json));
        fill_table(lua, json);
    } else if (json_is_string(json)) {
        lua_pushlstring(lua, json_string_value(json), json_string_length(json));
    } else if (json_is_integer(json)) {
        lua_pushinteger(lua, json_integer_value(json));
    } else if (json_is_real(json)) {
        lua_pushnumber(lua, json_real_value(json));
    } else if (json_is_boolean(json)) {
        lua_pushboolean(lua, json_is_true(json));
    } else {
        lua_pushnil(lua);
    }
}
