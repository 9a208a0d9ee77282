/* world/game/value/value.h: the steps of a transaction that move items, currencies and experience. Each writes its
 * ledger line, so an estate's lines for one `what` add up to what it holds. Each dooms the transaction, and returns
 * false, for an amount out of range, too little to take, a full bag or a cap. */
#pragma once
#include "world/game/value/transaction.h"

/* Out of nothing, and into nothing. Taking by name takes bound items too, and worn ones last. */
bool value_give(struct transaction *deal, struct estate *to, const struct item *item, int64_t count,
                struct reason reason);
bool value_take(struct transaction *deal, struct estate *from, const struct item *item, int64_t count,
                struct reason reason);

/* Whether giving it would succeed. */
bool value_fits(struct world *world, struct estate *to, const struct item *item, int64_t count);

/* From one estate to another, which nothing bound may go to, or with a NULL `to` into nothing. */
struct passage {
    struct estate *from, *to;
    struct reason sent, received;
};

/* Some of one good, which points into `from` or is NULL; and so many of an item, whichever goods that takes. */
bool value_pass(struct transaction *deal, const struct passage *passage, const struct good *held, int64_t count);
bool value_pass_any(struct transaction *deal, const struct passage *passage, const struct item *item, int64_t count);

/* A new good, which the caller frees. A unique one gets its id and its rolls, and must have a count of 1. */
struct good value_mint(struct world *world, const struct item *item, int64_t count);

/* A good that keeps its identity. Neither takes `good` over, and it must not point into the estate. */
bool value_put(struct transaction *deal, struct estate *to, const struct good *good, struct reason reason);
bool value_remove(struct transaction *deal, struct estate *from, const struct good *good, struct reason reason);

/* What a player means to part with, as a copy that the caller frees either way. It must hold it, and not wear it. */
bool value_choose(struct transaction *deal, const struct estate *from, const Gh__Goods *goods, struct good *chosen);

/* These only check. */
bool value_is_free(struct transaction *deal, const struct good *good);
bool value_check_count(struct transaction *deal, int64_t count);

/* NULL, and doomed, if the game has none. */
const void *value_definition(struct transaction *deal, enum definition_kind kind, ProtobufCBinaryData key);
