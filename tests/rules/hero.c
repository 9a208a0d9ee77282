#include "tests/rules/hero.h"

#include <jansson.h>
#include <stdarg.h>

enum { ARENA_SIDE = 96 };

static char *script_with(const char *more) {
    char *arena = file_text(SOURCE_DIR "/tests/rules/arena/game.lua"), *script = text_format("%s%s\n", arena, more);
    free(arena);
    return script;
}

const char *arena_script(struct cluster *cluster, const char *more) {
    char *script = script_with(more);
    const char *kept = TEXT(cluster, "%s", script);
    free(script);
    return kept;
}

struct cluster *arena_start(const char *more, struct cluster_options *options) {
    static const char side_room[] =
        OBJECT("spawn", "", 80, 80, "") OBJECT("portal", "", 32, 32, PROPERTY("map", "arena"));
    struct buffer rows = {0};
    for (int i = 0; i < ARENA_SIDE * ARENA_SIDE; i++)
        buffer_printf(&rows, "%c%s", i == 2 * ARENA_SIDE + 8 ? '#' : '.', (i + 1) % ARENA_SIDE ? "" : "\n");
    char *script = script_with(more);
    options->maps[0] = (struct test_map){
        "arena", .rows = (char *)rows.data,
        .objects = OBJECT("spawn", "", 80, 80, "") OBJECT("portal", "", 32, 32, PROPERTY("map", "cave"))
            OBJECT("portal", "", 32, 128, PROPERTY("map", "crypt")) OBJECT("monster", "rat", 960, 960, "")
                OBJECT("monster", "dummy", 960, 160, "")};
    options->maps[1] = (struct test_map){"cave", 16, 16, .objects = side_room};
    options->maps[2] = (struct test_map){"crypt", 16, 16, .objects = side_room};
    options->files[0] = (struct test_file){"game.lua", script};
    struct cluster *cluster = cluster_start(options);
    free(script);
    buffer_free(&rows);
    return cluster;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none.
#define EACH_EVENT_BACKWARDS(each, player)                                                         \
    for (const struct player_event *each = (player)->events ? (player)->events->prev : NULL; each; \
         each = each == (player)->events ? NULL : each->prev)
// NOLINTEND(bugprone-macro-parentheses)

static bool is_told(const struct player *player) {
    EACH_EVENT_BACKWARDS (each, player) {
        const Gh__Character *told = gh_event_message(&each->event, &gh__character__descriptor);
        if (each->event.kind == GH_WELCOME || (told && told->whole)) return told;
    }
    return false;
}

struct player *hero_await_told(struct player *player) {
    AWAIT(player->cluster, is_told(player) && player_self(player));
    player_sync(player);
    return player;
}

struct player *hero_relog(struct player *player) {
    player_logout(player);
    return HERO(player->cluster, .token = player->token);
}

const ProtobufCMessage *hero_message(const char *name, const char *json) {
    static Gh__GameMessage message = GH__GAME_MESSAGE__INIT;
    message.name = bytes_of(name);
    message.json = bytes_of(json);
    return &message.base;
}

Gh__Code hero_say(struct player *player, const char *name, const char *format, ...) {
    static char json[REQUEST_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(json, sizeof json, format, values);
    va_end(values);
    return player_try(player, hero_message(name, json));
}

void hero_give(struct player *player, const char *what, int64_t count) {
    DONE(hero_say(player, "give", "{\"what\":\"%s\",\"count\":%" PRId64 "}", what, count));
}

void hero_go(struct player *player, uint32_t x, uint32_t y) {
    DONE(hero_say(player, "go", "{\"x\":%u,\"y\":%u}", x, y));
    AWAIT(player->cluster, player_sees_at(player, player, x, y));
}

uint64_t hero_spawn(struct player *player, const char *monster, uint32_t x, uint32_t y) {
    player_forget(player);
    DONE(hero_say(player, "spawn", "{\"key\":\"%s\",\"x\":%u,\"y\":%u}", monster, x, y));
    for (;;) {
        const struct gh_entity *seen = player_await(player, GH_APPEARED)->entity;
        if (seen->x == x && seen->y == y) return seen->uid;
    }
}

const char *hero_await_message(struct player *player, const char *name) {
    for (;;) {
        const Gh__GameMessage *message = AWAIT_MESSAGE(player, gh__game_message);
        if (strcmp(TEXT(player->cluster, "%.*s", (int)message->name.len, message->name.data), name) == 0)
            return TEXT(player->cluster, "%.*s", (int)message->json.len, message->json.data);
    }
}

const char *hero_state(struct player *player) {
    DONE(hero_say(player, "state", "{}"));
    return hero_await_message(player, "state");
}

const void *hero_latest(const struct player *player, const ProtobufCMessageDescriptor *type) {
    EACH_EVENT_BACKWARDS (each, player)
        if (gh_event_message(&each->event, type)) return each->event.message;
    return NULL;
}

/* Returns the count, and the latest word on one of them. */
static int64_t tally(const struct player *player, const char *what, const Gh__Item **latest) {
    json_t *seen = json_object();
    int64_t count = 0;
    *latest = NULL;
    EACH_EVENT_BACKWARDS (each, player) {
        const Gh__Character *told = gh_event_message(&each->event, &gh__character__descriptor);
        for (size_t i = told ? told->n_items + told->n_currencies : 0; i--;) {
            const Gh__Item *item = i < told->n_items ? told->items[i] : told->currencies[i - told->n_items];
            if (strcmp(item->what, what) != 0 || json_object_get(seen, item->id)) continue;
            json_object_set(seen, item->id, json_true());
            count += item->count;
            if (item->count && !*latest) *latest = item;
        }
        if (told && told->whole) break;
    }
    json_decref(seen);
    return count;
}

int64_t hero_count(const struct player *player, const char *what) {
    return tally(player, what, &(const Gh__Item *){NULL});
}

const Gh__Item *hero_item(const struct player *player, const char *what) {
    const Gh__Item *item = NULL;
    tally(player, what, &item);
    return item;
}

const Gh__QuestState *hero_quest(const struct player *player, const char *quest) {
    static const Gh__QuestState none = GH__QUEST_STATE__INIT;
    EACH_EVENT_BACKWARDS (each, player) {
        const Gh__Character *told = gh_event_message(&each->event, &gh__character__descriptor);
        for (size_t i = 0; told && i < told->n_quests; i++)
            if (strcmp(told->quests[i]->quest, quest) == 0) return told->quests[i];
        if (told && told->whole) break;
    }
    return &none;
}

bool hero_was_told(const struct player *player, const char *text) {
    EACH_EVENT_BACKWARDS (each, player) {
        const Gh__Notice *notice = gh_event_message(&each->event, &gh__notice__descriptor);
        if (notice && strstr(notice->text, text)) return true;
    }
    return false;
}

static size_t look_for(const struct player *player, Gh__Kind kind, const char *key, const struct gh_entity **nearest) {
    const struct gh_entity *self = player_self(player);
    size_t count = 0;
    int least = INT32_MAX;
    *nearest = NULL;
    for (size_t i = 0; self && i < gh_view_count(player->client); i++) {
        const struct gh_entity *entity = gh_view_at(player->client, i);
        if (entity->look->kind != kind || (key && strcmp(entity->look->key, key) != 0)) continue;
        int distance = MAX(abs((int)entity->x - (int)self->x), abs((int)entity->y - (int)self->y));
        if (distance < least) *nearest = entity;
        least = MIN(least, distance);
        count++;
    }
    return count;
}

const struct gh_entity *hero_sees(const struct player *player, Gh__Kind kind, const char *key) {
    const struct gh_entity *nearest = NULL;
    look_for(player, kind, key, &nearest);
    return nearest;
}

size_t hero_sees_count(const struct player *player, Gh__Kind kind, const char *key) {
    return look_for(player, kind, key, &(const struct gh_entity *){NULL});
}

uint64_t hero_find(struct player *player, Gh__Kind kind, const char *key) {
    AWAIT(player->cluster, hero_sees(player, kind, key));
    return hero_sees(player, kind, key)->uid;
}

void hero_take_portal(struct player *player, const char *map) {
    const struct gh_entity *portal = gh_view_find(player->client, hero_find(player, GH__KIND__KIND_PORTAL, map));
    player_send(player, MESSAGE(Gh__Move, gh__move, .x = portal->x, .y = portal->y));
    AWAIT(player->cluster, strcmp(player->welcome->map, map) == 0);
    hero_await_told(player);
}

void hero_open_trade(struct player *a, struct player *b) {
    DONE(TRY(a, TradeInvite, trade_invite, .player = b->welcome->uid));
    DONE(TRY(b, TradeInvite, trade_invite, .player = a->welcome->uid));
    AWAIT(a->cluster, TRADE(a) && TRADE(a)->revision == TRADE(b)->revision);
    ck_assert_int_eq(TRADE(a)->stage, GH__TRADE_STAGE__TRADE_STAGE_OPEN);
}

void hero_offer(struct player *player, struct player *partner, Gh__Goods *first, Gh__Goods *second) {
    DONE(TRY(player, TradeOffer, trade_offer, .n_goods = second ? 2 : 1, .goods = (Gh__Goods *[]){first, second}));
    AWAIT(player->cluster, TRADE(partner)->revision == TRADE(player)->revision);
}

static void add_to(json_t *sums, const char *what, json_int_t amount) {
    json_int_t sum = json_integer_value(json_object_get(sums, what)) + amount;
    if (sum)
        json_object_set_new(sums, what, json_integer(sum));
    else
        json_object_del(sums, what);
}

/* From `what` to how many. */
static json_t *stored_sums(struct cluster *cluster, const char *key) {
    json_t *data = json_loads(redis_text(cluster, "HGET gh:%s data", key), 0, NULL), *sums = json_object(),
           *value = NULL;
    const char *name = NULL;
    size_t index = 0;
    json_object_foreach (json_object_get(data, "goods"), name, value) add_to(sums, name, json_integer_value(value));
    json_array_foreach (json_object_get(data, "items"), index, value)
        add_to(sums, json_string_value(json_object_get(value, "what")), 1);
    json_object_foreach (json_object_get(data, "quests"), name, value)
        add_to(sums, TEXT(cluster, "quest:%s", name), json_integer_value(json_object_get(value, "finished")));
    json_decref(data);
    return sums;
}

int64_t hero_stored(const struct player *player, const char *what) {
    json_t *sums = stored_sums(player->cluster, TEXT(player->cluster, "character:%" PRIu64, player->welcome->dbid));
    int64_t count = json_integer_value(json_object_get(sums, what));
    json_decref(sums);
    return count;
}

static const char *field_of(const redisReply *fields, const char *name) {
    for (size_t i = 0; i + 1 < fields->elements; i += 2)
        if (strcmp(fields->element[i]->str, name) == 0) return fields->element[i + 1]->str;
    return "";
}

void assert_ledger_adds_up(struct cluster *cluster) {
    redisReply *lines = redis_reply(cluster, "XRANGE gh:ledger - +");
    json_t *by_key = json_object(), *sums = NULL;
    const char *key = NULL;
    ck_assert(lines && lines->elements);
    for (size_t i = 0; i < lines->elements; i++) {
        const redisReply *line = lines->element[i]->element[1];
        const char *dbid = field_of(line, "dbid");
        key = strcmp(dbid, "0") == 0 ? field_of(line, "with") : TEXT(cluster, "character:%s", dbid);
        if (!json_object_get(by_key, key)) json_object_set_new(by_key, key, json_object());
        add_to(json_object_get(by_key, key), field_of(line, "what"), strtoll(field_of(line, "amount"), NULL, 10));
        ck_assert_str_ne(field_of(line, "why"), "");
    }
    json_object_foreach (by_key, key, sums) {
        json_t *stored = stored_sums(cluster, key);
        ck_assert_msg(json_equal(sums, stored), "%s: the ledger says %s, and Redis %s", key, json_dumps(sums, 0),
                      json_dumps(stored, 0));
        json_decref(stored);
    }
    json_decref(by_key);
    freeReplyObject(lines);
}
