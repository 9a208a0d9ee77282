/* world/game/play/scene.h: what the rules keep for a shard (the game), a world (its scene) and an entity (its body).
 *
 * A tick costs only the bodies that asked for it: each names the tick at which it next thinks, and one that nobody
 * sees and nothing affects names none. Removal and the telling of changes wait for the end of the tick, so a pointer to
 * an entity is good through any rule or script that runs meanwhile. In a game of maps alone there are no bodies. */
#pragma once
#include "common/log.h"
#include "world/game/value/transaction.h"
#include "world/shard/shard.h"

enum { WHEEL_TICKS = 32, FIELDS_BYTES_MAX = 1024, ALARMS_MAX = 10000 };

struct game {
    struct shard *shard; /* NULL until it is started. */
    struct content *content;
    struct reload *reload;
    struct inbox *inbox;
    uint32_t published_as; /* The shard's number when it last published its terrain. */
    uint64_t minted, readings, ticks, script_failures;
    uint32_t depth; /* Of transactions whose actions are running. */
    struct uid_array scenes, record_handles;
    struct record *records;
    struct opening *openings;
    struct uid_list gathered; /* Scratch, for a search that calls nothing. */
};

/* A script's timer, or a monster's return. */
struct alarm {
    uint64_t due_ms, order;
    const struct timer *timer;
    const struct spawner *spawner;
    json_t *data;
};

struct scene {
    struct world *world;
    uint64_t handle; /* In the game's `scenes`. */
    const struct place *place;
    struct place *ruin; /* Stands in for a map that a reload has removed, while its players leave. */
    json_t *data;       /* The script's. */

    struct uid_list *wheel; /* WHEEL_TICKS lists of who thinks when; NULL until somebody does. */
    struct uid_list touched;
    struct buffer alarms; /* A heap. */
    uint64_t alarms_set;
    uint32_t script_alarms, timers_starting;
    json_t *cancelling; /* For a timer's key, how many transactions that cancel it have yet to be decided. */
    uint32_t ground_count, trade_revision;
    uint32_t reading_tasks; /* Handlers that wait for a record. */
    struct outbox outbox;

    uint32_t awaited; /* Players who were here on the last shard, and have yet to follow. */
    uint64_t awaited_until_ms;
};

/* Timers and the game's own messages wait meanwhile, so that they do not take those players for gone. */
static inline bool scene_awaits_players(const struct scene *scene) {
    return scene->awaited && scene->world->shard->now_ms < scene->awaited_until_ms;
}

enum touch {
    TOUCH_LOOK = 1,
    TOUCH_VITALS = 2,
    TOUCH_STATS = 4,
    TOUCH_PUT_BACK = 8, /* A write of its character was refused. */
    TOUCH_GONE = 16,
};

struct body {
    Gh__Kind kind;
    uint8_t touches;
    bool is_scripted; /* A script made it, not the map. */
    uint32_t due_tick;
    const struct definition *is; /* Its monster, NPC or item, or where a portal leads; otherwise NULL. */
    json_t *fields;              /* The script's, which viewers see. */

    uint32_t health, mana, level;
    uint64_t fought_ms, next_blow_ms;
    struct buffer effects, cooldowns;
    struct cast {
        const struct skill *skill; /* NULL unless it is casting. */
        uint64_t target, due_ms;
        struct tile at;
    } cast;
    struct stats stats; /* With all that it wears and suffers. */

    union {
        struct hero {
            uint64_t pet, mount, invited, next_invite_ms, next_recovery_ms;
            struct trade *trade;
            struct task *dialogue, *errand; /* Handlers that wait for its answer, and for a record in its name. */
            struct buffer offered;          /* Keys of quests. */
        } hero;
        struct beast { /* An NPC has a home too. */
            const struct spawner *spawner;
            struct tile home, chased;
            bool is_returning;
            uint64_t foe, first_foe; /* Dbids, which stay the same in a move between shards. */
            uint64_t foe_handle;     /* A short cut to the same. */
            uint64_t patient_until_ms;
        } beast;
        struct companion {
            uint64_t owner, foe;
        } companion;
        struct heap {
            struct good good;
            uint64_t until_ms;
        } heap;
        struct sign { /* A portal's or a prop's. */
            json_t *name, *sprite;
        } sign;
    };
};

static inline struct game *game_of(const struct world *world) {
    return world->shard->game;
}

static inline const struct content *content_of(const struct world *world) {
    return world->shard->game->content;
}

static inline const struct place *place_of(const struct world *world) {
    return ((const struct scene *)world->scene)->place;
}

static inline struct body *body_of(const struct entity *entity) {
    return entity->body;
}

static inline uint64_t now_of(const struct entity *entity) {
    return entity->world->shard->now_ms;
}

static inline uint64_t ms_until(const struct world *world, uint64_t due_ms) {
    return due_ms - MIN(due_ms, world->shard->now_ms);
}

/* Along the longer axis: a diagonal neighbour is 1 away. */
static inline uint32_t tiles_between(struct tile a, struct tile b) {
    return (uint32_t)MAX(abs(a.x - b.x), abs(a.y - b.y));
}

/* game.c: makes it the content of a game that has its shard. */
void game_adopt(struct game *game, struct content *content);

/* body.c */

/* NULL if the shard is full. */
struct entity *body_spawn(struct world *world, Gh__Kind kind, const struct definition *is, struct tile at);
void body_attach(struct entity *entity, Gh__Kind kind, const struct definition *is);

/* NULL for a stale UID, and for a body that is to go. */
struct entity *body_find(const struct world *world, uint64_t uid);

/* As body_find(), for a request: it must be of that kind, within reach of the actor. If not, the deal is doomed. */
struct entity *body_reach(struct transaction *deal, uint64_t uid, Gh__Kind kind, uint32_t reach);

void body_touch(struct entity *entity, enum touch touch);
void body_remove(struct entity *entity);
void body_free(struct entity *entity);

/* It thinks then at the latest. */
void body_think_at(struct entity *entity, uint64_t due_ms);

const char *body_name(const struct entity *entity);
void body_event(const struct entity *at, Gh__EventKind kind, const struct entity *source, uint32_t amount,
                const char *text);
void body_show(struct entity *entity);

/* scene.c */
void scene_tick(struct scene *scene);

/* Removes what is to go, and tells what has changed. */
void scene_sweep(struct scene *scene);

/* Removes every entity but the players', and every alarm. */
void scene_clear(struct scene *scene);

/* alarms.c. Setting one takes over its data. With a NULL timer, all are cancelled. */
void alarm_set(struct scene *scene, struct alarm alarm);
void alarms_cancel(struct scene *scene, const struct timer *timer);
void alarms_ring(struct scene *scene);

/* Both take effect once the transaction is stored; until then, no timer that it cancels rings. */
void timer_start(struct transaction *deal, const struct timer *timer, uint32_t ms, json_t *data);
void timer_cancel(struct transaction *deal, const struct timer *timer);

/* `rung` is that of the call (world/script/script.h) which came to nothing. */
void timer_ring_again(struct world *world, const json_t *rung);

/* snapshot.c: a scene without its players, with no UID, pointer or reading of the clock in it. Filling adds whatever
 * the map has that the snapshot, which may be NULL, lacks, and leaves out what the game no longer defines. */
void scene_save(const struct scene *scene, json_t *snapshot);
void scene_fill(struct scene *scene, json_t *snapshot);

/* reload.c */
void reload_begin(struct game *game, json_t *letter);
void reload_tick(struct game *game);
void reload_free(struct game *game);
void ruin_free(struct scene *scene);
