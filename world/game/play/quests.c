/* Quests. Finishing one, taking what it collected and giving its reward are one write, so a reward comes exactly once.
 */
#include "world/game/play/rules.h"

static uint32_t counted(const struct progress *progress, const struct goal *goal) {
    return (uint32_t)json_integer_value(json_object_get(progress->counts, goal->id));
}

uint32_t quest_goal_count(const struct estate *estate, const struct progress *progress, const struct goal *goal) {
    if (goal->kind != GH__GOAL_KIND__GOAL_KIND_COLLECT) return MIN(counted(progress, goal), goal->count);
    return (uint32_t)MIN(estate_count(estate, (const struct item *)goal->target), goal->count);
}

Gh__QuestStage quest_stage(const struct estate *estate, const struct progress *progress) {
    if (!progress || !progress->counts)
        return progress && progress->times ? GH__QUEST_STAGE__QUEST_STAGE_FINISHED : GH__QUEST_STAGE__QUEST_STAGE_NONE;
    EACH (const struct goal, goal, &progress->quest->goals)
        if (quest_goal_count(estate, progress, goal) < goal->count) return GH__QUEST_STAGE__QUEST_STAGE_ACTIVE;
    return GH__QUEST_STAGE__QUEST_STAGE_READY;
}

static bool is_open_to(const struct estate *estate, uint32_t level, const struct quest *quest) {
    if (level < quest->level) return false;
    const struct progress *progress = estate_quest(estate, quest);
    if (progress && (progress->counts || (progress->times && !quest->repeats))) return false;
    EACH (const struct quest *, earlier, &quest->after) {
        progress = estate_quest(estate, *earlier);
        if (!progress || !progress->times) return false;
    }
    return true;
}

bool quest_is_offered(const struct player *player, const struct quest *quest) {
    return is_open_to(estate_of(player), character_level(player), quest);
}

void quests_list_offered(struct player *player) {
    struct buffer *offered = &hero_of(player)->offered;
    uint32_t level = character_level(player);
    offered->size = 0;
    EACH_DEFINITION (const struct quest, quest, content_of(player->world), DEFINE_QUEST)
        if (quest->giver && is_open_to(estate_of(player), level, quest)) LIST_ADD(const char *, offered, quest->is.key);
}

bool quest_start(struct transaction *deal, struct player *player, const struct quest *quest) {
    struct estate *estate = estate_of(player);
    if (!quest_is_offered(player, quest))
        return transaction_refuse(deal, GH__CODE__CODE_NOT_READY, "You cannot take on %s now.", quest->is.title);
    if (!transaction_touch(deal, estate)) return false;
    struct progress *progress =
        estate_quest(estate, quest) ?: LIST_ADD(struct progress, &estate->quests, json_incref(quest->is.name), quest);
    progress->counts = must(json_object());
    return true;
}

void quests_advance(struct transaction *deal, struct player *player, Gh__GoalKind kind, const char *key,
                    uint32_t count) {
    struct estate *estate = estate_of(player);
    EACH (struct progress, progress, &estate->quests) {
        if (!progress->counts || !progress->quest) continue;
        EACH (const struct goal, goal, &progress->quest->goals) {
            if (goal->kind != kind || strcmp(goal->key, key) != 0) continue;
            uint32_t done = counted(progress, goal);
            if (done >= goal->count || !transaction_touch(deal, estate)) continue;
            json_replace(&progress->counts, must(json_copy(progress->counts)));
            json_object_set_new(progress->counts, goal->id, json_integer(done + MIN(count, goal->count - done)));
        }
    }
}

/* NULL, and doomed, unless that NPC is at hand, and is the one that gives or takes the quest. */
static const struct quest *quest_at(struct transaction *deal, uint64_t uid, ProtobufCBinaryData key, bool is_taking) {
    const struct quest *quest = value_definition(deal, DEFINE_QUEST, key);
    const struct entity *npc = body_reach(deal, uid, GH__KIND__KIND_NPC, TALK_REACH);
    if (!quest || !npc) return NULL;
    if ((const struct npc *)body_of(npc)->is == (is_taking ? quest->taker : quest->giver)) return quest;
    transaction_refuse(deal, GH__CODE__CODE_NO_TARGET, "%s is somebody else's affair.", quest->is.title);
    return NULL;
}

static void consult(struct transaction *deal, enum event event, const struct quest *quest) {
    script_consult(deal, &(struct call){event, &quest->is, {AS_ENTITY(deal->actor->entity), AS_TEXT(quest->is.key)}});
}

enum request_result on_accept_quest(const struct request *request) {
    const Gh__AcceptQuest *message = request->message;
    struct transaction deal = transaction_for(request);
    const struct quest *quest = quest_at(&deal, message->npc, message->quest, false);
    if (quest && quest_start(&deal, request->player, quest)) consult(&deal, EVENT_ACCEPT, quest);
    return transaction_finish(&deal);
}

static bool finish(struct transaction *deal, const struct quest *quest) {
    struct estate *estate = estate_of(deal->actor);
    struct progress *progress = estate_quest(estate, quest);
    const struct reason reason = {"quest", quest->is.key};
    char what[sizeof "quest:" + KEY_MAX];
    if (!progress || quest_stage(estate, progress) != GH__QUEST_STAGE__QUEST_STAGE_READY)
        return transaction_refuse(deal, GH__CODE__CODE_NOT_READY, "%s is not ready to be finished.", quest->is.title);
    if (!transaction_touch(deal, estate)) return false;
    json_replace(&progress->counts, NULL);
    progress->times += progress->times < UINT32_MAX;
    snprintf(what, sizeof what, "quest:%s", quest->is.key);
    transaction_ledger(deal, estate, what, 1, (struct reason){"quest", quest->taker->is.key}, NULL);
    EACH (const struct goal, goal, &quest->goals)
        if (goal->kind == GH__GOAL_KIND__GOAL_KIND_COLLECT)
            value_take(deal, estate, (const struct item *)goal->target, goal->count, reason);
    EACH (const struct amount, reward, &quest->rewards) value_give(deal, estate, reward->item, reward->count, reason);
    return !deal->code;
}

enum request_result on_finish_quest(const struct request *request) {
    const Gh__FinishQuest *message = request->message;
    struct transaction deal = transaction_for(request);
    const struct quest *quest = quest_at(&deal, message->npc, message->quest, true);
    if (quest && finish(&deal, quest)) consult(&deal, EVENT_FINISH, quest);
    return transaction_finish(&deal);
}

enum request_result on_abandon_quest(const struct request *request) {
    struct estate *estate = estate_of(request->player);
    struct transaction deal = transaction_for(request);
    struct progress *progress = estate_quest(
        estate, value_definition(&deal, DEFINE_QUEST, ((const Gh__AbandonQuest *)request->message)->quest));
    if (!progress || !progress->counts)
        transaction_refuse(&deal, GH__CODE__CODE_NOT_READY, "You are not on that quest.");
    else if (transaction_touch(&deal, estate))
        json_replace(&progress->counts, NULL);
    return transaction_finish(&deal);
}
