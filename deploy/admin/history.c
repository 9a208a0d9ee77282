#include "deploy/admin/history.h"

#include "common/mail.h"
#include "deploy/admin/subject.h"
#include "deploy/cli/print.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>

/* A place in a stream. */
struct cursor {
    uint64_t ms, serial;
};

static const struct cursor STREAM_END = {INT64_MAX, 0};

struct query {
    const char *stream;
    json_t *filter;
    struct cursor after, before;
    bool oldest; /* Which end of the range the limit keeps. */
    size_t limit;
};

static bool cursor_parse(struct cursor *cursor, const char *text) {
    char *end = NULL;
    *cursor = (struct cursor){strtoull(text, &end, 10)};
    if (*end == '-' && isdigit((unsigned char)end[1])) cursor->serial = strtoull(end + 1, &end, 10);
    return isdigit((unsigned char)*text) && !*end && cursor->ms < STREAM_END.ms && cursor->serial < INT64_MAX;
}

static bool precedes(struct cursor a, struct cursor b) {
    return a.ms != b.ms ? a.ms < b.ms : a.serial < b.serial;
}

static json_t *cursor_json(struct cursor cursor) {
    return json_sprintf("%" PRIu64 "-%" PRIu64, cursor.ms, cursor.serial);
}

static json_t *time_json(uint64_t ms) {
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&(time_t){(time_t)(ms / 1000)}, &parts));
    return json_string(text);
}

/* Only these fields are numbers, whatever the others look like. */
static json_t *row_of(const redisReply *entry, struct cursor at) {
    static const char numbers[] = " dbid amount session world ", hidden[] = " previous item_previous ";
    json_t *row = json_pack("{soso}", "id", cursor_json(at), "time", time_json(at.ms));
    for (size_t i = 2; i + 1 < entry->elements; i += 2) {
        const char *name = entry->element[i]->str, *value = entry->element[i + 1]->str;
        char word[32];
        snprintf(word, sizeof word, " %s ", name);
        if (strstr(hidden, word)) continue;
        json_object_set_new(row, name,
                            strstr(numbers, word) ? json_integer(strtoll(value, NULL, 10)) : json_string(value));
    }
    return row;
}

static void reverse(json_t **rows) {
    json_t *reversed = json_array();
    for (size_t i = json_array_size(*rows); i-- > 0;) json_array_append(reversed, json_array_get(*rows, i));
    json_decref(*rows);
    *rows = reversed;
}

static void cut(json_t *rows, size_t count) {
    while (json_array_size(rows) > count) json_array_remove(rows, json_array_size(rows) - 1);
}

/* Reads pages until it has `wanted` rows of the range, or has left the range. */
static json_t *read_pages(const struct query *query, struct admin *admin, const char *function, bool forward,
                          size_t wanted, struct problem *problem) {
    json_t *rows = json_array();
    for (struct cursor at = forward ? query->after : query->before; json_array_size(rows) < wanted;) {
        struct arguments arguments = {0};
        json_t *from = cursor_json(at);
        argument_text(&arguments, query->stream);
        argument_text(&arguments, json_string_value(from));
        argument_json(&arguments, query->filter);
        json_decref(from);
        redisReply *answer = admin_call(admin, function, &arguments, problem);
        const redisReply *page = answer_field(answer, "rows");
        for (size_t i = 0; page && i < page->elements; i++) {
            cursor_parse(&at, answer_text(page->element[i], "id"));
            if (precedes(query->after, at) && precedes(at, query->before))
                json_array_append_new(rows, row_of(page->element[i], at));
        }
        bool goes_on = cursor_parse(&at, answer_text(answer, "cursor"));
        if (!admin_done(answer)) {
            json_decref(rows);
            return NULL;
        }
        if (!goes_on || !(forward ? precedes(at, query->before) : precedes(query->after, at))) break;
    }
    return rows;
}

/* `more` tells whether the limit has cut the range short. */
static json_t *read_range(const struct query *query, struct admin *admin, bool *more, struct problem *problem) {
    bool chained = strcmp(query->stream, "ledger") == 0 &&
                   (json_object_get(query->filter, "dbid") || json_object_get(query->filter, "item"));
    bool forward = query->oldest && !chained;
    const char *function = chained ? "read_chain" : forward ? "read_forward" : "read_backward";
    size_t wanted = query->oldest && chained ? SIZE_MAX : query->limit + 1; /* A chain runs only backward. */
    json_t *rows = read_pages(query, admin, function, forward, wanted, problem);
    if (!rows) return NULL;
    *more = json_array_size(rows) > query->limit;
    if (!query->oldest) cut(rows, query->limit);
    if (!forward) reverse(&rows);
    cut(rows, query->limit);
    return rows;
}

static bool read_cursor(struct cursor *cursor, const json_t *arguments, const char *name, struct problem *problem) {
    const char *text = letter_text(arguments, name);
    if (!json_object_get(arguments, name) || cursor_parse(cursor, text)) return true;
    return fail(problem, "\"%s\" is a line's id, as in 1767225600000-0, or a time in Unix milliseconds; not \"%.100s\"",
                name, text);
}

static json_t *dbid_filter(uint64_t dbid) {
    return json_pack("{so}", "dbid", json_sprintf("%" PRIu64, dbid));
}

static json_t *answer_query(const char *stream, const char *member, const json_t *arguments, struct admin *admin,
                            struct problem *problem) {
    static const char *const filters[] = {"item", "what", "event"};
    struct query query = {stream, .before = STREAM_END, .oldest = json_object_get(arguments, "after"),
                          .limit = letter_number(arguments, "limit")};
    struct subject subject = {0};
    bool more = false;
    if (!read_cursor(&query.after, arguments, "after", problem) ||
        !read_cursor(&query.before, arguments, "before", problem) ||
        (json_object_get(arguments, "name") && !subject_find(&subject, admin, letter_text(arguments, "name"), problem)))
        return NULL;
    query.filter = subject.dbid ? dbid_filter(subject.dbid) : json_object();
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (*letter_text(arguments, filters[i]))
            json_object_set(query.filter, filters[i], json_object_get(arguments, filters[i]));
    json_t *rows = precedes(query.after, query.before) ? read_range(&query, admin, &more, problem) : json_array();
    json_decref(query.filter);
    if (!rows) return NULL;
    json_t *last = json_object_get(json_array_get(rows, json_array_size(rows) - 1), "id");
    return json_pack("{sososbsb}", member, rows, "cursor", last ? json_incref(last) : cursor_json(query.after), "more",
                     more && query.oldest, "earlier", more && !query.oldest);
}

json_t *history_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return answer_query("ledger", "lines", arguments, admin, problem);
}

json_t *events_run(const json_t *arguments, struct admin *admin, struct problem *problem) {
    return answer_query("events", "events", arguments, admin, problem);
}

bool history_add_all(json_t *object, struct admin *admin, uint64_t dbid, struct problem *problem) {
    static const char *const streams[] = {"ledger", "events"};
    bool done = true, more;
    for (size_t i = 0; done && i < COUNT_OF(streams); i++) {
        struct query query = {streams[i], dbid_filter(dbid), .before = STREAM_END, .limit = SIZE_MAX - 1};
        done = json_object_set_new(object, streams[i], read_range(&query, admin, &more, problem)) == 0;
        json_decref(query.filter);
    }
    return done;
}

static void print_page(const json_t *result, const json_t *rows, const char *columns, FILE *out) {
    print_table(rows, columns, out);
    if (json_is_true(json_object_get(result, "more")))
        fprintf(out, "\nThere is more: --after %s\n", letter_text(result, "cursor"));
    if (json_is_true(json_object_get(result, "earlier")))
        fprintf(out, "\nThere is more: --before %s\n", letter_text(json_array_get(rows, 0), "id"));
}

void history_print(const json_t *result, FILE *out) {
    print_page(result, json_object_get(result, "lines"), "time name dbid what amount why with item", out);
}

/* Each kind of event has fields of its own, so they share a column. */
void events_print(const json_t *result, FILE *out) {
    static const char *const columns[] = {"id", "time", "event", "name"};
    json_t *rows = json_deep_copy(json_object_get(result, "events")), *row, *value;
    size_t index;
    json_array_foreach (rows, index, row) {
        struct buffer details = {0};
        json_t *rest = json_copy(row);
        const char *name;
        for (size_t i = 0; i < COUNT_OF(columns); i++) json_object_del(rest, columns[i]);
        json_object_foreach (rest, name, value) {
            if (json_is_integer(value))
                buffer_printf(&details, ", %s %" JSON_INTEGER_FORMAT, name, json_integer_value(value));
            else if (json_string_length(value))
                buffer_printf(&details, ", %s %s", name, json_string_value(value));
        }
        json_object_set_new(row, "details", json_string(details.size ? (const char *)details.data + strlen(", ") : ""));
        json_decref(rest);
        buffer_free(&details);
    }
    print_page(result, rows, "time event name details", out);
    json_decref(rows);
}
