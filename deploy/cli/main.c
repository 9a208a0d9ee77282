/* deploy/cli/main.c: the command line of `gatehold`. Exits 0 when done, 1 when not, and 2 for a mistake in the call. */
#include "common/mail.h"
#include "deploy/cli/command.h"
#include "deploy/cli/print.h"

#include <ctype.h>
#include <pwd.h>
#include <signal.h>
#include <sodium.h>
#include <unistd.h>

static void print_overview(FILE *out) {
    fputs("Usage: gatehold COMMAND [options]\n\nRuns and manages a Gatehold cluster. Begin with `gatehold up`.\n\n"
          "Commands:\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-14s%s\n", command->name, command->summary);
    fputs("\n`gatehold COMMAND --help` tells more.\n", out);
}

static int print_word(const char *name) {
    for (const char *letter = name; *letter; letter++) putchar(toupper((unsigned char)*letter));
    return (int)strlen(name);
}

static void print_help(const struct command *command, const struct command_line *line) {
    printf("Usage: gatehold %s", command->name);
    for (int i = 0; i < command->words; i++) {
        fputs(i < command->required ? " " : " [", stdout);
        print_word(command->parameters[i].name);
        if (i >= command->required) putchar(']');
    }
    printf(" [options]\n\n%s.\n", command->summary);
    if (command->details) printf("%s\n", command->details);
    if (command->words) putchar('\n');
    for (int i = 0; i < command->words; i++) {
        fputs("  ", stdout);
        int width = print_word(command->parameters[i].name);
        printf("%*s%s\n", 30 - width, "", command->parameters[i].help);
    }
    puts("\nOptions:");
    settings_print_help(line, stdout);
}

/* Flags are only gathered here, as they were typed. command_arguments() checks them, for every front end alike. */
struct flags {
    struct option_row rows[PARAMETERS_MAX + 1];
    size_t count;
    struct flag_value {
        char *text;
        bool on;
    } values[PARAMETERS_MAX + 1];
};

static void add_flag(struct flags *flags, struct option_row row) {
    size_t member = row.kind == OPTION_SWITCH ? offsetof(struct flag_value, on) : offsetof(struct flag_value, text);
    row.offset = flags->count * sizeof(struct flag_value) + member;
    if (row.kind == OPTION_CHOICE) row.fallback = NULL;
    if (row.kind != OPTION_SWITCH) row.kind = OPTION_TEXT;
    flags->rows[flags->count++] = row;
}

static json_t *arguments_of(const struct command *command, const struct command_line *line, const struct flags *flags,
                            struct problem *problem) {
    if (line->word_count > command->words) {
        fail(problem, "did not expect \"%s\". See `gatehold %s --help`", line->words[command->words], command->name);
        return NULL;
    }
    json_t *given = json_object();
    for (int i = 0; i < line->word_count; i++)
        json_object_set_new(given, command->parameters[i].name, json_string_nocheck(line->words[i]));
    for (size_t i = 0; i + 1 < flags->count; i++) {
        const struct flag_value *value = &flags->values[i];
        if (flags->rows[i].kind == OPTION_SWITCH)
            json_object_set_new(given, flags->rows[i].name, json_boolean(value->on));
        else if (value->text)
            json_object_set_new(given, flags->rows[i].name, json_string_nocheck(value->text));
    }
    json_t *arguments = command_arguments(command, given, problem);
    json_decref(given);
    return arguments;
}

static int carry_out(const struct command *command, const struct settings *settings, json_t *arguments, bool as_json,
                     struct problem *problem) {
    struct admin admin = {.settings = settings};
    bool open = command->local || admin_open(&admin, settings, problem);
    const struct passwd *user = getpwuid(getuid());
    admin.by = user ? user->pw_name : "command line";
    bool may_run = open && (!command->prompt || command->prompt(arguments, &admin, problem));
    json_t *result = may_run ? command_carry_out(command, arguments, &admin, problem) : NULL;
    admin_close(&admin);
    if (!result) return EXIT_FAILURE;
    signal(SIGPIPE, SIG_DFL); /* As in `gatehold sessions | head`. */
    if (as_json)
        print_json(result, stdout);
    else if (command->print)
        command->print(result, stdout);
    else
        print_line(letter_text(result, "message"), stdout);
    json_decref(result);
    return fflush(stdout) == 0 || fail(problem, "cannot write the result") ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct command *command, int argc, char **argv) {
    struct flags flags = {0};
    for (const struct option_row *row = command->parameters + command->words; row->name; row++)
        if (row->kind != OPTION_SECRET) add_flag(&flags, *row);
    add_flag(&flags, (struct option_row){"json", OPTION_SWITCH, .help = "Print JSON, for programs"});
    struct command_line line = {FOR_COMMANDS, flags.rows, flags.count, flags.values};
    struct settings settings;
    struct problem problem;
    json_t *arguments = NULL;
    int status = EXIT_USAGE;
    if (settings_load(&settings, &line, argc, argv, &problem)) {
        if (line.wants_help || line.wants_version) status = EXIT_SUCCESS;
        if (line.wants_help)
            print_help(command, &line);
        else if (line.wants_version)
            puts("gatehold " GATEHOLD_VERSION);
        else if ((arguments = arguments_of(command, &line, &flags, &problem)))
            status = carry_out(command, &settings, arguments, flags.values[flags.count - 1].on, &problem);
    }
    if (status != EXIT_SUCCESS) print_problem(&problem);
    json_decref(arguments);
    settings_free(&settings, &line);
    return status;
}

int main(int argc, char **argv) {
    struct problem problem = {"libsodium cannot start"};
    bool wants_help = argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"));
    if (argc == 1 || (wants_help && argc == 2)) {
        print_overview(wants_help ? stdout : stderr);
        return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) return puts("gatehold " GATEHOLD_VERSION) < 0;
    if (wants_help) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    const struct command *command = NULL;
    if (argv[1][0] == '-')
        fail(&problem, "the command comes first, as in `gatehold status --dir DIR`");
    else if (sodium_init() >= 0)
        command = command_find(argv[1], &problem);
    if (!command) {
        print_problem(&problem);
        return EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_IGN);
    return command->main ? command->main(argc - 1, argv + 1) : run(command, argc - 2, argv + 2);
}
