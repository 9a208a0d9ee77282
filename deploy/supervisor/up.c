#include "deploy/supervisor/up.h"

#include "deploy/cli/command.h"
#include "deploy/supervisor/claim.h"
#include "deploy/supervisor/supervisor.h"

#include <unistd.h>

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

static int run(const struct settings *settings, const void *own_values UNUSED, struct problem *problem) {
    int lock = claim_all(settings, problem);
    if (lock < 0) return EXIT_FAILURE;
    settings_export(settings);
    struct door door;
    int status = door_open(&door, settings, 0, problem) ? supervise(settings, &door, lock, problem) : EXIT_FAILURE;
    door_close(&door);
    return status;
}

int up_main(int argc, char **argv) {
    static const char usage[] =
        "Runs a private Redis, gateways, a login process, world shards and the admin port, and restarts any that "
        "dies.\nCtrl-C saves everyone and stops. With --redis it uses that Redis, and starts none.";
    return command_main(
        argc, argv, (struct program){{FOR_UP | FOR_SERVERS | FOR_ADMIN}, usage, "A game is named with --game. ", run});
}
