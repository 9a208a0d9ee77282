/* Fighting, monsters, views, companions and journeys. */
#include "social.pb-c.h"
#include "tests/rules/hero.h"

#define CAST(player, name, ...) TRY(player, Cast, cast, .skill = bytes_of(name), __VA_ARGS__)

static const Gh__Look *look_of(const struct player *player, uint64_t uid) {
    static const Gh__Look nothing = GH__LOOK__INIT;
    const struct gh_entity *entity = gh_view_find(player->client, uid);
    return entity ? entity->look : &nothing;
}

static bool has_timer(Gh__Timer **timers, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(timers[i]->name, name) == 0) return true;
    return false;
}

START_TEST(a_skill_keeps_to_its_range_sight_cost_time_and_cooldown) {
    struct cluster *cluster = ARENA("");
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    hero_go(mira, 7, 2);
    uint64_t hidden = hero_spawn(mira, "dummy", 9, 2), near = hero_spawn(mira, "dummy", 7, 5),
             far = hero_spawn(mira, "dummy", 7, 6);
    REFUSED(CAST(mira, "jab", .target = hidden), OUT_OF_SIGHT);
    REFUSED(CAST(mira, "jab", .target = far), TOO_FAR);
    REFUSED(CAST(mira, "jab", .target = bo->welcome->uid), NO_TARGET);
    REFUSED(CAST(mira, "jab", .target = NPC(mira, "trader")), NO_TARGET);
    REFUSED(CAST(mira, "meteor", .x = 65536 + 7, .y = 5), TOO_FAR);
    REFUSED(CAST(mira, "sneeze"), UNDEFINED);
    REFUSED(CAST(mira, "costly"), NOT_ENOUGH);
    REFUSED(CAST(mira, "master"), NOT_READY);
    DONE(CAST(mira, "smite", .target = near));
    REFUSED(CAST(mira, "smite", .target = near), COOLING_DOWN);
    AWAIT(cluster, look_of(bo, near)->health == 100 - 5 - 4 && !look_of(bo, near)->n_effects);
    ck_assert_uint_eq(VITALS(mira)->mana, 30);

    DONE(CAST(mira, "ritual"));
    REFUSED(CAST(mira, "jab", .target = near), BUSY);
    player_walk(mira, 7, 3);
    DONE(CAST(mira, "meteor", .x = 6, .y = 5));
    AWAIT(cluster, !gh_view_find(mira->client, near) && !gh_view_find(mira->client, far));
    ck_assert(look_of(mira, hidden)->health == 100 && look_of(mira, bo->welcome->uid)->health == 100);

    DONE(hero_say(mira, "apply", "{\"key\":\"stunned\"}"));
    REFUSED(TRY(mira, Move, move, .x = 5, .y = 5), BUSY);
    hero_go(bo, 12, 12);
    REFUSED(TRY(bo, Talk, talk, .npc = NPC(bo, "trader")), TOO_FAR);
    REFUSED(TRY(bo, Buy, buy, .npc = NPC(bo, "trader"), .goods = GOODS("potion", 1)), TOO_FAR);
    REFUSED(TRY(bo, TradeInvite, trade_invite, .player = mira->welcome->uid), TOO_FAR);
    REFUSED(TRY(bo, TradeInvite, trade_invite, .player = bo->welcome->uid), NO_TARGET);
    REFUSED(TRY(bo, PickUp, pick_up, .uid = hidden), NO_TARGET);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_monster_attacks_chases_and_goes_home_whole_at_its_leash) {
    struct cluster *cluster = ARENA("");
    struct player *mira = HERO(cluster);
    hero_go(mira, 24, 24);
    uint64_t hound = hero_spawn(mira, "hound", 30, 24);
    player_await_ticks(mira, 12);
    ck_assert_uint_eq(VITALS(mira)->health, 100);
    player_walk(mira, 26, 24);
    AWAIT(cluster, VITALS(mira)->health < 100);
    ck_assert_uint_eq(gh_view_find(mira->client, hound)->x, 27);
    DONE(CAST(mira, "jab", .target = hound));
    AWAIT(cluster, look_of(mira, hound)->health == 40);
    hero_go(mira, 16, 24);
    AWAIT(cluster, look_of(mira, hound)->health == 50 && gh_view_find(mira->client, hound)->x == 30);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_party_shares_kills_and_one_dungeon_that_nobody_else_enters) {
    struct cluster *cluster = ARENA("", .shards = 2);
    struct player *mira = HERO(cluster, .account = "Mira", .create = true),
                  *bo = HERO(cluster, .account = "Bob", .create = true);
    struct player *stranger = HERO(cluster);
    DONE(TRY(mira, PartyInvite, party_invite, .name = bytes_of("Bob")));
    DONE(TRY(bo, PartyAccept, party_accept, .name = bytes_of("Mira")));
    AWAIT(cluster, hero_latest(mira, &gh__party__descriptor) &&
                       ((const Gh__Party *)hero_latest(mira, &gh__party__descriptor))->n_members == 2);
    DONE(TRY(bo, AcceptQuest, accept_quest, .npc = NPC(bo, "trader"), .quest = bytes_of("rats")));
    DONE(CAST(mira, "jab", .target = hero_spawn(mira, "rat", 6, 6)));
    AWAIT(cluster, CHARACTER(mira)->experience == 25 && CHARACTER(bo)->experience == 25);
    ck_assert(hero_quest(bo, "rats")->progress[0] == 1 && !CHARACTER(stranger)->experience);
    hero_take_portal(mira, "crypt");
    hero_take_portal(stranger, "crypt");
    hero_take_portal(bo, "crypt");
    ck_assert(mira->welcome->world_id == bo->welcome->world_id &&
              mira->welcome->world_id != stranger->welcome->world_id);
    ck_assert_str_eq(hero_relog(bo)->welcome->map, "arena");
    cluster_end(cluster);
}
END_TEST

START_TEST(neither_wounds_nor_death_nor_a_cooldown_is_escaped_by_a_portal_or_a_login) {
    struct cluster *cluster = ARENA("", .shards = 2);
    struct player *mira = HERO(cluster);
    hero_give(mira, "potion", 2);
    DONE(hero_say(mira, "hurt", "{\"points\":70}"));
    DONE(TRY(mira, Use, use, .what = bytes_of("potion")));
    DONE(hero_say(mira, "apply", "{\"key\":\"blessed\"}"));
    hero_take_portal(mira, "cave");
    mira = hero_relog(mira);
    AWAIT(cluster, VITALS(mira));
    ck_assert(VITALS(mira)->health == 60 && has_timer(VITALS(mira)->effects, VITALS(mira)->n_effects, "blessed"));
    REFUSED(TRY(mira, Use, use, .what = bytes_of("potion")), COOLING_DOWN);
    REFUSED(TRY(mira, Revive, revive), NOT_ALLOWED);
    DONE(hero_say(mira, "hurt", "{\"points\":60}"));
    mira = hero_relog(mira);
    REFUSED(TRY(mira, Move, move, .x = 6, .y = 6), DEAD);
    REFUSED(TRY(mira, Drop, drop, .goods = GOODS("potion", 1)), DEAD);
    DONE(TRY(mira, Revive, revive));
    AWAIT(cluster,
          strcmp(mira->welcome->map, "arena") == 0 && player_self(mira) && player_self(mira)->look->health == 100);
    cluster_end(cluster);
}
END_TEST

START_TEST(unseen_monsters_sleep_the_ground_is_cleared_and_a_pvp_map_lets_players_fight) {
    struct cluster *cluster = CLUSTER(
            .maps = {{"pit", 96, 16, .objects = OBJECT("spawn", "", 80, 80, "")}},
            .files = {
                {"game.lua",
                 "game.rules { ground_seconds = 1, start = { gold = 1 } } game.currency('gold') game.map('pit', { pvp "
                 "= true })\n"
                 "game.skill('jab', { damage = 100 }) game.monster('moth', { wander = 5 })\n"
                 "game.on('open', function(w) for _ = 1, 100 do w:spawn('moth', 8, 8) w:spawn('moth', 88, 8) end end)\n"
                 "game.on('death', function(victim, slayer) victim.world:tell(slayer.id .. ' won') end)\n"
                 "game.message('count', {}, function(p) p:send('far', { at_home = #p.world:near(88, 8, 0) }) end)"}});
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    DONE(TRY(mira, Drop, drop, .goods = GOODS("gold", 1)));
    for (int steps = 0; steps < 30; steps++) player_await(bo, GH_MOVED);
    DONE(hero_say(bo, "count", "{}"));
    ck_assert_str_eq(hero_await_message(bo, "far"), "{\"at_home\":100}");
    AWAIT(cluster, !hero_sees(bo, GH__KIND__KIND_ITEM, NULL));
    DONE(CAST(mira, "jab", .target = bo->welcome->uid));
    AWAIT(cluster, !VITALS(bo)->health && hero_was_told(bo, TEXT(cluster, "%" PRIu64 " won", mira->welcome->dbid)));
    cluster_end(cluster);
}
END_TEST

static void assert_comings_and_goings_alternate(const struct player *viewer, uint64_t uid, int expected) {
    int appeared = 0, vanished = 0;
    for (const struct player_event *each = viewer->events; each; each = each->next) {
        if (each->entity.uid != uid) continue;
        appeared += each->event.kind == GH_APPEARED;
        vanished += each->event.kind == GH_VANISHED;
        ck_assert(appeared - vanished == 0 || appeared - vanished == 1);
    }
    ck_assert_int_eq(vanished, expected);
}

START_TEST(leaving_sight_in_any_direction_or_by_teleport_leaves_no_ghost) {
    struct cluster *cluster = ARENA("");
    struct player *stander = HERO(cluster), *walker = HERO(cluster);
    hero_go(stander, 20, 20);
    hero_go(walker, 24, 24);
    hero_go(stander, 32, 32);
    hero_go(walker, 40, 40);
    for (int direction = 0; direction < 9; direction++) {
        int dx = direction % 3 - 1, dy = direction / 3 - 1;
        uint32_t x = dx ? dx < 0 ? 16 : 63 : 40, y = dy ? dy < 0 ? 16 : 63 : 40;
        hero_go(walker, x, y);
        if (dx || dy)
            player_walk(walker, x + (uint32_t)dx, y + (uint32_t)dy);
        else
            hero_go(walker, 90, 90);
        AWAIT(cluster, !player_sees(stander, walker) && !player_sees(walker, stander));
        if (dx || dy)
            player_walk(walker, x, y);
        else
            hero_go(walker, x, y);
        AWAIT(cluster, player_sees_at(stander, walker, x, y) && player_sees_at(walker, stander, 32, 32));
    }
    assert_comings_and_goings_alternate(stander, walker->welcome->uid, 9);
    assert_comings_and_goings_alternate(walker, stander->welcome->uid, 9);
    cluster_end(cluster);
}
END_TEST

/* The arena's own entities are two portals, two NPCs and two monsters. */
START_TEST(an_old_uid_acts_on_nothing_and_a_full_shard_refuses_cleanly) {
    struct cluster *cluster = ARENA("", .settings = {"entities-max=9"});
    struct player *mira = HERO(cluster);
    hero_go(mira, 59, 60);
    uint64_t first = hero_find(mira, GH__KIND__KIND_MONSTER, "rat");
    bool was_reused = false;
    for (int kill = 0; kill < 6; kill++) {
        uint64_t rat = hero_find(mira, GH__KIND__KIND_MONSTER, "rat");
        was_reused |= rat != first && rat >> 32 == first >> 32;
        if (kill) REFUSED(CAST(mira, "jab", .target = first), NO_TARGET);
        DONE(CAST(mira, "jab", .target = rat));
        uint64_t heap = HEAP(mira, "gold");
        REFUSED(TRY(mira, PickUp, pick_up, .uid = first), NO_TARGET);
        DONE(TRY(mira, PickUp, pick_up, .uid = heap));
        AWAIT(cluster, !gh_view_find(mira->client, heap));
    }
    ck_assert(was_reused && hero_count(mira, "gold") == 18 && CHARACTER(mira)->level == 3);
    hero_find(mira, GH__KIND__KIND_MONSTER, "rat");
    DONE(TRY(mira, Drop, drop, .goods = GOODS("gold", 1)));
    DONE(TRY(mira, Drop, drop, .goods = GOODS("gold", 1)));
    REFUSED(TRY(mira, Drop, drop, .goods = GOODS("gold", 1)), NO_ROOM);
    REFUSED(hero_say(mira, "spawn", "{\"key\":\"rat\",\"x\":1,\"y\":1}"), SCRIPT_FAILED);
    REFUSED(REFUSAL(cluster), FULL);
    ck_assert_int_eq(hero_stored(mira, "gold"), 16);
    cluster_end(cluster);
}
END_TEST

static void assert_accompanied(struct player *player, bool is_mounted) {
    AWAIT(player->cluster, hero_sees_count(player, GH__KIND__KIND_PET, NULL) == 1 &&
                               hero_sees_count(player, GH__KIND__KIND_MOUNT, NULL) == is_mounted);
    ck_assert_uint_eq(player_self(player)->look->step_ms, is_mounted ? 100 : 0);
    uint64_t pet = hero_find(player, GH__KIND__KIND_PET, "fox");
    ck_assert_uint_eq(look_of(player, pet)->owner, player->welcome->uid);
    uint32_t x = player_self(player)->x == 5 ? 9 : 5;
    player_walk(player, x, 5);
    AWAIT(player->cluster, abs((int)gh_view_find(player->client, pet)->x - (int)x) <= 2);
    if (is_mounted) ck_assert_uint_eq(hero_sees(player, GH__KIND__KIND_MOUNT, "pony")->x, x);
}

START_TEST(a_pet_and_a_mount_go_wherever_their_owner_goes) {
    for (int shards = 1; shards <= 2; shards++) {
        struct cluster *cluster = ARENA("", .shards = shards);
        struct player *mira = HERO(cluster), *observer = HERO(cluster);
        REFUSED(TRY(mira, Summon, summon, .what = bytes_of("fox")), NOT_ENOUGH);
        hero_give(mira, "fox", 1);
        hero_give(mira, "pony", 1);
        for (int i = 0; i < 3; i++) DONE(TRY(mira, Summon, summon, .what = bytes_of(i ? "fox" : "pony")));
        hero_find(observer, GH__KIND__KIND_PET, "fox");
        hero_take_portal(mira, "cave");
        ck_assert_int_eq(player_shard(mira) != player_shard(observer), shards == 2);
        assert_accompanied(mira, true);
        AWAIT(cluster,
              !hero_sees(observer, GH__KIND__KIND_PET, NULL) && !hero_sees(observer, GH__KIND__KIND_MOUNT, NULL));
        DONE(TRY(mira, Summon, summon, .what = bytes_of("pony"), .dismiss = true));
        mira = hero_relog(mira);
        assert_accompanied(mira, false);
        uint64_t dummy = hero_spawn(mira, "dummy", 7, 7);
        DONE(CAST(mira, "jab", .target = dummy));
        AWAIT(cluster, look_of(mira, dummy)->health < 90);
        DONE(hero_say(mira, "take", "{\"what\":\"fox\",\"count\":1}"));
        AWAIT(cluster, !hero_sees(mira, GH__KIND__KIND_PET, NULL));
        cluster_end(cluster);
    }
}
END_TEST

START_TEST(a_drain_moves_a_world_with_everything_in_it) {
    struct cluster *cluster = ARENA("game.on('enter', function(p) p.saved.entries = (p.saved.entries or 0) + 1 end)\n"
                                    "game.on('open', function(w) w.data.opened = (w.data.opened or 0) + 1 end)\n"
                                    "game.timer('bell', function(w, data) w:tell(data.text) end)\n"
                                    "game.message('arm', {}, function(p)\n"
                                    "  p.world:after(2, 'seconds', 'bell', { text = 'Dong' })\n"
                                    "  p.world.data.pot, p.fields.hat = 7, 'red'\n"
                                    "  p.world:prop('Statue', 9, 9).fields.pose = 'grand'\n"
                                    "end)");
    struct player *mira = HERO(cluster), *bo = HERO(cluster);
    server_start(cluster_add(cluster, SERVER_SHARD));
    hero_go(bo, 60, 12);
    DONE(CAST(bo, "meteor", .x = 60, .y = 10));
    AWAIT(cluster, !hero_sees(bo, GH__KIND__KIND_MONSTER, "dummy"));
    hero_go(bo, 5, 5);
    uint64_t dummy = hero_spawn(mira, "dummy", 6, 6);
    DONE(CAST(mira, "smite", .target = dummy));
    AWAIT(cluster, look_of(mira, dummy)->health == 91);
    hero_give(mira, "sword", 1);
    const Gh__Item *sword = hero_item(mira, "sword");
    DONE(TRY(mira, Drop, drop, .goods = UNIQUE(sword->id)));
    hero_give(mira, "pony", 1);
    DONE(TRY(mira, Summon, summon, .what = bytes_of("pony")));
    DONE(hero_say(mira, "apply", "{\"key\":\"blessed\"}"));
    hero_open_trade(mira, bo);
    DONE(TRY(mira, Talk, talk, .npc = NPC(mira, "oracle")));
    uint32_t question = ((const Gh__Dialogue *)hero_latest(mira, &gh__dialogue__descriptor))->number;
    DONE(hero_say(mira, "arm", "{}"));

    DONE(GATEHOLD(cluster, "drain", (cluster->shards[0].may_end = true, cluster->shards[0].id)).status);
    AWAIT(cluster, mira->welcomes == 2 && bo->welcomes == 2);
    hero_await_told(mira);
    hero_await_told(bo);
    ck_assert_ptr_eq(player_shard(mira), &cluster->shards[1]);
    ck_assert_int_eq(TRADE(bo)->stage, GH__TRADE_STAGE__TRADE_STAGE_CANCELLED);
    ck_assert_uint_eq(((const Gh__Dialogue *)hero_latest(mira, &gh__dialogue__descriptor))->n_choices, 0);
    REFUSED(TRY(mira, Answer, answer, .number = question, .choice = 1), STALE);
    ck_assert_uint_eq(hero_sees(mira, GH__KIND__KIND_MONSTER, "dummy")->look->health, 91);
    REFUSED(CAST(mira, "smite", .target = hero_find(mira, GH__KIND__KIND_MONSTER, "dummy")), COOLING_DOWN);
    ck_assert(has_timer(VITALS(mira)->effects, VITALS(mira)->n_effects, "blessed") && VITALS(mira)->mana == 30);
    ck_assert(hero_sees_count(bo, GH__KIND__KIND_MOUNT, NULL) == 1 &&
              hero_sees_count(bo, GH__KIND__KIND_NPC, NULL) == 2);
    ck_assert_str_eq(hero_sees(bo, GH__KIND__KIND_PROP, NULL)->look->fields, "{\"pose\":\"grand\"}");
    ck_assert_str_eq(player_sees(bo, mira)->look->fields, "{\"hat\":\"red\"}");
    ck_assert_str_eq(hero_state(mira), "{\"data\":{\"opened\":1,\"pot\":7},\"saved\":{\"entries\":1}}");
    DONE(TRY(bo, PickUp, pick_up, .uid = HEAP(bo, "sword")));
    ck_assert(strcmp(hero_item(bo, "sword")->id, sword->id) == 0 &&
              strcmp(hero_item(bo, "sword")->data, sword->data) == 0);
    hero_give(bo, "relic", 1);
    ck_assert_str_ne(hero_item(bo, "relic")->id, sword->id);
    AWAIT(cluster, hero_was_told(bo, "Dong"));
    hero_go(bo, 60, 12);
    ck_assert_ptr_null(hero_sees(bo, GH__KIND__KIND_MONSTER, "dummy"));
    cluster_end(cluster);
}
END_TEST

START_TEST(an_area_that_only_slows_reaches_foes_one_that_only_blesses_reaches_friends_and_a_rooted_monster_fights_on) {
    struct cluster *cluster = ARENA("game.effect('rooted', { seconds = 600, stats = { speed = -1000 } })\n"
                                    "game.skill('nova', { aim = 'self', radius = 3, effect = 'rooted' })\n"
                                    "game.skill('shrine', { aim = 'ground', radius = 3, effect = 'blessed' })\n"
                                    "game.monster('ox', { health = 100, wander = 0, attack_seconds = 600 })");
    struct player *mira = HERO(cluster);
    uint64_t ox = hero_spawn(mira, "ox", 8, 5);
    player_send(mira, MESSAGE(Gh__Cast, gh__cast, .skill = bytes_of("nova")));
    DONE(CAST(mira, "jab", .target = ox));
    DONE(CAST(mira, "shrine", .x = 5, .y = 5));
    AWAIT(cluster, gh_view_find(mira->client, ox)->x < 8);
    const Gh__Look *look = gh_view_find(mira->client, ox)->look;
    ck_assert(look->health == 90 && look->n_effects == 1 && strcmp(look->effects[0], "rooted") == 0);
    ck_assert(VITALS(mira)->n_effects == 1 && has_timer(VITALS(mira)->effects, 1, "blessed"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_miss_spares_its_target_the_skills_effect) {
    struct cluster *cluster =
        ARENA("game.skill('bash', { range = 3, damage = 1, effect = 'stunned' })\n"
              "game.on('damage', function(_, _, _, skill) if skill == 'bash' then return false end end)");
    struct player *mira = HERO(cluster);
    uint64_t dummy = hero_spawn(mira, "dummy", 6, 6);
    DONE(CAST(mira, "bash", .target = dummy));
    DONE(CAST(mira, "jab", .target = dummy));
    AWAIT(cluster, look_of(mira, dummy)->health == 90);
    ck_assert_uint_eq(look_of(mira, dummy)->n_effects, 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(every_level_passed_is_an_event_and_an_items_computed_stat_counts) {
    struct cluster *cluster =
        ARENA("game.on('level', function(p, level) p:give('gold', 10 ^ level) end)\n"
              "game.message('forge', {}, function(p) p:set_item_data(p:give('sword'), { attack = 40 / 2 }) end)");
    struct player *mira = HERO(cluster);
    hero_give(mira, "experience", 300);
    DONE(hero_say(mira, "forge", "{}"));
    ck_assert_int_eq(hero_count(mira, "gold"), 1100);
    DONE(TRY(mira, Equip, equip, .id = bytes_of(hero_item(mira, "sword")->id)));
    AWAIT(cluster, VITALS(mira)->n_stats && VITALS(mira)->stats[2]->value == 2 + 5 + 20);
    cluster_end(cluster);
}
END_TEST

SUITE("play", a_skill_keeps_to_its_range_sight_cost_time_and_cooldown,
      a_monster_attacks_chases_and_goes_home_whole_at_its_leash,
      a_party_shares_kills_and_one_dungeon_that_nobody_else_enters,
      neither_wounds_nor_death_nor_a_cooldown_is_escaped_by_a_portal_or_a_login,
      unseen_monsters_sleep_the_ground_is_cleared_and_a_pvp_map_lets_players_fight,
      leaving_sight_in_any_direction_or_by_teleport_leaves_no_ghost,
      an_old_uid_acts_on_nothing_and_a_full_shard_refuses_cleanly, a_pet_and_a_mount_go_wherever_their_owner_goes,
      a_drain_moves_a_world_with_everything_in_it,
      an_area_that_only_slows_reaches_foes_one_that_only_blesses_reaches_friends_and_a_rooted_monster_fights_on,
      a_miss_spares_its_target_the_skills_effect, every_level_passed_is_an_event_and_an_items_computed_stat_counts)
