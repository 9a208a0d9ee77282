/* world/shard/game.h: all that a shard asks of the rules. world/game/ answers it.
 *
 * The rules reach back through entity.h, walk.h, view.h, player.h and commit.h. They keep UIDs and players' handles,
 * never pointers, across a tick. They change value only in a world that is WORLD_OPEN. */
#pragma once
#include "world/shard/requests.h"
#include "world/shard/shard.h"

/* NULL if the folder holds no valid game. */
struct game *game_load(const char *folder, struct problem *problem);
void game_start(struct shard *shard);
void game_free(struct game *game);

/* The manifest: the entry map, the oldest client version, then each map's name and, as JSON,
 * {"entry", "tables", "private", "capacity", ...}. */
void game_describe(const struct game *game, struct arguments *manifest);

/* NULL if there is none. It lasts until the game calls world_change_map() on the worlds that use it. */
const struct map *game_map(const struct game *game, const char *name);

/* NULL if the game has no such request. */
const struct route *game_route(uint32_t id);

/* Once a tick, after the worlds have played. */
void game_tick(struct shard *shard);

/* Adds the game's own figures (common/core.h). */
void game_report(const struct game *game, json_t *figures);

/* False if the game has no such command. */
bool game_mail(struct shard *shard, const char *command, json_t *letter);

/* `snapshot` is what game_world_save() made on another shard, or NULL for a new world. */
void game_world_open(struct world *world, json_t *snapshot);
void game_world_tick(struct world *world);

/* The world is about to move: end dialogues and trades. It may also open again instead. */
void game_world_freeze(struct world *world);

/* Whether nothing of the world's own, such as an item on its way to or from the ground, waits for Redis. */
bool game_world_is_settled(const struct world *world);
void game_world_save(struct world *world, json_t *snapshot);

/* Its players have gone. Entities that are left are removed afterwards; their bodies are the game's to free. */
void game_world_close(struct world *world);

/* Sets `player->character`; `data` is empty for a new one. On false nothing has changed. It is also called on a loaded
 * character, to put it back after a refused write, and must then mark nothing as changed. */
bool game_character_load(struct player *player, const char *data, size_t size, struct problem *problem);
void game_character_save(const struct player *player, struct buffer *data);
void game_character_free(struct player *player);

/* For a player with no saved tile on this map. */
struct tile game_spawn_tile(struct player *player);

/* The player has an entity. `carried` is what game_player_carry() added to in its last world, or NULL. */
void game_player_enter(struct player *player, json_t *carried);

/* A client has had its Welcome, and needs the character's state. */
void game_player_connect(struct player *player);

/* Whatever the old connection asked and has not changed yet must now never happen. */
void game_player_disconnect(struct player *player);
void game_player_carry(struct player *player, json_t *carried);

/* The entity is about to go. Changes made here are still stored, unless the world is WORLD_LEAVING, when the character
 * must be left as it is. Nothing may change the character afterwards. */
void game_player_leave(struct player *player);
void game_player_inspect(const struct player *player, json_t *details);

/* If not, it has refused the request. */
bool game_may_walk(struct player *player, uint32_t seq, struct tile goal);

/* A step is due: call walk_put(), or walk_stop() to forbid it. */
void game_step(struct entity *entity, struct tile to);

/* See struct view. */
void game_wake(struct entity *entity);
