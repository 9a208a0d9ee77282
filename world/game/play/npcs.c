/* Talking to NPCs, and their shops. */
#include "world/game/play/rules.h"

static const struct npc *npc_of(const struct entity *entity) {
    return (const struct npc *)body_of(entity)->is;
}

static void greet(struct player *player, const struct entity *entity) {
    const struct npc *npc = npc_of(entity);
    const struct estate *estate = estate_of(player);
    Gh__Greeting greeting = GH__GREETING__INIT;
    Gh__Ware *wares = NEW_ARRAY(Gh__Ware, LIST_COUNT(void *, &npc->wares));
    greeting.npc = entity->uid;
    greeting.name = (char *)npc->is.title;
    greeting.text = (char *)npc->is.text;
    greeting.wares = NEW_ARRAY(Gh__Ware *, LIST_COUNT(void *, &npc->wares));
    greeting.offers = NEW_ARRAY(char *, LIST_COUNT(void *, &npc->quests));
    greeting.finishes = NEW_ARRAY(char *, LIST_COUNT(void *, &npc->quests));
    EACH (const struct item *, item, &npc->wares) {
        Gh__Ware *ware = greeting.wares[greeting.n_wares] = &wares[greeting.n_wares];
        greeting.n_wares++;
        gh__ware__init(ware);
        ware->what = (char *)(*item)->is.key;
        ware->price = (*item)->price;
        ware->currency = (char *)(*item)->currency->is.key;
    }
    EACH (const struct quest *, quest, &npc->quests) {
        if ((*quest)->giver == npc && quest_is_offered(player, *quest))
            greeting.offers[greeting.n_offers++] = (char *)(*quest)->is.key;
        if ((*quest)->taker == npc &&
            quest_stage(estate, estate_quest(estate, *quest)) == GH__QUEST_STAGE__QUEST_STAGE_READY)
            greeting.finishes[greeting.n_finishes++] = (char *)(*quest)->is.key;
    }
    if (*greeting.text || greeting.n_wares || greeting.n_offers || greeting.n_finishes)
        player_confirm(player, GH__ID__ID_GREETING, 0, &greeting.base);
    free(wares);
    free(greeting.wares);
    free(greeting.offers);
    free(greeting.finishes);
}

enum request_result on_talk(const struct request *request) {
    struct player *player = request->player;
    struct transaction deal = transaction_for(request);
    const struct entity *entity =
        body_reach(&deal, ((const Gh__Talk *)request->message)->npc, GH__KIND__KIND_NPC, TALK_REACH);
    if (!entity) return transaction_finish(&deal);
    const struct definition *npc = body_of(entity)->is;
    quests_advance(&deal, player, GH__GOAL_KIND__GOAL_KIND_TALK, npc->key, 1);
    if (transaction_commit(&deal)) {
        script_end_dialogue(player);
        greet(player, entity);
    }
    if (!deal.code && script_handles(npc, EVENT_TALK))
        script_serve(request, &(struct call){EVENT_TALK, npc, {AS_ENTITY(player->entity), AS_ENTITY(entity)}}, entity);
    else
        transaction_reply(&deal);
    return REQUEST_TAKEN;
}

enum request_result on_answer(const struct request *request) {
    const Gh__Answer *answer = request->message;
    script_answer(request, answer->number, answer->choice);
    return REQUEST_TAKEN;
}

static bool total_price(struct transaction *deal, int64_t each, int64_t count, int64_t *total) {
    return value_check_count(deal, count) &&
           ((!__builtin_mul_overflow(each, count, total) && *total <= AMOUNT_MAX) ||
            transaction_refuse(deal, GH__CODE__CODE_BAD_AMOUNT, "That comes to more than anybody can hold."));
}

static bool buy(struct transaction *deal, const struct npc *npc, const Gh__Goods *goods) {
    if (!goods) return transaction_refuse(deal, GH__CODE__CODE_MALFORMED, "The request names no goods.");
    const struct item *item = value_definition(deal, DEFINE_ITEM, goods->what);
    const struct reason reason = {"buy", npc->is.key};
    bool is_sold = false;
    int64_t total = 0;
    EACH (const struct item *, ware, &npc->wares) is_sold |= *ware == item;
    if (!item || !is_sold) return transaction_refuse(deal, GH__CODE__CODE_NOT_ALLOWED, "That is not sold here.");
    return total_price(deal, item->price, goods->count, &total) &&
           value_take(deal, estate_of(deal->actor), item->currency, total, reason) &&
           value_give(deal, estate_of(deal->actor), item, goods->count, reason);
}

enum request_result on_buy(const struct request *request) {
    const Gh__Buy *message = request->message;
    struct transaction deal = transaction_for(request);
    const struct entity *entity = body_reach(&deal, message->npc, GH__KIND__KIND_NPC, TALK_REACH);
    if (entity) buy(&deal, npc_of(entity), message->goods);
    return transaction_finish(&deal);
}

static bool sell(struct transaction *deal, const struct npc *npc, const struct good *good) {
    const struct reason reason = {"sell", npc->is.key};
    int64_t total = 0;
    if (!npc->wares.size || !good->item->sells_for)
        return transaction_refuse(deal, GH__CODE__CODE_NOT_ALLOWED, "That is not bought here.");
    return total_price(deal, good->item->sells_for, good->count, &total) &&
           value_remove(deal, estate_of(deal->actor), good, reason) &&
           value_give(deal, estate_of(deal->actor), good->item->currency, total, reason);
}

enum request_result on_sell(const struct request *request) {
    const Gh__Sell *message = request->message;
    struct transaction deal = transaction_for(request);
    struct good good = {0};
    const struct entity *entity = body_reach(&deal, message->npc, GH__KIND__KIND_NPC, TALK_REACH);
    if (entity && value_choose(&deal, estate_of(request->player), message->goods, &good))
        sell(&deal, npc_of(entity), &good);
    good_free(&good);
    return transaction_finish(&deal);
}
