#include "common/socket_path.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool socket_path_open(struct socket_path *short_path, const char *path) {
    const char *slash = strrchr(path, '/');
    char *copy = must(strdup(path));
    *short_path = (struct socket_path){.folder = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC)};
    free(copy);
    if (short_path->folder < 0) return false;
    snprintf(short_path->text, sizeof short_path->text, "/proc/self/fd/%d/%s", short_path->folder,
             slash ? slash + 1 : path);
    return true;
}

void socket_path_close(struct socket_path *short_path) {
    if (short_path->text[0]) close(short_path->folder);
    short_path->text[0] = 0;
}
