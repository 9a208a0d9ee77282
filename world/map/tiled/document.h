/* world/map/tiled/document.h: reads the files of one map into trees, within one set of limits.
 *
 * XML and JSON both give the tree of Tiled's JSON format, so all else is written once. It differs in two ways: an
 * element notes its line under LINE_KEY, and a layer's "data" may be a number, the place of its text in `tile_text`,
 * since a node for each tile would take forty times the memory.
 *
 * The first refusal sticks. Readers return harmless values after it, and loops stop at `refused`. */
#pragma once
#include "world/map/tiled.h"

#define LINE_KEY "#line"
#define BLANKS " \t\r\n"

enum {
    FILE_BYTES_MAX = 512 << 20,
    VALUES_MAX = 4000000,
    DEPTH_MAX = 100,
    NUMBER_MAX = 1000000000,
};

struct reader {
    const struct tiled_files *files;
    const char *path; /* Of the file that refusals are about. */
    struct problem *problem;
    bool refused;
    size_t bytes, values;
    struct buffer tile_text; /* Texts that each end in a NUL. */
    size_t tile_text_taken;
};

/* Both return false. */
bool refuse_line(struct reader *reader, unsigned line, const char *format, ...) PRINTF_LIKE(3);
#define refuse(reader, node, ...) refuse_line(reader, line_of(node), __VA_ARGS__)

/* Counts what is about to be kept or copied against VALUES_MAX. False once anything has been refused. */
bool count_values(struct reader *reader, unsigned line, size_t count);

/* What a copy of some text counts as. */
static inline size_t values_in(const char *text) {
    return strlen(text) / 64;
}

/* The tree of the file at `path`, which must be a `kind`: "map", "tileset" or "template". NULL if it is refused.
 * `referrer` is the node that names the file, if any. Once the file is open, `reader->path` is `path`. */
json_t *document_read(struct reader *reader, const char *path, const char *kind, const json_t *referrer);

/* The path of a file that the current one names. The caller frees it. */
char *document_resolve(const struct reader *reader, const char *name);

/* The two formats. `text` ends in a NUL, and starts on line `first_line` of its file. */
json_t *xml_to_tree(struct reader *reader, const char *text, size_t size, unsigned first_line);
json_t *json_to_tree(struct reader *reader, const char *text, size_t size, unsigned first_line);

/* A member of a node. One that is absent gives "", NULL or the fallback; one of the wrong type is refused. */
const char *text_of(struct reader *reader, const json_t *node, const char *key);
json_t *list_of(struct reader *reader, const json_t *node, const char *key);
double number_of(struct reader *reader, const json_t *node, const char *key, double fallback);
int64_t whole_of(struct reader *reader, const json_t *node, const char *key, int64_t fallback, int64_t least,
                 int64_t most);
bool flag_of(const json_t *node, const char *key);
unsigned line_of(const json_t *node);

/* A copy without the blanks around it, which the caller frees. */
char *trimmed(const char *text);
