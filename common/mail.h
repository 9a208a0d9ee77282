/* common/mail.h: letters to running servers, through Redis's publish and subscribe.
 *
 * A letter is a JSON object with a "command". It is addressed to a process ("world-7"), to a role ("world") or to
 * "all". It may be lost, so it is either a hint or waits for an answer: if it has a "reply" id, each receiver pushes
 * `{"from": id, ...}`, with an "error" if it refused, onto the list PREFIX reply:ID. */
#pragma once
#include "common/role.h"
#include "common/store.h"

/* Both take over their last argument. */
void mail_send(struct store *store, const char *to, json_t *letter);
void mail_answer(struct store *store, struct process_id from, const json_t *letter, json_t *answer);

/* "" if the letter has no such text. */
const char *letter_text(const json_t *letter, const char *name);
uint64_t letter_number(const json_t *letter, const char *name);
