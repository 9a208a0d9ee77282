/* deploy/bots/play.c: the play workload: what its bots hear, write down and report. */
#include "deploy/bots/play.h"

#include "proto/client/owned.h"

enum { TURN_MS = 500 };

static struct play *play_of(struct swarm *swarm) {
    if (swarm->shared) return swarm->shared;
    struct play *play = swarm->shared = NEW(struct play);
    play->whereabouts = NEW_ARRAY(struct whereabouts, swarm->count);
    return play;
}

void play_ask(struct bot *bot, const ProtobufCMessage *request) {
    struct adventurer *self = bot->state;
    self->request = bot_send(bot, request);
    self->request_id = gh_message_id(request->descriptor);
    self->request_us = bot->swarm->now_us;
}

/* Takes over `line`. */
static void write_down(const struct bot *bot, json_t *line) {
    json_object_set_new(line, "dbid", json_integer((json_int_t)gh_client_welcome(bot->client)->dbid));
    json_dumpf(line, bot->swarm->ledger, JSON_COMPACT);
    fputc('\n', bot->swarm->ledger);
    json_decref(line);
}

static void add_counts(json_t *rows, Gh__Item *const *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows, json_pack("[ssI]", items[i]->what, items[i]->id, (json_int_t)items[i]->count));
}

static void on_character(struct bot *bot, const Gh__Character *character) {
    struct adventurer *self = bot->state;
    belongings_apply(&self->belongings, character);
    self->level = character->level;
    self->knows_belongings = true;
    if (!bot->swarm->ledger) return;
    json_t *rows = json_pack("[[ssI]]", EXPERIENCE, "", (json_int_t)character->experience);
    add_counts(rows, character->items, character->n_items);
    add_counts(rows, character->currencies, character->n_currencies);
    write_down(bot, json_pack("{sbso}", "whole", character->whole, "has", rows));
}

static void on_welcome(struct bot *bot, const Gh__Welcome *welcome) {
    struct adventurer *self = bot->state;
    if (self->errand == ERRAND_TRAVEL && self->turns_left) play_of(bot->swarm)->journeys++;
    sight_begin(&self->sight, welcome);
    self->knows_belongings = false;
    self->trade.stage = GH__TRADE_STAGE__TRADE_STAGE_NONE;
    self->turns_left = 0;
    if (bot->swarm->ledger && *welcome->token) write_down(bot, json_pack("{ss}", "token", welcome->token));
}

static void on_trade(struct bot *bot, const Gh__Trade *trade) {
    struct adventurer *self = bot->state;
    bool is_trading = self->errand == ERRAND_TRADE && self->turns_left;
    if (trade->stage == GH__TRADE_STAGE__TRADE_STAGE_INVITED) {
        if (!is_trading && self->errand != ERRAND_TRAVEL) errands_begin(self, ERRAND_TRADE, trade->partner);
        return;
    }
    if (trade->stage != GH__TRADE_STAGE__TRADE_STAGE_OPEN && is_trading) self->turns_left = 0;
    if (self->trade.stage != GH__TRADE_STAGE__TRADE_STAGE_OPEN) self->trade.has_offered = false;
    self->trade.stage = trade->stage;
    self->trade.revision = trade->revision;
    self->trade.accepts = trade->i_accept;
    play_of(bot->swarm)->trades += trade->stage == GH__TRADE_STAGE__TRADE_STAGE_DONE;
}

static void on_vitals(struct bot *bot, const Gh__Vitals *vitals) {
    struct adventurer *self = bot->state;
    play_of(bot->swarm)->deaths += !vitals->health && !self->is_dead;
    self->is_dead = !vitals->health;
    self->is_hurt = vitals->health < vitals->health_max / 2;
}

static void forget_catalogue(struct play *play) {
    message_free(play->catalogue);
    buffer_free(&play->catalogue_bytes);
    play->catalogue = NULL;
    play->catalogue_parts = 0;
}

/* Protobuf fields concatenate, so the parts' bytes together are the whole. */
static void on_catalogue(struct bot *bot, const Gh__Catalogue *part) {
    const struct adventurer *self = bot->state;
    struct play *play = play_of(bot->swarm);
    struct buffer *bytes = &play->catalogue_bytes;
    if (part->stale) return forget_catalogue(play);
    if (self->catalogue_part != play->catalogue_parts) return; /* Another bot was quicker. */
    gh__catalogue__pack(part, buffer_extend(bytes, gh__catalogue__get_packed_size(part)));
    play->catalogue_parts++;
    if (!part->more) play->catalogue = must(gh__catalogue__unpack(NULL, bytes->size, bytes->data));
}

static void on_message(struct bot *bot, const struct gh_event *event) {
    struct adventurer *self = bot->state;
    switch (event->id) {
    case GH__ID__ID_CHARACTER: on_character(bot, (const Gh__Character *)event->message); break;
    case GH__ID__ID_TRADE: on_trade(bot, (const Gh__Trade *)event->message); break;
    case GH__ID__ID_VITALS: on_vitals(bot, (const Gh__Vitals *)event->message); break;
    case GH__ID__ID_GREETING:
        message_free(self->greeting);
        self->greeting = message_copy(event->message);
        break;
    case GH__ID__ID_CATALOGUE: on_catalogue(bot, (const Gh__Catalogue *)event->message); break;
    default: break;
    }
}

/* The requests whose reply waits for Redis. */
static bool changes_value(uint32_t id) {
    return id == GH__ID__ID_PICK_UP || id == GH__ID__ID_DROP || id == GH__ID__ID_USE || id == GH__ID__ID_EQUIP ||
           id == GH__ID__ID_BUY || id == GH__ID__ID_SELL || id == GH__ID__ID_ACCEPT_QUEST ||
           id == GH__ID__ID_FINISH_QUEST;
}

static void on_fate(struct bot *bot, const struct gh_event *event) {
    struct adventurer *self = bot->state;
    const struct swarm *swarm = bot->swarm;
    struct play *play = play_of(bot->swarm);
    self->request = 0;
    if (event->code && event->code != GH__CODE__CODE_COOLING_DOWN && event->code != GH__CODE__CODE_BUSY)
        self->shunned = self->target;
    if (event->kind != GH_REPLY || event->code || self->request_id >= COUNT_OF(play->done)) return;
    play->done[self->request_id]++;
    if (changes_value(self->request_id) && self->request_us >= swarm->timed_from_us &&
        self->request_us < swarm->timed_until_us)
        latency_add(&play->confirmed, swarm->now_us - self->request_us);
}

static void on_event(struct bot *bot, const struct gh_event *event) {
    struct adventurer *self = bot->state;
    if (event->kind == GH_TICK) {
        sight_apply(&self->sight, (struct span){event->body, event->body_size});
        return;
    }
    if (event->kind == GH_WELCOME) on_welcome(bot, (const Gh__Welcome *)event->message);
    if (event->kind == GH_PUSH || event->kind == GH_REPLY) on_message(bot, event);
    if (event->request && event->request == self->request) on_fate(bot, event);
}

static void act(struct bot *bot) {
    struct adventurer *self = bot->state;
    struct play *play = play_of(bot->swarm);
    play->whereabouts[bot - bot->swarm->bots] =
        (struct whereabouts){self->sight.self, gh_client_welcome(bot->client)->world_id};
    if (self->request || !self->knows_belongings || bot->is_relogging) return;
    if (self->is_dead)
        ASK(bot, Gh__Revive, gh__revive);
    else if (!play->catalogue)
        ASK(bot, Gh__GetCatalogue, gh__get_catalogue, .part = self->catalogue_part = play->catalogue_parts);
    else
        errands_act(bot);
}

static void free_play(struct swarm *swarm) {
    struct play *play = swarm->shared;
    for (struct bot *bot = swarm->bots; bot < swarm->bots + swarm->count; bot++) {
        struct adventurer *self = bot->state;
        buffer_free(&self->sight.things);
        belongings_free(&self->belongings);
        message_free(self->greeting);
    }
    for (size_t at = 0; at < play->landmarks.size; at += sizeof(struct landmark))
        free(((struct landmark *)(play->landmarks.data + at))->map);
    buffer_free(&play->landmarks);
    forget_catalogue(play);
    free(play->whereabouts);
    free(play);
}

static bool finish(struct swarm *swarm, json_t *report, struct problem *problem) {
    const struct play *play = play_of(swarm);
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {
        {"casts", play->done[GH__ID__ID_CAST]},
        {"pick_ups", play->done[GH__ID__ID_PICK_UP]},
        {"drops", play->done[GH__ID__ID_DROP]},
        {"purchases", play->done[GH__ID__ID_BUY]},
        {"sales", play->done[GH__ID__ID_SELL]},
        {"quests", play->done[GH__ID__ID_FINISH_QUEST]},
        {"trades", play->trades / 2},
        {"journeys", play->journeys},
        {"relogs", play->relogs},
        {"deaths", play->deaths},
        {"confirmed", play->confirmed.count},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(report, counts[i].name, json_integer((json_int_t)counts[i].count));
    if (play->confirmed.count) {
        json_object_set_new(report, "confirmed_p50_ms",
                            json_real((double)latency_percentile_us(&play->confirmed, 500) / 1e3));
        json_object_set_new(report, "confirmed_p99_ms",
                            json_real((double)latency_percentile_us(&play->confirmed, 990) / 1e3));
    }
    bool had_rules = play->catalogue || play->done[GH__ID__ID_GET_CATALOGUE] || !swarm->counts.turns;
    free_play(swarm);
    if (swarm->ledger && (fflush(swarm->ledger) || ferror(swarm->ledger)))
        return fail(problem, "cannot write the ledger");
    return had_rules || fail(problem, "the bots found nothing to play: this game is maps alone");
}

const struct workload play_workload = {.name = "play",
                                       .about =
                                           "fight, loot, shop, trade, travel and log in again, in any game with rules",
                                       .map = "",
                                       .players = 500,
                                       .period_ms = TURN_MS,
                                       .ticks = GH_SKIM_TICKS,
                                       .state_size = sizeof(struct adventurer),
                                       .act = act,
                                       .on_event = on_event,
                                       .finish = finish};
