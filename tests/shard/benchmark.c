/* One world without sockets: the shard's core takes real requests and makes real output, at the town's density. */
#include "tests/shard/rig.h"
#include "tests/support/game.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <math.h>

enum { WARM_TICKS = 40, TICKS = 400, MOVE_EVERY_TICKS = 4, TILES_PER_PLAYER = 47 };

struct bench {
    struct rig rig;
    struct random random;
    uint32_t players, side;
};

static void add_move(struct bench *bench, const struct player *player, uint32_t seq) {
    Gh__Move move = GH__MOVE__INIT;
    move.x = player->entity->at.x;
    move.y = player->entity->at.y;
    uint32_t *axis = random_below(&bench->random, 2) ? &move.x : &move.y;
    *axis = *axis == 0 || (*axis + 1 < bench->side && random_below(&bench->random, 2)) ? *axis + 1 : *axis - 1;
    rig_request(&bench->rig, player, GH__ID__ID_MOVE, seq, &move.base);
}

static void measure(struct bench *bench) {
    uint64_t times[TICKS];
    for (uint32_t turn = 0; turn < WARM_TICKS + TICKS; turn++) {
        for (uint32_t i = turn % MOVE_EVERY_TICKS; i < bench->players; i += MOVE_EVERY_TICKS)
            add_move(bench, shard_player_by_dbid(bench->rig.shard, i + 1), turn + 2);
        uint64_t took = rig_tick(&bench->rig);
        if (turn >= WARM_TICKS) times[turn - WARM_TICKS] = took;
    }
    char *what = text_format("%u walking", bench->players);
    rig_report_ticks(what, times, TICKS, 40);
    free(what);
}

static void run(uint32_t players) {
    struct scratch scratch;
    struct bench bench = {.players = players};
    bench.side = (uint32_t)sqrt((double)players * TILES_PER_PLAYER);
    scratch_open(&scratch);
    char *tmx = test_map_tmx(&(struct test_map){"town", bench.side, bench.side});
    scratch_write(&scratch, "maps/town.tmx", tmx);
    free(tmx);
    rig_open(&bench.rig, scratch.path);
    scratch_close(&scratch);
    for (uint64_t dbid = 1; dbid <= players; dbid++) rig_join(&bench.rig, dbid, "town");
    rig_tick(&bench.rig);
    measure(&bench);
    ck_assert_uint_eq(bench.rig.shard->requests_taken, (uint64_t)players * (WARM_TICKS + TICKS) / MOVE_EVERY_TICKS);
    rig_close(&bench.rig);
}

START_TEST(ten_thousand_walkers) {
    run(10000);
}
END_TEST

START_TEST(a_hundred_thousand_walkers) {
    run(100000);
}
END_TEST

SUITE("one world", ten_thousand_walkers, a_hundred_thousand_walkers)
