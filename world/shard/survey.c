#include "world/shard/survey.h"

enum {
    WALLS_SIDE_MAX = 256,
    SHOWN_MAX = 1000,     /* Of players, and of others. */
    EXAMINED_MAX = 20000, /* Entities, in the search for those others. */
    BLOCK_REACH = 8,      /* The map is searched in blocks, */
    BLOCK_SIDE = 2 * BLOCK_REACH + 1,
    BLOCK_STRIDE = 7919, /* in an order that scatters: a prime above any count of columns or rows. */
};

static json_t *walls_of(const struct map *map, uint32_t scale) {
    json_t *rows = json_array();
    for (uint32_t y = 0; y < map->height; y += scale) {
        char row[WALLS_SIDE_MAX];
        size_t size = 0;
        for (uint32_t x = 0; x < map->width; x += scale) row[size++] = map_is_open(map, x, y) ? '.' : '#';
        json_array_append_new(rows, json_stringn_nocheck(row, size));
    }
    return rows;
}

static json_t *players_of(const struct world *world) {
    json_t *players = json_array();
    for (uint32_t i = 0; i < world->player_count; i += howmany(world->player_count, SHOWN_MAX)) {
        const struct player *player = world->players[i];
        if (player->entity)
            json_array_append_new(players,
                                  json_pack("[iis]", player->entity->at.x, player->entity->at.y, player->name));
    }
    return players;
}

static json_t *others_of(const struct world *world) {
    struct shard *shard = world->shard;
    uint32_t columns = howmany(world->map->width, BLOCK_SIDE);
    uint32_t blocks = columns * howmany(world->map->height, BLOCK_SIDE), examined = 0;
    json_t *others = json_array();
    struct uid_list found = {0};
    for (uint32_t i = 0; i < blocks && examined < EXAMINED_MAX && json_array_size(others) < SHOWN_MAX; i++) {
        uint32_t block = i * BLOCK_STRIDE % blocks;
        struct tile centre = {(uint16_t)(block % columns * BLOCK_SIDE + BLOCK_REACH),
                              (uint16_t)(block / columns * BLOCK_SIDE + BLOCK_REACH)};
        view_gather(&world->view, centre, BLOCK_REACH, false, &found);
        examined += found.count;
        for (uint32_t j = 0; j < found.count && json_array_size(others) < SHOWN_MAX; j++) {
            const struct entity *entity = entity_find(world, found.uids[j]);
            if (entity->player) continue;
            const Gh__Entity *seen =
                arena_decode(&shard->arena, &gh__entity__descriptor, entity->look, entity->look_size);
            json_array_append_new(others, json_pack("[iii]", entity->at.x, entity->at.y,
                                                    seen && seen->look ? seen->look->kind : GH__KIND__KIND_PROP));
        }
    }
    uid_list_free(&found);
    return others;
}

json_t *survey_world(const struct world *world, bool with_walls) {
    const struct map *map = world->map;
    uint32_t scale = howmany(MAX(map->width, map->height), WALLS_SIDE_MAX);
    json_t *others = others_of(world);
    bool sampled = world->player_count > SHOWN_MAX || json_array_size(others) == SHOWN_MAX;
    return json_pack("{sssisisisisbsososo*}", "map", world->map_name, "width", map->width, "height", map->height,
                     "scale", scale, "player_count", world->player_count, "sampled", sampled, "players",
                     players_of(world), "others", others, "walls", with_walls ? walls_of(map, scale) : NULL);
}
