/* A player's coming and going, and what follows when its character changes. Health, cooldowns and effects are saved
 * with everything else, and on leaving, so neither a portal nor a new login escapes them. */
#include "common/mail.h"
#include "world/game/play/rules.h"
#include "world/shard/game.h"
#include "world/social/social.h"

bool game_character_load(struct player *player, const char *data, size_t size, struct problem *problem) {
    struct character *character = player->character ?: NEW(struct character);
    character->estate.holding = &player->holding;
    character->estate.player = player;
    if (!estate_read(&character->estate, &character->vitals, content_of(player->world), data, size, problem)) {
        if (!player->character) free(character);
        return false;
    }
    player->character = character;
    character->has_stored_vitals = character->vitals != NULL;
    if (player->entity && player->entity->body) body_touch(player->entity, TOUCH_PUT_BACK);
    return true;
}

void game_character_save(const struct player *player, struct buffer *data) {
    struct character *character = player->character;
    bool is_embodied = player->entity && player->entity->body;
    json_t *vitals = is_embodied ? vitals_save(player->entity) : json_incref(character->vitals);
    character->has_stored_vitals = vitals != NULL;
    estate_write(&character->estate, vitals, data);
    json_decref(vitals);
}

void game_character_free(struct player *player) {
    struct character *character = player->character;
    estate_free(&character->estate);
    json_decref(character->vitals);
    free(character);
}

bool character_has_level(struct transaction *deal, const struct player *player, uint32_t level,
                         const struct definition *wanted) {
    return character_level(player) >= level ||
           transaction_refuse(deal, GH__CODE__CODE_NOT_READY, "%s needs level %u.", wanted->title, level);
}

/* A new character that starts with nothing is not written until it has something. */
static void bring_up_to_date(struct player *player) {
    const struct rules *rules = content_of(player->world)->rules;
    struct estate *estate = estate_of(player);
    uint32_t version = estate->version;
    if (!version && !rules->start.size) estate->version = rules->version;
    if (estate->version >= rules->version) return;
    struct transaction deal = {player->world, player};
    if (transaction_touch(&deal, estate)) estate->version = rules->version;
    if (version)
        script_consult(&deal, &(struct call){EVENT_UPGRADE, NULL, {AS_ENTITY(player->entity), AS_NUMBER(version)}});
    EACH (const struct amount, start, &rules->start)
        if (!version) value_give(&deal, estate, start->item, start->count, (struct reason){"start"});
    if (transaction_commit(&deal)) return;
    log_session(LOG_ERROR, player->session, "%s cannot be brought up to version %u of the game: %s", player->name,
                rules->version, deal.problem.text);
    if (deal.code == GH__CODE__CODE_RETRY)
        player_dismiss(player, deal.code, deal.problem.text);
    else
        player_dismiss(player, GH__CODE__CODE_DAMAGED, "The game could not bring this character up to date.");
}

static void refresh(struct player *player) {
    struct body *body = player->entity->body;
    body->level = character_level(player);
    body_touch(player->entity, TOUCH_LOOK);
    companions_refresh(player->entity);
    vitals_refresh(player->entity);
}

void character_embody(struct player *player, json_t *vitals) {
    struct entity *entity = player->entity;
    entity->step_ms = DEFAULT_STEP_MS;
    if (!content_of(player->world)->script) {
        body_show(entity);
        return;
    }
    body_attach(entity, GH__KIND__KIND_PLAYER, NULL);
    body_of(entity)->level = character_level(player);
    vitals_restore(entity, vitals);
    bring_up_to_date(player);
    refresh(player);
    quests_list_offered(player);
}

void character_interrupt(struct player *player) {
    if (!player->entity || !player->entity->body) return;
    script_end_dialogue(player);
    trade_cancel(player);
    skill_interrupt(player->entity);
}

void character_disembody(struct player *player) {
    struct entity *entity = player->entity;
    if (!entity->body) return;
    character_interrupt(player);
    script_end_errand(player);
    struct entity *pet = body_find(player->world, body_of(entity)->hero.pet);
    struct entity *mount = body_find(player->world, body_of(entity)->hero.mount);
    if (pet) body_remove(pet);
    if (mount) body_remove(mount);
    json_replace(&character_of(player)->vitals, vitals_save(entity));
    body_free(entity);
}

void character_put_back(struct player *player) {
    character_interrupt(player);
    bring_up_to_date(player);
    refresh(player);
    quests_list_offered(player);
    report_character(player, NULL);
}

static void after_change(struct world *world, const struct action *action) {
    struct entity *entity = entity_find(world, action->subject);
    struct body *body = entity->body;
    uint32_t level_before = body->level;
    refresh(entity->player);
    if (body->level <= level_before) return;
    if (can_fight(entity) && body->health) vitals_set(entity, INT32_MAX, INT32_MAX);
    /* A handler may raise it further, and that change then tells of its own levels. */
    for (uint32_t level = level_before + 1, reached = body->level; level <= reached; level++)
        script_notify(world, entity->player, &(struct call){EVENT_LEVEL, NULL, {AS_ENTITY(entity), AS_NUMBER(level)}});
}

static bool wears_the_same(const struct estate *a, const struct estate *b) {
    const struct good *others = (const struct good *)b->goods.data;
    size_t next = 0, count = LIST_COUNT(struct good, &b->goods);
    EACH (const struct good, good, &a->goods) {
        if (!good->is_worn) continue;
        while (next < count && !others[next].is_worn) next++;
        if (next == count || others[next].id != good->id || others[next].data != good->data) return false;
        next++;
    }
    while (next < count && !others[next].is_worn) next++;
    return next == count;
}

static bool is_on_the_same_quests(const struct estate *before, const struct estate *now) {
    const struct progress *old = (const struct progress *)before->quests.data;
    if (before->quests.size != now->quests.size) return false;
    EACH (const struct progress, progress, &now->quests) {
        if (!old->counts != !progress->counts || old->times != progress->times) return false;
        old++;
    }
    return true;
}

void character_changed(struct transaction *deal, struct player *player, const struct estate *before) {
    const struct estate *estate = estate_of(player);
    if (!player->entity->body) return;
    bool has_new_level = character_level(player) != body_of(player->entity)->level;
    if (has_new_level || !is_on_the_same_quests(before, estate)) quests_list_offered(player);
    report_character(player, before);
    if (has_new_level || before->pet != estate->pet || before->mount != estate->mount ||
        !wears_the_same(before, estate) || script_wants(content_of(player->world), EVENT_STATS))
        transaction_then(deal, (struct action){after_change, AT_ONCE, player->entity->uid});
}

void game_player_enter(struct player *player, json_t *carried) {
    struct character *character = player->character;
    struct scene *scene = player->world->scene;
    bool came_with_world = letter_number(carried, "world") == player->world->id;
    if (came_with_world && scene->awaited) scene->awaited--;
    social_player_enter(player);
    character->has_entered = came_with_world && json_is_true(json_object_get(carried, "entered"));
    character_embody(player, came_with_world ? json_object_get(carried, "vitals") : character->vitals);
    json_t *fields = came_with_world ? json_object_get(carried, "fields") : NULL;
    if (player->entity->body) body_of(player->entity)->fields = json_incref(fields);
    if (scene->ruin) player_travel(player, content_of(player->world)->entry->is.key, 0, NULL);
}

/* Only for a world that moves whole: on any other journey the character is saved. */
void game_player_carry(struct player *player, json_t *carried) {
    const struct body *body = player->entity->body;
    if (player->departure.kind || !body) return;
    json_object_update_new(carried, json_pack("{sIsbso*sO*}", "world", (json_int_t)player->world->id, "entered",
                                              character_of(player)->has_entered, "vitals", vitals_save(player->entity),
                                              "fields", body->fields));
}

static void notify(struct player *player, enum event event) {
    script_notify(player->world, player, &(struct call){event, NULL, {AS_ENTITY(player->entity)}});
}

void character_greet(struct player *player) {
    struct character *character = player->character;
    if (!player->entity->body || !player_is_connected(player)) return;
    report_character(player, NULL);
    body_touch(player->entity, TOUCH_STATS);
    if (!character->has_entered) {
        character->has_entered = true;
        notify(player, EVENT_ENTER);
    }
    notify(player, EVENT_CONNECT);
}

void game_player_connect(struct player *player) {
    social_player_connect(player);
    character_greet(player);
}

void game_player_disconnect(struct player *player) {
    if (!player->entity->body) return;
    script_end_dialogue(player);
    script_end_errand(player);
    trade_cancel(player);
}

void game_player_leave(struct player *player) {
    const struct character *character = player->character;
    bool may_change = player->world->state != WORLD_LEAVING && player->entity->body;
    if (may_change && character->has_entered) notify(player, EVENT_LEAVE);
    character_disembody(player);
    if (may_change && player->departure.kind != DEPARTURE_LOST && player->departure.code != GH__CODE__CODE_DAMAGED &&
        (character->vitals || character->has_stored_vitals))
        commit_change(&player->world->shard->commit, &player->holding);
    social_player_leave(player);
}

void game_player_inspect(const struct player *player, json_t *details) {
    const struct body *body = player->entity->body;
    social_player_inspect(player, details);
    if (!body) return;
    json_t *inventory = must(json_array());
    EACH (const struct good, good, &estate_of(player)->goods) json_array_append_new(inventory, good_to_json(good));
    json_object_set_new(details, "level", json_integer(body->level));
    if (can_fight(player->entity)) json_object_set_new(details, "health", json_integer(body->health));
    json_object_set_new(details, "inventory", inventory);
}
