/* tests/support/commands.c: the part of cluster.h that runs Redis commands and programs. */
#include "proto/buffer.h"
#include "tests/support/cluster.h"

#include <fcntl.h>

static redisReply *ask(struct cluster *cluster, const char *format, va_list values) {
    for (int tries = 0; tries < 2; tries++) { /* The connection that we have may be to a Redis that was killed. */
        if (!cluster->connection) {
            cluster->connection = redisConnectUnix(TEXT(cluster, "%s/redis.sock", cluster->dir));
            if (!cluster->connection->err) fcntl(cluster->connection->fd, F_SETFD, FD_CLOEXEC);
        }
        va_list copy;
        va_copy(copy, values);
        redisReply *reply = cluster->connection->err ? NULL : redisvCommand(cluster->connection, format, copy);
        va_end(copy);
        if (reply) return reply;
        redisFree(cluster->connection);
        cluster->connection = NULL;
    }
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): lists nest. */
static void append_lines(struct buffer *text, const redisReply *reply) {
    if (reply->type == REDIS_REPLY_INTEGER) buffer_printf(text, "%lld", reply->integer);
    if (reply->str) buffer_append(text, reply->str, reply->len);
    for (size_t i = 0; i < reply->elements; i++) {
        if (i) buffer_append(text, "\n", 1);
        append_lines(text, reply->element[i]);
    }
}

static const char *ask_for_text(struct cluster *cluster, const char *format, va_list values) {
    redisReply *reply = ask(cluster, format, values);
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        ck_abort_msg("%s: %s", format, reply ? reply->str : "Redis is away");
    struct buffer text = {0};
    append_lines(&text, reply);
    buffer_append(&text, "", 1);
    const char *kept = TEXT(cluster, "%s", (const char *)text.data);
    buffer_free(&text);
    freeReplyObject(reply);
    return kept;
}

redisReply *redis_reply(struct cluster *cluster, const char *format, ...) {
    va_list values;
    va_start(values, format);
    redisReply *reply = ask(cluster, format, values);
    va_end(values);
    return reply;
}

const char *redis_text(struct cluster *cluster, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *text = ask_for_text(cluster, format, values);
    va_end(values);
    return text;
}

long long redis_number(struct cluster *cluster, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *text = ask_for_text(cluster, format, values);
    va_end(values);
    return strtoll(text, NULL, 10);
}

struct command command_start(struct cluster *cluster, const char *const *argv) {
    unsigned number = ++cluster->commands_run;
    struct command command = {.cluster = cluster,
                              .out_path = TEXT(cluster, "%s/command.%u.out", cluster->dir, number),
                              .err_path = TEXT(cluster, "%s/command.%u.log", cluster->dir, number)};
    command.process = child_start(&(struct child_options){argv, .out = command.out_path, .err = command.err_path});
    return command;
}

static const char *keep_file(struct cluster *cluster, const char *path) {
    char *text = file_text(path);
    const char *kept = TEXT(cluster, "%s", text);
    free(text);
    return kept;
}

struct command command_finish(struct command command) {
    while (!child_has_ended(&command.process)) cluster_pump(command.cluster);
    command.status = command.process.status;
    command.out = keep_file(command.cluster, command.out_path);
    command.err = keep_file(command.cluster, command.err_path);
    ck_assert_msg(!sanitizer_spoke(command.err), "a sanitizer spoke in %s", command.err_path);
    return command;
}
