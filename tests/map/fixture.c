#include "tests/map/fixture.h"

#include <err.h>
#include <ftw.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { GZIP_WINDOW = MAX_WBITS + 16 };

static char *scratch_folder;

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED, struct FTW *walk UNUSED) {
    return remove(path);
}

static void remove_scratch_folder(void) {
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch_folder(void) {
    if (scratch_folder) return;
    const char *parent = getenv("TMPDIR");
    scratch_folder = text_format("%s/gatehold-maps-XXXXXX", parent ? parent : P_tmpdir);
    if (!mkdtemp(scratch_folder) || chdir(scratch_folder) || atexit(remove_scratch_folder))
        err(EXIT_FAILURE, "%s", scratch_folder);
}

const char *save(const char *name, const char *format, ...) {
    enter_scratch_folder();
    char *text = NULL, *folder = must(strndup(name, strcspn(name, "/")));
    if (strchr(name, '/')) mkdir(folder, 0700);
    va_list values;
    va_start(values, format);
    int size = vasprintf(&text, format, values);
    va_end(values);
    if (size < 0) abort();
    for (char *at = text; (at = memchr(at, '\'', text + size - at));) *at = '"';
    FILE *file = fopen(name, "we");
    if (!file || fwrite(text, 1, size, file) != (size_t)size || fclose(file)) err(EXIT_FAILURE, "%s", name);
    free(text);
    free(folder);
    return name;
}

char *packed(const void *bytes, size_t size, const char *compression) {
    size_t room = ZSTD_compressBound(size) + 64;
    uint8_t *out = must(malloc(room));
    if (!*compression) {
        memcpy(out, bytes, size);
    } else if (!strcmp(compression, "zstd")) {
        size = ZSTD_compress(out, room, bytes, size, 1);
    } else {
        z_stream stream = {.next_in = (void *)bytes, .avail_in = size, .next_out = out, .avail_out = room};
        int window = strcmp(compression, "gzip") ? MAX_WBITS : GZIP_WINDOW;
        if (deflateInit2(&stream, 1, Z_DEFLATED, window, 8, Z_DEFAULT_STRATEGY) != Z_OK) abort();
        if (deflate(&stream, Z_FINISH) != Z_STREAM_END) abort();
        size = stream.total_out;
        deflateEnd(&stream);
    }
    size_t length = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    char *text = must(malloc(length));
    sodium_bin2base64(text, length, out, size, sodium_base64_VARIANT_ORIGINAL);
    free(out);
    return text;
}

char *repeated(const char *text, size_t count) {
    size_t size = strlen(text);
    char *all = NEW_ARRAY(char, size *count + 1);
    for (size_t i = 0; i < count; i++) memcpy(all + i * size, text, size + 1);
    return all;
}

struct map *loaded(const char *path) {
    struct problem problem = {0};
    struct map *map = tiled_load(path, &problem);
    if (!map) errx(EXIT_FAILURE, "%s", problem.text);
    return map;
}

struct map *map_of_picture(const char *picture) {
    size_t width = strcspn(picture, " "), height = (strlen(picture) + 1) / (width + 1);
    uint8_t *blocked = NEW_ARRAY(uint8_t, width * height);
    for (size_t i = 0; i < width * height; i++) blocked[i] = picture[i + i / width] == '#';
    return map_from_grid(width, height, blocked);
}

void expect_grid(const char *path, const char *picture) {
    struct map *map = loaded(path);
    struct buffer found = {0};
    for (uint32_t y = 0; y < map->height; y++)
        for (uint32_t x = 0; x < map->width; x++)
            buffer_printf(&found, "%s%c", y && !x ? " " : "", map_is_open(map, x, y) ? '.' : '#');
    const char *text = must(found.data);
    ck_assert_msg(!strcmp(text, picture), "%s gave \"%s\", not \"%s\"", path, text, picture);
    buffer_free(&found);
    map_free(map);
}

void expect_refusal(const char *path, const char *message_part) {
    struct problem problem = {0};
    ck_assert_msg(!tiled_load(path, &problem), "%s was accepted, not refused with: %s", path, message_part);
    ck_assert_msg(strstr(problem.text, message_part), "\"%s\" lacks \"%s\"", problem.text, message_part);
}
