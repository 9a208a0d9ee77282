/* deploy/cli/admin.h: a command's connection to a cluster, which is to its Redis and nothing else. Every call blocks,
 * for a bounded time. What returns NULL or false has filled in the problem. */
#pragma once
#include "common/redis_address.h"
#include "common/store.h"

struct admin {
    const struct settings *settings;
    struct redis_address address;
    redisContext *redis;
    const char *by;    /* Who is acting, for the events. Set it once the connection is open. */
    bool redis_failed; /* The problem is with Redis, not with what was asked. */
};

/* Close it whether or not this succeeds. */
bool admin_open(struct admin *admin, const struct settings *settings, struct problem *problem);
void admin_close(struct admin *admin);

/* A plain Redis command, in hiredis's format. An error reply is a problem. Free the reply with freeReplyObject(). */
redisReply *admin_redis(struct admin *admin, struct problem *problem, const char *format, ...);

/* The reply to a command that was queued with redisAppendCommand(). */
redisReply *admin_next_reply(struct admin *admin, struct problem *problem);

/* Frees a reply that is of no interest, and says whether there was one. */
bool admin_done(redisReply *reply);

/* Calls one of common/functions/, and empties `arguments`. A refusal is a problem, with its message. */
redisReply *admin_call(struct admin *admin, const char *function, struct arguments *arguments, struct problem *problem);

/* Adds what has been done to the events, if Redis still answers. `dbid` may be 0. */
void admin_record(struct admin *admin, const char *action, uint64_t dbid, const char *details);

/* A flat list of names and values as an object. Whole numbers become numbers, except in fields that hold names. */
json_t *admin_row(const redisReply *row);

/* The same for a row of a listing's answer. NULL past the last, or without an answer. */
json_t *admin_page_row(const redisReply *answer, size_t index);

/* Every page of a listing (common/functions/views.lua), in order of id. `filter` may be NULL, or have a "limit". */
json_t *admin_list(struct admin *admin, const char *function, const json_t *filter, struct problem *problem);

/* Takes over a letter (common/mail.h), and sends it without waiting for an answer. */
bool admin_mail(struct admin *admin, const char *to, json_t *letter, struct problem *problem);

struct posting {
    const char *to;
    unsigned timeout_s;
    bool (*meanwhile)(void *context); /* Called each second of the wait, which it ends by failing. May be NULL. */
    void *context;

    /* Filled in: */
    size_t receivers;
    json_t *answers;
};

/* Takes over the letter, and waits until all receivers have answered or the time is up. Release `posting->answers`
 * whether or not this succeeds. */
bool admin_post(struct admin *admin, struct posting *posting, json_t *letter, struct problem *problem);

/* Takes over the letter, and returns the answer of each receiver. It is a problem if there is none, if one is silent
 * for `timeout_s`, or if one answers with an error. */
json_t *admin_ask(struct admin *admin, const char *to, json_t *letter, unsigned timeout_s, struct problem *problem);

/* Whether every receiver has answered, and none with an error. */
bool posting_succeeded(const struct posting *posting, struct problem *problem);

uint64_t monotonic_ms(void);

/* Fills `text` with random hexadecimal digits and a NUL. `size` is odd, and at most 65. */
char *random_hex(char *text, size_t size);
