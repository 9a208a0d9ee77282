#include "gateway/line.h"

#include <utlist.h>

enum { VOUCH_EVERY_MS = 500, VOUCHED_AT_ONCE = 500, TELL_EVERY_MS = 10000, PONGS_PER_TICK = 10, UNSENT_MAX = 64 << 10 };

struct waiter {
    struct waiter *prev, *next;
    struct session *session;
    uint64_t dbid, number, told_ms;
    uint32_t place;
    uint32_t asked_at; /* Counts from 1 among those in the call under way; 0 if it is not in it. */
    bool has_turn;
};

static void tell(struct waiter *waiter, uint32_t place) {
    struct session *session = waiter->session;
    uint64_t now_ms = session->gateway->now_ms;
    if (place == waiter->place && now_ms < waiter->told_ms + TELL_EVERY_MS) return;
    Gh__Queued queued = GH__QUEUED__INIT;
    queued.place = waiter->place = place;
    waiter->told_ms = now_ms;
    gh__queued__pack(&queued, session_frame(session, GH__ID__ID_QUEUED, 0, gh__queued__get_packed_size(&queued)));
}

void line_join(struct session *session, const Cluster__Standing *standing) {
    if (!session->waiter) {
        session->waiter = NEW(struct waiter);
        *session->waiter = (struct waiter){.session = session, .dbid = standing->dbid, .number = standing->number};
        DL_APPEND(session->gateway->line.waiters, session->waiter);
        session->gateway->line.count++;
    }
    session->waiter->has_turn = false;
    tell(session->waiter, standing->place);
}

void line_leave(struct session *session, bool gives_up) {
    struct gateway *gateway = session->gateway;
    struct waiter *waiter = session->waiter;
    if (!waiter) return;
    if (gives_up) {
        struct arguments arguments = {0};
        argument_number(&arguments, waiter->dbid);
        gateway->store->call(gateway->store, "queue_leave", &arguments, NULL, NULL, 0);
    }
    if (gateway->line.next == waiter) gateway->line.next = waiter->next;
    DL_DELETE(gateway->line.waiters, waiter);
    gateway->line.count--;
    free(waiter);
    session->waiter = NULL;
}

bool line_holds_back(const struct session *session) {
    return session->waiter && !session->waiter->has_turn;
}

static void on_vouched(void *context, uint64_t key UNUSED, const redisReply *answer) {
    struct line *line = &((struct gateway *)context)->line;
    const redisReply *places = answer_field(answer, "places");
    uint64_t room = answer_number(answer, "room");
    line->is_asking = false;
    struct waiter *waiter;
    DL_FOREACH (line->waiters, waiter) {
        if (waiter->asked_at && places && waiter->asked_at <= places->elements) {
            uint32_t place = (uint32_t)reply_number(places->element[waiter->asked_at - 1]);
            waiter->has_turn = place <= room;
            if (!waiter->has_turn) tell(waiter, place);
        }
        waiter->asked_at = 0;
    }
}

/* A long line takes several calls, so that none stalls Redis. */
static void vouch(struct gateway *gateway) {
    struct line *line = &gateway->line;
    if (!line->next) {
        if (gateway->now_ms < line->round_due_ms) return;
        line->round_due_ms = gateway->now_ms + VOUCH_EVERY_MS;
        line->next = line->waiters;
    }
    struct arguments arguments = {0};
    for (uint32_t count = 1; line->next && count <= VOUCHED_AT_ONCE; count++, line->next = line->next->next) {
        line->next->asked_at = count;
        argument_number(&arguments, line->next->dbid);
        argument_number(&arguments, line->next->number);
    }
    line->is_asking = true;
    gateway->store->call(gateway->store, "queue_vouch", &arguments, on_vouched, gateway, 0);
}

void line_tick(struct gateway *gateway) {
    struct waiter *waiter, *next;
    DL_FOREACH_SAFE (gateway->line.waiters, waiter, next) {
        struct session *session = waiter->session;
        if (session->connection->unsent.size > UNSENT_MAX)
            session_close(session, DROP_SLOW_READER, 0, GH__CODE__CODE_RETRY, "The client does not read fast enough.");
        else if (session->held_count)
            session_answer_pings(session, PONGS_PER_TICK);
    }
    if (gateway->line.waiters && !gateway->line.is_asking) vouch(gateway);
}
