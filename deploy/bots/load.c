/* deploy/bots/load.c: the three plain workloads, for which an open map is all the game there needs to be. */
#include "deploy/bots/swarm.h"

enum { STEP_MS = 200, FLOOD_MS = 50, FLOOD_PINGS = 8 };

static void step(struct bot *bot) {
    static const int ways[][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    const Gh__Welcome *welcome = gh_client_welcome(bot->client);
    const int *way = ways[random_below(&bot->swarm->random, COUNT_OF(ways))];
    struct spot to = {bot->aim.x + way[0], bot->aim.y + way[1]};
    if (to.x >= welcome->width || to.y >= welcome->height) to = (struct spot){bot->aim.x - way[0], bot->aim.y - way[1]};
    bot_move(bot, to);
}

static void flood(struct bot *bot) {
    Gh__Ping ping = GH__PING__INIT;
    ping.echo = (ProtobufCBinaryData){sizeof bot->swarm->now_us, (uint8_t *)&bot->swarm->now_us};
    for (int i = 0; i < FLOOD_PINGS; i++) bot_send(bot, &ping.base);
}

const struct workload town_workload = {.name = "town",
                                       .about = "a step to the next tile every 200 ms, on a large map",
                                       .map = "town",
                                       .players = 4000,
                                       .period_ms = STEP_MS,
                                       .ticks = GH_SKIM_TICKS,
                                       .checks_views = true,
                                       .act = step};

const struct workload crowd_workload = {.name = "crowd",
                                        .about = "the same, on a map so small that everybody sees everybody",
                                        .map = "crowd",
                                        .players = 1000,
                                        .period_ms = STEP_MS,
                                        .ticks = GH_SKIM_TICKS,
                                        .checks_views = true,
                                        .act = step};

const struct workload flood_workload = {.name = "flood",
                                        .about = "8 Pings in one write every 50 ms",
                                        .map = "flood",
                                        .players = 1000,
                                        .period_ms = FLOOD_MS,
                                        .ticks = GH_SKIM_TICKS,
                                        .checks_views = true,
                                        .act = flood};
