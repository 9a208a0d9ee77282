/* proto/client/client.c: carries a conversation over one stream after another, and keeps its times. */
#include "proto/client/conversation.h"
#include "proto/client/owned.h"
#include "proto/client/stream.h"

#include <limits.h>
#include <openssl/rand.h>
#include <poll.h>
#include <sys/param.h>
#include <time.h>

enum { READ_SIZE = 32 << 10, READS_PER_POLL = 64, DOUBLINGS_MAX = 20 };

struct gh_client {
    struct gh_client_options options;
    struct conversation talk;
    struct stream stream;
    enum gh_state state; /* LOGGING_IN stands for PLAYING too, which the conversation knows. */
    int watched;
    bool has_unread;
    unsigned short random[3];
    uint32_t failures;
    size_t gateway;
    uint64_t deadline_ms, ping_due_ms; /* The deadline is that of the state: to connect, to be connected, to hear. */
};

static uint32_t or_default(uint32_t value, uint32_t fallback) {
    return value ? value : fallback;
}

static uint64_t random_below(struct gh_client *client, uint64_t bound) {
    return (uint64_t)(erand48(client->random) * (double)bound);
}

struct gh_client *gh_client_new(const struct gh_client_options *options) {
    struct gh_client *client = allocated(malloc(sizeof *client));
    *client = (struct gh_client){.options = *options, .stream.fd = -1};
    client->options.ping_ms = or_default(options->ping_ms, 20000);
    client->options.silence_ms = or_default(options->silence_ms, 60000);
    client->options.connect_ms = or_default(options->connect_ms, 10000);
    client->options.backoff_ms = or_default(options->backoff_ms, 250);
    client->options.backoff_max_ms = or_default(options->backoff_max_ms, 5000);
    uint64_t seed = options->seed * 0x9e3779b97f4a7c15U; /* Sets neighbouring seeds far apart. */
    if (!seed) RAND_bytes((unsigned char *)&seed, sizeof seed);
    memcpy(client->random, &seed, sizeof client->random);
    client->gateway = random_below(client, options->gateways->count);
    conversation_init(&client->talk, options);
    return client;
}

static void watch(struct gh_client *client, int events) {
    if (events != client->watched && client->options.on_watch)
        client->options.on_watch(client->options.context, client->stream.fd, client->watched, events);
    client->watched = events;
}

static void close_stream(struct gh_client *client) {
    watch(client, 0);
    stream_close(&client->stream);
    client->has_unread = false;
}

void gh_client_free(struct gh_client *client) {
    if (!client) return;
    close_stream(client);
    conversation_free(&client->talk);
    free(client);
}

static void disconnect(struct gh_client *client, uint64_t now_ms, const char *cause) {
    const struct gh_client_options *options = &client->options;
    bool for_good = options->no_resume || client->talk.verdict == VERDICT_END || client->talk.logging_out;
    if (client->talk.playing) client->failures = 0;
    uint64_t longest_ms = (uint64_t)options->backoff_ms << MIN(client->failures, (uint32_t)DOUBLINGS_MAX);
    client->failures++;
    client->deadline_ms = now_ms + 1 + random_below(client, MIN(longest_ms, options->backoff_max_ms));
    client->gateway = (client->gateway + 1) % options->gateways->count;
    client->state = for_good ? GH_STATE_ENDED : GH_STATE_WAITING;
    close_stream(client);
    conversation_break(&client->talk, for_good, cause);
}

static void go_on_connecting(struct gh_client *client, uint64_t now_ms) {
    if (stream_establish(&client->stream)) {
        client->state = GH_STATE_LOGGING_IN;
        client->deadline_ms = now_ms + client->options.silence_ms;
        client->ping_due_ms = now_ms + client->options.ping_ms;
        conversation_begin(&client->talk);
    } else if (client->stream.failure) {
        disconnect(client, now_ms, client->stream.failure);
    } else if (now_ms >= client->deadline_ms) {
        disconnect(client, now_ms, "The server did not accept the connection in time");
    }
}

/* Reads before it looks at the time, so that a game that was itself frozen does not blame the server. */
static void converse(struct gh_client *client, uint64_t now_ms) {
    uint8_t bytes[READ_SIZE];
    client->has_unread = true;
    for (int reads = 0; client->has_unread && reads < READS_PER_POLL && !client->talk.verdict; reads++) {
        size_t size = stream_read(&client->stream, bytes, sizeof bytes, &client->has_unread);
        if (!size) break;
        client->deadline_ms = now_ms + client->options.silence_ms;
        conversation_receive(&client->talk, bytes, size);
    }
    if (client->talk.verdict) {
        disconnect(client, now_ms, "The server sent a malformed frame");
    } else if (client->stream.failure) {
        disconnect(client, now_ms, client->stream.failure);
    } else if (now_ms >= client->deadline_ms) {
        disconnect(client, now_ms, "The server has gone silent");
    } else if (now_ms >= client->ping_due_ms) {
        client->ping_due_ms = now_ms + client->options.ping_ms;
        conversation_heartbeat(&client->talk);
    }
}

void gh_client_poll(struct gh_client *client, uint64_t now_ms) {
    if (client->state == GH_STATE_WAITING && now_ms >= client->deadline_ms) {
        const struct gh_gateways *gateways = client->options.gateways;
        stream_open(&client->stream, gateways, &gateways->addresses[client->gateway]);
        client->state = GH_STATE_CONNECTING;
        client->deadline_ms = now_ms + client->options.connect_ms;
    }
    if (client->state == GH_STATE_CONNECTING)
        go_on_connecting(client, now_ms);
    else if (client->state == GH_STATE_LOGGING_IN)
        converse(client, now_ms);
    gh_client_flush(client);
}

void gh_client_flush(struct gh_client *client) {
    if (client->state == GH_STATE_LOGGING_IN) stream_write(&client->stream, &client->talk.out);
    watch(client, stream_poll_events(&client->stream));
}

uint64_t gh_client_due_ms(const struct gh_client *client) {
    if (client->state == GH_STATE_ENDED) return UINT64_MAX;
    if (client->state != GH_STATE_LOGGING_IN) return client->deadline_ms;
    if (client->has_unread || (client->talk.out.size && !client->stream.blocked)) return 0;
    return MIN(client->deadline_ms, client->ping_due_ms);
}

int gh_client_fd(const struct gh_client *client) {
    return client->stream.fd;
}

int gh_client_poll_events(const struct gh_client *client) {
    return client->watched;
}

uint64_t gh_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

bool gh_client_wait(struct gh_client *client, int timeout_ms) {
    if (client->state == GH_STATE_ENDED) return false;
    gh_client_flush(client);
    uint64_t now_ms = gh_now_ms(), due_ms = MAX(gh_client_due_ms(client), now_ms);
    uint64_t sleep_ms = MIN(due_ms - now_ms, (uint64_t)(timeout_ms < 0 ? INT_MAX : timeout_ms));
    poll(&(struct pollfd){.fd = client->stream.fd, .events = (short)client->watched}, 1, (int)sleep_ms);
    gh_client_poll(client, gh_now_ms());
    return client->state != GH_STATE_ENDED;
}

uint64_t gh_client_send(struct gh_client *client, const ProtobufCMessage *request) {
    return conversation_send(&client->talk, request);
}

uint64_t gh_client_move(struct gh_client *client, uint32_t x, uint32_t y) {
    Gh__Move move = GH__MOVE__INIT;
    move.x = x;
    move.y = y;
    return gh_client_send(client, &move.base);
}

enum gh_state gh_client_state(const struct gh_client *client) {
    return client->talk.playing ? GH_STATE_PLAYING : client->state;
}

const Gh__Welcome *gh_client_welcome(const struct gh_client *client) {
    return client->talk.welcome;
}

const char *gh_client_token(const struct gh_client *client) {
    return client->talk.token;
}

size_t gh_view_count(const struct gh_client *client) {
    return client->talk.view.count;
}

struct gh_entity *gh_view_at(const struct gh_client *client, size_t index) {
    return index < client->talk.view.count ? client->talk.view.slots[index].entity : NULL;
}

struct gh_entity *gh_view_find(const struct gh_client *client, uint64_t uid) {
    return view_find(&client->talk.view, uid);
}

struct gh_entity *gh_view_self(const struct gh_client *client) {
    return client->talk.welcome ? gh_view_find(client, client->talk.welcome->uid) : NULL;
}
