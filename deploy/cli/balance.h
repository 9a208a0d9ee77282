/* deploy/cli/balance.h: chooses which worlds to move so that shards carry alike. A move pauses a world, so none is
 * planned twice or for a small gain. Owns nothing, and does no I/O. */
#pragma once
#include "common/base.h"

struct balance_world {
    uint64_t players;
    size_t shard; /* An index into the shards' tick times. */
    size_t to;    /* Filled in: the same as `shard` if it stays. */
};

/* `tick_us` is how long a tick takes on each shard, as measured. */
void balance_plan(struct balance_world *worlds, size_t world_count, const uint64_t *tick_us, size_t shard_count);
