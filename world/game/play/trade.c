/* Trade between two players. An offer only describes goods, which stay in their owner's bag until both accept; then all
 * is checked again and moved in one write. So however a trade ends before that, there is nothing to give back. */
#include "world/game/play/rules.h"

#include <inttypes.h>

enum { TRADE_REACH = 5, OFFER_MAX = 32, INVITE_EVERY_MS = 250 };

struct trade {
    struct side {
        struct player *player;
        struct buffer offer; /* Of struct good. */
        bool accepts;
    } sides[2];
    uint32_t revision;
};

static void free_offer(struct buffer *offer) {
    EACH (struct good, good, offer) good_free(good);
    buffer_free(offer);
}

static void tell(const struct trade *trade, Gh__TradeStage stage) {
    struct told_items offers[2] = {0};
    for (size_t i = 0; i < 2; i++)
        EACH (const struct good, good, &trade->sides[i].offer) told_items_add(&offers[i], good, good->count);
    for (size_t i = 0; i < 2; i++) {
        const struct side *mine = &trade->sides[i], *theirs = &trade->sides[!i];
        Gh__Trade told = GH__TRADE__INIT;
        told.stage = stage;
        told.partner = theirs->player->entity->uid;
        told.partner_name = theirs->player->name;
        told.revision = trade->revision;
        told.mine = told_items_list(&offers[i], &told.n_mine);
        told.theirs = told_items_list(&offers[!i], &told.n_theirs);
        told.i_accept = mine->accepts;
        told.they_accept = theirs->accepts;
        if (stage == GH__TRADE_STAGE__TRADE_STAGE_DONE)
            player_confirm(mine->player, GH__ID__ID_TRADE, 0, &told.base);
        else
            player_send(mine->player, GH__ID__ID_TRADE, 0, &told.base);
    }
    told_items_free(&offers[0]);
    told_items_free(&offers[1]);
}

static void end(struct trade *trade, Gh__TradeStage stage) {
    tell(trade, stage);
    for (size_t i = 0; i < 2; i++) {
        hero_of(trade->sides[i].player)->trade = NULL;
        free_offer(&trade->sides[i].offer);
    }
    free(trade);
}

void trade_cancel(struct player *player) {
    hero_of(player)->invited = 0;
    if (hero_of(player)->trade) end(hero_of(player)->trade, GH__TRADE_STAGE__TRADE_STAGE_CANCELLED);
}

/* The count runs through the world, so that a late acceptance of an earlier trade fits no later one. */
static void revise(struct trade *trade) {
    trade->revision = ++((struct scene *)trade->sides[0].player->world->scene)->trade_revision;
    trade->sides[0].accepts = trade->sides[1].accepts = false;
    tell(trade, GH__TRADE_STAGE__TRADE_STAGE_OPEN);
}

static bool invite(struct transaction *deal, struct player *other) {
    struct player *player = deal->actor;
    struct hero *hero = hero_of(player);
    if (hero->trade || hero_of(other)->trade || !player_is_connected(other) || other->departure.kind ||
        is_dead(other->entity))
        return transaction_refuse(deal, GH__CODE__CODE_BUSY, "One of you cannot trade now.");
    if (hero_of(other)->invited == player->entity->uid) {
        hero->invited = hero_of(other)->invited = hero_of(other)->next_invite_ms = 0;
        hero->trade = hero_of(other)->trade = NEW(struct trade);
        *hero->trade = (struct trade){{{other}, {player}}};
        revise(hero->trade);
        return true;
    }
    if (hero->next_invite_ms > now_of(player->entity))
        return transaction_refuse(deal, GH__CODE__CODE_COOLING_DOWN, "You have only just invited somebody.");
    hero->invited = other->entity->uid;
    hero->next_invite_ms = now_of(player->entity) + INVITE_EVERY_MS;
    Gh__Trade told = GH__TRADE__INIT;
    told.stage = GH__TRADE_STAGE__TRADE_STAGE_INVITED;
    told.partner = player->entity->uid;
    told.partner_name = player->name;
    player_send(other, GH__ID__ID_TRADE, 0, &told.base);
    return true;
}

enum request_result on_trade_invite(const struct request *request) {
    struct transaction deal = transaction_for(request);
    const struct entity *other =
        body_reach(&deal, ((const Gh__TradeInvite *)request->message)->player, GH__KIND__KIND_PLAYER, TRADE_REACH);
    if (other) invite(&deal, other->player);
    return transaction_finish(&deal);
}

/* NULL, and doomed, if the actor is not trading. */
static struct side *side_of(struct transaction *deal) {
    struct trade *trade = hero_of(deal->actor)->trade;
    if (trade) return &trade->sides[trade->sides[1].player == deal->actor];
    transaction_refuse(deal, GH__CODE__CODE_STALE, "You are not trading.");
    return NULL;
}

/* The goods are taken on trial, which also catches one that is listed twice. */
static void read_offer(struct transaction *deal, const Gh__TradeOffer *message, struct buffer *offer) {
    struct estate *estate = estate_of(deal->actor);
    if (message->n_goods > OFFER_MAX)
        transaction_refuse(deal, GH__CODE__CODE_TOO_LARGE, "An offer lists at most %d goods.", OFFER_MAX);
    for (size_t i = 0; i < message->n_goods && !deal->code; i++) {
        struct good *good = LIST_ADD(struct good, offer, 0);
        if (value_choose(deal, estate, message->goods[i], good) && value_is_free(deal, good))
            value_remove(deal, estate, good, (struct reason){"trade"});
    }
    transaction_undo(deal);
}

enum request_result on_trade_offer(const struct request *request) {
    struct transaction deal = transaction_for(request);
    struct side *side = side_of(&deal);
    struct buffer offer = {0};
    if (!side) return transaction_finish(&deal);
    read_offer(&deal, request->message, &offer);
    free_offer(deal.code ? &offer : &side->offer);
    if (!deal.code) {
        side->offer = offer;
        revise(hero_of(request->player)->trade);
    }
    return transaction_finish(&deal);
}

static void check_unchanged(struct transaction *deal, const struct side *side) {
    EACH (const struct good, good, &side->offer) {
        const struct good *held = estate_unique(estate_of(side->player), bytes_of(json_string_value(good->id)));
        if (held && (held->data != good->data || held->is_worn || held->is_bound))
            transaction_refuse(deal, GH__CODE__CODE_STALE, "%s has changed since it was offered.",
                               good->item->is.title);
    }
}

static void consult(struct transaction *deal, const struct trade *trade) {
    json_t *offers[2] = {must(json_array()), must(json_array())};
    for (size_t i = 0; i < 2; i++)
        EACH (const struct good, good, &trade->sides[i].offer) json_array_append_new(offers[i], good_to_json(good));
    script_consult(deal,
                   &(struct call){EVENT_TRADE,
                                  NULL,
                                  {AS_ENTITY(trade->sides[0].player->entity), AS_ENTITY(trade->sides[1].player->entity),
                                   AS_JSON(offers[0]), AS_JSON(offers[1])}});
    json_decref(offers[0]);
    json_decref(offers[1]);
}

static void conclude(struct world *world, const struct action *action) {
    struct trade *trade = hero_of(shard_player(world->shard, action->subject))->trade;
    if (trade) end(trade, GH__TRADE_STAGE__TRADE_STAGE_DONE);
}

static void tell_refused(struct world *world, const struct action *action) {
    struct player *player = shard_player(world->shard, action->subject);
    Gh__Trade told = GH__TRADE__INIT;
    told.stage = GH__TRADE_STAGE__TRADE_STAGE_CANCELLED;
    told.partner = action->source;
    told.revision = (uint32_t)action->amount;
    if (player) player_send(player, GH__ID__ID_TRADE, 0, &told.base);
}

static void exchange(struct transaction *deal, const struct trade *trade) {
    const struct side *sides = trade->sides;
    char dbids[2][24];
    transaction_then(deal, (struct action){conclude, AT_ONCE, deal->actor->handle});
    if (script_wants(content_of(deal->world), EVENT_TRADE)) consult(deal, trade);
    for (size_t i = 0; i < 2; i++) {
        snprintf(dbids[i], sizeof dbids[i], "%" PRIu64, sides[i].player->dbid);
        check_unchanged(deal, &sides[i]);
        transaction_then(deal, (struct action){tell_refused, IF_REFUSED, sides[i].player->handle,
                                               sides[!i].player->entity->uid, trade->revision});
    }
    /* Out of both bags before into either, so that two full bags can swap. */
    for (size_t i = 0; i < 2; i++)
        EACH (const struct good, good, &sides[i].offer)
            value_remove(deal, estate_of(sides[i].player), good, (struct reason){"trade", dbids[!i]});
    for (size_t i = 0; i < 2; i++)
        EACH (const struct good, good, &sides[i].offer)
            value_put(deal, estate_of(sides[!i].player), good, (struct reason){"trade", dbids[i]});
}

enum request_result on_trade_accept(const struct request *request) {
    struct transaction deal = transaction_for(request);
    struct side *side = side_of(&deal);
    if (!side) return transaction_finish(&deal);
    struct trade *trade = hero_of(request->player)->trade;
    const struct side *other = &trade->sides[side == trade->sides];
    if (((const Gh__TradeAccept *)request->message)->revision != trade->revision)
        transaction_refuse(&deal, GH__CODE__CODE_STALE, "The offers have changed.");
    if (!body_reach(&deal, other->player->entity->uid, GH__KIND__KIND_PLAYER, TRADE_REACH))
        return transaction_finish(&deal);
    side->accepts = true;
    if (other->accepts)
        exchange(&deal, trade);
    else
        tell(trade, GH__TRADE_STAGE__TRADE_STAGE_OPEN);
    if (!transaction_commit(&deal)) revise(trade);
    transaction_reply(&deal);
    return REQUEST_TAKEN;
}

enum request_result on_trade_cancel(const struct request *request) {
    struct transaction deal = transaction_for(request);
    trade_cancel(request->player);
    return transaction_finish(&deal);
}
