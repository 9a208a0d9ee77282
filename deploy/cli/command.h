/* deploy/cli/command.h: what a command of `gatehold` is. deploy/cli/commands.c has one row for each.
 *
 * Most commands are a function from arguments and a cluster to a JSON object or a problem. They print nothing and know
 * no command line, so that any front end can run them. */
#pragma once
#include "deploy/cli/admin.h"

/* `arguments` has a member for each parameter that was given or has a default, of its kind: letter_text(),
 * letter_number() and json_is_true() read them. Returns a new object, or NULL and a problem. */
typedef json_t *command_run(const json_t *arguments, struct admin *admin, struct problem *problem);

/* Shows a result to a person. */
typedef void command_print(const json_t *result, FILE *out);

enum { PARAMETERS_MAX = 16 };

struct command {
    const char *name, *summary;
    const char *details; /* For its --help. May be NULL. */

    /* Ends at a row without a name; `offset` and `users` stay 0. A choice has no default. On a command line the first
     * `words` of them are given by position, of which the first `required` must be, and the rest as flags. */
    struct option_row parameters[PARAMETERS_MAX + 1];
    int words, required;

    command_run *run;
    command_print *print; /* NULL prints the result's "message". */
    bool local;           /* It works on this machine's files, and gets an admin that is not connected. */
    bool recorded;        /* Its result's "message", if it has one, is added to the events as an admin's action. */

    /* On a command line, asks the person for what is not given there, and adds it to the arguments. An OPTION_SECRET
     * is never a flag. May be NULL. */
    bool (*prompt)(json_t *arguments, struct admin *admin, struct problem *problem);

    /* Instead of all but the name and summary: a program of its own. argv[0] is the command's name. */
    int (*main)(int argc, char **argv);
};

/* Ends at a row without a name. */
extern const struct command commands[];

/* The problem names the nearest command. */
const struct command *command_find(const char *name, struct problem *problem);

/* Checks an object of texts, numbers and booleans against the parameters, and returns arguments for `run`. */
json_t *command_arguments(const struct command *command, json_t *given, struct problem *problem);

/* Runs it, and records it if it is to be. */
json_t *command_carry_out(const struct command *command, const json_t *arguments, struct admin *admin,
                          struct problem *problem);

/* A command that takes only flags, and prints for itself. */
struct program {
    struct command_line line;
    const char *usage; /* Heads its --help. */
    const char *hint;  /* For whoever gives it a word. May be NULL. */

    /* Gets the line's own values, and returns the exit status. A failure that leaves the problem empty has been told.
     */
    int (*run)(const struct settings *settings, const void *own_values, struct problem *problem);
};

/* Its `main`. */
int command_main(int argc, char **argv, struct program program);

/* Adds a "message" for people to a result, and returns it. */
json_t *with_message(json_t *result, const char *format, ...) PRINTF_LIKE(2);
