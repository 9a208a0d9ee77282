/* world/shard/handover.h: moves a world whole to another shard, for a drain or a rebalance.
 *
 * The world freezes, and its writes settle. One Redis function then stores its snapshot under the world's next epoch,
 * and routes every session to the new shard under the character's next epoch. The gateways are told that route, join
 * there, and send again the requests that were not taken. The new shard adopts the snapshot as it opens the world. */
#pragma once
#include "world/shard/shard.h"

/* The world must be open. `letter`, if there is one, may name the shard in "to", and is answered at the end. */
void handover_begin(struct world *world, json_t *letter);

/* On the new shard: brings in the players for whom no gateway will ask. `snapshot` may be NULL. */
void handover_arrive(struct world *world, const json_t *snapshot);

/* Goes on with a freezing world once nothing of it waits for Redis. */
void handover_continue(struct world *world);
