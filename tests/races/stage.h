/* tests/races/stage.h: a whole cluster in one thread, one step at a time, on a clock of its own.
 *
 * Its actors are the real cores with their real rosters and links, and their calls run in a real Redis. All that passes
 * between them is a cue in one list. A step plays the oldest cue that is due, or a tick if there is none, so a test can
 * stop between any two and do harm. */
#pragma once
#include "common/roster.h"
#include "tests/races/cast.h"
#include "tests/support/child.h"
#include "tests/support/scratch.h"

enum { ACTORS_MAX = 16, STAGE_LEASE_MS = 750 };

struct actor {
    struct stage *stage;
    enum role role;
    struct part part; /* Its core is NULL once it has ended. */
    struct store store, roster_store;
    struct roster roster;
    char address[4];
    uint64_t stalled_until_ms, cut_off_until_ms; /* The second is from Redis alone. */
};

struct stage {
    struct scratch scratch;
    struct child redis_server;
    redisContext *redis;
    struct settings settings;

    struct actor actors[ACTORS_MAX];
    size_t actor_count;
    struct wire *wires;
    struct cue *cues;
    struct puppet *puppets;
    uint64_t now_ms;
    uint32_t first_to_tick; /* Real processes tick in any order. */
    uint32_t redis_delay_ms;
    uint32_t steps; /* Counts those that carry news, and no ticks, pings, beats or upkeep. */

    /* Each harms the next such step, and is then cleared. */
    bool lose_answer, lose_batch, refuse_call;
};

/* Starts a Redis. The game is the folder "game" of the scratch. */
void stage_open(struct stage *stage);
void stage_close(struct stage *stage);

/* Ends every actor and puppet, and empties Redis. */
void stage_clear(struct stage *stage);

struct actor *stage_add(struct stage *stage, enum role role);
struct actor *stage_find(struct stage *stage, const char *id);
void stage_step(struct stage *stage);

static inline bool actor_runs(const struct actor *actor) {
    return actor->part.core && actor->stalled_until_ms <= actor->stage->now_ms;
}

/* What it has sent and what is on its way to it are lost. */
void actor_crash(struct actor *actor);
void actor_break_links(struct actor *actor);

/* Does what a process does before it sleeps. */
void actor_flush(struct actor *actor);

/* As redis_text() of tests/support/cluster.h, but of lists only the first item. */
const char *stage_redis(struct stage *stage, const char *format, ...);
