/* The input is a saved character. It is refused, or it enters a world, and what is saved of it then reads back the
 * same. */
#include "world/game/play/character.h"
#include "tests/fuzz/harness.h"
#include "tests/shard/rig.h"

static void check_round_trip(const struct player *player) {
    struct buffer first = {0}, second = {0};
    struct estate estate = {0};
    struct problem problem;
    json_t *vitals = NULL;
    game_character_save(player, &first);
    if (!estate_read(&estate, &vitals, content_of(player->world), (char *)first.data, first.size, &problem)) abort();
    estate_write(&estate, vitals, &second);
    if (first.size != second.size || memcmp(first.data, second.data, first.size) != 0) abort();
    estate_free(&estate);
    json_decref(vitals);
    buffer_free(&first);
    buffer_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct rig rig;
    if (!rig.shard) {
        log_start(LOG_ERROR + 1, false);
        rig_open(&rig, SOURCE_DIR "/tests/rules/arena");
    }
    rig.saved = (struct span){data, size};
    rig_join(&rig, 1, "arena");
    rig_tick(&rig);
    rig_tick(&rig);
    struct player *player = shard_player_by_dbid(rig.shard, 1);
    if (player && player->entity) {
        check_round_trip(player);
        player_dismiss(player, GH__CODE__CODE_LOGGED_OUT, "");
    }
    rig.saved = (struct span){0};
    while (shard_player_by_dbid(rig.shard, 1)) rig_tick(&rig);
    return 0;
}
