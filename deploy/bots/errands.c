/* deploy/bots/errands.c: what a play bot does with a turn. It runs one errand until that is done or has taken too long,
 * and then draws the next from those that its surroundings allow. It tries things as a player would, so some of its
 * requests are refused. */
#include "deploy/bots/play.h"

#include "proto/client/owned.h"

enum { PICK_UP_REACH = 2, TALK_REACH = 3, TRADE_REACH = 4, LOOT_RANGE = 6, PARTNER_RANGE = 10, STROLL = 12 };
enum { VISIT_REQUESTS = 5, SPARE_STACK = 3 };

static uint32_t roll(const struct bot *bot, size_t sides) {
    return random_below(&bot->swarm->random, (uint32_t)sides);
}

static void walk_to(struct bot *bot, uint32_t x, uint32_t y) {
    if (bot->aim.x != x || bot->aim.y != y || !roll(bot, 4)) bot_move(bot, (struct spot){x, y});
}

/* If not, it walks there. */
static bool is_within(struct bot *bot, const struct thing *thing, uint32_t reach) {
    const struct sight *sight = &((struct adventurer *)bot->state)->sight;
    if (sight_distance(sight, thing) <= reach) return true;
    walk_to(bot, thing->x, thing->y);
    return false;
}

static void stand_still(struct bot *bot) {
    const struct thing *at = &((struct adventurer *)bot->state)->sight.self;
    if (bot->aim.x != at->x || bot->aim.y != at->y) bot_move(bot, (struct spot){at->x, at->y});
}

static void stroll(struct bot *bot) {
    const struct thing *at = &((struct adventurer *)bot->state)->sight.self;
    const Gh__Welcome *welcome = gh_client_welcome(bot->client);
    if ((bot->aim.x != at->x || bot->aim.y != at->y) && roll(bot, 6)) return;
    uint32_t x = MAX(at->x + roll(bot, 2 * STROLL + 1), (uint32_t)STROLL) - STROLL;
    uint32_t y = MAX(at->y + roll(bot, 2 * STROLL + 1), (uint32_t)STROLL) - STROLL;
    bot_move(bot, (struct spot){MIN(x, welcome->width - 1), MIN(y, welcome->height - 1)});
}

static const Gh__ItemInfo *info_of(const struct bot *bot, const char *key) {
    const Gh__Catalogue *catalogue = ((const struct play *)bot->swarm->shared)->catalogue;
    for (size_t i = 0; i < catalogue->n_items; i++)
        if (strcmp(catalogue->items[i]->key, key) == 0) return catalogue->items[i];
    return NULL;
}

/* An item, or else a currency, that it could part with. NULL if it has none. */
static const struct belonging *something_loose(const struct bot *bot, bool item) {
    const struct belongings *belongings = &((const struct adventurer *)bot->state)->belongings;
    const struct belonging *chosen = NULL;
    for (uint32_t i = 0, seen = 0; i < belongings->count; i++) {
        const struct belonging *each = &belongings->all[i];
        if (each->is_item != item || each->equipped || each->bound || strcmp(each->what, EXPERIENCE) == 0) continue;
        if (roll(bot, ++seen) == 0) chosen = each;
    }
    return chosen;
}

static Gh__Goods goods_of(const char *what, const char *id, int64_t count) {
    return (Gh__Goods){PROTOBUF_C_MESSAGE_INIT(&gh__goods__descriptor), bytes_of(what), count, bytes_of(id)};
}

static Gh__Goods some_of(const struct bot *bot, const struct belonging *belonging) {
    return goods_of(belonging->what, belonging->id, 1 + roll(bot, (size_t)MIN(belonging->count, SPARE_STACK)));
}

/* Mostly the game's first, which is its plainest. */
static const Gh__SkillInfo *choose_skill(const struct bot *bot, bool to_heal) {
    const Gh__Catalogue *catalogue = ((const struct play *)bot->swarm->shared)->catalogue;
    const Gh__SkillInfo *chosen = NULL;
    for (size_t i = 0; i < catalogue->n_skills; i++) {
        const Gh__SkillInfo *skill = catalogue->skills[i];
        bool fits =
            skill->level <= ((const struct adventurer *)bot->state)->level && (to_heal ? skill->heal : skill->damage);
        if (fits && (!chosen || !roll(bot, 8))) chosen = skill;
    }
    return chosen;
}

/* Each errand returns false when it is over. */

static bool hunt(struct bot *bot, struct adventurer *self) {
    const struct thing *loot = sight_nearest(&self->sight, GH__KIND__KIND_ITEM, self->shunned);
    const struct thing *prey = sight_nearest(&self->sight, GH__KIND__KIND_MONSTER, self->shunned);
    const Gh__SkillInfo *cure = self->is_hurt && !roll(bot, 4) ? choose_skill(bot, true) : NULL;
    const Gh__SkillInfo *skill = choose_skill(bot, false);
    if (cure) {
        ASK(bot, Gh__Cast, gh__cast, .skill = bytes_of(cure->key));
    } else if (loot && sight_distance(&self->sight, loot) <= LOOT_RANGE) {
        self->target = loot->uid;
        if (is_within(bot, loot, PICK_UP_REACH)) ASK(bot, Gh__PickUp, gh__pick_up, .uid = loot->uid);
    } else if (prey && skill) {
        self->target = prey->uid;
        if (!is_within(bot, prey, MAX(skill->range, 1U))) return true;
        stand_still(bot);
        uint64_t target = skill->aim == GH__AIM__AIM_ENEMY ? prey->uid : 0;
        ASK(bot, Gh__Cast, gh__cast, .skill = bytes_of(skill->key), .target = target, .x = prey->x, .y = prey->y);
    } else {
        stroll(bot);
    }
    return true;
}

static void shop(struct bot *bot, const struct adventurer *self, const Gh__Greeting *greeting) {
    const Gh__Ware *ware = greeting->wares[roll(bot, greeting->n_wares)];
    const struct belonging *loose = something_loose(bot, true);
    const Gh__ItemInfo *info = loose ? info_of(bot, loose->what) : NULL;
    if (belongings_count(&self->belongings, ware->currency) >= ware->price && (!loose || roll(bot, 2))) {
        Gh__Goods goods = goods_of(ware->what, "", 1);
        ASK(bot, Gh__Buy, gh__buy, .npc = greeting->npc, .goods = &goods);
    } else if (info && info->sells_for) {
        Gh__Goods goods = some_of(bot, loose);
        ASK(bot, Gh__Sell, gh__sell, .npc = greeting->npc, .goods = &goods);
    }
}

static bool visit(struct bot *bot, struct adventurer *self) {
    const struct thing *npc = sight_find(&self->sight, self->target);
    if (!npc || !is_within(bot, npc, TALK_REACH)) return npc != NULL;
    stand_still(bot);
    const Gh__Greeting *greeting = self->greeting;
    uint32_t turn = self->turns_there++;
    if (turn == 0) {
        ASK(bot, Gh__Talk, gh__talk, .npc = npc->uid);
    } else if (!greeting || greeting->npc != npc->uid) {
        return false;
    } else if (turn <= greeting->n_finishes) {
        ASK(bot, Gh__FinishQuest, gh__finish_quest, .npc = npc->uid, .quest = bytes_of(greeting->finishes[turn - 1]));
    } else if (turn <= greeting->n_finishes + greeting->n_offers) {
        const char *quest = greeting->offers[turn - 1 - greeting->n_finishes];
        ASK(bot, Gh__AcceptQuest, gh__accept_quest, .npc = npc->uid, .quest = bytes_of(quest));
    } else if (greeting->n_wares) {
        shop(bot, self, greeting);
    }
    return turn < VISIT_REQUESTS && (self->request || greeting->n_wares);
}

static void offer(struct bot *bot) {
    const struct belonging *loose[] = {something_loose(bot, true), something_loose(bot, false)};
    Gh__Goods goods[COUNT_OF(loose)], *listed[COUNT_OF(loose)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(loose); i++) {
        if (!loose[i]) continue;
        goods[count] = some_of(bot, loose[i]);
        listed[count] = &goods[count];
        count++;
    }
    ASK(bot, Gh__TradeOffer, gh__trade_offer, .n_goods = count, .goods = listed);
}

/* Another bot in its world: the one with that UID, or with 0 the nearest. */
static const struct thing *find_fellow(const struct bot *bot, uint64_t uid) {
    const struct sight *sight = &((const struct adventurer *)bot->state)->sight;
    const struct whereabouts *all = ((const struct play *)bot->swarm->shared)->whereabouts;
    uint32_t world = gh_client_welcome(bot->client)->world_id;
    const struct thing *best = NULL;
    for (const struct whereabouts *each = all; each < all + bot->swarm->count; each++) {
        if (each->world != world || each->thing.uid == sight->self.uid || (uid && each->thing.uid != uid)) continue;
        if (!best || sight_distance(sight, &each->thing) < sight_distance(sight, best)) best = &each->thing;
    }
    return best && sight_distance(sight, best) <= PARTNER_RANGE ? best : NULL;
}

static bool trade(struct bot *bot, struct adventurer *self) {
    if (self->trade.stage == GH__TRADE_STAGE__TRADE_STAGE_OPEN) {
        if (!self->trade.has_offered)
            offer(bot);
        else if (!self->trade.accepts)
            ASK(bot, Gh__TradeAccept, gh__trade_accept, .revision = self->trade.revision);
        self->trade.has_offered = true;
        return true;
    }
    if (self->turns_there) return self->turns_there++ < VISIT_REQUESTS;
    const struct thing *partner = find_fellow(bot, self->target);
    if (!partner) return false;
    self->target = partner->uid;
    if (!is_within(bot, partner, TRADE_REACH)) return true;
    stand_still(bot);
    self->turns_there++;
    ASK(bot, Gh__TradeInvite, gh__trade_invite, .player = partner->uid);
    return true;
}

static bool tidy(struct bot *bot, struct adventurer *self) {
    const struct belonging *loose = something_loose(bot, true);
    const Gh__ItemInfo *info = loose ? info_of(bot, loose->what) : NULL;
    if (!info) return false;
    Gh__Goods goods = some_of(bot, loose);
    if (info->pet || info->mount)
        ASK(bot, Gh__Summon, gh__summon, .what = goods.what);
    else if (*info->slot && roll(bot, 2))
        ASK(bot, Gh__Equip, gh__equip, .id = goods.id);
    else if (info->usable && self->is_hurt)
        ASK(bot, Gh__Use, gh__use, .what = goods.what, .id = goods.id);
    else
        ASK(bot, Gh__Drop, gh__drop, .goods = &goods);
    return false;
}

/* Notes a portal in sight for all bots, and returns 1 + the index of any that is known on this map, or 0. */
static uint64_t choose_portal(const struct bot *bot) {
    const struct adventurer *self = bot->state;
    struct buffer *landmarks = &((struct play *)bot->swarm->shared)->landmarks;
    const struct thing *seen = sight_any(&self->sight, GH__KIND__KIND_PORTAL, &bot->swarm->random);
    const char *map = gh_client_welcome(bot->client)->map;
    uint64_t chosen = 0;
    for (size_t i = 0, known = 0; i < landmarks->size / sizeof(struct landmark); i++) {
        const struct landmark *landmark = (const struct landmark *)landmarks->data + i;
        if (strcmp(landmark->map, map) != 0) continue;
        if (seen && seen->x == landmark->x && seen->y == landmark->y) seen = NULL;
        if (roll(bot, ++known) == 0) chosen = i + 1;
    }
    if (!seen) return chosen;
    buffer_append(landmarks, &(struct landmark){must(strdup(map)), seen->x, seen->y}, sizeof(struct landmark));
    return landmarks->size / sizeof(struct landmark);
}

static bool travel(struct bot *bot, struct adventurer *self) {
    const struct landmark *portal =
        (const struct landmark *)((struct play *)bot->swarm->shared)->landmarks.data + self->target - 1;
    return !is_within(bot, &(struct thing){.x = portal->x, .y = portal->y}, 0) || !self->turns_there++;
}

static bool relog(struct bot *bot, struct adventurer *self UNUSED) {
    ((struct play *)bot->swarm->shared)->relogs++;
    bot_relog(bot);
    return false;
}

static const struct {
    bool (*act)(struct bot *bot, struct adventurer *self);
    uint32_t turns;
    uint32_t weight, weight_among_monsters;
} errands[ERRAND_COUNT] = {
    [ERRAND_HUNT] = {hunt, 10, 10, 60}, [ERRAND_VISIT] = {visit, 24, 30, 3},   [ERRAND_TRADE] = {trade, 16, 10, 10},
    [ERRAND_TIDY] = {tidy, 1, 10, 15},  [ERRAND_TRAVEL] = {travel, 60, 37, 9}, [ERRAND_RELOG] = {relog, 1, 3, 3},
};

void errands_begin(struct adventurer *self, enum errand errand, uint64_t target) {
    self->errand = errand;
    self->target = target;
    self->turns_left = errands[errand].turns;
    self->turns_there = 0;
    message_free(self->greeting);
    self->greeting = NULL;
}

static void draw_errand(struct bot *bot, struct adventurer *self) {
    bool among_monsters = sight_nearest(&self->sight, GH__KIND__KIND_MONSTER, 0);
    enum errand errand = ERRAND_HUNT;
    for (uint32_t each = 0, total = 0; each < ERRAND_COUNT; each++) {
        uint32_t weight = among_monsters ? errands[each].weight_among_monsters : errands[each].weight;
        if (roll(bot, total += weight) < weight) errand = each;
    }
    const struct thing *npc = sight_any(&self->sight, GH__KIND__KIND_NPC, &bot->swarm->random);
    if (npc && !npc->is_shop) npc = sight_any(&self->sight, GH__KIND__KIND_NPC, &bot->swarm->random);
    uint64_t portal = choose_portal(bot);
    uint64_t target = errand == ERRAND_TRAVEL ? portal : errand == ERRAND_VISIT && npc ? npc->uid : 0;
    errands_begin(self, !target && (errand == ERRAND_TRAVEL || errand == ERRAND_VISIT) ? ERRAND_HUNT : errand, target);
}

void errands_act(struct bot *bot) {
    struct adventurer *self = bot->state;
    if (!self->turns_left && self->trade.stage == GH__TRADE_STAGE__TRADE_STAGE_OPEN) {
        self->trade.stage = GH__TRADE_STAGE__TRADE_STAGE_NONE;
        ASK(bot, Gh__TradeCancel, gh__trade_cancel);
        return;
    }
    if (!self->turns_left) draw_errand(bot, self);
    self->turns_left = errands[self->errand].act(bot, self) ? self->turns_left - 1 : 0;
}
