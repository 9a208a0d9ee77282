/* tests/races/race.h: plays a scene again and again, with each kind of harm before each of its steps. Unless
 * RACES_ALL is set, each kind takes only every third step.
 *
 * After every play, all puppets must be playing again, on the one shard that Redis names, with every request's fate
 * known; the audit (tests/chaos/audit.h) must be clean; and when they have logged out, no key may be left over. */
#pragma once
#include "tests/races/puppet.h"

/* A message in one expression. */
#define MESSAGE(Type, type, ...) (&(Type){PROTOBUF_C_MESSAGE_INIT(&type##__descriptor), __VA_ARGS__}.base)
#define PUPPET(stage, ...) puppet_new(stage, &(Gh__Login){PROTOBUF_C_MESSAGE_INIT(&gh__login__descriptor), __VA_ARGS__})

/* The cluster has two gateways, a login process and two shards. */
struct race {
    struct stage stage;
    struct puppet *mira, *bo;
    struct actor *origin; /* The shard that mira starts on, if she is there before the scene. */
    const struct fate *fates[4];
    ProtobufCBinaryData item_id;
    const char *harm;   /* With its step, for messages. */
    bool was_gentle;    /* The harm only delayed things, so the scene must end as it does without any. */
    bool spared_ground; /* It cost no shard its worlds. */
};

struct scene {
    void (*write_game)(struct race *race);
    void (*prepare)(struct race *race);             /* Unharmed. May be NULL. */
    void (*play)(struct race *race, uint32_t tick); /* At the start, with 0, and after each tick. */
    void (*check)(struct race *race);               /* When all has come to rest. */
};

void race_through(const struct scene *scene);

/* For a test that directs one race by itself. Setting up starts from an empty cluster each time. */
struct race *race_open(const struct scene *scene);
void race_set_up(struct race *race, const struct scene *scene);
void race_pass(struct race *race, uint32_t ms);
void race_rest(struct race *race);
void race_close(struct race *race);

#define EXPECT(race, condition) \
    if (!(condition)) ck_abort_msg("%s: %s", (race)->harm, #condition)

/* Steps until the condition holds, for a minute of the stage's time at most. */
#define UNTIL(race, condition)                                                                       \
    for (uint64_t until_ms = (race)->stage.now_ms + 60000; !(condition); stage_step(&(race)->stage)) \
        if ((race)->stage.now_ms > until_ms) ck_abort_msg("%s: never came: %s", (race)->harm, #condition)

/* Returns when it is playing and sees itself. */
struct puppet *race_await(struct race *race, struct puppet *puppet);

/* Sends, and returns the code of the reply, which is 0 unless that is an Error. */
Gh__Code race_ask(struct race *race, struct puppet *puppet, const ProtobufCMessage *request);

/* NULL if the shard that Redis names has ended. */
struct actor *race_shard_of(struct race *race, const struct puppet *puppet);
void race_write_map(struct race *race, const char *name, const char *objects);
