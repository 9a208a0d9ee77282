/* common/store.h: Redis as a core sees it: calls to the functions in common/functions/.
 *
 * A call is repeated until Redis answers it, through any outage, so every function is written to be run twice. Calls
 * may finish in any order. An answer is a flat list of names and values, of which "result" is "ok" on success. */
#pragma once
#include "common/base.h"
#include "proto/buffer.h"

#include <hiredis/hiredis.h>
#include <jansson.h>

/* A zeroed list is empty. */
struct arguments {
    struct buffer encoded;
    uint32_t count;
};

void argument_bytes(struct arguments *arguments, const void *bytes, size_t size);
void argument_text(struct arguments *arguments, const char *text);
void argument_number(struct arguments *arguments, uint64_t number);
void argument_json(struct arguments *arguments, const json_t *json);

/* The answer dies when this returns. `key` is for a UID or the like, to find what may have gone in the meantime. */
typedef void store_answered(void *context, uint64_t key, const redisReply *answer);

struct store {
    /* Empties `arguments`. `answered` may be NULL, and never runs before this returns. */
    void (*call)(struct store *store, const char *function, struct arguments *arguments, store_answered *answered,
                 void *context, uint64_t key);
    size_t waiting;          /* Calls without an answer yet: callers keep their own share of these bounded. */
    uint64_t answer_took_us; /* While `answered` runs: how long that call took, with all of its repeats. */
};

/* A missing field reads as NULL, "" or 0, and so does every field of an error. */
const redisReply *answer_field(const redisReply *answer, const char *name);
const char *answer_text(const redisReply *answer, const char *name);
uint64_t answer_number(const redisReply *answer, const char *name);
bool answer_is(const redisReply *answer, const char *result);
uint64_t reply_number(const redisReply *reply);

/* For whoever talks to Redis itself: the FUNCTION LOAD command, and the FCALL of one function, which empties
 * `arguments`. The functions' names carry a hash of their source, so that two versions can run side by side. */
void store_format_load(struct buffer *command);
void store_format_call(struct buffer *command, const char *prefix, const char *function, struct arguments *arguments);
