#include "deploy/bots/swarm.h"

#include "proto/frame.h"

#include <sys/epoll.h>
#include <unistd.h>
#include <uv.h>

enum { READY_MAX = 256, SWEEP_US = 50000, IDLE_WAIT_MS = 5 };

struct wait {
    uint64_t request, sent_us;
    struct spot to;
    bool is_move;
};

static uint64_t note_sent(struct bot *bot, struct wait wait) {
    if (!wait.request) return 0;
    wait.sent_us = bot->swarm->now_us;
    buffer_append(&bot->waits, &wait, sizeof wait);
    bot->swarm->counts.requests++;
    return wait.request;
}

uint64_t bot_send(struct bot *bot, const ProtobufCMessage *request) {
    return note_sent(bot, (struct wait){gh_client_send(bot->client, request)});
}

uint64_t bot_move(struct bot *bot, struct spot to) {
    uint64_t request =
        note_sent(bot, (struct wait){gh_client_move(bot->client, to.x, to.y), .to = to, .is_move = true});
    if (request) bot->aim = to;
    return request;
}

static bool ends_wait(const struct gh_event *event, const struct wait *wait) {
    return event->kind == GH_TICK ? wait->is_move && wait->request <= event->request : wait->request == event->request;
}

static void end_wait(struct bot *bot, const struct gh_event *event, const struct wait *wait) {
    struct swarm *swarm = bot->swarm;
    if (event->kind != GH_TICK && event->kind != GH_REPLY) {
        swarm->counts.lost_answers++;
        return;
    }
    swarm->counts.answers++;
    swarm->counts.refusals += event->id == GH__ID__ID_ERROR && event->code != GH__CODE__CODE_LOGGED_OUT;
    if (wait->is_move && event->kind == GH_TICK) bot->goal = wait->to;
    if (wait->is_move && event->kind == GH_REPLY) bot->aim = bot->goal;
    if (wait->sent_us >= swarm->timed_from_us && wait->sent_us < swarm->timed_until_us)
        latency_add(swarm->latency, swarm->now_us - wait->sent_us);
}

static void end_waits(struct bot *bot, const struct gh_event *event) {
    struct wait *waits = (struct wait *)bot->waits.data;
    size_t kept = 0;
    for (size_t i = 0; i < bot->waits.size / sizeof *waits; i++) {
        if (ends_wait(event, &waits[i]))
            end_wait(bot, event, &waits[i]);
        else
            waits[kept++] = waits[i];
    }
    bot->waits.size = kept * sizeof *waits;
}

static void give_up_waits(struct bot *bot) {
    bot->swarm->counts.lost_answers += bot->waits.size / sizeof(struct wait);
    bot->waits.size = 0;
}

static void on_welcome(struct bot *bot, const Gh__Welcome *welcome) {
    bot->aim = bot->goal = (struct spot){welcome->x, welcome->y};
    bot->swarm->arrived += !bot->has_played;
    bot->swarm->welcomed += !bot->has_played;
    bot->has_played = true;
}

static void on_connection_over(struct bot *bot, const struct gh_event *event) {
    struct swarm *swarm = bot->swarm;
    give_up_waits(bot);
    swarm->ended += event->kind == GH_ENDED && !bot->is_relogging;
    swarm->arrived += event->kind == GH_ENDED && !bot->has_played;
    if (swarm->leaving || event->code == GH__CODE__CODE_LOGGED_OUT) return;
    swarm->counts.disconnects += bot->has_played;
    const char *hint = event->code == GH__CODE__CODE_NO_SUCH_MAP ? " Name one with --map, or use --workload play." : "";
    if (!*swarm->first_failure.text) fail(&swarm->first_failure, "%s%s", event->reason, hint);
}

static void on_event(void *context, const struct gh_event *event) {
    struct bot *bot = context;
    struct swarm *swarm = bot->swarm;
    swarm->counts.ticks += event->kind == GH_TICK;
    if (event->request) end_waits(bot, event);
    if (event->kind == GH_WELCOME) on_welcome(bot, gh_client_welcome(bot->client));
    if (event->kind == GH_DISCONNECTED || event->kind == GH_ENDED) on_connection_over(bot, event);
    if (swarm->workload->on_event && !swarm->leaving) swarm->workload->on_event(bot, event);
}

/* Linux gives POLLIN and POLLOUT the values of their EPOLL namesakes. */
static void on_watch(void *context, int fd, int before, int events) {
    const struct bot *bot = context;
    struct epoll_event interest = {(uint32_t)events, {context}};
    if (events) epoll_ctl(bot->swarm->epoll, before ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, &interest);
}

void bot_log_in(struct bot *bot, const Gh__Login *login) {
    struct swarm *swarm = bot->swarm;
    struct gh_client *old = bot->client; /* The login may point into it. */
    bot->client =
        gh_client_new(&(struct gh_client_options){.gateways = swarm->gateways,
                                                  .login = login,
                                                  .ticks = bot->is_probe ? GH_KEEP_VIEW : swarm->workload->ticks,
                                                  .no_resume = !swarm->resumes,
                                                  .seed = random_next(&swarm->random),
                                                  .context = bot,
                                                  .on_event = on_event,
                                                  .on_watch = on_watch});
    swarm->ended -= old && gh_client_state(old) == GH_STATE_ENDED && !bot->is_relogging;
    bot->is_relogging = false;
    gh_client_free(old);
    give_up_waits(bot);
    gh_client_poll(bot->client, swarm->now_us / 1000);
}

void swarm_open(struct swarm *swarm) {
    swarm->bots = NEW_ARRAY(struct bot, swarm->count);
    swarm->latency = NEW(struct latency);
    swarm->epoll = epoll_create1(EPOLL_CLOEXEC);
    swarm->now_us = uv_hrtime() / 1000;
    size_t state_size = swarm->workload->state_size;
    for (uint32_t i = 0; i < swarm->count; i++)
        swarm->bots[i] = (struct bot){swarm, .is_probe = i < swarm->probes,
                                      .state = state_size ? NEW_ARRAY(char, state_size) : NULL};
}

void swarm_close(struct swarm *swarm) {
    for (struct bot *bot = swarm->bots; bot < swarm->bots + swarm->count; bot++) {
        gh_client_free(bot->client);
        buffer_free(&bot->waits);
        free(bot->state);
    }
    close(swarm->epoll);
    free(swarm->bots);
    free(swarm->latency);
}

void swarm_begin_turns(struct swarm *swarm) {
    swarm->acting = true;
    swarm->turns_began_us = swarm->now_us;
    swarm->next_turn = 0;
}

/* Turns that are more than a period overdue are skipped and counted, rather than taken in a burst. */
static void give_turns(struct swarm *swarm) {
    uint64_t due =
        (swarm->now_us - swarm->turns_began_us) * swarm->count / (swarm->workload->period_ms * UINT64_C(1000));
    if (due > swarm->next_turn + swarm->count) {
        swarm->counts.missed_turns += due - swarm->count - swarm->next_turn;
        swarm->next_turn = due - swarm->count;
    }
    for (int given = 0; swarm->next_turn < due && given < READY_MAX; given++) {
        struct bot *bot = &swarm->bots[swarm->next_turn++ % swarm->count];
        if (!bot_is_playing(bot)) continue;
        swarm->counts.turns++;
        swarm->workload->act(bot);
        gh_client_flush(bot->client);
    }
}

void bot_relog(struct bot *bot) {
    Gh__Logout logout = GH__LOGOUT__INIT;
    logout.keep_token = true;
    bot->is_relogging = bot_send(bot, &logout.base);
}

static void come_back(struct bot *bot) {
    Gh__Login login = GH__LOGIN__INIT;
    login.token = bytes_of(gh_client_token(bot->client));
    bot_log_in(bot, &login);
}

static void sweep(struct swarm *swarm) {
    uint64_t now_ms = swarm->now_us / 1000;
    swarm->next_sweep_us = swarm->now_us + SWEEP_US;
    for (struct bot *bot = swarm->bots; bot < swarm->bots + swarm->started; bot++) {
        if (gh_client_due_ms(bot->client) <= now_ms) gh_client_poll(bot->client, now_ms);
        if (bot->is_relogging && !swarm->leaving && gh_client_state(bot->client) == GH_STATE_ENDED) come_back(bot);
    }
}

void swarm_step(struct swarm *swarm) {
    while (!swarm->leaving && swarm->started < swarm->count &&
           swarm->started - swarm->arrived < swarm->logins_in_flight)
        bot_log_in(&swarm->bots[swarm->started++], &swarm->login);
    struct epoll_event ready[READY_MAX];
    int count = epoll_wait(swarm->epoll, ready, READY_MAX, swarm->acting ? 1 : IDLE_WAIT_MS);
    for (int i = 0; i < count; i++) {
        swarm->now_us = uv_hrtime() / 1000;
        gh_client_poll(((struct bot *)ready[i].data.ptr)->client, swarm->now_us / 1000);
    }
    swarm->now_us = uv_hrtime() / 1000;
    if (swarm->acting) give_turns(swarm);
    if (swarm->now_us >= swarm->next_sweep_us) sweep(swarm);
}

void swarm_log_out(struct swarm *swarm) {
    Gh__Logout logout = GH__LOGOUT__INIT;
    logout.keep_token = swarm->ledger != NULL; /* Whoever reads the ledger will log in. */
    swarm->acting = false;
    swarm->leaving = true;
    for (struct bot *bot = swarm->bots; bot < swarm->bots + swarm->started; bot++) {
        gh_client_send(bot->client, &logout.base);
        gh_client_flush(bot->client);
    }
}

uint64_t swarm_unanswered(const struct swarm *swarm) {
    return swarm->counts.requests - swarm->counts.answers - swarm->counts.lost_answers;
}
