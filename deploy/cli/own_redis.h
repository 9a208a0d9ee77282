/* deploy/cli/own_redis.h: a Redis that a command starts for itself: on the folder of a cluster that is not running, or
 * on a scratch folder. Stop it whether or not it started. */
#pragma once
#include "deploy/cli/admin.h"

struct own_redis {
    struct admin admin;
    struct settings settings; /* Borrows its texts. */
    pid_t pid;                /* 0 if the admin is connected to a Redis that was running. */
    int lock;
};

/* Connects to the cluster's Redis, and starts it if it is a local one that is not running. */
bool own_redis_of_cluster(struct own_redis *redis, const struct settings *settings, struct problem *problem);

/* Loads FOLDER/dump.rdb. */
bool own_redis_of_dump(struct own_redis *redis, const struct settings *settings, char *folder, struct problem *problem);

void own_redis_stop(struct own_redis *redis);

/* Adds the last lines that a program wrote to a problem. */
bool fail_with_output(struct problem *problem, const char *what, int output);
