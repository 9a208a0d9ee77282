#include "deploy/supervisor/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs between fork and exec, with every signal blocked. Returns only if it fails. */
static void become(const struct spawn *plan, pid_t parent) {
    sigset_t none;
    if (plan->folder && chdir(plan->folder) != 0) return;
    if (plan->user && (setgroups(0, NULL) != 0 || setgid(plan->group) != 0 || setuid(plan->user) != 0)) return;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return;
    setsid();
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(nothing, STDIN_FILENO) < 0 || dup2(plan->output, STDOUT_FILENO) < 0 ||
        dup2(plan->output, STDERR_FILENO) < 0)
        return;
    if (plan->kept) fcntl(plan->kept, F_SETFD, 0);
    for (int number = 1; number < SIGSYS; number++) signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(plan->argv[0], plan->argv);
}

pid_t spawn(const struct spawn *plan, struct problem *problem) {
    int report[2], cause = 0; /* A successful exec closes it unwritten. */
    sigset_t all, before;
    pid_t parent = getpid(), pid = -1;
    if (pipe2(report, O_CLOEXEC) != 0) {
        cause = errno;
    } else {
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        if ((pid = fork()) == 0) {
            become(plan, parent);
            cause = errno;
            _exit(write(report[1], &cause, sizeof cause) < 0 ? 126 : 127);
        }
        if (pid < 0) cause = errno;
        close(report[1]);
        if (pid > 0 && read(report[0], &cause, sizeof cause) > 0) waitpid(pid, NULL, 0);
        close(report[0]);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    if (!cause) return pid;
    fail(problem, "cannot run %s: %s", plan->argv[0], strerror(cause));
    return -1;
}

pid_t spawn_redis(struct spawn plan, bool durable, struct problem *problem) {
    /* Its paths are relative, so the folder's may be of any length. */
    /* clang-format off */
    char *const argv[] = {"redis-server",
        "--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "600",
        "--appendonly", durable ? "yes" : "no", "--appendfsync", "always", "--no-appendfsync-on-rewrite", "no",
        "--hz", "4", /* Its own housekeeping would be a fifth of an idle cluster's CPU. */
        "--save", "", "--maxmemory-policy", "noeviction", "--repl-diskless-sync-delay", "0",
        "--proto-max-bulk-len", "64gb", "--client-query-buffer-limit", "64gb", /* A restore sends the ledger whole. */
        NULL};
    /* clang-format on */
    plan.argv = argv;
    return spawn(&plan, problem);
}

char *program_path(const char *name) {
    char self[PATH_MAX] = "";
    /* If this program has been replaced on disk, only the name's end says so. */
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) return must(strdup(name));
    return text_format("%s/%s", dirname(self), name);
}

char *server_path(enum role role) {
    char name[32];
    snprintf(name, sizeof name, "gatehold-%s", role_name(role));
    return program_path(name);
}
