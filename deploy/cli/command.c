#include "deploy/cli/command.h"

#include "common/mail.h"
#include "common/text.h"
#include "deploy/cli/print.h"

const struct command *command_find(const char *name, struct problem *problem) {
    struct nearest nearest = {.wrong = name};
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(command->name, name) == 0) return command;
        nearest_offer(&nearest, command->name);
    }
    fail(problem, "there is no command \"%s\"; the nearest is \"%s\". `gatehold --help` lists them", name,
         nearest.best);
    return NULL;
}

union option_value {
    char *text;
    uint32_t number;
    bool on;
};

static json_t *option_json(const struct option_row *row, const union option_value *value) {
    if (row->kind == OPTION_SWITCH) return json_boolean(value->on);
    if (row->kind == OPTION_NUMBER) return json_integer(value->number);
    if (row->kind != OPTION_CHOICE) return json_string_nocheck(value->text);
    const char *word = row->fallback;
    for (uint32_t i = 0; i < value->number; i++) word += strcspn(word, "|") + 1;
    return json_stringn(word, strcspn(word, "|"));
}

static bool knows_all(const struct command *command, json_t *given, struct problem *problem) {
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        struct nearest nearest = {.wrong = name};
        const struct option_row *row = command->parameters;
        for (; row->name && strcmp(row->name, name) != 0; row++) nearest_offer(&nearest, row->name);
        if (!row->name && !nearest.best) return fail(problem, "%s takes no arguments", command->name);
        if (!row->name)
            return fail(problem, "%s takes no \"%s\"; the nearest is \"%s\"", command->name, name, nearest.best);
    }
    return true;
}

static bool add_argument(json_t *arguments, const struct command *command, const struct option_row *row,
                         const char *text, struct problem *problem) {
    union option_value value = {0};
    /* A local command's text may be a path, which is any bytes. */
    if (!command->local && !text_is_valid((const uint8_t *)text, strlen(text)))
        return fail(problem, "%s is not UTF-8 text", row->name);
    if (!option_assign(row, &value, text, problem)) return false;
    json_object_set_new(arguments, row->name, option_json(row, &value));
    if (row->kind == OPTION_TEXT || row->kind == OPTION_SECRET) free(value.text);
    return true;
}

json_t *command_arguments(const struct command *command, json_t *given, struct problem *problem) {
    json_t *arguments = json_object();
    bool good = knows_all(command, given, problem);
    for (const struct option_row *row = command->parameters; good && row->name; row++) {
        const json_t *value = json_object_get(given, row->name);
        char *dumped = value && !json_is_string(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
        const char *fallback = row->kind == OPTION_CHOICE ? NULL : row->fallback;
        const char *text = dumped ? dumped : value ? json_string_value(value) : fallback;
        if (text)
            good = add_argument(arguments, command, row, text, problem);
        else if (row - command->parameters < command->required)
            good = fail(problem, "%s needs its %s. %s", command->name, row->name, row->help);
        free(dumped);
    }
    if (good) return arguments;
    json_decref(arguments);
    return NULL;
}

json_t *command_carry_out(const struct command *command, const json_t *arguments, struct admin *admin,
                          struct problem *problem) {
    json_t *result = command->run(arguments, admin, problem);
    const char *message = letter_text(result, "message");
    if (command->recorded && *message) admin_record(admin, command->name, 0, message);
    return result;
}

int command_main(int argc, char **argv, struct program program) {
    struct command_line *line = &program.line;
    struct settings settings;
    struct problem problem;
    const char *name = argv[0];
    int status = EXIT_SUCCESS;
    if (!settings_load(&settings, line, argc - 1, argv + 1, &problem)) {
        status = EXIT_USAGE;
    } else if (line->word_count) {
        fail(&problem, "did not expect \"%s\". %sSee `gatehold %s --help`", line->words[0],
             program.hint ? program.hint : "", name);
        status = EXIT_USAGE;
    } else if (line->wants_help) {
        printf("Usage: gatehold %s [options]\n\n%s\n\nOptions:\n", name, program.usage);
        settings_print_help(line, stdout);
    } else if (line->wants_version) {
        puts("gatehold " GATEHOLD_VERSION);
    } else {
        *problem.text = 0;
        status = program.run(&settings, line->own_values, &problem);
    }
    if (status != EXIT_SUCCESS && *problem.text) print_problem(&problem);
    settings_free(&settings, line);
    return status;
}

json_t *with_message(json_t *result, const char *format, ...) {
    va_list values;
    va_start(values, format);
    json_object_set_new(result, "message", json_vsprintf(format, values));
    va_end(values);
    return result;
}
