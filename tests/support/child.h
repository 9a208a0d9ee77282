/* tests/support/child.h: a program that a test runs. It dies with the test, and inherits none of its GATEHOLD_
 * variables. BUILD_DIR and SOURCE_DIR are the two ends of the build. */
#pragma once
#include "common/base.h"

struct child {
    int pid;    /* 0 once it has ended and been seen to. */
    int status; /* The exit status, or 128 plus the signal. */
};

struct child_options {
    const char *const *argv;     /* Ends with NULL. The program is looked for on the PATH. */
    const char *const *settings; /* Such as "grace-s=1", passed in the environment. Ends with NULL; may be NULL. */
    const char *out, *err;       /* Files to append to. */
};

struct child child_start(const struct child_options *options);
bool child_has_ended(struct child *child);

/* Whether a sanitizer wrote any of this text. */
bool sanitizer_spoke(const char *text);

/* A figure in KiB from the process's status, such as "VmRSS" or its peak, "VmHWM". */
long child_memory_kib(const struct child *child, const char *name);
