#include "common/settings.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE_PREFIX "GATEHOLD_"
enum { KEY_MAX = 64, SECRET_MAX = 4096, INI_LINE_MAX = 4096, INI_LINES_MAX = 10000 };

#define ROW(field, how, who, ...) {#field, how, offsetof(struct settings, field), __VA_ARGS__, .users = (who)},
#define TEXT(field, who, fallback, help) ROW(field, OPTION_TEXT, who, fallback, help)
#define SECRET(field, who, help) ROW(field, OPTION_SECRET, who, "", help)
#define CHOICE(field, who, choices, help) ROW(field, OPTION_CHOICE, who, choices, help)
#define SWITCH(field, who, fallback, help) ROW(field, OPTION_SWITCH, who, (fallback) ? "yes" : "no", help)
#define NUMBER(field, who, fallback, least, most, help) ROW(field, OPTION_NUMBER, who, #fallback, help, least, most)
static const struct option_row table[] = {
#include "common/settings.def"
};

/* The rows that a name is looked for in, and where their values go. */
struct scope {
    const struct option_row *rows;
    size_t count;
    void *values;
    unsigned users; /* 0 for every row. */
};

struct key {
    char text[KEY_MAX];
};

static struct key key_of(const char *name, size_t size) {
    struct key key = {0};
    for (size_t i = 0; i < MIN(size, KEY_MAX - 1) && name[i]; i++)
        key.text[i] = (char)(name[i] == '_' ? '-' : tolower((unsigned char)name[i]));
    return key;
}

static struct key variable_of(const char *name) {
    struct key key = {VARIABLE_PREFIX};
    for (size_t at = strlen(key.text); *name && at < KEY_MAX - 1; name++)
        key.text[at++] = (char)toupper((unsigned char)*name);
    return key;
}

static bool in_scope(const struct scope *scope, const struct option_row *row) {
    return !scope->users || (row->users & scope->users);
}

/* The index of `value` among words that are separated by |, or -1. */
static int word_index(const char *words, const char *value) {
    for (int index = 0; *words; index++) {
        size_t size = strcspn(words, "|");
        if (size == strlen(value) && strncasecmp(words, value, size) == 0) return index;
        words += size + (words[size] == '|');
    }
    return -1;
}

bool option_assign(const struct option_row *row, void *values, const char *value, struct problem *problem) {
    void *field = (char *)values + row->offset;
    struct key key = key_of(row->name, KEY_MAX);
    if (row->kind == OPTION_SWITCH) {
        int index = word_index("no|yes|false|true|off|on|0|1", value);
        if (index < 0) return fail(problem, "%s is yes or no, not \"%s\"", key.text, value);
        *(bool *)field = index % 2;
    } else if (row->kind == OPTION_CHOICE) {
        int index = word_index(row->fallback, value);
        if (index < 0) return fail(problem, "%s is one of %s, not \"%s\"", key.text, row->fallback, value);
        *(uint32_t *)field = (uint32_t)index;
    } else if (row->kind == OPTION_NUMBER) {
        char *end = NULL;
        unsigned long long number = strtoull(value, &end, 10);
        if (!isdigit((unsigned char)*value) || *end || number < row->least || number > row->most)
            return fail(problem, "%s is a whole number from %u to %u, not \"%s\"", key.text, row->least, row->most,
                        value);
        *(uint32_t *)field = (uint32_t)number;
    } else {
        free(*(char **)field);
        *(char **)field = must(strdup(value));
    }
    return true;
}

static bool assign_from_file(const struct option_row *row, void *values, const char *path, struct problem *problem) {
    FILE *file = fopen(path, "re");
    if (!file) return fail(problem, "cannot read %s: %s", path, strerror(errno));
    char secret[SECRET_MAX];
    size_t size = fread(secret, 1, sizeof secret, file);
    fclose(file);
    if (size == sizeof secret) return fail(problem, "%s is too long for a secret", path);
    while (size && isspace((unsigned char)secret[size - 1])) size--;
    secret[size] = 0;
    if (strlen(secret) != size) return fail(problem, "%s is not UTF-8 text. Is it UTF-16?", path);
    const char *start = text_after_mark(secret);
    while (isspace((unsigned char)*start)) start++;
    return *start ? option_assign(row, values, start, problem) : fail(problem, "%s is empty", path);
}

static void assign_defaults(const struct scope *scope) {
    struct problem unused;
    for (size_t i = 0; i < scope->count; i++) {
        const struct option_row *row = &scope->rows[i];
        if (row->kind != OPTION_CHOICE && row->fallback) option_assign(row, scope->values, row->fallback, &unused);
    }
}

struct match {
    const struct option_row *row;
    void *values;
    bool from_file;
};

static bool find(const struct scope *scopes, size_t scope_count, const struct key *key, struct match *match,
                 struct problem *problem) {
    struct nearest nearest = {.wrong = key->text};
    for (const struct scope *scope = scopes; scope < scopes + scope_count; scope++) {
        for (size_t i = 0; i < scope->count; i++) {
            const struct option_row *row = &scope->rows[i];
            if (!in_scope(scope, row)) continue;
            size_t size = strlen(row->name);
            if (strncmp(key->text, key_of(row->name, size).text, size) == 0) {
                *match = (struct match){row, scope->values, key->text[size] != 0};
                if (!match->from_file || (row->kind == OPTION_SECRET && strcmp(key->text + size, "-file") == 0))
                    return true;
            }
            nearest_offer(&nearest, row->name);
        }
    }
    fail(problem, "there is no setting \"%s\"; the nearest is \"%s\"", key->text,
         key_of(nearest.best ? nearest.best : "help", KEY_MAX).text);
    return false;
}

static bool apply(const struct match *match, const char *value, struct problem *problem) {
    return (match->from_file ? assign_from_file : option_assign)(match->row, match->values, value, problem);
}

static bool fail_at(struct problem *problem, const char *where, int line) {
    struct problem cause = *problem;
    return line ? fail(problem, "%s:%d: %s", where, line, cause.text) : fail(problem, "%s: %s", where, cause.text);
}

struct ini_reading {
    struct scope scope;
    FILE *file;
    int line;
    bool failed;
    uint8_t seen[COUNT_OF(table)];
    struct problem *problem;
};

/* The next byte, with any line ending as \n and a no-break space, as copied from a web page, as a space. */
static int next_byte(FILE *file) {
    int byte = getc(file);
    if (byte != '\r' && byte != 0xc2) return byte;
    int next = getc(file);
    if (next != (byte == '\r' ? '\n' : 0xa0)) ungetc(next, file);
    return byte == '\r' ? '\n' : next == 0xa0 ? ' ' : byte;
}

/* inih would split a long line in silence, and join an indented one to the line before. */
static char *read_ini_line(char *line, int room, void *context) {
    struct ini_reading *reading = context;
    int byte = reading->failed ? EOF : next_byte(reading->file), size = 0;
    if (byte == EOF) return NULL;
    for (; byte != EOF && byte != '\n' && byte && size < room - 2; byte = next_byte(reading->file))
        if (size || !isblank(byte)) line[size++] = (char)byte;
    line[size] = 0;
    if (++reading->line > INI_LINES_MAX)
        reading->failed = !fail(reading->problem, "a settings file has at most %d lines", INI_LINES_MAX);
    else if (byte != EOF && byte != '\n')
        reading->failed = !fail(reading->problem, "a line must be UTF-8 text of less than %d bytes", room - 1);
    return reading->failed ? NULL : line;
}

static bool starts_comment(char byte) {
    return byte == '#' || byte == ';';
}

/* Drops a comment, and the quotes that people put around a value. NULL if those do not enclose all of it. */
static char *bare_value(char *value) {
    if (*value == '"' || *value == '\'') {
        char *closing = strchr(value + 1, *value);
        if (!closing) return NULL;
        *closing++ = 0;
        closing += strspn(closing, " \t");
        return !*closing || starts_comment(*closing) ? value + 1 : NULL;
    }
    char *end = value;
    while (*end && !(starts_comment(*end) && (end == value || isspace((unsigned char)end[-1])))) end++;
    while (end > value && isspace((unsigned char)end[-1])) end--;
    *end = 0;
    return value;
}

static int on_ini_entry(void *context, const char *section UNUSED, const char *name, const char *value) {
    struct ini_reading *reading = context;
    struct key key = key_of(name, KEY_MAX);
    struct match match;
    char *copy = must(strdup(value)), *bare = bare_value(copy);
    if (!find(&reading->scope, 1, &key, &match, reading->problem))
        reading->failed = true;
    else if (reading->seen[match.row - table]++)
        reading->failed = !fail(reading->problem, "%s is set twice", key.text);
    else if (!bare)
        reading->failed = !fail(reading->problem, "the quotes must enclose the whole value of %s", key.text);
    else
        reading->failed = !apply(&match, bare, reading->problem);
    free(copy);
    return 1;
}

bool settings_read(struct settings *settings, FILE *file, const char *path, struct problem *problem) {
    struct ini_reading reading = {.scope = {table, COUNT_OF(table), settings}, .file = file, .problem = problem};
    ini_max_line = INI_LINE_MAX;
    ini_allow_inline_comments = false; /* It would cut inside quotes. */
    int bad_line = ini_parse_stream(read_ini_line, &reading, on_ini_entry, &reading);
    if (bad_line > 0) return fail(problem, "%s:%d: expected \"name = value\"", path, bad_line);
    if (ferror(file)) return fail(problem, "cannot read %s: %s", path, strerror(errno));
    return !reading.failed || fail_at(problem, path, reading.line);
}

static bool read_file(struct settings *settings, const char *path, struct problem *problem) {
    FILE *file = fopen(path, "re");
    if (!file) return fail(problem, "cannot read %s: %s", path, strerror(errno));
    bool done = settings_read(settings, file, path, problem);
    fclose(file);
    return done;
}

static bool read_environment(struct settings *settings, struct problem *problem) {
    const struct scope scope = {table, COUNT_OF(table), settings};
    const size_t skipped = strlen(VARIABLE_PREFIX);
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || strncmp(*entry, VARIABLE_PREFIX, skipped) != 0) continue;
        struct key key = key_of(*entry + skipped, (size_t)(equals - *entry) - skipped), variable = {0};
        struct match match;
        if (find(&scope, 1, &key, &match, problem) && apply(&match, equals + 1, problem)) continue;
        memcpy(variable.text, *entry, MIN((size_t)(equals - *entry), KEY_MAX - 1));
        return fail_at(problem, variable.text, 0);
    }
    return true;
}

/* Reads the flag at argv[*at], and moves `at` to the last word that it used. */
static bool read_flag(const struct scope scopes[2], int argc, char **argv, int *at, bool is_last_round,
                      struct problem *problem) {
    char *name = argv[*at] + 2, *value = strchr(name, '=');
    struct key key = key_of(name, strcspn(name, "="));
    struct match match;
    if (!find(scopes, 2, &key, &match, problem)) {
        struct problem unused;
        struct key negated = key_of(key.text + 3, KEY_MAX);
        return !value && strncmp(key.text, "no-", 3) == 0 && find(scopes, 2, &negated, &match, &unused) &&
               match.row->kind == OPTION_SWITCH && apply(&match, "no", problem);
    }
    if (!value && match.row->kind == OPTION_SWITCH) return apply(&match, "yes", problem);
    if (!value && ++*at == argc) return fail(problem, "--%s needs a value", key.text);
    value = value ? value + 1 : argv[*at];
    if (!apply(&match, value, problem)) return false;
    if (is_last_round && match.row->kind == OPTION_SECRET && !match.from_file) memset(value, '*', strlen(value));
    return true;
}

static bool read_flags(const struct scope scopes[2], struct command_line *line, int argc, char **argv,
                       bool is_last_round, struct problem *problem) {
    bool only_words = false;
    for (int at = 0; at < argc; at++) {
        char *word = argv[at];
        if (only_words || (strncmp(word, "--", 2) != 0 && strcmp(word, "-h") != 0)) {
            if (is_last_round) argv[line->word_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            only_words = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            line->wants_help = true;
        } else if (strcmp(word, "--version") == 0) {
            line->wants_version = true;
        } else if (!read_flag(scopes, argc, argv, &at, is_last_round, problem)) {
            return false;
        }
    }
    return true;
}

void settings_default(struct settings *settings) {
    *settings = (struct settings){0};
    assign_defaults(&(struct scope){table, COUNT_OF(table), settings});
}

bool settings_load(struct settings *settings, struct command_line *line, int argc, char **argv,
                   struct problem *problem) {
    const struct scope scopes[] = {{line->own, line->own_count, line->own_values},
                                   {table, COUNT_OF(table), settings, line->users}};
    settings_default(settings);
    assign_defaults(&scopes[0]);
    line->words = argv;
    /* The first round only learns which file to read. */
    if (!read_environment(settings, problem) || !read_flags(scopes, line, argc, argv, false, problem)) return false;
    char *path = must(strdup(settings->config));
    bool done = !*path || read_file(settings, path, problem);
    free(path);
    return done && read_environment(settings, problem) && read_flags(scopes, line, argc, argv, true, problem);
}

static char *value_text(const struct option_row *row, const void *field) {
    if (row->kind == OPTION_SWITCH) return text_format("%s", *(const bool *)field ? "yes" : "no");
    if (row->kind == OPTION_NUMBER) return text_format("%u", *(const uint32_t *)field);
    if (row->kind != OPTION_CHOICE) return text_format("%s", *(char *const *)field);
    const char *word = row->fallback;
    for (uint32_t i = 0; i < *(const uint32_t *)field; i++) word += strcspn(word, "|") + 1;
    return text_format("%.*s", (int)strcspn(word, "|"), word);
}

void settings_export(const struct settings *settings) {
    for (const struct option_row *row = table; row < table + COUNT_OF(table); row++) {
        char *value = value_text(row, (const char *)settings + row->offset);
        char *from_file = text_format("%s_FILE", variable_of(row->name).text);
        if (row->kind == OPTION_SECRET) unsetenv(from_file);
        setenv(variable_of(row->name).text, value, 1);
        free(from_file);
        free(value);
    }
    unsetenv(variable_of("config").text); /* Children get what was read, even if the file changes. */
}

static void print_rows(const struct scope *scope, FILE *out) {
    static const char *const placeholders[] = {[OPTION_TEXT] = " TEXT",
                                               [OPTION_SECRET] = "[-file] TEXT",
                                               [OPTION_CHOICE] = " WORD",
                                               [OPTION_SWITCH] = "",
                                               [OPTION_NUMBER] = " N"};
    for (size_t i = 0; i < scope->count; i++) {
        const struct option_row *row = &scope->rows[i];
        if (!in_scope(scope, row)) continue;
        bool on = row->kind == OPTION_SWITCH && row->fallback && strcmp(row->fallback, "yes") == 0;
        int width =
            fprintf(out, "  --%s%s%s", on ? "[no-]" : "", key_of(row->name, KEY_MAX).text, placeholders[row->kind]);
        fprintf(out, "%*s%s", MAX(32 - width, 2), "", row->help);
        if (row->fallback && *row->fallback && (on || row->kind != OPTION_SWITCH)) fprintf(out, " (%s)", row->fallback);
        fputc('\n', out);
    }
}

void settings_print_help(const struct command_line *line, FILE *out) {
    print_rows(&(struct scope){line->own, line->own_count}, out);
    print_rows(&(struct scope){table, COUNT_OF(table), NULL, line->users}, out);
}

static void free_texts(const struct option_row *rows, size_t count, void *values) {
    for (size_t i = 0; i < count; i++)
        if (rows[i].kind == OPTION_TEXT || rows[i].kind == OPTION_SECRET)
            free(*(char **)((char *)values + rows[i].offset));
}

void settings_free(struct settings *settings, const struct command_line *line) {
    free_texts(table, COUNT_OF(table), settings);
    if (line) free_texts(line->own, line->own_count, line->own_values);
}
