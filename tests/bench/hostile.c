/* Honest players' latency and the servers' memory, beside clients of every bad kind, which come back whenever they are
 * dropped. BENCH_SECONDS (120) and BENCH_PERCENT (100, of 2,000 honest and 1,000 hostile clients) change its size. */
#include "tests/bench/rig.h"
#include "tests/support/raw.h"

#include <errno.h>
#include <jansson.h>
#include <netinet/in.h>
#include <unistd.h>

enum { HONEST = 2000, HOSTILE = 1000, ROUND_MS = 50, SAMPLES = 12, TOWN_SIDE = 304, MAZE_SIDE = 1024, BURST = 32 };

enum kind { NEVER_READS, NEVER_LOGS_IN, DRIPS, DRIPS_HTTP, VANISHES, FLOODS, CHATS, SEEKS_PATHS, KIND_COUNT };

struct hostile {
    enum kind kind;
    int fd;
    uint32_t seq, rounds;
    struct buffer out;
};

/* One corridor that winds through the whole map. */
static char *draw_maze(void) {
    struct buffer rows = {0};
    for (int y = 0; y < MAZE_SIDE; y++) {
        char *row = memset(buffer_extend(&rows, MAZE_SIDE + 1), y % 2 ? '#' : '.', MAZE_SIDE);
        row[y % 4 == 1 ? 0 : MAZE_SIDE - 1] = '.';
        row[MAZE_SIDE] = '\n';
    }
    buffer_append(&rows, "", 1);
    return (char *)rows.data;
}

static void ask(struct hostile *hostile, const ProtobufCMessage *request) {
    frame_append_message(&hostile->out, gh_message_id(request->descriptor), ++hostile->seq, request);
}

static void arrive(struct hostile *hostile, const struct server *gateway) {
    enum kind kind = hostile->kind;
    const struct sockaddr_in address = {
        AF_INET, htons(kind == DRIPS_HTTP ? gateway->web_port : gateway->port), {htonl(INADDR_LOOPBACK)}};
    buffer_free(&hostile->out);
    *hostile = (struct hostile){kind, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    ck_assert_int_eq(connect(hostile->fd, (const struct sockaddr *)&address, sizeof address), 0);
    if (kind == DRIPS)
        memset(frame_append(&hostile->out, GH__ID__ID_LOGIN, 1, LOGIN_MAX), 0, LOGIN_MAX);
    else if (kind == DRIPS_HTTP)
        buffer_printf(&hostile->out, "GET /%04000d", 0);
    else if (kind != NEVER_LOGS_IN)
        ask(hostile, MESSAGE(Gh__Login, gh__login, .version = PROTOCOL_VERSION, .guest = true,
                             .map = bytes_of(kind == SEEKS_PATHS ? "maze" : "town")));
}

static void think(struct hostile *hostile) {
    static uint8_t echo[128];
    for (int i = 0; i < BURST; i++) {
        if (hostile->kind == NEVER_READS || hostile->kind == FLOODS)
            ask(hostile, MESSAGE(Gh__Ping, gh__ping, .echo = {sizeof echo, echo}));
        if (hostile->kind == CHATS) ask(hostile, MESSAGE(Gh__Say, gh__say, .text = bytes_of("Cheap gold, all day!")));
        if (hostile->kind == SEEKS_PATHS) ask(hostile, MESSAGE(Gh__Move, gh__move, .y = i % 2 ? 0 : MAZE_SIDE - 2));
    }
}

/* False once the server has dropped it. */
static bool act(struct hostile *hostile) {
    bool drips = hostile->kind == DRIPS || hostile->kind == DRIPS_HTTP;
    if (!hostile->out.size) think(hostile);
    if (hostile->out.size && (!drips || hostile->rounds++ % 4 == 0)) {
        ssize_t sent = send(hostile->fd, hostile->out.data, drips ? 1 : hostile->out.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) return false;
        if (sent > 0) buffer_consume(&hostile->out, (size_t)sent);
    }
    /* Those that have vanished read too, but only to learn when to come back. */
    ssize_t size = hostile->kind == NEVER_READS ? 1 : recv(hostile->fd, NULL, 1 << 20, MSG_DONTWAIT | MSG_TRUNC);
    return size > 0 || (size < 0 && errno == EAGAIN);
}

static void print_sample(struct cluster *cluster, uint64_t elapsed_ms, unsigned drops) {
    printf("%7.0f %8lld %8u", (double)elapsed_ms / 1000,
           redis_number(cluster, "HGET gh:process:%s connections", cluster->gateways[0].id), drops);
    const struct server *const servers[] = {&cluster->gateways[0], &cluster->logins[0], &cluster->shards[0],
                                            &cluster->redis};
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        printf(" %8.1f", (double)child_memory_kib(&servers[i]->process, "VmRSS") / 1024);
    putchar('\n');
    fflush(stdout);
}

START_TEST(honest_players_beside_hostile_clients) {
    unsigned seconds = knob("BENCH_SECONDS", 120), count = scaled(HOSTILE), honest = scaled(HONEST), drops = 0;
    char *maze = draw_maze();
    struct cluster *cluster = CLUSTER(.maps = {{"town", TOWN_SIDE, TOWN_SIDE}, {"maze", .rows = maze}});
    const struct server *gateway = &cluster->gateways[0];
    struct hostile *hostiles = NEW_ARRAY(struct hostile, count);
    for (unsigned i = 0; i < count; i++) {
        hostiles[i].kind = i % KIND_COUNT;
        arrive(&hostiles[i], gateway);
    }
    struct command bots = SPAWN(cluster, GATEHOLD_PROGRAM, "bots", "--json", "--workload", "town", "--probes", "0",
                                "--port", TEXT(cluster, "%u", gateway->port), "--players", TEXT(cluster, "%u", honest),
                                "--seconds", TEXT(cluster, "%u", seconds));
    printf("%u honest players and %u hostile clients of %d kinds. Memory is resident, in MiB.\n"
           "seconds  sockets  dropped  gateway    login    shard    redis\n",
           honest, count, KIND_COUNT);
    for (uint64_t began_ms = gh_now_ms(), sample_ms = began_ms; !child_has_ended(&bots.process);) {
        uint64_t now_ms = gh_now_ms();
        for (unsigned i = 0; i < count; i++) {
            if (act(&hostiles[i])) continue;
            drops++;
            close(hostiles[i].fd);
            arrive(&hostiles[i], gateway);
        }
        if (now_ms >= sample_ms) {
            print_sample(cluster, now_ms - began_ms, drops);
            sample_ms += seconds * UINT64_C(1000) / SAMPLES;
        }
        while (gh_now_ms() < now_ms + ROUND_MS) cluster_pump(cluster);
    }
    bots = command_finish(bots);
    ck_assert_msg(bots.status == 0, "the honest players came to harm: %s%s", bots.err, bots.out);
    json_t *report = json_loads(bots.out, 0, NULL);
    figure(json_number_value(json_object_get(report, "p99_ms")), "ms", NO_TARGET,
           "%u players beside %u hostile clients: p99", honest, count);
    json_decref(report);
    for (unsigned i = 0; i < count; i++) {
        close(hostiles[i].fd);
        buffer_free(&hostiles[i].out);
    }
    free(hostiles);
    free(maze);
    cluster_end(cluster);
}
END_TEST

SUITE("hostile", honest_players_beside_hostile_clients)
