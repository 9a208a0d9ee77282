/* world/social/social.c: keeps each player's persona, and carries requests to Redis and letters back. */
#include "world/social/parts.h"

#include "common/mail.h"
#include "common/name.h"

#include <utlist.h>

enum { BURST = 8, CALLS_WAITING_MAX = 8, UPKEEP_MS = 1000, REFRESHED_AT_ONCE = 100 };

void social_start(struct shard *shard) {
    shard->social = NEW(struct social);
}

void social_free(struct shard *shard) {
    chat_forget_noise(shard->social, UINT64_MAX);
    free(shard->social);
}

/* A negative time is for ever. */
static void mute(struct persona *persona, const json_t *for_ms) {
    json_int_t ms = json_integer_value(for_ms);
    persona->muted_until_ms = ms < 0 ? UINT64_MAX : persona->player->world->shard->now_ms + (uint64_t)ms;
}

/* Takes what lib.social_state() wrote. True if the party changed. */
static bool adopt(struct persona *persona, const char *state) {
    json_t *news = json_loads(state, 0, NULL);
    if (news && !persona->mute_came_by_letter) mute(persona, json_object_get(news, "muted_ms"));
    bool changed = party_adopt(persona, news);
    json_decref(news);
    return changed;
}

// NOLINTBEGIN(clang-analyzer-core.NullDereference): it cannot see that a listed persona always has a `prev`.
void social_watch(struct persona *persona) {
    if (!persona->prev) DL_APPEND(persona->player->world->shard->social->to_refresh, persona);
}

static void unwatch(struct social *social, struct persona *persona) {
    if (persona->prev) DL_DELETE(social->to_refresh, persona);
    persona->prev = NULL;
}
// NOLINTEND(clang-analyzer-core.NullDereference)

void social_player_enter(struct player *player) {
    struct social *social = player->world->shard->social;
    struct persona *persona = player->persona = NEW(struct persona);
    persona->player = player;
    DL_PREPEND(social->to_refresh, persona); /* A letter may have come while it was loading. */
    adopt(persona, answer_text(player->loaded_from, "social"));
}

void social_player_connect(struct player *player) {
    if (player->persona->party) party_tell(player, 0);
}

void social_player_leave(struct player *player) {
    unwatch(player->world->shard->social, player->persona);
    json_decref(player->persona->party);
    free(player->persona);
    player->persona = NULL;
}

void social_player_inspect(const struct player *player, json_t *details) {
    json_object_set_new(details, "party", json_integer(social_party_id(player)));
    json_object_set_new(details, "muted", json_boolean(player->persona->muted_until_ms > player->world->shard->now_ms));
}

static void on_refreshed(void *context, uint64_t key UNUSED, const redisReply *answer) {
    struct shard *shard = context;
    const redisReply *states = answer_field(answer, "states"); /* dbid, state, dbid, state, ... */
    shard->social->is_refreshing = false;
    for (size_t i = 0; states && i + 1 < states->elements; i += 2) {
        struct player *player = shard_player_by_dbid(shard, reply_number(states->element[i]));
        if (player && player->persona && adopt(player->persona, states->element[i + 1]->str)) party_tell(player, 0);
    }
}

static void refresh_some(struct shard *shard) {
    struct social *social = shard->social;
    const struct persona *last = social->to_refresh->prev;
    struct arguments arguments = {0};
    for (struct persona *persona = NULL; persona != last && arguments.count < REFRESHED_AT_ONCE;) {
        persona = must(social->to_refresh);
        argument_number(&arguments, persona->player->dbid);
        unwatch(social, persona);
        if (persona->party) social_watch(persona);
    }
    social->is_refreshing = true;
    shard->store->call(shard->store, "social_states", &arguments, on_refreshed, shard, 0);
}

void social_tick(struct shard *shard) {
    struct social *social = shard->social;
    if (shard->now_ms < social->upkeep_due_ms) return;
    social->upkeep_due_ms = shard->now_ms + UPKEEP_MS;
    chat_forget_noise(social, shard->now_ms);
    if (social->to_refresh && !social->is_refreshing) refresh_some(shard);
}

bool social_may_act(const struct request *request) {
    const struct shard *shard = request->player->world->shard;
    uint32_t every_ms = 60000 / shard->settings->chat_per_minute;
    if (allowance_take(&request->player->persona->allowance, shard->now_ms, every_ms, BURST)) return true;
    player_refuse(request->player, request->seq, GH__CODE__CODE_TOO_FAST, "Slow down a little.");
    return false;
}

static void on_answer(void *shard, uint64_t handle, const redisReply *answer) {
    struct player *player = shard_player(shard, handle);
    if (!player) return;
    if (player->persona) player->persona->calls_waiting--;
    const char *state = answer_text(answer, "social");
    bool changed = player->persona && adopt(player->persona, state);
    uint32_t seq = (uint32_t)answer_number(answer, "seq");
    if (answer_number(answer, "connection") != player->binding.connection) {
        if (changed) party_tell(player, 0);
    } else if (!answer_is(answer, "ok")) {
        const ProtobufCEnumValue *code =
            protobuf_c_enum_descriptor_get_value_by_name(&gh__code__descriptor, answer_text(answer, "code"));
        if (changed) party_tell(player, 0);
        player_refuse(player, seq, code ? (Gh__Code)code->value : GH__CODE__CODE_RETRY, "%s",
                      answer_text(answer, "message"));
    } else if (*state) {
        party_tell(player, seq);
    } else {
        player_send(player, GH__ID__ID_SAID, seq, &((Gh__Said)GH__SAID__INIT).base);
    }
}

void social_call(const struct request *request, const char *action, const ProtobufCBinaryData *name,
                 ProtobufCBinaryData text) {
    struct player *player = request->player;
    struct shard *shard = player->world->shard;
    struct name other = {0};
    struct problem problem;
    if (name && !name_parse(&other, name->data, name->len, &problem)) {
        player_refuse(player, request->seq, GH__CODE__CODE_BAD_NAME, "%s", problem.text);
        return;
    }
    if (player->persona->calls_waiting == CALLS_WAITING_MAX) {
        player_refuse(player, request->seq, GH__CODE__CODE_RETRY, "That cannot be passed on just now.");
        return;
    }
    struct arguments arguments = shard_arguments(shard);
    argument_number(&arguments, player->dbid);
    argument_number(&arguments, player->holding.epoch);
    argument_number(&arguments, ++player->persona->calls);
    argument_number(&arguments, player->binding.connection);
    argument_number(&arguments, request->seq);
    argument_text(&arguments, action);
    argument_text(&arguments, other.key);
    argument_bytes(&arguments, text.data, text.len);
    argument_number(&arguments, shard->settings->party_max);
    player->persona->calls_waiting++;
    shard->store->call(shard->store, "social", &arguments, on_answer, shard, player->handle);
}

const struct route *social_route(uint32_t id) {
    static const struct route routes[] = {
        [GH__ID__ID_SAY] = {&gh__say__descriptor, chat_on_say},
        [GH__ID__ID_PARTY_INVITE] = {&gh__party_invite__descriptor, party_on_invite},
        [GH__ID__ID_PARTY_ACCEPT] = {&gh__party_accept__descriptor, party_on_accept},
        [GH__ID__ID_PARTY_LEAVE] = {&gh__party_leave__descriptor, party_on_leave},
        [GH__ID__ID_PARTY_KICK] = {&gh__party_kick__descriptor, party_on_kick},
        [GH__ID__ID_PARTY_PROMOTE] = {&gh__party_promote__descriptor, party_on_promote},
    };
    return id < COUNT_OF(routes) && routes[id].type ? &routes[id] : NULL;
}

static void on_mute(struct shard *shard, json_t *letter) {
    struct player *player = shard_player_by_dbid(shard, letter_number(letter, "dbid"));
    if (player && player->persona) {
        mute(player->persona, json_object_get(letter, "for_ms"));
        player->persona->mute_came_by_letter = true;
    }
    mail_answer(shard->store, shard->commit.shard, letter, json_object());
}

bool social_mail(struct shard *shard, const char *command, json_t *letter) {
    static const struct {
        const char *name;
        void (*run)(struct shard *shard, json_t *letter);
    } commands[] = {
        {"announce", chat_announce_here},         {"chat", chat_deliver}, {"party", party_deliver_news},
        {"invitation", party_deliver_invitation}, {"mute", on_mute},
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, command) != 0) continue;
        commands[i].run(shard, letter);
        return true;
    }
    return false;
}
