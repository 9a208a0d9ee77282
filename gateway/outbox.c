#include "gateway/outbox.h"

#include <utlist.h>

enum { NEWS_AT_LEAST_EVERY = 16 }; /* So that those who ask for nothing are never starved. */

void outbox_forget(struct session *session) {
    if (session->outbox) DL_DELETE2(*session->outbox, session, outbox_prev, outbox_next);
    session->outbox = NULL;
}

void outbox_add(struct session *session, bool is_answer) {
    struct session **outbox = is_answer ? &session->gateway->answers : &session->gateway->news;
    if (session->outbox == outbox || (session->outbox && !is_answer)) return;
    outbox_forget(session);
    session->outbox = outbox;
    DL_APPEND2(*outbox, session, outbox_prev, outbox_next);
}

bool outbox_release(struct gateway *gateway, uint32_t count) {
    for (; count && (gateway->answers || gateway->news); count--) {
        bool takes_news = !gateway->answers || (gateway->news && count % NEWS_AT_LEAST_EVERY == 0);
        struct session *session = takes_news ? gateway->news : gateway->answers;
        outbox_forget(session);
        session->connection->transport->write(session->connection);
    }
    return gateway->answers || gateway->news;
}
