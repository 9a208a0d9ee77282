/* deploy/bots/workload.h: what bots do. A new workload is a file that defines one, a declaration here, and a place in
 * the list in bots.c. The swarm (swarm.h) does the rest: sockets, turns, latency, CPU and the report. */
#pragma once
#include "common/base.h"
#include "proto/client/client.h"

#include <jansson.h>

struct bot;
struct swarm;

struct workload {
    const char *name, *about;
    const char *map;  /* Unless --map says otherwise; "" leaves it to the game. */
    uint32_t players; /* Unless --players says otherwise. */
    uint32_t period_ms;
    enum gh_ticks ticks; /* Probes keep their view whatever this says. */
    bool checks_views;   /* Bots move only by bot_move(), so the probes know what they should see in the end. */
    size_t state_size;   /* Of each bot's `state`, which starts zeroed. */

    /* A playing bot's turn, once a period. What it sends goes out in one write. */
    void (*act)(struct bot *bot);

    /* The rest may be NULL. */
    void (*on_event)(struct bot *bot, const struct gh_event *event);
    /* Before the bots log out: adds figures to the report, frees what the states hold, and may fail the run. */
    bool (*finish)(struct swarm *swarm, json_t *report, struct problem *problem);
};

extern const struct workload town_workload, crowd_workload, flood_workload, play_workload;
