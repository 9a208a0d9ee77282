/* tests/support/scratch.h: a test's own folder, ports and files. However the test ends, the folder is removed; if it
 * ends without scratch_close(), the end of every *.log in the folder is printed first. With KEEP_SCRATCH=1 in the
 * environment, a failed test's folder stays. */
#pragma once
#include "common/base.h"

struct scratch {
    char path[64];
    int janitor, janitor_pipe;
    struct kept *kept;
};

void scratch_open(struct scratch *scratch);
void scratch_close(struct scratch *scratch);

/* Text that lasts until the scratch is closed. */
const char *scratch_text(struct scratch *scratch, const char *format, ...) PRINTF_LIKE(2);

/* Writes a file, and the folders that lead to it. `name` is inside the scratch; the whole path is returned. */
const char *scratch_write(struct scratch *scratch, const char *name, const char *text);

/* A whole file, or "" if there is none. The caller frees it. */
char *file_text(const char *path);

/* A loopback port that is free, and that no other test will be given while this one runs. */
uint16_t free_port(void);
