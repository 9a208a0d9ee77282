/* tests/bench/play.c: play bots in a whole game: a battle in one world, and the demo's launch day. */
#include "common/histogram.h"
#include "tests/bench/rig.h"

#include <math.h>

enum { CELL_TILES = 32, TILE_PIXELS = 16, PLAYERS_PER_CELL = 5, BATTLE_WARM_UP_S = 5 };

static const struct {
    const char *key;
    uint32_t per_cell;
} monsters[] = {{"slime", 30}, {"wolf", 12}, {"boar", 5}, {"wisp", 3}};

static void add_object(struct buffer *objects, const char *type, const char *name, struct spot at, uint32_t side,
                       uint32_t count) {
    buffer_printf(objects, "<object type='%s' name='%s' x='%u' y='%u' width='%u' height='%u'>", type, name,
                  at.x * TILE_PIXELS, at.y * TILE_PIXELS, side * TILE_PIXELS, side * TILE_PIXELS);
    if (count) buffer_printf(objects, "<properties><property name='count' type='int' value='%u'/></properties>", count);
    buffer_printf(objects, "</object>\n");
}

static void copy_script(struct cluster *cluster, const char *name, const char *path) {
    char *text = file_text(path);
    cluster_write(cluster, name, text);
    free(text);
}

/* A square of cells, each with a merchant and ten monsters for each of its players. */
static struct cluster *start_battle(uint32_t cells) {
    struct buffer objects = {0};
    add_object(&objects, "spawn", "start", (struct spot){0, 0}, cells * CELL_TILES, 0);
    for (uint32_t cell = 0; cell < cells * cells; cell++) {
        struct spot at = {cell % cells * CELL_TILES, cell / cells * CELL_TILES};
        add_object(&objects, "npc", "merchant", (struct spot){at.x + CELL_TILES / 2, at.y + CELL_TILES / 2}, 1, 0);
        for (size_t i = 0; i < COUNT_OF(monsters); i++)
            add_object(&objects, "monster", monsters[i].key, at, CELL_TILES, monsters[i].per_cell);
    }
    struct cluster *cluster =
        RIG(.maps = {{"battle", cells * CELL_TILES, cells * CELL_TILES, .objects = (char *)objects.data}});
    buffer_free(&objects);
    copy_script(cluster, "game.lua", SOURCE_DIR "/tests/bench/battle.lua");
    copy_script(cluster, "items.lua", SOURCE_DIR "/world/demo/items.lua");
    copy_script(cluster, "skills.lua", SOURCE_DIR "/world/demo/skills.lua");
    copy_script(cluster, "monsters.lua", SOURCE_DIR "/world/demo/monsters.lua");
    return rig_start(cluster);
}

static long long shard_figure(const struct server *shard, const char *name) {
    return redis_number(shard->cluster, "HGET gh:process:%s %s", shard->id, name);
}

static struct histogram read_ticks(const struct server *shard) {
    struct histogram ticks = {.count = (uint64_t)shard_figure(shard, "ticks"),
                              .sum_us = (uint64_t)shard_figure(shard, "tick_time_us")};
    json_t *buckets = json_loads(redis_text(shard->cluster, "HGET gh:process:%s tick_buckets", shard->id), 0, NULL);
    ck_assert_uint_eq(json_array_size(buckets), COUNT_OF(ticks.buckets));
    for (size_t i = 0; i < COUNT_OF(ticks.buckets); i++)
        ticks.buckets[i] = (uint64_t)json_integer_value(json_array_get(buckets, i));
    json_decref(buckets);
    return ticks;
}

/* The shard counts its ticks in buckets, so this is the bound of the one that the p99 lies in. */
static double p99_bound_ms(const struct histogram *first, const struct histogram *last) {
    uint64_t wanted = howmany((last->count - first->count) * 99, 100), seen = 0;
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++)
        if ((seen += last->buckets[i] - first->buckets[i]) >= wanted) return histogram_bounds_us[i] / 1e3;
    return INFINITY;
}

/* Closes the troupe, and returns the p99 of the requests that had to be stored. */
static double finish_play(struct swarm *swarm) {
    struct problem problem;
    json_t *report = json_object();
    troupe_settle(swarm);
    ck_assert_msg(swarm->workload->finish(swarm, report, &problem), "%s", problem.text);
    troupe_close(swarm);
    json_dumpf(report, stdout, 0);
    putchar('\n');
    const json_t *p99 = json_object_get(report, "confirmed_p99_ms");
    ck_assert_msg(p99, "the bots had nothing stored");
    double saved_p99_ms = json_number_value(p99);
    json_decref(report);
    return saved_p99_ms;
}

BENCHMARK(battle) {
    uint32_t cells = (uint32_t)ceil(sqrt((double)scaled(2000) / PLAYERS_PER_CELL));
    uint32_t players = cells * cells * PLAYERS_PER_CELL;
    struct cluster *cluster = start_battle(cells);
    struct swarm *swarm = TROUPE(cluster, &play_workload, players);
    swarm_begin_turns(swarm);
    troupe_play(swarm, BATTLE_WARM_UP_S); /* Until the first monsters have fallen, and there is loot. */
    const struct server *shard = &cluster->shards[shard_figure(&cluster->shards[1], "players") > 0];
    const struct histogram first = read_ticks(shard);
    const struct usage usage = troupe_measure(cluster, swarm);
    const struct histogram last = read_ticks(shard);
    ck_assert_uint_gt(last.count, first.count);
    figure(p99_bound_ms(&first, &last), "ms or less", AT_MOST(10), "battle, %u bots and %u monsters: tick p99", players,
           10 * players);
    figure((double)(last.sum_us - first.sum_us) / (double)(last.count - first.count) / 1e3, "ms", NO_TARGET,
           "battle: mean tick");
    figure((double)shard_figure(shard, "entities"), "entities", NO_TARGET, "battle: in the world at the end");
    figure(finish_play(swarm), "ms", AT_MOST(100), "battle: a saved action, p99");
    figure(usage.server_cores, "cores", NO_TARGET, "battle: the cluster");
    cluster_end(cluster);
}

enum comeback { NOT_CUT_OFF_YET, CUT_OFF, BACK };

/* At any moment a few bots are logging in again by choice, so each is followed by itself. */
static bool are_all_back(const struct swarm *swarm, enum comeback *comebacks) {
    uint32_t back = 0;
    for (uint32_t i = 0; i < swarm->count; i++) {
        if (comebacks[i] != BACK && bot_is_playing(&swarm->bots[i]) == (comebacks[i] == CUT_OFF)) comebacks[i]++;
        back += comebacks[i] == BACK;
    }
    return back == swarm->count;
}

/* The system's OpenSSL settings choose it, and it is most of a handshake's cost. */
static const char *key_exchange(struct cluster *cluster) {
    static const char LABEL[] = "Temp Key: ";
    const char *address = TEXT(cluster, "127.0.0.1:%u", cluster->gateways[0].port);
    const char *told = strstr(RUN(cluster, "openssl", "s_client", "-brief", "-connect", address).err, LABEL);
    if (!told) return "an unknown key exchange";
    told += strlen(LABEL);
    return TEXT(cluster, "%.*s", (int)strcspn(told, "\n"), told);
}

BENCHMARK(launch_day) {
    uint32_t players = scaled(8000);
    struct cluster *cluster = RIG(.gateways = 2, .game = SOURCE_DIR "/world/demo");
    const char *ca_file = rig_use_tls(cluster);
    const char *exchange = key_exchange(rig_start(cluster));
    struct swarm *swarm = TROUPE(cluster, &play_workload, players, .ca_file = ca_file, .resumes = true);
    troupe_warm_up(swarm);
    const struct usage before = troupe_measure(cluster, swarm);

    enum comeback *comebacks = NEW_ARRAY(enum comeback, players);
    double killed_s = now_s();
    for (int i = 0; i < cluster->gateway_count; i++) {
        cluster->gateways[i].may_end = true;
        kill(cluster->gateways[i].process.pid, SIGKILL);
    }
    for (int i = 0; i < cluster->gateway_count; i++) AWAIT(cluster, !cluster->gateways[i].process.pid);
    double cpu_s = rig_cpu_s(cluster), bot_cpu_s = process_cpu_s(0);
    rig_start(cluster);
    TROUPE_AWAIT(swarm, are_all_back(swarm, comebacks));
    double took_s = now_s() - killed_s;
    free(comebacks);

    figure(took_s, "s", AT_MOST(20), "launch day, %u bots over TLS: all play again after the gateways die", players);
    figure(players / took_s, "a second", NO_TARGET, "launch day: returns, with %s", exchange);
    figure(before.server_cores, "cores", NO_TARGET, "launch day: the cluster before");
    figure((rig_cpu_s(cluster) - cpu_s) / took_s, "cores", NO_TARGET, "launch day: the cluster during");
    figure(before.bot_cores, "cores", NO_TARGET, "launch day: the bots before");
    figure((process_cpu_s(0) - bot_cpu_s) / took_s, "cores", NO_TARGET, "launch day: the bots during");
    figure(finish_play(swarm), "ms", NO_TARGET, "launch day: a saved action before, p99");
    cluster_end(cluster);
}

SUITE("play", battle, launch_day)
