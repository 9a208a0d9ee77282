/* `gatehold backup` and `restore`. */
#include "tests/support/suite.h"
#include "tests/support/up.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static struct cluster *start(void) {
    struct cluster *cluster = CLUSTER();
    redis_text(cluster, "CONFIG SET repl-diskless-sync-delay 0"); /* Otherwise each snapshot waits 5 s. */
    return cluster;
}

START_TEST(a_backup_of_a_running_cluster_brings_back_that_instant_elsewhere) {
    struct cluster *cluster = start();
    const char *file = TEXT(cluster, "%s/backup", cluster->dir), *dir = TEXT(cluster, "%s/restored", cluster->dir);
    struct player *mira = LOGIN_AT(cluster, 7, 9, .account = "Mira", .create = true);
    struct stat status;
    redis_text(cluster, "SET another:tenant secret");
    assert_contains(GATEHOLD(cluster, "backup", file).out, "Backed up 1 character");
    LOGIN(cluster, .account = "Later", .create = true);
    player_sync(mira);
    ck_assert(stat(file, &status) == 0 && (status.st_mode & ACCESSPERMS) == (S_IRUSR | S_IWUSR));
    ck_assert_int_eq(RUN(cluster, "grep", "-qa", "tenant", file).status, 1);

    assert_done(RUN(cluster, GATEHOLD_PROGRAM, "restore", file, "--dir", dir, "--prefix", "new:"));
    struct up up = UP(cluster, "--dir", dir, "--prefix", "new:");
    const Gh__Welcome *back = LOGIN(cluster, .token = mira->token, .address = up.address)->welcome;
    ck_assert(back->dbid == mira->welcome->dbid && back->x == 7 && back->y == 9);
    LOGIN(cluster, .account = "Mira", .address = up.address);
    ck_assert_int_eq(REFUSAL(cluster, .account = "Later", .address = up.address), GH__CODE__CODE_BAD_CREDENTIALS);
    up_stop(&up);
    assert_contains(RUN(cluster, GATEHOLD_PROGRAM, "backup", file, "--force", "--dir", dir, "--prefix", "new:").out,
                    "1 character");
    cluster_end(cluster);
}
END_TEST

START_TEST(nothing_is_overwritten_unasked_or_by_a_damaged_backup) {
    struct cluster *cluster = start();
    const char *file = TEXT(cluster, "%s/backup", cluster->dir), *cut = TEXT(cluster, "%s/cut", cluster->dir);
    struct stat status;
    LOGIN(cluster, .account = "Mira", .create = true);
    assert_done(GATEHOLD(cluster, "backup", file));
    LOGIN(cluster, .account = "Later", .create = true);
    redis_text(cluster, "SET another:tenant kept");
    assert_refused(GATEHOLD(cluster, "backup", file), "Pass --force");
    assert_refused(GATEHOLD(cluster, "backup", file, "--force", "--prefix", "typo:"), "Check --prefix");
    assert_refused(GATEHOLD(cluster, "restore", file, "--force"), "the cluster is running");
    cluster_stop_servers(cluster);
    assert_refused(GATEHOLD(cluster, "restore", file), "pass --force");
    assert_done(RUN(cluster, "cp", file, cut));
    ck_assert(stat(cut, &status) == 0 && truncate(cut, status.st_size - 20) == 0);
    assert_refused(GATEHOLD(cluster, "restore", cut, "--force"), "not a whole backup");
    redis_text(cluster, "SAVE");
    assert_refused(GATEHOLD(cluster, "restore", TEXT(cluster, "%s/dump.rdb", cluster->dir), "--force"), "not made by");
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:names"), 2);

    redis_text(cluster, "HSET gh:restoring format 1"); /* As after a restore that was interrupted. */
    assert_refused(RUN(cluster, BUILD_DIR "/gatehold-login", "--config", cluster->config),
                   "a restore has not finished");
    assert_done(GATEHOLD(cluster, "restore", file, "--force"));
    ck_assert_str_eq(redis_text(cluster, "HKEYS gh:names"), "mira");
    ck_assert_int_eq(redis_number(cluster, "EXISTS gh:account:later gh:online gh:processes gh:restoring"), 0);
    ck_assert_int_gt(redis_number(cluster, "TTL %s", redis_text(cluster, "KEYS gh:token:*")), 0);
    ck_assert_str_eq(redis_text(cluster, "GET another:tenant"), "kept");
    cluster_end(cluster);
}
END_TEST

static size_t count_files(const char *pattern) {
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) return 0;
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

START_TEST(an_interrupted_backup_leaves_no_copy_behind) {
    struct cluster *cluster = start();
    const char *file = TEXT(cluster, "%s/backup", cluster->dir), *left = TEXT(cluster, "%s*", file);
    redis_text(cluster, "CONFIG SET repl-diskless-sync-delay 600");
    struct command backup = SPAWN(cluster, GATEHOLD_PROGRAM, "backup", file, "--config", cluster->config);
    AWAIT(cluster, *redis_text(cluster, "CLIENT LIST TYPE replica"));
    ck_assert_uint_eq(count_files(left), 1);
    kill(backup.process.pid, SIGKILL);
    command_finish(backup);
    AWAIT(cluster, count_files(left) == 0);
    cluster_end(cluster);
}
END_TEST

SUITE("backup", an_interrupted_backup_leaves_no_copy_behind,
      a_backup_of_a_running_cluster_brings_back_that_instant_elsewhere,
      nothing_is_overwritten_unasked_or_by_a_damaged_backup)
