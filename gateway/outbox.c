#include "gateway/outbox.h"

#include <utlist.h>

void outbox_forget(struct session *session) {
    if (session->outbox_prev) DL_DELETE2(session->gateway->outbox, session, outbox_prev, outbox_next);
    session->outbox_prev = NULL;
}

static void release(struct session *session) {
    outbox_forget(session);
    session->connection->transport->write(session->connection);
}

void outbox_add(struct session *session, bool is_answer) {
    if (is_answer)
        release(session);
    else if (!session->outbox_prev)
        DL_APPEND2(session->gateway->outbox, session, outbox_prev, outbox_next);
}

bool outbox_release(struct gateway *gateway, uint32_t count) {
    for (; count && gateway->outbox; count--) release(gateway->outbox);
    return gateway->outbox;
}
