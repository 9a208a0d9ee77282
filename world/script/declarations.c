/* game.item, game.monster and the others, which declare content as the game loads, and :on, which adds handlers.
 * The tables are only kept here: world/game/content reads them once all are known, so their order does not matter. */
#include "world/script/binding.h"

#include <math.h>
#include <utlist.h>

#define ANYWHERE (1 << DEFINE_GAME | 1 << DEFINE_MAP)

/* A bit for each kind of definition that can have the event. */
static const struct {
    const char *name;
    unsigned subjects;
} events[EVENT_COUNT] = {
    [EVENT_OPEN] = {"open", ANYWHERE},
    [EVENT_ENTER] = {"enter", ANYWHERE},
    [EVENT_CONNECT] = {"connect", ANYWHERE},
    [EVENT_LEAVE] = {"leave", ANYWHERE},
    [EVENT_MOVE] = {"move", ANYWHERE},
    [EVENT_STEP] = {"step", ANYWHERE},
    [EVENT_PORTAL] = {"portal", ANYWHERE},
    [EVENT_LEVEL] = {"level", ANYWHERE},
    [EVENT_TRADE] = {"trade", ANYWHERE},
    [EVENT_STATS] = {"stats", ANYWHERE},
    [EVENT_UPGRADE] = {"upgrade", 1 << DEFINE_GAME},
    [EVENT_LETTER] = {"letter", ANYWHERE},
    [EVENT_DAMAGE] = {"damage", ANYWHERE | 1 << DEFINE_SKILL},
    [EVENT_HIT] = {"hit", ANYWHERE | 1 << DEFINE_SKILL},
    [EVENT_SPAWN] = {"spawn", ANYWHERE | 1 << DEFINE_MONSTER},
    [EVENT_HURT] = {"hurt", ANYWHERE | 1 << DEFINE_MONSTER},
    [EVENT_DEATH] = {"death", ANYWHERE | 1 << DEFINE_MONSTER},
    [EVENT_TALK] = {"talk", 1 << DEFINE_NPC},
    [EVENT_USE] = {"use", ANYWHERE | 1 << DEFINE_ITEM},
    [EVENT_ACCEPT] = {"accept", ANYWHERE | 1 << DEFINE_QUEST},
    [EVENT_FINISH] = {"finish", ANYWHERE | 1 << DEFINE_QUEST},
    [EVENT_RUN] = {"", 0},
};

static struct content *loading_content(lua_State *lua) {
    if (script_of(lua)->game) raise_error(lua, "this can be done only while the game loads, not in a handler");
    return script_of(lua)->content;
}

/* Both game.item(...) and game:item(...) are understood. */
void drop_self(lua_State *lua) {
    lua_getglobal(lua, "game");
    bool is_self = lua_gettop(lua) > 1 && lua_rawequal(lua, 1, -1);
    lua_pop(lua, 1);
    if (is_self) lua_remove(lua, 1);
}

static int push_definition(lua_State *lua, struct definition *definition) {
    *(struct definition **)lua_newuserdatauv(lua, sizeof(struct definition *), 0) = definition;
    luaL_setmetatable(lua, "definition");
    return 1;
}

static struct definition *take_self(lua_State *lua) {
    if (!luaL_testudata(lua, 1, "definition")) raise_error(lua, "this is called with a colon, as in town:on(...)");
    struct definition *self = *(struct definition **)luaL_checkudata(lua, 1, "definition");
    lua_remove(lua, 1);
    return self;
}

static void give_fields(lua_State *lua, struct definition *definition, int index) {
    if (definition->fields)
        raise_error(lua, "%s \"%s\" was declared already, at %s:%u", definition_kind_name(definition->kind),
                    definition->key, definition->origin.file, definition->origin.line);
    definition->origin = origin_of(lua);
    definition->fields = json_incref(check_object(lua, index));
}

/* From a key and, at `fields`, a table. */
static struct definition *declare(lua_State *lua, enum definition_kind kind, int fields) {
    struct content *content = loading_content(lua);
    const char *key = check_text(lua, 1, TEXT_BYTES_MAX);
    if (!key_is_valid(key, strlen(key)))
        raise_error(
            lua, "\"%.64s\" cannot be a key, which has up to %d of A-Z, a-z, 0-9, _ and -; its title can be anything",
            key, KEY_MAX);
    struct definition *definition =
        (struct definition *)content_find(content, kind, key) ?: content_define(content, kind, key);
    if (definition == &content->experience->is) raise_error(lua, "\"experience\" is built in");
    give_fields(lua, definition, fields);
    return definition;
}

/* The upvalues are the kind and, for an item, its class. */
static int declare_content(lua_State *lua) {
    drop_self(lua);
    struct definition *definition = declare(lua, (enum definition_kind)lua_tointeger(lua, lua_upvalueindex(1)), 2);
    if (definition->kind == DEFINE_ITEM)
        ((struct item *)definition)->class = (enum item_class)lua_tointeger(lua, lua_upvalueindex(2));
    return push_definition(lua, definition);
}

static int declare_rules(lua_State *lua) {
    drop_self(lua);
    give_fields(lua, &loading_content(lua)->rules->is, 1);
    return 0;
}

/* Without a table it only names the map, which any number of files may do. */
static int declare_map(lua_State *lua) {
    struct content *content = loading_content(lua);
    drop_self(lua);
    struct place *place = (struct place *)check_definition(lua, 1, DEFINE_MAP);
    if (!lua_isnoneornil(lua, 2)) give_fields(lua, &place->is, 2);
    if (!content->entry && json_is_true(json_object_get(place->is.fields, "entry"))) content->entry = place;
    return push_definition(lua, &place->is);
}

static void add_handler(lua_State *lua, struct definition *subject, enum event event, int index) {
    struct content *content = loading_content(lua);
    luaL_checktype(lua, index, LUA_TFUNCTION);
    lua_pushvalue(lua, index);
    int function = luaL_ref(lua, LUA_REGISTRYINDEX);
    struct handler *handler = content_keep(content, NEW(struct handler));
    *handler = (struct handler){.event = event, .origin = origin_of(lua), .function = function};
    LL_APPEND(subject->handlers, handler);
    content->hooked |= 1U << event;
}

static void hook(lua_State *lua, struct definition *subject) {
    struct nearest nearest = {.wrong = check_text(lua, 1, TEXT_BYTES_MAX)};
    struct problem problem;
    for (enum event event = 0; event < EVENT_COUNT; event++) {
        if (!(events[event].subjects >> subject->kind & 1)) continue;
        nearest_offer(&nearest, events[event].name);
        if (strcmp(events[event].name, nearest.wrong) != 0) continue;
        if (event == EVENT_TALK && subject->handlers) raise_error(lua, "an NPC has only one talk handler");
        add_handler(lua, subject, event, 2);
        return;
    }
    fail_unknown(&problem, lua_pushfstring(lua, "%s event", definition_kind_name(subject->kind)), &nearest);
    luaL_Buffer all;
    luaL_buffinit(lua, &all);
    for (enum event event = 0; event < EVENT_COUNT; event++) {
        if (!(events[event].subjects >> subject->kind & 1)) continue;
        if (luaL_bufflen(&all)) luaL_addstring(&all, ", ");
        luaL_addstring(&all, events[event].name);
    }
    luaL_pushresult(&all);
    raise_error(lua, "%s%s%s", problem.text, nearest.best ? " It has: " : "", lua_tostring(lua, -1));
}

static int game_on(lua_State *lua) {
    drop_self(lua);
    hook(lua, &script_of(lua)->content->rules->is);
    return 0;
}

static int definition_on(lua_State *lua) {
    struct definition *self = take_self(lua);
    hook(lua, self);
    return push_definition(lua, self);
}

uint32_t check_duration(lua_State *lua, int index) {
    static const char *const units[] = {"second", "seconds", "minute", "minutes", "hour", "hours", NULL};
    static const double unit_ms[] = {1000, 60000, 3600000};
    const char *word = lua_type(lua, index + 1) == LUA_TSTRING ? lua_tostring(lua, index + 1) : "";
    size_t unit = 0;
    while (units[unit] && strcmp(units[unit], word) != 0) unit++;
    if (!units[unit]) raise_error(lua, "a time is a number and then \"seconds\", \"minutes\" or \"hours\"");
    double ms = luaL_checknumber(lua, index) * unit_ms[unit / 2];
    if (!(ms >= 0 && ms <= SECONDS_MAX * 1000.0)) raise_error(lua, "a time must be from 0 to 30 days");
    return (uint32_t)fmax(round(ms), TICK_MS);
}

/* Its key is its map and its number there, so it keeps its phase through a move between shards and a reload. */
static int repeat(lua_State *lua, const struct place *place) {
    struct content *content = loading_content(lua);
    uint32_t period_ms = check_duration(lua, 1);
    const char *key = NULL;
    for (int number = 1; !key || content_find(content, DEFINE_TIMER, key); number++) {
        lua_settop(lua, 3);
        key = lua_pushfstring(lua, "%s timer %d", place ? place->is.key : "any map's", number);
    }
    struct timer *timer = content_define(content, DEFINE_TIMER, key);
    timer->period_ms = period_ms;
    timer->place = place;
    add_handler(lua, &timer->is, EVENT_RUN, 3);
    return 0;
}

static int game_every(lua_State *lua) {
    drop_self(lua);
    return repeat(lua, NULL);
}

static const struct place *take_map(lua_State *lua) {
    const struct definition *self = take_self(lua);
    if (self->kind != DEFINE_MAP) raise_error(lua, "only a map has this, and \"%s\" is not one", self->key);
    return (const struct place *)self;
}

static int map_every(lua_State *lua) {
    return repeat(lua, take_map(lua));
}

static int map_npc(lua_State *lua) {
    const struct place *place = take_map(lua);
    struct definition *npc = declare(lua, DEFINE_NPC, 2);
    json_object_set(npc->fields, "map", place->is.name);
    return push_definition(lua, npc);
}

static int declare_message(lua_State *lua) {
    drop_self(lua);
    if (lua_isfunction(lua, 2)) raise_error(lua, "a message's fields come before its handler; for none, write {}");
    add_handler(lua, declare(lua, DEFINE_MESSAGE, 2), EVENT_RUN, 3);
    return 0;
}

static int declare_timer(lua_State *lua) {
    drop_self(lua);
    lua_settop(lua, 2);
    add_handler(lua, declare(lua, DEFINE_TIMER, 3), EVENT_RUN, 2);
    return 0;
}

void open_declarations(lua_State *lua) {
    static const struct {
        const char *name;
        enum definition_kind kind;
        enum item_class class;
    } kinds[] = {
        {"item", DEFINE_ITEM},          {"currency", DEFINE_ITEM, ITEM_CURRENCY},
        {"pet", DEFINE_ITEM, ITEM_PET}, {"mount", DEFINE_ITEM, ITEM_MOUNT},
        {"skill", DEFINE_SKILL},        {"effect", DEFINE_EFFECT},
        {"monster", DEFINE_MONSTER},    {"npc", DEFINE_NPC},
        {"quest", DEFINE_QUEST},
    };
    static const luaL_Reg functions[] = {{"rules", declare_rules},
                                         {"map", declare_map},
                                         {"message", declare_message},
                                         {"timer", declare_timer},
                                         {"every", game_every},
                                         {"on", game_on},
                                         {0}};
    static const luaL_Reg methods[] = {{"on", definition_on}, {"every", map_every}, {"npc", map_npc}, {0}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        lua_pushinteger(lua, kinds[i].kind);
        lua_pushinteger(lua, kinds[i].class);
        lua_pushcclosure(lua, declare_content, 2);
        lua_setfield(lua, -2, kinds[i].name);
    }
    luaL_setfuncs(lua, functions, 0);
    luaL_newmetatable(lua, "definition");
    luaL_newlib(lua, methods);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
}
