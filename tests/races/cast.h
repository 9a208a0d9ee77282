/* tests/races/cast.h: the three real cores, each wired as its main() wires it, but to no socket and no clock. */
#pragma once
#include "common/core.h"
#include "common/settings.h"
#include "common/store.h"
#include "gateway/transport.h"

struct part {
    struct core *core;
    void (*before_sleep)(struct core *core); /* May be NULL. */
    void (*free)(struct core *core);
};

struct part cast_gateway(const struct settings *settings, struct store *store);
struct part cast_holder(const struct settings *settings, struct store *store);
struct part cast_shard(const struct settings *settings, struct store *store, uint64_t seed);

/* A client's socket has reached the gateway. */
void cast_accept(struct core *gateway, struct connection *connection);
bool cast_is_placing(struct core *gateway);

/* The UID of a character's entity on the shard, or 0. */
uint64_t cast_entity_of(struct core *shard, uint64_t dbid);
bool cast_is_empty(struct core *shard);

/* Does to a character that the shard holds what a portal does. */
void cast_travel(struct core *shard, uint64_t dbid, const char *map);
