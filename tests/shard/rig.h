/* tests/shard/rig.h: a shard's core with one world, one gateway and no sockets, for benchmarks and fuzzing. It takes
 * real requests and makes real output. Redis is played by a store that says yes after each tick. */
#pragma once
#include "world/shard/game.h"

struct rig {
    struct store store;
    struct settings settings;
    struct shard *shard;
    struct link link;
    struct buffer calls, frames;
    struct span saved; /* The data that every character is loaded from. */
    uint64_t now_ms;
};

void rig_open(struct rig *rig, const char *game_folder);
void rig_close(struct rig *rig);

/* Each arrives with the next tick. Joining again is a new connection. */
void rig_join(struct rig *rig, uint64_t dbid, const char *map);
void rig_request(struct rig *rig, const struct player *player, uint32_t id, uint32_t seq,
                 const ProtobufCMessage *message);

/* Returns the time that it took, with the reading of its requests and of Redis's answers, in ns. */
uint64_t rig_tick(struct rig *rig);

/* As figures (tests/support/figure.h). It sorts the times. */
void rig_report_ticks(const char *what, uint64_t *times, size_t count, double p99_target_ms);
