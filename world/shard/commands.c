#include "world/shard/commands.h"

#include "common/mail.h"
#include "world/shard/game.h"
#include "world/shard/handover.h"
#include "world/shard/survey.h"

static json_t *refusal(const char *cause) {
    return json_pack("{ss}", "error", cause);
}

static json_t *inspect(struct shard *shard, json_t *letter) {
    struct player *player = shard_player_by_dbid(shard, letter_number(letter, "dbid"));
    if (!player || !player->entity) return refusal("that character is not in a world of this shard");
    json_t *answer = json_pack("{sisisisbsi}", "x", player->entity->at.x, "y", player->entity->at.y, "queued_requests",
                               (int)queue_count(&player->requests), "connected", player_is_connected(player), "handle",
                               (int)uid_handle(player->entity->uid));
    game_player_inspect(player, answer);
    return answer;
}

static json_t *kick(struct shard *shard, json_t *letter) {
    struct player *player = shard_player_by_dbid(shard, letter_number(letter, "dbid"));
    if (!player || player->world->state == WORLD_LEAVING || player->session != letter_number(letter, "session"))
        return refusal("that character is not on this shard");
    const char *reason = letter_text(letter, "reason");
    bool banned = json_is_true(json_object_get(letter, "banned"));
    player_dismiss(player, banned ? GH__CODE__CODE_BANNED : GH__CODE__CODE_KICKED,
                   *reason ? reason : "An administrator ended your session.");
    return player->departure.kind == DEPARTURE_END ? json_object() : refusal("that character is not on this shard");
}

static json_t *move_world(struct shard *shard, json_t *letter) {
    struct world *world = shard_world(shard, (uint32_t)letter_number(letter, "world"));
    if (!world || world->state != WORLD_OPEN) return refusal("that world is not open on this shard");
    handover_begin(world, letter);
    return NULL;
}

static json_t *survey(struct shard *shard, json_t *letter) {
    const struct world *world = shard_world(shard, (uint32_t)letter_number(letter, "world"));
    if (!world || !world->map) return refusal("that world is not open on this shard");
    return survey_world(world, json_is_true(json_object_get(letter, "walls")));
}

static const struct {
    const char *name;
    json_t *(*run)(struct shard *shard, json_t *letter); /* NULL if it answers later. */
} commands[] = {
    {"inspect", inspect},
    {"kick", kick},
    {"move_world", move_world},
    {"survey", survey},
};

bool commands_run(struct shard *shard, const char *command, json_t *letter) {
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, command) != 0) continue;
        json_t *answer = commands[i].run(shard, letter);
        if (answer) mail_answer(shard->store, shard->commit.shard, letter, answer);
        return true;
    }
    return false;
}
