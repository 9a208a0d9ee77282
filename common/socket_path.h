/* common/socket_path.h: a Unix socket's address holds 107 bytes, so sockets are reached through their open folder. */
#pragma once
#include "common/base.h"

struct socket_path {
    int folder;
    char text[108]; /* Good in this process, until it is closed. */
};

/* False, with errno set, if the folder cannot be opened. */
bool socket_path_open(struct socket_path *short_path, const char *path);
void socket_path_close(struct socket_path *short_path);
