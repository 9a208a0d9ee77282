/* deploy/admin/subject.h: the character that an admin's command is about, and the ending of its session. */
#pragma once
#include "common/name.h"
#include "deploy/cli/command.h"

struct subject {
    uint64_t dbid, session; /* `session` is 0, and `shard` empty, if it is not online. */
    char name[NAME_BYTES], shard[32];
};

/* `who` is a name, in any spelling that a login would take, or "dbid:N". */
bool subject_find(struct subject *subject, struct admin *admin, const char *who, struct problem *problem);
bool subject_by_dbid(struct subject *subject, struct admin *admin, uint64_t dbid, struct problem *problem);

/* Calls a function with the admin's name, the dbid, and then `texts`, which ends with NULL. */
redisReply *subject_call(const struct subject *subject, struct admin *admin, const char *function,
                         const char *const *texts, struct problem *problem);
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Returns when the session that was found has ended, wherever it is. The client is told `message`. */
bool subject_evict(const struct subject *subject, struct admin *admin, bool banned, const char *message,
                   struct problem *problem);

/* The same for whatever session it has by now. Call it once no new one can begin. */
bool subject_evict_latest(const struct subject *subject, struct admin *admin, bool banned, const char *message,
                          struct problem *problem);

/* The start of a command's result. */
json_t *subject_result(const struct subject *subject);
