/* An operator's tools where they are easily caught out: a large game, another's folder, a restore half done. */
#include "tests/admin/checks.h"

#include <unistd.h>

enum { NOBODY = 65534 };

START_TEST(play_bots_learn_a_skill_from_the_last_part_of_a_large_catalogue) {
    static const char script[] = "for i = 1, 3000 do game.item('item' .. i, { text = ('x'):rep(50) }) end\n"
                                 "game.skill('zap', { damage = 50, range = 20 })\n"
                                 "game.monster('rat', { experience = 1 })\n"
                                 "game.on('open', function(world) world:spawn('rat', 16, 16) end)\n";
    struct cluster *cluster = CLUSTER(.files = {{"game.lua", script}});
    struct command bots = SPAWN(cluster, GATEHOLD_PROGRAM, "bots", "--workload", "play", "--players", "5", "--seconds",
                                "3600", "--dir", cluster->dir);
    AWAIT(cluster, strstr(redis_text(cluster, "XRANGE gh:ledger - +"), "kill"));
    kill(bots.process.pid, SIGINT);
    succeeded(command_finish(bots));
    cluster_end(cluster);
}
END_TEST

/* A cluster with one character, and its backup in `file`. */
static struct cluster *backed_up(const char **file) {
    struct cluster *cluster = CLUSTER();
    redis_text(cluster, "CONFIG SET repl-diskless-sync-delay 0"); /* Otherwise each snapshot waits 5 s. */
    LOGIN(cluster, .account = "Mira", .create = true);
    DONE(cluster, "backup", *file = TEXT(cluster, "%s/backup", cluster->dir));
    return cluster;
}

START_TEST(a_restore_that_was_interrupted_replaces_no_backup) {
    const char *file;
    struct cluster *cluster = backed_up(&file);
    cluster_stop_servers(cluster);
    redis_text(cluster, "HSET gh:restoring format 1");
    redis_text(cluster, "DEL gh:names");
    assert_contains(FAILED(cluster, "backup", file, "--force"), "a restore has not finished");
    assert_contains(DONE(cluster, "restore", file, "--force"), "Restored 1 character");
    cluster_end(cluster);
}
END_TEST

START_TEST(what_root_restores_belongs_to_the_owner_of_the_folder) {
    if (geteuid() != 0) SKIP("this user is not root");
    const char *file;
    struct cluster *cluster = backed_up(&file);
    const char *realm = TEXT(cluster, "%s/realm", cluster->dir), *owner = TEXT(cluster, "%d", NOBODY);
    succeeded(RUN(cluster, "install", "-d", "-o", owner, realm));
    assert_contains(succeeded(RUN(cluster, GATEHOLD_PROGRAM, "restore", file, "--dir", realm)), "1 character");
    assert_contains(succeeded(RUN(cluster, GATEHOLD_PROGRAM, "backup", file, "--force", "--dir", realm)),
                    "1 character");
    ck_assert_str_eq(succeeded(RUN(cluster, "find", realm, "-not", "-uid", owner)), "");
    cluster_end(cluster);
}
END_TEST

SUITE("operations", play_bots_learn_a_skill_from_the_last_part_of_a_large_catalogue,
      a_restore_that_was_interrupted_replaces_no_backup, what_root_restores_belongs_to_the_owner_of_the_folder)
