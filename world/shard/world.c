#include "world/shard/world.h"

#include "common/log.h"
#include "world/shard/game.h"
#include "world/shard/handover.h"
#include "world/shard/output.h"
#include "world/shard/presence.h"
#include "world/shard/walk.h"

enum { WORLD_QUEUE_FIRST = 1 << 10, WORLD_QUEUE_MAX = 64 << 20 };

uint64_t world_call_key(const struct world *world) {
    return (uint64_t)world->shard->number << 32 | world->id;
}

struct world *world_of_call(struct shard *shard, uint64_t key) {
    return key >> 32 == shard->number ? shard_world(shard, (uint32_t)key) : NULL;
}

static void call(struct world *world, const char *function, store_answered *answered) {
    struct shard *shard = world->shard;
    struct arguments arguments = shard_arguments(shard);
    argument_number(&arguments, world->id);
    shard->store->call(shard->store, function, &arguments, answered, shard, world_call_key(world));
}

static void take_join(struct world *world, struct gateway *gateway, const Cluster__Join *join) {
    if (world->state == WORLD_OPEN)
        presence_join(world, gateway, join);
    else
        output_released(gateway, join->ticket, NULL, NULL);
}

static void take_leave(struct world *world, const struct gateway *gateway, const Cluster__Leave *leave) {
    struct player *player = shard_player_by_dbid(world->shard, leave->dbid);
    if (player && player->binding.gateway == gateway && player->binding.ticket == leave->ticket)
        presence_disconnect(player);
}

static void drain_queue(struct world *world) {
    struct arena *arena = &world->shard->arena;
    for (const struct queue_item *item; (item = queue_peek(&world->queue)); queue_pop(&world->queue)) {
        struct gateway *gateway = shard_gateway(world->shard, item->seq);
        if (!gateway) continue;
        if (item->id == CLUSTER__ID__ID_JOIN)
            take_join(world, gateway, arena_decode(arena, &cluster__join__descriptor, item->body, item->size));
        else
            take_leave(world, gateway, arena_decode(arena, &cluster__leave__descriptor, item->body, item->size));
    }
}

bool world_enqueue(struct world *world, const struct gateway *gateway, uint64_t session, const struct frame *frame) {
    const struct queue_item item = {session, frame->id, gateway->serial, frame->size};
    return queue_push_growing(&world->queue, &item, frame->body, WORLD_QUEUE_MAX);
}

static void on_opened(void *context, uint64_t key, const redisReply *answer) {
    struct shard *shard = context;
    struct world *world = world_of_call(shard, key);
    if (!world) return;
    if (answer_is(answer, "ok")) world->map = game_map(shard->game, world->map_name);
    if (!world->map) {
        if (answer_is(answer, "ok"))
            log_error("another shard's game has a map \"%s\" that this one lacks", world->map_name);
        world_free(world);
        return;
    }
    view_init(&world->view, world->map, &shard->entities, game_wake);
    world->state = WORLD_OPEN;
    world->empty_since_ms = shard->now_ms;
    world->tick = (uint32_t)answer_number(answer, "tick");
    json_t *snapshot = json_loads(answer_text(answer, "snapshot"), 0, NULL);
    game_world_open(world, snapshot);
    handover_arrive(world, snapshot);
    json_decref(snapshot);
    log_debug("opened world %u of %s", world->id, world->map_name);
    drain_queue(world); /* These have waited for Redis already. */
}

struct world *world_open(struct shard *shard, uint32_t id, const char *map_name, uint32_t table) {
    struct world *world = NEW(struct world);
    *world = (struct world){.shard = shard, .id = id, .table = table, .map_name = must(strdup(map_name))};
    queue_init(&world->queue, WORLD_QUEUE_FIRST);
    HASH_ADD(by_id, shard->worlds, id, sizeof world->id, world);
    call(world, "open_world", on_opened);
    return world;
}

static void on_closed(void *shard, uint64_t key, const redisReply *answer) {
    struct world *world = world_of_call(shard, key);
    if (!world) return;
    if (answer_is(answer, "ok")) {
        log_debug("closed world %u", world->id);
        world_free(world);
    } else {
        world->state = WORLD_OPEN;
        world->empty_since_ms = world->shard->now_ms;
    }
}

void world_play(struct world *world) {
    if (world->state != WORLD_OPEN) return;
    world->tick++;
    /* Requests first, so that what a client sent just before it closed still counts. */
    for (uint32_t i = 0; i < world->player_count; i++) requests_take(world_visit(world, i));
    drain_queue(world);
    game_world_tick(world);
    walk_tick(world);
}

void world_tell(struct world *world) {
    struct shard *shard = world->shard;
    if (world->state == WORLD_OPEN || world->state == WORLD_FREEZING) output_tick(world);
    if (world->state != WORLD_OPEN) return;
    if (world->player_count) world->empty_since_ms = shard->now_ms;
    if (shard->core.state == PROCESS_DRAINING) {
        handover_begin(world, NULL);
    } else if (shard->now_ms - world->empty_since_ms > shard->settings->world_linger_s * UINT64_C(1000)) {
        world->state = WORLD_CLOSING;
        call(world, "close_world", on_closed);
    }
}

static void gather_all(const struct world *world, struct uid_list *all) {
    view_gather(&world->view, (struct tile){0}, MAP_SIDE_MAX, false, all);
}

void world_change_map(struct world *world, const struct map *map) {
    struct uid_list all = {0};
    gather_all(world, &all);
    view_free(&world->view);
    world->map = map;
    view_init(&world->view, map, &world->shard->entities, game_wake);
    for (uint32_t i = 0; i < all.count; i++) {
        struct entity *entity = entity_find(world, all.uids[i]);
        entity->at = map_nearest_open(map, entity->at);
        view_add(&world->view, entity);
        entity_teleport(entity, entity->at);
    }
    uid_list_free(&all);
    for (uint32_t i = 0; i < world->player_count; i++)
        if (world->players[i]->entity && player_is_connected(world->players[i])) output_welcome(world->players[i], 0);
}

void world_add_player(struct world *world, struct player *player) {
    if (world->player_count == world->player_capacity) {
        world->player_capacity = MAX(world->player_capacity * 2, 8U);
        world->players = must(reallocarray(world->players, world->player_capacity, sizeof(struct player *)));
    }
    player->world = world;
    player->place_in_world = world->player_count;
    world->players[world->player_count++] = player;
}

void world_remove_player(struct world *world, struct player *player) {
    struct player *last = world->players[--world->player_count];
    world->players[player->place_in_world] = last;
    last->place_in_world = player->place_in_world;
}

void world_free(struct world *world) {
    world->state = WORLD_LEAVING;
    while (world->player_count) presence_forget(world->players[world->player_count - 1]);
    drain_queue(world);
    if (world->map) {
        struct uid_list all = {0};
        game_world_close(world);
        gather_all(world, &all);
        for (uint32_t i = 0; i < all.count; i++) entity_remove(entity_find(world, all.uids[i]));
        uid_list_free(&all);
        view_free(&world->view);
    }
    HASH_DELETE(by_id, world->shard->worlds, world);
    json_decref(world->move_letter);
    uid_list_free(&world->walkers);
    queue_free(&world->queue);
    free(world->players);
    free(world->map_name);
    free(world);
}
