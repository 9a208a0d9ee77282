#include "tests/support/scratch.h"

#include "proto/buffer.h"

#include <arpa/inet.h>
#include <check.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* The ports lie below those that the kernel gives to outgoing connections. */
enum { LOG_TAIL = 6000, FIRST_PORT = 20000, PORT_COUNT = 12000, REMOVAL_TRIES = 50 };

struct kept {
    struct kept *next;
    char *text;
};

char *file_text(const char *path) {
    struct buffer text = {0};
    FILE *file = fopen(path, "re");
    while (file && !feof(file) && !ferror(file)) text.size += fread(buffer_reserve(&text, BUFSIZ), 1, BUFSIZ, file);
    if (file) fclose(file);
    buffer_append(&text, "", 1);
    return (char *)text.data;
}

static void print_logs(const char *folder) {
    glob_t logs = {0};
    char *pattern = text_format("%s/{,*/,*/logs/}*.log", folder);
    glob(pattern, GLOB_BRACE, NULL, &logs);
    for (size_t i = 0; i < logs.gl_pathc; i++) {
        char *text = file_text(logs.gl_pathv[i]);
        size_t size = strlen(text);
        if (size) dprintf(STDERR_FILENO, "---- %s\n%s", logs.gl_pathv[i], text + size - MIN(size, (size_t)LOG_TAIL));
        free(text);
    }
    globfree(&logs);
    free(pattern);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED, struct FTW *at UNUSED) {
    return remove(path);
}

/* A failed check ends the test with _exit(), so the tidying is left to a process that waits for just that. */
static _Noreturn void be_janitor(const char *folder, int from_test) {
    dup2(from_test, STDIN_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, 0);
    char passed;
    if (read(STDIN_FILENO, &passed, 1) != 1) {
        print_logs(folder);
        if (getenv("KEEP_SCRATCH")) _exit(0);
    }
    /* Processes that are dying with the test may still add a file. */
    for (int i = 0; i < REMOVAL_TRIES && nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0; i++) usleep(20000);
    _exit(0);
}

void scratch_open(struct scratch *scratch) {
    *scratch = (struct scratch){.path = "/tmp/gatehold-test-XXXXXX"};
    int ends[2];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ck_assert(mkdtemp(scratch->path) && pipe2(ends, O_CLOEXEC) == 0);
    scratch->janitor = fork();
    ck_assert_int_ge(scratch->janitor, 0);
    if (!scratch->janitor) be_janitor(scratch->path, ends[0]);
    setpgid(scratch->janitor, scratch->janitor); /* Check kills the test's whole group. */
    close(ends[0]);
    scratch->janitor_pipe = ends[1];
}

void scratch_close(struct scratch *scratch) {
    ck_assert_int_eq(write(scratch->janitor_pipe, "", 1), 1);
    close(scratch->janitor_pipe);
    waitpid(scratch->janitor, NULL, 0);
    for (struct kept *kept; (kept = scratch->kept); free(kept)) {
        scratch->kept = kept->next;
        free(kept->text);
    }
}

const char *scratch_text(struct scratch *scratch, const char *format, ...) {
    struct kept *kept = NEW(struct kept);
    va_list values;
    va_start(values, format);
    if (vasprintf(&kept->text, format, values) < 0) abort();
    va_end(values);
    kept->next = scratch->kept;
    scratch->kept = kept;
    return kept->text;
}

const char *scratch_write(struct scratch *scratch, const char *name, const char *text) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        mkdir(scratch_text(scratch, "%s/%.*s", scratch->path, (int)(slash - name), name), 0700);
    const char *path = scratch_text(scratch, "%s/%s", scratch->path, name);
    FILE *file = fopen(path, "we");
    ck_assert_msg(file, "cannot write %s", path);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

static bool is_free(uint16_t port) {
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool bound = bind(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return bound;
}

/* Gateways share a port gladly, so two tests must never pick the same. An abstract socket is a lock that dies with
 * its process. */
uint16_t free_port(void) {
    int lock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    for (unsigned i = 0; i < PORT_COUNT; i++) {
        uint16_t port = (uint16_t)(FIRST_PORT + ((unsigned)getpid() * 37 + i) % PORT_COUNT);
        struct sockaddr_un name = {AF_UNIX};
        snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "gatehold-test-port-%u", port);
        if (bind(lock, (const struct sockaddr *)&name, sizeof name) < 0) continue;
        if (is_free(port)) return port;
        close(lock);
        lock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    }
    ck_abort_msg("no port is free");
    return 0;
}
