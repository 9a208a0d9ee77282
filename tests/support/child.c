#include "tests/support/child.h"

#include <check.h>
#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void replace_settings(const char *const *settings) {
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "GATEHOLD_", strlen("GATEHOLD_")) != 0) *kept++ = *entry;
    *kept = NULL;
    for (; settings && *settings; settings++) {
        char *variable = text_format("GATEHOLD_%s", *settings);
        for (char *at = variable; *at && *at != '='; at++) *at = (char)(*at == '-' ? '_' : toupper(*at));
        putenv(variable);
    }
}

static void redirect(int fd, const char *path, int flags) {
    int file = open(path, flags | O_CLOEXEC, 0600);
    if (file < 0 || dup2(file, fd) < 0) _exit(126);
}

struct child child_start(const struct child_options *options) {
    /* Until it has run its program, the child has Check's handlers, which pass a signal on to the whole test. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int parent = getpid(), pid = fork();
    if (!pid) {
        signal(SIGINT, SIG_DFL);
        signal(SIGTERM, SIG_DFL);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pid) {
        ck_assert_int_gt(pid, 0);
        return (struct child){.pid = pid};
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(126);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, options->out, O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, options->err, O_WRONLY | O_CREAT | O_APPEND);
    replace_settings(options->settings);
    execvp(options->argv[0], (char *const *)options->argv);
    perror(options->argv[0]);
    _exit(127);
}

bool child_has_ended(struct child *child) {
    int status;
    if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid)
        *child = (struct child){.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
    return !child->pid;
}

bool sanitizer_spoke(const char *text) {
    return strstr(text, "Sanitizer") || strstr(text, ": runtime error: ");
}

long child_memory_kib(const struct child *child, const char *name) {
    char *path = text_format("/proc/%d/status", child->pid), line[256];
    FILE *status = must(fopen(path, "re"));
    long kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, name, strlen(name)) == 0) kib = strtol(line + strlen(name) + 1, NULL, 10);
    fclose(status);
    free(path);
    return kib;
}
