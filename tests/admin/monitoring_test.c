/* Metrics, alert rules, the dashboard and logs. */
#include "proto/buffer.h"
#include "tests/admin/checks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MONITORING SOURCE_DIR "/deploy/admin/monitoring/"

static const char *scrape(const struct port *port) {
    struct cluster *cluster = port->command.cluster;
    return body_of(CURL(cluster, "-H", port->bearer, TEXT(cluster, "%s/metrics", port->url)));
}

/* -1 if there is no such sample. */
static double sample(const char *metrics, const char *series) {
    const char *line = strstr(metrics, series);
    return line ? strtod(line + strlen(series), NULL) : -1;
}

static void assert_promtool_takes(struct cluster *cluster, const char *metrics) {
    const char *file = scratch_write(&cluster->scratch, "metrics", metrics);
    succeeded(RUN(cluster, "sh", "-c", "exec promtool check metrics <\"$0\"", file));
}

/* Every gatehold_ name in a file. */
static void assert_all_served(struct cluster *cluster, const char *path, const char *metrics) {
    char *text = file_text(path);
    assert_contains(text, "gatehold_");
    for (const char *at = text; (at = strstr(at, "gatehold_")); at++) {
        int size = (int)strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        assert_contains(metrics, TEXT(cluster, "\n%.*s", size, at));
    }
    free(text);
}

START_TEST(the_metrics_count_what_happened_and_are_what_the_alerts_and_the_dashboard_read) {
    struct cluster *cluster = CLUSTER(.files = {SHOP_GAME});
    struct port port = PORT(cluster, NULL);
    LOGIN(cluster, .account = "Mira", .create = true);
    DONE(cluster, "grant", "Mira", "gold");
    REFUSAL(cluster, .account = "Mira", .password = "wrong");
    const char *metrics = "";
    AWAIT(cluster,
          (metrics = scrape(&port), sample(metrics, "process=\"gateway-1\",reason=\"refused\"}") == 1 &&
                                        sample(metrics, "refused_total{role=\"login\",process=\"login-1\"}") == 1 &&
                                        sample(metrics, "commit_seconds_sum{role=\"world\",process=\"world-1\"}") > 0));
    assert_promtool_takes(cluster, metrics);
    ck_assert(sample(metrics, "\ngatehold_sessions") == 1);
    ck_assert(sample(metrics, "logins_total{role=\"gateway\",process=\"gateway-1\"}") == 1);
    ck_assert(sample(metrics, "sent_bytes_total{role=\"gateway\",process=\"gateway-1\"}") > 0);
    double ticks = sample(metrics, "tick_seconds_count{role=\"world\",process=\"world-1\"}");
    ck_assert(ticks > 0 &&
              sample(metrics, "tick_seconds_bucket{role=\"world\",process=\"world-1\",le=\"+Inf\"}") == ticks);
    assert_all_served(cluster, MONITORING "alerts.yml", metrics);
    assert_all_served(cluster, MONITORING "dashboard.json", metrics);
    assert_all_served(cluster, SOURCE_DIR "/docs/monitoring.md", metrics);

    server_kill(&cluster->redis);
    metrics = scrape(&port);
    assert_promtool_takes(cluster, metrics);
    ck_assert(sample(metrics, "\ngatehold_redis_up") == 0);
    server_start(&cluster->redis);
    port_close(&port);
    cluster_end(cluster);
}
END_TEST

START_TEST(each_alert_fires_for_its_own_trouble) {
    struct cluster *cluster = NO_SERVERS();
    succeeded(RUN(cluster, "promtool", "check", "config", "--syntax-only", (MONITORING "prometheus.yml")));
    succeeded(RUN(cluster, "promtool", "check", "rules", (MONITORING "alerts.yml")));
    succeeded(RUN(cluster, "promtool", "test", "rules", (SOURCE_DIR "/tests/admin/alerts.yml")));
    cluster_end(cluster);
}
END_TEST

START_TEST(every_query_of_the_dashboard_is_valid) {
    static const char interval[] = "$__rate_interval";
    struct cluster *cluster = NO_SERVERS();
    json_t *dashboard = json_load_file(MONITORING "dashboard.json", 0, NULL), *panel, *target;
    struct buffer rules = {0};
    size_t i, j;
    buffer_printf(&rules, "groups:\n- name: dashboard\n  rules:\n");
    json_array_foreach (json_object_get(dashboard, "panels"), i, panel) {
        json_array_foreach (json_object_get(panel, "targets"), j, target) {
            const char *query = letter_text(target, "expr"), *at = strstr(query, interval);
            if (at) query = TEXT(cluster, "%.*s5m%s", (int)(at - query), query, at + strlen(interval));
            buffer_printf(&rules, "  - {record: panel_%zu_%zu, expr: '%s'}\n", i, j, query);
        }
    }
    ck_assert_uint_gt(i, 0);
    succeeded(
        RUN(cluster, "promtool", "check", "rules", scratch_write(&cluster->scratch, "rules", (char *)rules.data)));
    buffer_free(&rules);
    json_decref(dashboard);
    cluster_end(cluster);
}
END_TEST

static bool logs_session(const struct server *server, uint64_t session) {
    char *log = file_text(server->log), *rest = log;
    bool found = false;
    for (char *line; (line = strsep(&rest, "\n")) && rest;) {
        json_t *entry = parsed(line);
        found |= letter_number(entry, "session") == session && strcmp(letter_text(entry, "process"), server->id) == 0;
        json_decref(entry);
    }
    free(log);
    return found;
}

START_TEST(json_logs_follow_one_session_through_every_process) {
    struct cluster *cluster = CLUSTER(.settings = {"log-format=json", "log-level=debug"});
    LOGIN(cluster);
    uint64_t session = LOGIN(cluster)->welcome->session_id;
    AWAIT(cluster, logs_session(&cluster->gateways[0], session) && logs_session(&cluster->logins[0], session) &&
                       logs_session(&cluster->shards[0], session));
    cluster_end(cluster);
}
END_TEST

/* Makes the server's log a pipe that is full and that nobody reads. */
static int block_log(struct server *server) {
    ck_assert_int_eq(mkfifo(server->log = TEXT(server->cluster, "%s.pipe", server->log), S_IRUSR | S_IWUSR), 0);
    int pipe = open(server->log, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    while (write(pipe, "\n", 1) == 1) {
    }
    return pipe;
}

START_TEST(a_blocked_log_stalls_no_tick) {
    struct cluster *cluster = cluster_prepare(&(struct cluster_options){.settings = {"log-level=debug"}});
    struct server *servers[] = {&cluster->shards[0], &cluster->logins[0], &cluster->gateways[0]};
    int pipes[COUNT_OF(servers)];
    for (size_t i = 0; i < COUNT_OF(servers); i++) pipes[i] = block_log(servers[i]);
    cluster_start_servers(cluster);
    struct player *mira = LOGIN(cluster);
    player_logout(LOGIN(cluster));
    player_await_ticks(mira, 10);
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        ck_assert_int_eq(write(pipes[i], "\n", 1), -1);
        unlink(servers[i]->log);
        close(pipes[i]);
    }
    cluster_end(cluster);
}
END_TEST

SUITE("monitoring", the_metrics_count_what_happened_and_are_what_the_alerts_and_the_dashboard_read,
      each_alert_fires_for_its_own_trouble, every_query_of_the_dashboard_is_valid,
      json_logs_follow_one_session_through_every_process, a_blocked_log_stalls_no_tick)
