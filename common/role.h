/* common/role.h: who is who in a cluster. A process is known by its role and a number that Redis gives it when it
 * joins, as in "world-7". No number is given twice, so a restarted process is never taken for its former self. */
#pragma once
#include "common/base.h"

#include <stdio.h>

enum role { ROLE_GATEWAY, ROLE_LOGIN, ROLE_WORLD, ROLE_COUNT };

enum process_state { PROCESS_STARTING, PROCESS_READY, PROCESS_DRAINING, PROCESS_STOPPED };

static inline const char *role_name(enum role role) {
    return role == ROLE_GATEWAY ? "gateway" : role == ROLE_LOGIN ? "login" : "world";
}

struct process_id {
    char text[24];
};

static inline struct process_id process_id(enum role role, uint32_t number) {
    struct process_id id;
    snprintf(id.text, sizeof id.text, "%s-%u", role_name(role), number);
    return id;
}
