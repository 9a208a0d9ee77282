/* common/mesh.h: carries a process's links (common/link.h) over ZeroMQ, and tells its core about them.
 *
 * Login processes and shards listen on one ROUTER each. A gateway opens a DEALER to each of them, whose routing id
 * names the link. When a link breaks, the gateway starts a new one under a new id.
 *
 * Links use Unix sockets or, with a cluster key (common/cluster_key.h), TCP. */
#pragma once
#include "common/roster.h"
#include "common/settings.h"

#include <uv.h>

struct mesh;

/* NULL if it cannot listen. */
struct mesh *mesh_open(uv_loop_t *loop, enum role role, const struct settings *settings, struct problem *problem);

/* Where others reach this process. */
const char *mesh_address(const struct mesh *mesh);

/* "" without a key. */
const char *mesh_key_fingerprint(const struct mesh *mesh);

/* Drops every link, and goes on as process `number`. Until the first call nothing is read. */
void mesh_begin(struct mesh *mesh, struct core *core, uint32_t number);

void mesh_member_came(struct mesh *mesh, const struct member *member);
void mesh_member_went(struct mesh *mesh, const struct member *member);
void mesh_tick(struct mesh *mesh);

/* Sends what the core has queued. Call it before the loop sleeps. */
void mesh_flush(struct mesh *mesh);

/* Both are for just after a flush. The first has the loop come round again without sleeping; the second sleeps here
 * until a peer speaks, deaf to every other socket and timer. */
void mesh_stay_awake(struct mesh *mesh);
void mesh_wait(struct mesh *mesh, uint64_t timeout_us);

bool mesh_is_settled(const struct mesh *mesh);

/* Tells the core nothing. The memory goes once the loop has run. */
void mesh_close(struct mesh *mesh);
