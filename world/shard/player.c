#include "world/shard/player.h"

#include "world/shard/output.h"
#include "world/shard/presence.h"

#include <stdarg.h>

/* The frame follows. */
struct confirmation {
    uint64_t player;
    uint32_t connection, seq;
};

void player_send(struct player *player, Gh__Id id, uint32_t seq, const ProtobufCMessage *message) {
    if (player_is_connected(player)) frame_append_message(&player->replies, id, seq, message);
}

void player_refuse(struct player *player, uint32_t seq, Gh__Code code, const char *format, ...) {
    Gh__Error error = GH__ERROR__INIT;
    va_list values;
    va_start(values, format);
    if (vasprintf(&error.message, format, values) < 0) abort();
    va_end(values);
    error.code = code;
    player_send(player, GH__ID__ID_ERROR, seq, &error.base);
    free(error.message);
}

static void on_decided(void *context, enum verdict verdict, const void *note, size_t note_size) {
    const struct confirmation *confirmation = note;
    struct player *player = shard_player(context, confirmation->player);
    if (!player || !player_is_connected(player) || player->binding.connection != confirmation->connection) return;
    if (verdict == VERDICT_STORED)
        buffer_append(&player->replies, confirmation + 1, note_size - sizeof *confirmation);
    else if (verdict == VERDICT_REFUSED && confirmation->seq)
        player_refuse(player, confirmation->seq, GH__CODE__CODE_RETRY, "That could not be saved, and was undone.");
    output_hurry(player);
}

void player_confirm(struct player *player, Gh__Id id, uint32_t seq, const ProtobufCMessage *message) {
    struct shard *shard = player->world->shard;
    struct holding *holding = &player->holding;
    if (!player_is_connected(player)) return;
    if (seq) {
        commit_change(&shard->commit, holding);
        if (holding->stored_connection != player->binding.connection || holding->stored_seq < seq)
            holding->stored_seq = seq;
        holding->stored_connection = player->binding.connection;
    }
    if (commit_is_settled(holding)) {
        player_send(player, id, seq, message);
        return;
    }
    struct buffer *note = &shard->scratch;
    note->size = 0;
    buffer_append(note, &(struct confirmation){player->handle, player->binding.connection, seq},
                  sizeof(struct confirmation));
    frame_append_message(note, id, seq, message);
    commit_then(holding, on_decided, shard, note->data, note->size);
}

void player_travel(struct player *player, const char *map, uint32_t table, const struct tile *tile) {
    if (!presence_depart(player, DEPARTURE_TRAVEL)) return;
    player->departure.map = must(strdup(map));
    player->departure.table = table;
    player->departure.has_tile = tile != NULL;
    if (tile) player->departure.tile = *tile;
}

void player_dismiss(struct player *player, Gh__Code code, const char *message) {
    /* An end outranks a journey whose release has not been sent, so that nobody escapes a kick through a portal. */
    bool overrules = player->departure.kind == DEPARTURE_TRAVEL && !player->is_calling;
    if (!presence_depart(player, DEPARTURE_END) && !overrules) return;
    player->departure.kind = DEPARTURE_END;
    player->departure.code = code;
    player->departure.message = must(strdup(message));
}
