/* login/holder.h: the GameHolder, the core of gatehold-login (common/core.h). Twenty times a second it drains its
 * queue of requests to be placed, and answers each with a route or a refusal. It keeps nothing that Redis does not, so
 * several can run, and when one dies its gateways ask another. */
#pragma once
#include "common/arena.h"
#include "common/core.h"
#include "common/queue.h"
#include "common/settings.h"
#include "common/store.h"
#include "login/password.h"

struct holder {
    struct core core;
    const struct settings *settings;
    struct store *store;
    struct hasher *hasher;
    uint32_t number;
    uint64_t now_ms, next_sweep_ms;
    uint32_t sweeps_under_way;
    struct USpoofChecker *likenesses;

    struct queue queue; /* Of Place messages. An item's session is its ticket, and its seq its gateway's serial. */
    struct asker *askers;
    uint32_t asker_serial;
    struct attempt *attempts;
    uint32_t attempt_count;
    uint64_t placed, refused;
    struct arena arena;
};

struct holder *holder_new(const struct settings *settings, struct store *store, struct hasher *hasher);

/* Neither the store nor the hasher may answer after this. */
void holder_free(struct holder *holder);

static inline uint64_t holder_token_s(const struct holder *holder) {
    return holder->settings->token_days * UINT64_C(86400);
}

/* Dropped if that link has gone: its gateway asks again. */
void holder_answer(struct holder *holder, uint32_t asker, uint32_t id, const ProtobufCMessage *message);
