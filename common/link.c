#include "common/link.h"

#include "proto/batch.h"

#include <utlist.h>

enum { BATCH_FULL = 1 << 20, ACK_TICKS = 2, PROBE_TICKS = 4, PING_TICKS = 20 };

struct link_batch {
    struct link_batch *prev, *next;
    uint32_t number;
    struct buffer bytes; /* Starts with room for the head. */
};

/* Numbers wrap. */
static bool is_after(uint32_t a, uint32_t b) {
    return (int32_t)(a - b) > 0;
}

static void seal(struct link *link) {
    struct link_batch *batch = NEW(struct link_batch);
    batch->number = ++link->sealed;
    batch->bytes = link->open;
    link->open = (struct buffer){0};
    link->is_pressing = false;
    DL_APPEND(link->unacked, batch);
    if (!link->unsent) link->unsent = batch;
    link->unacked_bytes += batch->bytes.capacity;
    if (link->unacked_bytes > LINK_UNACKED_MAX) link->broken = true;
}

uint8_t *link_append(struct link *link, uint32_t id, size_t size) {
    if (link->open.size >= BATCH_FULL) seal(link);
    if (!link->open.size) buffer_extend(&link->open, sizeof(struct link_head));
    return frame_append(&link->open, id, 0, size);
}

void link_send(struct link *link, uint32_t id, const ProtobufCMessage *message) {
    protobuf_c_message_pack(message, link_append(link, id, protobuf_c_message_get_packed_size(message)));
    link->is_pressing = true;
}

static bool transmit(struct link *link, uint32_t number, uint8_t *bytes, size_t size) {
    uint32_t flags = (link->saw_gap ? LINK_GAP : 0) | (link->heard ? LINK_HEARD : 0);
    const struct link_head head = {CLUSTER_PROTOCOL, link->self, number, link->received, flags};
    memcpy(bytes, &head, sizeof head);
    if (!link->transmit(link, bytes, size)) return false;
    if (link->saw_gap) link->ticks_since_gap_report = 1;
    link->owes_ack = link->saw_gap = false;
    link->ticks_unspoken = 0;
    return true;
}

static void ping(struct link *link) {
    uint8_t head[sizeof(struct link_head)];
    transmit(link, link->sent, head, sizeof head);
}

void link_flush(struct link *link) {
    if (link->open.size && (link->is_pressing || !link->is_gathering)) seal(link);
    for (struct link_batch *batch; (batch = link->unsent); link->unsent = batch->next) {
        if (!transmit(link, batch->number, batch->bytes.data, batch->bytes.size)) return;
        link->sent = batch->number;
    }
    if (link->saw_gap) ping(link);
}

static void forget_oldest(struct link *link) {
    struct link_batch *batch = link->unacked;
    if (link->unsent == batch) link->unsent = batch->next;
    DL_DELETE(link->unacked, batch);
    link->unacked_bytes -= batch->bytes.capacity;
    buffer_free(&batch->bytes);
    free(batch);
}

struct span link_receive(struct link *link, const uint8_t *bytes, size_t size) {
    struct span frames = {bytes, size};
    struct link_head head = {0};
    if (span_take(&frames, sizeof head)) memcpy(&head, bytes, sizeof head);
    if (head.protocol != CLUSTER_PROTOCOL || (head.flags & LINK_UNKNOWN)) link->broken = true;
    if (link->broken) return (struct span){0};
    if (!link->heard) link->ticks_unspoken = PING_TICKS; /* The peer waits to hear from us, too. */
    link->heard = true;
    link->ticks_unheard = 0;
    while (link->unacked && !is_after(link->unacked->number, head.ack)) forget_oldest(link);
    if (head.flags & LINK_GAP) link->unsent = link->unacked;

    link->owes_ack |= frames.size > 0 || !(head.flags & LINK_HEARD); /* A new peer waits to hear from us. */
    if (frames.size && head.number == link->received + 1) {
        link->received++;
        link->ticks_since_gap_report = 0;
        return frames;
    }
    /* Every batch behind a lost one shows the gap, and one report is enough for a while. */
    if (is_after(head.number, link->received) && !link->ticks_since_gap_report) link->saw_gap = true;
    return (struct span){0};
}

void link_tick(struct link *link) {
    if (++link->ticks_unheard >= LINK_BROKEN_TICKS) link->broken = true;
    link->ticks_unspoken++;
    if (link->ticks_since_gap_report) link->ticks_since_gap_report = (link->ticks_since_gap_report + 1) % PROBE_TICKS;
    uint32_t patience = !link->heard ? 1 : link->owes_ack ? ACK_TICKS : link->unacked ? PROBE_TICKS : PING_TICKS;
    if (link->ticks_unspoken >= patience) ping(link);
}

bool link_is_settled(const struct link *link) {
    return !link->unacked && !link->open.size;
}

void link_free(struct link *link) {
    while (link->unacked) forget_oldest(link);
    buffer_free(&link->open);
}
