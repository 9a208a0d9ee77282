/* world/social/chat.c: checks what is said, and passes it on. A nearby line is encoded once, with its cell's news, and
 * never touches Redis. Each cell has an allowance of its own, so however many shout, no viewer gets more than a few
 * dozen lines a second. */
#include "world/social/parts.h"

#include "common/mail.h"
#include "common/text.h"

enum { CELL_LINE_EVERY_MS = 200, CELL_BURST = 24, ANNOUNCEMENTS_WAITING_MAX = 64 };

/* Of a cell where something was said lately. */
struct noise {
    uint64_t place;
    struct allowance allowance;
    UT_hash_handle hh;
};

void chat_forget_noise(struct social *social, uint64_t now_ms) {
    struct noise *noise = social->noise;
    HASH_CLEAR(hh, social->noise);
    for (struct noise *next; noise; noise = next) {
        next = noise->hh.next;
        if (noise->allowance.full_at_ms <= now_ms)
            free(noise);
        else
            HASH_ADD(hh, social->noise, place, sizeof noise->place, noise);
    }
}

static bool cell_has_room(const struct entity *speaker) {
    const struct shard *shard = speaker->world->shard;
    uint64_t place = (uint64_t)speaker->world->id << 32 | (uint64_t)(speaker->at.y / CELL_SIDE) << 16 |
                     (uint64_t)(speaker->at.x / CELL_SIDE);
    struct noise *noise;
    HASH_FIND(hh, shard->social->noise, &place, sizeof place, noise);
    if (!noise) {
        noise = NEW(struct noise);
        noise->place = place;
        HASH_ADD(hh, shard->social->noise, place, sizeof place, noise);
    }
    return allowance_take(&noise->allowance, shard->now_ms, CELL_LINE_EVERY_MS, CELL_BURST);
}

/* Copies the text to `line` if it may be shown. */
static bool read_line(char line[CHAT_BYTES_MAX + 1], ProtobufCBinaryData text, struct problem *problem) {
    if (text.len > CHAT_BYTES_MAX) return fail(problem, "A line has at most %d bytes.", CHAT_BYTES_MAX);
    if (!text_is_valid(text.data, text.len)) return fail(problem, "A line must be UTF-8 text.");
    snprintf(line, CHAT_BYTES_MAX + 1, "%.*s", (int)text.len, text.len ? (const char *)text.data : "");
    if (!line[strspn(line, " ")]) return fail(problem, "There is nothing to say.");
    struct buffer printable = {0};
    text_append_printable(&printable, line);
    bool is_plain = printable.size == text.len;
    buffer_free(&printable);
    return is_plain || fail(problem, "A line holds no line breaks or control characters.");
}

static void say_nearby(const struct request *request, const char *line) {
    struct player *player = request->player;
    if (!cell_has_room(player->entity)) {
        player_refuse(player, request->seq, GH__CODE__CODE_TOO_FAST, "It is too noisy here to be heard.");
        return;
    }
    Gh__Chat chat = GH__CHAT__INIT;
    chat.text = (char *)line;
    chat.from = player->name;
    chat.source = player->entity->uid;
    view_chat(&player->world->view, player->entity->at, &chat);
    player_send(player, GH__ID__ID_SAID, request->seq, &((Gh__Said)GH__SAID__INIT).base);
}

enum request_result chat_on_say(const struct request *request) {
    const Gh__Say *say = request->message;
    struct player *player = request->player;
    char line[CHAT_BYTES_MAX + 1];
    struct problem problem;
    if (!social_may_act(request)) return REQUEST_TAKEN;
    if (player->persona->muted_until_ms > player->world->shard->now_ms)
        player_refuse(player, request->seq, GH__CODE__CODE_MUTED, "You are muted.");
    else if (!read_line(line, say->text, &problem))
        player_refuse(player, request->seq, GH__CODE__CODE_BAD_TEXT, "%s", problem.text);
    else if (say->channel == GH__CHANNEL__CHANNEL_NEARBY)
        say_nearby(request, line);
    else if (say->channel == GH__CHANNEL__CHANNEL_PARTY)
        social_call(request, "say", NULL, say->text);
    else if (say->channel == GH__CHANNEL__CHANNEL_WHISPER)
        social_call(request, "whisper", &say->to, say->text);
    else
        player_refuse(player, request->seq, GH__CODE__CODE_NOT_ALLOWED, "You cannot speak on that channel.");
    return REQUEST_TAKEN;
}

void chat_deliver(struct shard *shard, json_t *letter) {
    struct player *player = shard_player_by_dbid(shard, letter_number(letter, "dbid"));
    Gh__Chat chat = GH__CHAT__INIT;
    chat.text = (char *)letter_text(letter, "text");
    chat.from = (char *)letter_text(letter, "from");
    chat.to = (char *)letter_text(letter, "to");
    chat.channel = *chat.to ? GH__CHANNEL__CHANNEL_WHISPER : GH__CHANNEL__CHANNEL_PARTY;
    if (player) player_send(player, GH__ID__ID_CHAT, 0, &chat.base);
}

static bool announce(struct player *const *players, uint32_t count, const char *text, struct problem *problem) {
    char line[CHAT_BYTES_MAX + 1];
    if (!read_line(line, bytes_of(text), problem)) return false;
    Gh__Chat chat = GH__CHAT__INIT;
    chat.channel = GH__CHANNEL__CHANNEL_ANNOUNCEMENT;
    chat.text = line;
    for (uint32_t i = 0; i < count; i++) player_send(players[i], GH__ID__ID_CHAT, 0, &chat.base);
    return true;
}

void chat_announce_here(struct shard *shard, json_t *letter) {
    const char *text = letter_text(letter, "text");
    struct problem problem;
    bool is_valid = announce(NULL, 0, text, &problem);
    for (struct world *world = shard->worlds; is_valid && world; world = world->by_id.next)
        announce(world->players, world->player_count, text, &problem);
    mail_answer(shard->store, shard->commit.shard, letter,
                is_valid ? json_object() : json_pack("{ss}", "error", problem.text));
}

static void on_announced(void *shard, uint64_t key UNUSED, const redisReply *answer UNUSED) {
    ((struct shard *)shard)->social->announcements_waiting--;
}

bool social_announce(struct shard *shard, const char *text, struct problem *problem) {
    if (!announce(NULL, 0, text, problem)) return false;
    if (shard->social->announcements_waiting == ANNOUNCEMENTS_WAITING_MAX)
        return fail(problem, "%d announcements are waiting already.", ANNOUNCEMENTS_WAITING_MAX);
    struct arguments arguments = {0};
    json_t *letter = json_pack("{ssss}", "command", "announce", "text", text);
    argument_text(&arguments, role_name(ROLE_WORLD));
    argument_json(&arguments, letter);
    json_decref(letter);
    shard->social->announcements_waiting++;
    shard->store->call(shard->store, "mail", &arguments, on_announced, shard, 0);
    return true;
}
