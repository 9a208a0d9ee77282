/* deploy/supervisor/spawn.h: starts programs that cannot outlive this one, and that a terminal's Ctrl-C does not
 * reach, so that they can be stopped in order. */
#pragma once
#include "common/role.h"

#include <sys/types.h>

struct spawn {
    char *const *argv;  /* argv[0] is looked for in PATH. */
    const char *folder; /* NULL to stay in ours. */
    int output;         /* Takes both of its output streams. */
    int kept;           /* A descriptor that it holds open for as long as it lives; 0 for none. */
    uid_t user;         /* Whom root is to run it as; 0 for no change. */
    gid_t group;
};

/* The child's pid, or -1 and a problem. For the main thread, whose end ends the child. */
pid_t spawn(const struct spawn *plan, struct problem *problem);

/* Starts a private Redis on FOLDER/redis.sock; the plan needs no `argv`. A durable one syncs each write to its
 * append-only file before it answers; any other loads FOLDER/dump.rdb and stores nothing unasked. */
pid_t spawn_redis(struct spawn plan, bool durable, struct problem *problem);

/* The path of one of our programs, which lie side by side. The caller frees it. */
char *program_path(const char *name);
char *server_path(enum role role);
