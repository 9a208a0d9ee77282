/* gateway/tally.h: counts connections by where they come from (address_group() in common/address.h). */
#pragma once
#include "common/base.h"

/* A zeroed tally is empty, and one that everybody has left holds no memory. */
struct tally {
    void *tree; /* Balanced, as clients choose the keys. */
};

/* Counts one more, unless there are `most` already. Loopback always has room. */
bool tally_enter(struct tally *tally, const char *address, uint32_t most);
void tally_leave(struct tally *tally, const char *address);
