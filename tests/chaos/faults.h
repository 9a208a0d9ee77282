/* tests/chaos/faults.h: does harm to a test's cluster, and mends it after a while. The seed alone decides which harm
 * befalls whom, in what order and for how long; several are often under way at once. */
#pragma once
#include "tests/support/cluster.h"

#include <jansson.h>

/* Taps every server (tests/support/tap.h), so call it before they start, and close it after they have stopped. */
struct faults *faults_open(struct cluster *cluster, uint64_t seed);
void faults_close(struct faults *faults);

/* Draws from the faults that have `only` in their name. Returns when the last is mended and every server is ready. The
 * result counts them by name. */
json_t *faults_run(struct faults *faults, uint32_t count, const char *only);
