/* deploy/bots/probes.h: compares what the probes see with where the bots know themselves to be. */
#pragma once
#include "deploy/bots/swarm.h"

/* How many times a probe lacks a bot that is in range, has one that is not, or has one on the wrong tile. It means
 * something once every walk has ended. Entities other than the swarm's are not judged. */
uint64_t probes_count_errors(const struct swarm *swarm);
