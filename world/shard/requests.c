#include "world/shard/requests.h"

#include "world/shard/game.h"
#include "world/shard/walk.h"

/* Path searches, in path_find()'s units of about 10 ns. Each player earns credit and waits while in debt, and the
 * shard starts no long search once the tick's allowance is spent, so nobody's clicks can slow down the others. */
enum {
    SHORT_SEARCH = 5000,
    LONGEST_SEARCH = 2000000,
    CREDIT_MAX = 20000,
    CREDIT_PER_BUSY_TICK = 500,
    CREDIT_PER_CALM_TICK = 100000,
};

static enum request_result on_ping(const struct request *request) {
    /* The two have the same fields. */
    memcpy(frame_append(&request->player->replies, GH__ID__ID_PONG, request->seq, request->encoded.size),
           request->encoded.data, request->encoded.size);
    return REQUEST_TAKEN;
}

static enum path_result search(struct player *player, struct tile goal, uint32_t effort) {
    struct shard *shard = player->world->shard;
    uint64_t spent_before = shard->search_effort_spent;
    enum path_result result = walk_plan(player->entity, goal, effort, &shard->planned);
    player->search_credit -= (int32_t)(shard->search_effort_spent - spent_before);
    return result;
}

/* The rules are asked last, so they hear of a Move once, and only if it can be walked. */
static enum request_result on_move(const struct request *request) {
    const Gh__Move *move = request->message;
    struct player *player = request->player;
    const struct tile from = player->entity->at, goal = {(uint16_t)move->x, (uint16_t)move->y};
    enum path_result result = PATH_UNREACHABLE;
    if (map_is_open(player->world->map, move->x, move->y)) {
        if (player->search_credit <= 0) return REQUEST_WAITS;
        bool is_calm = shard_may_search(player->world->shard);
        result = search(player, goal, is_calm ? LONGEST_SEARCH : SHORT_SEARCH);
        if (result == PATH_TOO_COSTLY && !is_calm) return REQUEST_WAITS;
    }
    if (result != PATH_FOUND)
        player_refuse(player, request->seq, GH__CODE__CODE_UNREACHABLE,
                      result == PATH_TOO_COSTLY ? "The way there is too long to find. Walk somewhere nearer."
                                                : "There is no way to that tile.");
    else if (game_may_walk(player, request->seq, goal) && tile_equal(player->entity->at, from))
        walk_along(player->entity, &player->world->shard->planned);
    return REQUEST_TAKEN;
}

static enum request_result on_logout(const struct request *request) {
    player_dismiss(request->player, GH__CODE__CODE_LOGGED_OUT, "Logged out.");
    request->player->departure.seq = request->seq;
    request->player->departure.ends_token = !((const Gh__Logout *)request->message)->keep_token;
    return REQUEST_TAKEN;
}

static const struct route routes[] = {
    [GH__ID__ID_PING] = {&gh__ping__descriptor, on_ping},
    [GH__ID__ID_MOVE] = {&gh__move__descriptor, on_move},
    [GH__ID__ID_LOGOUT] = {&gh__logout__descriptor, on_logout},
};

/* Nothing is read from a Ping, so one that is plainly valid, a short echo and no more, need not be decoded. */
static bool is_plain_ping(const struct queue_item *item) {
    enum { TAG_ECHO = 1 << 3 | 2, ONE_BYTE_MAX = 127 };
    return item->id == GH__ID__ID_PING && item->size >= 2 && item->body[0] == TAG_ECHO &&
           item->body[1] <= ONE_BYTE_MAX && item->body[1] == item->size - 2;
}

static enum request_result dispatch(struct player *player, const struct queue_item *item) {
    if (is_plain_ping(item)) return on_ping(&(struct request){player, item->seq, NULL, {item->body, item->size}});
    const struct route *route =
        item->id < COUNT_OF(routes) && routes[item->id].type ? &routes[item->id] : game_route(item->id);
    if (!route) {
        player_refuse(player, item->seq, GH__CODE__CODE_UNKNOWN_MESSAGE, "There is no request %u.", item->id);
        return REQUEST_TAKEN;
    }
    const void *message = arena_decode(&player->world->shard->arena, route->type, item->body, item->size);
    if (message) return route->handle(&(struct request){player, item->seq, message, {item->body, item->size}});
    player_refuse(player, item->seq, GH__CODE__CODE_MALFORMED, "That is not a valid %s.", route->type->short_name);
    return REQUEST_TAKEN;
}

void requests_take(struct player *player) {
    struct shard *shard = player->world->shard;
    if (player->search_credit < CREDIT_MAX) {
        int32_t earned = shard->searched_too_much ? CREDIT_PER_BUSY_TICK : CREDIT_PER_CALM_TICK;
        player->search_credit = MIN(player->search_credit + earned, CREDIT_MAX);
    }
    const struct queue_item *item;
    for (int turn = 0; turn < REQUESTS_PER_TICK && (item = queue_peek(&player->requests)); turn++) {
        size_t replies_before = player->replies.size;
        if (player->departure.kind || dispatch(player, item) == REQUEST_WAITS) return;
        player->owes_ack |= item->id == GH__ID__ID_MOVE || player->replies.size == replies_before;
        player->taken = item->seq;
        queue_pop(&player->requests);
        shard->requests_taken++;
    }
}

void requests_receive(struct shard *shard, const struct gateway *gateway, const struct frame *frame) {
    struct span rest = {frame->body, frame->size};
    struct requests_head head;
    if (!span_take(&rest, sizeof head)) return;
    memcpy(&head, frame->body, sizeof head);
    const struct entity *entity = uid_find(&shard->entities, head.uid);
    struct player *player = entity ? entity->player : NULL;
    /* If the player is on its way out, the gateway still holds these for its next world. */
    if (!player || player->binding.gateway != gateway || player->binding.ticket != head.ticket) return;
    for (struct frame request; frame_take(&rest, REQUEST_MAX, &request) == FRAME_WHOLE;) {
        const struct queue_item item = {player->session, request.id, request.seq, request.size};
        if (queue_push_growing(&player->requests, &item, request.body, PLAYER_QUEUE_MAX)) continue;
        gateway->link->broken = true; /* It overran the window. */
        return;
    }
}
