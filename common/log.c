#include "common/log.h"

#include "common/queue.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum { BACKLOG_BYTES = 256 << 10, MESSAGE_MAX = 2048 };

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static struct {
    enum log_level threshold;
    bool as_json, threaded;
    char name[32];
    struct queue lines;
    sem_t waiting; /* Posted once per line, and once more to end the writer. */
    pthread_t writer;
    uint64_t dropped;
} state = {.threshold = LOG_INFO, .name = "gatehold"};

static void *write_lines(void *unused UNUSED) {
    for (;;) {
        if (sem_wait(&state.waiting) != 0) continue;
        const struct queue_item *line = queue_peek(&state.lines);
        if (!line) return NULL;
        /* Not stderr's FILE: exit() would wait for its lock while this thread is stuck. */
        dprintf(fileno(stderr), "%.*s", (int)line->size, (const char *)line->body);
        queue_pop(&state.lines);
    }
}

void log_start(enum log_level threshold, bool as_json) {
    state.threshold = threshold;
    state.as_json = as_json;
    queue_init(&state.lines, BACKLOG_BYTES);
    sem_init(&state.waiting, 0, 0);
    state.threaded = pthread_create(&state.writer, NULL, write_lines, NULL) == 0;
}

void log_stop(void) {
    if (!state.threaded) return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    sem_post(&state.waiting);
    if (pthread_timedjoin_np(state.writer, NULL, &deadline) != 0) return;
    state.threaded = false;
    queue_free(&state.lines);
}

void log_name(const char *name) {
    snprintf(state.name, sizeof state.name, "%s", name);
}

static void format_line(struct buffer *line, enum log_level level, uint64_t session, const char *message) {
    struct timespec now;
    struct tm parts;
    char seconds[24], stamp[40];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(stamp, sizeof stamp, "%s.%03dZ", seconds, (int)(now.tv_nsec / 1000000));
    struct buffer safe = {0};
    text_append_printable(&safe, message);
    if (state.as_json) {
        json_t *object = json_pack("{ssssssss}", "time", stamp, "level", level_names[level], "process", state.name,
                                   "message", (char *)safe.data);
        if (session) json_object_set_new(object, "session", json_integer((json_int_t)session));
        char *text = must(json_dumps(object, JSON_COMPACT));
        buffer_printf(line, "%s\n", text);
        free(text);
        json_decref(object);
    } else {
        buffer_printf(line, "%s %-7s %s: ", stamp, level_names[level], state.name);
        if (session) buffer_printf(line, "session %" PRIu64 ": ", session);
        buffer_printf(line, "%s\n", (char *)safe.data);
    }
    buffer_free(&safe);
}

/* Takes over the line. */
static bool hand_over(struct buffer line) {
    bool taken = true;
    if (!state.threaded)
        fputs((char *)line.data, stderr);
    else if ((taken = queue_push(&state.lines, &(struct queue_item){.size = (uint32_t)line.size}, line.data)))
        sem_post(&state.waiting);
    buffer_free(&line);
    return taken;
}

static bool emit(enum log_level level, uint64_t session, const char *message) {
    struct buffer line = {0};
    format_line(&line, level, session, message);
    return hand_over(line);
}

void log_forward(const char *text) {
    struct buffer line = {0};
    buffer_printf(&line, "%s\n", text);
    state.dropped += !hand_over(line);
}

void log_session(enum log_level level, uint64_t session, const char *format, ...) {
    if (level < state.threshold) return;
    char message[MESSAGE_MAX];
    if (state.dropped) {
        snprintf(message, sizeof message, "%" PRIu64 " lines were dropped while the log was blocked", state.dropped);
        if (emit(LOG_WARNING, 0, message)) state.dropped = 0;
    }
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    state.dropped += !emit(level, session, message);
}
