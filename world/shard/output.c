#include "world/shard/output.h"

#include <utlist.h>

static void add_record(struct player *player, const struct slice *slices, uint32_t slice_count, bool has_tick) {
    const struct output_record record = {.ticket = player->binding.ticket,
                                         .taken = player->taken,
                                         .replies_size = (uint32_t)player->replies.size,
                                         .slice_count = slice_count,
                                         .has_tick = has_tick};
    struct buffer *records = &player->binding.gateway->records;
    buffer_append(records, &record, sizeof record);
    buffer_append(records, player->replies.data, player->replies.size);
    buffer_append(records, slices, slice_count * sizeof *slices);
    buffer_consume(&player->replies, player->replies.size);
    player->told_taken = player->taken;
}

static void send_records(struct shard *shard, uint32_t tick, const struct buffer *shared) {
    const struct output_head head = {tick, (uint32_t)shared->size};
    struct gateway *gateway;
    DL_FOREACH (shard->gateways, gateway) {
        if (!gateway->records.size) continue;
        uint8_t *at =
            link_append(gateway->link, CLUSTER__ID__ID_OUTPUT, sizeof head + shared->size + gateway->records.size);
        at = mempcpy(at, &head, sizeof head);
        if (shared->size) at = mempcpy(at, shared->data, shared->size);
        memcpy(at, gateway->records.data, gateway->records.size);
        gateway->records.size = 0;
    }
}

void output_tick(struct world *world) {
    view_publish(&world->view);
    for (uint32_t i = 0; i < world->player_count; i++) {
        struct player *player = world_visit(world, i);
        if (!player_is_connected(player)) continue;
        struct slice slices[VIEW_SLICES_MAX];
        uint32_t count = player->entity ? view_slices(&world->view, &player->viewer, player->entity->at, slices) : 0;
        if (count || player->replies.size || player->taken != player->told_taken || player->owes_ack)
            add_record(player, slices, count, count || player->owes_ack);
        player->owes_ack = false;
    }
    send_records(world->shard, world->tick, &world->view.shared);
    view_clear(&world->view);
}

void output_hurry(struct player *player) {
    uid_list_add(&player->world->shard->hurried, player->handle);
}

void output_flush(struct shard *shard) {
    if (!shard->hurried.count) return;
    for (uint32_t i = 0; i < shard->hurried.count; i++) {
        struct player *player = shard_player(shard, shard->hurried.uids[i]);
        if (player && player_is_connected(player) && player->replies.size) add_record(player, NULL, 0, false);
    }
    shard->hurried.count = 0;
    send_records(shard, 0, &(struct buffer){0});
}

void output_welcome(struct player *player, uint32_t stored) {
    const struct world *world = player->world;
    Gh__Welcome welcome = GH__WELCOME__INIT;
    welcome.session_id = player->session;
    welcome.dbid = player->dbid;
    welcome.uid = player->entity->uid;
    welcome.world_id = world->id;
    welcome.x = player->entity->at.x;
    welcome.y = player->entity->at.y;
    welcome.width = world->map->width;
    welcome.height = world->map->height;
    welcome.stored = stored;
    welcome.connection = player->binding.connection;
    welcome.map = world->map_name;
    welcome.table_id = world->table;
    welcome.name = player->name;
    player->viewer = (struct viewer){0};
    if (player_is_connected(player)) {
        player_send(player, GH__ID__ID_WELCOME, 0, &welcome.base);
        return;
    }
    Cluster__Joined joined = CLUSTER__JOINED__INIT;
    joined.ticket = player->binding.ticket;
    joined.welcome = &welcome;
    link_send(player->binding.gateway->link, CLUSTER__ID__ID_JOINED, &joined.base);
}

static ProtobufCBinaryData replies_of(const struct player *player) {
    return player ? (ProtobufCBinaryData){player->replies.size, player->replies.data} : (ProtobufCBinaryData){0};
}

void output_released(struct gateway *gateway, uint64_t ticket, const struct player *player, Cluster__Route *route) {
    Cluster__Released released = CLUSTER__RELEASED__INIT;
    released.ticket = ticket;
    released.replies = replies_of(player);
    released.route = route;
    if (player && player_is_connected(player)) {
        released.taken = player->taken;
        released.lost = player->departure.kind == DEPARTURE_LOST;
    }
    link_send(gateway->link, CLUSTER__ID__ID_RELEASED, &released.base);
}

void output_closed(struct gateway *gateway, uint64_t ticket, const struct player *player, Gh__Code code,
                   const char *message) {
    Gh__Error error = GH__ERROR__INIT;
    error.code = code;
    error.message = (char *)message;
    Cluster__Closed closed = CLUSTER__CLOSED__INIT;
    closed.ticket = ticket;
    closed.error = &error;
    closed.seq = player && code == GH__CODE__CODE_LOGGED_OUT ? player->departure.seq : 0;
    closed.replies = replies_of(player);
    link_send(gateway->link, CLUSTER__ID__ID_CLOSED, &closed.base);
}
