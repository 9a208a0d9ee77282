/* What scripts can do, what happens when they go wrong, and reloads. */
#include "tests/rules/hero.h"

#include <jansson.h>

static uint32_t ask_oracle(struct player *player) {
    DONE(TRY(player, Talk, talk, .npc = NPC(player, "oracle")));
    return ((const Gh__Dialogue *)hero_latest(player, &gh__dialogue__descriptor))->number;
}

START_TEST(a_failed_handler_ends_alone_with_its_line_and_leaves_nothing) {
    static const char *const faults[][2] = {
        {"index", "attempt to index a nil value"}, {"loop", "it ran for more than"},
        {"stubborn", "it ran for more than"},      {"hunger", "not enough memory"},
        {"typo", "did you mean \"tell\"?"},        {"unsavable", "a function cannot be"},
        {"item", "did you mean \"potion\"?"},      {"late", "must come before the handler changes"},
    };
    struct cluster *cluster = ARENA(
        "require 'faults'", .settings = {"script-mib=8"},
        .files = {[1] = {"faults.lua",
                         "local faults = {\n"
                         "  index = function(p) return p.saved.no.such end,\n"
                         "  loop = function() while true do end end,\n"
                         "  stubborn = function() while true do pcall(function() while true do end end) end end,\n"
                         "  hunger = function() local s = 'x' while true do s = s .. s end end,\n"
                         "  typo = function(p) p:tel('x') end,\n"
                         "  unsavable = function(p) p:send('x', { print }) end,\n"
                         "  item = function(p) p:give('potoin') end,\n"
                         "  late = function() game.record('bank') end,\n"
                         "  full = function(p) pcall(p.give, p, 'relic', 99) end,\n"
                         "}\n"
                         "game.message('fail', { how = 'text' }, function(p, m)\n"
                         "  p:give('gold', 5) p:give('sword') p:tell('Half') p:hurt(5) p.world:spawn('rat', 6, 6)\n"
                         "  p.saved.half, p.world.data.half, p.fields.half = true, true, true\n"
                         "  if faults[m.how] then faults[m.how](p) end\n"
                         "end)\n"
                         "game.on('hurt', function(e) if e.key == 'dummy' then e:heal(1) e:hurt(1) e:hurt(1) e:heal(1) "
                         "end end)\n"}});
    struct player *mira = HERO(cluster);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        REFUSED(hero_say(mira, "fail", "{\"how\":\"%s\"}", faults[i][0]), SCRIPT_FAILED);
        AWAIT(cluster, server_logged(&cluster->shards[0], TEXT(cluster, "faults.lua:%zu: ", i + 2)));
        ck_assert_msg(server_logged(&cluster->shards[0], faults[i][1]), "%s", faults[i][1]);
    }
    REFUSED(hero_say(mira, "fail", "{\"how\":\"full\"}"), NO_ROOM);
    ck_assert_str_eq(hero_state(mira), "{\"data\":{},\"saved\":{}}");
    ck_assert(!hero_was_told(mira, "Half") && !hero_sees(mira, GH__KIND__KIND_MONSTER, "rat") &&
              VITALS(mira)->health == 100);
    ck_assert(!*player_self(mira)->look->fields && redis_number(cluster, "XLEN gh:ledger") == 0);
    DONE(hero_say(mira, "fail", "{\"how\":\"not\"}"));
    ck_assert(hero_was_told(mira, "Half") && hero_count(mira, "gold") == 5 && hero_count(mira, "sword") == 1);

    DONE(TRY(mira, Cast, cast, .skill = bytes_of("jab"), .target = hero_spawn(mira, "dummy", 7, 7)));
    AWAIT(cluster, server_logged(&cluster->shards[0], "set each other off without end"));
    hero_give(mira, "gold", 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(slow_handlers_cannot_add_up_to_a_stall) {
    struct cluster *cluster = ARENA("for _ = 1, 100 do game.on('level', function() while true do end end) end\n"
                                    "game.on('level', function(p) p:tell('Well done.') end)",
                                    .settings = {"script-ms=300"});
    struct player *mira = HERO(cluster);
    hero_give(mira, "experience", 100);
    AWAIT(cluster, hero_was_told(mira, "Well done.") && server_logged(&cluster->shards[0], "in one tick"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_dialogue_reads_as_straight_code_and_takes_one_answer) {
    struct cluster *cluster = ARENA("game.message('bless', {}, function(p) p.saved.gifts = 10 end)");
    struct player *mira = HERO(cluster);
    uint32_t first = ask_oracle(mira), second = ask_oracle(mira);
    REFUSED(TRY(mira, Answer, answer, .number = first, .choice = 1), STALE);
    REFUSED(TRY(mira, Answer, answer, .number = second, .choice = 3), BAD_AMOUNT);
    DONE(hero_say(mira, "bless", "{}"));
    DONE(TRY(mira, Answer, answer, .number = second, .choice = 1));
    REFUSED(TRY(mira, Answer, answer, .number = second, .choice = 1), STALE);
    ck_assert_int_eq(hero_count(mira, "gold"), 100);
    uint32_t left_open = ask_oracle(mira);
    mira = hero_relog(mira);
    REFUSED(TRY(mira, Answer, answer, .number = left_open, .choice = 1), STALE);
    assert_contains(hero_state(mira), "\"gifts\":11");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_game_can_replace_the_damage_the_stats_and_who_may_go_where) {
    struct cluster *cluster = ARENA(
        "game.on('damage', function(attacker, _, usual) return attacker.kind == 'player' and usual * 3 or 0 end)\n"
        "game.on('stats', function(p, stats) stats.health = stats.health + p:count('gold') end)\n"
        "game.on('move', function(_, to) if to.x > 60 then return false, 'The east is shut.' end end)\n"
        "game.on('step', function(_, to) if to.y == 7 then return false, 'A fence.' end end)\n"
        "game.on('portal', function(p) if not p:has('relic') then return false, 'It is locked.' end end)");
    struct player *mira = HERO(cluster);
    hero_give(mira, "gold", 25);
    uint64_t dummy = hero_spawn(mira, "dummy", 6, 6);
    DONE(TRY(mira, Cast, cast, .skill = bytes_of("jab"), .target = dummy));
    AWAIT(cluster, gh_view_find(mira->client, dummy)->look->health == 70 && VITALS(mira)->health_max == 125);
    REFUSED(TRY(mira, Move, move, .x = 61, .y = 5), VETOED);
    player_send(mira, MESSAGE(Gh__Move, gh__move, .x = 5, .y = 9));
    AWAIT(cluster, hero_was_told(mira, "A fence.") && player_sees_at(mira, mira, 5, 6));
    player_send(mira, MESSAGE(Gh__Move, gh__move, .x = 2, .y = 2));
    AWAIT(cluster, hero_was_told(mira, "It is locked."));
    hero_give(mira, "relic", 1);
    hero_take_portal(mira, "cave");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_move_that_has_no_way_reaches_no_handler) {
    struct cluster *cluster =
        CLUSTER(.maps = {{"hall", .rows = "..#.\n", .objects = "<object type='spawn' x='0' y='0'/>"}},
                .files = {{"game.lua",
                           "game.map('hall', { entry = true })\nlocal asked = 0\n"
                           "game.on('move', function(p, to) asked = asked + 1 p:tell(asked .. ' to ' .. to.x) end)"}});
    struct player *mira = LOGIN(cluster, 0);
    REFUSED(TRY(mira, Move, move, .x = 3), UNREACHABLE);
    player_send(mira, MESSAGE(Gh__Move, gh__move, .x = 1));
    AWAIT(cluster, player_sees_at(mira, mira, 1, 0) && hero_was_told(mira, " to 1"));
    ck_assert(hero_was_told(mira, "1 to 1") && !hero_was_told(mira, " to 3"));
    cluster_end(cluster);
}
END_TEST

START_TEST(a_game_of_tables_needs_only_its_own_messages) {
    struct cluster *cluster =
        CLUSTER(.shards = 2, .maps = {{"hall", 8, 8}},
                .files = {{"game.lua",
                           "local hall = game.map('hall', { entry = true, tables = true, capacity = 4 })\n"
                           "hall:on('connect', function(p) p.world:send('seats', { taken = #p.world:players() }) end)\n"
                           "hall:on('letter', function(w, name, data) w:send(name, data) end)\n"
                           "hall:every(0.1, 'seconds', function(w) w:send('clock') end)\n"
                           "game.message('play', { card = { type = 'integer', min = 1, max = 13 },\n"
                           "  suit = { type = 'text', one_of = { 'cups', 'coins' } }, also = { type = 'integer', list "
                           "= 2, optional = true } },\n"
                           "  function(p, m)\n"
                           "    if m.card <= (p.world.data.top or 0) then return false, 'Too low.' end\n"
                           "    p.world.data.top = m.card\n"
                           "    p.world:send('played', m)\n"
                           "    if m.card == 13 then game.send({ map = 'hall', table = 2 }, 'won', { table = "
                           "p.world.table }) end\n"
                           "  end)"}});
    static const char *const malformed[] = {"{",
                                            "[]",
                                            "{}",
                                            "{\"card\":14,\"suit\":\"cups\"}",
                                            "{\"card\":1.5,\"suit\":\"cups\"}",
                                            "{\"card\":1,\"suit\":\"hats\"}",
                                            "{\"card\":1,\"suit\":\"cups\",\"x\":1}",
                                            "{\"card\":1,\"suit\":\"cups\",\"also\":[1,2,3]}"};
    struct player *seats[4];
    for (int i = 0; i < 4; i++) seats[i] = HERO(cluster, .map = "hall", .table = 1);
    REFUSED(REFUSAL(cluster, .map = "hall", .table = 1), FULL);
    struct player *neighbour = HERO(cluster, .map = "hall", .table = 2);
    ck_assert_str_eq(hero_await_message(seats[3], "seats"), "{\"taken\":4}");
    for (size_t i = 0; i < COUNT_OF(malformed); i++) REFUSED(hero_say(seats[0], "play", "%s", malformed[i]), MALFORMED);
    REFUSED(hero_say(seats[0], "cheat", "{}"), UNDEFINED);
    DONE(hero_say(seats[0], "play", "{\"card\":13,\"suit\":\"cups\"}"));
    REFUSED(hero_say(seats[1], "play", "{\"card\":5,\"suit\":\"cups\",\"also\":[1]}"), VETOED);
    ck_assert_str_eq(hero_await_message(seats[2], "played"), "{\"card\":13,\"suit\":\"cups\"}");
    ck_assert_str_eq(hero_await_message(neighbour, "won"), "{\"table\":1}");
    hero_await_message(neighbour, "clock");
    ck_assert(!VITALS(neighbour) && !player_self(neighbour)->look->health_max);
    ck_assert_str_eq(player_character(neighbour, "version"), "0");
    cluster_end(cluster);
}
END_TEST

START_TEST(of_two_shards_that_empty_one_record_at_once_only_one_does) {
    struct cluster *cluster =
        ARENA("game.message('deposit', {}, function(p)\n"
              "  local bank = game.record('guild:7')\n"
              "  p:transfer(bank, 'relic') bank.data.deposits = (bank.data.deposits or 0) + 1 end)\n"
              "game.message('withdraw', {}, function(p) game.record('guild:7'):transfer(p, 'relic') end)",
              .shards = 2);
    struct player *players[] = {HERO(cluster, .map = "arena", .table = 1), HERO(cluster, .map = "arena", .table = 2)};
    ck_assert_ptr_ne(player_shard(players[0]), player_shard(players[1]));
    hero_give(players[0], "relic", 1);
    const char *id = hero_item(players[0], "relic")->id;
    for (int round = 0, holder = 0; round < 6; round++) {
        DONE(hero_say(players[holder], "deposit", "{}"));
        uint64_t requests[2];
        for (int i = 0; i < 2; i++) requests[i] = player_send(players[i], hero_message("withdraw", ""));
        Gh__Code codes[] = {player_await_fate(players[0], requests[0])->code,
                            player_await_fate(players[1], requests[1])->code};
        holder = codes[0] != 0;
        ck_assert(!codes[holder] &&
                  (codes[!holder] == GH__CODE__CODE_RETRY || codes[!holder] == GH__CODE__CODE_NOT_ENOUGH));
        ck_assert_str_eq(hero_item(players[holder], "relic")->id, id);
        ck_assert(!hero_count(players[!holder], "relic") && !hero_stored(players[!holder], "relic"));
    }
    assert_contains(redis_text(cluster, "HGET gh:record:guild:7 data"), "\"deposits\":6");
    assert_ledger_adds_up(cluster);
    redis_number(cluster, "HSET gh:record:guild:7 data broken");
    REFUSED(hero_say(players[0], "withdraw", "{}"), SCRIPT_FAILED);
    cluster_end(cluster);
}
END_TEST

#define PAYS_LATER(amount)                                                                                     \
    "game.timer('pay', function(w) for _, p in ipairs(w:players()) do p:give('potion', " amount ") end end)\n" \
    "game.message('soon', {}, function(p) p.world:after(1.5, 'seconds', 'pay') end)\n"

START_TEST(a_reload_ends_what_waits_cleanly_and_a_bad_one_changes_nothing) {
    struct cluster *cluster = ARENA(PAYS_LATER("1"), .shards = 2);
    struct player *mira = HERO(cluster), *bo = HERO(cluster, .map = "arena", .table = 2);
    uint64_t dummy = hero_spawn(mira, "dummy", 6, 6);
    DONE(TRY(mira, Cast, cast, .skill = bytes_of("jab"), .target = dummy));
    uint32_t question = ask_oracle(mira);
    DONE(TRY(mira, Cast, cast, .skill = bytes_of("ritual")));
    cluster_write(cluster, "game.lua",
                  arena_script(cluster, PAYS_LATER("1") "game.message('new', {}, function() end)"));
    DONE(hero_say(mira, "soon", "{}"));
    DONE(GATEHOLD(cluster, "reload").status);
    ck_assert(((const Gh__Catalogue *)AWAIT_MESSAGE(mira, gh__catalogue))->stale);
    REFUSED(TRY(mira, Answer, answer, .number = question, .choice = 1), STALE);
    DONE(hero_say(bo, "new", "{}"));
    DONE(TRY(mira, Cast, cast, .skill = bytes_of("jab"), .target = hero_find(mira, GH__KIND__KIND_MONSTER, "dummy")));
    AWAIT(cluster, hero_sees(mira, GH__KIND__KIND_MONSTER, "dummy")->look->health == 80 && hero_count(mira, "potion"));

    question = ask_oracle(mira);
    cluster_write(cluster, "game.lua", "\nif then");
    struct command refused = GATEHOLD(cluster, "reload");
    ck_assert_int_ne(refused.status, 0);
    assert_contains(refused.err, "game.lua:2:");
    DONE(TRY(mira, Answer, answer, .number = question, .choice = 1));
    ck_assert(hero_count(mira, "gold") == 100 && hero_count(mira, "potion") == 1 && mira->welcomes == 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_reload_may_drop_items_and_maps_move_walls_and_upgrade_characters) {
    struct cluster *cluster = ARENA("");
    struct player *mira = HERO(cluster), *caver = HERO(cluster), *absent = HERO(cluster);
    hero_give(mira, "relic", 1);
    hero_give(absent, "gold", 2);
    player_logout(absent);
    hero_take_portal(caver, "cave");
    char *walled = test_map_tmx(
        &(struct test_map){"arena", .rows = "..######\n..######\n..######\n..######\n..######\n...#####\n"});
    cluster_write(cluster, "maps/arena.tmx", walled);
    free(walled);
    ck_assert(!remove(TEXT(cluster, "%s/maps/cave.tmx", cluster->game)) &&
              !remove(TEXT(cluster, "%s/maps/crypt.tmx", cluster->game)));
    cluster_write(cluster, "game.lua",
                  "game.rules { version = 2 } game.currency('gold')\n"
                  "game.on('upgrade', function(p, from) p:give('gold', 10 * from) end)");
    DONE(GATEHOLD(cluster, "reload").status);
    AWAIT(cluster, player_sees_at(mira, mira, 2, 5) && strcmp(caver->welcome->map, "arena") == 0 &&
                       hero_count(mira, "gold") == 10);
    ck_assert(!hero_count(mira, "relic") && hero_stored(mira, "relic") == 1);
    absent = hero_relog(HERO(cluster, .token = absent->token));
    ck_assert(hero_count(absent, "gold") == 12 && player_sees_at(absent, absent, 2, 5));

    cluster_write(cluster, "game.lua", "");
    assert_contains(GATEHOLD(cluster, "reload").err, "version 1");
    ck_assert(!remove(TEXT(cluster, "%s/game.lua", cluster->game)));
    DONE(GATEHOLD(cluster, "reload").status);
    player_walk(mira, 1, 5);
    REFUSED(TRY(mira, Revive, revive), UNDEFINED);
    cluster_write(cluster, "game.lua", "game.rules { version = 2 } game.item('relic', { unique = true })");
    DONE(GATEHOLD(cluster, "reload").status);
    AWAIT(cluster, hero_count(mira, "relic") == 1);
    cluster_end(cluster);
}
END_TEST

#define CHORES(goals)                                                     \
    "game.quest('chores', { giver = 'trader', goals = { " goals " } })\n" \
    "game.message('sweep', {}, function(p) p:start_quest('chores') p:advance('sweep \"it\"', 2) end)"
#define SWEEP "{ deed = 'sweep \"it\"', count = 3 }, "

START_TEST(progress_stays_with_its_goal_when_goals_are_added_moved_or_dropped_for_a_while) {
    struct cluster *cluster = ARENA(CHORES(SWEEP "{ kill = 'rat', count = 2 }"));
    struct player *mira = HERO(cluster), *absent = HERO(cluster);
    DONE(hero_say(mira, "sweep", "{}"));
    DONE(hero_say(absent, "sweep", "{}"));
    player_logout(absent);
    cluster_write(cluster, "game.lua", arena_script(cluster, CHORES("{ kill = 'rat', count = 2 }")));
    DONE(GATEHOLD(cluster, "reload").status);
    hero_give(mira, "gold", 1);
    ck_assert(hero_quest(mira, "chores")->n_progress == 1 && hero_quest(mira, "chores")->progress[0] == 0);
    cluster_write(cluster, "game.lua", arena_script(cluster, CHORES("{ talk = 'oracle' }, { kill = 'rat' }, " SWEEP)));
    DONE(GATEHOLD(cluster, "reload").status);
    struct player *both[] = {hero_relog(mira), HERO(cluster, .token = absent->token)};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const Gh__QuestState *told = hero_quest(both[i], "chores");
        ck_assert(told->n_progress == 3 && !told->progress[0] && !told->progress[1] && told->progress[2] == 2);
    }
    cluster_end(cluster);
}
END_TEST

START_TEST(check_names_the_file_and_line_of_a_mistake_and_the_nearest_name) {
    static const struct {
        const char *script, *objects, *said;
    } cases[] = {
        {"game.item('pelt')\ngame.monster('wolf', {\n  loot = { { item = 'plet' } },\n})", "",
         "game.lua:3: monster \"wolf\": there is no item \"plet\"; did you mean \"pelt\"?"},
        {"game.monster('wolf', { helth = 3 })", "",
         "game.lua:1: monster \"wolf\": there is no field \"helth\"; did you mean \"health\"?"},
        {"\n\ngame.on('entr', print)", "", "game.lua:3: there is no game event \"entr\"; did you mean \"enter\"?"},
        {"game.monstr('wolf')", "", "did you mean \"monster\"?"},
        {"game.item('a')\ngame.item('a')", "", "game.lua:2: item \"a\" was declared already, at game.lua:1"},
        {"game.skill('a', { range = -1 })", "", "range must be a whole number from 0"},
        {"game.currency('g') game.item('a', { price = 1, sells_for = 2 })", "", "would make money"},
        {"game.npc('n') game.quest('a', { giver = 'n', after = 'a' })", "", "in a circle"},
        {"game.npc('n') game.quest('a', { giver = 'n', goals = { { talk = 'n' }, { talk = 'n' } } })", "",
         "the goal talk:n twice"},
        {"game.message('a', { b = 'int' }, print)", "", "field \"b\": type must be one of"},
        {"require 'gone'", "", "game.lua:1: gone.lua: No such file"},
        {"print('caf\xe9')", "", "game.lua: it is not saved as UTF-8"},
        {"", OBJECT("portal", "east", 0, 0, PROPERTY("map", "twon")),
         "portal \"east\": there is no map \"twon\"; did you mean \"town\"?"},
        {"", OBJECT("portal", "east", 0, 0, PROPERTY("map", "town") "<property name='spawn' type='int' value='2'/>"),
         "must be a string"},
        {"game.map('town').on('enter', print)", "", "game.lua:1: this is called with a colon"},
        {"game.on('disconnect', print)", "", "It has: open, enter, connect, leave"},
        {"game.every(5, print)", "", "game.lua:1: a time is a number and then \"seconds\""},
        {"game.message('pass', print)", "", "game.lua:1: a message's fields come before its handler"},
        {"", OBJECT("spawn", "start", -99, 0, ""), "spawn \"start\": it is off the map"},
        {"", OBJECT("Spawn", "start", 16, 0, ""), "spawn \"start\": it is in a wall, at 1,0"},
        {"game.monster('wolf')", OBJECT("monster", "Wolf", 0, 0, ""), "did you mean \"wolf\"?"},
        {"\xef\xbb\xbfgame:monster('wolf')\r\n", OBJECT("monster", "wolf", 0, 0, PROPERTY("Count", "3")), NULL},
    };
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){.maps = {{"town", 2, 1}}});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *map = test_map_tmx(&(struct test_map){"town", .rows = ".#\n", .objects = cases[i].objects});
        cluster_write(cluster, "maps/town.tmx", map);
        cluster_write(cluster, "game.lua", cases[i].script);
        free(map);
        struct command check = RUN(cluster, GATEHOLD_PROGRAM, "check", cluster->game);
        ck_assert_msg(check.status == (cases[i].said != NULL), "case %zu: %s", i, check.err);
        if (cases[i].said) assert_contains(check.err, cases[i].said);
        if (cases[i].said && *cases[i].objects) assert_contains(check.err, "maps/town.tmx:");
    }
    ck_assert_str_eq(
        RUN(cluster, GATEHOLD_PROGRAM, "check", TEXT(cluster, "%s/maps/town.tmx", cluster->game), "--json").out,
        "{\"width\":2,\"height\":1,\"blocked\":1}\n");
    DONE(rename(TEXT(cluster, "%s/game.lua", cluster->game), TEXT(cluster, "%s/game.lua.txt", cluster->game)));
    assert_contains(RUN(cluster, GATEHOLD_PROGRAM, "check", cluster->game).err, "it has game.lua.txt, but");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_class_or_property_that_looks_misspelt_gets_a_warning_and_the_game_still_loads) {
    struct cluster *cluster =
        CLUSTER(.maps = {{"town", 4, 4,
                          .objects = OBJECT("Portl", "", 0, 0, "") OBJECT("monstr", "", 0, 0, "")
                              OBJECT("spwan", "", 0, 0, "") OBJECT("pawn", "", 0, 0, "")
                                  OBJECT("poster", "", 0, 0, PROPERTY("cont", "1")) OBJECT("", "", 0, 0, "")
                                      OBJECT("Monster", "wolf", 0, 0, PROPERTY("cout", "3") PROPERTY("Respawn", "3"))}},
                .files = {{"game.lua", "game.monster('wolf') game.on('open', function(w) w:objects('pawn') end)"}});
    struct command check = RUN(cluster, GATEHOLD_PROGRAM, "check", cluster->game, "--json");
    ck_assert_int_eq(check.status, 0);
    assert_contains(check.err, "the class \"Portl\" means nothing to the server; did you mean \"portal\"?");
    assert_contains(check.err, "the property \"cout\" means nothing to the server; did you mean \"count\"?");
    ck_assert(strstr(check.err, "\"monstr\"") && strstr(check.err, "\"spwan\"") && strstr(check.err, "town.tmx:"));
    json_t *report = json_loads(check.out, 0, NULL);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "warnings")), 4);
    json_decref(report);
    AWAIT(cluster, server_logged(&cluster->shards[0], "the class \"Portl\""));
    cluster_end(cluster);
}
END_TEST

START_TEST(an_endless_loop_of_slow_library_calls_ends_after_a_few) {
    struct cluster *cluster =
        ARENA("local calls, text = 0, ('a'):rep(4000)\n"
              "game.message('grind', {}, function() while true do calls = calls + 1 text:find('.-b') end end)\n"
              "game.message('count', {}, function(p) p:give('gold', calls) end)",
              .settings = {"script-ms=10"});
    struct player *mira = HERO(cluster);
    REFUSED(hero_say(mira, "grind", "{}"), SCRIPT_FAILED);
    DONE(hero_say(mira, "count", "{}"));
    ck_assert_int_le(hero_count(mira, "gold"), 5); /* Each takes 8 million steps. */
    cluster_end(cluster);
}
END_TEST

START_TEST(a_choice_of_numbers_matches_however_they_are_written) {
    struct cluster *cluster =
        ARENA("game.message('pace', { times = { type = 'number', one_of = { 0.5, 1.0, 2 } } }, function() end)");
    struct player *mira = HERO(cluster);
    DONE(hero_say(mira, "pace", "{\"times\":1}"));
    DONE(hero_say(mira, "pace", "{\"times\":2.0}"));
    REFUSED(hero_say(mira, "pace", "{\"times\":1.5}"), MALFORMED);
    cluster_end(cluster);
}
END_TEST

SUITE("script", a_failed_handler_ends_alone_with_its_line_and_leaves_nothing, slow_handlers_cannot_add_up_to_a_stall,
      a_dialogue_reads_as_straight_code_and_takes_one_answer,
      a_game_can_replace_the_damage_the_stats_and_who_may_go_where, a_move_that_has_no_way_reaches_no_handler,
      a_game_of_tables_needs_only_its_own_messages, of_two_shards_that_empty_one_record_at_once_only_one_does,
      a_reload_ends_what_waits_cleanly_and_a_bad_one_changes_nothing,
      a_reload_may_drop_items_and_maps_move_walls_and_upgrade_characters,
      progress_stays_with_its_goal_when_goals_are_added_moved_or_dropped_for_a_while,
      check_names_the_file_and_line_of_a_mistake_and_the_nearest_name,
      a_class_or_property_that_looks_misspelt_gets_a_warning_and_the_game_still_loads,
      an_endless_loop_of_slow_library_calls_ends_after_a_few, a_choice_of_numbers_matches_however_they_are_written)
