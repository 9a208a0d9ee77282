#include "common/redis.h"

#include "common/log.h"
#include "common/socket_path.h"

#include <errno.h>
#include <fcntl.h>
#include <hiredis/async.h>
#include <utlist.h>

enum { UPKEEP_MS = 100, PATIENCE_ROUNDS = 100 };

struct call {
    struct call *prev, *next;
    struct buffer command;
    store_answered *answered;
    void *context;
    uint64_t key, began_ns;
    bool sent;
};

/* Our own adapter: the one in hiredis 0.14 ignores poll errors, and then waits for ever. */
struct watcher {
    uv_poll_t poll;
    redisAsyncContext *connection; /* NULL once hiredis has let go. */
    int events;
};

struct redis {
    struct store store;
    struct redis_options options;
    uv_timer_t upkeep; /* Runs only while something is unfinished. */
    uv_getaddrinfo_t lookup;
    redisAsyncContext *connection;
    struct socket_path path; /* Stays open: hiredis 1 connects to it again, to learn how the first try went. */
    struct call *calls;
    unsigned rounds_unanswered;
    bool looking_up, ready, must_reconnect, has_unsent, outage_logged, closing, timer_closed;
};

static void on_poll(uv_poll_t *poll, int status, int events) {
    struct watcher *watcher = poll->data;
    if (status < 0) {
        events = watcher->events | UV_READABLE;
        watcher->events = 0; /* libuv has stopped the poll. */
    }
    if (watcher->connection && (events & UV_READABLE)) redisAsyncHandleRead(watcher->connection);
    if (watcher->connection && (events & UV_WRITABLE)) redisAsyncHandleWrite(watcher->connection);
}

static void watch(struct watcher *watcher, int added, int removed) {
    int events = (watcher->events | added) & ~removed;
    if (events != watcher->events) uv_poll_start(&watcher->poll, watcher->events = events, on_poll);
}

static void add_read(void *watcher) {
    watch(watcher, UV_READABLE, 0);
}

static void delete_read(void *watcher) {
    watch(watcher, 0, UV_READABLE);
}

static void add_write(void *watcher) {
    watch(watcher, UV_WRITABLE, 0);
}

static void delete_write(void *watcher) {
    watch(watcher, 0, UV_WRITABLE);
}

static void free_watcher(uv_handle_t *poll) {
    free(poll->data);
}

static void on_upkeep(uv_timer_t *timer);

static void start_upkeep(struct redis *redis) {
    if (!redis->closing && !uv_is_active((uv_handle_t *)&redis->upkeep))
        uv_timer_start(&redis->upkeep, on_upkeep, UPKEEP_MS, UPKEEP_MS);
}

static void log_outage(struct redis *redis, const char *cause) {
    if (!redis->options.quiet && !redis->outage_logged && !redis->closing)
        log_warning("waiting for Redis at %s: %s", redis->options.address->shown, cause);
    redis->outage_logged = true;
}

/* hiredis calls this however a connection ends. */
static void on_connection_gone(void *context) {
    struct watcher *watcher = context;
    struct redis *redis = watcher->connection->data;
    if (watcher->connection->err) log_outage(redis, watcher->connection->errstr);
    watcher->connection = redis->connection = NULL;
    uv_close((uv_handle_t *)&watcher->poll, free_watcher);
    redis->ready = redis->must_reconnect = false;
    start_upkeep(redis);
}

static bool starts_with_any(const char *text, const char *const *starts) {
    for (; *starts; starts++)
        if (strncmp(text, *starts, strlen(*starts)) == 0) return true;
    return false;
}

static void free_call(struct redis *redis, struct call *call) {
    DL_DELETE(redis->calls, call);
    redis->store.waiting--;
    buffer_free(&call->command);
    free(call);
}

static void on_answer(redisAsyncContext *connection, void *answer, void *context) {
    static const char *const passing[] = {"OOM", "BUSY", "LOADING", "MISCONF", "NOREPLICAS", NULL};
    static const char *const need_new_connection[] = {"READONLY", "MASTERDOWN", "ERR Function not found", NULL};
    struct redis *redis = connection->data;
    struct call *call = context;
    const redisReply *reply = answer;
    const char *error = reply && reply->type == REDIS_REPLY_ERROR ? reply->str : "";
    redis->rounds_unanswered = 0;
    redis->must_reconnect |= starts_with_any(error, need_new_connection);
    if (!reply || starts_with_any(error, passing) || starts_with_any(error, need_new_connection)) {
        if (reply) log_outage(redis, error);
        call->sent = false;
        redis->has_unsent = true;
        return;
    }
    if (*error) log_error("Redis refused a call: %s", error);
    if (redis->outage_logged && !redis->has_unsent) {
        if (!redis->options.quiet) log_info("Redis is back");
        redis->outage_logged = false;
    }
    redis->store.answer_took_us = (uv_hrtime() - call->began_ns) / 1000;
    if (call->answered && !redis->closing) call->answered(call->context, call->key, reply);
    free_call(redis, call);
}

static void send_call(struct redis *redis, struct call *call) {
    call->sent = redis->ready && redisAsyncFormattedCommand(redis->connection, on_answer, call,
                                                            (char *)call->command.data, call->command.size) == REDIS_OK;
    redis->has_unsent |= !call->sent;
}

static void send_unsent(struct redis *redis) {
    struct call *call;
    redis->has_unsent = false;
    DL_FOREACH (redis->calls, call) {
        if (!call->sent) send_call(redis, call);
    }
}

static void call_function(struct store *store, const char *function, struct arguments *arguments,
                          store_answered *answered, void *context, uint64_t key) {
    struct redis *redis = CONTAINER_OF(store, struct redis, store);
    struct call *call = NEW(struct call);
    *call = (struct call){.answered = answered, .context = context, .key = key, .began_ns = uv_hrtime()};
    store_format_call(&call->command, redis->options.address->scope, function, arguments);
    DL_APPEND(redis->calls, call);
    store->waiting++;
    send_call(redis, call);
    start_upkeep(redis);
}

static void refuse(struct redis *redis, const struct problem *problem) {
    if (redis->must_reconnect) return;
    redis->must_reconnect = true;
    if (redis->options.refused) redis->options.refused(redis->options.context, problem->text);
    log_outage(redis, problem->text);
}

static void on_admission(redisAsyncContext *connection, void *answer, void *context UNUSED) {
    const redisReply *reply = answer;
    struct problem problem;
    if (!reply || reply->type != REDIS_REPLY_ERROR) return;
    fail(&problem, "Redis does not let us in: %s", reply->str);
    refuse(connection->data, &problem);
}

static bool is_durable(const redisReply *settings, struct problem *problem) {
    static const char *const needed[][2] = {{"appendonly", "yes"},
                                            {"appendfsync", "always"},
                                            {"no-appendfsync-on-rewrite", "no"},
                                            {"maxmemory-policy", "noeviction"}};
    if (settings->type == REDIS_REPLY_ERROR)
        return fail(problem,
                    "cannot check that Redis keeps what it confirms (%s). Allow CONFIG GET, or pass "
                    "--accept-data-loss",
                    settings->str);
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        const char *value = answer_text(settings, needed[i][0]);
        if (strcmp(value, needed[i][1]) != 0)
            return fail(problem,
                        "Redis has \"%s %s\", which could lose a confirmed write. Set \"%s %s\", or pass "
                        "--accept-data-loss",
                        needed[i][0], value, needed[i][0], needed[i][1]);
    }
    return true;
}

static void on_settings(redisAsyncContext *connection, void *answer, void *context UNUSED) {
    const redisReply *reply = answer;
    struct problem problem;
    if (!reply || (reply->type == REDIS_REPLY_ERROR && strncmp(reply->str, "BUSY", 4) == 0)) {
        ((struct redis *)connection->data)->must_reconnect = true;
    } else if (strncmp(reply->str ? reply->str : "", "NOAUTH", 6) == 0) {
        on_admission(connection, answer, NULL);
    } else if (!is_durable(reply, &problem)) {
        refuse(connection->data, &problem);
    }
}

static void on_pong(redisAsyncContext *connection, void *answer, void *context UNUSED) {
    struct redis *redis = connection->data;
    const redisReply *reply = answer;
    if (!reply || redis->must_reconnect) return;
    if (reply->type == REDIS_REPLY_ERROR) {
        log_outage(redis, reply->str);
        redis->must_reconnect = true;
        return;
    }
    redis->ready = true;
    redis->rounds_unanswered = 0;
    send_unsent(redis);
    if (redis->options.connected) redis->options.connected(redis->options.context);
}

static void greet(struct redis *redis) {
    const struct redis_address *address = redis->options.address;
    redisAsyncContext *connection = redis->connection;
    if (address->password)
        redisAsyncCommand(connection, on_admission, NULL, "AUTH %s %s", address->user ? address->user : "default",
                          address->password);
    if (address->database) redisAsyncCommand(connection, on_admission, NULL, "SELECT %u", address->database);
    if (redis->options.must_be_durable)
        redisAsyncCommand(connection, on_settings, NULL,
                          "CONFIG GET appendonly appendfsync no-appendfsync-on-rewrite maxmemory-policy");
    if (!redis->options.message) {
        /* Its answer does not matter: the library is mostly there already, and a call will tell if it is not. */
        struct buffer load = {0};
        store_format_load(&load);
        redisAsyncFormattedCommand(connection, NULL, NULL, (char *)load.data, load.size);
        buffer_free(&load);
    }
    redisAsyncCommand(connection, on_pong, NULL, "PING");
}

static void adopt(struct redis *redis, redisAsyncContext *connection) {
    if (((redisAsyncContext *)must(connection))->err) {
        log_outage(redis, connection->errstr);
        redisAsyncFree(connection);
        return;
    }
    struct watcher *watcher = NEW(struct watcher);
    fcntl(connection->c.fd, F_SETFD, FD_CLOEXEC);
    if (!redis->options.address->path) redisEnableKeepAlive(&connection->c);
    uv_poll_init(redis->upkeep.loop, &watcher->poll, connection->c.fd);
    watcher->poll.data = watcher;
    watcher->connection = redis->connection = connection;
    connection->data = redis;
    connection->ev.data = watcher;
    connection->ev.addRead = add_read;
    connection->ev.delRead = delete_read;
    connection->ev.addWrite = add_write;
    connection->ev.delWrite = delete_write;
    connection->ev.cleanup = on_connection_gone;
    redis->rounds_unanswered = 0;
    greet(redis);
}

static void free_when_idle(struct redis *redis) {
    if (redis->timer_closed && !redis->looking_up) free(redis);
}

static void on_lookup(uv_getaddrinfo_t *lookup, int status, struct addrinfo *found) {
    struct redis *redis = lookup->data;
    char host[INET6_ADDRSTRLEN];
    redis->looking_up = false;
    if (status < 0) log_outage(redis, uv_strerror(status));
    const struct addrinfo *chosen = preferred_address(found);
    if (chosen && !redis->closing && uv_ip_name(chosen->ai_addr, host, sizeof host) == 0)
        adopt(redis, redisAsyncConnect(host, redis->options.address->port));
    uv_freeaddrinfo(found);
    free_when_idle(redis);
}

static void connect_now(struct redis *redis) {
    const struct redis_address *address = redis->options.address;
    socket_path_close(&redis->path);
    if (!address->path) {
        redis->looking_up = uv_getaddrinfo(redis->upkeep.loop, &redis->lookup, on_lookup, address->host, NULL,
                                           &(struct addrinfo){.ai_socktype = SOCK_STREAM}) == 0;
    } else if (socket_path_open(&redis->path, address->path)) {
        adopt(redis, redisAsyncConnectUnix(redis->path.text));
    } else {
        log_outage(redis, strerror(errno));
    }
}

static void on_upkeep(uv_timer_t *timer) {
    struct redis *redis = timer->data;
    if (redis->connection && ++redis->rounds_unanswered > PATIENCE_ROUNDS) {
        log_outage(redis, "it does not answer");
        redis->must_reconnect = true;
    }
    if (redis->connection && redis->must_reconnect) redisAsyncFree(redis->connection);
    if (!redis->connection && !redis->looking_up) connect_now(redis);
    if (redis->ready && redis->has_unsent) send_unsent(redis);
    if (redis->ready && !redis->calls) uv_timer_stop(timer);
}

struct redis *redis_open(uv_loop_t *loop, const struct redis_options *options) {
    struct redis *redis = NEW(struct redis);
    *redis = (struct redis){.store.call = call_function, .options = *options};
    uv_timer_init(loop, &redis->upkeep);
    redis->upkeep.data = redis->lookup.data = redis;
    uv_timer_start(&redis->upkeep, on_upkeep, 0, UPKEEP_MS);
    return redis;
}

struct store *redis_store(struct redis *redis) {
    return &redis->store;
}

bool redis_is_connected(const struct redis *redis) {
    return redis->ready;
}

static void on_message(redisAsyncContext *connection, void *answer, void *context UNUSED) {
    struct redis *redis = connection->data;
    const redisReply *reply = answer;
    if (reply && !redis->closing && reply->elements == 3 && reply->element[2]->type == REDIS_REPLY_STRING)
        redis->options.message(redis->options.context, reply->element[2]->str, reply->element[2]->len);
}

void redis_subscribe(struct redis *redis, const char *name) {
    if (redis->ready)
        redisAsyncCommand(redis->connection, on_message, NULL, "SUBSCRIBE %s%s", redis->options.address->channels,
                          name);
}

static void on_timer_closed(uv_handle_t *timer) {
    struct redis *redis = timer->data;
    while (redis->calls) free_call(redis, redis->calls);
    socket_path_close(&redis->path);
    redis->timer_closed = true;
    free_when_idle(redis);
}

void redis_close(struct redis *redis) {
    redis->closing = true;
    if (redis->connection) redisAsyncFree(redis->connection);
    uv_close((uv_handle_t *)&redis->upkeep, on_timer_closed);
}
