/* world/game/value/record.h: shared records, such as a guild bank: estates that belong to no character.
 *
 * Any shard may hold a copy. It is read afresh whenever a script opens it, and its version guards every write, so of
 * two shards that change it at once, one is refused, along with the characters in that write. */
#pragma once
#include "world/game/value/estate.h"
#include "world/shard/commit.h"

enum { RECORD_NAME_MAX = 128 };

struct game;

struct record {
    struct holding holding;
    struct estate estate;
    struct game *game;
    uint64_t handle, used_ms;
    uint32_t readers;
    bool is_sound; /* False until it has been read, and if what Redis has cannot be. */
    UT_hash_handle hh;
};

/* `opened` runs later, with the record and `key`. */
void record_open(struct game *game, const char *name, void (*opened)(struct record *record, uint64_t key),
                 uint64_t key);

/* NULL if it was let go, or is not sound. */
struct record *record_find(struct game *game, uint64_t handle);

/* Lets go of those that have not been used for a while. */
void records_sweep(struct game *game);
void records_free(struct game *game);
