/* deploy/supervisor/announce.h: what `up` tells the person who started it. Scripts wait for the word "ready". */
#pragma once
#include "deploy/admin/port/door.h"
#include "proto/buffer.h"

void announce_ready(const struct settings *settings, const struct door *door);

/* Passes a child's lines on to the log, and empties `lines`. Before the cluster is ready, "already" is left out. */
void announce_lines(struct buffer *lines, bool is_ready);

/* How a process ended, from its wait status. */
struct ending {
    char text[64];
};
struct ending ending_of(int status);
