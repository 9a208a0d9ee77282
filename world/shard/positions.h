/* world/shard/positions.h: saves where walking players are, every few seconds. Nothing waits for it. */
#pragma once
#include "world/shard/shard.h"

void positions_note(struct player *player);
void positions_forget(struct player *player);
void positions_tick(struct shard *shard);
