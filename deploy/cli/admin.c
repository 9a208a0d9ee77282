#include "deploy/cli/admin.h"

#include "common/mail.h"
#include "common/socket_path.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <uv.h>

enum { CONNECT_TIMEOUT_S = 3, REPLY_TIMEOUT_S = 10, DIGITS_MAX = 18 };

uint64_t monotonic_ms(void) {
    return uv_hrtime() / 1000000;
}

char *random_hex(char *text, size_t size) {
    uint8_t bytes[32];
    randombytes_buf(bytes, sizeof bytes);
    return sodium_bin2hex(text, size, bytes, MIN(size / 2, sizeof bytes));
}

static bool unreachable(const struct admin *admin, const char *cause, struct problem *problem) {
    if (*admin->settings->redis)
        return fail(problem, "cannot reach Redis at %s: %s. Check that it runs, and the URL in --redis",
                    admin->address.shown, cause);
    return fail(problem,
                "no cluster is running in %s (%s). Start one with `gatehold up`, or name one with --dir or --redis",
                admin->settings->dir, cause);
}

bool admin_open(struct admin *admin, const struct settings *settings, struct problem *problem) {
    *admin = (struct admin){.settings = settings};
    const struct redis_address *address = &admin->address;
    const struct timeval patience = {.tv_sec = CONNECT_TIMEOUT_S};
    struct socket_path path;
    if (!redis_address_parse(&admin->address, settings, problem)) return false;
    if (!address->path) {
        admin->redis = must(redisConnectWithTimeout(address->host, address->port, patience));
    } else if (socket_path_open(&path, address->path)) {
        admin->redis = must(redisConnectUnixWithTimeout(path.text, patience));
        socket_path_close(&path);
    } else {
        return unreachable(admin, strerror(errno), problem);
    }
    if (admin->redis->err) return unreachable(admin, admin->redis->errstr, problem);
    fcntl(admin->redis->fd, F_SETFD, FD_CLOEXEC);
    redisSetTimeout(admin->redis, (struct timeval){.tv_sec = REPLY_TIMEOUT_S});
    const char *user = address->user ? address->user : "default";
    return (!address->password || admin_done(admin_redis(admin, problem, "AUTH %s %s", user, address->password))) &&
           (!address->database || admin_done(admin_redis(admin, problem, "SELECT %u", address->database))) &&
           admin_done(admin_redis(admin, problem, "PING"));
}

void admin_close(struct admin *admin) {
    if (admin->redis) redisFree(admin->redis);
    admin->redis = NULL;
    redis_address_free(&admin->address);
}

bool admin_done(redisReply *reply) {
    if (!reply) return false;
    freeReplyObject(reply);
    return true;
}

static redisReply *checked(struct admin *admin, redisReply *reply, struct problem *problem) {
    if (reply && reply->type != REDIS_REPLY_ERROR) return reply;
    admin->redis_failed = true;
    if (reply)
        fail(problem, "Redis at %s refuses: %s", admin->address.shown, reply->str);
    else
        fail(problem, "Redis at %s does not answer: %s", admin->address.shown, admin->redis->errstr);
    admin_done(reply);
    return NULL;
}

redisReply *admin_redis(struct admin *admin, struct problem *problem, const char *format, ...) {
    va_list values;
    va_start(values, format);
    redisReply *reply = redisvCommand(admin->redis, format, values);
    va_end(values);
    return checked(admin, reply, problem);
}

redisReply *admin_next_reply(struct admin *admin, struct problem *problem) {
    void *reply = NULL;
    return checked(admin, redisGetReply(admin->redis, &reply) == REDIS_OK ? reply : NULL, problem);
}

static redisReply *exchange(struct admin *admin, const struct buffer *command) {
    void *reply = NULL;
    redisAppendFormattedCommand(admin->redis, (const char *)command->data, command->size);
    return redisGetReply(admin->redis, &reply) == REDIS_OK ? reply : NULL;
}

redisReply *admin_call(struct admin *admin, const char *function, struct arguments *arguments,
                       struct problem *problem) {
    struct buffer call = {0}, load = {0};
    store_format_call(&call, admin->address.scope, function, arguments);
    redisReply *reply = exchange(admin, &call);
    if (reply && reply->type == REDIS_REPLY_ERROR && strstr(reply->str, "Function not found")) {
        freeReplyObject(reply);
        store_format_load(&load);
        reply = exchange(admin, &load);
        if (reply && (reply->type != REDIS_REPLY_ERROR || strstr(reply->str, "exists"))) {
            freeReplyObject(reply);
            reply = exchange(admin, &call);
        }
    }
    buffer_free(&call);
    buffer_free(&load);
    reply = checked(admin, reply, problem);
    if (!answer_is(reply, "refused")) return reply;
    fail(problem, "%s", answer_text(reply, "message"));
    freeReplyObject(reply);
    return NULL;
}

void admin_record(struct admin *admin, const char *action, uint64_t dbid, const char *details) {
    struct arguments arguments = {0};
    struct problem unused; /* It has been done, and must not be reported as failed. */
    argument_text(&arguments, admin->by);
    argument_text(&arguments, action);
    argument_text(&arguments, "details");
    argument_text(&arguments, details);
    if (dbid) {
        argument_text(&arguments, "dbid");
        argument_number(&arguments, dbid);
    }
    admin_done(admin_call(admin, "record_action", &arguments, &unused));
}

static bool holds_a_name(const char *field) {
    static const char *const fields[] = {"name", "account", "map",        "host",    "version",
                                         "key",  "subject", "ban_reason", "likeness"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strcmp(field, fields[i]) == 0) return true;
    return false;
}

static json_t *field_value(const char *name, const redisReply *value) {
    if (!value->str) return value->type == REDIS_REPLY_INTEGER ? json_integer(value->integer) : json_null();
    size_t size = value->len;
    if (size && size <= DIGITS_MAX && strspn(value->str, "0123456789") == size && !holds_a_name(name))
        return json_integer((json_int_t)reply_number(value));
    json_t *text = json_stringn(value->str, size);
    if (text) return text;
    struct buffer escaped = {0}; /* JSON has no place for a path that is not UTF-8. */
    text_append_printable(&escaped, value->str);
    text = json_string((const char *)escaped.data);
    buffer_free(&escaped);
    return text;
}

json_t *admin_row(const redisReply *row) {
    json_t *object = json_object();
    for (size_t i = 0; i + 1 < row->elements; i += 2)
        json_object_set_new(object, row->element[i]->str, field_value(row->element[i]->str, row->element[i + 1]));
    return object;
}

json_t *admin_page_row(const redisReply *answer, size_t index) {
    const redisReply *rows = answer_field(answer, "rows"), *columns = answer_field(answer, "columns");
    if (!rows || index >= rows->elements) return NULL;
    const redisReply *row = rows->element[index];
    if (!columns) return admin_row(row);
    json_t *object = json_object();
    for (size_t i = 0; i < MIN(columns->elements, row->elements); i++)
        json_object_set_new_nocheck(object, columns->element[i]->str,
                                    field_value(columns->element[i]->str, row->element[i]));
    return object;
}

struct listed {
    uint64_t number;
    const char *text;
    json_t *row;
};

static int by_id(const void *first, const void *second) {
    const struct listed *a = first, *b = second;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number) : strverscmp(a->text, b->text);
}

/* A scan can give a row twice. */
static json_t *sorted_without_repeats(struct listed *rows, size_t count) {
    json_t *list = json_array();
    if (count) qsort(rows, count, sizeof *rows, by_id);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || by_id(&rows[i - 1], &rows[i]) != 0) json_array_append(list, rows[i].row);
    for (size_t i = 0; i < count; i++) json_decref(rows[i].row);
    return list;
}

json_t *admin_list(struct admin *admin, const char *function, const json_t *filter, struct problem *problem) {
    struct buffer rows = {0};
    uint64_t cursor = 0, limit = letter_number(filter, "limit") ? letter_number(filter, "limit") : SIZE_MAX;
    bool answered;
    do {
        struct arguments arguments = {0};
        argument_number(&arguments, cursor);
        if (filter) argument_json(&arguments, filter);
        redisReply *answer = admin_call(admin, function, &arguments, problem);
        json_t *row;
        for (size_t i = 0; rows.size / sizeof(struct listed) < limit && (row = admin_page_row(answer, i)); i++) {
            struct listed listed = {letter_number(row, "id"), letter_text(row, "id"), row};
            buffer_append(&rows, &listed, sizeof listed);
        }
        cursor = answer_number(answer, "cursor");
        answered = admin_done(answer);
    } while (cursor && rows.size / sizeof(struct listed) < limit);
    json_t *list = sorted_without_repeats((struct listed *)rows.data, rows.size / sizeof(struct listed));
    buffer_free(&rows);
    if (answered) return list;
    json_decref(list);
    return NULL;
}

static redisReply *send_letter(struct admin *admin, const char *to, json_t *letter, struct problem *problem) {
    struct arguments arguments = {0};
    argument_text(&arguments, to);
    argument_json(&arguments, letter);
    json_decref(letter);
    return admin_call(admin, "mail", &arguments, problem);
}

bool admin_mail(struct admin *admin, const char *to, json_t *letter, struct problem *problem) {
    return admin_done(send_letter(admin, to, letter, problem));
}

/* Waits up to a second for one more answer. */
static bool collect(struct admin *admin, const char *box, json_t *answers, struct problem *problem) {
    redisReply *reply = admin_redis(admin, problem, "BLPOP %sreply:%s 1", admin->settings->prefix, box);
    if (reply && reply->elements == 2)
        json_array_append_new(answers, json_loadb(reply->element[1]->str, reply->element[1]->len, 0, NULL));
    return admin_done(reply);
}

bool admin_post(struct admin *admin, struct posting *posting, json_t *letter, struct problem *problem) {
    char box[33];
    uint64_t deadline_ms = monotonic_ms() + posting->timeout_s * UINT64_C(1000);
    json_object_set_new(letter, "reply", json_string(random_hex(box, sizeof box)));
    redisReply *sent = send_letter(admin, posting->to, letter, problem);
    posting->receivers = answer_number(sent, "receivers");
    posting->answers = json_array();
    bool going = admin_done(sent);
    while (going && json_array_size(posting->answers) < posting->receivers && monotonic_ms() < deadline_ms)
        going = (!posting->meanwhile || posting->meanwhile(posting->context)) &&
                collect(admin, box, posting->answers, problem);
    return going;
}

bool posting_succeeded(const struct posting *posting, struct problem *problem) {
    size_t index;
    const json_t *answer;
    json_array_foreach (posting->answers, index, answer) {
        if (*letter_text(answer, "error"))
            return fail(problem, "%s: %s", letter_text(answer, "from"), letter_text(answer, "error"));
    }
    if (!posting->receivers) return fail(problem, "no \"%s\" process is listening. See `gatehold status`", posting->to);
    return json_array_size(posting->answers) >= posting->receivers ||
           fail(problem,
                "%zu of %zu \"%s\" processes did not answer in time, and may still do it. See `gatehold status`",
                posting->receivers - json_array_size(posting->answers), posting->receivers, posting->to);
}

json_t *admin_ask(struct admin *admin, const char *to, json_t *letter, unsigned timeout_s, struct problem *problem) {
    struct posting posting = {to, timeout_s};
    if (admin_post(admin, &posting, letter, problem) && posting_succeeded(&posting, problem)) return posting.answers;
    json_decref(posting.answers);
    return NULL;
}
