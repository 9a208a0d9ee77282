/* deploy/bots/belongings.h: what a client has been told that it owns: items, currencies and experience. Zeroed, that
 * is nothing. */
#pragma once
#include "common/base.h"
#include "rpg.pb-c.h"

#define EXPERIENCE "experience"

struct belonging {
    char *what, *id; /* The id is "" unless this is a unique item. */
    int64_t count;
    bool is_item, equipped, bound;
};

struct belongings {
    struct belonging *all;
    uint32_t count;
    uint64_t digest; /* The sum of belonging_digest() over all, so a ledger's lines add up to the same. */
};

uint64_t belonging_digest(const char *what, const char *id, int64_t count);

/* A count of 0 removes it, and gives NULL. What is returned lasts until the next change. */
struct belonging *belongings_set(struct belongings *belongings, const char *what, const char *id, int64_t count);
void belongings_apply(struct belongings *belongings, const Gh__Character *character);

/* Stacks and unique items of that kind together. */
int64_t belongings_count(const struct belongings *belongings, const char *what);

/* Leaves it empty. */
void belongings_free(struct belongings *belongings);
