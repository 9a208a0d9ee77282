/* Stands in for libFuzzer: gives a harness each file of a folder, once. */
#include "common/base.h"
#include "tests/fuzz/harness.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool replay(const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) ? NULL : fopen(path, "rbe");
    if (!file) return false;
    size_t size = status.st_size;
    uint8_t *data = NEW_ARRAY(uint8_t, size); /* Exactly as large, so that a sanitizer sees a read past the end. */
    bool whole = fread(data, 1, size, file) == size;
    fclose(file);
    fprintf(stderr, "%s\n", path);
    if (whole) LLVMFuzzerTestOneInput(data, size);
    free(data);
    return whole;
}

int main(int argc, char **argv) {
    glob_t seeds;
    if (argc != 2 || chdir(argv[1]) || glob("*", 0, NULL, &seeds)) {
        fprintf(stderr, "Usage: %s FOLDER, which must hold at least one seed\n", argv[0]);
        return EXIT_FAILURE;
    }
    bool all_read = true;
    for (size_t i = 0; i < seeds.gl_pathc; i++) all_read &= replay(seeds.gl_pathv[i]);
    globfree(&seeds);
    return all_read ? EXIT_SUCCESS : EXIT_FAILURE;
}
