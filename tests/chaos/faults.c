#include "tests/chaos/faults.h"

#include "common/random.h"
#include "tests/support/tap.h"

/* The longest harms outlast a lease of 1.5 s, and the shortest do not. */
enum { GAP_MIN_MS = 200, GAP_SPREAD_MS = 1200, HARM_MAX_MS = 3500, RESTART_MAX_MS = 600 };

enum harm { HARM_NONE, HARM_KILL, HARM_STALL, HARM_STOP, HARM_HOLD, HARM_CUT, HARM_FILL };

struct kind {
    const char *name;
    uint32_t weight;
    enum harm harm;
    enum server_kind victim;
    unsigned lines;
    bool is_for_all;
};

static const struct kind kinds[] = {
    {"shard killed", 16, HARM_KILL, SERVER_SHARD},
    {"shard stalled", 12, HARM_STALL, SERVER_SHARD},
    {"shard drained", 6, HARM_STOP, SERVER_SHARD},
    {"shard cut off from Redis", 10, HARM_HOLD, SERVER_SHARD, TAP_REDIS},
    {"shard cut off from gateways", 6, HARM_HOLD, SERVER_SHARD, TAP_LINKS},
    {"shard's connections closed", 10, HARM_CUT, SERVER_SHARD, TAP_REDIS | TAP_LINKS},
    {"gateway killed", 7, HARM_KILL, SERVER_GATEWAY},
    {"gateway stalled", 5, HARM_STALL, SERVER_GATEWAY},
    {"gateway cut off from Redis", 2, HARM_HOLD, SERVER_GATEWAY, TAP_REDIS},
    {"login process killed", 6, HARM_KILL, SERVER_LOGIN},
    {"login process stalled", 4, HARM_STALL, SERVER_LOGIN},
    {"login process's connections closed", 4, HARM_CUT, SERVER_LOGIN, TAP_REDIS | TAP_LINKS},
    {"Redis killed", 5, HARM_KILL, SERVER_REDIS},
    {"Redis stalled", 3, HARM_STALL, SERVER_REDIS},
    {"Redis full", 2, HARM_FILL, SERVER_REDIS},
    {"everything killed", 2, HARM_KILL, .is_for_all = true},
};

struct victim {
    struct server *server;
    struct tap *tap;
    enum harm harm;
    uint64_t mend_ms;
};

struct faults {
    struct cluster *cluster;
    struct random random;
    struct victim victims[3 * SERVERS_MAX + 1];
    size_t count;
};

struct faults *faults_open(struct cluster *cluster, uint64_t seed) {
    struct faults *faults = NEW(struct faults);
    *faults = (struct faults){cluster, {seed}, {{&cluster->redis}}, 1};
    const int counts[] = {cluster->gateway_count, cluster->login_count, cluster->shard_count};
    struct server *servers[] = {cluster->gateways, cluster->logins, cluster->shards};
    for (size_t kind = 0; kind < COUNT_OF(counts); kind++)
        for (int i = 0; i < counts[kind]; i++)
            faults->victims[faults->count++] = (struct victim){&servers[kind][i], tap_open(&servers[kind][i])};
    return faults;
}

void faults_close(struct faults *faults) {
    for (size_t i = 1; i < faults->count; i++) tap_close(faults->victims[i].tap);
    free(faults);
}

static void befall(struct victim *victim, const struct kind *kind, uint32_t for_ms) {
    struct server *server = victim->server;
    if (kind->harm == HARM_FILL) server_await_ready(server);
    victim->harm = kind->harm;
    victim->mend_ms = gh_now_ms() + (kind->harm == HARM_KILL ? for_ms % RESTART_MAX_MS : for_ms);
    switch (kind->harm) {
    case HARM_KILL: server_kill(server); break;
    case HARM_STALL: server_pause(server); break;
    case HARM_HOLD: tap_hold(victim->tap, kind->lines); break;
    case HARM_CUT: tap_cut(victim->tap, kind->lines); break;
    case HARM_FILL: redis_text(server->cluster, "CONFIG SET maxmemory 1"); break;
    default: server->may_end = true; kill(server->process.pid, SIGTERM);
    }
    if (kind->harm == HARM_CUT || kind->harm == HARM_STOP) victim->mend_ms = 0;
}

static void mend(struct victim *victim) {
    struct server *server = victim->server;
    if (victim->harm == HARM_STOP && server->process.pid) return;
    if (victim->harm == HARM_STOP && server->process.status != 128 + SIGTERM) /* That one had not yet got going. */
        ck_assert_msg(server->process.status == 0, "a drain ended with status %d", server->process.status);
    if (victim->harm == HARM_KILL || victim->harm == HARM_STOP) server_spawn(server);
    if (victim->harm == HARM_STALL) server_continue(server);
    if (victim->harm == HARM_HOLD) tap_hold(victim->tap, 0);
    if (victim->harm == HARM_FILL) redis_text(server->cluster, "CONFIG SET maxmemory 0");
    victim->harm = HARM_NONE;
}

/* Mends what is due. True if that victim, or with NULL every one, is unharmed. */
static bool is_mended(struct faults *faults, const struct victim *wanted) {
    bool is_well = true;
    for (struct victim *victim = faults->victims; victim < faults->victims + faults->count; victim++) {
        if (victim->harm && victim->mend_ms <= gh_now_ms()) mend(victim);
        is_well &= !victim->harm || (wanted && victim != wanted);
    }
    return is_well;
}

static const struct kind *draw_kind(struct random *random, const char *only) {
    const struct kind *chosen = NULL;
    for (uint32_t i = 0, total = 0; i < COUNT_OF(kinds); i++)
        if (strstr(kinds[i].name, only) && random_below(random, total += kinds[i].weight) < kinds[i].weight)
            chosen = &kinds[i];
    if (!chosen) ck_abort_msg("no fault has \"%s\" in its name", only);
    return chosen;
}

static struct victim *draw_victim(struct faults *faults, enum server_kind kind) {
    struct victim *chosen = NULL;
    for (uint32_t i = 0, seen = 0; i < faults->count; i++)
        if (faults->victims[i].server->kind == kind && random_below(&faults->random, ++seen) == 0)
            chosen = &faults->victims[i];
    return must(chosen);
}

json_t *faults_run(struct faults *faults, uint32_t count, const char *only) {
    struct cluster *cluster = faults->cluster;
    json_t *counts = json_object();
    for (uint32_t i = 0; i < count; i++) {
        const struct kind *kind = draw_kind(&faults->random, only);
        struct victim *victim = kind->is_for_all ? NULL : draw_victim(faults, kind->victim);
        uint32_t for_ms = random_below(&faults->random, HARM_MAX_MS);
        uint64_t due_ms = gh_now_ms() + GAP_MIN_MS + random_below(&faults->random, GAP_SPREAD_MS);
        AWAIT(cluster, is_mended(faults, victim) && gh_now_ms() >= due_ms);
        for (struct victim *each = faults->victims; each < faults->victims + faults->count; each++)
            if (!victim || each == victim) befall(each, kind, for_ms);
        json_object_set_new(counts, kind->name,
                            json_integer(json_integer_value(json_object_get(counts, kind->name)) + 1));
    }
    AWAIT(cluster, is_mended(faults, NULL));
    for (size_t i = 0; i < faults->count; i++) server_await_ready(faults->victims[i].server);
    return counts;
}
