/* gateway/gateway.h: the core of gatehold-gateway (common/core.h). It owns the sessions, routes their bytes, and knows
 * no rule of the game. */
#pragma once
#include "common/core.h"
#include "common/settings.h"
#include "common/store.h"
#include "common/uid.h"
#include "gateway/tally.h"

/* Why a connection ended, for the figures. */
enum drop {
    DROP_CLOSED,
    DROP_REFUSED,
    DROP_BAD_FRAME,
    DROP_SILENT,
    DROP_SLOW_READER,
    DROP_FULL,
    DROP_DRAIN,
    DROP_COUNT
};

struct gateway_io {
    void (*random)(void *bytes, size_t size); /* Good enough for secrets. */
    void (*stop_listening)(void *context);
    void *context;
};

/* line.c's. */
struct line {
    struct waiter *waiters, *next;
    uint32_t count;
    uint64_t round_due_ms;
    bool is_asking;
};

struct gateway {
    struct core core;
    const struct settings *settings;
    struct store *store;
    struct gateway_io io;
    uint32_t number;
    uint64_t now_ms;

    struct uid_array tickets;
    struct session *sessions, *unplaced, *answers, *news;
    uint32_t session_count, sessions_max, playing;
    struct tally addresses;
    struct line line;
    struct link **links;
    uint32_t link_count, next_login;

    uint64_t bytes_in, bytes_out, logins, drops[DROP_COUNT];
    uint64_t next_round_ms;
};

struct gateway *gateway_new(const struct settings *settings, struct store *store, struct gateway_io io,
                            uint32_t sessions_max);

/* Closes whatever connections are left. */
void gateway_free(struct gateway *gateway);

/* NULL if there is none. */
struct link *gateway_shard_link(const struct gateway *gateway, uint32_t shard);

/* Takes turns among the login processes that answer. NULL if none does. */
struct link *gateway_login_link(struct gateway *gateway);

bool gateway_link_answers(const struct link *link);
