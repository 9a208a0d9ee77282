/* What docs/scripting.md says of each object. The checks are in api.lua, and one that fails makes its request fail. */
#include "tests/rules/hero.h"

static struct player *play_part(const char *part, int steps) {
    char *script = file_text(SOURCE_DIR "/tests/rules/api.lua");
    struct player *mira = HERO(ARENA(script), .map = "arena", .table = 4);
    free(script);
    for (int step = 1; step <= steps; step++)
        DONE(hero_say(mira, "step", "{\"part\":\"%s\",\"number\":%d}", part, step));
    return mira;
}

START_TEST(a_script_reads_its_world_and_puts_and_removes_things_there) {
    struct player *mira = play_part("world", 3);
    AWAIT(mira->cluster, hero_was_told(mira, "It w"));
    ck_assert(hero_was_told(mira, "It was put out."));
    cluster_end(mira->cluster);
}
END_TEST

START_TEST(a_script_hurts_heals_cures_revives_and_walks_a_player) {
    struct player *mira = play_part("body", 5);
    AWAIT(mira->cluster, player_sees_at(mira, mira, 9, 9));
    cluster_end(mira->cluster);
}
END_TEST

START_TEST(a_script_handles_items_pets_and_quests_and_can_kick) {
    struct player *mira = play_part("goods", 3);
    player_send(mira, hero_message("step", "{\"part\":\"goods\",\"number\":4}"));
    ck_assert_int_eq(player_await_end(mira), GH__CODE__CODE_KICKED);
    ck_assert_str_eq(mira->end->reason, "That was all.");
    ck_assert_int_eq(hero_stored(mira, "potion"), 45);
    assert_ledger_adds_up(mira->cluster);
    cluster_end(mira->cluster);
}
END_TEST

SUITE("api", a_script_reads_its_world_and_puts_and_removes_things_there,
      a_script_hurts_heals_cures_revives_and_walks_a_player, a_script_handles_items_pets_and_quests_and_can_kick)
