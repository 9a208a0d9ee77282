#include "deploy/cli/balance.h"

enum {
    PLAYER_US = 1,   /* What a player is reckoned to cost a shard that is not busy. */
    NOISE_US = 2500, /* A tick time below this says more about the machine than about the worlds. */
    LEAST_GAIN = 10, /* Percent of the busier shard's load. */
};

/* The world whose move to the shard `to` lowers the higher of two loads the most; `count` if none is worth it. */
static size_t best_move(const struct balance_world *worlds, const uint64_t *costs, size_t count, const uint64_t *loads,
                        size_t to) {
    size_t best = count;
    uint64_t best_gain = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t before = loads[worlds[i].shard];
        if (worlds[i].to != worlds[i].shard || loads[to] + costs[i] >= before) continue;
        uint64_t gain = before - MAX(before - costs[i], loads[to] + costs[i]);
        /* The gap, not this one world, must be worth closing: many small worlds close it together. */
        if (gain <= best_gain || (before - loads[to] - costs[i]) * 100 < before * LEAST_GAIN) continue;
        best = i;
        best_gain = gain;
    }
    return best;
}

void balance_plan(struct balance_world *worlds, size_t world_count, const uint64_t *tick_us, size_t shard_count) {
    uint64_t *costs = NEW_ARRAY(uint64_t, world_count);
    uint64_t *players = NEW_ARRAY(uint64_t, shard_count), *loads = NEW_ARRAY(uint64_t, shard_count);
    for (size_t i = 0; i < world_count; i++) players[worlds[i].shard] += worlds[i].players;
    for (size_t i = 0; i < world_count; i++) {
        size_t shard = worlds[i].to = worlds[i].shard;
        uint64_t busy_us = tick_us[shard] - MIN(tick_us[shard], NOISE_US);
        costs[i] = worlds[i].players * PLAYER_US + busy_us * worlds[i].players / MAX(players[shard], 1);
        loads[shard] += costs[i];
    }
    for (;;) {
        size_t lightest = 0;
        for (size_t shard = 1; shard < shard_count; shard++)
            if (loads[shard] < loads[lightest]) lightest = shard;
        size_t chosen = best_move(worlds, costs, world_count, loads, lightest);
        if (chosen == world_count) break;
        loads[worlds[chosen].shard] -= costs[chosen];
        loads[lightest] += costs[chosen];
        worlds[chosen].to = lightest;
    }
    free(loads);
    free(players);
    free(costs);
}
