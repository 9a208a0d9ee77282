#include "world/shard/positions.h"

#include <utlist.h>

enum { SAVED_AT_ONCE = 1000, SAVE_EVERY_MS = 500 };

void positions_note(struct player *player) {
    struct shard *shard = player->world->shard;
    if (player->position_due_ms) return;
    player->position_due_ms = shard->now_ms + shard->settings->position_save_s * UINT64_C(1000);
    DL_APPEND2(shard->moved, player, moved_prev, moved_next);
}

void positions_forget(struct player *player) {
    if (player->position_due_ms) DL_DELETE2(player->world->shard->moved, player, moved_prev, moved_next);
    player->position_due_ms = 0;
}

static void on_saved(void *context, uint64_t key UNUSED, const redisReply *answer UNUSED) {
    ((struct shard *)context)->is_saving_positions = false;
}

void positions_tick(struct shard *shard) {
    if (shard->is_saving_positions || !shard->moved || shard->moved->position_due_ms > shard->now_ms) return;
    struct arguments arguments = shard_arguments(shard);
    /* Those that are nearly due go along, so that one write to disk serves many. */
    for (int i = 0; i < SAVED_AT_ONCE && shard->moved && shard->moved->position_due_ms < shard->now_ms + SAVE_EVERY_MS;
         i++) {
        struct player *player = shard->moved;
        argument_number(&arguments, player->dbid);
        argument_number(&arguments, player->holding.epoch);
        argument_text(&arguments, player->world->map_name);
        argument_number(&arguments, player->entity->at.x);
        argument_number(&arguments, player->entity->at.y);
        positions_forget(player);
    }
    shard->is_saving_positions = true;
    shard->store->call(shard->store, "save_positions", &arguments, on_saved, shard, 0);
}
