/* A cluster on several machines: links over TCP under a key, and Redis by URL. */
#include "common/cluster_key.h"
#include "common/link.h"
#include "proto/batch.h"
#include "tests/support/suite.h"
#include "tests/support/up.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>
#include <zmq.h>

#define KEY "5ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe70001"
#define OTHER_KEY "5ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe75ecbe70002"
#define LOGIN_PROGRAM (BUILD_DIR "/gatehold-login")

/* Opens a link as a gateway would, with the server's public key and a secret key of its own. */
static void *dial(void *context, const char *address, const char *secret) {
    struct cluster_key theirs, ours;
    struct problem problem;
    ck_assert(cluster_key_parse(&theirs, KEY, &problem) && cluster_key_parse(&ours, secret, &problem));
    void *socket = zmq_socket(context, ZMQ_DEALER);
    ck_assert(cluster_key_apply(&ours, socket, false));
    zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, theirs.public, sizeof theirs.public);
    zmq_setsockopt(socket, ZMQ_ROUTING_ID, "Ltestlink", strlen("Ltestlink"));
    zmq_setsockopt(socket, ZMQ_LINGER, &(int){0}, sizeof(int));
    ck_assert_int_eq(zmq_connect(socket, address), 0);
    zmq_send(socket, &(struct link_head){.protocol = CLUSTER_PROTOCOL, .sender = 99}, sizeof(struct link_head), 0);
    return socket;
}

static bool hears(void *socket) {
    return zmq_recv(socket, &(char){0}, 1, ZMQ_DONTWAIT) >= 0;
}

START_TEST(only_holders_of_the_key_can_link) {
    struct cluster *cluster = CLUSTER(.settings = {"cluster-key=" KEY});
    player_sync(LOGIN(cluster, .map = "field"));
    const char *address = redis_text(cluster, "HGET gh:process:world-1 address");
    assert_contains(address, "tcp://127.0.0.1:");
    void *context = zmq_ctx_new(), *stranger = dial(context, address, OTHER_KEY);
    AWAIT(cluster, server_logged(&cluster->shards[0], "does not hold the cluster's key"));
    void *holder = dial(context, address, KEY);
    AWAIT(cluster, hears(holder));
    ck_assert(!hears(stranger));
    zmq_close(holder);
    zmq_close(stranger);
    zmq_ctx_term(context);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_server_that_could_not_link_says_so_and_does_not_join) {
    struct cluster *cluster = CLUSTER(.gateways = NONE, .logins = NONE, .settings = {"cluster-key=" KEY});
    const char *file = TEXT(cluster, "%s/key", cluster->dir), *config = cluster->config;
    assert_done(GATEHOLD(cluster, "keygen", file));
    assert_refused(GATEHOLD(cluster, "keygen", file), "it exists");
    assert_refused(RUN(cluster, LOGIN_PROGRAM, "--config", config, "--cluster-key-file", file), "the same cluster-key");
    assert_refused(RUN(cluster, LOGIN_PROGRAM, "--config", config), "the same cluster-key");
    assert_refused(RUN(cluster, LOGIN_PROGRAM, "--config", config, "--cluster-key", "short"), "64 hexadecimal digits");
    assert_refused(RUN(cluster, LOGIN_PROGRAM, "--config", config, "--link-address", "127.0.0.1"), "only with a key");
    redis_text(cluster, "HSET gh:process:world-1 machine elsewhere");
    assert_refused(RUN(cluster, LOGIN_PROGRAM, "--config", config, "--cluster-key", KEY), "is on another machine");
    ck_assert_str_eq(redis_text(cluster, "SMEMBERS gh:processes"), "world-1");
    cluster_end(cluster);
}
END_TEST

static void open_redis_to(struct cluster *cluster, const char *address, unsigned port) {
    redis_text(cluster, "ACL SETUSER game on >hunter2 ~realm:* &realm:* +@all");
    redis_text(cluster, "CONFIG SET bind %s port %u protected-mode no repl-diskless-sync-delay 0", address, port);
}

static void assert_keeps_secrets(struct cluster *cluster, int pid) {
    ck_assert_int_eq(RUN(cluster, "grep", "-qaE", "hunter2|5ecbe7", TEXT(cluster, "/proc/%d/cmdline", pid)).status, 1);
}

START_TEST(two_clusters_share_a_redis_and_show_no_secret) {
    struct cluster *cluster = CLUSTER(.gateways = NONE, .logins = NONE, .shards = NONE);
    unsigned port = free_port();
    const char *urls[2], *dirs[2];
    struct up ups[2];
    open_redis_to(cluster, "127.0.0.1", port);
    for (int i = 0; i < 2; i++) {
        urls[i] = TEXT(cluster, "redis://game:hunter2@localhost:%u/%d", port, i + 1);
        dirs[i] = TEXT(cluster, "%s/%d", cluster->dir, i);
        ups[i] = UP(cluster, "--dir", dirs[i], "--redis", urls[i], "--prefix", "realm:", "--cluster-key", KEY,
                    "--log-level", "debug");
        LOGIN(cluster, .account = "Mira", .create = true, .address = ups[i].address);
        assert_keeps_secrets(cluster, ups[i].command.process.pid);
    }
    assert_done(GATEHOLD(cluster, "scale", "1", "--redis", urls[0], "--prefix", "realm:"));
    assert_contains(
        GATEHOLD(cluster, "backup", TEXT(cluster, "%s/backup", cluster->dir), "--redis", urls[1], "--prefix", "realm:")
            .out,
        "1 character");
    assert_refused(GATEHOLD(cluster, "status", "--redis", TEXT(cluster, "redis://game:wrong@localhost:%u", port)),
                   "WRONGPASS");
    for (int i = 0; i < 2; i++) {
        redis_text(cluster, "SELECT %d", i + 1);
        ck_assert_int_eq(redis_number(cluster, "SCARD realm:processes"), 3 + i);
        assert_keeps_secrets(cluster, (int)redis_number(cluster, "HGET realm:process:login-1 pid"));
        up_stop(&ups[i]);
    }
    ck_assert_int_eq(RUN(cluster, "grep", "-rqaE", "hunter2|5ecbe7", cluster->dir).status, 1);
    cluster_end(cluster);
}
END_TEST

enum host { SWITCH, REDIS_HOST, LOGIN_HOST, SHARD_HOST, OTHER_SHARD_HOST, GATEWAY_HOST, HOSTS };

static void shell_on(struct cluster *cluster, int host, const char *line) {
    ck_assert_int_eq(setns(host, CLONE_NEWNET), 0);
    assert_done(RUN(cluster, "sh", "-ec", TEXT(cluster, "PATH=$PATH:/usr/sbin:/sbin; %s", line)));
}

/* Network namespaces on one bridge, with no way out. They have no names, and go with this process. */
static void make_hosts(struct cluster *cluster, int hosts[HOSTS]) {
    for (int i = 0; i < HOSTS; i++) {
        ck_assert_int_eq(unshare(CLONE_NEWNET), 0);
        hosts[i] = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    }
    shell_on(cluster, hosts[SWITCH], "ip link add switch up type bridge");
    for (int i = SWITCH + 1; i < HOSTS; i++) {
        shell_on(cluster, hosts[SWITCH],
                 TEXT(cluster, "ip link add cable%d up master switch type veth peer name eth0 netns /proc/%d/fd/%d", i,
                      getpid(), hosts[i]));
        shell_on(cluster, hosts[i],
                 TEXT(cluster, "ip address add 10.71.0.%d/24 dev eth0; ip link set eth0 up; ip link set lo up", i));
    }
}

static const char *shard_of(struct player *player) {
    return redis_text(player->cluster, "HGET realm:session:%llu shard",
                      (unsigned long long)player->welcome->session_id);
}

START_TEST(players_of_a_shard_that_is_cut_off_play_on_and_it_rejoins_when_healed) {
    if (unshare(CLONE_NEWNET) != 0) SKIP("this user may not make network namespaces");
    int hosts[HOSTS];
    struct cluster *cluster = NO_SERVERS(.settings = {"cluster-key=" KEY, "prefix=realm:", "lease-ms=3000",
                                                      "redis=redis://game:hunter2@10.71.0.1"});
    make_hosts(cluster, hosts);
    setns(hosts[REDIS_HOST], CLONE_NEWNET);
    server_start(&cluster->redis);
    open_redis_to(cluster, "10.71.0.1", 6379);
    for (int i = LOGIN_HOST; i < HOSTS; i++) {
        setns(hosts[i], CLONE_NEWNET);
        server_start(cluster_add(cluster, i == LOGIN_HOST     ? SERVER_LOGIN
                                          : i == GATEWAY_HOST ? SERVER_GATEWAY
                                                              : SERVER_SHARD));
    }
    struct player *players[] = {LOGIN(cluster, .map = "field", .table = 1), LOGIN(cluster, .map = "field", .table = 2)};
    struct player *cut = players[strcmp(shard_of(players[0]), "world-1") != 0];
    ck_assert_str_eq(shard_of(cut), "world-1");

    shell_on(cluster, hosts[SWITCH], TEXT(cluster, "ip link set cable%d nomaster", SHARD_HOST));
    AWAIT(cluster, cut->welcomes > 1);
    ck_assert_str_eq(shard_of(cut), "world-2");
    player_sync(cut);

    shell_on(cluster, hosts[SWITCH], TEXT(cluster, "ip link set cable%d master switch", SHARD_HOST));
    AWAIT(cluster, strcmp(redis_text(cluster, "HGET realm:process:world-3 state"), "ready") == 0);
    server_stop(&cluster->shards[1]);
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        player_sync(players[i]);
        ck_assert_str_eq(shard_of(players[i]), "world-3");
    }
    cluster_end(cluster);
}
END_TEST

SUITE("machines", only_holders_of_the_key_can_link, a_server_that_could_not_link_says_so_and_does_not_join,
      two_clusters_share_a_redis_and_show_no_secret,
      players_of_a_shard_that_is_cut_off_play_on_and_it_rejoins_when_healed)
