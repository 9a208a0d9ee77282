/* login/main.c: gatehold-login, the GameHolder. */
#include "common/log.h"
#include "common/node.h"
#include "login/holder.h"
#include "login/identity.h"

int main(int argc, char **argv) {
    struct node node;
    struct command_line line = {0};
    node_configure(&node, ROLE_LOGIN, "The GameHolder: it checks accounts, and assigns sessions to worlds.", &line,
                   argc, argv);
    struct problem problem;
    bool opened = node_open(&node);
    if (opened && !identity_check_settings(&node.settings, &problem)) {
        log_error("%s", problem.text);
        opened = false;
    }
    struct hasher *hasher = hasher_open(node.loop, &node.settings);
    struct holder *holder = holder_new(&node.settings, node.store, hasher);
    int status = opened ? node_run(&node, &holder->core) : EXIT_USAGE;
    hasher_stop(hasher);
    node_close(&node);
    holder_free(holder);
    hasher_free(hasher);
    settings_free(&node.settings, &line);
    return status;
}
