/* player.saved, entity.fields, world.data and record.data. The truth is JSON, outside Lua. A handler gets a plain table
 * made from it, and what it leaves there goes back through its transaction, so a failure leaves no trace. */
#include "world/script/binding.h"

struct home {
    json_t **slot; /* NULL if its owner has gone. */
    struct estate *estate;
    struct entity *shown;
};

static struct home home_of(lua_State *lua, const struct open_document *document) {
    struct world *world = running_deal(lua)->world;
    if (document->kind == DOCUMENT_ARGUMENT) return (struct home){document->argument};
    if (document->kind == DOCUMENT_WORLD) return (struct home){&((struct scene *)world->scene)->data};
    if (document->kind == DOCUMENT_RECORD) {
        struct record *record = record_find(game_of(world), document->owner);
        return record ? (struct home){&record->estate.data, &record->estate} : (struct home){0};
    }
    struct entity *entity = body_find(world, document->owner);
    if (!entity) return (struct home){0};
    if (document->kind == DOCUMENT_FIELDS) return (struct home){&body_of(entity)->fields, NULL, entity};
    return (struct home){&estate_of(entity->player)->data, estate_of(entity->player)};
}

static struct open_document *open_document(lua_State *lua, struct open_document wanted) {
    struct buffer *documents = &script_of(lua)->task->documents;
    EACH (struct open_document, document, documents)
        if (document->kind == wanted.kind && document->owner == wanted.owner) return document;
    lua_newtable(lua);
    fill_table(lua, *home_of(lua, &wanted).slot);
    wanted.table = luaL_ref(lua, LUA_REGISTRYINDEX);
    return memcpy(buffer_extend(documents, sizeof wanted), &wanted, sizeof wanted);
}

void document_push(lua_State *lua, struct open_document wanted) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, open_document(lua, wanted)->table);
}

void document_assign(lua_State *lua, struct open_document wanted, int index) {
    int table = open_document(lua, wanted)->table;
    lua_pushvalue(lua, index);
    lua_rawseti(lua, LUA_REGISTRYINDEX, table);
}

static void write_document(lua_State *lua, const struct open_document *document) {
    static const char *const names[] = {"player.saved", "entity.fields", "world.data", "record.data", "the table"};
    struct transaction *deal = running_deal(lua);
    struct home home = home_of(lua, document);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, document->table);
    json_t *json = check_object(lua, -1);
    lua_pop(lua, 1);
    if (!home.slot) {
        if (json_object_size(json) && document->kind == DOCUMENT_RECORD)
            raise_error(lua, "that record is not open any more");
        if (json_object_size(json) && document->kind == DOCUMENT_SAVED)
            raise_error(lua, "player.saved cannot be changed: that player left while the handler waited");
        return;
    }
    if (*home.slot ? json_equal(*home.slot, json) : !json_object_size(json)) return;
    check_size(lua, json, home.shown ? FIELDS_BYTES_MAX : DOCUMENT_BYTES_MAX, names[document->kind]);
    if (home.shown) body_touch(home.shown, TOUCH_LOOK);
    if (!home.estate && document->kind != DOCUMENT_ARGUMENT)
        transaction_replace(deal, home.slot, json_incref(json));
    else if (!home.estate || transaction_touch(deal, home.estate))
        json_replace(home.slot, json_incref(json));
}

void documents_write(lua_State *lua) {
    EACH (const struct open_document, document, &script_of(lua)->task->documents) write_document(lua, document);
}

/* In place, so that a table which the handler took before it waited is still the right one. */
void documents_refresh(lua_State *lua) {
    EACH (const struct open_document, document, &script_of(lua)->task->documents) {
        struct home home = home_of(lua, document);
        if (home.slot && document->kind == DOCUMENT_RECORD) transaction_touch(running_deal(lua), home.estate);
        lua_rawgeti(lua, LUA_REGISTRYINDEX, document->table);
        fill_table(lua, home.slot ? *home.slot : NULL);
        lua_pop(lua, 1);
    }
}

void documents_close(struct task *task) {
    EACH (const struct open_document, document, &task->documents)
        luaL_unref(task->script->lua, LUA_REGISTRYINDEX, document->table);
    task->documents.size = 0;
}
