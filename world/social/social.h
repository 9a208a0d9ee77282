/* world/social/social.h: chat and parties, as the rules see them. The first group of calls belongs in the hooks of
 * world/shard/game.h that have the same names. Parties live in Redis (common/functions/social.lua), with the sessions
 * of their members, so a shard holds only a copy, and nothing needs carrying from world to world. */
#pragma once
#include "world/shard/requests.h"
#include "world/shard/shard.h"

enum { CHAT_BYTES_MAX = 512 };

void social_start(struct shard *shard);
void social_free(struct shard *shard); /* In game_free(), if the game was started. */
void social_tick(struct shard *shard);
const struct route *social_route(uint32_t id);
bool social_mail(struct shard *shard, const char *command, json_t *letter);
void social_player_enter(struct player *player);
void social_player_connect(struct player *player);
void social_player_leave(struct player *player);
void social_player_inspect(const struct player *player, json_t *details);

/* 0 if the player is in none. No two parties ever have the same id. */
uint32_t social_party_id(const struct player *player);

/* To everybody in the cluster. False, and nothing is sent, if the text is not one line of up to CHAT_BYTES_MAX, or too
 * many announcements wait for Redis. */
bool social_announce(struct shard *shard, const char *text, struct problem *problem);
