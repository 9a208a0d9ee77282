#include "world/shard/shard.h"

#include "world/shard/commands.h"
#include "world/shard/game.h"
#include "world/shard/handover.h"
#include "world/shard/output.h"
#include "world/shard/positions.h"
#include "world/shard/presence.h"

#include <utlist.h>

enum { PLAYERS_MAX = 1000000 };

static struct shard *shard_of(struct core *core) {
    return CONTAINER_OF(core, struct shard, core);
}

struct player *shard_player_by_dbid(const struct shard *shard, uint64_t dbid) {
    struct player *player;
    HASH_FIND(by_dbid, shard->by_dbid, &dbid, sizeof dbid, player);
    return player;
}

struct world *shard_world(const struct shard *shard, uint32_t id) {
    struct world *world;
    HASH_FIND(by_id, shard->worlds, &id, sizeof id, world);
    return world;
}

struct gateway *shard_gateway(const struct shard *shard, uint32_t serial) {
    struct gateway *gateway;
    DL_SEARCH_SCALAR(shard->gateways, gateway, serial, serial);
    return gateway;
}

struct arguments shard_arguments(const struct shard *shard) {
    struct arguments arguments = {0};
    argument_text(&arguments, shard->commit.shard.text);
    return arguments;
}

static void on_published(void *context, uint64_t number, const redisReply *answer UNUSED) {
    struct shard *shard = context;
    if (number == shard->number && shard->core.state == PROCESS_STARTING) shard->core.state = PROCESS_READY;
}

void shard_publish_game(struct shard *shard) {
    struct arguments arguments = {0};
    game_describe(shard->game, &arguments);
    shard->store->call(shard->store, "publish_game", &arguments, on_published, shard, shard->number);
}

static void drop_everything(struct shard *shard) {
    commit_abandon(&shard->commit);
    while (shard->worlds) world_free(shard->worlds);
    commit_abandon(&shard->commit);
}

static void on_joined(struct core *core, uint32_t number) {
    struct shard *shard = shard_of(core);
    drop_everything(shard);
    shard->number = number;
    shard->commit.shard = process_id(ROLE_WORLD, number);
    shard_publish_game(shard);
}

static void on_link_up(struct core *core, struct link *link) {
    struct shard *shard = shard_of(core);
    struct gateway *gateway = NEW(struct gateway);
    *gateway = (struct gateway){.link = link, .serial = ++shard->gateway_serial};
    link->user = gateway;
    DL_APPEND(shard->gateways, gateway);
}

static void free_gateway(struct shard *shard, struct gateway *gateway) {
    DL_DELETE(shard->gateways, gateway);
    buffer_free(&gateway->records);
    free(gateway);
}

static void on_link_down(struct core *core, struct link *link) {
    struct shard *shard = shard_of(core);
    for (struct player *player = shard->by_dbid; player; player = player->by_dbid.next)
        if (player->binding.gateway == link->user) presence_disconnect(player);
    free_gateway(shard, link->user);
}

static bool enqueue_join(struct shard *shard, const struct gateway *gateway, const struct frame *frame) {
    const Cluster__Join *join = arena_decode(&shard->arena, &cluster__join__descriptor, frame->body, frame->size);
    if (!join || !join->route) return false;
    const Cluster__Route *route = join->route;
    struct world *world = shard_world(shard, route->world);
    if (!world) world = world_open(shard, route->world, route->map, route->table);
    return world_enqueue(world, gateway, route->session, frame);
}

static bool enqueue_leave(struct shard *shard, const struct gateway *gateway, const struct frame *frame) {
    const Cluster__Leave *leave = arena_decode(&shard->arena, &cluster__leave__descriptor, frame->body, frame->size);
    struct world *world = leave ? shard_world(shard, leave->world) : NULL;
    return leave && (!world || world_enqueue(world, gateway, leave->session, frame));
}

static void on_receive(struct core *core, struct link *link, const struct frame *frame) {
    struct shard *shard = shard_of(core);
    if (frame->id == CLUSTER__ID__ID_REQUESTS)
        requests_receive(shard, link->user, frame);
    else if (frame->id == CLUSTER__ID__ID_JOIN)
        link->broken |= !enqueue_join(shard, link->user, frame);
    else if (frame->id == CLUSTER__ID__ID_LEAVE)
        link->broken |= !enqueue_leave(shard, link->user, frame);
}

void shard_settle(struct shard *shard) {
    presence_tick(shard);
    output_flush(shard);
    commit_flush(&shard->commit, shard->now_ms);
}

static void on_tick(struct core *core, uint64_t now_ms) {
    struct shard *shard = shard_of(core);
    shard->now_ms = shard->commit.now_ms = now_ms;
    shard->searched_too_much = !shard_may_search(shard);
    shard->search_effort_spent = 0;
    for (struct world *world = shard->worlds; world; world = world->by_id.next) world_play(world);
    game_tick(shard);
    presence_tick(shard);
    for (struct world *world = shard->worlds; world; world = world->by_id.next) {
        world_tell(world);
        handover_continue(world);
    }
    shard_settle(shard);
    positions_tick(shard);
    if (core->state == PROCESS_DRAINING && !shard->worlds && !shard->commit.open && !shard->commit.flying)
        core->state = PROCESS_STOPPED;
}

static bool on_mail(struct core *core, const char *command, json_t *letter) {
    return commands_run(shard_of(core), command, letter) || game_mail(shard_of(core), command, letter);
}

static void on_report(struct core *core, json_t *figures) {
    const struct shard *shard = shard_of(core);
    uint64_t queued_bytes = 0;
    for (const struct world *world = shard->worlds; world; world = world->by_id.next)
        for (uint32_t i = 0; i < world->player_count; i++)
            queued_bytes += world->players[i]->requests.tail - world->players[i]->requests.head;
    report_figure(figures, "players", shard->players.live);
    report_figure(figures, "worlds", HASH_CNT(by_id, shard->worlds));
    report_figure(figures, "entities", shard->entities.live);
    report_figure(figures, "requests", shard->requests_taken);
    report_figure(figures, "queued_bytes", queued_bytes);
    report_figure(figures, "stored_writes", shard->commit.stored_writes);
    report_figure(figures, "refused_writes", shard->commit.refused_writes);
    game_report(shard->game, figures);
    histogram_report(&shard->commit.waits, figures, "commits", "commit_time_us", "commit_buckets");
}

static void on_stop(struct core *core) {
    core->state = PROCESS_DRAINING;
}

struct shard *shard_new(const struct settings *settings, struct store *store, struct game *game, uint64_t seed) {
    struct shard *shard = NEW(struct shard);
    shard->core = (struct core){on_joined, on_link_up, on_link_down, on_receive, on_tick, on_mail, on_report, on_stop};
    shard->settings = settings;
    shard->store = store;
    shard->game = game;
    shard->random.state = seed;
    shard->commit = (struct commit){.store = store, .ledger_ms = settings->ledger_days * UINT64_C(86400000)};
    shard->pathfinder = pathfinder_new();
    uid_array_init(&shard->entities, settings->entities_max, (uint32_t)random_next(&shard->random));
    uid_array_init(&shard->players, PLAYERS_MAX, 0);
    game_start(shard);
    return shard;
}

void shard_free(struct shard *shard) {
    while (shard->gateways) free_gateway(shard, shard->gateways);
    drop_everything(shard);
    game_free(shard->game);
    uid_array_free(&shard->entities);
    uid_array_free(&shard->players);
    uid_list_free(&shard->unsettled);
    uid_list_free(&shard->hurried);
    pathfinder_free(shard->pathfinder);
    path_free(&shard->planned);
    buffer_free(&shard->scratch);
    free(shard);
}
