#include "deploy/admin/port/http.h"

#include "common/key_pair.h"
#include "common/log.h"

#include <libwebsockets.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <utlist.h>

enum { CONNECTIONS_MAX = 512, WORKERS_MAX = 64, HEAD_MAX = 8 << 10, PIECE_MAX = 32 << 10, PATIENCE_S = 15 };

static const char fixed_fields[] =
    "content-security-policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n"
    "x-frame-options: DENY\r\nx-content-type-options: nosniff\r\ncross-origin-resource-policy: same-origin\r\n"
    "cross-origin-opener-policy: same-origin\r\nreferrer-policy: same-origin\r\ncache-control: no-store\r\n"
    "connection: close\r\n";

enum stage { CONNECTED, READING, READ, WORKING, WRITING };

struct exchange {
    struct exchange *prev, *next;
    struct server *server;
    struct lws *wsi; /* NULL once the client has gone. Its command goes on. */
    enum stage stage;
    struct api_request request; /* These two are the worker's while WORKING. */
    struct api_answer answer;
    pthread_t worker;
    atomic_bool has_worked;
    struct buffer output;
    size_t written;
};

struct server {
    const struct api *api;
    struct key_pair pair;
    struct lws_context *context;
    struct lws_vhost *host;
    struct exchange *exchanges;
    int listener, workers;
    bool is_finishing, is_stopping;
};

static const char *phrase_of(int status) {
    return status == HTTP_STATUS_OK ? "OK" : status < HTTP_STATUS_INTERNAL_SERVER_ERROR ? "Refused" : "Unavailable";
}

static void begin_writing(struct exchange *exchange) {
    struct api_answer *answer = &exchange->answer;
    exchange->stage = WRITING;
    exchange->written = LWS_PRE; /* The library wants room before what it writes. */
    buffer_extend(&exchange->output, LWS_PRE);
    buffer_printf(&exchange->output, "HTTP/1.1 %d %s\r\n%s%scontent-type: %s\r\ncontent-length: %zu\r\n\r\n",
                  answer->status, phrase_of(answer->status), fixed_fields,
                  answer->status == HTTP_STATUS_UNAUTHORIZED ? "www-authenticate: Bearer\r\n" : "", answer->type,
                  answer->body.size);
    buffer_append(&exchange->output, answer->body.data, answer->body.size);
    buffer_free(&answer->body);
    lws_set_timeout(exchange->wsi, PENDING_TIMEOUT_USER_OK, PATIENCE_S);
    lws_callback_on_writable(exchange->wsi);
}

static int write_piece(struct exchange *exchange) {
    size_t size = MIN(exchange->output.size - exchange->written, PIECE_MAX);
    if (exchange->stage != WRITING) return 0;
    if (!size || lws_write(exchange->wsi, exchange->output.data + exchange->written, size, LWS_WRITE_HTTP) < 0)
        return -1;
    exchange->written += size;
    lws_set_timeout(exchange->wsi, PENDING_TIMEOUT_USER_OK, PATIENCE_S);
    lws_callback_on_writable(exchange->wsi);
    return 0;
}

static void *work(void *context) {
    struct exchange *exchange = context;
    api_work(exchange->server->api, &exchange->request, &exchange->answer);
    exchange->has_worked = true;
    lws_cancel_service(exchange->server->context);
    return NULL;
}

static void begin_work(struct exchange *exchange) {
    struct server *server = exchange->server;
    if (!exchange->answer.status) api_admit(server->api, &exchange->request, &exchange->answer);
    if (exchange->answer.status) {
        begin_writing(exchange);
    } else if (server->workers == WORKERS_MAX || pthread_create(&exchange->worker, NULL, work, exchange) != 0) {
        api_refuse(&exchange->answer, HTTP_STATUS_SERVICE_UNAVAILABLE, "too many commands are running. Try again");
        begin_writing(exchange);
    } else {
        server->workers++;
        exchange->stage = WORKING;
        lws_set_timeout(exchange->wsi, NO_PENDING_TIMEOUT, 0);
    }
}

/* Outside the library's callbacks, after which it would set timeouts of its own. */
static void advance(struct server *server, struct exchange *exchange) {
    if (exchange->stage == READ && exchange->wsi) begin_work(exchange);
    if (exchange->stage == WORKING && exchange->has_worked) {
        pthread_join(exchange->worker, NULL);
        server->workers--;
        exchange->stage = WRITING;
        if (exchange->wsi) begin_writing(exchange);
    }
    if (exchange->wsi || exchange->stage == WORKING) return;
    DL_DELETE(server->exchanges, exchange);
    buffer_free(&exchange->request.body);
    buffer_free(&exchange->answer.body);
    buffer_free(&exchange->output);
    free(exchange);
}

static void advance_all(struct server *server) {
    struct exchange *exchange, *next;
    DL_FOREACH_SAFE (server->exchanges, exchange, next) advance(server, exchange);
}

/* One that is too long reads as empty. */
static void copy_field(struct lws *wsi, enum lws_token_indexes name, char into[API_FIELD_MAX]) {
    if (lws_hdr_copy(wsi, into, API_FIELD_MAX, name) <= 0) *into = 0;
}

static void read_head(struct exchange *exchange, const char *path) {
    struct api_request *request = &exchange->request;
    struct lws *wsi = exchange->wsi;
    char length[API_FIELD_MAX];
    request->is_get = lws_hdr_total_length(wsi, WSI_TOKEN_GET_URI) > 0;
    request->is_post = lws_hdr_total_length(wsi, WSI_TOKEN_POST_URI) > 0;
    request->has_origin = lws_hdr_total_length(wsi, WSI_TOKEN_ORIGIN) > 0;
    snprintf(request->path, sizeof request->path, "%s", path);
    lws_get_peer_simple(wsi, request->peer, sizeof request->peer);
    copy_field(wsi, WSI_TOKEN_HOST, request->host);
    copy_field(wsi, WSI_TOKEN_ORIGIN, request->origin);
    copy_field(wsi, WSI_TOKEN_HTTP_AUTHORIZATION, request->authorization);
    copy_field(wsi, WSI_TOKEN_HTTP_CONTENT_LENGTH, length);
    uint64_t size = strtoull(length, NULL, 10);
    if (lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0)
        api_refuse(&exchange->answer, HTTP_STATUS_LENGTH_REQUIRED, "send the body with a Content-Length");
    else if (size > API_BODY_MAX)
        api_refuse(&exchange->answer, HTTP_STATUS_REQ_ENTITY_TOO_LARGE, "a body has at most 64 KiB");
    else if (lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_URI_ARGS) > 0 && request->is_post)
        api_refuse(&exchange->answer, HTTP_STATUS_BAD_REQUEST, "arguments go in the body, as a JSON object");
    exchange->stage = size && size <= API_BODY_MAX ? READING : READ;
}

/* Returns -1 to have the listener closed. Another process may share it, and then takes whoever waits. */
static int on_callers(struct server *server) {
    if (server->is_finishing) return -1;
    for (int client; (client = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct lws *wsi = lws_adopt_socket_vhost(server->host, client); /* It closes what it has no room for. */
        if (!wsi) continue;
        struct exchange *exchange = NEW(struct exchange);
        exchange->server = server;
        exchange->wsi = wsi;
        DL_APPEND(server->exchanges, exchange);
        lws_set_opaque_user_data(wsi, exchange);
    }
    return 0;
}

static int on_readable(struct server *server, int fd) {
    struct signalfd_siginfo signal;
    if (fd == server->listener) return on_callers(server);
    if (read(fd, &signal, sizeof signal) != sizeof signal) return 0;
    server->is_finishing = true;
    server->is_stopping |= signal.ssi_signo != SIGQUIT;
    return 0;
}

static int present(SSL *tls, void *pair) {
    key_pair_refresh(pair);
    return key_pair_present(pair, tls);
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in, size_t size) {
    if (!wsi) return 0;
    struct server *server = lws_context_user(lws_get_context(wsi));
    struct exchange *exchange = lws_get_opaque_user_data(wsi);
    switch (reason) {
    case LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS:
        if (server->pair.holder) SSL_CTX_set_cert_cb(user, present, &server->pair);
        return 0;
    case LWS_CALLBACK_RAW_RX_FILE: return on_readable(server, lws_get_socket_fd(wsi));
    case LWS_CALLBACK_HTTP:
        if (exchange && exchange->stage == CONNECTED) read_head(exchange, in);
        return 0;
    case LWS_CALLBACK_HTTP_BODY:
        if (exchange && exchange->stage == READING) buffer_append(&exchange->request.body, in, size);
        return exchange && exchange->stage == READING && exchange->request.body.size > API_BODY_MAX ? -1 : 0;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        if (exchange && exchange->stage == READING) exchange->stage = READ;
        return 0;
    case LWS_CALLBACK_HTTP_WRITEABLE: return exchange ? write_piece(exchange) : 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
    case LWS_CALLBACK_RAW_RX: return -1; /* The library lets a CONNECT become raw. */
    case LWS_CALLBACK_WSI_DESTROY:
        if (exchange) exchange->wsi = NULL;
        if (exchange && server->is_finishing && !server->is_stopping)
            lws_cancel_service(server->context); /* After a timeout the library would go back to sleep. */
        return 0;
    default: return 0;
    }
}

static void log_library(int level UNUSED, const char *line) {
    log_debug("libwebsockets: %.*s", (int)strcspn(line, "\n"), line);
}

static bool watch(struct server *server, int fd) {
    return lws_adopt_descriptor_vhost(server->host, LWS_ADOPT_RAW_FILE_DESC, (lws_sock_file_fd_type){.filefd = fd},
                                      "admin", NULL);
}

static bool start(struct server *server, int signals, struct problem *problem) {
    static const struct lws_protocols protocols[] = {{.name = "admin", .callback = on_event}, {0}};
    const struct settings *settings = server->api->settings;
    const char *certificate = settings->admin_certificate;
    if (*certificate && !key_pair_open(&server->pair, "admin", certificate, settings->admin_key, problem)) return false;
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .user = server,
        .alpn = "http/1.1",
        .fd_limit_per_thread = CONNECTIONS_MAX,
        .max_http_header_data = HEAD_MAX,
        .timeout_secs = PATIENCE_S,
        .gid = -1,
        .uid = -1,
    };
    if (*certificate) {
        info.options |= LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT;
        info.ssl_cert_filepath = certificate;
        info.ssl_private_key_filepath = server->pair.key_path;
    }
    lws_set_log_level(LLL_ERR, log_library);
    return ((server->context = lws_create_context(&info)) &&
            (server->host = lws_create_vhost(server->context, &info)) && watch(server, server->listener) &&
            watch(server, signals)) ||
           fail(problem, "libwebsockets cannot start");
}

static bool is_done(const struct server *server) {
    return server->is_stopping || (server->is_finishing && !server->exchanges);
}

bool http_serve(const struct api *api, int listener, int signals, const char *greeting, struct problem *problem) {
    struct server server = {.api = api, .listener = dup(listener)}; /* The library closes what it watches. */
    bool has_started = start(&server, dup(signals), problem);
    if (has_started) log_info("%s", greeting);
    while (has_started && !is_done(&server) && lws_service(server.context, 0) >= 0) advance_all(&server);
    if (server.workers) {
        log_stop();
        _exit(EXIT_SUCCESS);
    }
    if (server.context) lws_context_destroy(server.context);
    advance_all(&server);
    key_pair_close(&server.pair);
    return has_started;
}
