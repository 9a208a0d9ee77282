#include "deploy/admin/subject.h"

#include <inttypes.h>
#include <unistd.h>

/* A shard that holds a session for longer than this, after being asked to end it, is passed over. */
enum { SHARD_PATIENCE_MS = 5000, LOOK_AGAIN_US = 10000, ASK_AGAIN_MS = 500 };

static bool identify(struct subject *subject, struct admin *admin, const char *key, const char *who,
                     struct problem *problem) {
    struct arguments arguments = {0};
    argument_text(&arguments, key);
    redisReply *answer = admin_call(admin, "identify", &arguments, problem);
    *subject = (struct subject){answer_number(answer, "dbid"), answer_number(answer, "session")};
    snprintf(subject->name, sizeof subject->name, "%s", answer_text(answer, "name"));
    snprintf(subject->shard, sizeof subject->shard, "%s", answer_text(answer, "shard"));
    if (!admin_done(answer)) return false;
    return subject->dbid ||
           fail(problem, "there is no character \"%s\". Check the spelling; `gatehold sessions` lists who is online",
                who);
}

bool subject_find(struct subject *subject, struct admin *admin, const char *who, struct problem *problem) {
    struct name name;
    struct problem cause;
    if (strncmp(who, "dbid:", strlen("dbid:")) == 0) return identify(subject, admin, who, who, problem);
    if (name_parse(&name, (const uint8_t *)who, strlen(who), &cause))
        return identify(subject, admin, name.key, who, problem);
    *subject = (struct subject){0};
    return fail(problem, "\"%.200s\" cannot be a character's name. %s", who, cause.text);
}

bool subject_by_dbid(struct subject *subject, struct admin *admin, uint64_t dbid, struct problem *problem) {
    char who[32];
    snprintf(who, sizeof who, "dbid:%" PRIu64, dbid);
    return identify(subject, admin, who, who, problem);
}

redisReply *subject_call(const struct subject *subject, struct admin *admin, const char *function,
                         const char *const *texts, struct problem *problem) {
    struct arguments arguments = {0};
    argument_text(&arguments, admin->by);
    argument_number(&arguments, subject->dbid);
    for (; *texts; texts++) argument_text(&arguments, *texts);
    return admin_call(admin, function, &arguments, problem);
}

/* No answer is awaited: Redis tells when the session has ended. */
static bool ask_shard(const struct subject *subject, struct admin *admin, const char *shard, bool banned,
                      const char *message, struct problem *problem) {
    json_t *letter = json_pack("{sssIsIsbss}", "command", "kick", "dbid", (json_int_t)subject->dbid, "session",
                               (json_int_t)subject->session, "banned", banned, "reason", message);
    return admin_mail(admin, shard, letter, problem);
}

bool subject_evict(const struct subject *subject, struct admin *admin, bool banned, const char *message,
                   struct problem *problem) {
    uint64_t force_at_ms = monotonic_ms() + SHARD_PATIENCE_MS, ask_at_ms = 0;
    for (bool held = subject->session; held;) {
        struct arguments arguments = {0};
        argument_number(&arguments, subject->session);
        argument_text(&arguments, banned ? "BANNED" : "KICKED");
        argument_text(&arguments, message);
        argument_number(&arguments, monotonic_ms() > force_at_ms);
        redisReply *answer = admin_call(admin, "evict", &arguments, problem);
        held = answer_is(answer, "held");
        bool asks = held && monotonic_ms() >= ask_at_ms;
        bool connected = !asks || ask_shard(subject, admin, answer_text(answer, "shard"), banned, message, problem);
        if (!admin_done(answer) || !connected) return false;
        if (asks) ask_at_ms = monotonic_ms() + ASK_AGAIN_MS;
        if (held) usleep(LOOK_AGAIN_US);
    }
    return true;
}

bool subject_evict_latest(const struct subject *subject, struct admin *admin, bool banned, const char *message,
                          struct problem *problem) {
    struct subject latest;
    return subject_by_dbid(&latest, admin, subject->dbid, problem) &&
           subject_evict(&latest, admin, banned, message, problem);
}

json_t *subject_result(const struct subject *subject) {
    return json_pack("{sIss}", "dbid", (json_int_t)subject->dbid, "name", subject->name);
}
