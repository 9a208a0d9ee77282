/* What players and records have in common: counting, giving, taking and handing over. A step that cannot be done, such
 * as taking more than there is, ends the handler and undoes it, so no script has to check for half a reward. */
#include "world/script/binding.h"

#include <inttypes.h>

enum { REASON_BYTES_MAX = 200 };

static int64_t check_count(lua_State *lua, int index) {
    return luaL_optinteger(lua, index, 1);
}

static struct reason check_reason(lua_State *lua, int index) {
    running_deal(lua);
    return (struct reason){lua_isnoneornil(lua, index) ? "script" : check_text(lua, index, REASON_BYTES_MAX),
                           script_of(lua)->task->subject->key};
}

/* The unique item that an argument is the id of, if it is one. */
static struct good *unique_at(lua_State *lua, const struct estate *estate, int index) {
    return lua_type(lua, index) == LUA_TSTRING ? estate_unique(estate, bytes_of(lua_tostring(lua, index))) : NULL;
}

/* An id that is not held counts for 0: a player may have named it. */
static bool is_like_an_id(lua_State *lua, int index) {
    const char *text = lua_type(lua, index) == LUA_TSTRING ? lua_tostring(lua, index) : "";
    return strchr(text, '-') && !text[strspn(text, "0123456789-")] &&
           !content_find(script_of(lua)->content, DEFINE_ITEM, text);
}

static int64_t count_at(lua_State *lua, const struct estate *estate, int index) {
    if (is_like_an_id(lua, index)) return unique_at(lua, estate, index) != NULL;
    return estate_count(estate, check_definition(lua, index, DEFINE_ITEM));
}

static int holder_count(lua_State *lua) {
    lua_pushinteger(lua, count_at(lua, check_estate(lua, 1), 2));
    return 1;
}

static int holder_has(lua_State *lua) {
    lua_pushboolean(lua, count_at(lua, check_estate(lua, 1), 2) >= check_count(lua, 3));
    return 1;
}

static int holder_has_room(lua_State *lua) {
    struct estate *estate = check_estate(lua, 1);
    const struct item *item = check_definition(lua, 2, DEFINE_ITEM);
    lua_pushboolean(lua, value_fits(running_deal(lua)->world, estate, item, check_count(lua, 3)));
    return 1;
}

static int holder_give(lua_State *lua) {
    struct estate *estate = check_estate(lua, 1);
    const struct item *item = check_definition(lua, 2, DEFINE_ITEM);
    if (value_give(running_deal(lua), estate, item, check_count(lua, 3), check_reason(lua, 4)) && item->is_unique)
        push_json(lua, ((struct good *)(estate->goods.data + estate->goods.size))[-1].id);
    else
        lua_pushnil(lua);
    return unless_doomed(lua, 1);
}

/* Takes `count` of what argument `index` names, and passes it on if there is a receiver. */
static int move_goods(lua_State *lua, struct estate *from, struct estate *to, int index) {
    struct transaction *deal = running_deal(lua);
    const struct item *item = is_like_an_id(lua, index) ? NULL : check_definition(lua, index, DEFINE_ITEM);
    int64_t count = check_count(lua, index + 1);
    struct reason sent = check_reason(lua, index + 2), received = sent;
    char dbids[2][24];
    if (to) {
        snprintf(dbids[0], sizeof dbids[0], "%" PRIu64, to->player ? to->player->dbid : 0);
        snprintf(dbids[1], sizeof dbids[1], "%" PRIu64, from->player ? from->player->dbid : 0);
        sent.with = to->player ? dbids[0] : to->holding->key;
        received.with = from->player ? dbids[1] : from->holding->key;
    }
    const struct passage passage = {from, to, sent, received};
    if (item)
        value_pass_any(deal, &passage, item, count);
    else
        value_pass(deal, &passage, unique_at(lua, from, index), count);
    return unless_doomed(lua, 0);
}

static int holder_take(lua_State *lua) {
    return move_goods(lua, check_estate(lua, 1), NULL, 2);
}

static int holder_transfer(lua_State *lua) {
    return move_goods(lua, check_estate(lua, 1), check_estate(lua, 2), 3);
}

static int holder_items(lua_State *lua) {
    const struct estate *estate = check_estate(lua, 1);
    json_t *items = script_keep(lua, json_array());
    EACH (const struct good, good, &estate->goods) {
        if (good->item && good->item->class == ITEM_EXPERIENCE) continue;
        json_t *listed = good_to_json(good);
        if (good_is_bound(good)) json_object_set(listed, "bound", json_true());
        json_array_append_new(items, listed);
    }
    push_json(lua, items);
    return 1;
}

static int holder_set_item_data(lua_State *lua) {
    struct estate *estate = check_estate(lua, 1);
    struct good *good = unique_at(lua, estate, 2);
    json_t *data = check_object(lua, 3);
    check_size(lua, data, FIELDS_BYTES_MAX, "an item's data");
    if (!good) transaction_refuse(running_deal(lua), GH__CODE__CODE_NOT_ENOUGH, "There is no such item.");
    if (good && transaction_touch(running_deal(lua), estate)) json_replace(&good->data, json_incref(data));
    return unless_doomed(lua, 0);
}

const luaL_Reg holder_methods[] = {
    {"count", holder_count},
    {"has", holder_has},
    {"has_room", holder_has_room},
    {"give", holder_give},
    {"take", holder_take},
    {"transfer", holder_transfer},
    {"items", holder_items},
    {"set_item_data", holder_set_item_data},
    {0},
};

static void get_name(lua_State *lua, void *record) {
    lua_pushstring(lua, strchr(((struct record *)record)->holding.key, ':') + 1);
}

void open_records(lua_State *lua) {
    static const struct property properties[] = {{"name", get_name}, {"data", NULL, true, DOCUMENT_RECORD}, {0}};
    define_handle_type(lua, HANDLE_RECORD, properties, holder_methods, NULL);
}
