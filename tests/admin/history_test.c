/* The ledger as `gatehold history` reads it. The test stands in for a shard, and calls the real commit function. */
#include "common/store.h"
#include "tests/admin/checks.h"

enum { MIRA = 1, BO = 2, AGE_MS = 86400000 };

struct ledger {
    struct cluster *cluster;
    uint64_t batch;
};

static struct ledger ledger_open(void) {
    struct cluster *cluster = CLUSTER();
    player_logout(LOGIN(cluster, .account = "Mira", .create = true));
    player_logout(LOGIN(cluster, .account = "Bo", .create = true));
    redis_text(cluster, "DEL gh:ledger");
    return (struct ledger){cluster};
}

/* Lines whose amounts count from `first` to `last`. */
static void add_lines(struct ledger *ledger, uint64_t dbid, const char *what, const char *item, int first, int last) {
    struct arguments arguments = {0};
    struct buffer call = {0};
    void *reply = NULL;
    argument_text(&arguments, ledger->cluster->logins[0].id); /* Any live process will do. */
    const uint64_t head[] = {++ledger->batch, AGE_MS, 1, (uint64_t)last - (uint64_t)first + 1};
    for (size_t i = 0; i < COUNT_OF(head); i++) argument_number(&arguments, head[i]);
    struct cluster *cluster = ledger->cluster;
    const char *key = dbid ? TEXT(cluster, "character:%" PRIu64, dbid) : "record:bank";
    const char *version = redis_text(cluster, "HGET gh:%s version", key);
    const char *holding[] = {key, redis_text(cluster, "HGET gh:%s epoch", key), *version ? version : "0", "", "0", "0"};
    for (size_t i = 0; i < COUNT_OF(holding); i++) argument_text(&arguments, holding[i]);
    for (int amount = first; amount <= last; amount++) {
        char digits[16];
        snprintf(digits, sizeof digits, "%d", amount);
        const char *line[] = {what, digits, "trade", "", item};
        argument_number(&arguments, dbid);
        for (size_t i = 0; i < COUNT_OF(line); i++) argument_text(&arguments, line[i]);
    }
    store_format_call(&call, "gh:", "commit", &arguments);
    redisAppendFormattedCommand(ledger->cluster->connection, (const char *)call.data, call.size);
    redisGetReply(ledger->cluster->connection, &reply);
    ck_assert_str_eq(answer_text(reply, "verdicts"), "s");
    freeReplyObject(reply);
    buffer_free(&call);
}

/* Such as "Mira 1, Bo -1". Takes over the result. */
static const char *story_of(struct cluster *cluster, json_t *result) {
    const char *story = "";
    const json_t *line;
    size_t index;
    json_array_foreach (json_object_get(result, "lines"), index, line)
        story = TEXT(cluster, "%s%s%s %d", story, index ? ", " : "", letter_text(line, "name"),
                     (int)json_integer_value(json_object_get(line, "amount")));
    json_decref(result);
    return story;
}
#define STORY(cluster, ...) story_of(cluster, RESULT(cluster, "history", __VA_ARGS__))

static long long ranges_read(struct cluster *cluster) {
    const char *line = strstr(redis_text(cluster, "INFO commandstats"), "cmdstat_xrange:calls=");
    return line ? strtoll(strchr(line, '=') + 1, NULL, 10) : 0;
}

START_TEST(a_sword_is_followed_from_hand_to_hand_without_reading_other_lines) {
    struct ledger ledger = ledger_open();
    struct cluster *cluster = ledger.cluster;
    add_lines(&ledger, MIRA, "sword", "s-1", 1, 1);
    add_lines(&ledger, BO, "gold", "", 1, 20000);
    add_lines(&ledger, MIRA, "gold", "", 7, 7);
    add_lines(&ledger, MIRA, "sword", "s-1", -1, -1);
    add_lines(&ledger, BO, "sword", "s-1", 1, 1);
    long long before = ranges_read(cluster);
    ck_assert_str_eq(STORY(cluster, "--item", "s-1"), "Mira 1, Mira -1, Bo 1");
    ck_assert_str_eq(STORY(cluster, "mira"), "Mira 1, Mira 7, Mira -1");
    ck_assert_str_eq(STORY(cluster, "Mira", "--what", "sword"), "Mira 1, Mira -1");
    ck_assert_str_eq(STORY(cluster, "Bo", "--item", "s-1"), "Bo 1");
    ck_assert_str_eq(STORY(cluster, "--item", "s-2"), "");
    ck_assert_int_lt(ranges_read(cluster) - before, 30);
    ck_assert_str_eq(STORY(cluster, "Bo", "--limit", "2"), "Bo 20000, Bo 1");
    assert_contains(DONE(cluster, "history", "Bo"), "There is more: --before ");
    cluster_end(cluster);
}
END_TEST

/* Returns how many lines it saw, each of which must count one further than the last. */
static int page_through(struct cluster *cluster, const char *selector, bool forward, int total) {
    const char *cursor = forward ? "0" : "99999999999999";
    int seen = 0;
    for (bool more = true; more;) {
        json_t *page = RESULT(cluster, "history", selector, forward ? "--after" : "--before", cursor, "--limit", "250");
        json_t *lines = json_object_get(page, "lines"), *line;
        int count = (int)json_array_size(lines), first = forward ? seen + 1 : total - seen - count + 1;
        size_t index;
        json_array_foreach (lines, index, line) ck_assert_uint_eq(letter_number(line, "amount"), first + index);
        seen += count;
        more = json_is_true(json_object_get(page, forward ? "more" : "earlier"));
        cursor =
            TEXT(cluster, "%s", forward ? letter_text(page, "cursor") : letter_text(json_array_get(lines, 0), "id"));
        json_decref(page);
    }
    return seen;
}

START_TEST(an_export_by_cursor_gives_each_line_once_and_in_order) {
    struct ledger ledger = ledger_open();
    for (int first = 1; first < 750; first += 150) {
        add_lines(&ledger, MIRA, "gold", "", first, first + 149);
        add_lines(&ledger, BO, "potion", "", 1, 100);
    }
    for (int forward = 0; forward < 2; forward++) {
        ck_assert_int_eq(page_through(ledger.cluster, "Mira", forward, 750), 750);
        ck_assert_int_eq(page_through(ledger.cluster, "--what=gold", forward, 750), 750);
    }
    json_t *newest = RESULT(ledger.cluster, "history", "--limit", "1");
    ck_assert_str_eq(STORY(ledger.cluster, "--after", letter_text(newest, "cursor")), "");
    add_lines(&ledger, MIRA, "gold", "", 9, 9);
    ck_assert_str_eq(STORY(ledger.cluster, "--after", letter_text(newest, "cursor")), "Mira 9");
    json_decref(newest);
    cluster_end(ledger.cluster);
}
END_TEST

START_TEST(what_finds_a_history_ages_out_with_the_ledger) {
    struct ledger ledger = ledger_open();
    struct cluster *cluster = ledger.cluster;
    add_lines(&ledger, MIRA, "sword", "s-1", 1, 3);
    add_lines(&ledger, 0, "bounty", "", 1, 1);
    ck_assert_int_eq(redis_number(cluster, "EXISTS gh:character:0"), 0);
    long long left_ms = redis_number(cluster, "PTTL gh:item:s-1");
    ck_assert(left_ms > AGE_MS / 2 && left_ms <= AGE_MS);
    redis_text(cluster, "XTRIM gh:ledger MAXLEN 2");
    ck_assert_str_eq(STORY(cluster, "Mira"), "Mira 3");
    ck_assert_str_eq(STORY(cluster, "--item", "s-1"), "Mira 3");
    cluster_end(cluster);
}
END_TEST

SUITE("history", a_sword_is_followed_from_hand_to_hand_without_reading_other_lines,
      an_export_by_cursor_gives_each_line_once_and_in_order, what_finds_a_history_ages_out_with_the_ledger)
