/* tests/support/up.h: a cluster that `gatehold up` runs, in a test's folder and with its game.
 *
 *     struct cluster *cluster = NO_SERVERS();
 *     struct up up = UP(cluster, "--shards", "3");
 *     LOGIN(cluster, .address = up.address);
 *     up_stop(&up);
 */
#pragma once
#include "tests/support/player.h"

#include <jansson.h>

struct up {
    struct command command;
    const char *port, *address;
};

#define NO_SERVERS(...) \
    cluster_prepare(&(struct cluster_options){.gateways = NONE, .logins = NONE, .shards = NONE, __VA_ARGS__})

/* UP() returns when it has said "ready". The words come last, so they beat the test's own settings. */
#define UP(cluster, ...) up_await_ready(UP_SPAWN(cluster, GATEHOLD_PROGRAM, __VA_ARGS__))
#define UP_SPAWN(cluster, program, ...) up_spawn(cluster, program, (const char *const[]){__VA_ARGS__, NULL})
struct up up_spawn(struct cluster *cluster, const char *program, const char *const *words);
struct up up_await_ready(struct up up);

/* SIGINT, and it must exit 0. */
void up_stop(struct up *up);

/* What a command printed, as JSON that lasts until the next call. The command must have succeeded. */
json_t *printed_json(struct command command);

/* The pid of the first ready process of a role in `gatehold status`, or 0; and how many there are. */
int ready_pid(struct cluster *cluster, const char *role);
int ready_count(struct cluster *cluster, const char *role);

bool file_has(const char *path, const char *text);
bool process_is_gone(int pid);

/* A command that failed, and said this. */
#define assert_refused(finished, part)              \
    do {                                            \
        const struct command refused_ = (finished); \
        assert_contains(refused_.err, part);        \
        ck_assert_int_ne(refused_.status, 0);       \
    } while (0)

#define assert_done(finished)                                   \
    do {                                                        \
        const struct command done_ = (finished);                \
        ck_assert_msg(done_.status == 0, "%.1500s", done_.err); \
    } while (0)
