/* deploy/bots/swarm.h: many clients on one thread. Their turns are spread evenly over the workload's period, and come
 * whether or not the server has answered the last one. */
#pragma once
#include "common/random.h"
#include "deploy/bots/latency.h"
#include "deploy/bots/workload.h"
#include "proto/buffer.h"

struct spot {
    uint32_t x, y;
};

struct bot {
    struct swarm *swarm;
    struct gh_client *client; /* NULL until it is its turn to log in. */
    struct spot aim, goal;    /* Of the last Move that was sent, and of the last that the server accepted. */
    struct buffer waits;      /* Its unanswered requests. */
    bool is_probe, has_played, is_relogging;
    void *state; /* The workload's. */
};

/* These count up from the first login. */
struct swarm_counts {
    uint64_t turns, missed_turns, requests, answers, refusals, lost_answers, ticks, disconnects;
};

struct swarm {
    /* Given: */
    const struct workload *workload;
    struct gh_gateways *gateways;
    Gh__Login login;
    uint32_t count, probes, logins_in_flight;
    bool resumes;
    struct random random;
    FILE *ledger; /* Where bots write down what they are told that they own. May be NULL. */

    struct bot *bots;
    void *shared;                     /* The workload's. */
    uint32_t started, arrived, ended; /* A bot has arrived when its first login has succeeded or failed. */
    uint32_t welcomed;
    struct swarm_counts counts;
    struct latency *latency;
    uint64_t now_us;
    uint64_t timed_from_us, timed_until_us; /* Requests that are sent between these are timed. */
    bool acting, leaving;
    struct problem first_failure;

    int epoll;
    uint64_t turns_began_us, next_turn, next_sweep_us;
};

void swarm_open(struct swarm *swarm);
void swarm_close(struct swarm *swarm);

/* One round of the loop: starts logins, gives turns, and waits a few milliseconds at most for the sockets. */
void swarm_step(struct swarm *swarm);

void swarm_begin_turns(struct swarm *swarm);
void swarm_log_out(struct swarm *swarm);
uint64_t swarm_unanswered(const struct swarm *swarm);

/* As gh_client_send() and gh_client_move(), but counted and timed. */
uint64_t bot_send(struct bot *bot, const ProtobufCMessage *request);
uint64_t bot_move(struct bot *bot, struct spot to);

/* Swaps the bot's client for a new one, as a player does who starts the game again. Not from within an event. */
void bot_log_in(struct bot *bot, const Gh__Login *login);

/* Logs out, and in again with the token. */
void bot_relog(struct bot *bot);

static inline bool bot_is_playing(const struct bot *bot) {
    return bot->client && gh_client_state(bot->client) == GH_STATE_PLAYING;
}
