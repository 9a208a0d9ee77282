/* world/game/value/transaction.h: the one way in which value changes.
 *
 *   struct transaction deal = {world};       nothing else may run between this and its end
 *   value_take(&deal, ...); value_give(&deal, ...);     (value.h)
 *   transaction_commit(&deal);
 *
 * Changes are made in memory at once, so later steps see them. The first step that fails dooms the transaction, and
 * the others then do nothing, so a caller need only look at the end: either every estate is put back as it was, or all
 * that changed goes to Redis as one write with its ledger lines, and its players hear of it when that is stored.
 * Whatever else is to happen is an action, which runs only if the transaction commits. */
#pragma once
#include "world/game/value/estate.h"
#include "world/shard/requests.h"

struct transaction {
    struct world *world;
    struct player *actor; /* For whom it is done, if anybody. */
    uint32_t seq;         /* Of the actor's request, if it serves one. */

    Gh__Code code; /* Not CODE_NONE once it is doomed, and `problem` then says why, in words for a player. */
    struct problem problem;
    struct buffer shares, lines, actions, documents;
};

struct reason {
    const char *why, *with; /* As in struct ledger_line. */
};

enum moment {
    AT_ONCE = 1, /* As it commits. These may run scripts and other transactions. */
    ONCE_STORED =
        2, /* These two keep their order within a world, may outlive a reload, and may start no transaction. */
    IF_REFUSED = 4,
    IF_UNDONE = 8, /* Instead of committing. */
    AT_ANY_END = ONCE_STORED | IF_REFUSED | IF_UNDONE,
};

struct action {
    void (*run)(struct world *world, const struct action *action);
    enum moment when;         /* AT_ONCE, or any of the others together. As it runs, the one that has come. */
    uint64_t subject, source; /* UIDs or handles. */
    int64_t amount;
    struct tile at;
    const void *definition; /* AT_ONCE only. */
    json_t *json;           /* Taken over. */
};

static inline struct transaction transaction_for(const struct request *request) {
    return (struct transaction){request->player->world, request->player, request->seq};
}

/* Dooms it, unless it is doomed already, and returns false. */
bool transaction_refuse(struct transaction *deal, Gh__Code code, const char *format, ...) PRINTF_LIKE(3);

/* Call this before changing an estate. False if the transaction is doomed. */
bool transaction_touch(struct transaction *deal, struct estate *estate);

void transaction_ledger(struct transaction *deal, struct estate *estate, const char *what, int64_t amount,
                        struct reason reason, const json_t *item_id);

/* Replaces JSON that is not part of an estate, and so is not stored. It takes over `value`. */
void transaction_replace(struct transaction *deal, json_t **slot, json_t *value);

void transaction_then(struct transaction *deal, struct action action);

/* A push, once all is stored. With a NULL player, to everybody in the world. */
void transaction_send(struct transaction *deal, const struct player *player, Gh__Id id,
                      const ProtobufCMessage *message);
void transaction_tell(struct transaction *deal, const struct player *player, const char *text);

/* Whether it has done nothing so far. */
bool transaction_is_empty(const struct transaction *deal);

/* Each ends it. Committing one that is doomed, or for which Redis has no room, undoes it and returns false. */
bool transaction_commit(struct transaction *deal);
void transaction_undo(struct transaction *deal);

/* After its end: the request's one reply, if it has a request. */
void transaction_reply(const struct transaction *deal);

/* Commits and replies. */
enum request_result transaction_finish(struct transaction *deal);

/* What waits for its write in one world. */
struct outbox {
    struct parcel *parcels;
    uint32_t count;
    json_t *owed; /* For world_data.c, until no parcel is left. */
};

void outbox_free(struct outbox *outbox);
