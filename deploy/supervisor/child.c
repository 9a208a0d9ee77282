#include "deploy/supervisor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_BYTES_MAX = 64 << 20, SAID_MAX = 16 << 10, READ_BYTES = 64 << 10, STAMP_SIZE = 24 };

const char *kind_name(int kind) {
    return kind == KIND_REDIS ? "redis" : kind == KIND_ADMIN ? "admin" : role_name((enum role)kind);
}

static bool reopen(struct logbook *logbook) {
    logbook->file = open(logbook->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    logbook->size = lseek(logbook->file, 0, SEEK_END);
    return logbook->file >= 0;
}

bool logbook_open(struct logbook *logbook, const char *folder, int kind, struct problem *problem) {
    char *logs = text_format("%s/logs", folder);
    mkdir(logs, S_IRWXU);
    logbook->path = text_format("%s/%s.log", logs, kind_name(kind));
    free(logs);
    return reopen(logbook) || fail(problem, "cannot write %s: %s", logbook->path, strerror(errno));
}

void logbook_close(struct logbook *logbook) {
    if (logbook->path && logbook->file >= 0) close(logbook->file);
    free(logbook->path);
}

static void logbook_write(struct logbook *logbook, const uint8_t *lines, size_t size) {
    if (logbook->size > LOG_BYTES_MAX) {
        char *older = text_format("%s.1", logbook->path);
        rename(logbook->path, older);
        free(older);
        close(logbook->file);
        reopen(logbook);
    }
    ssize_t written = write(logbook->file, lines, size); /* A full disk loses lines, and stops nothing. */
    logbook->size += MAX(written, 0);
}

static bool has_at(const char *line, size_t size, size_t at, const char *text) {
    return size >= at + strlen(text) && memcmp(line + at, text, strlen(text)) == 0;
}

/* Whatever is not plainly routine is worth showing, such as the report of a crash. */
static bool is_routine(const struct child *child, const char *line, size_t size) {
    if (child->kind == KIND_REDIS) return memmem(line, size, " * ", 3);
    const size_t json_level_at = strlen("{\"time\":\"\",") + STAMP_SIZE;
    return has_at(line, size, STAMP_SIZE, " info ") || has_at(line, size, STAMP_SIZE, " debug ") ||
           has_at(line, size, json_level_at, "\"level\":\"info\"") ||
           has_at(line, size, json_level_at, "\"level\":\"debug\"");
}

static void take_lines(struct child *child) {
    struct buffer *text = &child->unfinished_line;
    size_t taken = 0, said_before = child->said.size;
    for (const uint8_t *end; taken < text->size && (end = memchr(text->data + taken, '\n', text->size - taken));) {
        size_t size = (size_t)(end - text->data) + 1 - taken;
        if (is_routine(child, (const char *)text->data + taken, size))
            child->has_greeted = true;
        else
            buffer_append(&child->said, text->data + taken, size);
        taken += size;
    }
    if (!taken) return;
    logbook_write(child->logbook, text->data, taken);
    buffer_consume(text, taken);
    if (child->said.size > said_before) child->spoke(child);
    if (child->said.size > SAID_MAX) buffer_consume(&child->said, child->said.size - SAID_MAX);
}

/* As read(). */
static ssize_t read_output(struct child *child) {
    struct buffer *text = &child->unfinished_line;
    int fd = -1;
    uv_fileno((uv_handle_t *)child->output, &fd);
    ssize_t size = read(fd, buffer_reserve(text, READ_BYTES), READ_BYTES);
    text->size += (size_t)MAX(size, 0);
    bool is_cut = text->size && text->data[text->size - 1] != '\n';
    if (is_cut && (size == 0 || text->size > 2 * READ_BYTES)) buffer_append(text, "\n", 1);
    take_lines(child);
    return size;
}

static void on_output(uv_poll_t *poll, int status UNUSED, int events UNUSED) {
    if (read_output(poll->data) == 0) uv_poll_stop(poll);
}

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

bool child_start(struct child *child, uv_loop_t *loop, const char *folder, int kept, struct problem *problem) {
    int ends[2];
    pid_t pid;
    if (pipe2(ends, O_CLOEXEC) != 0) return fail(problem, "cannot make a pipe: %s", strerror(errno));
    if (child->kind == KIND_REDIS) {
        pid = spawn_redis((struct spawn){NULL, folder, ends[1], kept}, true, problem);
    } else if (child->kind == KIND_ADMIN) {
        char *program = program_path("gatehold"), *flag = text_format("--socket=%d", kept);
        pid =
            spawn(&(struct spawn){(char *[]){program, "admin", flag, NULL}, .output = ends[1], .kept = kept}, problem);
        free(program);
        free(flag);
    } else {
        char *program = server_path((enum role)child->kind);
        pid = spawn(&(struct spawn){.argv = (char *[]){program, NULL}, .output = ends[1]}, problem);
        free(program);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    child->pid = pid;
    child->has_greeted = false;
    child->output = NEW(uv_poll_t);
    uv_poll_init(loop, child->output, ends[0]);
    child->output->data = child;
    uv_poll_start(child->output, UV_READABLE, on_output);
    return true;
}

bool child_reap(struct child *child, int *status) {
    int fd = -1;
    if (!child->pid || waitpid(child->pid, status, WNOHANG) != child->pid) return false;
    while (read_output(child) > 0) {
    }
    uv_fileno((uv_handle_t *)child->output, &fd);
    uv_close((uv_handle_t *)child->output, free_handle);
    close(fd);
    child->pid = 0;
    return true;
}

void child_free(struct child *child) {
    buffer_free(&child->unfinished_line);
    buffer_free(&child->said);
    json_decref(child->letter);
    free(child);
}
