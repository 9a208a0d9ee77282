/* world/script/script.h: a game's Lua, as the rules see it. docs/scripting.md is the same from the other side.
 *
 * A handler runs inside a transaction, within a limit of time and memory. If it fails or refuses, the transaction is
 * doomed, so nothing that it did remains. One that waits, for a player's answer or for a record, commits there, and
 * goes on later in a new transaction. Handlers never nest: what they set off happens after they commit. */
#pragma once
#include "world/game/value/transaction.h"

enum event {
    EVENT_OPEN,
    EVENT_ENTER,
    EVENT_CONNECT,
    EVENT_LEAVE,
    EVENT_MOVE,
    EVENT_STEP,
    EVENT_PORTAL,
    EVENT_LEVEL,
    EVENT_TRADE,
    EVENT_STATS,
    EVENT_UPGRADE,
    EVENT_LETTER,
    EVENT_DAMAGE,
    EVENT_HIT,
    EVENT_SPAWN,
    EVENT_HURT,
    EVENT_DEATH,
    EVENT_TALK,
    EVENT_USE,
    EVENT_ACCEPT,
    EVENT_FINISH,
    EVENT_RUN, /* A message's or a timer's one handler. */
    EVENT_COUNT,
};

struct argument {
    enum {
        ARGUMENT_NONE,
        ARGUMENT_WORLD,
        ARGUMENT_ENTITY,
        ARGUMENT_NUMBER,
        ARGUMENT_TEXT,
        ARGUMENT_JSON,
        ARGUMENT_TILE,
        ARGUMENT_EDITED,
        ARGUMENT_RESULT
    } type;
    union {
        const struct entity *entity; /* These three may be NULL, for nil. */
        const char *text;
        json_t *json;
        int64_t number;
        struct tile tile;
        json_t **edited; /* A table that the handler may change. */
    };
};

#define AS_WORLD \
    { ARGUMENT_WORLD }
#define AS_ENTITY(value) \
    { ARGUMENT_ENTITY, .entity = (value) }
#define AS_NUMBER(value) \
    { ARGUMENT_NUMBER, .number = (value) }
#define AS_TEXT(value) \
    { ARGUMENT_TEXT, .text = (value) }
#define AS_JSON(value) \
    { ARGUMENT_JSON, .json = (value) }
#define AS_TILE(value) \
    { ARGUMENT_TILE, .tile = (value) }
#define AS_EDITED(value) \
    { ARGUMENT_EDITED, .edited = (value) }
#define AS_RESULT \
    { ARGUMENT_RESULT }

/* The handlers of the subject, which may be NULL, run first, then the map's, then the game's. */
struct call {
    enum event event;
    const struct definition *subject;
    struct argument arguments[4];
    int64_t result; /* A handler that returns a number replaces it, for the next one and for the caller. */
    json_t *rung;   /* Of a timer that rings once: what rings it again, should its handler have to be retried. */
};

struct game;
struct script;
struct scene;
struct task;

static inline bool script_wants(const struct content *content, enum event event) {
    return content->hooked >> event & 1;
}

bool script_handles(const struct definition *definition, enum event event);

/* Sets `content->script`, and runs `file`, in the content's folder, which declares the content. */
bool script_load(struct content *content, const char *file, struct problem *problem);
void script_start(struct script *script, struct game *game);
void script_free(struct script *script);

/* Whether any of its files has the word between quotes, in any letter case. */
bool script_quotes(const struct script *script, const char *word);

/* Collects some garbage. */
void script_tick(struct script *script);

/* Runs the handlers inside the caller's transaction; they cannot wait. False if it is then doomed. */
bool script_consult(struct transaction *deal, struct call *call);

/* Runs each handler in a transaction of its own. `actor` may be NULL. */
void script_notify(struct world *world, struct player *actor, struct call *call);

/* Runs the subject's one handler, which sees to the request's reply. */
void script_serve(const struct request *request, struct call *call, const struct entity *speaker);

/* The reply to an Answer, too. */
void script_answer(const struct request *request, uint32_t number, uint32_t choice);

/* Ends the player's dialogue; and also any handler that has yet to reply to its request. */
void script_end_dialogue(struct player *player);
void script_end_errand(struct player *player);

/* Ends the handlers that wait for a record in that scene. */
void script_end_readers(struct script *script, struct scene *scene);
