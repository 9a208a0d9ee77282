/* tests/bench/rules.c: single features of a game: changes of items, and portals, drains, reloads and a Lua hook at a
 * usual size and at ten times that. */
#include "tests/bench/rig.h"

#include <time.h>

enum { USUAL_PLAYERS = 200, GROWTH = 10, CHANGES_WAITING_MAX = 2, PORTAL_X = 3, LANE_WIDTH = 8, TILE_PIXELS = 16 };

static const char GAME[] = "game.rules { start = { gold = 20, potion = 2, sword = 1 } }\n"
                           "game.map('town', { entry = true })\n"
                           "game.currency('gold', {})\n"
                           "game.item('potion', { stack = 20 })\n"
                           "game.item('sword', { slot = 'hand', rolls = { attack = { 1, 9 } } })\n"
                           "game.message('give', {}, function(player) player:give('potion', 1, 'gift') end)\n"
                           "game.message('take', {}, function(player) player:take('potion', 1, 'toll') end)\n"
                           "game.message('wave', {}, function(player)\n"
                           "  local data = player.world.data\n"
                           "  data.waves, data.last = (data.waves or 0) + 1, player.name\n"
                           "end)\n";

static struct cluster *prepare_town(uint32_t players) {
    return RIG(.maps = {{"town", town_side(players), town_side(players)}}, .files = {{"game.lua", GAME}});
}

static void send_game_message(struct bot *bot, const char *name) {
    bot_send(bot, MESSAGE(Gh__GameMessage, gh__game_message, .name = bytes_of(name)));
}

static void assert_none_refused(const struct swarm *swarm) {
    ck_assert_msg(!swarm->counts.refusals, "%" PRIu64 " requests were refused", swarm->counts.refusals);
}

struct changer {
    uint32_t sent, answered;
};

/* One change a tick, so that few of a character's changes can share a write. */
static void change_item(struct bot *bot) {
    struct changer *self = bot->state;
    if (self->sent - self->answered < CHANGES_WAITING_MAX) send_game_message(bot, self->sent++ % 2 ? "take" : "give");
}

static void count_answer(struct bot *bot, const struct gh_event *event) {
    ((struct changer *)bot->state)->answered += event->kind == GH_REPLY && event->request;
}

BENCHMARK(item_changes) {
    static const struct workload changers = {.map = "",
                                             .period_ms = 50,
                                             .ticks = GH_SKIM_TICKS,
                                             .state_size = sizeof(struct changer),
                                             .act = change_item,
                                             .on_event = count_answer};
    uint32_t players = scaled(2000);
    struct cluster *cluster = rig_start(prepare_town(players));
    struct swarm *swarm = TROUPE(cluster, &changers, players);
    troupe_warm_up(swarm);
    const struct usage usage = troupe_measure(cluster, swarm);
    troupe_settle(swarm);
    assert_none_refused(swarm);
    ck_assert_int_ge(redis_number(cluster, "XLEN gh:ledger"), (long long)swarm->counts.answers);
    figure(usage.confirmed_per_s, "a second", AT_LEAST(20000), "confirmed item changes, by %u players", players);
    figure(p99_ms(swarm->latency), "ms", NO_TARGET, "item changes: p99");
    figure(usage.server_cores, "cores", NO_TARGET, "item changes: the cluster");
    troupe_close(swarm);
    cluster_end(cluster);
}

/* `cost` states its own figures. Whatever costs more than ten times as much grows faster than its input. */
static void compare_sizes(const char *name, double (*cost)(uint32_t players)) {
    double usual = cost(scaled(USUAL_PLAYERS));
    figure(cost(GROWTH * scaled(USUAL_PLAYERS)) / usual, "times", AT_MOST(GROWTH), "%s at ten times the size", name);
}

static void wave(struct bot *bot) {
    send_game_message(bot, "wave");
}

static double hook_cores(uint32_t players) {
    static const struct workload wavers = {.map = "", .period_ms = 200, .ticks = GH_SKIM_TICKS, .act = wave};
    struct cluster *cluster = rig_start(prepare_town(players));
    struct swarm *swarm = TROUPE(cluster, &wavers, players);
    troupe_warm_up(swarm);
    const struct usage usage = troupe_measure(cluster, swarm);
    troupe_settle(swarm);
    assert_none_refused(swarm);
    figure(1e6 * usage.server_cores / usage.confirmed_per_s, "us", NO_TARGET,
           "a request to a Lua hook, %u players: the cluster's CPU", players);
    troupe_close(swarm);
    cluster_end(cluster);
    return usage.server_cores / usage.confirmed_per_s * players;
}

BENCHMARK(hook) {
    compare_sizes("a Lua hook: CPU", hook_cores);
}

/* The game has an item, a monster and a handler for each player. */
static double reload_s(uint32_t players) {
    struct cluster *cluster = prepare_town(players);
    struct buffer script = {0};
    buffer_printf(&script, "%s", GAME);
    for (uint32_t i = 0; i < players; i++)
        buffer_printf(&script,
                      "game.item('item%u', { price = 5 }):on('use', function(player) player:tell('Used.') end)\n"
                      "game.monster('monster%u', { health = 20, loot = { { item = 'item%u' } } })\n",
                      i, i, i);
    cluster_write(cluster, "game.lua", (char *)script.data);
    struct swarm *swarm = TROUPE(rig_start(cluster), &town_workload, players);
    troupe_warm_up(swarm);
    buffer_printf(&script, "game.item('novelty', {})\n");
    cluster_write(cluster, "game.lua", (char *)script.data);
    buffer_free(&script);
    double took_s = TIME_GATEHOLD(cluster, swarm, "reload");
    troupe_settle(swarm);
    figure(took_s * 1e3, "ms", NO_TARGET, "`reload`, with %u players, items and monsters", players);
    troupe_close(swarm);
    cluster_end(cluster);
    return took_s;
}

BENCHMARK(reload) {
    compare_sizes("`reload`: time", reload_s);
}

/* A bot's state is when it set out, or 0. The swarm's is the latency of the journeys. */
static void set_out(struct bot *bot) {
    uint64_t *began_us = bot->state;
    if (!*began_us && bot_move(bot, (struct spot){PORTAL_X, bot->aim.y})) *began_us = bot->swarm->now_us;
}

static void note_arrival(struct bot *bot, const struct gh_event *event) {
    const struct swarm *swarm = bot->swarm;
    uint64_t *began_us = bot->state;
    if (event->kind != GH_WELCOME || !*began_us) return;
    if (swarm->now_us < swarm->timed_until_us) latency_add(swarm->shared, swarm->now_us - *began_us);
    *began_us = 0;
}

/* A column to arrive in, and beside it a column that is a portal. */
static char *lane_objects(uint32_t length, const char *leads_to) {
    enum { PORTAL_LENGTH = 200 }; /* One portal covers only so many tiles. */
    struct buffer objects = {0};
    buffer_printf(&objects, "<object type='spawn' name='start' x='%d' y='0' width='%d' height='%u'/>",
                  (PORTAL_X - 1) * TILE_PIXELS, TILE_PIXELS, length * TILE_PIXELS);
    for (uint32_t y = 0; y < length; y += PORTAL_LENGTH)
        buffer_printf(&objects,
                      "<object type='portal' x='%d' y='%u' width='%d' height='%u'>"
                      "<properties><property name='map' value='%s'/></properties></object>",
                      PORTAL_X * TILE_PIXELS, y * TILE_PIXELS, TILE_PIXELS,
                      MIN(length - y, PORTAL_LENGTH) * TILE_PIXELS, leads_to);
    return (char *)objects.data;
}

static double portal_cores(uint32_t players) {
    static const struct workload travellers = {.map = "",
                                               .period_ms = 2000,
                                               .ticks = GH_SKIM_TICKS,
                                               .state_size = sizeof(uint64_t),
                                               .act = set_out,
                                               .on_event = note_arrival};
    char *east = lane_objects(players, "west"), *west = lane_objects(players, "east");
    struct cluster *cluster = rig_start(
        RIG(.maps = {{"east", LANE_WIDTH, players, .objects = east}, {"west", LANE_WIDTH, players, .objects = west}},
            .files = {{"game.lua", "game.map('east', { entry = true })\ngame.map('west', {})\n"}}));
    struct swarm *swarm = TROUPE(cluster, &travellers, players);
    struct latency *journeys = swarm->shared = NEW(struct latency);
    troupe_warm_up(swarm);
    const struct usage usage = troupe_measure(cluster, swarm);
    troupe_settle(swarm);
    figure(p99_ms(journeys), "ms", NO_TARGET, "a step into a portal until the Welcome, %u players: p99", players);
    double cpu_s = usage.server_cores * usage.seconds / (double)journeys->count;
    figure(1e6 * cpu_s, "us", NO_TARGET, "a journey, %u players: the cluster's CPU", players);
    troupe_close(swarm);
    cluster_end(cluster);
    free(journeys);
    free(east);
    free(west);
    return cpu_s * players;
}

BENCHMARK(portals) {
    compare_sizes("portals: CPU", portal_cores);
}

/* A world plays on until its next tick, and ticks keep to the wall clock. From here on, all that is timed is pause. */
static void await_end_of_tick(void) {
    enum { TICK_NS = 50000000, EARLY_NS = 3000000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    nanosleep(&(struct timespec){.tv_nsec = (2 * TICK_NS - EARLY_NS - now.tv_nsec % TICK_NS) % TICK_NS}, NULL);
}

static double drain_s(uint32_t players) {
    struct workload walkers = town_workload;
    uint32_t welcomes = 0;
    walkers.on_event = count_welcome;
    struct cluster *cluster = rig_start(prepare_town(players));
    struct server *shard = player_shard(LOGIN(cluster));
    struct swarm *swarm = troupe_open(cluster, (struct troupe_options){&walkers, players});
    swarm->shared = &welcomes;
    troupe_warm_up(troupe_log_in(swarm));
    welcomes = 0;
    shard->may_end = true;
    await_end_of_tick();
    double began_s = now_s();
    kill(shard->process.pid, SIGTERM);
    TROUPE_AWAIT(swarm, *(const uint32_t *)swarm->shared >= players);
    double took_s = now_s() - began_s;
    figure(took_s * 1e3, "ms", AT_MOST(250), "a drain's pause, until %u walking players are on another shard", players);
    troupe_close(swarm);
    AWAIT(cluster, !shard->process.pid);
    cluster_end(cluster);
    return took_s;
}

BENCHMARK(drain) {
    compare_sizes("a drain: time", drain_s);
}

SUITE("rules", item_changes, hook, reload, portals, drain)
