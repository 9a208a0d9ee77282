/* gateway/main.c: gatehold-gateway, which owns the players' sockets. */
#include "common/log.h"
#include "common/node.h"
#include "gateway/gateway.h"
#include "gateway/listener.h"
#include "gateway/pace.h"
#include "gateway/tcp.h"

#include <sodium.h>
#include <unistd.h>

enum { SESSIONS_MAX = 1000000 };

struct program {
    struct node node;
    struct gateway *gateway;
    struct tcp *tcp;
    struct listener *listener;
    struct pace pace;
};

static void stop_listening(void *context) {
    struct program *program = context;
    listener_close(program->listener);
    program->listener = NULL;
}

static void flush_transports(void *context) {
    tcp_flush(((struct program *)context)->tcp);
}

static void before_flush(void *context) {
    pace_before_flush(&((struct program *)context)->pace);
}

static void after_flush(void *context) {
    pace_after_flush(&((struct program *)context)->pace);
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
    program->pace = (struct pace){node, program->gateway, flush_transports, program};
    node->before_flush = before_flush;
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
