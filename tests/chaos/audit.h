/* tests/chaos/audit.h: compares what clients were told with what Redis has.
 *
 * A character's lines in Redis's ledger, added up one by one, are all the states that it was ever stored in. So:
 *
 *   - Each state that a client was told must be among them, in the same order. One that was told and then lost is not.
 *   - The last must be what the character now holds, so nothing came or went without a line.
 *   - What trades gave must equal what they took, and no unique item may ever have two owners. */
#pragma once
#include "deploy/bots/belongings.h"

#include <hiredis/hiredis.h>

struct audit_counts {
    uint64_t characters, told, lines, trade_lines, unique_items;
};

struct audit *audit_new(void);
void audit_free(struct audit *audit);

/* The next that a character's client was told, as the digest of its belongings. */
void audit_told(struct audit *audit, uint64_t dbid, uint64_t digest);

/* What the character holds now, when nothing changes any more. */
void audit_holds(struct audit *audit, uint64_t dbid, const struct belongings *belongings);

/* Call it once. The problem is the first that it found. */
bool audit_judge(struct audit *audit, redisContext *redis, struct problem *problem);
struct audit_counts audit_counts(const struct audit *audit);

/* With nobody online: whether no key of a session, a world, a party or a process that has gone is left. */
bool audit_finds_no_leftovers(redisContext *redis, struct problem *problem);
