#include "world/game/value/transaction.h"

#include "common/text.h"
#include "world/game/play/character.h"
#include "world/game/value/world_data.h"

#include <stdarg.h>
#include <utlist.h>

enum { PARCELS_MAX = 65536, ACTIONS_MAX = 100000, LINES_MAX = 4 << 20, OVERDRAFT_MAX = 1000 };

struct share {
    struct estate *estate, before;
    uint32_t lines;
    bool has_changed;
};

/* Four strings follow: what, why, with and the item's id. */
struct line_head {
    struct estate *estate;
    int64_t amount;
};

struct document {
    json_t **slot, *before;
};

/* The actions of one transaction that wait for its write. */
struct parcel {
    struct parcel *prev, *next;
    bool is_decided;
    enum verdict verdict;
    struct buffer actions;
};

struct parcel_note {
    uint64_t scene;
    struct parcel *parcel;
};

bool transaction_refuse(struct transaction *deal, Gh__Code code, const char *format, ...) {
    if (deal->code) return false;
    va_list values;
    va_start(values, format);
    vsnprintf(deal->problem.text, sizeof deal->problem.text, format, values);
    va_end(values);
    deal->code = code;
    /* A text that was cut short must still be UTF-8. */
    for (size_t size = strlen(deal->problem.text); !text_is_valid((uint8_t *)deal->problem.text, size);)
        deal->problem.text[--size] = '\0';
    return false;
}

static struct share *share_of(const struct transaction *deal, const struct estate *estate) {
    for (size_t i = LIST_COUNT(struct share, &deal->shares); i--;) {
        struct share *share = (struct share *)deal->shares.data + i;
        if (share->estate == estate) return share;
    }
    return NULL;
}

bool transaction_touch(struct transaction *deal, struct estate *estate) {
    const struct player *player = estate->player;
    if (deal->code) return false;
    if (player && (!player->entity || player->world->state == WORLD_LEAVING))
        return transaction_refuse(deal, GH__CODE__CODE_RETRY, "That character is on its way to another world.");
    if (!share_of(deal, estate)) LIST_ADD(struct share, &deal->shares, estate, estate_copy(estate));
    return true;
}

void transaction_ledger(struct transaction *deal, struct estate *estate, const char *what, int64_t amount,
                        struct reason reason, const json_t *item_id) {
    if (deal->lines.size > LINES_MAX)
        transaction_refuse(deal, GH__CODE__CODE_TOO_LARGE, "That changes too much at once.");
    if (!transaction_touch(deal, estate)) return;
    share_of(deal, estate)->lines++;
    /* A record has no dbid, so its lines name it instead. */
    const char *texts[] = {what, reason.why, estate->player ? reason.with : estate->holding->key,
                           json_string_value(item_id)};
    buffer_append(&deal->lines, &(struct line_head){estate, amount}, sizeof(struct line_head));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_append(&deal->lines, texts[i] ?: "", strlen(texts[i] ?: "") + 1);
}

void transaction_replace(struct transaction *deal, json_t **slot, json_t *value) {
    LIST_ADD(struct document, &deal->documents, slot, *slot);
    *slot = value;
}

void transaction_then(struct transaction *deal, struct action action) {
    if (LIST_COUNT(struct action, &deal->actions) >= ACTIONS_MAX)
        transaction_refuse(deal, GH__CODE__CODE_TOO_LARGE, "That does too much at once.");
    buffer_append(&deal->actions, &action, sizeof action);
}

static void push_encoded(struct player *player, const struct action *action) {
    size_t size = json_string_length(action->json);
    if (player && player_is_connected(player))
        memcpy(frame_append(&player->replies, (uint32_t)action->amount, 0, size), json_string_value(action->json),
               size);
}

static void push(struct world *world, const struct action *action) {
    if (action->subject) push_encoded(shard_player(world->shard, action->subject), action);
    for (uint32_t i = 0; !action->subject && i < world->player_count; i++) push_encoded(world->players[i], action);
}

void transaction_send(struct transaction *deal, const struct player *player, Gh__Id id,
                      const ProtobufCMessage *message) {
    struct buffer *encoded = &deal->world->shard->scratch;
    encoded->size = 0;
    protobuf_c_message_pack(message, buffer_extend(encoded, protobuf_c_message_get_packed_size(message)));
    transaction_then(deal, (struct action){push, ONCE_STORED, player ? player->handle : 0, .amount = id,
                                           .json = must(json_stringn_nocheck((char *)encoded->data, encoded->size))});
}

void transaction_tell(struct transaction *deal, const struct player *player, const char *text) {
    Gh__Notice notice = GH__NOTICE__INIT;
    notice.text = (char *)text;
    transaction_send(deal, player, GH__ID__ID_NOTICE, &notice.base);
}

static bool lists_differ(const struct buffer *a, const struct buffer *b) {
    return a->size != b->size || (a->size && memcmp(a->data, b->data, a->size) != 0);
}

static bool has_changed(const struct share *share) {
    const struct estate *a = &share->before, *b = share->estate;
    return share->lines || a->data != b->data || a->pet != b->pet || a->mount != b->mount || a->version != b->version ||
           lists_differ(&a->goods, &b->goods) || lists_differ(&a->quests, &b->quests);
}

bool transaction_is_empty(const struct transaction *deal) {
    EACH (const struct share, share, &deal->shares)
        if (has_changed(share)) return false;
    return !deal->actions.size && !deal->documents.size;
}

/* Runs those of one moment, and frees them all. */
static void run_actions(struct world *world, struct buffer *actions, enum moment moment) {
    EACH (struct action, action, actions) {
        action->when &= moment;
        if (world && action->when) action->run(world, action);
        json_decref(action->json);
    }
    buffer_free(actions);
}

static void end(struct transaction *deal, enum moment moment) {
    EACH (struct share, share, &deal->shares) estate_free(&share->before);
    EACH (struct document, document, &deal->documents) json_decref(document->before);
    buffer_free(&deal->shares);
    buffer_free(&deal->lines);
    buffer_free(&deal->documents);
    run_actions(deal->world, &deal->actions, moment);
}

void transaction_undo(struct transaction *deal) {
    EACH (struct share, share, &deal->shares) {
        struct estate changed = *share->estate;
        *share->estate = share->before;
        share->before = changed;
    }
    for (size_t i = LIST_COUNT(struct document, &deal->documents); i--;) {
        struct document *document = (struct document *)deal->documents.data + i;
        json_replace(document->slot, document->before);
    }
    deal->documents.size = 0;
    end(deal, IF_UNDONE);
}

static void drop_first_parcel(struct outbox *outbox, struct world *world) {
    struct parcel *parcel = outbox->parcels;
    DL_DELETE(outbox->parcels, parcel);
    outbox->count--;
    run_actions(parcel->verdict == VERDICT_UNKNOWN ? NULL : world, &parcel->actions,
                parcel->verdict == VERDICT_STORED ? ONCE_STORED : IF_REFUSED);
    free(parcel);
    if (!outbox->parcels) json_replace(&outbox->owed, NULL);
}

void outbox_free(struct outbox *outbox) {
    while (outbox->parcels) drop_first_parcel(outbox, NULL);
}

static void on_decided(void *game, enum verdict verdict, const void *bytes, size_t size UNUSED) {
    const struct parcel_note *note = bytes;
    struct scene *scene = uid_find(&((struct game *)game)->scenes, note->scene);
    if (!scene) return;
    note->parcel->is_decided = true;
    note->parcel->verdict = verdict;
    while (scene->outbox.parcels && scene->outbox.parcels->is_decided) drop_first_parcel(&scene->outbox, scene->world);
}

static bool waits(const struct action *action) {
    return action->when & (ONCE_STORED | IF_REFUSED);
}

/* With no holding to wait for, nothing can be refused. */
static void post_parcel(struct transaction *deal, struct holding *holding) {
    struct scene *scene = deal->world->scene;
    struct parcel_note note = {scene->handle};
    EACH (struct action, action, &deal->actions) {
        if (!(holding ? waits(action) : action->when & ONCE_STORED)) continue;
        if (!note.parcel) note.parcel = NEW(struct parcel);
        buffer_append(&note.parcel->actions, action, sizeof *action);
        *action = (struct action){0};
    }
    if (!note.parcel) return;
    DL_APPEND(scene->outbox.parcels, note.parcel);
    scene->outbox.count++;
    if (holding)
        commit_then(holding, on_decided, game_of(deal->world), &note, sizeof note);
    else
        on_decided(game_of(deal->world), VERDICT_STORED, &note, sizeof note);
}

static void write_ledger(struct transaction *deal) {
    struct commit *commit = &deal->world->shard->commit;
    for (size_t at = 0; at < deal->lines.size;) {
        struct line_head head;
        const char *texts[4];
        memcpy(&head, deal->lines.data + at, sizeof head);
        at += sizeof head;
        for (size_t i = 0; i < COUNT_OF(texts); i++) at += strlen(texts[i] = (char *)deal->lines.data + at) + 1;
        commit_ledger(commit, head.estate->holding,
                      &(struct ledger_line){head.estate->player ? head.estate->player->dbid : 0, texts[0], head.amount,
                                            texts[1], texts[2], texts[3]});
    }
}

/* The holdings of the write: what changed, whoever asked, and any record that was only read, since its version is all
 * that shows whether another shard has changed it meanwhile. */
static bool is_in_write(const struct transaction *deal, const struct share *share) {
    return share->has_changed || !share->estate->player || (deal->seq && share->estate->player == deal->actor);
}

static bool is_overdrawn(const struct transaction *deal, const struct share *share) {
    return !commit_has_room(&deal->world->shard->commit, share->estate->holding);
}

/* What the character would have waiting, beyond its room, with this change. */
static uint32_t overdraft_after(const struct share *share) {
    bool is_settled = commit_is_settled(share->estate->holding);
    return (is_settled ? 0 : character_of(share->estate->player)->overdraft) + 1 + share->lines;
}

/* A request can be made again, but a kill cannot, so what nobody asked for may go on waiting when there is no room. */
static bool can_wait(const struct transaction *deal, const struct share *share) {
    return !is_overdrawn(deal, share) ||
           (!deal->seq && share->estate->player && overdraft_after(share) <= OVERDRAFT_MAX);
}

/* Returns one of the write's holdings; NULL if nothing changed. */
static struct holding *prepare(struct transaction *deal) {
    static const char no_room[] = "That cannot be saved just now. Try again in a moment.";
    const struct scene *scene = deal->world->scene;
    struct holding *first = NULL;
    EACH (struct share, share, &deal->shares)
        if ((share->has_changed = has_changed(share)) && !first) first = share->estate->holding;
    if (first && deal->seq) transaction_touch(deal, &character_of(deal->actor)->estate);
    EACH (const struct share, share, &deal->shares)
        if (first && is_in_write(deal, share) && !can_wait(deal, share))
            transaction_refuse(deal, GH__CODE__CODE_RETRY, no_room);
    EACH (const struct action, action, &deal->actions)
        if (waits(action) && scene->outbox.count >= PARCELS_MAX)
            transaction_refuse(deal, GH__CODE__CODE_RETRY, no_room);
    return first;
}

/* With no write of its own, what it says may still show value that it has read, and must wait for that. */
static struct holding *unsettled_holding(const struct transaction *deal) {
    EACH (const struct share, share, &deal->shares)
        if (!commit_is_settled(share->estate->holding)) return share->estate->holding;
    return deal->actor && !commit_is_settled(&deal->actor->holding) ? &deal->actor->holding : NULL;
}

/* The first replacement has what world.data was before the transaction. */
static void tie_world_data(struct transaction *deal) {
    const struct scene *scene = deal->world->scene;
    EACH (const struct document, document, &deal->documents) {
        if (document->slot != &scene->data) continue;
        transaction_then(deal, world_data_undoing(document->before, scene->data));
        return;
    }
}

bool transaction_commit(struct transaction *deal) {
    struct holding *first = deal->code ? NULL : prepare(deal);
    if (deal->code) {
        transaction_undo(deal);
        return false;
    }
    EACH (const struct share, share, &deal->shares)
        if (share->has_changed && share->estate->player)
            character_of(share->estate->player)->overdraft = is_overdrawn(deal, share) ? overdraft_after(share) : 0;
    EACH (const struct share, share, &deal->shares)
        if (first && is_in_write(deal, share))
            commit_together(&deal->world->shard->commit, first, share->estate->holding);
    write_ledger(deal);
    struct buffer asked = deal->actions;
    deal->actions = (struct buffer){0};
    EACH (const struct share, share, &deal->shares)
        if (share->has_changed && share->estate->player) character_changed(deal, share->estate->player, &share->before);
    buffer_append(&deal->actions, asked.data, asked.size);
    buffer_free(&asked);
    struct holding *awaited = first ?: unsettled_holding(deal);
    if (awaited) tie_world_data(deal);
    post_parcel(deal, awaited);
    game_of(deal->world)->depth++;
    end(deal, AT_ONCE);
    game_of(deal->world)->depth--;
    return true;
}

void transaction_reply(const struct transaction *deal) {
    const Gh__Done done = GH__DONE__INIT;
    if (!deal->seq) return;
    if (deal->code)
        player_refuse(deal->actor, deal->seq, deal->code, "%s", deal->problem.text);
    else if (commit_is_settled(&deal->actor->holding))
        player_send(deal->actor, GH__ID__ID_DONE, deal->seq, &done.base);
    else
        player_confirm(deal->actor, GH__ID__ID_DONE, deal->seq, &done.base);
}

enum request_result transaction_finish(struct transaction *deal) {
    transaction_commit(deal);
    transaction_reply(deal);
    return REQUEST_TAKEN;
}
