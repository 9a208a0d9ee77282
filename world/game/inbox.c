#include "world/game/inbox.h"

#include "world/game/play/character.h"
#include "world/game/value/value.h"

#include <inttypes.h>
#include <utlist.h>

enum { ROUND_EVERY_MS = 1000, RUNG_MAX = 100 };

struct order {
    struct holding holding;
    struct order *prev, *next;
    int64_t count, done, cancelled;
    bool is_grant, is_finished;
    char what[KEY_MAX + 1];
};

struct inbox {
    struct shard *shard;
    struct uid_list rung; /* Dbids, not UIDs. */
    struct order *orders; /* Of this round. */
    uint64_t due_ms;
    bool is_reading;
};

static void save_order(struct holding *holding, struct buffer *data) {
    const struct order *order = CONTAINER_OF(holding, struct order, holding);
    buffer_printf(data, "%" PRId64 " %" PRId64 " %d", order->done, order->cancelled, order->is_finished);
}

/* The next round reads it afresh. */
static void reload_order(struct holding *holding UNUSED, const char *data UNUSED, size_t size UNUSED) {}

static struct order *add_order(struct inbox *inbox, uint64_t dbid, const redisReply *stored) {
    static const struct holding_type type = {save_order, reload_order};
    struct order *order = NEW(struct order);
    *order = (struct order){.holding = {&type,
                                        text_format("character:%" PRIu64 ":order:%s", dbid, answer_text(stored, "key")),
                                        .version = answer_number(stored, "version")},
                            .count = (int64_t)answer_number(stored, "count"),
                            .done = (int64_t)answer_number(stored, "done"),
                            .cancelled = (int64_t)answer_number(stored, "cancelled"),
                            .is_grant = strcmp(answer_text(stored, "action"), "grant") == 0};
    snprintf(order->what, sizeof order->what, "%s", answer_text(stored, "what"));
    DL_APPEND(inbox->orders, order);
    return order;
}

static int64_t left_of(const struct order *order) {
    return order->count - order->done - order->cancelled;
}

/* Puts the order in the write that holds what has just happened to the character. */
static void settle(struct inbox *inbox, struct player *player, struct order *order) {
    order->is_finished = !order->is_grant || !left_of(order);
    commit_together(&inbox->shard->commit, &player->holding, &order->holding);
    inbox->due_ms = 0; /* There may be more where this came from. */
}

static void tell(struct transaction *deal, const char *format, int64_t count, const struct item *item) {
    char *text = text_format(format, count, item->is.title);
    transaction_tell(deal, deal->actor, text);
    free(text);
}

/* Found by trial, so that the value layer stays the only judge of room. */
static int64_t most_that_fits(struct player *player, const struct item *item, int64_t wanted) {
    if (value_fits(player->world, estate_of(player), item, wanted)) return wanted;
    int64_t fitting = 0;
    for (int64_t too_many = wanted, tried = 1; tried < too_many; tried = MAX((fitting + too_many) / 2, fitting + 1))
        *(value_fits(player->world, estate_of(player), item, tried) ? &fitting : &too_many) = tried;
    return fitting;
}

static void grant(struct inbox *inbox, struct player *player, struct order *order, const struct item *item,
                  const redisReply *stored, bool was_rung) {
    struct transaction deal = {player->world, player};
    int64_t count = most_that_fits(player, item, left_of(order)), rest = left_of(order) - count;
    if (count) value_give(&deal, estate_of(player), item, count, (struct reason){"grant", answer_text(stored, "key")});
    if (count) tell(&deal, "You have received %" PRId64 " × %s.", count, item);
    if (rest && was_rung) tell(&deal, "%" PRId64 " × %s will come when you have room.", rest, item);
    if (!transaction_commit(&deal) || !count) return;
    order->done += count;
    settle(inbox, player, order);
}

static bool can_cancel(const struct order *revocation, const struct order *earlier) {
    return earlier->is_grant && left_of(earlier) && strcmp(earlier->what, revocation->what) == 0;
}

static int64_t take(struct transaction *deal, const struct item *item, int64_t wanted, const redisReply *stored) {
    struct estate *estate = estate_of(deal->actor);
    const struct reason reason = {"revoke", answer_text(stored, "key")};
    const char *id = answer_text(stored, "item");
    if (!*id) {
        int64_t count = MIN(wanted, estate_count(estate, item));
        return count && value_take(deal, estate, item, count, reason) ? count : 0;
    }
    const struct good *held = estate_unique(estate, bytes_of(id));
    return held && held->item == item && value_pass(deal, &(struct passage){estate, NULL, reason}, held, 1);
}

/* `first` is the character's oldest order. `item` is NULL if the game no longer has it. */
static bool revoke_order(struct inbox *inbox, struct player *player, struct order *first, struct order *order,
                         const struct item *item, const redisReply *stored) {
    struct transaction deal = {player->world, player};
    int64_t cancelled = 0;
    for (const struct order *earlier = first; earlier && earlier != order && !*answer_text(stored, "item");
         earlier = earlier->next)
        if (can_cancel(order, earlier)) cancelled = MIN(cancelled + left_of(earlier), order->count);
    int64_t taken = item ? take(&deal, item, order->count - cancelled, stored) : 0;
    if (taken) tell(&deal, "%" PRId64 " × %s has been taken back.", taken, item);
    if (!transaction_commit(&deal)) return false;
    for (struct order *earlier = first; earlier && order->cancelled < cancelled; earlier = earlier->next) {
        if (!can_cancel(order, earlier)) continue;
        int64_t share = MIN(left_of(earlier), cancelled - order->cancelled);
        earlier->cancelled += share;
        order->cancelled += share;
        settle(inbox, player, earlier);
    }
    order->done = taken;
    settle(inbox, player, order);
    return true;
}

static bool may_change(const struct player *player) {
    return player && player->entity && player->entity->body && !player->departure.kind &&
           player->world->state == WORLD_OPEN && commit_has_room(&player->world->shard->commit, &player->holding);
}

/* `entry` is a dbid, whether it was rung for, and its orders. */
static void apply(struct inbox *inbox, const redisReply *entry) {
    struct player *player = shard_player_by_dbid(inbox->shard, reply_number(entry->element[0]));
    const redisReply *orders = entry->element[2];
    struct order *first = NULL;
    for (size_t i = 0; i < orders->elements && may_change(player); i++) {
        struct order *order = add_order(inbox, player->dbid, orders->element[i]);
        const struct item *item = content_find(content_of(player->world), DEFINE_ITEM, order->what);
        if (!first) first = order;
        if (order->is_grant && item)
            grant(inbox, player, order, item, orders->element[i], reply_number(entry->element[1]));
        if (!order->is_grant && !revoke_order(inbox, player, first, order, item, orders->element[i])) return;
    }
}

static void on_read(void *context, uint64_t number, const redisReply *answer) {
    struct inbox *inbox = context;
    const redisReply *entries = answer_field(answer, "inboxes");
    inbox->is_reading = false;
    for (size_t i = 0; number == inbox->shard->number && entries && i < entries->elements; i++)
        apply(inbox, entries->element[i]);
}

/* False while any is still being stored. */
static bool end_round(struct inbox *inbox) {
    for (struct order *order; (order = inbox->orders) && commit_is_settled(&order->holding);) {
        DL_DELETE(inbox->orders, order);
        free(order->holding.key);
        free(order);
    }
    return !inbox->orders;
}

void inbox_tick(struct inbox *inbox) {
    struct shard *shard = inbox->shard;
    if (inbox->is_reading || !end_round(inbox) || !shard->players.live) return;
    if (shard->now_ms < inbox->due_ms && !inbox->rung.count) return;
    struct arguments arguments = shard_arguments(shard);
    for (uint32_t i = 0; i < inbox->rung.count; i++) argument_number(&arguments, inbox->rung.uids[i]);
    inbox->rung.count = 0;
    inbox->is_reading = true;
    inbox->due_ms = shard->now_ms + ROUND_EVERY_MS;
    shard->store->call(shard->store, "collect_orders", &arguments, on_read, inbox, shard->number);
}

void inbox_ring(struct inbox *inbox, uint64_t dbid) {
    if (inbox->rung.count < RUNG_MAX) uid_list_add(&inbox->rung, dbid);
}

void inbox_publish_items(const struct inbox *inbox) {
    struct arguments arguments = {0};
    const struct content *content = inbox->shard->game->content;
    EACH_DEFINITION (const struct item, item, content, DEFINE_ITEM)
        if (content->script) argument_text(&arguments, item->is.key);
    inbox->shard->store->call(inbox->shard->store, "publish_items", &arguments, NULL, NULL, 0);
}

struct inbox *inbox_new(struct shard *shard) {
    struct inbox *inbox = NEW(struct inbox);
    inbox->shard = shard;
    return inbox;
}

void inbox_free(struct inbox *inbox) {
    if (!inbox) return;
    end_round(inbox);
    uid_list_free(&inbox->rung);
    free(inbox);
}
