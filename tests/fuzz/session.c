/* Any bytes into a gateway's session, between any answers of the cluster. The input is a list of steps: a byte under
 * 128 is followed by that many of the client's, and any other is something that the cluster does.
 *
 * The client gets only whole frames, the shard gets only whole requests under this session's UID and in order, and the
 * gateway holds no more than a window and one request. */
#include "gateway/placement.h"
#include "proto/batch.h"
#include "tests/fuzz/harness.h"

#include <assert.h>

enum { UID = 77, SHARD = 1, FIRST_EVENT = 128 };
enum event { TICK, LONG_WAIT, QUEUED, PLACED, JOINED, TAKEN, RELEASED, LOST, EVENT_COUNT };

struct rig {
    struct connection connection;
    struct gateway *gateway;
    struct link login, shard;
    uint64_t now_ms;
    bool is_reading, is_closed;
};

static void on_write(struct connection *connection UNUSED) {}

static void on_set_reading(struct connection *connection, bool reading) {
    CONTAINER_OF(connection, struct rig, connection)->is_reading = reading;
}

static void on_close(struct connection *connection) {
    struct rig *rig = CONTAINER_OF(connection, struct rig, connection);
    assert(!rig->is_closed);
    rig->is_closed = true;
}

static void fill_with_zeros(void *bytes, size_t size) {
    memset(bytes, 0, size);
}

static void never_answer(struct store *store UNUSED, const char *function UNUSED, struct arguments *arguments,
                         store_answered *answered UNUSED, void *context UNUSED, uint64_t key UNUSED) {
    buffer_free(&arguments->encoded);
}

static void check_requests(struct span rest) {
    struct requests_head head;
    memcpy(&head, must((void *)span_take(&rest, sizeof head)), sizeof head);
    assert(head.uid == UID);
    uint32_t last_seq = 1;
    for (struct frame frame; frame_take(&rest, REQUEST_MAX, &frame) == FRAME_WHOLE; last_seq = frame.seq)
        assert(frame.seq > last_seq && frame.id != GH__ID__ID_LOGIN);
    assert(!rest.size);
}

static bool check_batch(struct link *link, const void *bytes, size_t size) {
    struct span rest = {bytes, size};
    span_take(&rest, sizeof(struct link_head));
    for (struct frame frame; frame_take(&rest, UINT32_MAX, &frame) == FRAME_WHOLE;) {
        assert((link->role == ROLE_LOGIN) == (frame.id == CLUSTER__ID__ID_PLACE));
        if (frame.id == CLUSTER__ID__ID_REQUESTS) check_requests((struct span){frame.body, frame.size});
    }
    assert(!rest.size);
    return true;
}

static void say(struct rig *rig, struct link *link, uint32_t id, const ProtobufCMessage *message) {
    struct buffer bytes = {0};
    struct frame frame;
    frame_append_message(&bytes, id, 0, message);
    frame_take(&(struct span){bytes.data, bytes.size}, UINT32_MAX, &frame);
    rig->gateway->core.receive(&rig->gateway->core, link, &frame);
    buffer_free(&bytes);
}

static void happen(struct rig *rig, enum event event) {
    struct session *session = rig->connection.session;
    Cluster__Route route = {PROTOBUF_C_MESSAGE_INIT(&cluster__route__descriptor), .dbid = 1, .shard = SHARD};
    Cluster__Standing standing = {PROTOBUF_C_MESSAGE_INIT(&cluster__standing__descriptor), .dbid = 1, .place = 1};
    Gh__Welcome welcome = {PROTOBUF_C_MESSAGE_INIT(&gh__welcome__descriptor), .uid = UID};
    Cluster__Placed placed = {PROTOBUF_C_MESSAGE_INIT(&cluster__placed__descriptor), .ticket = session->ticket,
                              .route = &route, .standing = event == QUEUED ? &standing : NULL};
    Cluster__Joined joined = {PROTOBUF_C_MESSAGE_INIT(&cluster__joined__descriptor), .ticket = session->ticket,
                              .welcome = &welcome};
    Cluster__Released released = {PROTOBUF_C_MESSAGE_INIT(&cluster__released__descriptor), .ticket = session->ticket,
                                  .taken = session->last_seq / 2, .lost = event == LOST};
    switch (event) {
    case TICK:
    case LONG_WAIT:
        for (int i = 0; i < (event == TICK ? 1 : 10 * TICKS_PER_S); i++)
            rig->gateway->core.tick(&rig->gateway->core, rig->now_ms += TICK_MS);
        break;
    case QUEUED:
    case PLACED: say(rig, &rig->login, CLUSTER__ID__ID_PLACED, &placed.base); break;
    case JOINED: say(rig, &rig->shard, CLUSTER__ID__ID_JOINED, &joined.base); break;
    case TAKEN:
        session_note_taken(session, session->last_seq - 1);
        session_forward(session);
        break;
    default: say(rig, &rig->shard, CLUSTER__ID__ID_RELEASED, &released.base);
    }
}

static void check(struct rig *rig) {
    const struct session *session = rig->connection.session;
    struct span unsent = {rig->connection.unsent.data, rig->connection.unsent.size};
    for (struct frame frame; frame_take(&unsent, SERVER_FRAME_MAX, &frame) == FRAME_WHOLE;) continue;
    assert(!unsent.size && rig->is_closed == !session);
    assert(!session || session->inbound.size <= WINDOW_BYTES + FRAME_HEADER + REQUEST_MAX + FIRST_EVENT);
    rig->connection.unsent.size = 0;
    link_flush(&rig->login);
    link_flush(&rig->shard);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct transport transport = {on_write, on_set_reading, on_close};
    struct settings settings;
    settings_default(&settings);
    struct store store = {never_answer};
    struct rig rig = {.connection = {.transport = &transport, .address = "192.0.2.1"},
                      .gateway = gateway_new(&settings, &store, (struct gateway_io){fill_with_zeros}, 1),
                      .login = {.role = ROLE_LOGIN, .transmit = check_batch, .heard = true},
                      .shard = {.role = ROLE_WORLD, .peer = SHARD, .transmit = check_batch, .heard = true},
                      .is_reading = true};
    rig.gateway->core.link_up(&rig.gateway->core, &rig.login);
    rig.gateway->core.link_up(&rig.gateway->core, &rig.shard);
    session_accept(rig.gateway, &rig.connection);
    for (struct span rest = {data, size}; rest.size && !rig.is_closed; check(&rig)) {
        uint8_t step = *span_take(&rest, 1);
        size_t count = step < FIRST_EVENT ? MIN(step, rest.size) : 0;
        const uint8_t *bytes = span_take(&rest, count);
        if (step >= FIRST_EVENT) happen(&rig, step % EVENT_COUNT);
        if (count && rig.is_reading) session_receive(rig.connection.session, bytes, count);
    }
    gateway_free(rig.gateway);
    link_free(&rig.login);
    link_free(&rig.shard);
    buffer_free(&rig.connection.unsent);
    settings_free(&settings, NULL);
    return 0;
}
