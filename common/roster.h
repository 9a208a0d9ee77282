/* common/roster.h: keeps a process in the cluster's list of who is alive, and watches the others.
 *
 * Four times a second it beats and reads everybody's beat. A process whose beat stood still through a lease's worth
 * of our own answered beats is given up. While Redis is away no beat is answered, so nobody is blamed for it.
 * Owns no socket and no clock. */
#pragma once
#include "common/core.h"
#include "common/store.h"

struct member {
    struct member *prev, *next;
    enum role role;
    uint32_t number;
    char *address; /* Where it takes links; "" for a gateway. */
    uint64_t beat;
    int beats_missed;
    bool listed;
};

struct roster_io {
    void (*joined)(void *context, uint32_t number); /* Again, with a new number, after being given up. */
    void (*refused)(void *context, const char *cause);
    void (*member_came)(void *context, const struct member *member);
    void (*member_went)(void *context, const struct member *member);
    void (*report)(void *context, json_t *figures);
    void *context;
};

struct roster {
    struct store *store; /* Best one of its own, so that no beat waits behind a large write. */
    struct roster_io io;
    enum role role;
    const char *address, *host;
    char key[17], machine[37]; /* The key's fingerprint and the kernel's boot id tell who can reach whom. */
    uint32_t pid, lease_ms;

    uint32_t number; /* 0 until it has joined. */
    struct member *members;
    enum process_state state, told_state;
    uint64_t now_ms, counted_ms, reported_ms;
    json_t *reported; /* The figures that Redis has, so that only changes are sent. */
    bool calling, hinted, left;
};

/* With PROCESS_STOPPED the process leaves the list, and `left` is set when it has. */
void roster_tick(struct roster *roster, enum process_state state, uint64_t now_ms);

/* The list may have changed: read it now. */
void roster_hint(struct roster *roster);

/* Redis was away, and the others need time to find it again. */
void roster_forgive(struct roster *roster);

void roster_free(struct roster *roster);
