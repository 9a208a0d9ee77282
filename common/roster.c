#include "common/roster.h"

#include "common/log.h"
#include "proto/batch.h"

#include <utlist.h>

enum { BEAT_MS = 250, REPORT_MS = 500, FORGIVEN_BEATS = 12 };

static void call_now(struct roster *roster);

/* Periods start at the same instant in every process, so Redis wakes once for all their beats. */
static bool is_due(const struct roster *roster, uint64_t last_ms, uint64_t period_ms) {
    return roster->now_ms / period_ms != last_ms / period_ms;
}

static struct arguments starting_with_id(enum role role, uint32_t number) {
    struct arguments arguments = {0};
    argument_text(&arguments, process_id(role, number).text);
    return arguments;
}

static void on_given_up(void *context UNUSED, uint64_t key, const redisReply *answer) {
    if (answer_is(answer, "ok"))
        log_warning("gave up %s, which stopped beating", process_id((enum role)(key >> 32), (uint32_t)key).text);
}

static void count_beat(struct roster *roster, struct member *member, uint64_t beat, bool counts) {
    if (beat != member->beat)
        member->beats_missed = MIN(member->beats_missed + counts, 0); /* Forgiveness wears off only with time. */
    else if (counts)
        member->beats_missed++;
    member->beat = beat;
    if (!counts || member->beats_missed * BEAT_MS < (int)roster->lease_ms) return;
    struct arguments arguments = starting_with_id(member->role, member->number);
    argument_number(&arguments, beat);
    roster->store->call(roster->store, "give_up", &arguments, on_given_up, NULL,
                        (uint64_t)member->role << 32 | member->number);
}

static void read_member(struct roster *roster, const redisReply *row, bool counts) {
    if (row->elements != 4 || !row->element[0]->str || !row->element[2]->str) return;
    enum role role = 0;
    while (role < ROLE_COUNT && strcmp(role_name(role), row->element[0]->str) != 0) role++;
    uint32_t number = (uint32_t)reply_number(row->element[1]);
    if (role == ROLE_COUNT || (role == roster->role && number == roster->number)) return;
    struct member *member;
    DL_FOREACH (roster->members, member) {
        if (member->role == role && member->number == number) break;
    }
    if (!member) {
        member = NEW(struct member);
        *member = (struct member){.role = role, .number = number, .address = must(strdup(row->element[2]->str))};
        DL_APPEND(roster->members, member);
        roster->io.member_came(roster->io.context, member);
    }
    member->listed = true;
    count_beat(roster, member, reply_number(row->element[3]), counts);
}

static void forget(struct roster *roster, struct member *member) {
    DL_DELETE(roster->members, member);
    free(member->address);
    free(member);
}

static void forget_unlisted(struct roster *roster) {
    struct member *member, *next;
    DL_FOREACH_SAFE (roster->members, member, next) {
        if (member->listed) {
            member->listed = false;
            continue;
        }
        roster->io.member_went(roster->io.context, member);
        forget(roster, member);
    }
}

static void on_beat(void *context, uint64_t counts, const redisReply *answer) {
    struct roster *roster = context;
    roster->calling = false;
    const redisReply *rows = answer_field(answer, "roster");
    if (answer_is(answer, "gone")) {
        log_warning("the cluster gave this process up while it was silent; joining afresh");
        roster->number = 0;
        roster->hinted = true;
    } else if (!rows) {
        return;
    }
    for (size_t i = 0; rows && i < rows->elements; i++) read_member(roster, rows->element[i], counts);
    forget_unlisted(roster);
    if (roster->hinted) call_now(roster);
}

static void add_figures(struct roster *roster, struct arguments *arguments) {
    json_t *figures = json_object(), *value;
    const char *name;
    roster->io.report(roster->io.context, figures);
    json_object_foreach (figures, name, value) {
        if (json_equal(value, json_object_get(roster->reported, name))) continue;
        argument_text(arguments, name);
        argument_json(arguments, value);
    }
    json_decref(roster->reported);
    roster->reported = figures;
    roster->reported_ms = roster->now_ms;
}

static void beat(struct roster *roster) {
    static const char *const state_names[] = {"starting", "ready", "draining"};
    struct arguments arguments = starting_with_id(roster->role, roster->number);
    argument_text(&arguments, state_names[roster->state]);
    if (is_due(roster, roster->reported_ms, REPORT_MS) || roster->state != roster->told_state)
        add_figures(roster, &arguments);
    bool counts = is_due(roster, roster->counted_ms, BEAT_MS); /* A hint must not hurry anybody's lease. */
    if (counts) roster->counted_ms = roster->now_ms;
    roster->told_state = roster->state;
    roster->store->call(roster->store, "beat", &arguments, on_beat, roster, counts);
}

static void on_joined(void *context, uint64_t key UNUSED, const redisReply *answer) {
    struct roster *roster = context;
    if (!answer_is(answer, "ok")) {
        roster->io.refused(roster->io.context, answer->str ? answer->str : answer_text(answer, "message"));
        roster->calling = false;
        return;
    }
    roster->calling = false;
    roster->number = (uint32_t)answer_number(answer, "number");
    if (roster->state == PROCESS_READY) roster->state = PROCESS_STARTING;
    roster->io.joined(roster->io.context, roster->number);
    call_now(roster);
}

static void join(struct roster *roster) {
    struct arguments arguments = {0};
    argument_text(&arguments, role_name(roster->role));
    argument_text(&arguments, roster->address);
    argument_number(&arguments, roster->pid);
    argument_text(&arguments, roster->host);
    argument_number(&arguments, CLUSTER_PROTOCOL);
    argument_text(&arguments, GATEHOLD_VERSION);
    argument_text(&arguments, roster->key);
    argument_text(&arguments, roster->machine);
    roster->counted_ms = roster->now_ms;
    json_object_clear(roster->reported);
    roster->store->call(roster->store, "join", &arguments, on_joined, roster, 0);
}

static void on_left(void *context, uint64_t key UNUSED, const redisReply *answer UNUSED) {
    ((struct roster *)context)->left = true;
}

static void call_now(struct roster *roster) {
    roster->hinted = false;
    roster->calling = true;
    if (roster->state == PROCESS_STOPPED) {
        struct arguments arguments = starting_with_id(roster->role, roster->number);
        roster->store->call(roster->store, "give_up", &arguments, on_left, roster, 0);
    } else if (roster->number) {
        beat(roster);
    } else {
        join(roster);
    }
}

void roster_tick(struct roster *roster, enum process_state state, uint64_t now_ms) {
    roster->state = state;
    roster->now_ms = now_ms;
    if (roster->calling) return;
    if (is_due(roster, roster->counted_ms, BEAT_MS) || state != roster->told_state) call_now(roster);
}

void roster_hint(struct roster *roster) {
    roster->hinted = true;
    if (!roster->calling) call_now(roster);
}

void roster_forgive(struct roster *roster) {
    struct member *member;
    DL_FOREACH (roster->members, member) member->beats_missed = -FORGIVEN_BEATS;
    json_object_clear(roster->reported); /* Figures are not written to disk. */
}

void roster_free(struct roster *roster) {
    while (roster->members) forget(roster, roster->members);
    json_decref(roster->reported);
    roster->reported = NULL;
}
