/* world/game/game.c: a game that is maps alone: any may be entered, and players only walk. */
#include "world/shard/game.h"

#include "world/map/tiled.h"
#include "world/shard/walk.h"
#include "world/social/social.h"

#include <dirent.h>
#include <errno.h>

struct named_map {
    char *name;
    struct map *map;
};

struct game {
    struct named_map *maps;
    size_t map_count;
    struct shard *shard; /* NULL until it is started. */
};

static int is_map_file(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return dot && entry->d_name[0] != '.' &&
           (strcasecmp(dot, ".tmx") == 0 || strcasecmp(dot, ".tmj") == 0 || strcasecmp(dot, ".json") == 0);
}

static bool add_map(struct game *game, const char *folder, const char *file, struct problem *problem) {
    char *path = text_format("%s/%s", folder, file);
    struct map *map = tiled_load(path, problem);
    free(path);
    if (!map) return false;
    game->maps[game->map_count++] = (struct named_map){must(strndup(file, (size_t)(strrchr(file, '.') - file))), map};
    return map->blocked_count < (uint32_t)map->width * map->height || fail(problem, "%s: no tile is open", map->path);
}

struct game *game_load(const char *folder, struct problem *problem) {
    char *maps = text_format("%s/maps", folder);
    struct dirent **files = NULL;
    int count = scandir(maps, &files, is_map_file, alphasort);
    bool loaded = count > 0 || fail(problem, "%s: %s", maps, count ? strerror(errno) : "no map is in it");
    struct game *game = NEW(struct game);
    game->maps = NEW_ARRAY(struct named_map, MAX(count, 0));
    for (int i = 0; i < count; i++) {
        loaded = loaded && add_map(game, maps, files[i]->d_name, problem);
        free(files[i]);
    }
    free(files);
    free(maps);
    if (loaded) return game;
    game_free(game);
    return NULL;
}

void game_free(struct game *game) {
    if (game->shard) social_free(game->shard);
    for (size_t i = 0; i < game->map_count; i++) {
        free(game->maps[i].name);
        map_free(game->maps[i].map);
    }
    free(game->maps);
    free(game);
}

void game_describe(const struct game *game, struct arguments *manifest) {
    argument_text(manifest, game->maps[0].name);
    for (size_t i = 0; i < game->map_count; i++) {
        argument_text(manifest, game->maps[i].name);
        argument_text(manifest, "{\"entry\":true,\"tables\":true,\"private\":false,\"capacity\":0}");
    }
}

const struct map *game_map(const struct game *game, const char *name) {
    for (size_t i = 0; i < game->map_count; i++)
        if (strcmp(game->maps[i].name, name) == 0) return game->maps[i].map;
    return NULL;
}

bool game_character_load(struct player *player, const char *data, size_t size, struct problem *problem UNUSED) {
    free(player->character);
    player->character = must(strndup(data, size));
    return true;
}

void game_character_save(const struct player *player, struct buffer *data) {
    buffer_append(data, player->character, strlen(player->character));
}

void game_character_free(struct player *player) {
    free(player->character);
}

struct tile game_spawn_tile(struct player *player) {
    return map_random_open(player->world->map, &player->world->shard->random);
}

void game_player_enter(struct player *player, json_t *carried UNUSED) {
    Gh__Look look = GH__LOOK__INIT;
    look.name = player->name;
    entity_set_look(player->entity, &look);
    social_player_enter(player);
}

void game_step(struct entity *entity, struct tile to) {
    walk_put(entity, to);
}

bool game_may_walk(struct player *player UNUSED, uint32_t seq UNUSED, struct tile goal UNUSED) {
    return true;
}

const struct route *game_route(uint32_t id) {
    return social_route(id);
}

bool game_mail(struct shard *shard, const char *command, json_t *letter) {
    return social_mail(shard, command, letter);
}

bool game_world_is_settled(const struct world *world UNUSED) {
    return true;
}

void game_start(struct shard *shard) {
    shard->game->shard = shard;
    social_start(shard);
}

void game_tick(struct shard *shard) {
    social_tick(shard);
}

void game_player_connect(struct player *player) {
    social_player_connect(player);
}

void game_player_leave(struct player *player) {
    social_player_leave(player);
}

void game_player_inspect(const struct player *player, json_t *details) {
    social_player_inspect(player, details);
}

void game_world_open(struct world *world UNUSED, json_t *snapshot UNUSED) {}
void game_world_tick(struct world *world UNUSED) {}
void game_world_freeze(struct world *world UNUSED) {}
void game_world_save(struct world *world UNUSED, json_t *snapshot UNUSED) {}
void game_world_close(struct world *world UNUSED) {}
void game_player_disconnect(struct player *player UNUSED) {}
void game_player_carry(struct player *player UNUSED, json_t *carried UNUSED) {}
void game_wake(struct entity *entity UNUSED) {}
