/* world/shard/output.h: what a shard says to gateways about their sessions (proto/batch.h, proto/cluster.proto). */
#pragma once
#include "cluster.pb-c.h"
#include "world/shard/shard.h"

/* Ends a world's tick: one message to each gateway that has somebody with news there. */
void output_tick(struct world *world);

/* The player's replies are not to wait for the next tick: they go with the next output_flush(). */
void output_hurry(struct player *player);
void output_flush(struct shard *shard);

void output_welcome(struct player *player, uint32_t stored);

/* Both end a ticket. `player` is whoever is bound to it, and may be NULL. `route` is where to join next, if known. */
void output_released(struct gateway *gateway, uint64_t ticket, const struct player *player, Cluster__Route *route);
void output_closed(struct gateway *gateway, uint64_t ticket, const struct player *player, Gh__Code code,
                   const char *message);
