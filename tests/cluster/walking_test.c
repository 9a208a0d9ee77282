/* Walking, and who sees whom. Time is counted in the server's ticks. */
#include "common/random.h"
#include "tests/support/player.h"
#include "tests/support/suite.h"

enum { TICKS_PER_STEP = 4, STEPS_MAX = 64 };

struct trail {
    uint32_t count, x[STEPS_MAX], y[STEPS_MAX], tick[STEPS_MAX];
};

/* The player's own steps that have not been taken from its events. */
static struct trail trail_of(const struct player *player) {
    struct trail trail = {0};
    uint32_t dated = 0;
    for (const struct player_event *kept = player->events; kept; kept = kept->next) {
        if (kept->event.kind == GH_MOVED && !kept->taken && kept->entity.uid == player->welcome->uid &&
            trail.count < STEPS_MAX) {
            trail.x[trail.count] = kept->entity.x;
            trail.y[trail.count++] = kept->entity.y;
        }
        while (kept->event.kind == GH_TICK && dated < trail.count) trail.tick[dated++] = kept->event.tick;
    }
    return trail;
}

static uint32_t apart(uint32_t a, uint32_t b) {
    return a > b ? a - b : b - a;
}

static const char MAZE[] = "..#..#.\n"
                           "#.#.##.\n"
                           "#...#..\n";

START_TEST(a_walk_goes_round_walls_by_the_shortest_way_and_cuts_no_corner) {
    struct cluster *cluster = CLUSTER(.maps = {{"maze", .rows = MAZE}});
    struct player *mira = LOGIN_AT(cluster, 0, 0);
    player_walk(mira, 4, 0);
    struct trail trail = trail_of(mira);
    const char *way = "";
    for (uint32_t i = 0; i < trail.count; i++) way = TEXT(cluster, "%s%u,%u ", way, trail.x[i], trail.y[i]);
    ck_assert_str_eq(way, "1,0 1,1 1,2 2,2 3,2 3,1 3,0 4,0 ");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_tile_with_no_way_to_it_is_refused) {
    struct cluster *cluster = CLUSTER(.maps = {{"maze", .rows = MAZE}});
    struct player *mira = LOGIN_AT(cluster, 0, 0);
    const uint32_t tiles[][2] = {{2, 0}, {6, 0}, {7, 0}, {0, 3}, {65537, 0}, {UINT32_MAX, UINT32_MAX}};
    for (size_t i = 0; i < COUNT_OF(tiles); i++)
        ck_assert_int_eq(player_try(mira, MESSAGE(Gh__Move, gh__move, .x = tiles[i][0], .y = tiles[i][1])),
                         GH__CODE__CODE_UNREACHABLE);
    player_await_ticks(mira, 1);
    ck_assert(player_sees_at(mira, mira, 0, 0));
    cluster_end(cluster);
}
END_TEST

/* A shard that a busy machine holds up skips ticks, so a step may take fewer of them, but never more. The clock bounds
 * the speed from the other side. */
START_TEST(a_player_walks_five_tiles_a_second_however_often_it_asks) {
    struct cluster *cluster = CLUSTER(0);
    struct player *mira = LOGIN_AT(cluster, 0, 9);
    uint64_t began_ms = gh_now_ms();
    while (!player_sees_at(mira, mira, 8, 9)) {
        for (int i = 0; i < 9; i++) gh_client_move(mira->client, 8, 9);
        player_sync(mira);
    }
    ck_assert_uint_ge(gh_now_ms() - began_ms, 7 * 200 - 50);
    struct trail trail = trail_of(mira);
    uint32_t exact = 0;
    ck_assert_uint_eq(trail.count, 8);
    for (uint32_t i = 1; i < trail.count; i++) {
        ck_assert(trail.x[i] == i + 1 && trail.tick[i] - trail.tick[i - 1] <= TICKS_PER_STEP);
        exact += trail.tick[i] - trail.tick[i - 1] == TICKS_PER_STEP;
    }
    ck_assert_uint_gt(exact, 0);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_move_replaces_the_walk_under_way) {
    struct cluster *cluster = CLUSTER(.maps = {{"road", 2000, 1}});
    struct player *mira = LOGIN_AT(cluster, 1, 0);
    gh_client_move(mira->client, 1999, 0);
    AWAIT(cluster, player_self(mira)->x > 1);
    player_walk(mira, 1, 0);
    player_forget(mira);
    player_await_ticks(mira, 2 * TICKS_PER_STEP);
    ck_assert_ptr_null(player_take(mira, GH_TICK)); /* No news, no Tick: and a Pong needs none. */
    cluster_end(cluster);
}
END_TEST

START_TEST(a_move_to_the_own_tile_stops_and_is_acknowledged) {
    struct cluster *cluster = CLUSTER(0);
    struct player *mira = LOGIN_AT(cluster, 5, 5);
    gh_client_move(mira->client, 30, 5);
    uint64_t stop = gh_client_move(mira->client, 5, 5);
    AWAIT(cluster, mira->taken == stop);
    player_await_ticks(mira, TICKS_PER_STEP);
    ck_assert(!trail_of(mira).count && player_sees_at(mira, mira, 5, 5));
    cluster_end(cluster);
}
END_TEST

/* Takes the viewer's events about `other`, as a string of + and -. */
static const char *comings_and_goings(struct player *viewer, const struct player *other) {
    const char *story = "";
    for (const struct player_event *kept = viewer->events; kept; kept = kept->next)
        if (kept->entity.uid == other->welcome->uid && kept->event.kind != GH_MOVED && kept->event.kind != GH_CHANGED)
            story = TEXT(viewer->cluster, "%s%c", story, kept->event.kind == GH_APPEARED ? '+' : '-');
    return story;
}

static struct player *come_back_at(struct player *player, uint32_t x, uint32_t y) {
    redis_text(player->cluster, "HSET gh:character:%" PRIu64 " x %u y %u", player->welcome->dbid, x, y);
    return CONNECT(player->cluster, .token = player->token);
}

START_TEST(walking_out_of_range_and_back_in_eight_directions_leaves_no_ghost) {
    static const int ways[8][2] = {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    static const uint32_t edges[] = {16, 40, 63}; /* The watcher, in the middle cell, sees from 16 to 63. */
    struct cluster *cluster = CLUSTER(.gateways = 2, .maps = {{"plain", 80, 80}});
    struct player *watcher = LOGIN_AT(cluster, 40, 40), *walkers[8];
    for (int i = 0; i < 8; i++) walkers[i] = CONNECT(cluster);
    for (int i = 0; i < 8; i++) player_logout(player_await_playing(walkers[i]));
    for (int i = 0; i < 8; i++) walkers[i] = come_back_at(walkers[i], edges[ways[i][0] + 1], edges[ways[i][1] + 1]);
    for (int i = 0; i < 8; i++) player_await_playing(walkers[i]);
    for (int leg = 1; leg <= 4; leg++) {
        int out = leg % 2;
        for (int i = 0; i < 8; i++)
            gh_client_move(walkers[i]->client, walkers[i]->welcome->x + out * ways[i][0],
                           walkers[i]->welcome->y + out * ways[i][1]);
        for (int i = 0; i < 8; i++) {
            AWAIT(cluster, player_sees_at(walkers[i], walkers[i], walkers[i]->welcome->x + out * ways[i][0],
                                          walkers[i]->welcome->y + out * ways[i][1]));
            ck_assert_int_eq(!player_sees(walkers[i], watcher), out);
        }
        AWAIT(cluster, gh_view_count(watcher->client) == (out ? 1 : 9));
    }
    for (int i = 0; i < 8; i++) {
        ck_assert_str_eq(comings_and_goings(watcher, walkers[i]), "+-+-+");
        ck_assert_str_eq(comings_and_goings(walkers[i], watcher), "+-+-+");
    }
    cluster_end(cluster);
}
END_TEST

enum { CROWD = 60, SIDE = 70 };

struct walker {
    struct player *player;
    uint32_t x, y; /* Where it should end up. */
};

static bool all_views_are_true(const struct walker crowd[CROWD]) {
    for (const struct walker *viewer = crowd; viewer < crowd + CROWD; viewer++) {
        size_t in_range = 0;
        for (const struct walker *other = crowd; other < crowd + CROWD; other++) {
            if (apart(viewer->x / CELL_SIDE, other->x / CELL_SIDE) > 1 ||
                apart(viewer->y / CELL_SIDE, other->y / CELL_SIDE) > 1)
                continue;
            if (!player_sees_at(viewer->player, other->player, other->x, other->y)) return false;
            in_range++;
        }
        if (gh_view_count(viewer->player->client) != in_range) return false;
    }
    return true;
}

/* Beside a border between cells, so that a step or two crosses it. */
static uint32_t near_border(struct random *random) {
    return CELL_SIDE * (1 + random_below(random, SIDE / CELL_SIDE)) - 1 + random_below(random, 2);
}

START_TEST(every_view_is_the_truth_after_any_mix_of_joins_leaves_jumps_and_steps) {
    struct cluster *cluster = CLUSTER(.gateways = 2, .maps = {{"plain", SIDE, SIDE}});
    struct random random = {1};
    struct walker crowd[CROWD];
    for (int i = 0; i < CROWD; i++) crowd[i].player = CONNECT(cluster);
    for (int round = 0; round < 6; round++) {
        bool jumps[CROWD];
        for (int i = 0; i < CROWD; i++) {
            struct walker *walker = &crowd[i];
            uint32_t deed = round ? random_below(&random, 6) : 0;
            if ((jumps[i] = deed == 0)) {
                player_send(player_await_playing(walker->player), MESSAGE(Gh__Logout, gh__logout, .keep_token = true));
            } else if (deed == 1) {
                walker->player = CONNECT(cluster, .token = walker->player->token);
            } else { /* Tiles 15 and 16 swap, as do 31 and 32. */
                if (deed != 2) walker->x += walker->x % 2 ? 1 : -1;
                if (deed != 3) walker->y += walker->y % 2 ? 1 : -1;
                gh_client_move(walker->player->client, walker->x, walker->y);
            }
        }
        for (int i = 0; i < CROWD; i++) {
            if (!jumps[i]) continue;
            player_await_end(crowd[i].player);
            crowd[i].x = near_border(&random);
            crowd[i].y = near_border(&random);
            crowd[i].player = come_back_at(crowd[i].player, crowd[i].x, crowd[i].y);
        }
        for (int i = 0; i < CROWD; i++) player_await_playing(crowd[i].player);
        AWAIT(cluster, all_views_are_true(crowd));
    }
    cluster_end(cluster);
}
END_TEST

SUITE("walking", a_walk_goes_round_walls_by_the_shortest_way_and_cuts_no_corner, a_tile_with_no_way_to_it_is_refused,
      a_player_walks_five_tiles_a_second_however_often_it_asks, a_move_replaces_the_walk_under_way,
      a_move_to_the_own_tile_stops_and_is_acknowledged,
      walking_out_of_range_and_back_in_eight_directions_leaves_no_ghost,
      every_view_is_the_truth_after_any_mix_of_joins_leaves_jumps_and_steps)
