/* common/node.h: the process around a core (common/core.h): settings, the loop, signals, the 20 Hz clock, Redis, the
 * roster, the links and the mail. A server's main opens a node, builds its core, runs the node and closes both. */
#pragma once
#include "common/histogram.h"
#include "common/mesh.h"
#include "common/redis.h"

struct node {
    struct settings settings;
    uv_loop_t *loop;
    struct store *store;
    uint64_t seed;

    /* Each time that the loop is about to sleep, these run before and after the links are flushed. May be NULL. */
    void (*before_flush)(void *context), (*after_flush)(void *context);
    void *context;

    enum role role;
    struct core *core;
    struct redis_address redis_address;
    struct redis *redis, *roster_redis, *mail_redis;
    struct roster roster;
    struct mesh *mesh;
    uv_timer_t clock;
    uv_prepare_t prepare;
    uv_signal_t signals[2];
    timer_t watchdog;
    char host[UV_MAXHOSTNAMESIZE];
    uint64_t clock_shift_us, tick_due_ms, stop_deadline_ms;
    struct histogram tick_times;
    uint64_t slowest_tick_us;
    uint32_t ticks_since_stopped;
    bool ever_joined;
    int exit_status;
};

/* Reads the command line into `node->settings`. It ends the process after --help, --version or a mistake. */
void node_configure(struct node *node, enum role role, const char *summary, struct command_line *line, int argc,
                    char **argv);

/* False, and logged, if the process cannot start. Either way it is to be closed. */
bool node_open(struct node *node);

/* Monotonic, but shifted so that its whole seconds fell on the wall clock's when the process started. Processes
 * on hosts whose clocks agree thus tick at the same instant. Only latency depends on that. */
uint64_t node_now_us(const struct node *node);

/* Returns the process's exit status, when the core has stopped or cannot. */
int node_run(struct node *node, struct core *core);

/* Close the core's own handles first. Nothing calls the core after this. */
void node_close(struct node *node);
