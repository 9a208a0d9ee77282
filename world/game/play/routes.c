/* The rules' requests: one row each, and the checks that all of them share. */
#include "world/game/play/rules.h"
#include "world/shard/game.h"
#include "world/social/social.h"

/* What clients may fetch: each answer uses up time, of which only so much may be owed. */
enum { SERVING_MS = 100, SERVED_BYTES_PER_MS = 512, OWED_MS_MAX = 2000 };

static bool may_be_served(const struct request *request, size_t size) {
    uint64_t *until_ms = &character_of(request->player)->served_until_ms,
             now_ms = request->player->world->shard->now_ms;
    if (*until_ms > now_ms + OWED_MS_MAX) {
        player_refuse(request->player, request->seq, GH__CODE__CODE_RETRY, "That was asked too often. Wait a second.");
        return false;
    }
    *until_ms = MAX(*until_ms, now_ms) + SERVING_MS + size / SERVED_BYTES_PER_MS;
    return true;
}

static enum request_result on_get_catalogue(const struct request *request) {
    const struct buffer *parts = &content_of(request->player->world)->catalogue;
    uint32_t part = ((const Gh__GetCatalogue *)request->message)->part;
    if (part >= LIST_COUNT(struct buffer, parts)) {
        player_refuse(request->player, request->seq, GH__CODE__CODE_BAD_AMOUNT, "The catalogue has no such part.");
        return REQUEST_TAKEN;
    }
    const struct buffer *catalogue = (const struct buffer *)parts->data + part;
    if (may_be_served(request, catalogue->size))
        memcpy(frame_append(&request->player->replies, GH__ID__ID_CATALOGUE, request->seq, catalogue->size),
               catalogue->data, catalogue->size);
    return REQUEST_TAKEN;
}

static void send_band(const struct request *request, const struct place *place, const struct band *band) {
    Gh__Terrain terrain = GH__TERRAIN__INIT;
    char *classes[MAP_CLASSES_MAX] = {""};
    terrain.map = (char *)place->is.key;
    terrain.title = (char *)place->is.title;
    terrain.width = place->map->width;
    terrain.height = place->map->height;
    terrain.first_row = band->first_row;
    terrain.rows = band->rows;
    terrain.tiles = (ProtobufCBinaryData){band->packed.size, band->packed.data};
    terrain.classes = classes;
    for (terrain.n_classes = 1; terrain.n_classes < json_array_size(place->map->class_names); terrain.n_classes++)
        classes[terrain.n_classes] =
            (char *)json_string_value(json_array_get(place->map->class_names, terrain.n_classes));
    player_send(request->player, GH__ID__ID_TERRAIN, request->seq, &terrain.base);
}

static enum request_result on_get_terrain(const struct request *request) {
    const struct place *place = place_of(request->player->world);
    uint32_t row = ((const Gh__GetTerrain *)request->message)->first_row;
    EACH (const struct band, band, &place->bands) {
        if (row - band->first_row >= band->rows) continue;
        if (may_be_served(request, band->packed.size)) send_band(request, place, band);
        return REQUEST_TAKEN;
    }
    player_refuse(request->player, request->seq, GH__CODE__CODE_BAD_AMOUNT, "The map has no such row.");
    return REQUEST_TAKEN;
}

static enum request_result on_game_message(const struct request *request) {
    if (scene_awaits_players(request->player->world->scene)) return REQUEST_WAITS;
    const Gh__GameMessage *message = request->message;
    struct transaction deal = transaction_for(request);
    const struct definition *declared = value_definition(&deal, DEFINE_MESSAGE, message->name);
    if (!declared) return transaction_finish(&deal);
    struct problem problem;
    json_t *body = message->json.len
                       ? json_loadb((char *)message->json.data, message->json.len, JSON_REJECT_DUPLICATES, NULL)
                       : json_object();
    if (message_check(declared->fields, body, &problem))
        script_serve(request, &(struct call){EVENT_RUN, declared, {AS_ENTITY(request->player->entity), AS_JSON(body)}},
                     NULL);
    else
        player_refuse(request->player, request->seq, GH__CODE__CODE_MALFORMED, "%s", problem.text);
    json_decref(body);
    return REQUEST_TAKEN;
}

enum need {
    NEEDS_BODY = 1, /* Which a game of maps alone has not. */
    NEEDS_LIFE = 2,
    NEEDS_TURN =
        4, /* It may change value, so it keeps its place behind one that waits, and needs room to wait itself. */
    NEEDS_ALL = NEEDS_BODY | NEEDS_LIFE | NEEDS_TURN,
};

static enum request_result guarded(const struct request *request);

static const struct rule {
    struct route route;
    request_handler *handle;
    enum need needs;
} rules[] = {
#define RULE(id, name, needs) [GH__ID__ID_##id] = {{&gh__##name##__descriptor, guarded}, on_##name, needs}
    RULE(CAST, cast, NEEDS_BODY | NEEDS_LIFE),
    RULE(REVIVE, revive, NEEDS_BODY),
    RULE(PICK_UP, pick_up, NEEDS_ALL),
    RULE(DROP, drop, NEEDS_ALL),
    RULE(USE, use, NEEDS_ALL),
    RULE(EQUIP, equip, NEEDS_ALL),
    RULE(SUMMON, summon, NEEDS_ALL),
    RULE(TALK, talk, NEEDS_ALL),
    RULE(ANSWER, answer, NEEDS_BODY | NEEDS_TURN),
    RULE(BUY, buy, NEEDS_ALL),
    RULE(SELL, sell, NEEDS_ALL),
    RULE(ACCEPT_QUEST, accept_quest, NEEDS_ALL),
    RULE(FINISH_QUEST, finish_quest, NEEDS_ALL),
    RULE(ABANDON_QUEST, abandon_quest, NEEDS_BODY | NEEDS_TURN),
    RULE(TRADE_INVITE, trade_invite, NEEDS_ALL),
    RULE(TRADE_OFFER, trade_offer, NEEDS_ALL),
    RULE(TRADE_ACCEPT, trade_accept, NEEDS_ALL),
    RULE(TRADE_CANCEL, trade_cancel, NEEDS_BODY | NEEDS_TURN),
    RULE(GAME_MESSAGE, game_message, NEEDS_BODY | NEEDS_TURN),
    RULE(GET_TERRAIN, get_terrain, 0),
    RULE(GET_CATALOGUE, get_catalogue, 0),
#undef RULE
};

static enum request_result guarded(const struct request *request) {
    struct player *player = request->player;
    const struct body *body = player->entity->body;
    const struct rule *rule = &rules[GH__ID__ID_CAST];
    while (rule->route.type != ((const ProtobufCMessage *)request->message)->descriptor) rule++;
    if (!rule->needs) return rule->handle(request);
    if (body && (body->touches & TOUCH_PUT_BACK || (rule->needs & NEEDS_TURN && body->hero.errand)))
        return REQUEST_WAITS;
    if (!body)
        player_refuse(player, request->seq, GH__CODE__CODE_UNDEFINED, "In this game, players only walk and chat.");
    else if (rule->needs & NEEDS_LIFE && is_dead(player->entity))
        player_refuse(player, request->seq, GH__CODE__CODE_DEAD, "You are dead.");
    else if (rule->needs & NEEDS_TURN && !commit_is_settled(&player->holding) &&
             !commit_has_room(&player->world->shard->commit, &player->holding))
        player_refuse(player, request->seq, GH__CODE__CODE_RETRY, "Too much waits to be saved. Try again in a moment.");
    else
        return rule->handle(request);
    return REQUEST_TAKEN;
}

const struct route *game_route(uint32_t id) {
    return id < COUNT_OF(rules) && rules[id].handle ? &rules[id].route : social_route(id);
}
