/* The demo and the tutorial, played as a person would: nothing here sets a scene. */
#include "common/random.h"
#include "tests/rules/hero.h"

#include <zlib.h>

static uint32_t distance(const struct player *player, const struct gh_entity *entity) {
    const struct gh_entity *self = player_self(player);
    return (uint32_t)MAX(abs((int)self->x - (int)entity->x), abs((int)self->y - (int)entity->y));
}

static void head_for(struct player *player, uint32_t x, uint32_t y) {
    player_send(player, MESSAGE(Gh__Move, gh__move, .x = x, .y = y));
}

static uint64_t approach(struct player *player, Gh__Kind kind, const char *key) {
    uint64_t uid = hero_find(player, kind, key);
    const struct gh_entity *entity = gh_view_find(player->client, uid);
    if (distance(player, entity) > 2) head_for(player, entity->x, entity->y);
    AWAIT(player->cluster, distance(player, gh_view_find(player->client, uid)) <= 2);
    return uid;
}

static void loot(struct player *player, const char *key) {
    DONE(TRY(player, PickUp, pick_up, .uid = approach(player, GH__KIND__KIND_ITEM, key)));
    player_await_ticks(player, 1);
}

static void slay(struct player *player, const char *key) {
    uint64_t uid = hero_find(player, GH__KIND__KIND_MONSTER, key);
    uint64_t until_ms = gh_now_ms() + AWAIT_MS;
    for (const struct gh_entity *foe; (foe = gh_view_find(player->client, uid)); player_await_ticks(player, 1)) {
        ck_assert_msg(VITALS(player)->health && gh_now_ms() < until_ms, "%s has won", key);
        uint32_t x = foe->x, y = foe->y;
        if (VITALS(player)->health * 2 < VITALS(player)->health_max) {
            TRY(player, Use, use, .what = bytes_of("potion"));
            TRY(player, Cast, cast, .skill = bytes_of("mend"));
        }
        Gh__Code code = TRY(player, Cast, cast, .skill = bytes_of("strike"), .target = uid);
        if (code == GH__CODE__CODE_TOO_FAR || code == GH__CODE__CODE_OUT_OF_SIGHT) head_for(player, x, y);
        if (!code) TRY(player, Cast, cast, .skill = bytes_of("whirl"));
    }
}

static void accept_quest(struct player *player, const char *npc, const char *quest) {
    uint64_t uid = approach(player, GH__KIND__KIND_NPC, npc);
    DONE(TRY(player, Talk, talk, .npc = uid));
    const Gh__Greeting *greeting = hero_latest(player, &gh__greeting__descriptor);
    ck_assert_uint_eq(greeting->n_offers, 1);
    ck_assert_str_eq(greeting->offers[0], quest);
    DONE(TRY(player, AcceptQuest, accept_quest, .npc = uid, .quest = bytes_of(quest)));
}

static void finish_quest(struct player *player, const char *npc, const char *quest) {
    DONE(TRY(player, FinishQuest, finish_quest, .npc = approach(player, GH__KIND__KIND_NPC, npc),
             .quest = bytes_of(quest)));
    ck_assert_int_eq(hero_quest(player, quest)->stage, GH__QUEST_STAGE__QUEST_STAGE_FINISHED);
}

static bool is_active(const struct player *player, const char *quest) {
    return hero_quest(player, quest)->stage == GH__QUEST_STAGE__QUEST_STAGE_ACTIVE;
}

static void wield(struct player *player, const char *what) {
    DONE(TRY(player, Equip, equip, .id = bytes_of(hero_item(player, what)->id)));
}

START_TEST(the_demo_plays_from_registration_to_its_last_quest_across_shards) {
    struct cluster *cluster = CLUSTER(.shards = 2, .game = SOURCE_DIR "/world/demo");
    struct player *stayer = HERO(cluster, .account = "Bo", .create = true);
    struct player *mira = HERO(cluster, .account = "Mira", .create = true);
    ck_assert(hero_was_told(mira, "Welcome to Hearthwick, Mira."));
    ck_assert_int_eq(REFUSAL(cluster, .map = "barrow"), GH__CODE__CODE_NOT_ALLOWED);
    accept_quest(mira, "elder", "slimes");
    DONE(TRY(mira, Buy, buy, .npc = approach(mira, GH__KIND__KIND_NPC, "merchant"), .goods = GOODS("potion", 2)));
    ck_assert_int_eq(hero_count(mira, "potion"), 4);

    hero_take_portal(mira, "field");
    ck_assert_ptr_ne(player_shard(mira), player_shard(stayer));
    for (; is_active(mira, "slimes"); player_await_ticks(mira, 1)) slay(mira, "slime");
    finish_quest(mira, "ranger", "slimes");
    wield(mira, "sword");
    accept_quest(mira, "ranger", "pelts");
    while (is_active(mira, "pelts")) {
        if (!hero_sees(mira, GH__KIND__KIND_ITEM, "pelt")) slay(mira, "wolf");
        loot(mira, "pelt");
    }
    finish_quest(mira, "ranger", "pelts");
    ck_assert_int_eq(hero_count(mira, "pelt"), 0);
    accept_quest(mira, "ranger", "king");

    hero_take_portal(mira, "barrow");
    ck_assert_uint_ne(mira->welcome->table_id, 0);
    while (hero_sees_count(mira, GH__KIND__KIND_MONSTER, "skeleton") > 3) slay(mira, "skeleton");
    slay(mira, "barrow_king");
    loot(mira, "kingsblade");
    wield(mira, "kingsblade");
    ck_assert(hero_item(mira, "kingsblade")->bound && !hero_item(mira, "sword")->equipped);

    hero_take_portal(mira, "village");
    finish_quest(mira, "elder", "king");
    accept_quest(mira, "elder", "companions");
    DONE(TRY(mira, Talk, talk, .npc = approach(mira, GH__KIND__KIND_NPC, "stablehand")));
    finish_quest(mira, "elder", "companions");
    mira = hero_relog(mira);
    AWAIT(cluster, hero_sees(stayer, GH__KIND__KIND_PET, "fox") && hero_sees(stayer, GH__KIND__KIND_MOUNT, "pony") &&
                       hero_sees(stayer, GH__KIND__KIND_PET, "fox")->look->owner == mira->welcome->uid);
    ck_assert_uint_ge(CHARACTER(mira)->level, 4);
    assert_ledger_adds_up(cluster);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_client_can_draw_a_game_that_it_does_not_know) {
    struct cluster *cluster = CLUSTER(.game = SOURCE_DIR "/world/demo");
    struct player *mira = HERO(cluster);
    const Gh__Terrain *terrain = ASK(mira, gh__terrain, MESSAGE(Gh__GetTerrain, gh__get_terrain));
    uint8_t tiles[48 * 40];
    uLongf size = sizeof tiles;
    ck_assert_int_eq(uncompress(tiles, &size, terrain->tiles.data, terrain->tiles.len), Z_OK);
    ck_assert(size == sizeof tiles && terrain->rows == 40 && terrain->width == 48);
    uint8_t well = tiles[19 * 48 + 27], road = tiles[19 * 48 + 40];
    ck_assert(well & 1 && !(road & 1));
    ck_assert_str_eq(terrain->classes[well >> 1], "water");
    ck_assert_str_eq(terrain->classes[road >> 1], "road");
    AWAIT(cluster, redis_number(cluster, "HSTRLEN gh:terrain:village row:0") == (long long)terrain->tiles.len);

    const Gh__Catalogue *catalogue = ASK(mira, gh__catalogue, MESSAGE(Gh__GetCatalogue, gh__get_catalogue));
    ck_assert_uint_eq(catalogue->n_skills, 5);
    ck_assert_str_eq(catalogue->skills[0]->title, "Strike");
    ck_assert_str_eq(catalogue->quests[0]->goals[0]->title, "Slime");
    ck_assert_str_eq(CHARACTER(mira)->offered[0], "slimes");
    ck_assert(hero_sees(mira, GH__KIND__KIND_NPC, "merchant")->look->shop);

    uint64_t last = 0;
    for (int i = 0; i < 60; i++) last = gh_client_send(mira->client, MESSAGE(Gh__GetTerrain, gh__get_terrain));
    player_await_fate(mira, last);
    ck_assert_int_eq(((const Gh__Error *)AWAIT_MESSAGE(mira, gh__error))->code, GH__CODE__CODE_RETRY);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_map_of_noise_and_a_large_catalogue_arrive_whole_in_parts) {
    enum { SIDE = 1200 };
    struct random random = {1};
    char *rows = NEW_ARRAY(char, (SIDE + 1) * SIDE + 1);
    uint8_t *tiles = NEW_ARRAY(uint8_t, SIDE * SIDE);
    for (size_t i = 0; i < (size_t)(SIDE + 1) * SIDE; i++)
        rows[i] = i % (SIDE + 1) == SIDE ? '\n' : ".#"[random_below(&random, 2)];
    struct cluster *cluster =
        CLUSTER(.maps = {{"noise", .rows = rows}},
                .files = {{"game.lua", "for i = 1, 2000 do game.item('item' .. i, { text = ('x'):rep(50) }) end"}});
    struct player *mira = HERO(cluster);
    uint32_t bands = 0, parts = 0, items = 0;
    for (uint32_t row = 0; row < SIDE; bands++) {
        const Gh__Terrain *band = ASK(mira, gh__terrain, MESSAGE(Gh__GetTerrain, gh__get_terrain, .first_row = row));
        ck_assert_int_eq(uncompress(tiles + (size_t)row * SIDE, &(uLongf){(uLongf)band->rows * SIDE}, band->tiles.data,
                                    band->tiles.len),
                         Z_OK);
        row += band->rows;
        player_await_ticks(mira, 1);
    }
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        if (tiles[i] != (rows[i + i / SIDE] == '#')) ck_abort_msg("tile %zu differs", i);
    for (bool has_more = true; has_more; player_await_ticks(mira, 4)) {
        const Gh__Catalogue *part =
            ASK(mira, gh__catalogue, MESSAGE(Gh__GetCatalogue, gh__get_catalogue, .part = parts++));
        items += (uint32_t)part->n_items;
        has_more = part->more;
    }
    ck_assert(bands > 1 && parts > 1 && items == 2000);
    REFUSED(TRY(mira, GetCatalogue, get_catalogue, .part = parts), BAD_AMOUNT);
    free(rows);
    free(tiles);
    cluster_end(cluster);
}
END_TEST

/* Adds each block of that language on the page to a file of the game. */
static void copy_blocks(struct cluster *cluster, const char *page, const char *language, const char *file) {
    const char *fence = TEXT(cluster, "```%s\n", language);
    FILE *out = fopen(TEXT(cluster, "%s/%s", cluster->game, file), "a");
    ck_assert(out && strstr(page, fence));
    for (const char *at = page; (at = strstr(at, fence));) {
        at += strlen(fence);
        fwrite(at, 1, (size_t)(strstr(at, "```") - at), out);
    }
    fclose(out);
}

START_TEST(the_tutorial_leads_from_a_new_game_to_its_own_map_monster_and_quest) {
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){0});
    ck_assert_int_ne(RUN(cluster, GATEHOLD_PROGRAM, "new", cluster->game).status, 0);
    DONE(RUN(cluster, "/bin/rm", "-r", cluster->game).status);
    DONE(RUN(cluster, GATEHOLD_PROGRAM, "new", cluster->game).status);
    server_start(&cluster->redis);
    cluster_start_servers(cluster);
    struct player *mira = HERO(cluster);
    accept_quest(mira, "farmer", "rats");
    for (; is_active(mira, "rats"); player_await_ticks(mira, 1)) slay(mira, "rat");
    finish_quest(mira, "farmer", "rats");

    char *page = file_text(SOURCE_DIR "/docs/tutorial.md");
    copy_blocks(cluster, page, "xml", "maps/cellar.tmx");
    copy_blocks(cluster, page, "lua", "game.lua");
    free(page);
    DONE(RUN(cluster, GATEHOLD_PROGRAM, "check", cluster->game).status);
    DONE(GATEHOLD(cluster, "reload").status);
    hero_await_told(mira);
    accept_quest(mira, "farmer", "queen");
    DONE(TRY(mira, Talk, talk, .npc = approach(mira, GH__KIND__KIND_NPC, "keeper")));
    const Gh__Dialogue *question = hero_latest(mira, &gh__dialogue__descriptor);
    DONE(TRY(mira, Answer, answer, .number = question->number, .choice = 1));
    AWAIT(cluster, strcmp(mira->welcome->map, "cellar") == 0);
    slay(hero_await_told(mira), "queen");
    loot(mira, "crown");
    hero_take_portal(mira, "meadow");
    finish_quest(mira, "farmer", "queen");
    ck_assert_int_eq(hero_count(mira, "cat"), 1);
    cluster_end(cluster);
}
END_TEST

SUITE("demo", the_demo_plays_from_registration_to_its_last_quest_across_shards,
      a_client_can_draw_a_game_that_it_does_not_know, a_map_of_noise_and_a_large_catalogue_arrive_whole_in_parts,
      the_tutorial_leads_from_a_new_game_to_its_own_map_monster_and_quest)
