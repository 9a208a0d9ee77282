#include "world/shard/presence.h"

#include "common/log.h"
#include "world/shard/game.h"
#include "world/shard/output.h"
#include "world/shard/positions.h"
#include "world/shard/walk.h"

#include <assert.h>
#include <inttypes.h>
#include <utlist.h>

enum { CARRIED_WALK_EFFORT = 200000 };

static const char replaced[] = "This character has logged in somewhere else.";

static void advance(struct player *player);

static struct arguments character_arguments(const struct player *player) {
    struct arguments arguments = shard_arguments(player->world->shard);
    argument_number(&arguments, player->dbid);
    argument_number(&arguments, player->holding.epoch);
    return arguments;
}

static void call(struct player *player, const char *function, struct arguments *arguments, store_answered *answered) {
    struct shard *shard = player->world->shard;
    player->is_calling = true;
    shard->store->call(shard->store, function, arguments, answered, shard, player->handle);
}

static struct player *caller_of(struct shard *shard, uint64_t handle) {
    struct player *player = shard_player(shard, handle);
    if (player) player->is_calling = false;
    return player;
}

static void end_grace(struct player *player) {
    if (player->away_until_ms) DL_DELETE2(player->world->shard->away, player, away_prev, away_next);
    player->away_until_ms = 0;
}

/* Keeps the connection's number, which fences older ones. */
static void unbind(struct player *player) {
    struct binding *binding = &player->binding;
    bool was_connected = player_is_connected(player);
    free(binding->address);
    free(binding->token_hash);
    free(binding->wished_map);
    *binding = (struct binding){.connection = binding->connection};
    queue_clear(&player->requests);
    buffer_free(&player->replies);
    player->taken = player->told_taken = 0;
    player->owes_ack = false;
    if (was_connected && player->entity) game_player_disconnect(player);
}

static void begin_grace(struct player *player) {
    struct shard *shard = player->world->shard;
    unbind(player);
    end_grace(player);
    player->away_until_ms = shard->now_ms + shard->settings->grace_s * UINT64_C(1000) + 1;
    DL_APPEND2(shard->away, player, away_prev, away_next);
}

void presence_disconnect(struct player *player) {
    struct store *store = player->world->shard->store;
    struct arguments arguments = character_arguments(player);
    argument_number(&arguments, player->binding.connection);
    store->call(store, "away", &arguments, NULL, NULL, 0);
    log_session(LOG_DEBUG, player->session, "its connection has gone");
    begin_grace(player);
}

static void leave_world(struct player *player) {
    if (!player->entity) return;
    game_player_leave(player);
    positions_forget(player);
    entity_remove(player->entity);
    player->entity = NULL;
}

void presence_forget(struct player *player) {
    struct shard *shard = player->world->shard;
    leave_world(player);
    assert(commit_is_settled(&player->holding));
    unbind(player);
    end_grace(player);
    if (player->character) game_character_free(player);
    world_remove_player(player->world, player);
    HASH_DELETE(by_dbid, shard->by_dbid, player);
    uid_destroy(&shard->players, player->handle);
    queue_free(&player->requests);
    buffer_free(&player->departure.carried);
    free(player->departure.map);
    free(player->departure.message);
    free(player->holding.key);
    free(player->name);
    free(player);
}

static void on_released(void *shard, uint64_t handle, const redisReply *answer UNUSED) {
    struct player *player = caller_of(shard, handle);
    if (!player) return;
    const struct binding *binding = &player->binding;
    if (binding->gateway && player->departure.kind == DEPARTURE_END)
        output_closed(binding->gateway, binding->ticket, player, player->departure.code, player->departure.message);
    else if (binding->gateway)
        output_released(binding->gateway, binding->ticket, player, NULL);
    log_session(LOG_DEBUG, player->session, "has left world %u", player->world->id);
    presence_forget(player);
}

static void release(struct player *player) {
    const struct departure *departure = &player->departure;
    const char *saved_map = departure->map ? departure->map : player->world->map_name;
    struct arguments arguments = character_arguments(player);
    argument_text(&arguments, departure->has_tile ? saved_map : "");
    argument_number(&arguments, departure->tile.x);
    argument_number(&arguments, departure->tile.y);
    argument_text(&arguments, departure->kind == DEPARTURE_END      ? "end"
                              : departure->kind == DEPARTURE_TRAVEL ? "travel"
                                                                    : "stay");
    argument_text(&arguments, saved_map);
    argument_number(&arguments, departure->table);
    argument_bytes(&arguments, departure->carried.data, departure->carried.size);
    argument_text(&arguments, departure->ends_token && player->binding.token_hash ? player->binding.token_hash : "");
    call(player, "release", &arguments, on_released);
}

void presence_carry(struct player *player, struct buffer *carried) {
    const struct entity *entity = player->entity;
    json_t *state = json_object();
    if (is_walking(entity) && player->departure.kind != DEPARTURE_TRAVEL)
        json_object_set_new(state, "walk", json_pack("[ii]", entity->path.corners[0].x, entity->path.corners[0].y));
    game_player_carry(player, state);
    if (json_object_size(state)) {
        char *text = must(json_dumps(state, JSON_COMPACT));
        buffer_append(carried, text, strlen(text));
        free(text);
    }
    json_decref(state);
}

static void begin_departure(struct player *player) {
    struct departure *departure = &player->departure;
    departure->begun = true;
    if (!player->entity) return;
    if (departure->kind == DEPARTURE_TRAVEL || departure->kind == DEPARTURE_STAY)
        presence_carry(player, &departure->carried);
    if (!departure->map) {
        departure->has_tile = true;
        departure->tile = player->entity->at;
    }
    leave_world(player);
}

bool presence_depart(struct player *player, enum departure_kind kind) {
    if (player->departure.kind) return false;
    player->departure.kind = kind;
    if (player->entity && kind == DEPARTURE_TRAVEL) walk_stop(player->entity);
    uid_list_add(&player->world->shard->unsettled, player->handle);
    return true;
}

static void resume_walk(struct entity *entity, json_t *carried) {
    int x = 0, y = 0;
    if (json_unpack(carried, "{s[ii]}", "walk", &x, &y) == 0 &&
        map_is_open(entity->world->map, (uint32_t)x, (uint32_t)y))
        walk_to(entity, (struct tile){(uint16_t)x, (uint16_t)y}, CARRIED_WALK_EFFORT);
}

static void enter_world(struct player *player, const redisReply *character) {
    struct world *world = player->world;
    struct tile at = {(uint16_t)answer_number(character, "x"), (uint16_t)answer_number(character, "y")};
    bool returns = strcmp(answer_text(character, "map"), world->map_name) == 0;
    at = returns ? map_nearest_open(world->map, at) : game_spawn_tile(player);
    player->entity = entity_spawn(world, at, player);
    if (!player->entity) {
        player_dismiss(player, GH__CODE__CODE_FULL, "This world is full.");
        return;
    }
    if (!returns) positions_note(player);
    json_t *carried = json_loads(answer_text(character, "carried"), 0, NULL);
    resume_walk(player->entity, carried);
    player->loaded_from = character;
    game_player_enter(player, carried);
    player->loaded_from = NULL;
    json_decref(carried);
}

static void take_name(struct player *player, const redisReply *character) {
    free(player->name);
    player->name = must(strdup(answer_text(character, "name")));
    struct entity *entity = player->entity;
    if (!entity || !entity->look_size) return;
    Gh__Entity *shown = must(gh__entity__unpack(NULL, entity->look_size, entity->look));
    Gh__Look look = *shown->look;
    look.name = player->name;
    entity_set_look(entity, &look);
    gh__entity__free_unpacked(shown, NULL);
}

static bool load(struct player *player, const redisReply *character) {
    const redisReply *data = answer_field(character, "data");
    const char *version = answer_text(character, "version");
    struct problem problem = {"a part of it is missing"};
    take_name(player, character);
    player->holding.version = answer_number(character, "version");
    if (data && data->str && *version && !version[strspn(version, "0123456789")] &&
        game_character_load(player, data->str, data->len, &problem))
        return true;
    log_session(LOG_ERROR, player->session, "character %" PRIu64 " is left as it is: %s", player->dbid, problem.text);
    char *message = text_format("This character cannot be loaded: %s.", problem.text);
    player_dismiss(player, GH__CODE__CODE_DAMAGED, message);
    free(message);
    return false;
}

static void welcome(struct player *player, uint32_t stored) {
    const struct binding *binding = &player->binding;
    const struct world *world = player->world;
    if (binding->wished_map &&
        (strcmp(binding->wished_map, world->map_name) != 0 || binding->wished_table != world->table)) {
        bool same_map = strcmp(binding->wished_map, world->map_name) == 0;
        player_travel(player, binding->wished_map, binding->wished_table, same_map ? &player->entity->at : NULL);
        return;
    }
    output_welcome(player, stored);
    player->binding.state = BINDING_LIVE;
    player->has_settled = false;
    log_session(LOG_DEBUG, player->session, "plays in world %u as %s", world->id, player->name);
    game_player_connect(player);
}

static void on_attached(void *shard, uint64_t handle, const redisReply *answer) {
    struct player *player = caller_of(shard, handle);
    if (!player) return;
    struct binding *binding = &player->binding;
    bool is_current = binding->state == BINDING_ATTACHING;
    if (answer_is(answer, "refused")) {
        if (is_current) output_closed(binding->gateway, binding->ticket, NULL, GH__CODE__CODE_REPLACED, replaced);
        if (is_current) begin_grace(player);
    } else if (!answer_is(answer, "ok")) {
        presence_depart(player, DEPARTURE_LOST);
    } else if (!player->departure.kind) {
        if (player->character)
            take_name(player, answer); /* A guest may have become an account. */
        else if (load(player, answer))
            enter_world(player, answer);
        if (is_current && !player->departure.kind) welcome(player, (uint32_t)answer_number(answer, "stored"));
    }
    advance(player);
}

static void attach(struct player *player) {
    struct binding *binding = &player->binding;
    struct arguments arguments = character_arguments(player);
    argument_number(&arguments, binding->connection);
    argument_number(&arguments, binding->resumes);
    argument_text(&arguments, process_id(ROLE_GATEWAY, binding->gateway->link->peer).text);
    argument_text(&arguments, binding->address);
    binding->state = BINDING_ATTACHING;
    call(player, "attach", &arguments, on_attached);
}

static void on_settled(void *context, enum verdict verdict UNUSED, const void *handle, size_t size UNUSED) {
    struct shard *shard = context;
    struct player *player = shard_player(shard, *(const uint64_t *)handle);
    if (!player) return;
    player->is_settling = false;
    player->has_settled = true;
    uid_list_add(&shard->unsettled, player->handle);
}

/* Takes the next step, if the player waits for nothing. */
static void advance(struct player *player) {
    if (player->departure.kind && !player->departure.begun) begin_departure(player);
    if (player->is_calling || player->is_settling) return;
    bool rebinds = !player->departure.kind && player->binding.state == BINDING_WAITING;
    if (!rebinds && !player->departure.kind) return;
    /* A rebind waits only for what the old connection asked: the character is in play, and may never be still. */
    if (!commit_is_settled(&player->holding) && !(rebinds && player->has_settled)) {
        player->is_settling = true;
        commit_then(&player->holding, on_settled, player->world->shard, &player->handle, sizeof player->handle);
    } else if (rebinds) {
        attach(player);
    } else {
        release(player);
    }
}

static void save_character(struct holding *holding, struct buffer *data) {
    game_character_save(CONTAINER_OF(holding, struct player, holding), data);
}

static void reload_character(struct holding *holding, const char *data, size_t size) {
    struct player *player = CONTAINER_OF(holding, struct player, holding);
    struct problem problem;
    if (data && game_character_load(player, data, size, &problem)) return;
    if (!presence_depart(player, DEPARTURE_LOST) && player->departure.kind != DEPARTURE_END)
        player->departure.kind = DEPARTURE_LOST;
}

static struct player *new_player(struct world *world, const Cluster__Route *route) {
    static const struct holding_type character_type = {save_character, reload_character};
    struct shard *shard = world->shard;
    struct player *player = NEW(struct player);
    player->handle = uid_create(&shard->players, player);
    player->dbid = route->dbid;
    player->session = route->session;
    player->holding = (struct holding){
        .type = &character_type, .key = text_format("character:%" PRIu64, route->dbid), .epoch = route->epoch};
    queue_init(&player->requests, PLAYER_QUEUE_FIRST);
    HASH_ADD(by_dbid, shard->by_dbid, dbid, sizeof player->dbid, player);
    world_add_player(world, player);
    return player;
}

void presence_join(struct world *world, struct gateway *gateway, const Cluster__Join *join) {
    const Cluster__Route *route = join->route;
    struct player *player = shard_player_by_dbid(world->shard, route->dbid);
    if (player && route->epoch > player->holding.epoch) presence_depart(player, DEPARTURE_LOST);
    if (player ? player->departure.kind || route->epoch != player->holding.epoch
               : world->shard->players.live == world->shard->players.limit) {
        output_released(gateway, join->ticket, NULL, NULL);
        return;
    }
    if (!player) player = new_player(world, route);
    struct binding *binding = &player->binding;
    if (route->connection < binding->connection) {
        output_closed(gateway, join->ticket, NULL, GH__CODE__CODE_REPLACED, replaced);
        return;
    }
    if (binding->gateway) output_closed(binding->gateway, binding->ticket, player, GH__CODE__CODE_REPLACED, replaced);
    unbind(player);
    end_grace(player);
    *binding = (struct binding){.state = BINDING_WAITING,
                                .gateway = gateway,
                                .ticket = join->ticket,
                                .connection = route->connection,
                                .resumes = join->resumes,
                                .address = must(strdup(join->address)),
                                .token_hash = must(strdup(join->token_hash)),
                                .wished_map = join->wish ? must(strdup(join->wish->map)) : NULL,
                                .wished_table = join->wish ? join->wish->table : 0};
    advance(player);
}

void presence_adopt(struct world *world, const Cluster__Route *route) {
    struct shard *shard = world->shard;
    if (shard_player_by_dbid(shard, route->dbid) || shard->players.live == shard->players.limit) return;
    struct player *player = new_player(world, route);
    struct arguments arguments = character_arguments(player);
    begin_grace(player);
    call(player, "adopt", &arguments, on_attached);
}

void presence_tick(struct shard *shard) {
    while (shard->away && shard->away->away_until_ms <= shard->now_ms) {
        player_dismiss(shard->away, GH__CODE__CODE_TIMED_OUT, "");
        end_grace(shard->away);
    }
    for (uint32_t i = 0; i < shard->unsettled.count; i++) {
        struct player *player = shard_player(shard, shard->unsettled.uids[i]);
        if (player) advance(player);
    }
    shard->unsettled.count = 0;
}

bool presence_is_at_rest(const struct player *player) {
    return !player->is_calling && !player->is_settling && !player->departure.kind &&
           commit_is_settled(&player->holding);
}
