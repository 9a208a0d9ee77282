#include "deploy/admin/moderation.h"

#include "common/mail.h"
#include "deploy/admin/subject.h"

#include <ctype.h>
#include <inttypes.h>

enum { TEXT_BYTES_MAX = 500, DAYS_MAX = 36500, ANSWER_TIMEOUT_S = 5, DAY_S = 86400 };

struct duration {
    int64_t ms;      /* -1 for ever. */
    char digits[24]; /* As the functions take it. */
    char words[40];
};

static bool read_duration(struct duration *duration, const json_t *arguments, struct problem *problem) {
    static const char units[] = "smhdw";
    static const uint64_t seconds[] = {1, 60, 3600, DAY_S, 7 * (uint64_t)DAY_S};
    const char *text = letter_text(arguments, "for");
    *duration = (struct duration){-1, "", "for ever"};
    if (!json_object_get(arguments, "for") || strcmp(text, "ever") == 0) return true;
    char *end = NULL;
    uint64_t count = strtoull(text, &end, 10);
    const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
    if (!isdigit((unsigned char)*text) || !unit || !count || count > (uint64_t)DAYS_MAX * DAY_S / seconds[unit - units])
        return fail(problem, "\"for\" is a number and a unit, as in 90s, 30m, 12h, 7d or 2w, up to %dd; not \"%.100s\"",
                    DAYS_MAX, text);
    duration->ms = (int64_t)(count * seconds[unit - units] * 1000);
    snprintf(duration->digits, sizeof duration->digits, "%" PRId64, duration->ms);
    snprintf(duration->words, sizeof duration->words, "for %" PRIu64 "%c", count, *unit);
    return true;
}

/* Text for players. NULL, and a problem, if it is too long. */
static const char *read_text(const json_t *arguments, const char *name, const char *fallback, struct problem *problem) {
    const char *text = letter_text(arguments, name);
    if (strlen(text) <= TEXT_BYTES_MAX) return *text ? text : fallback;
    fail(problem, "the %s has %zu bytes, and may have %d", name, strlen(text), TEXT_BYTES_MAX);
    return NULL;
}

static const char *read_state(const json_t *arguments, struct problem *problem) {
    const char *state = letter_text(arguments, "state");
    if (!json_object_get(arguments, "state") || strcmp(state, "on") == 0 || strcmp(state, "off") == 0) return state;
    fail(problem, "the state is on or off, not \"%.100s\"", state);
    return NULL;
}

json_t *kick_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    const char *reason = read_text(arguments, "reason", "An administrator ended your session.", problem);
    if (!reason || !subject_find(&subject, admin, letter_text(arguments, "name"), problem)) return NULL;
    if (!subject.session) {
        fail(problem, "%s is not online. `gatehold sessions` lists who is", subject.name);
        return NULL;
    }
    if (!subject_evict(&subject, admin, false, reason, problem)) return NULL;
    admin_record(admin, "kick", subject.dbid, reason);
    return with_message(subject_result(&subject), "Kicked %s", subject.name);
}

json_t *ban_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    struct duration duration;
    const char *reason = read_text(arguments, "reason", "This account is banned.", problem);
    if (!reason || !read_duration(&duration, arguments, problem) ||
        !subject_find(&subject, admin, letter_text(arguments, "name"), problem) ||
        !admin_done(subject_call(&subject, admin, "ban", TEXTS(duration.digits, reason), problem)) ||
        !subject_evict_latest(&subject, admin, true, reason, problem))
        return NULL;
    return with_message(subject_result(&subject), "Banned %s %s", subject.name, duration.words);
}

/* Lifting what is not there succeeds, so that a script may be run twice. */
static json_t *lift(struct subject *subject, const json_t *arguments, struct admin *admin, const char *function,
                    const char *state, struct problem *problem) {
    if (!subject_find(subject, admin, letter_text(arguments, "name"), problem)) return NULL;
    redisReply *answer = subject_call(subject, admin, function, TEXTS(NULL), problem);
    bool changed = answer_number(answer, "changed");
    if (!admin_done(answer)) return NULL;
    return with_message(subject_result(subject), "%s %s %s", subject->name, changed ? "is no longer" : "was not",
                        state);
}

json_t *unban_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    return lift(&subject, arguments, admin, "unban", "banned", problem);
}

/* The account is changed first, and a shard reads it when a player arrives, so only the present one must be told. */
static bool tell_muted(const struct subject *subject, struct admin *admin, int64_t for_ms, struct problem *problem) {
    struct subject now, later;
    struct problem cause;
    if (!subject_by_dbid(&now, admin, subject->dbid, problem)) return false;
    if (!now.session) return true;
    json_t *letter =
        json_pack("{sssIsI}", "command", "mute", "dbid", (json_int_t)now.dbid, "for_ms", (json_int_t)for_ms);
    struct posting posting = {now.shard, ANSWER_TIMEOUT_S};
    bool connected = admin_post(admin, &posting, letter, problem);
    bool answered = json_array_size(posting.answers); /* A refusal says that the player is between worlds. */
    posting_succeeded(&posting, &cause);
    json_decref(posting.answers);
    if (!connected || !subject_by_dbid(&later, admin, now.dbid, problem)) return false;
    return answered || strcmp(later.shard, now.shard) != 0 ||
           fail(problem, "it is stored, and counts from %s's next login or journey, but %s", now.name, cause.text);
}

json_t *mute_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    struct duration duration;
    if (!read_duration(&duration, arguments, problem) ||
        !subject_find(&subject, admin, letter_text(arguments, "name"), problem) ||
        !admin_done(subject_call(&subject, admin, "mute", TEXTS(duration.digits), problem)) ||
        !tell_muted(&subject, admin, duration.ms, problem))
        return NULL;
    return with_message(subject_result(&subject), "Muted %s %s", subject.name, duration.words);
}

json_t *unmute_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    json_t *result = lift(&subject, arguments, admin, "unmute", "muted", problem);
    if (!result || tell_muted(&subject, admin, 0, problem)) return result;
    json_decref(result);
    return NULL;
}

json_t *announce_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    const char *text = read_text(arguments, "text", "", problem);
    if (!text || (!*text && !fail(problem, "there is nothing to announce. Give the text in quotes"))) return NULL;
    json_t *letter = json_pack("{ssss}", "command", "announce", "text", text);
    json_t *answers = admin_ask(admin, "world", letter, ANSWER_TIMEOUT_S, problem);
    return answers ? with_message(json_pack("{so}", "shards", answers), "Announced: %s", text) : NULL;
}

json_t *maintenance_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    const char *state = read_state(arguments, problem);
    const char *message = read_text(arguments, "message", "The game is closed for maintenance.", problem);
    if (!state || !message) return NULL;
    if (json_object_get(arguments, "message") && strcmp(state, "on") != 0) {
        fail(problem, "a message goes with `maintenance on`");
        return NULL;
    }
    struct arguments call = {0};
    argument_text(&call, admin->by);
    argument_text(&call, state);
    argument_text(&call, message);
    redisReply *answer = admin_call(admin, "maintenance", &call, problem);
    if (!answer) return NULL;
    message = answer_text(answer, "message");
    json_t *result =
        with_message(json_pack("{sb}", "maintenance", *message != 0), "%s%s",
                     *message ? "Only staff can log in. Others are told: " : "Maintenance is off", message);
    admin_done(answer);
    return result;
}

json_t *staff_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    const char *state = read_state(arguments, problem);
    if (!state || !subject_find(&subject, admin, letter_text(arguments, "name"), problem)) return NULL;
    redisReply *answer = subject_call(&subject, admin, "staff", TEXTS(state), problem);
    bool is_staff = answer_number(answer, "staff");
    if (!admin_done(answer)) return NULL;
    json_t *result = subject_result(&subject);
    json_object_set_new(result, "staff", json_boolean(is_staff));
    return with_message(result, "%s is %sstaff", subject.name, is_staff ? "" : "not ");
}
