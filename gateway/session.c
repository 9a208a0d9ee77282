#include "gateway/session.h"

#include "common/log.h"
#include "gateway/outbox.h"
#include "gateway/placement.h"
#include "proto/batch.h"

#include <sodium.h>
#include <utlist.h>

static void append_error(struct connection *connection, uint32_t seq, Gh__Code code, const char *message) {
    Gh__Error error = GH__ERROR__INIT;
    error.code = code;
    error.message = (char *)message;
    frame_append_message(&connection->unsent, GH__ID__ID_ERROR, seq, &error.base);
}

void session_accept(struct gateway *gateway, struct connection *connection) {
    bool is_full = gateway->session_count == gateway->sessions_max;
    if (is_full || !tally_enter(&gateway->addresses, connection->address, gateway->settings->connections_per_address)) {
        gateway->drops[DROP_FULL]++;
        append_error(connection, 0, GH__CODE__CODE_FULL,
                     is_full ? "The server is full. Try again later." : "Too many connections come from your address.");
        connection->transport->close(connection);
        return;
    }
    struct session *session = NEW(struct session);
    *session = (struct session){.connection = connection, .gateway = gateway, .heard_ms = gateway->now_ms};
    session->ticket = uid_create(&gateway->tickets, session);
    connection->session = session;
    DL_APPEND(gateway->sessions, session);
    gateway->session_count++;
}

static void end(struct session *session, enum drop why) {
    struct gateway *gateway = session->gateway;
    if (session->placement) placement_end(session);
    outbox_forget(session);
    tally_leave(&gateway->addresses, session->connection->address);
    session->connection->session = NULL;
    session->connection->transport->close(session->connection);
    uid_destroy(&gateway->tickets, session->ticket);
    DL_DELETE(gateway->sessions, session);
    gateway->session_count--;
    gateway->drops[why]++;
    buffer_free(&session->inbound);
    free(session);
}

void session_drop(struct session *session) {
    end(session, DROP_CLOSED);
}

void session_close(struct session *session, enum drop why, uint32_t seq, Gh__Code code, const char *message) {
    log_session(LOG_DEBUG, placement_session_id(session), "closed %s: %s", session->connection->address, message);
    append_error(session->connection, seq, code, message);
    end(session, why);
}

uint8_t *session_frame(struct session *session, uint32_t id, uint32_t seq, size_t size) {
    session->gateway->bytes_out += FRAME_HEADER + size;
    outbox_add(session, true);
    return frame_append(&session->connection->unsent, id, seq, size);
}

void session_send_bytes(struct session *session, const uint8_t *frames, size_t size) {
    if (!size) return;
    session->gateway->bytes_out += size;
    outbox_add(session, true);
    buffer_append(&session->connection->unsent, frames, size);
}

static struct frame held_frame(const struct session *session, uint32_t offset) {
    struct frame frame;
    memcpy(&frame, session->inbound.data + offset, FRAME_HEADER);
    return frame;
}

static void update_reading(struct session *session) {
    bool is_full = session->held_count >= WINDOW_REQUESTS || session->held_size >= WINDOW_BYTES;
    if (is_full == session->is_paused) return;
    session->is_paused = is_full;
    session->heard_ms = session->gateway->now_ms;
    session->connection->transport->set_reading(session->connection, !is_full);
}

void session_forward(struct session *session) {
    uint32_t start = session->sent_size;
    while (session->state == SESSION_PLAYING && session->sent_size < session->held_size &&
           session->sent_count < WINDOW_REQUESTS && session->sent_size < WINDOW_BYTES) {
        struct frame frame = held_frame(session, session->sent_size);
        session->sent_seq = frame.seq;
        session->sent_size += FRAME_HEADER + frame.size;
        session->sent_count++;
    }
    if (session->sent_size > start) {
        const struct requests_head head = {session->uid, session->ticket};
        uint8_t *body = link_append(session->link, CLUSTER__ID__ID_REQUESTS, sizeof head + session->sent_size - start);
        memcpy(mempcpy(body, &head, sizeof head), session->inbound.data + start, session->sent_size - start);
    }
    update_reading(session);
}

void session_note_taken(struct session *session, uint32_t seq) {
    bool takes_all = seq >= session->sent_seq; /* As it mostly does, which saves reading them. */
    uint32_t size = takes_all ? session->sent_size : 0, count = takes_all ? session->sent_count : 0;
    for (; size < session->sent_size && held_frame(session, size).seq <= seq; count++)
        size += FRAME_HEADER + held_frame(session, size).size;
    if (!count) return;
    buffer_consume(&session->inbound, size);
    session->sent_size -= size;
    session->held_size -= size;
    session->sent_count -= count;
    session->held_count -= count;
}

/* Takes out the held requests for which `keeps` is false. None may have been sent on. */
static void sift(struct session *session, bool (*keeps)(struct session *, const struct frame *, uint32_t *allowance),
                 uint32_t allowance) {
    struct buffer *inbound = &session->inbound;
    uint32_t kept = 0;
    for (uint32_t at = 0, size = 0; at < session->held_size; at += size) {
        struct frame frame = held_frame(session, at);
        frame.body = inbound->data + at + FRAME_HEADER;
        size = FRAME_HEADER + frame.size;
        if (keeps(session, &frame, &allowance)) {
            memmove(inbound->data + kept, inbound->data + at, size);
            kept += size;
        } else {
            session->held_count--;
        }
    }
    if (kept == session->held_size) return;
    memmove(inbound->data + kept, inbound->data + session->held_size, inbound->size - session->held_size);
    inbound->size -= session->held_size - kept;
    session->held_size = kept;
}

static bool is_repeatable(struct session *session UNUSED, const struct frame *frame, uint32_t *allowance UNUSED) {
    return frame->id == GH__ID__ID_PING || frame->id == GH__ID__ID_MOVE || frame->id == GH__ID__ID_LOGOUT;
}

static void keep_only_repeatable(struct session *session) {
    sift(session, is_repeatable, 0);
}

static bool stays_unanswered(struct session *session, const struct frame *frame, uint32_t *allowance) {
    if (frame->id != GH__ID__ID_PING || !*allowance) return true;
    --*allowance;
    memcpy(session_frame(session, GH__ID__ID_PONG, frame->seq, frame->size), frame->body, frame->size);
    return false;
}

void session_answer_pings(struct session *session, uint32_t most) {
    sift(session, stays_unanswered, most);
    update_reading(session);
}

void session_rewind(struct session *session, bool lost) {
    session->sent_size = session->sent_count = 0;
    session->is_voiding |= lost;
    if (session->is_voiding) keep_only_repeatable(session);
    update_reading(session);
}

/* Judges a frame by its header, so that a bad one is refused before its body has come. False if it was. */
static bool admits(struct session *session, const struct frame *frame, enum frame_status status) {
    bool is_first = session->state == SESSION_NEW;
    Gh__Code code = GH__CODE__CODE_OUT_OF_TURN;
    const char *cause = NULL;
    if (status == FRAME_TOO_LARGE) {
        code = GH__CODE__CODE_TOO_LARGE;
        cause = is_first ? "A Login has at most 8 KiB." : "A request has at most 4 KiB.";
    } else if (is_first != (frame->id == GH__ID__ID_LOGIN)) {
        cause = is_first ? "The first request must be a Login." : "This connection has sent its Login already.";
    } else if (frame->seq != session->last_seq + 1 || !frame->seq) {
        cause = "Requests must count seq up from 1.";
    }
    if (cause) session_close(session, DROP_BAD_FRAME, frame->seq, code, cause);
    return !cause;
}

void session_receive(struct session *session, const uint8_t *bytes, size_t size) {
    struct buffer *inbound = &session->inbound;
    session->gateway->bytes_in += size;
    buffer_append(inbound, bytes, size);
    while (inbound->size - session->held_size >= FRAME_HEADER) {
        struct span rest = {inbound->data + session->held_size, inbound->size - session->held_size};
        struct frame frame;
        enum frame_status status = frame_take(&rest, session->state == SESSION_NEW ? LOGIN_MAX : REQUEST_MAX, &frame);
        if (!admits(session, &frame, status)) return;
        if (status == FRAME_PARTIAL) break;
        session->last_seq = frame.seq;
        session->heard_ms = session->gateway->now_ms; /* Only a whole frame counts, so dripping bytes buys no time. */
        if (session->state == SESSION_NEW) {
            placement_begin(session, &frame);
            sodium_memzero(inbound->data, FRAME_HEADER + frame.size);
            buffer_consume(inbound, FRAME_HEADER + frame.size);
        } else {
            session->held_size += FRAME_HEADER + frame.size;
            session->held_count++;
        }
    }
    if (session->is_voiding) keep_only_repeatable(session);
    session_forward(session);
}

void session_check_silence(struct session *session, uint64_t excused_ms) {
    const struct gateway *gateway = session->gateway;
    bool is_new = session->state == SESSION_NEW;
    uint64_t allowed_s = is_new ? gateway->settings->login_timeout_s : gateway->settings->silence_timeout_s;
    session->heard_ms += excused_ms;
    if (!session->is_paused && session->heard_ms + allowed_s * 1000 < gateway->now_ms)
        session_close(session, DROP_SILENT, 0, GH__CODE__CODE_TIMED_OUT,
                      is_new ? "No Login came in time." : "Nothing was heard for too long. Send a Ping every 20 s.");
}
