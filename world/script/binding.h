/* world/script/binding.h: what the files of the Lua binding share.
 *
 * A Lua error leaves a C function by longjmp, so a binding checks its arguments first, holds no memory of its own
 * (script_keep() holds JSON for it), and changes the game only through the running transaction. */
#pragma once
#include "world/game/play/rules.h"
#include "world/game/value/record.h"

#include <lauxlib.h>
#include <lua.h>

enum { MESSAGE_BYTES_MAX = 64 << 10 };

struct handler {
    struct handler *next;
    enum event event;
    struct origin origin;
    int function;          /* In the registry. */
    uint64_t overran_tick; /* It is not run again in a tick in which it used up its time. */
};

enum handle_type { HANDLE_ENTITY, HANDLE_WORLD, HANDLE_RECORD, HANDLE_TYPES };

/* JSON that a handler has as a table. It is written back when the handler ends or waits. */
struct open_document {
    enum document_kind { DOCUMENT_SAVED, DOCUMENT_FIELDS, DOCUMENT_WORLD, DOCUMENT_RECORD, DOCUMENT_ARGUMENT } kind;
    uint64_t owner;
    json_t **argument;
    int table; /* In the registry. */
};

/* One run of one handler. */
struct task {
    struct task *prev, *next;
    struct script *script;
    lua_State *thread;
    int anchor; /* The thread, in the registry. */
    struct handler *handler;
    const struct definition *subject;
    struct call *call; /* Until it first waits. */
    json_t *rung;      /* The call's, until it first asks. */
    bool may_wait;
    struct buffer documents;

    uint64_t scene, actor; /* Handles. */
    uint32_t seq;          /* Of the request that it has yet to reply to, or 0. */
    uint64_t speaker;

    enum { WAITS_FOR_NOTHING, WAITS_FOR_ANSWER, WAITS_FOR_RECORD } waits;
    json_t *question;  /* The text and the choices, or the record's name. */
    uint64_t listener; /* The handle of the player who was last asked. */
    uint32_t number;   /* Of the question. */
    uint64_t reading;  /* Tells this wait for a record from all others. */
    uint32_t openings; /* Of records, since it began or was last answered. */
    uint64_t outcome;  /* The choice, or the record's handle. */
};

struct script {
    lua_State *lua;
    struct content *content;
    struct game *game;     /* NULL while it loads. */
    struct buffer printed; /* While it loads, which may be on another thread. */
    struct buffer sources; /* Of the files that it has run. */
    int caches[HANDLE_TYPES];

    size_t used, used_max, live;
    bool is_capped, is_collecting;
    uint64_t time_max_ns, measure_due_ns, measured_ns, run_ns, tick_ns;
    bool has_overrun;

    struct task *task; /* The one that runs, and its transaction. */
    struct transaction *deal;
    struct task *spare, *readers;
    uint32_t reader_count, chained;
    bool has_broken_chain;
    struct buffer kept;
};

static inline struct script *script_of(lua_State *lua) {
    return *(struct script **)lua_getextraspace(lua);
}

/* state.c */

/* Puts the limits on for a run of `thread`, and takes them off. */
void limits_begin(struct script *script, lua_State *thread);
void limits_end(struct script *script);

/* The innermost line of a script, in a thread that runs or has failed. */
struct origin origin_of(lua_State *thread);

/* The error on top of a thread, starting with a file and a line. */
void describe_error(lua_State *thread, struct problem *problem);

/* Frees it when the run ends. */
json_t *script_keep(lua_State *lua, json_t *json);

/* Raises an error, formatted as by printf. */
_Noreturn void raise_error(lua_State *lua, const char *format, ...) PRINTF_LIKE(2);

/* convert.c */
const char *check_text(lua_State *lua, int index, size_t size_max);
const void *check_definition(lua_State *lua, int index, enum definition_kind kind);
void check_size(lua_State *lua, const json_t *json, size_t size_max, const char *what);

/* Both are kept by script_keep(). A table that is left out is an empty object. */
json_t *to_json(lua_State *lua, int index);
json_t *check_object(lua_State *lua, int index);

void push_json(lua_State *lua, json_t *json);

/* Makes the table on top hold that JSON, keeping the tables inside it where it can. */
void fill_table(lua_State *lua, json_t *json);

/* handles.c */
struct property {
    const char *name;
    void (*get)(lua_State *lua, void *owner);
    bool is_document; /* Then it has no `get`, and can be assigned to. */
    enum document_kind document;
};

/* `methods` is two lists, of which the second may be NULL. */
void define_handle_type(lua_State *lua, enum handle_type type, const struct property *properties,
                        const luaL_Reg *methods, const luaL_Reg *more_methods);
void push_handle(lua_State *lua, enum handle_type type, uint64_t id);
void push_entity(lua_State *lua, const struct entity *entity);

/* Each raises an error outside a handler, and for a handle that is stale or belongs to another world. */
struct transaction *running_deal(lua_State *lua);
struct entity *check_entity(lua_State *lua, int index);
struct player *check_player(lua_State *lua, int index);
struct world *check_world(lua_State *lua, int index);
struct estate *check_estate(lua_State *lua, int index);

/* The open tile at two arguments, x and y. */
struct tile check_tile(lua_State *lua, int index);

/* Ends the handler if its transaction is doomed; otherwise returns `results`. */
int unless_doomed(lua_State *lua, int results);

/* documents.c */
void document_push(lua_State *lua, struct open_document wanted);
void document_assign(lua_State *lua, struct open_document wanted, int index);
void documents_write(lua_State *lua);
void documents_refresh(lua_State *lua);
void documents_close(struct task *task);

/* tasks.c */
int wait_for_answer(lua_State *lua);
int wait_for_record(lua_State *lua);
void tasks_free(struct script *script);

/* declarations.c */
void drop_self(lua_State *lua);

/* In ms, from two arguments, a number and its unit. */
uint32_t check_duration(lua_State *lua, int index);

/* Each sets up a part of the API. */
void open_declarations(lua_State *lua); /* Adds to the table on top. */
void open_worlds(lua_State *lua);       /* Likewise. */
void open_entities(lua_State *lua);
void open_records(lua_State *lua);
extern const luaL_Reg holder_methods[];

/* entities.c: a GameMessage from a name and a table at two arguments. With a NULL player, to the whole world. */
int send_message(lua_State *lua, const struct player *player, int index);
