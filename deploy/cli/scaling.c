#include "deploy/cli/scaling.h"

#include "common/mail.h"
#include "deploy/cli/balance.h"
#include "deploy/cli/print.h"

#include <sodium.h>
#include <uv.h>

enum { TURN_MS = 4000, POLL_MS = 20, REPEAT_MS = 1000, MEASURE_MS = 1100, QUICK_S = 10, MOVE_S = 60, STEP_S = 600 };

/* One command's turn at the cluster. */
struct turn {
    struct admin *admin;
    struct problem *problem;
    const json_t *arguments;
    uint32_t holder;
};

static bool hold(struct turn *turn, uint32_t ms, bool *is_taken, struct problem *problem) {
    struct arguments arguments = {0};
    argument_number(&arguments, turn->holder);
    argument_number(&arguments, ms);
    redisReply *answer = admin_call(turn->admin, "take_turn", &arguments, problem);
    *is_taken = answer_is(answer, "taken");
    return admin_done(answer) &&
           (!*is_taken || fail(problem, "another drain, scale, restart or rebalance is under way. Try again after it"));
}

static bool renew(void *context) {
    struct turn *turn = context;
    bool is_taken;
    return hold(turn, TURN_MS, &is_taken, turn->problem);
}

static json_t *in_turn(json_t *(*work)(struct turn *), const json_t *arguments, struct admin *admin,
                       struct problem *problem) {
    struct turn turn = {admin, problem, arguments, randombytes_random()};
    struct problem unused;
    bool is_taken;
    /* Long enough for the turn of a command that was interrupted to lapse. */
    for (uint64_t deadline_ms = monotonic_ms() + TURN_MS + REPEAT_MS; !hold(&turn, TURN_MS, &is_taken, problem);) {
        if (!is_taken || monotonic_ms() > deadline_ms) return NULL;
        uv_sleep(POLL_MS);
    }
    json_t *result = work(&turn);
    hold(&turn, 0, &is_taken, &unused);
    return result;
}

/* As admin_ask(), but it keeps the turn, and no receiver gives no answers. */
static json_t *ask(struct turn *turn, const char *to, json_t *letter, unsigned timeout_s) {
    struct posting posting = {to, timeout_s, renew, turn};
    bool going = admin_post(turn->admin, &posting, letter, turn->problem);
    if (going && (!posting.receivers || posting_succeeded(&posting, turn->problem))) return posting.answers;
    json_decref(posting.answers);
    return NULL;
}

/* The only answer, which there must be. */
static json_t *ask_one(struct turn *turn, const char *to, json_t *letter, unsigned timeout_s) {
    json_t *answers = ask(turn, to, letter, timeout_s);
    size_t count = json_array_size(answers);
    json_t *answer = count == 1 ? json_incref(json_array_get(answers, 0)) : NULL;
    if (answers && !answer && strcmp(to, "up") != 0)
        fail(turn->problem, "%s has gone. See `gatehold status`", to);
    else if (answers && !answer)
        fail(turn->problem,
             "this needs one `gatehold up` to start processes, and the cluster has %zu. Start servers with what runs "
             "them, such as systemd or Kubernetes, and take old ones out with `gatehold drain`",
             count);
    json_decref(answers);
    return answer;
}

static json_t *list_processes(struct turn *turn) {
    return renew(turn) ? admin_list(turn->admin, "list_processes", NULL, turn->problem) : NULL;
}

static bool has(const json_t *row, const char *field, const char *text) {
    return strcmp(letter_text(row, field), text) == 0;
}

static json_t *with_id(const json_t *processes, const char *id) {
    size_t index;
    json_t *process;
    json_array_foreach (processes, index, process) {
        if (has(process, "id", id)) return process;
    }
    return NULL;
}

static bool can_drain(const json_t *processes, const char *id, struct problem *problem) {
    const json_t *process = with_id(processes, id), *other;
    struct nearest nearest = {.wrong = id};
    size_t index;
    json_array_foreach (processes, index, other) {
        nearest_offer(&nearest, letter_text(other, "id"));
        if (process && other != process && has(other, "role", letter_text(process, "role")) &&
            has(other, "state", "ready"))
            return true;
    }
    if (!process)
        return fail(problem, "there is no server \"%s\"%s%s. `gatehold status` lists them", id,
                    nearest.best ? "; the nearest is " : "", nearest.best ? nearest.best : "");
    return fail(problem, "%s is the last of its kind, so its players would have nowhere to go. %s", id,
                has(process, "role", "world") ? "Start another shard first, as with `gatehold scale 2`"
                                              : "Start another first, or replace it with `gatehold restart`");
}

/* For a process that no `up` runs. A letter can be lost, so it is repeated until the process has gone. */
static bool drain_by_letter(struct turn *turn, const char *id) {
    uint64_t deadline_ms = monotonic_ms() + STEP_S * UINT64_C(1000), repeat_ms = 0;
    for (; monotonic_ms() < deadline_ms; uv_sleep(POLL_MS)) {
        json_t *processes = list_processes(turn);
        bool listed = processes, is_there = with_id(processes, id);
        json_decref(processes);
        if (!is_there) return listed;
        if (monotonic_ms() < repeat_ms) continue;
        repeat_ms = monotonic_ms() + REPEAT_MS;
        if (!admin_mail(turn->admin, id, json_pack("{ss}", "command", "drain"), turn->problem)) return false;
    }
    return fail(turn->problem, "%s has not gone after %d s. See its log", id, STEP_S);
}

static bool drain(struct turn *turn, const char *id) {
    json_t *processes = list_processes(turn), *answers = NULL;
    const json_t *process = with_id(processes, id), *answer;
    if (processes && can_drain(processes, id, turn->problem))
        answers = ask(turn, "up",
                      json_pack("{sssOsO}", "command", "retire", "host", json_object_get(process, "host"), "pid",
                                json_object_get(process, "pid")),
                      STEP_S);
    bool retired = false;
    size_t index;
    json_array_foreach (answers, index, answer) retired |= json_is_true(json_object_get(answer, "retired"));
    bool drained = retired || (answers && drain_by_letter(turn, id));
    json_decref(answers);
    json_decref(processes);
    return drained;
}

static json_t *drain_one(struct turn *turn) {
    const char *id = letter_text(turn->arguments, "id");
    return drain(turn, id) ? with_message(json_pack("{ss}", "drained", id), "Drained %s", id) : NULL;
}

json_t *drain_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return in_turn(drain_one, arguments, admin, problem);
}

/* The processes of a role that `up` runs. One that it is just replacing is waited for. */
static json_t *supervised(struct turn *turn, const char *role) {
    for (uint64_t deadline_ms = monotonic_ms() + QUICK_S * UINT64_C(1000); monotonic_ms() < deadline_ms;
         uv_sleep(POLL_MS)) {
        json_t *up = ask_one(turn, "up", json_pack("{ss}", "command", "children"), QUICK_S);
        json_t *processes = up ? list_processes(turn) : NULL, *found = json_array(), *child, *process;
        size_t expected = 0, i, j;
        json_array_foreach (json_object_get(up, "children"), i, child) {
            if (!has(child, "role", role)) continue;
            expected++;
            json_array_foreach (processes, j, process) {
                if (has(process, "host", letter_text(up, "host")) && has(process, "state", "ready") &&
                    letter_number(process, "pid") == letter_number(child, "pid"))
                    json_array_append(found, process);
            }
        }
        bool listed = processes;
        json_decref(processes);
        json_decref(up);
        if (listed && json_array_size(found) == expected) return found;
        json_decref(found);
        if (!listed) return NULL;
    }
    fail(turn->problem, "a %s process keeps failing to start. See what `gatehold up` prints", role);
    return NULL;
}

static json_t *ask_to_spawn(struct turn *turn, const char *role) {
    return ask_one(turn, "up", json_pack("{ssss}", "command", "spawn", "role", role), STEP_S);
}

/* The new process's id, once it takes players. */
static json_t *start_one(struct turn *turn, const char *role) {
    json_t *answer = ask_to_spawn(turn, role);
    json_t *id = json_incref(json_object_get(answer, "id"));
    json_decref(answer);
    return id;
}

/* Of equals, the newest. */
static json_t *emptiest(const json_t *shards) {
    json_t *best = NULL, *shard;
    size_t index;
    json_array_foreach (shards, index, shard) {
        if (!best || letter_number(shard, "players") <= letter_number(best, "players")) best = shard;
    }
    return best;
}

static json_t *scale(struct turn *turn) {
    const uint64_t wanted = letter_number(turn->arguments, "n");
    json_t *started = json_array(), *drained = json_array();
    json_t *result = json_pack("{sIsoso}", "shards", (json_int_t)wanted, "started", started, "drained", drained);
    for (bool going = true; going;) {
        json_t *shards = supervised(turn, "world"), *last = json_object_get(emptiest(shards), "id");
        size_t count = json_array_size(shards);
        if (shards && count == wanted) {
            json_decref(shards);
            return with_message(result, "Running %zu shard%s", count, count == 1 ? "" : "s");
        }
        if (count > wanted)
            going = drain(turn, json_string_value(last)) && json_array_append(drained, last) == 0;
        else
            going = shards && json_array_append_new(started, start_one(turn, "world")) == 0;
        json_decref(shards);
    }
    json_decref(result);
    return NULL;
}

json_t *scale_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return in_turn(scale, arguments, admin, problem);
}

static bool replace_all(struct turn *turn, const char *role, json_t *replaced) {
    json_t *olds = supervised(turn, role);
    bool going = olds;
    for (size_t i = 0; going && i < json_array_size(olds); i++) {
        const char *old = letter_text(json_array_get(olds, i), "id");
        json_t *successor = start_one(turn, role);
        going = successor && drain(turn, old);
        json_array_append_new(replaced, json_pack("{ssso}", "old", old, "new", successor));
    }
    json_decref(olds);
    return going;
}

static bool replace_admin(struct turn *turn, bool *has_admin) {
    json_t *answer = ask_to_spawn(turn, "admin");
    bool answered = answer;
    *has_admin = json_object_get(answer, "id");
    json_decref(answer);
    return answered;
}

static json_t *restart(struct turn *turn) {
    static const char *const order[] = {"world", "login", "gateway", "admin"};
    const char *only = letter_text(turn->arguments, "role");
    json_t *replaced = json_array();
    bool going = true, has_admin = false;
    for (size_t i = 0; going && i < COUNT_OF(order); i++) {
        if (*only && strcmp(only, order[i]) != 0) continue;
        going =
            strcmp(order[i], "admin") == 0 ? replace_admin(turn, &has_admin) : replace_all(turn, order[i], replaced);
    }
    size_t count = json_array_size(replaced);
    if (going && !count && !has_admin) going = fail(turn->problem, "`gatehold up` runs no %s process", only);
    json_t *result = going ? json_pack("{sOsb}", "replaced", replaced, "admin", has_admin) : NULL;
    json_decref(replaced);
    if (!result) return NULL;
    if (!count) return with_message(result, "Replaced the admin process");
    return with_message(result, "Replaced %zu server%s%s", count, count == 1 ? "" : "s",
                        has_admin ? " and the admin process" : "");
}

json_t *restart_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return in_turn(restart, arguments, admin, problem);
}

void restart_print(const json_t *result, FILE *out) {
    const json_t *replaced = json_object_get(result, "replaced");
    if (json_array_size(replaced)) print_table(replaced, "old new", out);
    print_line(letter_text(result, "message"), out);
}

static uint64_t rise(const json_t *before, const json_t *after, const char *figure) {
    return letter_number(after, figure) - MIN(letter_number(before, figure), letter_number(after, figure));
}

/* The shards that take players, each with the "tick_us" of its last second. */
static json_t *measure_shards(struct turn *turn) {
    json_t *before = list_processes(turn), *process;
    if (!before) return NULL;
    uv_sleep(MEASURE_MS);
    json_t *after = list_processes(turn), *shards = after ? json_array() : NULL;
    size_t index;
    json_array_foreach (after, index, process) {
        if (!has(process, "role", "world") || !has(process, "state", "ready")) continue;
        const json_t *earlier = with_id(before, letter_text(process, "id"));
        uint64_t tick_us = rise(earlier, process, "tick_time_us") / MAX(rise(earlier, process, "ticks"), 1);
        json_object_set_new(process, "tick_us", json_integer((json_int_t)tick_us));
        json_array_append(shards, process);
    }
    json_decref(after);
    json_decref(before);
    return shards;
}

/* The worlds that are to move, each with its "to". */
static json_t *plan_moves(const json_t *shards, const json_t *worlds) {
    struct balance_world *plan = NEW_ARRAY(struct balance_world, json_array_size(worlds));
    uint64_t *tick_us = NEW_ARRAY(uint64_t, json_array_size(shards));
    json_t *planned = json_array(), *moves = json_array(), *world, *shard;
    size_t i, j;
    json_array_foreach (shards, i, shard) {
        tick_us[i] = letter_number(shard, "tick_us");
        json_array_foreach (worlds, j, world) {
            if (!has(world, "shard", letter_text(shard, "id"))) continue;
            plan[json_array_size(planned)] = (struct balance_world){letter_number(world, "players"), i};
            json_array_append(planned, world);
        }
    }
    balance_plan(plan, json_array_size(planned), tick_us, json_array_size(shards));
    json_array_foreach (planned, j, world) {
        if (plan[j].to == plan[j].shard) continue;
        json_object_set(world, "to", json_object_get(json_array_get(shards, plan[j].to), "id"));
        json_array_append(moves, world);
    }
    json_decref(planned);
    free(tick_us);
    free(plan);
    return moves;
}

static json_t *rebalance(struct turn *turn) {
    json_t *shards = measure_shards(turn);
    json_t *worlds = shards ? admin_list(turn->admin, "list_worlds", NULL, turn->problem) : NULL;
    json_t *moves = worlds ? plan_moves(shards, worlds) : NULL;
    bool going = moves, only_plans = json_is_true(json_object_get(turn->arguments, "dry_run"));
    for (size_t i = 0; going && !only_plans && i < json_array_size(moves); i++) {
        const json_t *move = json_array_get(moves, i);
        json_t *letter = json_pack("{sssOss}", "command", "move_world", "world", json_object_get(move, "id"), "to",
                                   letter_text(move, "to"));
        json_t *answer = ask_one(turn, letter_text(move, "shard"), letter, MOVE_S);
        going = answer;
        json_decref(answer);
    }
    json_t *result = going ? json_pack("{sO}", "moves", moves) : NULL;
    size_t moved = result && !only_plans ? json_array_size(moves) : 0;
    if (moved) with_message(result, "Moved %zu world%s", moved, moved == 1 ? "" : "s");
    json_decref(moves);
    json_decref(worlds);
    json_decref(shards);
    return result;
}

json_t *rebalance_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return in_turn(rebalance, arguments, admin, problem);
}

void rebalance_print(const json_t *result, FILE *out) {
    const json_t *moves = json_object_get(result, "moves");
    if (json_array_size(moves))
        print_table(moves, "id map table players shard to", out);
    else
        print_line("No move would make the load more even", out);
}
