#include "tests/support/player.h"

#include "proto/client/owned.h"

#include <poll.h>
#include <utlist.h>

static void on_event(void *context, const struct gh_event *event) {
    struct player *player = context;
    if (event->kind == GH_TICK) {
        player->tick = event->tick;
        player->taken = event->request;
        if (player->ticks == GH_SKIM_TICKS) return;
    }
    struct player_event *kept = NEW(struct player_event);
    kept->event = *event;
    if (event->message) kept->event.message = message_copy(event->message);
    if (event->reason) kept->event.reason = must(strdup(event->reason));
    if (event->entity) {
        kept->entity = (struct gh_entity){event->entity->uid, event->entity->x, event->entity->y};
        kept->event.entity = &kept->entity;
    }
    DL_APPEND(player->events, kept);
    if (event->kind == GH_ENDED) player->end = &kept->event;
    if (event->kind != GH_WELCOME) return;
    player->welcome = (const Gh__Welcome *)kept->event.message;
    player->token = TEXT(player->cluster, "%s", gh_client_token(player->client));
    player->welcomes++;
}

void players_pump(struct cluster *cluster, int timeout_ms) {
    size_t count = 0, at = 0;
    struct player *player;
    LL_COUNT(cluster->players, player, count);
    struct pollfd *sockets = NEW_ARRAY(struct pollfd, count);
    LL_FOREACH (cluster->players, player) {
        bool listens = player->client && !player->deaf;
        if (listens) gh_client_flush(player->client);
        if (listens && gh_client_due_ms(player->client) <= gh_now_ms()) timeout_ms = 0;
        sockets[at++] = (struct pollfd){listens ? gh_client_fd(player->client) : -1,
                                        (short)(listens ? gh_client_poll_events(player->client) : 0)};
    }
    poll(sockets, count, timeout_ms);
    uint64_t now_ms = gh_now_ms();
    at = 0;
    LL_FOREACH (cluster->players, player) {
        bool ready = sockets[at++].revents;
        if (player->client && !player->deaf && (ready || gh_client_due_ms(player->client) <= now_ms))
            gh_client_poll(player->client, now_ms);
    }
    free(sockets);
}

void players_free(struct cluster *cluster) {
    for (struct player *player; (player = cluster->players); free(player)) {
        cluster->players = player->next;
        player_drop(player);
        gh_gateways_free(player->gateways);
        for (struct player_event *kept; (kept = player->events); free(kept)) {
            player->events = kept->next;
            message_free(kept->event.message);
            free((char *)kept->event.reason);
        }
    }
}

static const char *addresses_for(struct cluster *cluster, const struct player_options *options) {
    if (options->address) return options->address;
    if (options->gateway) return TEXT(cluster, "127.0.0.1:%u", options->gateway->port);
    const char *list = "";
    for (int i = 0; i < cluster->gateway_count; i++)
        if (options->resume || cluster->gateways[i].process.pid)
            list = TEXT(cluster, "%s 127.0.0.1:%u", list, cluster->gateways[i].port);
    return list;
}

struct player *player_connect(struct cluster *cluster, const struct player_options *options) {
    Gh__Login login = GH__LOGIN__INIT;
    login.account = bytes_of(options->account);
    login.password = bytes_of(options->account && !options->password ? "correct horse" : options->password);
    login.token = bytes_of(options->token);
    login.guest = !options->account && !options->token;
    login.create = options->create;
    login.map = bytes_of(options->map);
    login.table_id = options->table;

    char problem[GH_PROBLEM_SIZE];
    struct player *player = NEW(struct player);
    *player = (struct player){.cluster = cluster, .ticks = options->ticks};
    LL_PREPEND(cluster->players, player);
    player->gateways =
        gh_gateways_open(&(struct gh_gateways_options){addresses_for(cluster, options), .ca_file = options->ca_file,
                                                       .websocket = options->websocket},
                         problem);
    if (!player->gateways) ck_abort_msg("%s", problem);
    player->client = gh_client_new(&(struct gh_client_options){.gateways = player->gateways,
                                                               .login = options->login ? options->login : &login,
                                                               .ticks = options->ticks,
                                                               .no_resume = !options->resume,
                                                               .ping_ms = options->ping_ms,
                                                               .silence_ms = options->silence_ms,
                                                               .connect_ms = AWAIT_MS,
                                                               .backoff_ms = 50,
                                                               .backoff_max_ms = 500,
                                                               .context = player,
                                                               .on_event = on_event});
    gh_client_poll(player->client, gh_now_ms());
    return player;
}

static void assert_not_ended(const struct player *player) {
    if (player->end) ck_abort_msg("the player's client ended with code %d: %s", player->end->code, player->end->reason);
}

static bool is_playing(const struct player *player) {
    assert_not_ended(player);
    return gh_client_state(player->client) == GH_STATE_PLAYING &&
           (player->ticks != GH_KEEP_VIEW || player_self(player));
}

struct player *player_await_playing(struct player *player) {
    AWAIT(player->cluster, is_playing(player));
    return player;
}

struct player *player_login_at(struct cluster *cluster, uint32_t x, uint32_t y, const struct player_options *options) {
    struct player *first = player_await_playing(player_connect(cluster, options));
    player_logout(first);
    redis_text(cluster, "HSET gh:character:%" PRIu64 " x %u y %u", first->welcome->dbid, x, y);
    struct player_options again = *options;
    again.account = again.password = NULL;
    again.create = false;
    again.token = first->token;
    struct player *player = player_await_playing(player_connect(cluster, &again));
    ck_assert_msg(player->welcome->x == x && player->welcome->y == y, "%u, %u is not an open tile", x, y);
    return player;
}

Gh__Code player_await_refusal(struct player *player) {
    AWAIT(player->cluster, player->end || player->welcome);
    ck_assert_msg(!player->welcome, "the login was not refused");
    return player->end->code;
}

Gh__Code player_await_end(struct player *player) {
    AWAIT(player->cluster, player->end);
    return player->end->code;
}

void player_logout(struct player *player) {
    player_send(player, MESSAGE(Gh__Logout, gh__logout, .keep_token = true));
    ck_assert_int_eq(player_await_end(player), GH__CODE__CODE_LOGGED_OUT);
}

void player_drop(struct player *player) {
    gh_client_free(player->client);
    player->client = NULL;
}

uint64_t player_send(struct player *player, const ProtobufCMessage *request) {
    assert_not_ended(player);
    uint64_t number = gh_client_send(player->client, request);
    if (!number) ck_abort_msg("the client would not send a %s", request->descriptor->short_name);
    gh_client_flush(player->client);
    return number;
}

static const struct gh_event *take_fate(struct player *player, uint64_t request) {
    for (struct player_event *kept = player->events->prev; kept != player->events; kept = kept->prev) {
        if (kept->event.request != request || kept->event.kind == GH_TICK) continue;
        kept->taken = true;
        return &kept->event;
    }
    assert_not_ended(player);
    return NULL;
}

const struct gh_event *player_await_fate(struct player *player, uint64_t request) {
    const struct gh_event *fate;
    AWAIT(player->cluster, (fate = take_fate(player, request)));
    return fate;
}

static const struct gh_event *reply_to(struct player *player, const ProtobufCMessage *request) {
    const struct gh_event *fate = player_await_fate(player, player_send(player, request));
    if (fate->kind == GH_UNKNOWN) assert_not_ended(player);
    if (fate->kind != GH_REPLY) ck_abort_msg("the reply to a %s was lost", request->descriptor->short_name);
    return fate;
}

const void *player_ask(struct player *player, const ProtobufCMessageDescriptor *type, const ProtobufCMessage *request) {
    const struct gh_event *reply = reply_to(player, request);
    if (!gh_event_message(reply, type))
        ck_abort_msg("a %s got message %u and not a %s: %s", request->descriptor->short_name, reply->id,
                     type->short_name, reply->reason ? reply->reason : "");
    return reply->message;
}

Gh__Code player_try(struct player *player, const ProtobufCMessage *request) {
    return reply_to(player, request)->code;
}

void player_sync(struct player *player) {
    ASK(player, gh__pong, MESSAGE(Gh__Ping, gh__ping));
}

/* A request that is sent after a reply has come is taken in a later tick. */
void player_await_ticks(struct player *player, uint32_t count) {
    for (uint32_t i = 0; i <= count; i++) player_sync(player);
}

void player_walk(struct player *player, uint32_t x, uint32_t y) {
    uint64_t request = player_send(player, MESSAGE(Gh__Move, gh__move, .x = x, .y = y));
    AWAIT(player->cluster, is_playing(player) && player->taken >= request && player_sees_at(player, player, x, y));
}

static const struct gh_event *take(struct player *player, enum gh_event_kind kind,
                                   const ProtobufCMessageDescriptor *type) {
    struct player_event *kept;
    DL_FOREACH (player->events, kept) {
        if (kept->taken || (type ? !gh_event_message(&kept->event, type) : kept->event.kind != kind)) continue;
        kept->taken = true;
        return &kept->event;
    }
    return NULL;
}

const struct gh_event *player_take(struct player *player, enum gh_event_kind kind) {
    return take(player, kind, NULL);
}

const struct gh_event *player_await(struct player *player, enum gh_event_kind kind) {
    const struct gh_event *event;
    AWAIT(player->cluster, (event = player_take(player, kind)) || player->end);
    if (!event) assert_not_ended(player);
    return event;
}

const void *player_take_message(struct player *player, const ProtobufCMessageDescriptor *type) {
    const struct gh_event *event = take(player, GH_PUSH, type);
    return event ? event->message : NULL;
}

const void *player_await_message(struct player *player, const ProtobufCMessageDescriptor *type) {
    const void *message;
    AWAIT(player->cluster, (message = player_take_message(player, type)) || player->end);
    if (!message) assert_not_ended(player);
    return message;
}

void player_forget(struct player *player) {
    for (struct player_event *kept = player->events; kept; kept = kept->next) kept->taken = true;
}

const struct gh_entity *player_self(const struct player *player) {
    return gh_view_self(player->client);
}

const struct gh_entity *player_sees(const struct player *viewer, const struct player *other) {
    return gh_view_find(viewer->client, other->welcome->uid);
}

const struct gh_entity *player_sees_named(const struct player *viewer, const char *name) {
    for (size_t i = 0; i < gh_view_count(viewer->client); i++)
        if (strcmp(gh_view_at(viewer->client, i)->look->name, name) == 0) return gh_view_at(viewer->client, i);
    return NULL;
}

bool player_sees_at(const struct player *viewer, const struct player *other, uint32_t x, uint32_t y) {
    const struct gh_entity *entity = player_sees(viewer, other);
    return entity && entity->x == x && entity->y == y;
}

const char *player_session(const struct player *player, const char *field) {
    return redis_text(player->cluster, "HGET gh:session:%" PRIu64 " %s", player->welcome->session_id, field);
}

const char *player_character(const struct player *player, const char *field) {
    return redis_text(player->cluster, "HGET gh:character:%" PRIu64 " %s", player->welcome->dbid, field);
}

struct server *player_shard(const struct player *player) {
    return cluster_server(player->cluster, player_session(player, "shard"));
}

struct server *player_gateway(const struct player *player) {
    return cluster_server(player->cluster, player_session(player, "gateway"));
}
