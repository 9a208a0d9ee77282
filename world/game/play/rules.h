/* world/game/play/rules.h: the rules, file by file. Each on_ function serves the request of that name in
 * proto/rpg.proto, and gives it exactly one reply. What takes no transaction must not be called inside one. */
#pragma once
#include "world/game/play/character.h"
#include "world/game/value/value.h"
#include "world/script/script.h"
#include "world/shard/walk.h"

typedef enum request_result request_handler(const struct request *request);

/* vitals.c: health, mana, stats, timed effects and cooldowns. */

struct affliction {
    const struct effect *effect;
    uint64_t source, until_ms, next_pulse_ms;
};

struct cooldown {
    const struct definition *of; /* A skill or an item. */
    uint64_t until_ms;
};

static inline bool can_fight(const struct entity *entity) {
    return body_of(entity)->stats.of[STAT_HEALTH] > 0;
}

static inline bool is_dead(const struct entity *entity) {
    return can_fight(entity) && !body_of(entity)->health;
}

static inline bool is_going_home(const struct entity *entity) {
    return body_of(entity)->kind == GH__KIND__KIND_MONSTER && body_of(entity)->beast.is_returning;
}

void vitals_refresh(struct entity *entity);
void vitals_set(struct entity *entity, int64_t health, int64_t mana);
void vitals_think(struct entity *entity);
bool is_stunned(const struct entity *entity);
void effect_apply(const struct entity *source, struct entity *target, const struct effect *effect);
void effect_remove(struct entity *target, const struct effect *effect);

/* NULL if it has not that effect. */
struct affliction *affliction_of(const struct entity *entity, const struct effect *effect);

/* For a transaction that is to apply the effect: takes that back if its write is refused. */
struct action effect_undoing(const struct entity *target, const struct effect *effect);

bool cooldown_runs(const struct entity *entity, const struct definition *of);
void cooldown_start(struct entity *entity, const struct definition *of, uint32_t ms);

/* NULL for a body that is whole and rested. After restoring, refresh. */
json_t *vitals_save(const struct entity *entity);
void vitals_restore(struct entity *entity, json_t *vitals);

/* combat.c: damage, healing, death and revival. A source may be NULL, and a key is a skill's or an effect's. */
bool is_enemy(const struct entity *entity, const struct entity *other);
void combat_hurt(struct entity *source, struct entity *target, int64_t amount, const char *key);
void combat_heal(struct entity *source, struct entity *target, int64_t amount, const char *key);
void combat_provoke(struct entity *source, struct entity *target);
void combat_revive(struct entity *entity);
request_handler on_revive;

/* False for a miss. */
bool combat_strike(struct entity *source, struct entity *target, uint32_t damage, const char *key);

/* skills.c */
void skill_begin(struct entity *caster, const struct skill *skill, const struct entity *target, struct tile at);
void skill_interrupt(struct entity *caster);
void skill_think(struct entity *caster);
request_handler on_cast;

/* monsters.c. `spawner` may be NULL. */
struct entity *monster_spawn(struct world *world, const struct monster *monster, const struct spawner *spawner,
                             struct tile at);
void monster_wake(struct entity *entity);
void monster_announce(struct entity *entity);
void monster_return(struct world *world, const struct spawner *spawner);
void monster_remove(struct entity *entity);
void monster_provoke(struct entity *entity, const struct player *foe);
void monster_think(struct entity *entity);
void monster_stepped(struct entity *entity);

/* companions.c: pets and mounts. */
void companions_refresh(struct entity *owner);
void companions_follow(struct entity *owner);
void pet_set_foe(struct entity *owner, const struct entity *foe);
void pet_think(struct entity *pet);
bool companion_summon(struct transaction *deal, struct player *player, const struct item *item, bool dismiss);
request_handler on_summon;

/* ground.c */
struct entity *ground_put(struct world *world, const struct good *good, struct tile at, uint64_t lasts_ms);
bool ground_drop(struct transaction *deal, const struct good *good, struct tile at);
void ground_think(struct entity *entity);
request_handler on_pick_up, on_drop;

/* items.c */
request_handler on_use, on_equip;

/* npcs.c: talk and shops. */
enum { TALK_REACH = 3 };
request_handler on_talk, on_answer, on_buy, on_sell;

/* quests.c */
uint32_t quest_goal_count(const struct estate *estate, const struct progress *progress, const struct goal *goal);
Gh__QuestStage quest_stage(const struct estate *estate, const struct progress *progress);
bool quest_is_offered(const struct player *player, const struct quest *quest);
void quests_list_offered(struct player *player);
bool quest_start(struct transaction *deal, struct player *player, const struct quest *quest);
void quests_advance(struct transaction *deal, struct player *player, Gh__GoalKind kind, const char *key,
                    uint32_t count);
request_handler on_accept_quest, on_finish_quest, on_abandon_quest;

/* trade.c */
void trade_cancel(struct player *player);
request_handler on_trade_invite, on_trade_offer, on_trade_accept, on_trade_cancel;

/* travel.c. `spawn` may be NULL, for the map's usual one. */
struct tile travel_arrival(struct shard *shard, const struct place *place, const struct spawn *spawn);
void travel_teleport(struct entity *entity, struct tile to);
void travel_to(struct player *player, const struct place *place, uint32_t table, const struct spawn *spawn);

/* The table of a map at which this player belongs: its party's or its own, on a map for parties. */
uint32_t travel_table(const struct player *player, const struct place *place);
