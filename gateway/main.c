/* gateway/main.c: gatehold-gateway, which owns the players' sockets. */
#include "common/log.h"
#include "common/node.h"
#include "gateway/gateway.h"
#include "gateway/listener.h"
#include "gateway/tcp.h"

#include <sodium.h>
#include <unistd.h>

enum { BUSY_FROM_SESSIONS = 200, SESSIONS_MAX = 1000000 };

struct program {
    struct node node;
    struct gateway *gateway;
    struct tcp *tcp;
    struct listener *listener;
    uint64_t woke_us, bytes_in;
};

static void stop_listening(void *context) {
    struct program *program = context;
    listener_close(program->listener);
    program->listener = NULL;
}

/* Requests only count at the next tick, so a busy gateway lets them gather instead of waking for each. */
static void gather(struct program *program) {
    const struct gateway *gateway = program->gateway;
    uint64_t now_us = uv_hrtime() / 1000, until_us = program->woke_us + gateway->settings->gather_ms * UINT64_C(1000);
    bool is_busy = gateway->session_count >= BUSY_FROM_SESSIONS && gateway->bytes_in != program->bytes_in;
    if (is_busy && now_us < until_us) usleep((useconds_t)(until_us - now_us));
    program->woke_us = is_busy ? MAX(now_us, until_us) : now_us;
    program->bytes_in = gateway->bytes_in;
}

static void after_flush(void *context) {
    struct program *program = context;
    tcp_flush(program->tcp);
    gather(program);
}

static int serve(struct program *program) {
    struct node *node = &program->node;
    const struct settings *settings = &node->settings;
    struct problem problem;
    int status = EXIT_USAGE;
    uint32_t sessions_max = (uint32_t)MIN(MAX(getdtablesize() - DESCRIPTORS_KEPT, 1), SESSIONS_MAX);
    program->gateway =
        gateway_new(settings, node->store, (struct gateway_io){randombytes_buf, stop_listening, program}, sessions_max);
    program->tcp = tcp_open(node->loop, program->gateway, settings->io_uring);
    program->listener = listener_open(node->loop, settings->listen, settings->port, tcp_adopt, program->tcp, &problem);
    node->after_flush = after_flush;
    node->context = program;
    if (program->listener)
        status = node_run(node, &program->gateway->core);
    else
        log_error("%s", problem.text);
    stop_listening(program);
    gateway_free(program->gateway);
    tcp_close(program->tcp);
    return status;
}

int main(int argc, char **argv) {
    struct program program = {0};
    struct command_line line = {0};
    node_configure(&program.node, ROLE_GATEWAY, "A gateway: it owns players' sockets, and routes what they say.", &line,
                   argc, argv);
    int status = node_open(&program.node) ? serve(&program) : EXIT_USAGE;
    node_close(&program.node);
    settings_free(&program.node.settings, &line);
    return status;
}
