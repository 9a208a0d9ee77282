/* world/main.c: gatehold-world, a shard. */
#include "common/install.h"
#include "common/log.h"
#include "common/node.h"
#include "world/shard/game.h"
#include "world/tools.h"

static void before_sleep(void *shard) {
    shard_settle(shard);
}

static int serve(struct node *node) {
    struct problem problem;
    char *folder = *node->settings.game ? must(strdup(node->settings.game)) : install_find("demo", "world/demo");
    struct game *game = game_load(folder, &problem);
    free(folder);
    if (!game) {
        log_error("%s", problem.text);
        return EXIT_USAGE;
    }
    int status = EXIT_USAGE;
    bool opened = node_open(node);
    struct shard *shard = shard_new(&node->settings, node->store, game, node->seed);
    node->before_flush = before_sleep;
    node->context = shard;
    if (opened) status = node_run(node, &shard->core);
    shard_free(shard);
    node_close(node);
    return status;
}

int main(int argc, char **argv) {
    bool as_json = argc == 4 && strcmp(argv[3], "--json") == 0;
    if (argc == 3 + as_json && strcmp(argv[1], "--check") == 0) return tool_check(argv[2], as_json);
    if (argc == 3 && strcmp(argv[1], "--new") == 0) return tool_new(argv[2]);
    struct node node;
    struct command_line line = {0};
    node_configure(&node, ROLE_WORLD, "A shard: it runs worlds of the game, and saves their players.", &line, argc,
                   argv);
    int status = serve(&node);
    settings_free(&node.settings, &line);
    return status;
}
