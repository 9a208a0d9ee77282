/* gateway/placement.h: gets a session into a world, the same way at login, through a portal and after a crash:
 * ask a login process where it belongs, join that shard, and pass its Welcome on.
 *
 * Every attempt has a new ticket, so nothing said about an earlier one reaches the client. */
#pragma once
#include "cluster.pb-c.h"
#include "gateway/session.h"

void placement_begin(struct session *session, const struct frame *login);

/* False if the frame makes no sense. */
bool placement_receive(struct gateway *gateway, struct link *link, const struct frame *frame);

/* The process that the session was talking to has gone. */
void placement_lose_link(struct session *session);

/* For a session that is not playing. It may free it. */
void placement_tick(struct session *session);

/* The connection is ending. */
void placement_end(struct session *session);

/* 0 until it has one. */
uint64_t placement_session_id(const struct session *session);

/* The session that holds a ticket and is talking over that link, or NULL. */
static inline struct session *session_of_ticket(const struct gateway *gateway, const struct link *link,
                                                uint64_t ticket) {
    struct session *session = uid_find(&gateway->tickets, ticket);
    return session && session->link == link ? session : NULL;
}
