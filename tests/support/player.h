/* tests/support/player.h: a client of a test's cluster, with calls that wait. While any call or AWAIT waits, every
 * player reads, keeps its view and remembers its events.
 *
 *     struct player *mira = LOGIN(cluster, .map = "town"), *bo = LOGIN(cluster, .map = "town");
 *     const Gh__Pong *pong = ASK(mira, gh__pong, MESSAGE(Gh__Ping, gh__ping, .echo = bytes_of("hi")));
 *     player_walk(mira, 3, 4);
 *     AWAIT(cluster, player_sees_at(bo, mira, 3, 4));
 */
#pragma once
#include "proto/frame.h"
#include "tests/support/cluster.h"

/* A message in one expression. Strings that are left out are sent as empty. */
#define MESSAGE(Type, type, ...) (&(Type){PROTOBUF_C_MESSAGE_INIT(&type##__descriptor), __VA_ARGS__}.base)

struct player_options {
    const char *account, *password, *token; /* With no account and no token, a guest. The password has a default. */
    bool create;
    const char *map;
    uint32_t table;
    const struct server *gateway; /* By default any of those that the cluster has. */
    const char *address;          /* In place of a gateway's, such as a proxy's. */
    const char *ca_file;          /* Turns TLS on. */
    bool websocket;               /* `address` is then a web port. */
    bool resume;                  /* Unless this is set, the first lost connection ends the client. */
    enum gh_ticks ticks;
    uint32_t ping_ms, silence_ms;
    const Gh__Login *login; /* In place of the first six fields. */
};

/* An event, with copies of all that it pointed to. */
struct player_event {
    struct gh_event event;
    struct gh_entity entity; /* Without its look. */
    bool taken;
    struct player_event *prev, *next;
};

struct player {
    struct cluster *cluster;
    struct gh_client *client;   /* NULL after player_drop(). */
    const Gh__Welcome *welcome; /* The latest. Earlier ones stay valid. */
    const char *token;
    unsigned welcomes;
    uint32_t tick;               /* The number of the latest Tick. */
    uint64_t taken;              /* The last request that a Tick has acknowledged. */
    const struct gh_event *end;  /* Its GH_ENDED, with the code and the reason. */
    struct player_event *events; /* All of them, oldest first. Only GH_SKIM_TICKS keeps no GH_TICK. */
    bool deaf;                   /* Set it, and the player neither reads nor writes. */

    struct gh_gateways *gateways;
    enum gh_ticks ticks;
    struct player *next;
};

/* Starts a login, and returns at once. */
#define CONNECT(cluster, ...) player_connect(cluster, &(struct player_options){__VA_ARGS__})
struct player *player_connect(struct cluster *cluster, const struct player_options *options);

/* Returns when the player is playing and sees itself. A refusal fails the test. */
#define LOGIN(cluster, ...) player_await_playing(CONNECT(cluster, __VA_ARGS__))
struct player *player_await_playing(struct player *player);

/* As LOGIN(), on a chosen tile: it logs out, has its saved tile changed, and comes back. */
#define LOGIN_AT(cluster, x, y, ...) player_login_at(cluster, x, y, &(struct player_options){__VA_ARGS__})
struct player *player_login_at(struct cluster *cluster, uint32_t x, uint32_t y, const struct player_options *options);

/* The code that a login is refused with. A Welcome fails the test. */
#define REFUSAL(cluster, ...) player_await_refusal(CONNECT(cluster, __VA_ARGS__))
Gh__Code player_await_refusal(struct player *player);

/* Waits until the client has ended, and returns the code of the Error that ended it, if any. */
Gh__Code player_await_end(struct player *player);

/* Returns when the character is saved. The token stays good. */
void player_logout(struct player *player);

/* Closes the socket without a word. */
void player_drop(struct player *player);

/* Sends now, and returns the request's number. To send several in one write, use gh_client_send(). */
uint64_t player_send(struct player *player, const ProtobufCMessage *request);

/* Waits for GH_REPLY, GH_STORED, GH_VOIDED or GH_UNKNOWN. */
const struct gh_event *player_await_fate(struct player *player, uint64_t request);

/* Sends, and waits for the reply, which must be of that type. */
#define ASK(player, type, request) player_ask(player, &type##__descriptor, request)
const void *player_ask(struct player *player, const ProtobufCMessageDescriptor *type, const ProtobufCMessage *request);

/* Sends, and waits for the reply. Returns its code if it is an Error, and otherwise 0. */
Gh__Code player_try(struct player *player, const ProtobufCMessage *request);

/* A Ping and its Pong: the world has taken all earlier requests, and what it sent before has arrived. */
void player_sync(struct player *player);

/* Returns when the player has seen at least this many ticks pass. */
void player_await_ticks(struct player *player, uint32_t count);

/* Returns when the player stands there. */
void player_walk(struct player *player, uint32_t x, uint32_t y);

/* Each event can be taken once, oldest first. player_take() does not wait, and may return NULL. */
const struct gh_event *player_take(struct player *player, enum gh_event_kind kind);
const struct gh_event *player_await(struct player *player, enum gh_event_kind kind);

/* The same for the oldest message of a type, pushed or a reply: `AWAIT_MESSAGE(mira, gh__error)`. */
#define TAKE_MESSAGE(player, type) player_take_message(player, &type##__descriptor)
#define AWAIT_MESSAGE(player, type) player_await_message(player, &type##__descriptor)
const void *player_take_message(struct player *player, const ProtobufCMessageDescriptor *type);
const void *player_await_message(struct player *player, const ProtobufCMessageDescriptor *type);

/* Marks all events so far as taken. */
void player_forget(struct player *player);

/* The view as it is now. Each may return NULL. */
const struct gh_entity *player_self(const struct player *player);
const struct gh_entity *player_sees(const struct player *viewer, const struct player *other);
const struct gh_entity *player_sees_named(const struct player *viewer, const char *name);
bool player_sees_at(const struct player *viewer, const struct player *other, uint32_t x, uint32_t y);

/* A field of the player's gh:session:ID or gh:character:DBID. */
const char *player_session(const struct player *player, const char *field);
const char *player_character(const struct player *player, const char *field);
struct server *player_shard(const struct player *player);
struct server *player_gateway(const struct player *player);

/* For cluster.c. */
void players_pump(struct cluster *cluster, int timeout_ms);
void players_free(struct cluster *cluster);
