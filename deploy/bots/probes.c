#include "deploy/bots/probes.h"

#include "proto/frame.h"

static bool is_near(uint32_t a, uint32_t b) {
    return abs((int)(a / CELL_SIDE) - (int)(b / CELL_SIDE)) <= 1;
}

static bool sees_rightly(const struct bot *probe, const struct bot *bot) {
    const Gh__Welcome *theirs = gh_client_welcome(bot->client);
    const struct gh_entity *seen = gh_view_find(probe->client, theirs->uid);
    bool in_range = theirs->world_id == gh_client_welcome(probe->client)->world_id &&
                    is_near(probe->goal.x, bot->goal.x) && is_near(probe->goal.y, bot->goal.y);
    return in_range ? seen && seen->x == bot->goal.x && seen->y == bot->goal.y : !seen;
}

uint64_t probes_count_errors(const struct swarm *swarm) {
    const struct bot *end = swarm->bots + swarm->started;
    uint64_t errors = 0;
    for (const struct bot *probe = swarm->bots; probe < end && probe->is_probe; probe++)
        for (const struct bot *bot = swarm->bots; bot < end && bot_is_playing(probe); bot++)
            errors += bot_is_playing(bot) && !sees_rightly(probe, bot);
    return errors;
}
