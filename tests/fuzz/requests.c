/* Two players send requests through to the rules. None may crash or leak, and every character must stay one that loads.
 *
 * The input is a run of moves: a player, a kind or a msg id, a size, and that many bytes. A UID, a revision or a
 * question's number cannot be guessed, so a small one in a request stands for the real one. */
#include "proto/client/client.h"
#include "tests/fuzz/harness.h"
#include "tests/shard/rig.h"
#include "world/game/play/character.h"
#include "world/script/binding.h"

#include <uv.h>

enum { MOVE_TICKS = 0, MOVE_RECONNECT = 1, MOVE_RELOAD = 2, TICKS_MAX = 32, MOVES_MAX = 200 };

static const char rich[] = "{\"format\":1,\"version\":1,\"goods\":{\"gold\":500,\"potion\":3,\"fox\":1,\"pony\":1}}";

static int ascending(const void *a, const void *b) {
    return (int)uid_handle(*(const uint64_t *)a) - (int)uid_handle(*(const uint64_t *)b);
}

static void make_real(const struct player *player, ProtobufCMessage *message) {
    struct uid_list all = {0};
    view_gather(&player->world->view, (struct tile){0}, MAP_SIDE_MAX, false, &all);
    qsort(all.uids, all.count, sizeof *all.uids, ascending);
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        uint64_t *uid = (uint64_t *)((char *)message + field->offset);
        if (field->type == PROTOBUF_C_TYPE_FIXED64 && *uid && *uid <= all.count) *uid = all.uids[*uid - 1];
    }
    uid_list_free(&all);
    const struct task *dialogue = body_of(player->entity)->hero.dialogue;
    if (message->descriptor == &gh__answer__descriptor && dialogue) ((Gh__Answer *)message)->number ^= dialogue->number;
    if (message->descriptor == &gh__trade_accept__descriptor)
        ((Gh__TradeAccept *)message)->revision ^= ((struct scene *)player->world->scene)->trade_revision;
}

static void play(struct rig *rig, uint64_t dbid, uint8_t id, struct span bytes, uint32_t seq) {
    const struct player *player = shard_player_by_dbid(rig->shard, dbid);
    const ProtobufCMessageDescriptor *type = gh_message_type(id);
    if (id == MOVE_TICKS) {
        for (size_t i = 0; i <= MIN(bytes.size, (size_t)TICKS_MAX); i++) rig_tick(rig);
    } else if (id == MOVE_RECONNECT) {
        rig_join(rig, dbid, "arena");
    } else if (id == MOVE_RELOAD) {
        game_mail(rig->shard, "reload", NULL);
        for (; rig->shard->game->reload; rig_tick(rig)) uv_sleep(1);
    } else if (type && player && player->entity) {
        ProtobufCMessage *message = protobuf_c_message_unpack(type, NULL, bytes.size, bytes.data);
        if (!message) return;
        make_real(player, message);
        rig_request(rig, player, id, seq, message);
        protobuf_c_message_free_unpacked(message, NULL);
    }
}

static void check_loads(const struct player *player) {
    struct buffer saved = {0};
    struct estate estate = {0};
    struct problem problem;
    game_character_save(player, &saved);
    if (!estate_read(&estate, NULL, content_of(player->world), (char *)saved.data, saved.size, &problem)) abort();
    estate_free(&estate);
    buffer_free(&saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool is_quiet;
    static struct rig rig;
    if (!is_quiet) log_start(LOG_ERROR + 1, false);
    is_quiet = true;
    rig_open(&rig, SOURCE_DIR "/tests/rules/arena");
    rig.saved = (struct span){(const uint8_t *)rich, strlen(rich)};
    rig_join(&rig, 1, "arena");
    rig_join(&rig, 2, "arena");
    rig_tick(&rig);
    struct span input = {data, size};
    uint32_t seq = 1;
    for (const uint8_t *head, *bytes;
         seq++ < MOVES_MAX && (head = span_take(&input, 3)) && (bytes = span_take(&input, head[2]));)
        play(&rig, head[0] % 2 + 1U, head[1], (struct span){bytes, head[2]}, seq);
    rig_tick(&rig);
    for (const struct player *player = rig.shard->by_dbid; player; player = player->by_dbid.next)
        if (player->character) check_loads(player);
    rig_close(&rig);
    return 0;
}
