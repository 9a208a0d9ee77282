#include "deploy/bots/trial.h"

#include "deploy/bots/probes.h"

#include <inttypes.h>
#include <math.h>

static const uint64_t SECOND_US = 1000000, VIEW_CHECK_US = 200000, LOGOUT_US = 5000000;

struct sample {
    uint64_t at_us;
    double own_cpu_s, server_cpu_s; /* NAN if a watched process has gone. */
    struct swarm_counts counts;
};

static double seconds_on(clockid_t clock) {
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? (double)time.tv_sec + (double)time.tv_nsec / 1e9 : NAN;
}

static struct sample take_sample(const struct trial *trial, const struct swarm *swarm) {
    struct sample sample = {swarm->now_us, seconds_on(CLOCK_PROCESS_CPUTIME_ID), .counts = swarm->counts};
    for (size_t i = 0; i < trial->watched_count; i++) sample.server_cpu_s += seconds_on(trial->watched[i]);
    return sample;
}

static void put_count(json_t *report, const char *name, uint64_t count) {
    json_object_set_new(report, name, json_integer((json_int_t)count));
}

static void put_real(json_t *report, const char *name, double value) {
    json_object_set_new(report, name, isfinite(value) ? json_real(round(value * 1e4) / 1e4) : json_null());
}

static void run_for(const struct trial *trial, struct swarm *swarm, uint64_t duration_us) {
    uint64_t until_us = swarm->now_us + duration_us;
    while (swarm->now_us < until_us && !*trial->interrupted && swarm->ended < swarm->count) swarm_step(swarm);
}

/* Goes on for as long as somebody gets in now and then. */
static void log_in(const struct trial *trial, struct swarm *swarm, json_t *report) {
    uint64_t began_us = swarm->now_us, progress_us = began_us;
    while (swarm->arrived < swarm->count && !*trial->interrupted &&
           swarm->now_us - progress_us < trial->patience_s * SECOND_US) {
        uint32_t before = swarm->arrived;
        swarm_step(swarm);
        if (swarm->arrived != before) progress_us = swarm->now_us;
    }
    put_count(report, "logged_in", swarm->welcomed);
    put_real(report, "login_s", (double)(swarm->now_us - began_us) / 1e6);
}

static void measure(const struct trial *trial, struct swarm *swarm, json_t *report) {
    swarm_begin_turns(swarm);
    run_for(trial, swarm, trial->warmup_s * SECOND_US);
    struct sample first = take_sample(trial, swarm);
    swarm->timed_from_us = first.at_us;
    swarm->timed_until_us = UINT64_MAX;
    run_for(trial, swarm, trial->seconds * SECOND_US);
    struct sample last = take_sample(trial, swarm);
    swarm->timed_until_us = last.at_us;
    swarm->acting = false;

    double seconds = (double)(last.at_us - first.at_us) / 1e6;
    put_real(report, "seconds", seconds);
    put_real(report, "requests_per_s", (double)(last.counts.requests - first.counts.requests) / seconds);
    put_real(report, "ticks_per_player_per_s",
             (double)(last.counts.ticks - first.counts.ticks) / seconds / swarm->count);
    if (trial->watched_count) put_real(report, "server_cores", (last.server_cpu_s - first.server_cpu_s) / seconds);
    put_real(report, "bot_cores", (last.own_cpu_s - first.own_cpu_s) / seconds);
    put_count(report, "missed_turns", last.counts.missed_turns - first.counts.missed_turns);
}

/* Returns how many errors the probes' views still have. */
static uint64_t settle(const struct trial *trial, struct swarm *swarm) {
    uint64_t until_us = swarm->now_us + trial->patience_s * SECOND_US, errors = 0;
    while (swarm_unanswered(swarm) && swarm->now_us < until_us) swarm_step(swarm);
    while (swarm->workload->checks_views && (errors = probes_count_errors(swarm)) && swarm->now_us < until_us)
        for (uint64_t next_us = swarm->now_us + VIEW_CHECK_US; swarm->now_us < next_us;) swarm_step(swarm);
    return errors;
}

static bool judge(struct swarm *swarm, uint64_t view_errors, json_t *report, struct problem *problem) {
    static const struct {
        const char *name;
        uint32_t per_1000;
    } percentiles[] = {{"p50_ms", 500}, {"p90_ms", 900}, {"p99_ms", 990}, {"max_ms", 1000}};
    for (size_t i = 0; i < COUNT_OF(percentiles) && swarm->latency->count; i++)
        put_real(report, percentiles[i].name,
                 (double)latency_percentile_us(swarm->latency, percentiles[i].per_1000) / 1e3);
    const struct swarm_counts *counts = &swarm->counts;
    put_count(report, "requests", counts->requests);
    put_count(report, "refused", counts->refusals);
    put_count(report, "unanswered", swarm_unanswered(swarm));
    put_count(report, "lost_answers", counts->lost_answers);
    put_count(report, "disconnects", counts->disconnects);
    if (swarm->workload->checks_views) put_count(report, "view_errors", view_errors);

    const char *cause = *swarm->first_failure.text ? swarm->first_failure.text : "no answer came";
    if (swarm->workload->finish && !swarm->workload->finish(swarm, report, problem)) return false;
    if (swarm->welcomed < swarm->count)
        return fail(problem, "%u of %u bots did not get in: %s", swarm->count - swarm->welcomed, swarm->count, cause);
    uint32_t lost = swarm->resumes ? swarm->ended : (uint32_t)counts->disconnects;
    if (lost) return fail(problem, "%u bots lost their connection: %s", lost, cause);
    if (swarm_unanswered(swarm)) return fail(problem, "%" PRIu64 " requests got no answer", swarm_unanswered(swarm));
    return !view_errors || fail(problem, "the probes' views have %" PRIu64 " errors", view_errors);
}

static bool is_anybody_playing(const struct swarm *swarm) {
    for (uint32_t i = swarm->started; i-- > 0;)
        if (bot_is_playing(&swarm->bots[i])) return true;
    return false;
}

bool trial_run(const struct trial *trial, struct swarm *swarm, json_t *report, struct problem *problem) {
    swarm_open(swarm);
    json_object_set_new(report, "workload", json_string(swarm->workload->name));
    put_count(report, "players", swarm->count);
    log_in(trial, swarm, report);
    if (swarm->welcomed == swarm->count) measure(trial, swarm, report);
    bool passed = judge(swarm, settle(trial, swarm), report, problem);
    json_object_set_new(report, "ok", json_boolean(passed));
    swarm_log_out(swarm);
    for (uint64_t until_us = swarm->now_us + LOGOUT_US; is_anybody_playing(swarm) && swarm->now_us < until_us;)
        swarm_step(swarm);
    swarm_close(swarm);
    return passed;
}
