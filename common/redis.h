/* common/redis.h: one connection to Redis on a libuv loop, as a store (common/store.h) or as a subscriber.
 * It never blocks, and reconnects by itself for as long as it takes. */
#pragma once
#include "common/redis_address.h"
#include "common/store.h"

#include <uv.h>

struct redis_options {
    const struct redis_address *address;
    bool quiet;           /* Another connection of the process logs outages. */
    bool must_be_durable; /* Use no Redis whose settings could lose a confirmed write. */
    void *context;
    void (*connected)(void *context);                  /* Each time. May be NULL, as may the next two. */
    void (*refused)(void *context, const char *cause); /* A wrong password or setting, which waiting will not mend. */
    void (*message)(void *context, const char *bytes, size_t size);
};

struct redis;
struct redis *redis_open(uv_loop_t *loop, const struct redis_options *options);
struct store *redis_store(struct redis *redis);
bool redis_is_connected(const struct redis *redis);

/* Makes this a subscriber to PREFIX mail:NAME, until it next connects. Call it from `connected`. */
void redis_subscribe(struct redis *redis, const char *name);

/* Calls without an answer get none. The memory goes once the loop has run. */
void redis_close(struct redis *redis);
