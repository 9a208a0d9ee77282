/* `gatehold up`: starting, replacing what dies, stopping, and saying why it cannot. */
#include "tests/support/suite.h"
#include "tests/support/up.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const ROLES[] = {"world", "login", "gateway", "redis"};

static void kill_role(struct cluster *cluster, const char *role, int number) {
    int pid = ready_pid(cluster, role);
    ck_assert_int_gt(pid, 1);
    kill(pid, number);
    AWAIT(cluster, process_is_gone(pid));
    AWAIT(cluster, ready_pid(cluster, role) != pid);
}

static void assert_never_ready(struct up up, const char *part) {
    struct command ended = command_finish(up.command);
    assert_refused(ended, part);
    ck_assert_msg(!strstr(ended.out, "ready") && !strstr(ended.err, "ready"), "%s%s", ended.out, ended.err);
}

START_TEST(a_stop_saves_everyone_and_leaves_no_process_or_session) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "1", "--position-save-s", "3600");
    int pids[COUNT_OF(ROLES)];
    for (size_t i = 0; i < COUNT_OF(ROLES); i++) {
        pids[i] = ready_pid(cluster, ROLES[i]);
        ck_assert_int_ne(getpgid(pids[i]), getpgid(up.command.process.pid)); /* Out of Ctrl-C's reach. */
    }
    struct player *mira = LOGIN(cluster, .account = "Mira", .create = true, .address = up.address);
    uint32_t x = player_self(mira)->x ^ 1, y = player_self(mira)->y ^ 1;
    player_walk(mira, x, y);
    up_stop(&up);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++) ck_assert(process_is_gone(pids[i]));
    ck_assert(file_has(TEXT(cluster, "%s/logs/world.log", cluster->dir), "joined the cluster"));
    ck_assert_ptr_null(strstr(up.command.err, "joined the cluster"));

    server_start(&cluster->redis);
    const char *keys = redis_text(cluster, "KEYS *");
    ck_assert_msg(!strstr(keys, "session") && !strstr(keys, "process") && !strstr(keys, "world") &&
                      !strstr(keys, "online"),
                  "%s", keys);
    ck_assert_str_eq(redis_text(cluster, "HMGET gh:character:1 x y"), TEXT(cluster, "%u\n%u", x, y));
    cluster_end(cluster);
}
END_TEST

START_TEST(killing_up_leaves_no_process_and_the_next_run_clears_what_it_left) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "1");
    int pids[COUNT_OF(ROLES)];
    LOGIN(cluster, .account = "Mira", .create = true, .address = up.address);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++) pids[i] = ready_pid(cluster, ROLES[i]);
    kill(up.command.process.pid, SIGKILL);
    command_finish(up.command);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++) AWAIT(cluster, process_is_gone(pids[i]));

    up = UP(cluster, "--shards", "1");
    ck_assert_int_eq(redis_number(cluster, "SCARD gh:processes"), 3);
    ck_assert_str_eq(redis_text(cluster, "KEYS gh:session:*"), "");
    LOGIN(cluster, .account = "Mira", .address = up.address);
    up_stop(&up);
    cluster_end(cluster);
}
END_TEST

START_TEST(whatever_dies_is_replaced_without_waiting_for_a_lease) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "1", "--lease-ms", "600000");
    struct player *mira = LOGIN(cluster, .address = up.address, .resume = true);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++) {
        unsigned welcomes = mira->welcomes;
        kill_role(cluster, ROLES[i], SIGKILL);
        AWAIT(cluster, ready_count(cluster, ROLES[i]) == 1);
        if (i == 0 || i == 2) AWAIT(cluster, mira->welcomes > welcomes);
        player_sync(mira);
    }
    kill_role(cluster, "login", SIGTERM);
    LOGIN(cluster, .address = up.address);
    up_stop(&up);
    assert_contains(up.command.err, "world-1 was ended by SIGKILL; starting another");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_stop_that_could_not_save_exits_non_zero) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "1", "--stop-timeout-s", "1");
    LOGIN(cluster, .address = up.address);
    int redis = ready_pid(cluster, "redis"), shard = ready_pid(cluster, "world");
    ck_assert_int_gt(redis, 1);
    kill(redis, SIGSTOP);
    kill(up.command.process.pid, SIGTERM);
    AWAIT(cluster, process_is_gone(shard));
    kill(redis, SIGCONT);
    assert_refused(command_finish(up.command), "may not have saved everything");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_folder_or_a_port_in_use_is_refused_and_the_first_cluster_goes_on) {
    struct cluster *cluster = NO_SERVERS();
    struct up up = UP(cluster, "--shards", "1");
    const char *other = TEXT(cluster, "%s/other", cluster->dir);
    assert_never_ready(UP_SPAWN(cluster, GATEHOLD_PROGRAM, "--shards", "1"), "is in use by another gatehold");
    assert_never_ready(UP_SPAWN(cluster, GATEHOLD_PROGRAM, "--dir", other, "--port", up.port),
                       "choose another with --port");

    struct sockaddr_in taken = {AF_INET, htons(free_port()), {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(listener, (struct sockaddr *)&taken, sizeof taken) == 0 && listen(listener, 1) == 0);
    assert_never_ready(
        UP_SPAWN(cluster, GATEHOLD_PROGRAM, "--dir", other, "--web-port", TEXT(cluster, "%u", ntohs(taken.sin_port))),
        "choose another with --web-port");
    close(listener);
    LOGIN(cluster, .address = up.address);
    up_stop(&up);
    cluster_end(cluster);
}
END_TEST

START_TEST(a_child_that_cannot_start_ends_up_with_its_message) {
    struct cluster *cluster = NO_SERVERS(.files = {{"maps/broken.tmx", "<map"}});
    assert_never_ready(UP_SPAWN(cluster, GATEHOLD_PROGRAM, "--shards", "2"), "broken.tmx");
    assert_never_ready(UP_SPAWN(cluster, GATEHOLD_PROGRAM, "--shrads", "2"), "the nearest is \"shards\"");
    scratch_write(&cluster->scratch, "appendonlydir/appendonly.aof.manifest", "nonsense\n");
    assert_never_ready(UP_SPAWN(cluster, GATEHOLD_PROGRAM, "--shards", "1"), "manifest");
    cluster_end(cluster);
}
END_TEST

START_TEST(a_long_and_odd_folder_works_and_is_private) {
    struct cluster *cluster = NO_SERVERS();
    const char *dir = TEXT(cluster, "%s/%0150d/it's a \"földer\" %%s #1;\xff", cluster->dir, 0);
    struct up up = UP(cluster, "--dir", dir);
    struct stat status;
    LOGIN(cluster, .address = up.address);
    ck_assert_int_eq(json_integer_value(json_object_get(
                         printed_json(RUN(cluster, GATEHOLD_PROGRAM, "status", "--json", "--dir", dir)), "sessions")),
                     1);
    assert_done(RUN(cluster, GATEHOLD_PROGRAM, "backup", TEXT(cluster, "%s/copy", dir), "--dir", dir));
    ck_assert(stat(dir, &status) == 0 && (status.st_mode & ACCESSPERMS) == S_IRWXU);
    up_stop(&up);
    cluster_end(cluster);
}
END_TEST

SUITE("up", a_stop_saves_everyone_and_leaves_no_process_or_session,
      killing_up_leaves_no_process_and_the_next_run_clears_what_it_left,
      whatever_dies_is_replaced_without_waiting_for_a_lease, a_stop_that_could_not_save_exits_non_zero,
      a_folder_or_a_port_in_use_is_refused_and_the_first_cluster_goes_on,
      a_child_that_cannot_start_ends_up_with_its_message, a_long_and_odd_folder_works_and_is_private)
