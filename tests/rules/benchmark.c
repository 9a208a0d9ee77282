/* The rules without sockets or Redis: a battle, and a stream of item changes. */
#include "tests/shard/rig.h"
#include "tests/support/game.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "world/game/play/rules.h"

enum { PLAYERS = 2000, SIDE = 800, WARM_TICKS = 100, TICKS = 600, ACT_EVERY_TICKS = 10 };

static const char script[] =
    "game.rules { stats = { health = 5000 }, start = { gold = 1000000, sword = 1, potion = 5 } }\n"
    "game.currency('gold') game.item('pelt', { stack = 9999 }) game.item('potion', { price = 2 })\n"
    "game.item('sword', { slot = 'hand', rolls = { attack = { 1, 5 } } })\n"
    "game.skill('strike', { range = 2, damage = 10, cooldown = 0.5 })\n"
    "game.monster('wolf', { health = 40, attack = 5, aggro = 4, experience = 10, respawn = 10,\n"
    "  loot = { { item = 'pelt' }, { item = 'gold', count = { 1, 5 }, chance = 0.5 } } })\n"
    "  :on('death', function(_, slayer) slayer.saved.kills = (slayer.saved.kills or 0) + 1 end)\n"
    "game.on('damage', function(_, _, amount) return amount * (math.random(10) == 1 and 2 or 1) end)\n";

static void fight(struct rig *rig, const struct player *player, uint32_t seq) {
    struct uid_list *near = &rig->shard->game->gathered;
    const struct entity *best = NULL;
    uint32_t least = UINT32_MAX;
    view_gather(&player->world->view, player->entity->at, 12, false, near);
    for (uint32_t i = 0; i < near->count; i++) {
        const struct entity *entity = body_find(player->world, near->uids[i]);
        if (!entity ||
            (body_of(entity)->kind != GH__KIND__KIND_MONSTER && body_of(entity)->kind != GH__KIND__KIND_ITEM))
            continue;
        if (!best || tiles_between(entity->at, player->entity->at) < least) best = entity;
        least = tiles_between(best->at, player->entity->at);
    }
    Gh__Move move = GH__MOVE__INIT;
    Gh__Cast cast = GH__CAST__INIT;
    Gh__PickUp pick_up = GH__PICK_UP__INIT;
    if (!best) return;
    move.x = best->at.x;
    move.y = best->at.y;
    cast.skill = bytes_of("strike");
    cast.target = pick_up.uid = best->uid;
    if (least > 2)
        rig_request(rig, player, GH__ID__ID_MOVE, seq, &move.base);
    else if (body_of(best)->kind == GH__KIND__KIND_ITEM)
        rig_request(rig, player, GH__ID__ID_PICK_UP, seq, &pick_up.base);
    else
        rig_request(rig, player, GH__ID__ID_CAST, seq, &cast.base);
}

/* A drop, or the pick-up of the last one. */
static void juggle(struct rig *rig, const struct player *player, uint32_t seq) {
    struct uid_list *near = &rig->shard->game->gathered;
    Gh__PickUp pick_up = GH__PICK_UP__INIT;
    Gh__Drop drop = GH__DROP__INIT;
    Gh__Goods goods = GH__GOODS__INIT;
    goods.what = bytes_of("gold");
    goods.count = 1;
    drop.goods = &goods;
    view_gather(&player->world->view, player->entity->at, 0, false, near);
    for (uint32_t i = 0; i < near->count; i++)
        if (body_of(entity_find(player->world, near->uids[i]))->kind == GH__KIND__KIND_ITEM)
            pick_up.uid = near->uids[i];
    rig_request(rig, player, pick_up.uid ? GH__ID__ID_PICK_UP : GH__ID__ID_DROP, seq,
                pick_up.uid ? &pick_up.base : &drop.base);
}

static void run(const char *name, const char *objects, uint32_t every_ticks, double target_ms,
                void (*act)(struct rig *rig, const struct player *player, uint32_t seq)) {
    struct scratch scratch;
    struct rig rig;
    uint64_t times[TICKS];
    scratch_open(&scratch);
    char *tmx = test_map_tmx(&(struct test_map){"town", SIDE, SIDE, .objects = objects});
    scratch_write(&scratch, "maps/town.tmx", tmx);
    scratch_write(&scratch, "game.lua", script);
    free(tmx);
    rig_open(&rig, scratch.path);
    scratch_close(&scratch);
    for (uint64_t dbid = 1; dbid <= PLAYERS; dbid++) rig_join(&rig, dbid, "town");
    rig_tick(&rig);
    for (uint32_t turn = 0; turn < WARM_TICKS + TICKS; turn++) {
        for (uint32_t i = turn % every_ticks; i < PLAYERS; i += every_ticks)
            act(&rig, shard_player_by_dbid(rig.shard, i + 1), turn + 2);
        uint64_t took = rig_tick(&rig);
        if (turn >= WARM_TICKS) times[turn - WARM_TICKS] = took;
    }
    rig_report_ticks(name, times, TICKS, target_ms);
    ck_assert_uint_gt(rig.shard->commit.stored_writes, (uint64_t)PLAYERS * (WARM_TICKS + TICKS) / every_ticks / 5);
    ck_assert_uint_eq(rig.shard->game->script_failures, 0);
    rig_close(&rig);
}

START_TEST(two_thousand_players_fight_twenty_thousand_monsters) {
    run("2000 fighting 20000 monsters",
        "<object type='monster' name='wolf' x='0' y='0' width='12800' height='12800'>"
        "<properties><property name='count' value='20000'/></properties></object>",
        ACT_EVERY_TICKS, 10, fight);
}
END_TEST

START_TEST(twenty_thousand_items_change_hands_each_second) {
    run("20000 item changes a second", NULL, 2, TICK_MS, juggle);
}
END_TEST

SUITE("rules", two_thousand_players_fight_twenty_thousand_monsters, twenty_thousand_items_change_hands_each_second)
