/* world/game/inbox.h: applies the grants and revocations that wait for this shard's characters
 * (common/functions/inbox.lua).
 *
 * It works in rounds: read the orders, apply them, wait until that is stored. An order's progress is a holding in the
 * character's own write, so the two are stored together or not at all. A grant gives as much as fits, and the rest
 * waits without holding up other orders. A revocation first cancels earlier grants that wait, then takes what is there.
 */
#pragma once
#include "world/shard/shard.h"

struct inbox *inbox_new(struct shard *shard);

/* Once the shard's writes have ended. */
void inbox_free(struct inbox *inbox);

/* A letter says that this character has orders. */
void inbox_ring(struct inbox *inbox, uint64_t dbid);
void inbox_tick(struct inbox *inbox);

/* Tells the cluster what can be granted. */
void inbox_publish_items(const struct inbox *inbox);
