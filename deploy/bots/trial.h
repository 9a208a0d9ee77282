/* deploy/bots/trial.h: one run of a swarm: log in, warm up, measure, let everything settle, check, and log out. */
#pragma once
#include "deploy/bots/swarm.h"

#include <signal.h>
#include <time.h>

enum { WATCHED_MAX = 256 };

struct trial {
    uint32_t warmup_s, seconds, patience_s;
    clockid_t watched[WATCHED_MAX]; /* The CPU clocks of the servers. */
    size_t watched_count;
    const volatile sig_atomic_t *interrupted; /* Ends the measuring early. */
};

/* Fills `report` either way. False unless all logged in and stayed, all was answered, and the views were right. */
bool trial_run(const struct trial *trial, struct swarm *swarm, json_t *report, struct problem *problem);
