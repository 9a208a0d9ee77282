/* deploy/admin/inbox.h: the commands that change a character from outside. They leave an order in its inbox
 * (common/functions/inbox.lua), which the character's shard applies now or at its next login. */
#pragma once
#include "deploy/admin/subject.h"

command_run grant_run, revoke_run, inbox_run;
command_print inbox_print;

/* Makes up an idempotency key if a person gives none. A program must give its own, as it may try again. */
bool order_prompt(json_t *arguments, struct admin *admin, struct problem *problem);

/* The order with that key, or with "" all of them, oldest first. */
json_t *inbox_orders(const struct subject *subject, struct admin *admin, const char *key, struct problem *problem);
