/* gateway/main.c: gatehold-gateway, which owns the players' sockets. */
#include "common/log.h"
#include "common/node.h"
#include "gateway/gateway.h"
#include "gateway/pace.h"
#include "gateway/tcp.h"
#include "gateway/web.h"

#include <sodium.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SESSIONS_MAX = 250000 };

struct program {
    struct node node;
    struct gateway *gateway;
    struct tcp *tcp;
    struct web *web; /* NULL with neither a web port nor TLS. */
    struct porch *porch;
    struct entrance entrance, web_entrance;
    struct listener *listener, *web_listener;
    struct pace pace;
};

static void stop_listening(void *context) {
    struct program *program = context;
    listener_close(program->listener);
    listener_close(program->web_listener);
    program->listener = program->web_listener = NULL;
}

static void flush_transports(void *context) {
    struct program *program = context;
    tcp_flush(program->tcp);
    if (program->web) web_flush(program->web);
}

static void before_flush(void *context) {
    pace_before_flush(&((struct program *)context)->pace);
}

static void after_flush(void *context) {
    pace_after_flush(&((struct program *)context)->pace);
}

static bool keeps_passwords_secret(const struct settings *settings, struct problem *problem) {
    if (*settings->tls_key && !*settings->tls_certificate) return fail(problem, "tls-key needs tls-certificate too");
    if (*settings->tls_certificate || settings->proxy_ends_tls || address_is_loopback(settings->listen) ||
        !address_is_valid(settings->listen))
        return true;
    return fail(problem,
                "listening on %s would let passwords cross the network in the clear. Give --tls-certificate and "
                "--tls-key, or say --proxy-ends-tls if a proxy in front does the encrypting",
                settings->listen);
}

static bool open_ports(struct program *program, struct problem *problem) {
    const struct settings *settings = &program->node.settings;
    uv_loop_t *loop = program->node.loop;
    bool has_tls = *settings->tls_certificate;
    if (!keeps_passwords_secret(settings, problem) || !(program->porch = porch_open(loop, settings, problem)) ||
        ((has_tls || settings->web_port) && !web_open(&program->web, loop, program->gateway, problem)))
        return false;
    program->entrance = has_tls ? web_entrance_for_tls(program->web, program->porch)
                                : (struct entrance){program->porch, tcp_adopt, .context = program->tcp};
    program->listener =
        listener_open(loop, settings->listen, settings->port, porch_accept, &program->entrance, problem);
    if (!program->listener || !settings->web_port) return program->listener;
    if (settings->web_port == settings->port) return fail(problem, "port and web-port are both %u", settings->port);
    program->web_entrance = web_entrance_for_http(program->web, program->porch);
    program->web_listener =
        listener_open(loop, settings->listen, settings->web_port, porch_accept, &program->web_entrance, problem);
    return program->web_listener;
}

/* libwebsockets keeps a table with a place for every descriptor, and some containers allow a billion. */
static uint32_t settle_sessions_max(void) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MIN(files.rlim_cur, SESSIONS_MAX + DESCRIPTORS_KEPT);
    setrlimit(RLIMIT_NOFILE, &files);
    return (uint32_t)MAX(files.rlim_cur, DESCRIPTORS_KEPT + 1) - DESCRIPTORS_KEPT;
}

static int serve(struct program *program) {
    struct node *node = &program->node;
    const struct settings *settings = &node->settings;
    struct problem problem;
    int status = EXIT_USAGE;
    uint32_t sessions_max = settle_sessions_max();
    program->gateway =
        gateway_new(settings, node->store, (struct gateway_io){randombytes_buf, stop_listening, program}, sessions_max);
    program->tcp = tcp_open(node->loop, program->gateway, settings->io_uring);
    program->pace = (struct pace){node, program->gateway, flush_transports, program};
    node->before_flush = before_flush;
    node->after_flush = after_flush;
    node->context = program;
    if (open_ports(program, &problem))
        status = node_run(node, &program->gateway->core);
    else
        log_error("%s", problem.text);
    stop_listening(program);
    porch_close(program->porch);
    gateway_free(program->gateway);
    web_close(program->web);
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
    web_free(program.web);
    settings_free(&program.node.settings, &line);
    return status;
}
