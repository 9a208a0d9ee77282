#include "deploy/cli/game.h"

#include "deploy/cli/print.h"
#include "deploy/supervisor/spawn.h"

#include <errno.h>
#include <unistd.h>

enum { RELOAD_TIMEOUT_S = 30 };

json_t *reload_run(const json_t *arguments UNUSED, struct admin *admin, struct problem *problem) {
    json_t *answers = admin_ask(admin, "world", json_pack("{ss}", "command", "reload"), RELOAD_TIMEOUT_S, problem);
    if (!answers) return NULL;
    size_t count = json_array_size(answers);
    return with_message(json_pack("{so}", "shards", answers), "Reloaded the game on %zu shard%s", count,
                        count == 1 ? "" : "s");
}

/* Becomes `gatehold-world FLAG PATH`, with --json if that is allowed and given. */
static int become_shard(char *flag, bool takes_json, const char *help, int argc, char **argv) {
    bool as_json = false;
    const struct option_row json_row = {"json", OPTION_SWITCH, .help = "Print JSON, for programs"};
    struct command_line line = {FOR_COMMANDS, &json_row, takes_json, &as_json};
    struct settings settings;
    struct problem problem;
    bool understood = settings_load(&settings, &line, argc - 1, argv + 1, &problem);
    settings_free(&settings, &line);
    if (understood && (line.wants_help || line.word_count != 1)) {
        fputs(help, line.wants_help ? stdout : stderr);
        return line.wants_help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (understood) {
        char *program = server_path(ROLE_WORLD);
        execv(program, (char *[]){program, flag, line.words[0], as_json ? "--json" : NULL, NULL});
        fail(&problem, "cannot run %s: %s", program, strerror(errno));
        free(program);
    }
    print_problem(&problem);
    return EXIT_USAGE;
}

int check_main(int argc, char **argv) {
    return become_shard("--check", true,
                        "Usage: gatehold check PATH [--json]\n\n"
                        "Loads a game folder or one map as a shard would, and says what is wrong with it.\n",
                        argc, argv);
}

int new_main(int argc, char **argv) {
    return become_shard("--new", false,
                        "Usage: gatehold new DIR\n\n"
                        "Makes a small game in a new folder. Play it with `gatehold up --game DIR`.\n",
                        argc, argv);
}
