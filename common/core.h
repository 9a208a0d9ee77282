/* common/core.h: what a server is to the process around it (common/node.h). A core has no socket, clock or global:
 * it is handed links, a store and the time, so a test can play any race through it. */
#pragma once
#include "common/link.h"

#include <jansson.h>

enum { TICK_MS = 50, TICKS_PER_S = 1000 / TICK_MS };

struct core {
    /* The cluster knows this process by `number`. If it is called again, the cluster had given the process up: its
     * links are down, and whatever it owned is somebody else's. */
    void (*joined)(struct core *core, uint32_t number);

    /* A link is valid from link_up until link_down returns. Frames may be sent at once. */
    void (*link_up)(struct core *core, struct link *link);
    void (*link_down)(struct core *core, struct link *link);
    void (*receive)(struct core *core, struct link *link, const struct frame *frame);

    /* `now_ms` is monotonic, and a multiple of TICK_MS. */
    void (*tick)(struct core *core, uint64_t now_ms);

    /* A letter to this process or to its role (common/mail.h). False if the core has no such command. */
    bool (*mail)(struct core *core, const char *command, json_t *letter);

    /* Adds numbers for the process's hash in Redis. */
    void (*report)(struct core *core, json_t *figures);

    /* Begins to wind down. The process ends when `state` is PROCESS_STOPPED. */
    void (*stop)(struct core *core);

    enum process_state state;
};

static inline void report_figure(json_t *figures, const char *name, uint64_t value) {
    json_object_set_new(figures, name, json_integer((json_int_t)value));
}
