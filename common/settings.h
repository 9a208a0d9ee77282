/* common/settings.h: reads the settings of common/settings.def. Flags beat the environment, which beats the INI
 * file, which beats the defaults. */
#pragma once
#include "common/base.h"

#include <stdio.h>

enum { EXIT_USAGE = 2 };

/* Who takes a setting as a flag. The file and the environment may hold anybody's. */
enum settings_user {
    FOR_GATEWAY = 1,
    FOR_LOGIN = 2,
    FOR_WORLD = 4,
    FOR_UP = 8,
    FOR_COMMANDS = 16,
    FOR_ADMIN = 32,
    FOR_SERVERS = FOR_GATEWAY | FOR_LOGIN | FOR_WORLD,
    FOR_ALL = FOR_SERVERS | FOR_UP | FOR_COMMANDS,
};

struct settings {
#define TEXT(name, ...) char *name;
#define SECRET(name, ...) char *name;
#define CHOICE(name, ...) uint32_t name;
#define SWITCH(name, ...) bool name;
#define NUMBER(name, ...) uint32_t name;
#include "common/settings.def"
#undef TEXT
#undef SECRET
#undef CHOICE
#undef SWITCH
#undef NUMBER
};

enum option_kind { OPTION_TEXT, OPTION_SECRET, OPTION_CHOICE, OPTION_SWITCH, OPTION_NUMBER };

/* A row of the table, or a flag that only one command has. */
struct option_row {
    const char *name; /* With _ or -, which are the same. */
    enum option_kind kind;
    size_t offset; /* Of a char *, a uint32_t or a bool. */
    const char *fallback, *help;
    uint32_t least, most;
    unsigned users;
};

/* Checks `value` against the row, and stores it at the row's offset in `values`. */
bool option_assign(const struct option_row *row, void *values, const char *value, struct problem *problem);

struct command_line {
    unsigned users;
    const struct option_row *own; /* The command's own flags, which are stored in `own_values`. */
    size_t own_count;
    void *own_values;
    /* Filled in: */
    char **words; /* What was not a flag, moved to the front of argv. */
    int word_count;
    bool wants_help, wants_version;
};

void settings_default(struct settings *settings);

/* `argv` starts after the program's name. Secrets in it are overwritten, which takes them off the process list.
 * Free the settings whether or not this succeeds. */
bool settings_load(struct settings *settings, struct command_line *line, int argc, char **argv,
                   struct problem *problem);

/* Applies the text of an INI file; `path` is for messages. */
bool settings_read(struct settings *settings, FILE *file, const char *path, struct problem *problem);

/* Puts every setting in the environment, which is how child processes get them without a secret on show. */
void settings_export(const struct settings *settings);

void settings_print_help(const struct command_line *line, FILE *out);

/* `line` may be NULL. */
void settings_free(struct settings *settings, const struct command_line *line);
