#include "world/map/tiled/document.h"

#include "common/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

enum { SHOWN_PATH_MAX = 160 };

/* The end of a path, so that a long one leaves room for the cause. */
static const char *shown(const char *path) {
    size_t size = strlen(path);
    if (size <= SHOWN_PATH_MAX) return path;
    const char *tail = path + size - SHOWN_PATH_MAX, *slash = strchr(tail, '/');
    return slash ? slash + 1 : tail;
}

/* A message quotes the file and cuts the quotes short, but must stay one line of valid text. */
static void make_printable(char *text) {
    while (*text) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &character);
        if (size > 0 && character >= ' ')
            text += size;
        else
            *text++ = '?';
    }
}

bool refuse_line(struct reader *reader, unsigned line, const char *format, ...) {
    if (reader->refused) return false;
    reader->refused = true;
    char cause[sizeof reader->problem->text];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    const char *path = shown(reader->path), *cut = path == reader->path ? "" : ".../";
    if (line)
        fail(reader->problem, "%s%s:%u: %s", cut, path, line, cause);
    else
        fail(reader->problem, "%s%s: %s", cut, path, cause);
    make_printable(reader->problem->text);
    return false;
}

bool count_values(struct reader *reader, unsigned line, size_t count) {
    reader->values += count;
    if (reader->values > VALUES_MAX)
        refuse_line(reader, line, "the map holds more than %d values apart from its tiles", VALUES_MAX);
    return !reader->refused;
}

static json_t *parse(struct reader *reader, const char *text, size_t size) {
    const char *end = text + size;
    if (memchr(text, 0, size)) {
        refuse_line(reader, 0, "this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
        return NULL;
    }
    text = text_after_mark(text);
    unsigned line = 1;
    for (; *text && strchr(BLANKS, *text); text++) line += *text == '\n';
    if (*text == '<') return xml_to_tree(reader, text, end - text, line);
    if (*text == '{') return json_to_tree(reader, text, end - text, line);
    refuse_line(reader, line, *text ? "this is neither Tiled's XML nor its JSON" : "the file is empty");
    return NULL;
}

json_t *document_read(struct reader *reader, const char *path, const char *kind, const json_t *referrer) {
    struct buffer text = {0};
    struct problem why_not = {0};
    json_t *tree = NULL;
    if (reader->files->read(reader->files->context, path, FILE_BYTES_MAX - reader->bytes, &text, &why_not)) {
        reader->path = path;
        reader->bytes += text.size;
        *buffer_reserve(&text, 1) = 0;
        tree = parse(reader, (const char *)text.data, text.size);
    } else {
        refuse(reader, referrer, "cannot read the %s \"%s\": %s", kind, shown(path), why_not.text);
    }
    buffer_free(&text);
    const char *found = text_of(reader, tree, "type"); /* Early versions of Tiled wrote none. */
    if (*found && strcmp(found, kind) != 0)
        refuse(reader, tree, "the type of this file is \"%.40s\", not \"%s\"", found, kind);
    if (!reader->refused) return tree;
    json_decref(tree);
    return NULL;
}

char *document_resolve(const struct reader *reader, const char *name) {
    char *own = trimmed(name);
    for (char *at = own; (at = strchr(at, '\\'));) *at = '/';
    const char *slash = strrchr(reader->path, '/');
    char *path = text_format("%.*s%s", slash && *own != '/' ? (int)(slash - reader->path + 1) : 0, reader->path, own);
    free(own);
    return path;
}

static json_t *member(const json_t *node, const char *key) {
    json_t *value = json_object_get(node, key);
    return json_is_null(value) ? NULL : value;
}

const char *text_of(struct reader *reader, const json_t *node, const char *key) {
    json_t *value = member(node, key);
    if (json_is_string(value)) return json_string_value(value);
    if (value) refuse(reader, node, "\"%s\" must be text", key);
    return "";
}

json_t *list_of(struct reader *reader, const json_t *node, const char *key) {
    json_t *list = member(node, key);
    bool sound = !list || json_is_array(list);
    for (size_t i = 0; sound && i < json_array_size(list); i++) sound = json_is_object(json_array_get(list, i));
    if (sound) return list;
    refuse(reader, node, "\"%s\" must be a list of objects", key);
    return NULL;
}

double number_of(struct reader *reader, const json_t *node, const char *key, double fallback) {
    json_t *value = json_object_get(node, key); /* Null is refused: it is how a script saves a NaN. */
    if (json_is_number(value) && fabs(json_number_value(value)) <= NUMBER_MAX) return json_number_value(value);
    if (value) refuse(reader, node, "\"%s\" must be a number from -%d to %d", key, NUMBER_MAX, NUMBER_MAX);
    return fallback;
}

int64_t whole_of(struct reader *reader, const json_t *node, const char *key, int64_t fallback, int64_t least,
                 int64_t most) {
    json_t *value = json_object_get(node, key);
    double number = value ? json_number_value(value) : (double)fallback;
    bool numeric = !value || json_is_number(value);
    if (numeric && number >= (double)least && number <= (double)most && number == floor(number)) return (int64_t)number;
    char found[48] = "";
    if (!value) snprintf(found, sizeof found, ", and is missing");
    if (json_is_string(value)) snprintf(found, sizeof found, ", not the text \"%.20s\"", json_string_value(value));
    if (value && numeric) snprintf(found, sizeof found, ", not %.15g", number);
    refuse(reader, node, "\"%s\" must be a whole number from %lld to %lld%s", key, (long long)least, (long long)most,
           found);
    return MAX(fallback, least);
}

bool flag_of(const json_t *node, const char *key) {
    json_t *value = member(node, key);
    return json_is_number(value) ? json_number_value(value) != 0 : value && !json_is_false(value);
}

unsigned line_of(const json_t *node) {
    return (unsigned)json_integer_value(json_object_get(node, LINE_KEY));
}

char *trimmed(const char *text) {
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size && strchr(BLANKS, text[size - 1])) size--;
    return must(strndup(text, size));
}
