/* deploy/cli/workspace.h: a private folder that goes when the command ends, however it ends. One that a backup left
 * behind would hold a copy of every account. */
#pragma once
#include "common/base.h"

#include <sys/types.h>

struct workspace {
    char *path; /* Absolute; NULL unless it is open. */
    pid_t janitor;
    int lifeline; /* The janitor removes the folder when this closes. */
};

/* Its name starts with `beside`. This forks, so there must be no other thread. */
bool workspace_open(struct workspace *workspace, const char *beside, struct problem *problem);

/* Returns when the folder has gone. */
void workspace_close(struct workspace *workspace);
