#include "gateway/porch.h"

#include "common/core.h"
#include "common/log.h"
#include "gateway/proxy_header.h"
#include "gateway/tally.h"
#include "proto/buffer.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>
#include <utlist.h>

enum { HANDSHAKES_US_PER_TICK = 30000, USUAL_US_MAX = 2000 };

enum stage { STAGE_HEADER, STAGE_SILENT, STAGE_IN_LINE, STAGE_GREETED, STAGE_EXPELLED };

struct arrival {
    const struct entrance *entrance;
    struct arrival *prev, *next, *line_prev, *line_next;
    enum stage stage;
    int fd;
    struct address address;
    bool is_counted;
    uint64_t deadline_ms;
    struct buffer header;
    uv_poll_t *watch; /* Until it is in line. */
    void *guest;
};

struct porch {
    uv_timer_t timer;
    const struct settings *settings;
    struct networks proxies;
    struct tally tally;
    struct arrival *arrivals, *line;
    uint32_t count, handshakes;
    uint64_t spent_us, usual_us;
    int fd_max;
};

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

static void stop_polling(struct arrival *arrival) {
    if (arrival->watch) uv_close((uv_handle_t *)arrival->watch, free_handle);
    arrival->watch = NULL;
}

static void leave_line(struct arrival *arrival) {
    DL_DELETE2(arrival->entrance->porch->line, arrival, line_prev, line_next);
    arrival->stage = STAGE_SILENT;
}

static void step_off(struct arrival *arrival) {
    struct porch *porch = arrival->entrance->porch;
    if (arrival->stage == STAGE_IN_LINE) leave_line(arrival);
    if (arrival->is_counted) tally_leave(&porch->tally, arrival->address.text);
    DL_DELETE(porch->arrivals, arrival);
    porch->count--;
    arrival->stage = STAGE_EXPELLED;
}

void arrival_end(struct arrival *arrival) {
    if (arrival->stage != STAGE_EXPELLED) step_off(arrival);
    stop_polling(arrival);
    buffer_free(&arrival->header);
    free(arrival);
}

void arrival_set_guest(struct arrival *arrival, void *guest) {
    arrival->guest = guest;
}

void arrival_note_request(struct arrival *arrival) {
    arrival->deadline_ms = UINT64_MAX;
}

static void expel(struct arrival *arrival, const char *cause) {
    log_debug("closed %s: %s", arrival->address.text, cause);
    if (arrival->stage == STAGE_GREETED) {
        step_off(arrival);
        arrival->entrance->expel(arrival->guest);
        return;
    }
    int fd = arrival->fd;
    arrival_end(arrival);
    close(fd);
}

static void greet(struct arrival *arrival) {
    arrival->stage = STAGE_GREETED;
    arrival->entrance->greet(arrival->entrance->context, arrival->fd, arrival->address.text, arrival);
}

/* A client can put its handshake off, so each is charged at least what a whole one has cost of late. */
static void shake_hands(struct porch *porch, struct arrival *arrival) {
    uint64_t began_ns = uv_hrtime();
    greet(arrival);
    uint64_t took_us = MIN((uv_hrtime() - began_ns) / 1000, HANDSHAKES_US_PER_TICK);
    if (took_us > porch->usual_us / 4) porch->usual_us = (7 * porch->usual_us + took_us) / 8;
    porch->usual_us = MIN(porch->usual_us, USUAL_US_MAX);
    porch->spent_us += MAX(took_us, porch->usual_us);
    porch->handshakes++;
}

static void advance_line(struct porch *porch) {
    struct arrival *arrival, *next;
    DL_FOREACH_SAFE2 (porch->line, arrival, next, line_next) {
        if (porch->handshakes >= porch->settings->handshakes_per_tick || porch->spent_us >= HANDSHAKES_US_PER_TICK)
            return;
        leave_line(arrival);
        if (poll(&(struct pollfd){arrival->fd, POLLRDHUP}, 1, 0) > 0)
            expel(arrival, "it gave up waiting for its handshake");
        else
            shake_hands(porch, arrival);
    }
}

static void on_timer(uv_timer_t *timer) {
    struct porch *porch = timer->data;
    struct arrival *arrival, *next;
    DL_FOREACH_SAFE (porch->arrivals, arrival, next) {
        if (arrival->deadline_ms < uv_now(timer->loop)) expel(arrival, "it took too long to say what it wants");
    }
    bool was_idle = !porch->handshakes;
    porch->handshakes = 0;
    porch->spent_us = 0;
    advance_line(porch);
    if (was_idle && !porch->arrivals) uv_timer_stop(timer);
}

/* The client's own address is known. */
static void admit(struct arrival *arrival) {
    const struct entrance *entrance = arrival->entrance;
    struct porch *porch = entrance->porch;
    if (entrance->adopt) {
        const struct arrival known = *arrival;
        arrival_end(arrival);
        entrance->adopt(entrance->context, known.fd, known.address.text);
        return;
    }
    arrival->stage = STAGE_SILENT;
    arrival->is_counted = tally_enter(&porch->tally, arrival->address.text, porch->settings->connections_per_address);
    if (!arrival->is_counted) expel(arrival, "its address has too many connections");
}

/* Takes the header and not a byte more, as the rest is the transport's. */
static void read_header(struct arrival *arrival) {
    struct buffer *bytes = &arrival->header;
    size_t room = PROXY_HEADER_MAX - bytes->size;
    uint8_t *into = buffer_reserve(bytes, room);
    ssize_t seen = recv(arrival->fd, into, room, MSG_PEEK);
    if (seen < 0 && (errno == EAGAIN || errno == EINTR)) return;
    struct proxy_header header;
    enum proxy_status status =
        seen > 0 ? proxy_header_read(bytes->data, bytes->size + (size_t)seen, &header) : PROXY_BAD;
    if (status == PROXY_WHOLE) seen = (ssize_t)(header.size - bytes->size);
    if (status == PROXY_BAD || recv(arrival->fd, into, (size_t)seen, 0) != seen) {
        expel(arrival, "it is a listed proxy, but sent no valid PROXY header");
        return;
    }
    bytes->size += (size_t)seen;
    if (status == PROXY_PARTIAL) return;
    if (*header.client.text) arrival->address = header.client;
    buffer_free(bytes);
    admit(arrival);
}

static void on_readable(uv_poll_t *watch, int status, int events UNUSED) {
    struct arrival *arrival = watch->data;
    struct porch *porch = arrival->entrance->porch;
    if (status < 0) {
        expel(arrival, "its connection broke");
    } else if (arrival->stage == STAGE_HEADER) {
        read_header(arrival);
    } else if (recv(arrival->fd, &(char){0}, 1, MSG_PEEK) <= 0) {
        expel(arrival, "it left without a word");
    } else if (arrival->entrance->is_tls) {
        stop_polling(arrival);
        arrival->stage = STAGE_IN_LINE;
        DL_APPEND2(porch->line, arrival, line_prev, line_next);
        advance_line(porch);
    } else {
        stop_polling(arrival);
        greet(arrival);
    }
}

static void step_on(const struct entrance *entrance, int fd, const char *address, bool is_proxy) {
    struct porch *porch = entrance->porch;
    uv_loop_t *loop = porch->timer.loop;
    uv_poll_t *watch = NEW(uv_poll_t);
    if (uv_poll_init(loop, watch, fd) != 0) {
        close(fd);
        free(watch);
        return;
    }
    struct arrival *arrival = watch->data = NEW(struct arrival);
    *arrival = (struct arrival){.entrance = entrance,
                                .fd = fd,
                                .watch = watch,
                                .deadline_ms = uv_now(loop) + porch->settings->login_timeout_s * UINT64_C(1000)};
    snprintf(arrival->address.text, sizeof arrival->address.text, "%s", address);
    DL_APPEND(porch->arrivals, arrival);
    porch->count++;
    uv_poll_start(watch, UV_READABLE, on_readable);
    if (!uv_is_active((uv_handle_t *)&porch->timer)) uv_timer_start(&porch->timer, on_timer, TICK_MS, TICK_MS);
    if (!is_proxy) admit(arrival);
}

void porch_accept(void *context, int fd, const char *address) {
    const struct entrance *entrance = context;
    struct porch *porch = entrance->porch;
    bool is_proxy = networks_contain(&porch->proxies, address), has_others = porch->arrivals;
    if (entrance->adopt && !is_proxy)
        entrance->adopt(entrance->context, fd, address);
    else
        step_on(entrance, fd, address, is_proxy);
    /* The lowest free descriptor is the one given, so a high one means that few are left. */
    if (has_others && (porch->count > porch->settings->half_open_max || fd >= porch->fd_max))
        expel(porch->arrivals, "newer connections need its room");
}

struct porch *porch_open(uv_loop_t *loop, const struct settings *settings, struct problem *problem) {
    struct networks proxies;
    struct problem cause;
    if (!networks_parse(&proxies, settings->proxies, &cause)) {
        networks_free(&proxies);
        fail(problem, "proxies: %s", cause.text);
        return NULL;
    }
    struct porch *porch = NEW(struct porch);
    *porch = (struct porch){.settings = settings, .proxies = proxies, .fd_max = getdtablesize() - DESCRIPTORS_KEPT / 2};
    uv_timer_init(loop, &porch->timer);
    porch->timer.data = porch;
    return porch;
}

static void free_porch(uv_handle_t *timer) {
    struct porch *porch = timer->data;
    networks_free(&porch->proxies);
    free(porch);
}

void porch_close(struct porch *porch) {
    if (!porch) return;
    struct arrival *arrival, *next;
    DL_FOREACH_SAFE (porch->arrivals, arrival, next) expel(arrival, "the gateway is stopping");
    uv_close((uv_handle_t *)&porch->timer, free_porch);
}
