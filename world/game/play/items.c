/* Using and wearing. */
#include "world/game/play/rules.h"

static void take_effect(struct world *world, const struct action *action) {
    const struct item *item = action->definition;
    struct entity *user = entity_find(world, action->subject);
    cooldown_start(user, &item->is, item->cooldown_ms);
    if (item->heal) combat_heal(user, user, item->heal, item->is.key);
    if (item->mana && can_fight(user))
        vitals_set(user, body_of(user)->health, (int64_t)body_of(user)->mana + item->mana);
    if (item->effect) effect_apply(user, user, item->effect);
}

static bool use(struct transaction *deal, const struct good *good) {
    const struct item *item = good->item;
    struct entity *user = deal->actor->entity;
    if (!item_is_usable(item))
        return transaction_refuse(deal, GH__CODE__CODE_NOT_ALLOWED, "%s cannot be used.", item->is.title);
    if (is_stunned(user)) return transaction_refuse(deal, GH__CODE__CODE_BUSY, "You are stunned.");
    if (cooldown_runs(user, &item->is))
        return transaction_refuse(deal, GH__CODE__CODE_COOLING_DOWN, "%s is not ready.", item->is.title);
    if (!character_has_level(deal, deal->actor, item->level, &item->is)) return false;
    if (!item->is_kept) value_remove(deal, estate_of(deal->actor), good, (struct reason){"use"});
    transaction_then(deal, (struct action){take_effect, AT_ONCE, user->uid, .definition = item});
    if (item->effect) transaction_then(deal, effect_undoing(user, item->effect));
    if (!script_wants(content_of(deal->world), EVENT_USE)) return !deal->code;
    json_t *used = good_to_json(good);
    script_consult(deal, &(struct call){EVENT_USE, &item->is, {AS_ENTITY(user), AS_JSON(used)}});
    json_decref(used);
    return !deal->code;
}

enum request_result on_use(const struct request *request) {
    const Gh__Use *message = request->message;
    const struct estate *estate = estate_of(request->player);
    struct transaction deal = transaction_for(request);
    const struct good *held = message->id.len
                                  ? estate_unique(estate, message->id)
                                  : estate_good(estate, value_definition(&deal, DEFINE_ITEM, message->what));
    if (held && held->item) {
        struct good good = good_copy(held);
        good.count = 1;
        use(&deal, &good);
        good_free(&good);
    } else {
        transaction_refuse(&deal, GH__CODE__CODE_NOT_ENOUGH, "You have none.");
    }
    return transaction_finish(&deal);
}

static void put_on(struct estate *estate, struct good *worn) {
    EACH (struct good, good, &estate->goods)
        if (good->item && good->item->slot && strcmp(good->item->slot, worn->item->slot) == 0) good->is_worn = false;
    worn->is_worn = true;
    worn->is_bound |= worn->item->binds == BINDS_WHEN_WORN;
}

enum request_result on_equip(const struct request *request) {
    const Gh__Equip *equip = request->message;
    struct estate *estate = estate_of(request->player);
    struct transaction deal = transaction_for(request);
    struct good *good = estate_unique(estate, equip->id);
    if (!good || !good->item)
        transaction_refuse(&deal, GH__CODE__CODE_NOT_ENOUGH, "You have no such item.");
    else if (equip->off && transaction_touch(&deal, estate))
        good->is_worn = false;
    else if (!good->item->slot)
        transaction_refuse(&deal, GH__CODE__CODE_NOT_ALLOWED, "%s cannot be worn.", good->item->is.title);
    else if (character_has_level(&deal, request->player, good->item->level, &good->item->is) &&
             transaction_touch(&deal, estate))
        put_on(estate, good);
    return transaction_finish(&deal);
}
