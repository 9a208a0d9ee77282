#include "deploy/admin/inbox.h"

#include "common/mail.h"
#include "deploy/cli/print.h"

#include <inttypes.h>
#include <unistd.h>

enum { KEY_SIZE_MAX = 128, REASON_SIZE_MAX = 500, SHARD_PATIENCE_MS = 2000, LOOK_AGAIN_US = 20000 };
#define COUNT_MAX UINT64_C(1000000000000000) /* As much as a character can hold of anything. */

static json_t *order_of(const redisReply *row) {
    static const char *const texts[] = {"key", "action", "what", "item", "reason"};
    static const char *const numbers[] = {"count", "done", "cancelled", "posted"};
    json_t *order = json_pack("{ss}", "state", answer_number(row, "finished") ? "finished" : "waiting");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_set_new(order, texts[i], json_string(answer_text(row, texts[i])));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_object_set_new(order, numbers[i], json_integer((json_int_t)answer_number(row, numbers[i])));
    return order;
}

json_t *inbox_orders(const struct subject *subject, struct admin *admin, const char *key, struct problem *problem) {
    json_t *orders = json_array();
    for (bool more = true; more;) {
        char first[24];
        snprintf(first, sizeof first, "%zu", json_array_size(orders));
        redisReply *answer = subject_call(subject, admin, "read_orders", TEXTS(key, first), problem);
        const redisReply *rows = answer_field(answer, "rows");
        for (size_t i = 0; rows && i < rows->elements; i++) json_array_append_new(orders, order_of(rows->element[i]));
        more = answer_number(answer, "more") && rows && rows->elements;
        if (admin_done(answer)) continue;
        json_decref(orders);
        return NULL;
    }
    return orders;
}

bool order_prompt(json_t *arguments, struct admin *admin UNUSED, struct problem *problem UNUSED) {
    char key[25];
    if (!json_object_get(arguments, "key"))
        json_object_set_new(arguments, "key", json_string(random_hex(key, sizeof key)));
    return true;
}

static bool check_order(const json_t *arguments, uint64_t *count, struct problem *problem) {
    const char *key = letter_text(arguments, "key"), *digits = letter_text(arguments, "count");
    size_t printable = 0;
    while (key[printable] > ' ' && key[printable] <= '~') printable++;
    *count = digits[strspn(digits, "0123456789")] ? 0 : strtoull(digits, NULL, 10);
    if (!*count || *count > COUNT_MAX)
        return fail(problem, "the count is a whole number from 1 to %" PRIu64 ", not \"%.100s\"", COUNT_MAX, digits);
    if (json_object_get(arguments, "item") && (*count != 1 || !*letter_text(arguments, "item")))
        return fail(problem, "an item's id names one item, so it is not empty and the count is 1");
    if (!*key || key[printable] || printable > KEY_SIZE_MAX)
        return fail(problem,
                    "an order needs a key, such as the number of a purchase: 1 to %d ASCII characters, no spaces",
                    KEY_SIZE_MAX);
    return strlen(letter_text(arguments, "reason")) <= REASON_SIZE_MAX ||
           fail(problem, "a reason has at most %d bytes", REASON_SIZE_MAX);
}

static bool fail_unknown_item(const char *what, const redisReply *items, struct problem *problem) {
    struct nearest nearest = {.wrong = what};
    for (size_t i = 0; i < items->elements; i++) nearest_offer(&nearest, items->element[i]->str);
    if (!nearest.best) return fail(problem, "the game declares no items or currencies");
    return fail(problem, "the game has no \"%.100s\"; the nearest is \"%s\"", what, nearest.best);
}

static bool post(const struct subject *subject, struct admin *admin, const char *action, const json_t *arguments,
                 uint64_t count, bool *repeated, struct problem *problem) {
    const char *what = letter_text(arguments, "what");
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    redisReply *answer = subject_call(subject, admin, "post_order",
                                      TEXTS(letter_text(arguments, "key"), action, what, digits,
                                            letter_text(arguments, "item"), letter_text(arguments, "reason")),
                                      problem);
    bool is_known = !answer_is(answer, "unknown") || fail_unknown_item(what, answer_field(answer, "items"), problem);
    *repeated = answer_number(answer, "repeated");
    return admin_done(answer) && is_known;
}

static bool is_finished(const json_t *order) {
    return strcmp(letter_text(order, "state"), "finished") == 0;
}

/* A player who is online mostly has it within a tick, which is worth waiting for. */
static json_t *await_order(const struct subject *subject, struct admin *admin, const char *key,
                           struct problem *problem) {
    for (uint64_t until_ms = monotonic_ms() + SHARD_PATIENCE_MS;; usleep(LOOK_AGAIN_US)) {
        json_t *orders = inbox_orders(subject, admin, key, problem), *order = json_incref(json_array_get(orders, 0));
        if (orders && !order) fail(problem, "that account has been deleted");
        json_decref(orders);
        if (!order || is_finished(order) || !subject->session || monotonic_ms() > until_ms) return order;
        json_decref(order);
    }
}

static json_t *describe(json_t *order, const struct subject *subject, bool repeated) {
    bool grants = strcmp(letter_text(order, "action"), "grant") == 0;
    uint64_t count = letter_number(order, "count"), done = letter_number(order, "done");
    const char *rest = is_finished(order) ? ""
                       : subject->session ? "; the rest waits in the inbox"
                                          : "; it waits for the next login";
    if (is_finished(order) && done < count)
        rest = letter_number(order, "cancelled") ? "; a grant that waited was cancelled" : "; there was no more";
    json_object_update_new(order, subject_result(subject));
    json_object_set_new(order, "repeated", json_boolean(repeated));
    return with_message(order, "%s%s %" PRIu64 " of %" PRIu64 " %s %s %s%s (key %s)", repeated ? "Nothing new: " : "",
                        grants ? "Gave" : "Took", done, count, letter_text(order, "what"), grants ? "to" : "from",
                        subject->name, rest, letter_text(order, "key"));
}

static json_t *order_run(const char *action, const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    uint64_t count;
    bool repeated;
    if (!check_order(arguments, &count, problem) ||
        !subject_find(&subject, admin, letter_text(arguments, "name"), problem) ||
        !post(&subject, admin, action, arguments, count, &repeated, problem))
        return NULL;
    json_t *order = await_order(&subject, admin, letter_text(arguments, "key"), problem);
    return order ? describe(order, &subject, repeated) : NULL;
}

json_t *grant_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return order_run("grant", arguments, admin, problem);
}

json_t *revoke_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return order_run("revoke", arguments, admin, problem);
}

json_t *inbox_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    struct subject subject;
    if (!subject_find(&subject, admin, letter_text(arguments, "name"), problem)) return NULL;
    return json_pack("{so}", "orders", inbox_orders(&subject, admin, letter_text(arguments, "key"), problem));
}

void inbox_print(const json_t *result, FILE *out) {
    print_table(json_object_get(result, "orders"), "key action what count done cancelled state reason", out);
}
