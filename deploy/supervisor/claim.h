/* deploy/supervisor/claim.h: what one cluster must have to itself: its folder and its ports. A claim is a descriptor,
 * and lasts until the last process that holds it has ended. Each returns -1 and a problem if it cannot be had. */
#pragma once
#include "common/base.h"

/* Makes the folder if need be. From here on, only this user can read the files that this process makes. */
int claim_folder(const char *folder, struct problem *problem);

/* `flag` is the setting to change if the port is taken. */
int claim_port(const char *address, uint32_t port, const char *flag, struct problem *problem);
