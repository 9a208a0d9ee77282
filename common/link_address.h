/* common/link_address.h: where a process takes links from other machines. */
#pragma once
#include "common/settings.h"

/* "tcp://ADDRESS:PORT", with * for any port, which the caller frees. The address is the link-address setting, or else
 * the one from which this machine reaches Redis. It may look up a name, so it is for start-up. NULL on a problem. */
char *link_address(const struct settings *settings, struct problem *problem);
