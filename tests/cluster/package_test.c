/* What `meson install` and the Debian package put on a machine. */
#include "tests/support/suite.h"
#include "tests/support/up.h"

#include <unistd.h>

static bool has_program(struct cluster *cluster, const char *name) {
    return RUN(cluster, "sh", "-c", "command -v \"$0\"", name).status == 0;
}

/* Returns the prefix. */
static const char *install(struct cluster *cluster) {
    const char *root = TEXT(cluster, "%s/root", cluster->dir);
    assert_done(RUN(cluster, "meson", "install", "-C", BUILD_DIR, "--no-rebuild", "--quiet", "--destdir", root));
    return TEXT(cluster, "%s/..", RUN(cluster, "find", root, "-path", "*/bin/gatehold", "-printf", "%h").out);
}

/* The checkout is hidden from the cluster if this user may mount over it. Either way no path leads from there to it. */
static void assert_runs_the_demo(struct cluster *cluster, const char *prefix) {
    bool can_hide = RUN(cluster, "unshare", "--mount", "mount", "-t", "tmpfs", "none", SOURCE_DIR).status == 0;
    const char *port = TEXT(cluster, "%u", free_port());
    const char *line = TEXT(cluster, "cd \"$1\" && %s PATH=$2/bin:$PATH exec gatehold up --port %s --web-port %u",
                            can_hide ? "mount -t tmpfs none \"$0\" &&" : "", port, free_port());
    const char *const argv[] = {"unshare", "--mount", "sh", "-c", line, SOURCE_DIR, cluster->dir, prefix, NULL};
    struct up up = up_await_ready((struct up){command_start(cluster, can_hide ? argv : argv + 2)});
    player_sync(LOGIN(cluster, .address = TEXT(cluster, "127.0.0.1:%s", port)));
    ck_assert_int_eq(access(TEXT(cluster, "%s/gatehold-data/redis.sock", cluster->dir), F_OK), 0);
    up_stop(&up);
}

START_TEST(an_installed_copy_runs_the_demo_from_any_folder) {
    struct cluster *cluster = NO_SERVERS();
    const char *prefix = install(cluster);
    assert_runs_the_demo(cluster, prefix);
    struct command manual = RUN(cluster, "groff", "-man", "-Tascii", "-P-cbou", "-ww",
                                TEXT(cluster, "%s/share/man/man1/gatehold.1", prefix));
    ck_assert_str_eq(manual.err, "");
    assert_contains(manual.out, "gatehold drain ID");
    assert_contains(manual.out, "--web-port N");
    cluster_end(cluster);
}
END_TEST

START_TEST(the_debian_package_runs_the_demo_and_names_what_it_needs) {
    if (access("/etc/debian_version", F_OK) != 0) SKIP("this is not Debian");
    struct cluster *cluster = NO_SERVERS();
    struct command built = RUN(cluster, SOURCE_DIR "/deploy/package/debian", cluster->dir, BUILD_DIR);
    assert_done(built);
    const char *file = TEXT(cluster, "%.*s", (int)strcspn(built.out, "\n"), built.out),
               *root = TEXT(cluster, "%s/root", cluster->dir);
    const char *needs = RUN(cluster, "dpkg-deb", "--field", file, "Depends").out;
    assert_contains(needs, "libzmq5");
    assert_contains(needs, "redis-server");
    assert_done(RUN(cluster, "dpkg-deb", "--extract", file, root));
    assert_done(
        RUN(cluster, GATEHOLD_PROGRAM, "keygen", "--config", TEXT(cluster, "%s/etc/gatehold/gatehold.ini", root)));
    assert_runs_the_demo(cluster, TEXT(cluster, "%s/usr", root));
    cluster_end(cluster);
}
END_TEST

/* It looks for programs only where they are really installed, so the units are first told the prefix, $0. */
static const char VERIFY_UNITS[] = "cd \"$0/lib/systemd/system\"\n"
                                   "sed -i \"/^Exec/s|=gatehold\\([ -]\\)|=$(realpath \"$0\")/bin/gatehold\\1|\" *\n"
                                   "systemd-analyze verify --man=no --recursive-errors=no ./*.service";

START_TEST(systemd_finds_no_fault_in_the_units) {
    struct cluster *cluster = NO_SERVERS();
    bool can_verify = has_program(cluster, "systemd-analyze");
    if (can_verify) {
        struct command verified = RUN(cluster, "sh", "-ec", VERIFY_UNITS, install(cluster));
        assert_done(verified);
        ck_assert_msg(!strstr(verified.err, "gatehold"), "%s", verified.err);
    }
    cluster_end(cluster);
    if (!can_verify) SKIP("there is no systemd here");
}
END_TEST

SUITE("package", an_installed_copy_runs_the_demo_from_any_folder,
      the_debian_package_runs_the_demo_and_names_what_it_needs, systemd_finds_no_fault_in_the_units)
