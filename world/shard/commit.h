/* world/shard/commit.h: commit, then tell. Stores what has value, off the tick.
 *
 * A holding is something that Redis keeps under a version: a character, or a record that scripts share. The rules
 * change one in memory and say so here. Holdings that changed together form one write, which is stored whole or not at
 * all, with its ledger lines. Writes gather while a batch is under way and leave together as the next, so a shard has
 * one batch in flight, and repeats it under its number until Redis answers.
 *
 * A refused write puts its holdings back as Redis has them, and whatever was built on it is refused too. */
#pragma once
#include "common/histogram.h"
#include "common/role.h"
#include "common/store.h"

enum verdict {
    VERDICT_STORED,
    VERDICT_REFUSED, /* Definitely not stored. */
    VERDICT_UNKNOWN, /* This shard was given up. Free what must be freed, and neither give nor tell anything. */
};

struct holding;

struct holding_type {
    void (*save)(struct holding *holding, struct buffer *data);
    /* Back to what is stored. With NULL that is not to be had: the holding is not this shard's any more. */
    void (*reload)(struct holding *holding, const char *data, size_t size);
};

/* It may be freed only while commit_is_settled(), and not from within `reload` or an outcome. */
struct holding {
    const struct holding_type *type;
    char *key;      /* After the prefix, as in "character:7". */
    uint64_t epoch; /* 0 for a shared record, which only its version guards. */
    uint64_t version;
    uint32_t stored_connection, stored_seq; /* The last request that the open write settles, if any. */

    struct write *open, *flying;
    const redisReply *truth;
};

struct ledger_line {
    uint64_t dbid;    /* Whose; 0 for a shared record. */
    const char *what; /* An item, a currency, "experience", a quest. */
    int64_t amount;
    const char *why;
    const char *with; /* The other party, or NULL. */
    const char *item; /* The permanent id of a unique item, or NULL. */
};

struct commit {
    struct store *store;
    struct process_id shard;
    uint64_t ledger_ms;

    struct write *open, *flying;
    uint64_t batch, now_ms, sent_ms;
    uint64_t stored_writes, refused_writes;
    struct histogram waits; /* For each batch's answer. */
};

/* `note` is the copy that commit_then() made. */
typedef void commit_outcome(void *context, enum verdict verdict, const void *note, size_t note_size);

/* Each of these three marks its holdings as changed. */
void commit_change(struct commit *commit, struct holding *holding);
void commit_together(struct commit *commit, struct holding *a, struct holding *b);
void commit_ledger(struct commit *commit, struct holding *holding, const struct ledger_line *line);

/* Runs `outcome` once all that has changed in the holding so far is decided: at once, if that is nothing.
 * A holding's outcomes run in the order given. */
void commit_then(struct holding *holding, commit_outcome *outcome, void *context, const void *note, size_t note_size);

static inline bool commit_is_settled(const struct holding *holding) {
    return !holding->open && !holding->flying;
}

/* False while too much of the holding's waits for Redis, or has waited too long. Ask before any change of value. */
bool commit_has_room(const struct commit *commit, const struct holding *holding);

/* Sends the next batch if none is under way. Call it where no change is half made. */
void commit_flush(struct commit *commit, uint64_t now_ms);

/* Ends every write as unknown. */
void commit_abandon(struct commit *commit);
