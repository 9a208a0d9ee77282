#include "world/game/value/value.h"

#include "world/game/play/character.h"

#include <inttypes.h>

enum { RECORD_SLOTS = 1000 };

static const char *title_of(const struct good *good) {
    return good->item ? good->item->is.title : json_string_value(good->name);
}

const void *value_definition(struct transaction *deal, enum definition_kind kind, ProtobufCBinaryData key) {
    const void *found = content_find_bytes(content_of(deal->world), kind, key);
    if (!found)
        transaction_refuse(deal, GH__CODE__CODE_UNDEFINED, "This game has no such %s.", definition_kind_name(kind));
    return found;
}

bool value_check_count(struct transaction *deal, int64_t count) {
    return (count > 0 && count <= AMOUNT_MAX) ||
           transaction_refuse(deal, GH__CODE__CODE_BAD_AMOUNT, "An amount must be from 1 to %" PRId64 ".", AMOUNT_MAX);
}

bool value_is_free(struct transaction *deal, const struct good *good) {
    return !good_is_bound(good) || transaction_refuse(deal, GH__CODE__CODE_BOUND, "%s is bound.", title_of(good));
}

struct good value_mint(struct world *world, const struct item *item, int64_t count) {
    struct good good = {json_incref(item->is.name), item, count};
    if (!item->is_unique) return good;
    /* No two shards, and no two runs of one, ever have the same number. */
    good.id = must(json_sprintf("%u-%" PRIu64, world->shard->number, ++game_of(world)->minted));
    if (item->rolls.size) good.data = must(json_object());
    EACH (const struct roll, roll, &item->rolls) {
        int64_t above = random_below(&world->shard->random, (uint32_t)(roll->most - roll->least) + 1);
        json_object_set_new(good.data, content_of(world)->rules->stat_names[roll->stat],
                            json_integer(roll->least + above));
    }
    return good;
}

static struct good *same_good(const struct estate *estate, const struct good *wanted) {
    EACH (struct good, good, &estate->goods) {
        bool is_same_kind = wanted->item ? good->item == wanted->item : json_equal(good->name, wanted->name);
        if (is_same_kind && (wanted->id ? json_equal(good->id, wanted->id) : !good->id)) return good;
    }
    return NULL;
}

bool value_put(struct transaction *deal, struct estate *to, const struct good *good, struct reason reason) {
    if (!value_check_count(deal, good->count) || !transaction_touch(deal, to)) return false;
    const struct item *item = good->item;
    struct good *stack = good->id ? NULL : same_good(to, good);
    int64_t held = stack ? stack->count : 0, cap = item ? item->cap : AMOUNT_MAX;
    if (good->count > cap - held)
        return transaction_refuse(deal, GH__CODE__CODE_NO_ROOM, "Nobody can hold more than %" PRId64 " %s.", cap,
                                  title_of(good));
    if (item && item_takes_slots(item)) {
        int64_t needed = howmany(held + good->count, item->stack) - howmany(held, item->stack);
        int64_t slots = to->player ? content_of(deal->world)->rules->slots : RECORD_SLOTS;
        if (needed && estate_slots_used(to) + needed > slots)
            return transaction_refuse(deal, GH__CODE__CODE_NO_ROOM, "There is no room in the bag for %s.",
                                      title_of(good));
    }
    if (stack) {
        stack->count += good->count;
    } else {
        struct good added = good_copy(good);
        added.is_worn = false;
        buffer_append(&to->goods, &added, sizeof added);
    }
    transaction_ledger(deal, to, json_string_value(good->name), good->count, reason, good->id);
    return !deal->code;
}

static bool refuse_lack(struct transaction *deal, const char *title) {
    return transaction_refuse(deal, GH__CODE__CODE_NOT_ENOUGH, "There is not enough %s.", title);
}

bool value_remove(struct transaction *deal, struct estate *from, const struct good *good, struct reason reason) {
    if (!value_check_count(deal, good->count) || !transaction_touch(deal, from)) return false;
    struct good *held = same_good(from, good);
    if (!held || held->count < good->count) return refuse_lack(deal, title_of(good));
    transaction_ledger(deal, from, json_string_value(good->name), -good->count, reason, good->id);
    if ((held->count -= good->count)) return !deal->code;
    good_free(held);
    list_remove(&from->goods, held, sizeof *held);
    if (estate_count(from, good->item)) return !deal->code;
    if (json_equal(from->pet, good->name)) json_replace(&from->pet, NULL);
    if (json_equal(from->mount, good->name)) json_replace(&from->mount, NULL);
    return !deal->code;
}

bool value_give(struct transaction *deal, struct estate *to, const struct item *item, int64_t count,
                struct reason reason) {
    value_check_count(deal, count);
    /* Experience is earned, not paid for, so its cap swallows the rest instead of refusing. */
    if (item->class == ITEM_EXPERIENCE) count = MIN(count, item->cap - estate_count(to, item));
    while (count > 0 && !deal->code) {
        struct good good = value_mint(deal->world, item, item->is_unique ? 1 : count);
        value_put(deal, to, &good, reason);
        count -= good.count;
        good_free(&good);
    }
    return !deal->code;
}

bool value_fits(struct world *world, struct estate *to, const struct item *item, int64_t count) {
    struct transaction trial = {world};
    bool fits = value_give(&trial, to, item, count, (struct reason){"trial"});
    transaction_undo(&trial);
    return fits;
}

bool value_pass(struct transaction *deal, const struct passage *passage, const struct good *held, int64_t count) {
    if (!value_check_count(deal, count)) return false;
    if (!held || held->count < count) return refuse_lack(deal, "of that");
    struct good good = good_copy(held);
    good.count = count;
    if (passage->to) value_is_free(deal, &good);
    if (value_remove(deal, passage->from, &good, passage->sent) && passage->to)
        value_put(deal, passage->to, &good, passage->received);
    good_free(&good);
    return !deal->code;
}

bool value_pass_any(struct transaction *deal, const struct passage *passage, const struct item *item, int64_t count) {
    if (value_check_count(deal, count) && estate_count(passage->from, item) < count) refuse_lack(deal, item->is.title);
    while (count > 0 && !deal->code) {
        const struct good *held = estate_good(passage->from, item);
        int64_t some = MIN(held->count, count);
        value_pass(deal, passage, held, some);
        count -= some;
    }
    return !deal->code;
}

bool value_take(struct transaction *deal, struct estate *from, const struct item *item, int64_t count,
                struct reason reason) {
    return value_pass_any(deal, &(struct passage){from, NULL, reason}, item, count);
}

static const struct good *find_chosen(struct transaction *deal, const struct estate *from, const Gh__Goods *goods) {
    const struct item *item = goods->id.len ? NULL : value_definition(deal, DEFINE_ITEM, goods->what);
    const struct good *held = item ? estate_good(from, item) : estate_unique(from, goods->id);
    if (!held || !held->item) {
        refuse_lack(deal, item ? item->is.title : "of that");
        return NULL;
    }
    if (held->id && !goods->id.len)
        transaction_refuse(deal, GH__CODE__CODE_MALFORMED, "Each %s has its own id: say which.", title_of(held));
    return held;
}

bool value_choose(struct transaction *deal, const struct estate *from, const Gh__Goods *goods, struct good *chosen) {
    *chosen = (struct good){0};
    if (!goods) return transaction_refuse(deal, GH__CODE__CODE_MALFORMED, "The request names no goods.");
    const struct good *held = value_check_count(deal, goods->count) ? find_chosen(deal, from, goods) : NULL;
    if (!held || deal->code) return false;
    if (held->count < goods->count) return refuse_lack(deal, title_of(held));
    if (held->is_worn)
        return transaction_refuse(deal, GH__CODE__CODE_NOT_ALLOWED, "Take %s off first.", title_of(held));
    *chosen = good_copy(held);
    chosen->count = goods->count;
    return true;
}
