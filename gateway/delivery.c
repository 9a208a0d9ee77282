#include "gateway/delivery.h"

#include "gateway/outbox.h"
#include "gateway/placement.h"
#include "proto/batch.h"

enum { TAG_NUMBER = 1 << 3, TAG_ACK = 2 << 3, UNSENT_MAX = 256 << 10 };

struct delivery {
    struct output_head head;
    const uint8_t *shared;
    struct output_record record;
    const uint8_t *replies, *slices;
    size_t slices_total;
};

static struct slice slice_at(const struct delivery *delivery, uint32_t index) {
    struct slice slice;
    memcpy(&slice, delivery->slices + index * sizeof slice, sizeof slice);
    return slice;
}

static bool take_record(struct span *rest, struct delivery *delivery) {
    const uint8_t *record = span_take(rest, sizeof delivery->record);
    if (!record) return false;
    memcpy(&delivery->record, record, sizeof delivery->record);
    delivery->replies = span_take(rest, delivery->record.replies_size);
    delivery->slices = span_take(rest, delivery->record.slice_count * sizeof(struct slice));
    if (!delivery->replies || !delivery->slices) return false;
    delivery->slices_total = 0;
    for (uint32_t i = 0; i < delivery->record.slice_count; i++) {
        struct slice slice = slice_at(delivery, i);
        if ((uint64_t)slice.offset + slice.size > delivery->head.shared_size) return false;
        delivery->slices_total += slice.size;
    }
    return true;
}

static void send_tick(struct session *session, const struct delivery *delivery) {
    uint8_t numbers[2 * (1 + VARINT32_MAX)] = {TAG_NUMBER};
    uint8_t *end = varint_put(numbers + 1, delivery->head.tick);
    *end++ = TAG_ACK;
    size_t size = (size_t)(varint_put(end, delivery->record.taken) - numbers);
    uint8_t *body = frame_append(&session->connection->unsent, GH__ID__ID_TICK, 0, size + delivery->slices_total);
    session->gateway->bytes_out += FRAME_HEADER + size + delivery->slices_total;
    body = mempcpy(body, numbers, size);
    for (uint32_t i = 0; i < delivery->record.slice_count; i++) {
        struct slice slice = slice_at(delivery, i);
        body = mempcpy(body, delivery->shared + slice.offset, slice.size);
    }
}

static void deliver(struct session *session, const struct delivery *delivery) {
    if (session->connection->unsent.size > UNSENT_MAX) {
        session_close(session, DROP_SLOW_READER, 0, GH__CODE__CODE_RETRY, "The client does not read fast enough.");
    } else if (delivery->slices_total + 2 * (size_t)(1 + VARINT32_MAX) > SERVER_FRAME_MAX) {
        session_close(session, DROP_FULL, 0, GH__CODE__CODE_FULL, "There is more in view than one Tick can hold.");
    } else {
        session_send_bytes(session, delivery->replies, delivery->record.replies_size);
        uint32_t held_before = session->held_count;
        session_note_taken(session, delivery->record.taken);
        if (delivery->record.has_tick) {
            send_tick(session, delivery);
            outbox_add(session, session->held_count < held_before || delivery->record.replies_size);
        }
        if (held_before) session_forward(session);
    }
}

bool delivery_receive(struct gateway *gateway, const struct link *link, const struct frame *frame) {
    struct span rest = {frame->body, frame->size};
    struct delivery delivery;
    if (!span_take(&rest, sizeof delivery.head)) return false;
    memcpy(&delivery.head, frame->body, sizeof delivery.head);
    if (!(delivery.shared = span_take(&rest, delivery.head.shared_size))) return false;
    while (rest.size) {
        if (!take_record(&rest, &delivery)) return false;
        struct session *session = session_of_ticket(gateway, link, delivery.record.ticket);
        if (session && session->state == SESSION_PLAYING) deliver(session, &delivery);
    }
    return true;
}
