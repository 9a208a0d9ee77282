/* gateway/outbox.h: the order in which clients are written to. Answers go first. Mere news waits its turn, and if
 * more comes meanwhile, the Ticks share one write; so a gateway that falls behind writes less often and loses nothing.
 */
#pragma once
#include "gateway/session.h"

/* There is more in the connection's `unsent`. */
void outbox_add(struct session *session, bool is_answer);
void outbox_forget(struct session *session);

/* Hands the transports the next of those who wait. Returns whether any are left. */
bool outbox_release(struct gateway *gateway, uint32_t count);
