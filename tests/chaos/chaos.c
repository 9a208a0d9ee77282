/* Play bots on the demo while processes are killed, stalled and cut off, and then the audit. With CHAOS_SOAK_S it is a
 * soak instead. docs/failures.md says how to run each. */
#include "tests/chaos/crowd.h"
#include "tests/chaos/faults.h"
#include "tests/support/suite.h"

#include <glob.h>

enum { WAVE_MAX_S = 60 };

static void print_counts(const char *title, json_t *counts) {
    printf("%s: ", title);
    json_dumpf(counts, stdout, JSON_SORT_KEYS | JSON_REAL_PRECISION(6));
    puts("");
    fflush(stdout);
    json_decref(counts);
}

static void print_audit(struct audit_counts counts) {
    printf("audit: clean, for %" PRIu64 " characters, %" PRIu64 " states told, %" PRIu64 " ledger lines, %" PRIu64
           " of them from trades, and %" PRIu64 " unique items\n",
           counts.characters, counts.told, counts.lines, counts.trade_lines, counts.unique_items);
    fflush(stdout);
}

START_TEST(nothing_that_was_told_is_lost_or_doubled_whatever_fails) {
    uint32_t seed = number_from_environment("CHAOS_SEED", 1), bots = number_from_environment("CHAOS_BOTS", 60);
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){
        .gateways = 2, .logins = 2, .shards = 3, .settings = {"lease-ms=1500", "grace-s=4", "world-linger-s=1"}});
    crowd_write_game(cluster);
    struct faults *faults = faults_open(cluster, seed);
    cluster_start_servers(cluster);
    struct crowd crowd = crowd_start(cluster, (struct crowd_options){.bots = bots, .seed = seed, .resumes = true});
    print_counts("faults", faults_run(faults, number_from_environment("CHAOS_FAULTS", 12), getenv("CHAOS_ONLY") ?: ""));
    crowd_await_lines(cluster, bots / 4);
    print_counts("bots", crowd_stop(&crowd));
    struct audit_counts counts = crowd_audit(&crowd, NULL);
    ck_assert_uint_eq(counts.characters, bots);
    ck_assert_uint_gt(counts.told, bots);
    print_audit(counts);
    cluster_stop_servers(cluster);
    faults_close(faults);
    cluster_end(cluster);
}
END_TEST

static size_t descriptors_of(const struct server *server) {
    glob_t found = {0};
    glob(TEXT(server->cluster, "/proc/%d/fd/*", server->process.pid), GLOB_NOSORT, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void print_use(struct server *server) {
    char *status = file_text(TEXT(server->cluster, "/proc/%d/status", server->process.pid));
    printf("  %s %lu KiB %zu fds", server->id, strtoul(strchr(must(strstr(status, "VmRSS")), ':') + 1, NULL, 10),
           descriptors_of(server));
    if (server->kind == SERVER_SHARD)
        printf(" %lld entities", redis_number(server->cluster, "HGET gh:process:%s entities", server->id));
    free(status);
}

static void print_sample(struct cluster *cluster, uint64_t began_ms) {
    printf("%6" PRIu64 " s  %lld online  %lld characters  %lld keys", (gh_now_ms() - began_ms) / 1000,
           redis_number(cluster, "HLEN gh:online"), redis_number(cluster, "HLEN gh:names"),
           redis_number(cluster, "DBSIZE"));
    print_use(&cluster->gateways[0]);
    print_use(&cluster->logins[0]);
    for (int i = 0; i < cluster->shard_count; i++) print_use(&cluster->shards[i]);
    print_use(&cluster->redis);
    puts("");
    fflush(stdout);
}

/* Half of the bots stay throughout, and half are new in each wave. A sample is taken as each wave ends. */
START_TEST(a_soak_leaves_no_descriptor_entity_or_key_behind) {
    uint32_t seconds = number_from_environment("CHAOS_SOAK_S", 1), bots = number_from_environment("CHAOS_BOTS", 40);
    struct cluster *cluster =
        cluster_prepare(&(struct cluster_options){.shards = 2, .settings = {"grace-s=1", "world-linger-s=0"}});
    crowd_write_game(cluster);
    cluster_start_servers(cluster);
    size_t descriptors = descriptors_of(&cluster->gateways[0]);
    uint64_t began_ms = gh_now_ms();
    struct crowd regulars = crowd_start(cluster, (struct crowd_options){.bots = bots / 2});
    for (uint32_t wave = 1; wave == 1 || gh_now_ms() < began_ms + seconds * UINT64_C(1000); wave++) {
        struct crowd visitors = crowd_start(cluster, (struct crowd_options){.bots = bots / 2, .seed = wave});
        for (uint64_t until_ms = gh_now_ms() + MIN(seconds / 10, WAVE_MAX_S) * UINT64_C(1000); gh_now_ms() < until_ms;)
            cluster_pump(cluster);
        print_sample(cluster, began_ms);
        json_decref(crowd_stop(&visitors));
    }
    print_counts("bots", crowd_stop(&regulars));
    print_audit(crowd_audit(&regulars, NULL));
    for (int i = 0; i < cluster->shard_count; i++)
        AWAIT(cluster, redis_number(cluster, "HGET gh:process:%s entities", cluster->shards[i].id) == 0);
    /* Its links to the servers may not all have been open at the start. */
    AWAIT(cluster, descriptors_of(&cluster->gateways[0]) <= descriptors + 2 * (size_t)cluster->shard_count);
    print_sample(cluster, began_ms);
    cluster_end(cluster);
}
END_TEST

int main(void) {
    const TTest *const tests[] = {nothing_that_was_told_is_lost_or_doubled_whatever_fails,
                                  a_soak_leaves_no_descriptor_entity_or_key_behind};
    bool is_soak = getenv("CHAOS_SOAK_S"), is_long = is_soak || getenv("CHAOS_FAULTS");
    if (is_long) setenv("CK_TIMEOUT_MULTIPLIER", "0", true);
    return suite_run("chaos", tests + is_soak, is_long ? 1 : COUNT_OF(tests));
}
