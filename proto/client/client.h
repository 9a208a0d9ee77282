/* gatehold/client.h: plays one character on a Gatehold cluster. docs/clients.md is the guide.
 *
 *   WAITING --> CONNECTING --> LOGGING_IN --Welcome--> PLAYING
 *      ^------------'--------------'----------------------'      the connection is lost: back off, then resume
 *   any state --> ENDED                                          refused, replaced, kicked, banned or logged out
 *
 * Only gh_gateways_open() and gh_client_wait() block. The library starts no thread and raises no signal. A client
 * belongs to one thread at a time. Running out of memory aborts. */
#pragma once
#include "gatehold.pb-c.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GH_PROBLEM_SIZE = 256, GH_UNANSWERED_MAX = 16384, GH_UNSENT_MAX = 1 << 20 };

/* Where to connect. Any number of clients, on any threads, may share one; it must outlive them. */
struct gh_gateways;

struct gh_gateways_options {
    const char *addresses; /* "host:port", "[::1]:port" or "host" for port 7100; several are separated by commas. */
    bool tls;              /* The certificate must be trusted, and be for the host as it is written here. */
    const char *ca_file;   /* PEM certificates to trust in place of the system's. Implies `tls`. */
    bool websocket;        /* The ports are web ports, by default 7180. */
};

/* Looks the hosts up. On NULL, `problem` says why; it is NULL or has GH_PROBLEM_SIZE bytes. */
struct gh_gateways *gh_gateways_open(const struct gh_gateways_options *options, char *problem);
void gh_gateways_free(struct gh_gateways *gateways);

/* Stays at one address from its GH_APPEARED to its GH_VANISHED. */
struct gh_entity {
    uint64_t uid;
    uint32_t x, y;
    const Gh__Look *look; /* Never NULL. */
    void *user;           /* Yours, for a sprite perhaps. */
};

enum gh_event_kind {
    GH_WELCOME, /* The player is in a world, and the view starts afresh. */
    GH_TICK,    /* Comes after the changes that the Tick made to the view. */
    GH_REPLY,   /* To `request`. It may be an Error. */
    GH_PUSH,    /* Any other message. */

    GH_APPEARED,
    GH_MOVED,
    GH_CHANGED, /* Its look. */
    GH_VANISHED,

    /* Every request but a Move ends in one GH_REPLY or, if a crash or a lost connection took that, in one of these. */
    GH_STORED,  /* It was dealt with, and whatever it changed is stored. Do not send it again. */
    GH_VOIDED,  /* It changed nothing of value, and never will. It is safe to send again. */
    GH_UNKNOWN, /* The client ended before it could find out. */

    GH_DISCONNECTED, /* The client will try again by itself. */
    GH_ENDED,        /* It will not. This is the last event. */
};

/* What an event points to is valid until the callback returns. */
struct gh_event {
    enum gh_event_kind kind;
    uint32_t id;                     /* The msg id of `message`, or of the request whose fate is told. */
    const ProtobufCMessage *message; /* See gh_event_message(). */
    uint64_t request;                /* As gh_client_send() returned it. In GH_TICK, the last one taken so far. */
    uint32_t tick;                   /* GH_TICK: its number. */
    struct gh_entity *entity;        /* The four changes of the view. */
    Gh__Code code;                   /* Of an Error, or of the one that caused GH_DISCONNECTED or GH_ENDED. */
    const char *reason;              /* The same in words; NULL for other events. */
    const uint8_t *body;             /* GH_TICK: the Tick as it came, for a reader of your own. */
    size_t body_size;
};

/* The event's message if it is of this type, or else NULL:
 * `const Gh__Pong *pong = gh_event_message(event, &gh__pong__descriptor);` */
const void *gh_event_message(const struct gh_event *event, const ProtobufCMessageDescriptor *type);

enum gh_ticks {
    GH_KEEP_VIEW,    /* Ticks are decoded, and the view is kept. */
    GH_DECODE_TICKS, /* Ticks are decoded. */
    GH_SKIM_TICKS,   /* Only their number and ack are read, and GH_TICK has no message. */
};

/* Zero is the default of every field but the first two. */
struct gh_client_options {
    struct gh_gateways *gateways;
    const Gh__Login *login; /* Copied. Its version is filled in. */
    enum gh_ticks ticks;
    bool no_resume;          /* End at the first lost or failed connection. */
    uint32_t ping_ms;        /* 20,000 */
    uint32_t silence_ms;     /* 60,000: a connection that brings nothing for this long is given up. */
    uint32_t connect_ms;     /* 10,000, for TCP and TLS together. */
    uint32_t backoff_ms;     /* 250: the longest first wait. It doubles, and each wait is a random part of it. */
    uint32_t backoff_max_ms; /* 5,000 */
    uint64_t seed;           /* For the waits and the first gateway; by default from the system. */

    void *context;
    /* May call any function here except gh_client_poll(), gh_client_wait() and gh_client_free(). */
    void (*on_event)(void *context, const struct gh_event *event);
    /* For epoll and its kind: says what to wait for on `fd`, as POLLIN and POLLOUT. `before` is 0 for a new socket,
     * and `events` is 0 just before it is closed. */
    void (*on_watch)(void *context, int fd, int before, int events);
};

enum gh_state { GH_STATE_WAITING, GH_STATE_CONNECTING, GH_STATE_LOGGING_IN, GH_STATE_PLAYING, GH_STATE_ENDED };

struct gh_client;

/* It connects at the first poll. */
struct gh_client *gh_client_new(const struct gh_client_options *options);

/* Closes without a word or an event, so the character stays for the grace period. Send a Logout to leave at once. */
void gh_client_free(struct gh_client *client);

/* Reads, calls on_event, keeps time and writes. Call it every frame, or else when the socket is ready and when
 * gh_client_due_ms() has come. `now_ms` is from any one clock that never goes back. */
void gh_client_poll(struct gh_client *client, uint64_t now_ms);
uint64_t gh_client_due_ms(const struct gh_client *client);

/* The socket, or -1. It changes when the client reconnects. */
int gh_client_fd(const struct gh_client *client);
int gh_client_poll_events(const struct gh_client *client);

/* For a program with no loop of its own: sleeps until there is work, or for `timeout_ms` (-1 for no limit), and polls
 * with gh_now_ms(). False once the client has ended. */
bool gh_client_wait(struct gh_client *client, int timeout_ms);
uint64_t gh_now_ms(void);

/* Queues any request, as in `gh_client_send(client, &move.base)`, for the next poll or flush. Returns its number,
 * which only rises, across reconnections too. Returns 0, and sends nothing, if the client is not playing, the message
 * has no id or is over 4 KiB, or GH_UNANSWERED_MAX requests or GH_UNSENT_MAX bytes are waiting. */
uint64_t gh_client_send(struct gh_client *client, const ProtobufCMessage *request);
uint64_t gh_client_move(struct gh_client *client, uint32_t x, uint32_t y);

/* Writes what is queued, now and in one piece. */
void gh_client_flush(struct gh_client *client);

enum gh_state gh_client_state(const struct gh_client *client);

/* The latest Welcome, or NULL. */
const Gh__Welcome *gh_client_welcome(const struct gh_client *client);

/* Logs this character in again; "" if there is none. Keep it as you would a password. */
const char *gh_client_token(const struct gh_client *client);

/* The view, in the order of the entities' handles. It stays as it was while the client reconnects. */
size_t gh_view_count(const struct gh_client *client);
struct gh_entity *gh_view_at(const struct gh_client *client, size_t index);
struct gh_entity *gh_view_find(const struct gh_client *client, uint64_t uid);
struct gh_entity *gh_view_self(const struct gh_client *client);

/* NULL and 0 for what the protocol does not have. */
const ProtobufCMessageDescriptor *gh_message_type(uint32_t id);
uint32_t gh_message_id(const ProtobufCMessageDescriptor *type);

#ifdef __cplusplus
}
#endif
