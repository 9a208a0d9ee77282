#include "deploy/cli/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 4 };

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED, struct FTW *at UNUSED) {
    return remove(path);
}

/* Runs with every signal blocked, so what ends the command leaves it be. */
static _Noreturn void clear_up_after(int lifeline, const char *path) {
    bool has_closed = read(lifeline, &(char){0}, 1) == 0;
    _exit(has_closed ? nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) : EXIT_FAILURE);
}

bool workspace_open(struct workspace *workspace, const char *beside, struct problem *problem) {
    char *pattern = text_format("%s.XXXXXX", beside);
    int ends[2];
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    if (mkdtemp(pattern) && (workspace->path = realpath(pattern, NULL))) {
        if (pipe2(ends, O_CLOEXEC) != 0 || (workspace->janitor = fork()) < 0) abort();
        if (!workspace->janitor) {
            close(ends[1]);
            clear_up_after(ends[0], workspace->path);
        }
        close(ends[0]);
        workspace->lifeline = ends[1];
    } else {
        fail(problem, "cannot write beside %s: %s", beside, strerror(errno));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    free(pattern);
    return workspace->path;
}

void workspace_close(struct workspace *workspace) {
    if (!workspace->path) return;
    close(workspace->lifeline);
    waitpid(workspace->janitor, NULL, 0);
    free(workspace->path);
}
