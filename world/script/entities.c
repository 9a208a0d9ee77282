/* What a script can read of an entity, and do to it. All that is not value becomes an action, which happens when the
 * handler commits, if the entity is still there. */
#include "world/script/binding.h"
#include "world/social/social.h"

#include <inttypes.h>

enum { SCRIPT_WALK_EFFORT = 50000, SPEECH_BYTES_MAX = 512 };

static void push_id(lua_State *lua, uint64_t id) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, id);
    lua_pushstring(lua, text);
}

#define GETTER(name, push)                                \
    static void get_##name(lua_State *lua, void *owner) { \
        const struct entity *entity = owner;              \
        const struct body *body UNUSED = entity->body;    \
        push;                                             \
    }

static const char *const kind_names[] = {"player", "npc", "monster", "item", "pet", "mount", "portal", "prop"};

/* clang-format off */
GETTER(uid, push_id(lua, entity->uid))
GETTER(id, entity->player ? push_id(lua, entity->player->dbid) : lua_pushnil(lua))
GETTER(party, entity->player && social_party_id(entity->player) ? push_id(lua, social_party_id(entity->player))
                                                                : lua_pushnil(lua))
GETTER(kind, lua_pushstring(lua, kind_names[body->kind]))
GETTER(key, lua_pushstring(lua, body->is ? body->is->key : NULL))
GETTER(name, lua_pushstring(lua, body_name(entity)))
GETTER(x, lua_pushinteger(lua, entity->at.x))
GETTER(y, lua_pushinteger(lua, entity->at.y))
GETTER(level, lua_pushinteger(lua, entity->player ? character_level(entity->player) : body->level))
GETTER(health, lua_pushinteger(lua, MIN(body->health, (uint32_t)body->stats.of[STAT_HEALTH])))
GETTER(health_max, lua_pushinteger(lua, body->stats.of[STAT_HEALTH]))
GETTER(mana, lua_pushinteger(lua, MIN(body->mana, (uint32_t)body->stats.of[STAT_MANA])))
GETTER(dead, lua_pushboolean(lua, is_dead(entity)))
GETTER(connected, lua_pushboolean(lua, entity->player && player_is_connected(entity->player)))
GETTER(world, push_handle(lua, HANDLE_WORLD, ((struct scene *)entity->world->scene)->handle))
GETTER(owner, push_entity(lua, body->kind == GH__KIND__KIND_PET || body->kind == GH__KIND__KIND_MOUNT
                                   ? body_find(entity->world, body->companion.owner) : NULL))
/* clang-format on */

static int entity_stat(lua_State *lua) {
    const struct entity *entity = check_entity(lua, 1);
    struct problem problem;
    uint32_t stat = rules_stat(script_of(lua)->content->rules, luaL_checkstring(lua, 2), &problem);
    if (stat == STATS_MAX) raise_error(lua, "%s", problem.text);
    lua_pushinteger(lua, body_of(entity)->stats.of[stat]);
    return 1;
}

static int entity_distance(lua_State *lua) {
    lua_pushinteger(lua, tiles_between(check_entity(lua, 1)->at, check_entity(lua, 2)->at));
    return 1;
}

static int entity_has_effect(lua_State *lua) {
    const struct entity *entity = check_entity(lua, 1);
    const struct effect *effect = check_definition(lua, 2, DEFINE_EFFECT);
    lua_pushboolean(lua, affliction_of(entity, effect) != NULL);
    return 1;
}

static int later(lua_State *lua, struct action action) {
    transaction_then(running_deal(lua), action);
    return unless_doomed(lua, 0);
}

#define ACTION(name, deed)                                                                                            \
    static void do_##name(struct world *world, const struct action *action) {                                         \
        struct entity *entity = body_find(world, action->subject), *source UNUSED = body_find(world, action->source); \
        if (entity) (deed);                                                                                           \
    }

static void walk(struct entity *entity, struct tile goal) {
    if (!is_dead(entity) && !is_stunned(entity)) walk_to(entity, goal, SCRIPT_WALK_EFFORT);
}

static void travel(struct player *player, const struct action *action) {
    const struct place *place = action->definition;
    travel_to(player, place, (uint32_t)action->amount,
              action->json ? place_spawn(place, json_string_value(action->json)) : NULL);
}

/* clang-format off */
ACTION(say, body_event(entity, GH__EVENT_KIND__EVENT_KIND_SPEECH, entity, 0, json_string_value(action->json)))
ACTION(teleport, travel_teleport(entity, action->at))
ACTION(walk, walk(entity, action->at))
ACTION(hurt, combat_hurt(source, entity, action->amount, NULL))
ACTION(heal, combat_heal(source, entity, action->amount, NULL))
ACTION(apply, effect_apply(source, entity, action->definition))
ACTION(cure, effect_remove(entity, action->definition))
ACTION(remove, body_of(entity)->kind == GH__KIND__KIND_MONSTER ? monster_remove(entity) : body_remove(entity))
ACTION(revive, combat_revive(entity))
ACTION(travel, travel(entity->player, action))
ACTION(kick, player_dismiss(entity->player, GH__CODE__CODE_KICKED, json_string_value(action->json)))
/* clang-format on */

static uint64_t optional_entity(lua_State *lua, int index) {
    return lua_isnoneornil(lua, index) ? 0 : check_entity(lua, index)->uid;
}

static int64_t check_points(lua_State *lua, int index) {
    double points = luaL_checknumber(lua, index);
    if (!(points >= 0)) raise_error(lua, "an amount cannot be below 0");
    return (int64_t)MIN(points + 0.5, INT32_MAX);
}

static uint64_t check_movable(lua_State *lua) {
    const struct entity *entity = check_entity(lua, 1);
    Gh__Kind kind = body_of(entity)->kind;
    if (kind == GH__KIND__KIND_PORTAL || kind == GH__KIND__KIND_MOUNT)
        raise_error(lua, "a %s cannot be moved", kind_names[kind]);
    return entity->uid;
}

static int entity_say(lua_State *lua) {
    uint64_t uid = check_entity(lua, 1)->uid;
    return later(lua, (struct action){do_say, AT_ONCE, uid, .json = json_string(check_text(lua, 2, SPEECH_BYTES_MAX))});
}

static int entity_put(lua_State *lua) {
    return later(lua, (struct action){do_teleport, AT_ONCE, check_movable(lua), .at = check_tile(lua, 2)});
}

static int entity_walk(lua_State *lua) {
    return later(lua, (struct action){do_walk, AT_ONCE, check_movable(lua), .at = check_tile(lua, 2)});
}

static int entity_hurt(lua_State *lua) {
    return later(lua, (struct action){do_hurt, AT_ONCE, check_entity(lua, 1)->uid, optional_entity(lua, 3),
                                      check_points(lua, 2)});
}

static int entity_heal(lua_State *lua) {
    return later(lua, (struct action){do_heal, AT_ONCE, check_entity(lua, 1)->uid, optional_entity(lua, 3),
                                      check_points(lua, 2)});
}

static int entity_apply(lua_State *lua) {
    const struct entity *entity = check_entity(lua, 1);
    const struct effect *effect = check_definition(lua, 2, DEFINE_EFFECT);
    transaction_then(running_deal(lua),
                     (struct action){do_apply, AT_ONCE, entity->uid, optional_entity(lua, 3), .definition = effect});
    return later(lua, effect_undoing(entity, effect));
}

static int entity_cure(lua_State *lua) {
    const void *effect = lua_isnoneornil(lua, 2) ? NULL : check_definition(lua, 2, DEFINE_EFFECT);
    return later(lua, (struct action){do_cure, AT_ONCE, check_entity(lua, 1)->uid, .definition = effect});
}

static int entity_delete(lua_State *lua) {
    const struct entity *entity = check_entity(lua, 1);
    const struct body *body = entity->body;
    if (!body->is_scripted && body->kind != GH__KIND__KIND_MONSTER && body->kind != GH__KIND__KIND_ITEM)
        raise_error(lua, "only monsters, items and what a script has put there can be removed");
    return later(lua, (struct action){do_remove, AT_ONCE, entity->uid});
}

static int player_revive(lua_State *lua) {
    return later(lua, (struct action){do_revive, AT_ONCE, check_player(lua, 1)->entity->uid});
}

static int player_kick(lua_State *lua) {
    uint64_t uid = check_player(lua, 1)->entity->uid;
    return later(lua,
                 (struct action){do_kick, AT_ONCE, uid, .json = json_string(check_text(lua, 2, SPEECH_BYTES_MAX))});
}

static int player_journey(lua_State *lua) {
    const struct player *player = check_player(lua, 1);
    const struct place *place = check_definition(lua, 2, DEFINE_MAP);
    json_t *table = NULL, *spawn = NULL;
    if (json_unpack(check_object(lua, 3), "{s?o s?o !}", "table", &table, "spawn", &spawn) ||
        (table && (!json_is_integer(table) || (uint64_t)json_integer_value(table) > UINT32_MAX)) ||
        (spawn && !json_is_string(spawn)))
        raise_error(lua, "a journey's options are like { table = 7, spawn = \"gate\" }");
    if (spawn && !place_spawn(place, json_string_value(spawn)))
        raise_error(lua, "the map \"%s\" has no spawn \"%.64s\"", place->is.key, json_string_value(spawn));
    return later(lua, (struct action){do_travel, AT_ONCE, player->entity->uid,
                                      .amount = table ? json_integer_value(table) : travel_table(player, place),
                                      .definition = place, .json = json_incref(spawn)});
}

static int player_tell(lua_State *lua) {
    const struct player *player = check_player(lua, 1);
    transaction_tell(running_deal(lua), player, check_text(lua, 2, TEXT_BYTES_MAX));
    return unless_doomed(lua, 0);
}

int send_message(lua_State *lua, const struct player *player, int index) {
    Gh__GameMessage message = GH__GAME_MESSAGE__INIT;
    message.name = bytes_of(check_text(lua, index, KEY_MAX));
    char *json = must(json_dumps(check_object(lua, index + 1), JSON_COMPACT | JSON_SORT_KEYS));
    message.json = bytes_of(json);
    if (message.json.len <= MESSAGE_BYTES_MAX)
        transaction_send(running_deal(lua), player, GH__ID__ID_GAME_MESSAGE, &message.base);
    free(json);
    if (message.json.len > MESSAGE_BYTES_MAX)
        raise_error(lua, "a message has at most %d bytes of JSON", MESSAGE_BYTES_MAX);
    return unless_doomed(lua, 0);
}

static int player_message(lua_State *lua) {
    return send_message(lua, check_player(lua, 1), 2);
}

static int player_quest(lua_State *lua) {
    static const char *const stages[] = {NULL, "active", "ready", "finished"};
    const struct estate *estate = estate_of(check_player(lua, 1));
    lua_pushstring(lua, stages[quest_stage(estate, estate_quest(estate, check_definition(lua, 2, DEFINE_QUEST)))]);
    return 1;
}

static int player_start_quest(lua_State *lua) {
    struct player *player = check_player(lua, 1);
    quest_start(running_deal(lua), player, check_definition(lua, 2, DEFINE_QUEST));
    return unless_doomed(lua, 0);
}

static int player_advance(lua_State *lua) {
    struct player *player = check_player(lua, 1);
    lua_Integer count = luaL_optinteger(lua, 3, 1);
    if (value_check_count(running_deal(lua), count))
        quests_advance(running_deal(lua), player, GH__GOAL_KIND__GOAL_KIND_SCRIPT, luaL_checkstring(lua, 2),
                       (uint32_t)MIN(count, INT32_MAX));
    return unless_doomed(lua, 0);
}

static int summon(lua_State *lua, bool dismiss) {
    struct player *player = check_player(lua, 1);
    companion_summon(running_deal(lua), player, check_definition(lua, 2, DEFINE_ITEM), dismiss);
    return unless_doomed(lua, 0);
}

static int player_summon(lua_State *lua) {
    return summon(lua, false);
}

static int player_send_away(lua_State *lua) {
    return summon(lua, true);
}

void open_entities(lua_State *lua) {
    static const struct property properties[] = {
        {"uid", get_uid},
        {"id", get_id},
        {"party", get_party},
        {"kind", get_kind},
        {"key", get_key},
        {"name", get_name},
        {"x", get_x},
        {"y", get_y},
        {"level", get_level},
        {"health", get_health},
        {"health_max", get_health_max},
        {"mana", get_mana},
        {"dead", get_dead},
        {"connected", get_connected},
        {"world", get_world},
        {"owner", get_owner},
        {"saved", NULL, true, DOCUMENT_SAVED},
        {"fields", NULL, true, DOCUMENT_FIELDS},
        {0},
    };
    static const luaL_Reg methods[] = {
        {"stat", entity_stat},
        {"distance", entity_distance},
        {"has_effect", entity_has_effect},
        {"say", entity_say},
        {"teleport", entity_put},
        {"walk", entity_walk},
        {"hurt", entity_hurt},
        {"heal", entity_heal},
        {"apply", entity_apply},
        {"cure", entity_cure},
        {"remove", entity_delete},
        {"revive", player_revive},
        {"kick", player_kick},
        {"travel", player_journey},
        {"tell", player_tell},
        {"send", player_message},
        {"ask", wait_for_answer},
        {"quest", player_quest},
        {"start_quest", player_start_quest},
        {"advance", player_advance},
        {"summon", player_summon},
        {"dismiss", player_send_away},
        {0},
    };
    define_handle_type(lua, HANDLE_ENTITY, properties, methods, holder_methods);
}
