/* common/cluster_key.h: the one secret that lets a server into a cluster on several machines.
 *
 * Both ends of a link use it as their CURVE key. CURVE alone would admit anybody who knows the public half, so a
 * listener also has a doorkeeper: a ZAP handler that admits only those who prove that they hold the secret half. */
#pragma once
#include "common/base.h"

#include <uv.h>

enum { CLUSTER_KEY_BYTES = 32 };

struct cluster_key {
    uint8_t secret[CLUSTER_KEY_BYTES], public[CLUSTER_KEY_BYTES];
    char fingerprint[17]; /* Safe to show. */
};

struct cluster_key_text {
    char text[2 * CLUSTER_KEY_BYTES + 1];
};

struct cluster_key_text cluster_key_generate(void);

/* The problem never repeats the text. */
bool cluster_key_parse(struct cluster_key *key, const char *text, struct problem *problem);

/* Call it before the socket binds or connects. False, with errno set, if ZeroMQ has no CURVE. */
bool cluster_key_apply(const struct cluster_key *key, void *socket, bool listens);

/* Open it before any socket of the ZeroMQ context binds. NULL, with errno set, if that fails. */
struct doorkeeper *doorkeeper_open(uv_loop_t *loop, void *context, const struct cluster_key *key);

/* May be NULL. The memory goes once the loop has run. */
void doorkeeper_close(struct doorkeeper *doorkeeper);
