#include "deploy/admin/port/serve.h"

#include "common/install.h"
#include "common/log.h"
#include "deploy/admin/port/door.h"
#include "deploy/admin/port/http.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Before any thread starts, so that none of them takes the signals. */
static int watch_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Only a person at a terminal is shown the token: anything else may be a log. */
static char *greeting_of(const struct door *door, const struct settings *settings) {
    bool is_seen = isatty(STDERR_FILENO);
    char *link = door_link(door, settings, is_seen);
    char *greeting = is_seen || *settings->admin_token
                         ? text_format("serving %s", link)
                         : text_format("serving %s with the token in %s/admin-token", link, settings->dir);
    free(link);
    return greeting;
}

static int serve(const struct settings *settings, const void *socket, struct problem *problem) {
    int handed = (int)*(const uint32_t *)socket;
    struct door door;
    struct redis_address address = {0};
    int stop = watch_stop_signals();
    bool served = door_open(&door, settings, handed, problem) && redis_address_parse(&address, settings, problem) &&
                  (door.socket >= 0 || fail(problem, "admin-port is 0, so there is nothing to serve"));
    if (served) {
        char *console = install_find_page("console"), *greeting = greeting_of(&door, settings);
        json_object_seed(0); /* Before threads share it. */
        log_name("admin");
        log_start(LOG_INFO, settings->log_format);
        served = http_serve(&(struct api){settings, door.token, console}, door.socket, stop, greeting, problem);
        log_stop();
        free(greeting);
        free(console);
    }
    redis_address_free(&address);
    door_close(&door);
    close(stop);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int admin_main(int argc, char **argv) {
    uint32_t handed = 0;
    const struct option_row socket_row = {"socket", OPTION_NUMBER, .least = 3, .most = INT32_MAX,
                                          .help = "Serve this inherited descriptor, which listens, and open no port"};
    static const char usage[] = "Serves the console, the HTTP API and the metrics. `gatehold up` runs one by itself.";
    return command_main(argc, argv,
                        (struct program){{FOR_COMMANDS | FOR_ADMIN, &socket_row, 1, &handed}, usage, .run = serve});
}
