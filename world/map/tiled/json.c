/* Reads Tiled's JSON. One pass before jansson's counts the values, notes lines, and moves arrays of tiles aside. */
#include "world/map/tiled/document.h"

struct rewrite {
    struct reader *reader;
    struct buffer out;
    unsigned line;
    int depth;
    char previous; /* The last character outside strings that was not blank. */
    bool after_data_key;
};

static const char *copy_string(struct rewrite *rewrite, const char *start) {
    const char *at = start + 1;
    while (*(at += strcspn(at, "\"\\")) == '\\') at += at[1] ? 2 : 1;
    if (*at) at++;
    buffer_append(&rewrite->out, start, at - start);
    rewrite->after_data_key = !strncmp(start, "\"data\"", 6);
    return at;
}

/* NULL unless the array holds only plain numbers. Its line ends stay, so that jansson's line numbers are the file's. */
static const char *move_tiles_aside(struct rewrite *rewrite, const char *bracket) {
    const char *first = bracket + 1, *end = first + strspn(first, "0123456789.," BLANKS);
    if (*end != ']') return NULL;
    struct buffer *tile_text = &rewrite->reader->tile_text;
    buffer_printf(&rewrite->out, "%zu ", tile_text->size);
    buffer_append(tile_text, first, end - first + 1);
    tile_text->data[tile_text->size - 1] = 0;
    for (const char *at = first; (at = memchr(at, '\n', end - at)); at++, rewrite->line++)
        buffer_append(&rewrite->out, "\n", 1);
    return end + 1;
}

static const char *copy_token(struct rewrite *rewrite, const char *at) {
    if (*at == '"') return copy_string(rewrite, at);
    bool is_data = rewrite->after_data_key && rewrite->previous == ':';
    const char *after_tiles = *at == '[' && is_data ? move_tiles_aside(rewrite, at) : NULL;
    if (after_tiles) return after_tiles;

    buffer_append(&rewrite->out, at, 1);
    if (*at == '{' && rewrite->previous != ':' && at[1 + strspn(at + 1, BLANKS)] == '"')
        buffer_printf(&rewrite->out, "\"" LINE_KEY "\":%u,", rewrite->line);
    bool opens = *at == '{' || *at == '[';
    rewrite->depth += opens - (*at == '}' || *at == ']');
    if (rewrite->depth > DEPTH_MAX)
        refuse_line(rewrite->reader, rewrite->line, "this is nested more than %d deep", DEPTH_MAX);
    if (opens || *at == ',') count_values(rewrite->reader, rewrite->line, opens ? 2 : 1);
    return at + 1;
}

json_t *json_to_tree(struct reader *reader, const char *text, size_t size, unsigned first_line) {
    struct rewrite rewrite = {.reader = reader, .line = first_line};
    for (const char *at = text; at < text + size && !reader->refused;) {
        char first = *at;
        if (first == ' ' || first == '\t' || first == '\r' || first == '\n') {
            rewrite.line += first == '\n';
            buffer_append(&rewrite.out, at++, 1);
        } else {
            at = copy_token(&rewrite, at);
            rewrite.previous = first;
        }
    }
    json_t *tree = NULL;
    if (!reader->refused) {
        json_error_t error;
        tree = json_loadb((const char *)rewrite.out.data, rewrite.out.size, JSON_REJECT_DUPLICATES, &error);
        if (!tree) refuse_line(reader, first_line + MAX(error.line, 1) - 1, "bad JSON: %s", error.text);
    }
    buffer_free(&rewrite.out);
    return tree;
}
