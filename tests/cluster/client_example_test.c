/* The client library as a game's developer gets it. */
#include "tests/support/player.h"
#include "tests/support/suite.h"

START_TEST(the_example_builds_outside_the_checkout_and_plays) {
    struct cluster *cluster = CLUSTER(.maps = {{"yard", 5, 5}});
    ck_assert_int_eq(RUN(cluster, (SOURCE_DIR "/tests/cluster/build-example"), BUILD_DIR, cluster->dir).status, 0);
    LOGIN(cluster, .account = "Mira", .create = true);
    struct command example = RUN(cluster, TEXT(cluster, "%s/example", cluster->dir),
                                 TEXT(cluster, "127.0.0.1:%u", cluster->gateways[0].port));
    ck_assert_int_eq(example.status, 0);
    assert_contains(example.out, "Mira is here");
    ck_assert_str_eq(redis_text(cluster, "HMGET gh:character:2 x y"), "3\n4");
    ck_assert_int_eq(redis_number(cluster, "HLEN gh:online"), 1);
    cluster_end(cluster);
}
END_TEST

START_TEST(the_manual_shows_that_example) {
    char *manual = file_text(SOURCE_DIR "/docs/clients.md"), *example = file_text(SOURCE_DIR "/proto/client/example.c");
    ck_assert(*example && strstr(manual, example));
    free(manual);
    free(example);
}
END_TEST

SUITE("client example", the_example_builds_outside_the_checkout_and_plays, the_manual_shows_that_example)
