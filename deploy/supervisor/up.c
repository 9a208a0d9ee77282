#include "deploy/supervisor/up.h"

#include "deploy/cli/admin.h"
#include "deploy/cli/print.h"
#include "deploy/supervisor/claim.h"
#include "deploy/supervisor/supervisor.h"

#include <unistd.h>

static void print_help(const struct command_line *line) {
    puts("Usage: gatehold up [options]\n\n"
         "Runs a private Redis, gateways, a login process, world shards and the admin port, and restarts any that "
         "dies.\n"
         "Ctrl-C saves everyone and stops. With --redis it uses that Redis, and starts none.\n\nOptions:");
    settings_print_help(line, stdout);
}

static bool reaches_redis(const struct settings *settings, struct problem *problem) {
    struct admin admin;
    bool reached = admin_open(&admin, settings, problem);
    admin_close(&admin);
    return reached;
}

/* Returns the claim on the folder. Those on the ports last as long as this process. */
static int claim_all(const struct settings *settings, struct problem *problem) {
    int lock = -1;
    if (settings->port == settings->web_port)
        fail(problem, "--port and --web-port are both %u. Give each its own, or pass --web-port 0", settings->port);
    else if (settings->link_port)
        fail(problem, "--link-port is for a server that runs alone: the servers under `up` cannot share one");
    else if (!*settings->redis || reaches_redis(settings, problem))
        lock = claim_folder(settings->dir, problem);
    if (lock < 0) return -1;
    if (claim_port(settings->listen, settings->port, "--port", problem) >= 0 &&
        (!settings->web_port || claim_port(settings->listen, settings->web_port, "--web-port", problem) >= 0))
        return lock;
    close(lock);
    return -1;
}

static int run(const struct settings *settings, struct problem *problem) {
    int lock = claim_all(settings, problem);
    if (lock < 0) return EXIT_FAILURE;
    settings_export(settings);
    struct door door;
    int status = door_open(&door, settings, 0, problem) ? supervise(settings, &door, lock, problem) : EXIT_FAILURE;
    door_close(&door);
    return status;
}

int up_main(int argc, char **argv) {
    struct command_line line = {.users = FOR_UP | FOR_SERVERS | FOR_ADMIN};
    struct settings settings;
    struct problem problem = {""};
    int status = EXIT_SUCCESS;
    if (!settings_load(&settings, &line, argc - 1, argv + 1, &problem) ||
        (line.word_count && !fail(&problem, "\"%s\" is not an option. A game is named with --game", line.words[0])))
        status = EXIT_USAGE;
    else if (line.wants_help)
        print_help(&line);
    else if (line.wants_version)
        puts("gatehold " GATEHOLD_VERSION);
    else
        status = run(&settings, &problem);
    if (status != EXIT_SUCCESS && *problem.text) print_problem(&problem);
    settings_free(&settings, &line);
    return status;
}
