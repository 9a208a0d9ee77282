#include "deploy/admin/port/serve.h"

#include "common/install.h"
#include "common/log.h"
#include "deploy/admin/port/door.h"
#include "deploy/admin/port/http.h"
#include "deploy/cli/print.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Before any thread starts, so that none of them takes the signals. */
static int watch_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Only a person at a terminal is shown the token: anything else may be a log. */
static void announce(const struct door *door, const struct settings *settings) {
    bool is_seen = isatty(STDERR_FILENO);
    char *link = door_link(door, settings, is_seen);
    if (is_seen || *settings->admin_token)
        log_info("serving %s", link);
    else
        log_info("serving %s with the token in %s/admin-token", link, settings->dir);
    free(link);
}

static bool serve(const struct settings *settings, int handed, struct problem *problem) {
    struct door door;
    struct redis_address address = {0};
    int stop = watch_stop_signals();
    bool served = door_open(&door, settings, handed, problem) && redis_address_parse(&address, settings, problem) &&
                  (door.socket >= 0 || fail(problem, "admin-port is 0, so there is nothing to serve"));
    if (served) {
        char *console = install_find_page("console");
        json_object_seed(0); /* Before threads share it. */
        log_name("admin");
        log_start(LOG_INFO, settings->log_format);
        announce(&door, settings);
        served = http_serve(&(struct api){settings, door.token, console}, door.socket, stop, problem);
        log_stop();
        free(console);
    }
    redis_address_free(&address);
    door_close(&door);
    close(stop);
    return served;
}

int admin_main(int argc, char **argv) {
    uint32_t handed = 0;
    const struct option_row socket_row = {"socket", OPTION_NUMBER, .least = 3, .most = INT32_MAX,
                                          .help = "Serve this inherited descriptor, which listens, and open no port"};
    struct command_line line = {FOR_COMMANDS | FOR_ADMIN, &socket_row, 1, &handed};
    struct settings settings;
    struct problem problem;
    int status = EXIT_SUCCESS;
    if (!settings_load(&settings, &line, argc - 1, argv + 1, &problem) ||
        (line.word_count && !fail(&problem, "did not expect \"%s\". See `gatehold admin --help`", line.words[0]))) {
        status = EXIT_USAGE;
    } else if (line.wants_help) {
        puts("Usage: gatehold admin [options]\n\nServes the console, the HTTP API and the metrics. `gatehold up` runs "
             "one by itself.\n\nOptions:");
        settings_print_help(&line, stdout);
    } else if (!serve(&settings, (int)handed, &problem)) {
        status = EXIT_USAGE;
    }
    if (status != EXIT_SUCCESS) print_problem(&problem);
    settings_free(&settings, &line);
    return status;
}
