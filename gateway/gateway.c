#include "gateway/gateway.h"

#include "gateway/delivery.h"
#include "gateway/line.h"
#include "gateway/placement.h"

#include <utlist.h>

enum { ROUND_MS = 250, DRAINED_PER_TICK = 100, ANSWERS_WITHIN_TICKS = 2 * TICKS_PER_S };

static struct gateway *gateway_of(struct core *core) {
    return CONTAINER_OF(core, struct gateway, core);
}

struct link *gateway_shard_link(const struct gateway *gateway, uint32_t shard) {
    for (uint32_t i = 0; i < gateway->link_count; i++)
        if (gateway->links[i]->role == ROLE_WORLD && gateway->links[i]->peer == shard) return gateway->links[i];
    return NULL;
}

bool gateway_link_answers(const struct link *link) {
    return link->heard && link->ticks_unheard < ANSWERS_WITHIN_TICKS;
}

struct link *gateway_login_link(struct gateway *gateway) {
    for (uint32_t i = 0; i < gateway->link_count; i++) {
        struct link *link = gateway->links[gateway->next_login++ % gateway->link_count];
        if (link->role == ROLE_LOGIN && gateway_link_answers(link)) return link;
    }
    return NULL;
}

static void on_joined(struct core *core, uint32_t number) {
    gateway_of(core)->number = number;
}

static void on_link_up(struct core *core, struct link *link) {
    struct gateway *gateway = gateway_of(core);
    gateway->links = must(reallocarray(gateway->links, gateway->link_count + 1, sizeof(struct link *)));
    gateway->links[gateway->link_count++] = link;
}

static void on_link_down(struct core *core, struct link *link) {
    struct gateway *gateway = gateway_of(core);
    for (uint32_t i = 0; i < gateway->link_count; i++)
        if (gateway->links[i] == link) gateway->links[i] = gateway->links[--gateway->link_count];
    struct session *session;
    DL_FOREACH (gateway->sessions, session) {
        if (session->link == link) placement_lose_link(session);
    }
}

static void on_receive(struct core *core, struct link *link, const struct frame *frame) {
    struct gateway *gateway = gateway_of(core);
    bool understood = frame->id == CLUSTER__ID__ID_OUTPUT ? delivery_receive(gateway, link, frame)
                                                          : placement_receive(gateway, link, frame);
    link->broken |= !understood;
}

/* A few at a time, so that the other gateways and the login processes are not swamped. */
static void drain(struct gateway *gateway) {
    for (int i = 0; i < DRAINED_PER_TICK && gateway->sessions; i++)
        session_close(gateway->sessions, DROP_DRAIN, 0, GH__CODE__CODE_RETRY, "This gateway is stopping. Reconnect.");
    if (!gateway->sessions) gateway->core.state = PROCESS_STOPPED;
}

static void on_tick(struct core *core, uint64_t now_ms) {
    struct gateway *gateway = gateway_of(core);
    struct session *session, *next;
    /* What clients sent while this process was stalled is still unread, so the stall is not their silence. */
    uint64_t stalled_ms = gateway->now_ms && now_ms - gateway->now_ms > ROUND_MS ? now_ms - gateway->now_ms : 0;
    gateway->now_ms = now_ms;
    if (stalled_ms || now_ms >= gateway->next_round_ms) {
        gateway->next_round_ms = now_ms + ROUND_MS;
        DL_FOREACH_SAFE (gateway->sessions, session, next) session_check_silence(session, stalled_ms);
    }
    line_tick(gateway);
    DL_FOREACH_SAFE2 (gateway->unplaced, session, next, unplaced_next) placement_tick(session);
    if (core->state == PROCESS_STARTING && gateway_login_link(gateway)) core->state = PROCESS_READY;
    if (core->state == PROCESS_DRAINING) drain(gateway);
}

static bool on_mail(struct core *core UNUSED, const char *command UNUSED, json_t *letter UNUSED) {
    return false;
}

static void on_report(struct core *core, json_t *figures) {
    static const char *const drop_names[DROP_COUNT] = {
        "drops_closed",      "drops_refused", "drops_bad_frame", "drops_silent",
        "drops_slow_reader", "drops_full",    "drops_drain",
    };
    const struct gateway *gateway = gateway_of(core);
    report_figure(figures, "port", gateway->settings->port);
    report_figure(figures, "web_port", gateway->settings->web_port);
    report_figure(figures, "queued_logins", gateway->line.count);
    report_figure(figures, "players", gateway->playing);
    report_figure(figures, "connections", gateway->session_count);
    report_figure(figures, "logins", gateway->logins);
    report_figure(figures, "bytes_in", gateway->bytes_in);
    report_figure(figures, "bytes_out", gateway->bytes_out);
    for (int drop = 0; drop < DROP_COUNT; drop++) report_figure(figures, drop_names[drop], gateway->drops[drop]);
}

static void on_stop(struct core *core) {
    struct gateway *gateway = gateway_of(core);
    core->state = PROCESS_DRAINING;
    gateway->io.stop_listening(gateway->io.context);
}

struct gateway *gateway_new(const struct settings *settings, struct store *store, struct gateway_io io,
                            uint32_t sessions_max) {
    struct gateway *gateway = NEW(struct gateway);
    gateway->core =
        (struct core){on_joined, on_link_up, on_link_down, on_receive, on_tick, on_mail, on_report, on_stop};
    gateway->settings = settings;
    gateway->store = store;
    gateway->io = io;
    gateway->sessions_max = sessions_max;
    uid_array_init(&gateway->tickets, sessions_max, 0);
    return gateway;
}

void gateway_free(struct gateway *gateway) {
    gateway->core.state = PROCESS_STOPPED;
    while (gateway->sessions) session_drop(gateway->sessions);
    uid_array_free(&gateway->tickets);
    free(gateway->links);
    free(gateway);
}
