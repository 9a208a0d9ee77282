/* tests/chaos/crowd.h: play bots on a test's cluster, and the audit of what they were told (audit.h). */
#pragma once
#include "tests/chaos/audit.h"
#include "tests/support/player.h"

#include <jansson.h>

struct crowd {
    struct command command;
    const char *ledger, *ca_file;
};

struct crowd_options {
    const char *address; /* By default every gateway of the cluster. */
    const char *ca_file; /* Turns TLS on. */
    uint32_t bots, seed;
    bool resumes; /* Otherwise a lost connection fails the test. */
};

/* Makes the game of a prepared cluster the demo, except that everybody starts with unique items to lose. */
void crowd_write_game(struct cluster *cluster);

/* Returns when all are in, and value has begun to change hands. They play until crowd_stop(). */
struct crowd crowd_start(struct cluster *cluster, struct crowd_options options);

/* Returns their report, which the caller frees. They must have passed. */
json_t *crowd_stop(struct crowd *crowd);

/* Logs every bot's character in, and compares. Then nothing of any session may be left. */
struct audit_counts crowd_audit(const struct crowd *crowd, const char *address);

/* Returns when the ledger has grown by so many lines. */
void crowd_await_lines(struct cluster *cluster, long long count);

/* All that a player's client has been told that it owns. The caller frees it. */
struct belongings belongings_of(const struct player *player);

uint32_t number_from_environment(const char *name, uint32_t fallback);
