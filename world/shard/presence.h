/* world/shard/presence.h: how a player comes to a shard, changes connection, and goes.
 *
 *   Join --> WAITING --its writes settle--> ATTACHING --Redis answers--> LIVE --Leave--> NONE, for the grace period
 *               ^                                       (loads once)       |                |
 *               `---------------- a Join with a newer connection ----------'----------------'
 *
 *   any departure: leave the world --> writes settle --> `release` in Redis --> tell the gateway --> freed
 *
 * A player has at most one call to Redis under way, so its calls cannot overtake each other. */
#pragma once
#include "cluster.pb-c.h"
#include "world/shard/shard.h"

void presence_join(struct world *world, struct gateway *gateway, const Cluster__Join *join);

/* A player whose connection was down when its world moved here. It gets a new grace period. */
void presence_adopt(struct world *world, const Cluster__Route *route);

/* The connection has gone. */
void presence_disconnect(struct player *player);

/* Notes that the player is to go, unless it is going already. presence_tick() does the rest. */
bool presence_depart(struct player *player, enum departure_kind kind);

/* Starts the departures that were noted, and ends the grace periods that are over. */
void presence_tick(struct shard *shard);

/* Whether it waits for nothing and is not leaving. */
bool presence_is_at_rest(const struct player *player);

/* What a player takes along to its next world that is not saved: its walk, and the game's own. */
void presence_carry(struct player *player, struct buffer *carried);

/* Frees a player whose writes have settled, telling nobody. */
void presence_forget(struct player *player);
