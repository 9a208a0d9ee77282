/* deploy/supervisor/child.h: one program that `up` keeps running, and its output.
 *
 * Every line goes to DIR/logs/NAME.log, which is moved to NAME.log.1 when it is large. Warnings and errors are also
 * held in `said`, until the supervisor shows them or gives them as the reason for a failure. */
#pragma once
#include "common/settings.h"
#include "deploy/supervisor/spawn.h"
#include "proto/buffer.h"

#include <jansson.h>
#include <uv.h>

/* The servers' roles, and two more. */
enum { KIND_REDIS = ROLE_COUNT, KIND_ADMIN, KIND_COUNT };

struct logbook {
    char *path;
    int file;
    off_t size;
};

struct child {
    struct child *prev, *next;
    int kind;
    struct logbook *logbook;
    void (*spoke)(struct child *child); /* `said` has grown. */
    void *owner;

    pid_t pid; /* 0 between runs. */
    uv_poll_t *output;
    struct buffer unfinished_line, said;
    bool has_greeted; /* This run has logged something routine. */

    /* The supervisor's: */
    struct process_id id; /* The kind's name, until the cluster has given it a number. */
    bool ready, retiring;
    uint64_t started_ms, restart_at_ms, kill_at_ms;
    uint32_t quick_deaths;
    json_t *letter; /* To be answered when it is ready or, if it is retiring, has gone. */
};

const char *kind_name(int kind);

bool logbook_open(struct logbook *logbook, const char *folder, int kind, struct problem *problem);
void logbook_close(struct logbook *logbook);

/* `kept` is what the child inherits: for a Redis the claim on `folder`, and for the admin process its socket. */
bool child_start(struct child *child, uv_loop_t *loop, const char *folder, int kept, struct problem *problem);

/* If it has ended: reads the last of its output, gives its wait status and sets `pid` to 0. */
bool child_reap(struct child *child, int *status);

void child_free(struct child *child);
