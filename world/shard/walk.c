#include "world/shard/walk.h"

#include "world/shard/game.h"
#include "world/shard/positions.h"

enum { DIAGONAL_PER_1000 = 1414 };

enum path_result walk_plan(const struct entity *entity, struct tile goal, uint32_t effort, struct path *path) {
    const struct world *world = entity->world;
    if (tile_equal(entity->at, goal)) {
        path->count = 0;
        return PATH_FOUND;
    }
    uint32_t left = effort;
    enum path_result result = path_find(world->shard->pathfinder, world->map, entity->at, goal, &left, path);
    world->shard->search_effort_spent += effort - left;
    return result;
}

static void list_if_walking(struct entity *entity) {
    if (!is_walking(entity) || entity->is_listed_walking) return;
    entity->is_listed_walking = true;
    uid_list_add(&entity->world->walkers, entity->uid);
}

void walk_along(struct entity *entity, struct path *path) {
    const struct path old = entity->path;
    entity->path = *path;
    *path = old;
    list_if_walking(entity);
}

enum path_result walk_to(struct entity *entity, struct tile goal, uint32_t effort) {
    enum path_result result = walk_plan(entity, goal, effort, &entity->path);
    if (result == PATH_FOUND) list_if_walking(entity);
    return result;
}

void walk_stop(struct entity *entity) {
    entity->path.count = 0;
}

void walk_put(struct entity *entity, struct tile to) {
    view_move(&entity->world->view, entity, to);
    if (entity->player) positions_note(entity->player);
}

static void take_step(struct entity *entity, uint64_t now_ms) {
    struct tile from = entity->at, to = path_step(&entity->path, from);
    /* A walk keeps the part of a tick that its last step left over, but standing still saves nothing up. */
    if (entity->next_step_ms + TICK_MS <= now_ms) entity->next_step_ms = now_ms;
    uint64_t step_ms = MAX(entity->step_ms, 1U);
    entity->next_step_ms += to.x != from.x && to.y != from.y ? step_ms * DIAGONAL_PER_1000 / 1000 : step_ms;
    game_step(entity, to);
}

void walk_tick(struct world *world) {
    const struct uid_array *entities = &world->shard->entities;
    uint64_t now_ms = world->shard->now_ms;
    uint32_t kept = 0;
    /* A step may start other walks, or remove any entity. */
    for (uint32_t i = 0; i < world->walkers.count; i++) {
        uint64_t uid = entity_visit(entities, &world->walkers, i);
        struct entity *entity;
        while ((entity = uid_find(entities, uid)) && is_walking(entity) && entity->next_step_ms <= now_ms)
            take_step(entity, now_ms);
        if (entity && (entity->is_listed_walking = is_walking(entity))) world->walkers.uids[kept++] = uid;
    }
    world->walkers.count = kept;
}
