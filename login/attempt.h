/* login/attempt.h: one request to be placed, from the GameHolder's queue to its answer. It checks what the client
 * sent, proves a password or a JWT if there is one, and leaves the rest to one Redis function
 * (common/functions/accounts.lua).
 */
#pragma once
#include "cluster.pb-c.h"
#include "login/holder.h"

struct attempt;

/* `item` holds a valid Place. */
void attempt_begin(struct holder *holder, const struct queue_item *item);

/* Without an answer. */
void attempt_free(struct attempt *attempt);
