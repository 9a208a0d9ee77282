#include "deploy/cli/print.h"

#include "common/text.h"

#include <ctype.h>
#include <utf8proc.h>

enum { COLUMNS_MAX = 24, GAP = 2 };

/* Leaves the value in `cell` as a string, and returns how wide a terminal draws it. */
static int format_cell(struct buffer *cell, const json_t *value) {
    cell->size = 0;
    if (json_is_integer(value)) {
        buffer_printf(cell, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (!value || json_is_null(value) || json_is_string(value)) {
        text_append_printable(cell, json_string_length(value) ? json_string_value(value) : "-");
    } else {
        char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        text_append_printable(cell, dumped ? dumped : "?");
        free(dumped);
    }
    int width = 0;
    for (size_t at = 0; at < cell->size;) {
        utf8proc_int32_t point = cell->data[at];
        at += point < 0x80 ? 1 : (size_t)MAX(utf8proc_iterate(cell->data + at, -1, &point), 1);
        width += point < 0x80 ? 1 : utf8proc_charwidth(point);
    }
    return width;
}

struct column {
    const char *name;
    int width;
};

static void print_row(const json_t *row, const struct column *columns, size_t count, struct buffer *cell, FILE *out) {
    for (size_t i = 0; i < count; i++) {
        int padding = columns[i].width + GAP - format_cell(cell, json_object_get(row, columns[i].name));
        if (i + 1 < count) memset(buffer_extend(cell, (size_t)padding), ' ', (size_t)padding);
        fwrite(cell->data, 1, cell->size, out);
    }
    fputc('\n', out);
}

void print_table(const json_t *rows, const char *names, FILE *out) {
    struct column columns[COLUMNS_MAX];
    struct buffer cell = {0};
    size_t count = 0, index;
    char *copy = must(strdup(names)), *rest = copy;
    json_t *heads = json_object();
    const json_t *row;
    for (const char *name; count < COLUMNS_MAX && (name = strsep(&rest, " ")); count++) {
        char *head = must(strdup(name));
        for (char *letter = head; *letter; letter++) *letter = (char)toupper((unsigned char)*letter);
        json_object_set_new(heads, name, json_string(head));
        free(head);
        columns[count] = (struct column){name, (int)strlen(name)};
        json_array_foreach (rows, index, row) {
            int width = format_cell(&cell, json_object_get(row, name));
            columns[count].width = MAX(columns[count].width, width);
        }
    }
    print_row(heads, columns, count, &cell, out);
    json_array_foreach (rows, index, row) print_row(row, columns, count, &cell, out);
    json_decref(heads);
    buffer_free(&cell);
    free(copy);
}

void print_record(json_t *object, FILE *out) {
    struct buffer cell = {0};
    const char *name;
    const json_t *value;
    int width = 0;
    json_object_foreach (object, name, value) width = MAX(width, (int)strlen(name));
    json_object_foreach (object, name, value) {
        format_cell(&cell, value);
        fprintf(out, "%-*s%s\n", width + GAP, name, (const char *)cell.data);
    }
    buffer_free(&cell);
}

void print_line(const char *text, FILE *out) {
    struct buffer line = {0};
    text_append_printable(&line, text);
    fprintf(out, "%s\n", (const char *)line.data);
    buffer_free(&line);
}

void print_json(const json_t *json, FILE *out) {
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));
    fprintf(out, "%s\n", text ? text : "{}");
    free(text);
}

void print_problem(const struct problem *problem) {
    fputs("gatehold: ", stderr);
    print_line(problem->text, stderr);
}
