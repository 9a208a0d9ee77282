/* Loading from the disk. Only regular files are opened: a pipe or a device could wait, or go on, for ever. */
#include "world/map/tiled.h"

#include "world/map/tiled/document.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIMILAR_NAME_EDITS = 3 };

/* A map made on Windows or macOS may spell a file's name in a way that only those systems accept. */
static bool fail_as_missing(const char *path, struct problem *problem) {
    const char *slash = strrchr(path, '/');
    char *folder = must(slash ? strndup(path, slash - path + 1) : strdup("."));
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    struct nearest nearest = {.wrong = slash ? slash + 1 : path};
    for (int i = 0; i < count; i++)
        if (entries[i]->d_name[0] != '.') nearest_offer(&nearest, entries[i]->d_name);
    if (count < 0)
        fail(problem, "there is no such folder");
    else if (nearest.best && nearest.distance <= SIMILAR_NAME_EDITS && strcmp(nearest.best, nearest.wrong) != 0)
        fail(problem, "there is no such file; did you mean \"%s\"?", nearest.best);
    else
        fail(problem, "there is no such file");
    for (int i = 0; i < count; i++) free(entries[i]);
    free((void *)entries);
    free(folder);
    return false;
}

static bool read_file(void *context UNUSED, const char *path, size_t size_max, struct buffer *text,
                      struct problem *problem) {
    struct stat status;
    if (stat(path, &status))
        return errno == ENOENT ? fail_as_missing(path, problem) : fail(problem, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode)) return fail(problem, "it is not a regular file");
    size_t size = status.st_size;
    if (size > size_max) return fail(problem, "a map's files may hold at most %d MiB together", FILE_BYTES_MAX >> 20);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0) return fail(problem, "%s", strerror(errno));
    buffer_reserve(text, size + 1);
    ssize_t got = 1;
    while (text->size < size && (got = read(file, text->data + text->size, size - text->size)) > 0) text->size += got;
    if (got < 0) fail(problem, "%s", strerror(errno));
    close(file);
    return got >= 0;
}

struct map *tiled_load(const char *path, struct problem *problem) {
    return tiled_load_from(&(struct tiled_files){.read = read_file}, path, problem);
}
