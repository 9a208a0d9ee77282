#include "common/install.h"

#include "common/base.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>
#include <uv.h>

char *install_find_page(const char *name) {
    char program[PATH_MAX] = "";
    uv_exepath(program, &(size_t){sizeof program});
    const char *folder = dirname(program);
    char *built = text_format("%s/%s", folder, name), *index = text_format("%s/index.html", built);
    bool is_built = access(index, F_OK) == 0;
    free(index);
    if (is_built) return built;
    free(built);
    return text_format("%s/../share/gatehold/%s", folder, name);
}

char *install_find(const char *installed, const char *in_source) {
    char program[PATH_MAX] = "";
    uv_exepath(program, &(size_t){sizeof program});
    const char *folder = dirname(program);
    char *path = text_format("%s/../share/gatehold/%s", folder, installed);
    if (access(path, F_OK) == 0) return path;
    free(path);
    return text_format("%s/%s/%s", folder, BUILD_TO_SOURCE, in_source);
}
