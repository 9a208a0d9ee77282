#include "world/shard/handover.h"

#include "common/log.h"
#include "common/mail.h"
#include "world/shard/game.h"
#include "world/shard/output.h"
#include "world/shard/presence.h"

static bool has_connections(const struct world *world) {
    for (uint32_t i = 0; i < world->player_count; i++)
        if (world->players[i]->binding.gateway) return true;
    return false;
}

/* With nobody to play on, or nowhere to go, everybody is saved. Those still connected wait for the next shard. */
static void let_everybody_go(struct world *world) {
    for (uint32_t i = 0; i < world->player_count; i++) {
        struct player *player = world->players[i];
        if (player->binding.gateway)
            presence_depart(player, DEPARTURE_STAY);
        else
            player_dismiss(player, GH__CODE__CODE_RETRY, "");
    }
}

void handover_begin(struct world *world, json_t *letter) {
    world->state = WORLD_FREEZING;
    world->move_letter = json_incref(letter);
    game_world_freeze(world);
    if (!letter && !has_connections(world)) let_everybody_go(world);
}

static void answer_letter(struct world *world, json_t *answer) {
    mail_answer(world->shard->store, world->shard->commit.shard, world->move_letter, answer);
    json_decref(world->move_letter);
    world->move_letter = NULL;
}

static void send_players_on(struct world *world, uint32_t shard) {
    Cluster__Route route = CLUSTER__ROUTE__INIT;
    route.shard = shard;
    route.world = world->id;
    route.map = world->map_name;
    route.table = world->table;
    for (uint32_t i = 0; i < world->player_count; i++) {
        const struct player *player = world->players[i];
        if (!player->binding.gateway) continue;
        route.dbid = player->dbid;
        route.session = player->session;
        route.connection = player->binding.connection;
        route.epoch = player->holding.epoch + 1;
        output_released(player->binding.gateway, player->binding.ticket, player, shard ? &route : NULL);
    }
}

static void on_handed_over(void *context, uint64_t key, const redisReply *answer) {
    struct shard *shard = context;
    struct world *world = world_of_call(shard, key);
    if (!world) return;
    if (answer_is(answer, "ok")) {
        uint32_t heir = (uint32_t)answer_number(answer, "shard");
        if (heir)
            log_info("moved world %u with %u players to %s", world->id, world->player_count,
                     process_id(ROLE_WORLD, heir).text);
        send_players_on(world, heir);
        answer_letter(world, json_object());
        world_free(world);
    } else if (world->move_letter) {
        answer_letter(world, json_pack("{ss}", "error", "no such shard is ready to take the world"));
        world->state = WORLD_OPEN;
    } else {
        world->state = WORLD_FREEZING;
        let_everybody_go(world);
    }
}

static void add_player(struct arguments *arguments, struct player *player) {
    struct buffer *carried = &player->world->shard->scratch;
    carried->size = 0;
    presence_carry(player, carried);
    argument_number(arguments, player->session);
    argument_number(arguments, player->entity->at.x);
    argument_number(arguments, player->entity->at.y);
    argument_bytes(arguments, carried->data, carried->size);
}

/* dbid, session and next epoch of each player without a connection. */
static json_t *list_away(const struct world *world) {
    json_t *away = must(json_array());
    for (uint32_t i = 0; i < world->player_count; i++) {
        const struct player *player = world->players[i];
        if (player->entity && !player->binding.gateway)
            json_array_append_new(away, json_pack("[III]", (json_int_t)player->dbid, (json_int_t)player->session,
                                                  (json_int_t)player->holding.epoch + 1));
    }
    return away;
}

void handover_arrive(struct world *world, const json_t *snapshot) {
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(snapshot, "away"), i, row) {
        json_int_t dbid = 0, session = 0, epoch = 0;
        if (json_unpack(row, "[III]", &dbid, &session, &epoch) == 0)
            presence_adopt(world, &(Cluster__Route){
                                      .dbid = (uint64_t)dbid, .session = (uint64_t)session, .epoch = (uint64_t)epoch});
    }
}

void handover_continue(struct world *world) {
    struct shard *shard = world->shard;
    if (world->state != WORLD_FREEZING || !game_world_is_settled(world)) return;
    for (uint32_t i = 0; i < world->player_count; i++)
        if (!presence_is_at_rest(world->players[i])) return;

    json_t *snapshot = json_object();
    game_world_save(world, snapshot);
    json_object_set_new(snapshot, "away", list_away(world));
    struct arguments arguments = shard_arguments(shard);
    argument_number(&arguments, world->id);
    argument_text(&arguments, letter_text(world->move_letter, "to"));
    argument_number(&arguments, world->tick);
    argument_json(&arguments, snapshot);
    json_decref(snapshot);
    for (uint32_t i = 0; i < world->player_count; i++)
        if (world->players[i]->entity) add_player(&arguments, world->players[i]);
    world->state = WORLD_LEAVING;
    shard->store->call(shard->store, "hand_over", &arguments, on_handed_over, shard, world_call_key(world));
}
