#include "gateway/web.h"

#include "common/log.h"
#include "gateway/certificate.h"
#include "gateway/outlet.h"
#include "gateway/site.h"
#include "gateway/transfers.h"
#include "gateway/transport.h"

#include <openssl/err.h>
#include <unistd.h>
#include <utlist.h>

enum { READ_PIECE = 1024, WRITE_MAX = 4 << 20, HEAD_MAX = 8 << 10, LINGER_S = 1, NUDGE_MS = 500 };
enum { WHOLE_BINARY_MESSAGE = 0x82, SIZE_IN_2 = 126, SIZE_IN_8 = 127, BATCH_BYTES = 128 << 10 };

struct web_socket {
    struct connection connection;
    struct web *web;
    struct lws *wsi;
    struct arrival *arrival;        /* Until it is a session. */
    struct web_socket *prev, *next; /* Among those that have something to write. */
    struct outlet outlet;           /* Of a session with TLS. */
    int fd;
    bool is_http, has_sent_text, is_closed, has_said_all;
};

struct web {
    uv_timer_t nudge;
    struct gateway *gateway;
    struct lws_context *context;
    struct lws_vhost *host;
    struct certificate *certificate;
    struct site site;
    struct web_socket *written, *adopting;
    struct transfers *transfers;
    BIO_METHOD *outlet_method;
    struct buffer batch, message;
    uint32_t socket_count;
    void *loops[1];
};

static struct web_socket *socket_of(struct connection *connection) {
    return CONTAINER_OF(connection, struct web_socket, connection);
}

static void on_write(struct connection *connection) {
    struct web_socket *socket = socket_of(connection);
    if (!socket->prev) DL_APPEND(socket->web->written, socket);
}

static void unlist(struct web_socket *socket) {
    if (socket->prev) DL_DELETE(socket->web->written, socket);
    socket->prev = NULL;
}

static void on_set_reading(struct connection *connection, bool reading) {
    lws_rx_flow_control(socket_of(connection)->wsi, LWS_RXFLOW_REASON_APPLIES | LWS_RXFLOW_REASON_USER_BOOL |
                                                        LWS_RXFLOW_REASON_FLAG_PROCESS_NOW |
                                                        (reading ? LWS_RXFLOW_REASON_APPLIES_ENABLE_BIT : 0));
    /* What the library has read already brings no event of its own. */
    if (reading) lws_callback_on_writable(socket_of(connection)->wsi);
}

static void on_close(struct connection *connection) {
    socket_of(connection)->is_closed = true;
    on_write(connection);
}

static void kill_socket(void *guest) {
    struct web_socket *socket = guest;
    shutdown(socket->fd, SHUT_RDWR);
    lws_set_timeout(socket->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
}

static void drop_session(struct web_socket *socket) {
    if (socket->connection.session) session_drop(socket->connection.session);
}

/* Closing with input unread would reset the connection, and could cost the client the Error that says why. */
static void linger(struct web_socket *socket) {
    socket->has_said_all = true;
    buffer_free(&socket->connection.unsent);
    on_set_reading(&socket->connection, true);
    /* A WebSocket is closed from here, as a close from within a callback skips the closing handshake. */
    if (socket->is_http)
        lws_close_reason(socket->wsi,
                         socket->has_sent_text ? LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE : LWS_CLOSE_STATUS_NORMAL, NULL,
                         0);
    lws_set_timeout(socket->wsi, PENDING_TIMEOUT_USER_OK, socket->is_http ? LWS_TO_KILL_SYNC : LINGER_S);
}

static void give_up(struct web_socket *socket) {
    drop_session(socket);
    kill_socket(socket);
    socket->has_said_all = true;
}

static void append_message(struct buffer *out, const struct buffer *payload) {
    size_t size = payload->size, size_bytes = size < SIZE_IN_2 ? 0 : size <= UINT16_MAX ? 2 : 8;
    uint8_t *at = buffer_extend(out, 2 + size_bytes + size);
    *at++ = WHOLE_BINARY_MESSAGE;
    *at++ = (uint8_t)(!size_bytes ? size : size_bytes == 2 ? SIZE_IN_2 : SIZE_IN_8);
    while (size_bytes--) *at++ = (uint8_t)((uint64_t)size >> 8 * size_bytes);
    memcpy(at, payload->data, size);
}

/* Appends to the batch what is to go on the wire, unless something older still waits for room there. */
static void stage(struct web_socket *socket) {
    struct web *web = socket->web;
    struct buffer *unsent = &socket->connection.unsent;
    const struct buffer *plain = unsent;
    if (!unsent->size || socket->has_said_all) return;
    if (socket->outlet.backlog.size || (socket->is_http && lws_partial_buffered(socket->wsi))) {
        lws_callback_on_writable(socket->wsi);
        return;
    }
    if (socket->is_http) {
        web->message.size = 0;
        append_message(socket->outlet.tls ? &web->message : &web->batch, unsent);
        plain = &web->message;
    }
    bool is_staged = !socket->outlet.tls || outlet_seal(&socket->outlet, plain->data, plain->size, &web->batch);
    buffer_consume(unsent, unsent->size);
    if (!is_staged) give_up(socket);
}

static void note_sent(struct web_socket *socket, const struct transfer *transfer) {
    size_t sent = (size_t)MAX(transfer->result, 0), left = transfer->size - sent;
    if (transfer->result < 0 && transfer->result != -EAGAIN) {
        give_up(socket);
    } else if (left && socket->outlet.tls) {
        buffer_append(&socket->outlet.backlog, transfer->bytes + sent, left);
        lws_callback_on_writable(socket->wsi);
    } else if (left) {
        /* The library keeps the rest, so that no frame of its own lands in the middle. */
        if (lws_write(socket->wsi, transfer->bytes + sent, left, LWS_WRITE_RAW) < 0) give_up(socket);
    }
    if (socket->is_closed && !socket->has_said_all) linger(socket);
}

void web_flush(struct web *web) {
    while (web->written) {
        struct web_socket *sockets[TRANSFERS_MAX];
        struct transfer transfers[TRANSFERS_MAX];
        unsigned count = 0;
        for (web->batch.size = 0; web->written && count < TRANSFERS_MAX && web->batch.size < BATCH_BYTES;) {
            struct web_socket *socket = sockets[count] = web->written;
            size_t before = web->batch.size;
            unlist(socket);
            stage(socket);
            transfers[count] = (struct transfer){socket->fd, .size = web->batch.size - before};
            if (transfers[count].size)
                count++;
            else
                note_sent(socket, &transfers[count]);
        }
        for (size_t i = 0, at = 0; i < count; at += transfers[i++].size) transfers[i].bytes = web->batch.data + at;
        transfers_send(web->transfers, transfers, count);
        for (unsigned i = 0; i < count; i++) note_sent(sockets[i], &transfers[i]);
    }
}

static void become_session(struct web_socket *socket) {
    arrival_end(socket->arrival);
    socket->arrival = NULL;
    lws_set_timeout(socket->wsi, NO_PENDING_TIMEOUT, 0); /* The library leaves that of the TLS handshake running. */
    if (socket->web->certificate) outlet_attach(&socket->outlet, socket->web->outlet_method, lws_get_ssl(socket->wsi));
    session_accept(socket->web->gateway, &socket->connection);
}

static void on_writable(struct web_socket *socket) {
    if (!outlet_drain(&socket->outlet)) {
        lws_callback_on_writable(socket->wsi);
        return;
    }
    if (socket->connection.unsent.size) on_write(&socket->connection);
    if (!socket->has_said_all || socket->is_http) return;
    SSL_shutdown(socket->outlet.tls);
    ERR_clear_error();
}

static void on_bytes(struct web_socket *socket, const uint8_t *bytes, size_t size) {
    if (socket->is_http && !lws_frame_is_binary(socket->wsi)) {
        socket->has_sent_text = true;
        drop_session(socket);
    }
    if (socket->connection.session) session_receive(socket->connection.session, bytes, size);
}

static void destroy(struct web_socket *socket) {
    drop_session(socket);
    unlist(socket);
    if (socket->arrival) arrival_end(socket->arrival);
    if (socket->web->adopting == socket) socket->web->adopting = NULL;
    socket->web->socket_count--;
    buffer_free(&socket->connection.unsent);
    buffer_free(&socket->outlet.backlog);
    free(socket);
}

static int on_socket_event(struct web_socket *socket, enum lws_callback_reasons reason, void *in, size_t size) {
    struct web *web = socket->web;
    struct lws *wsi = socket->wsi;
    switch (reason) {
    case LWS_CALLBACK_RECEIVE: on_bytes(socket, in, size); return 0;
    case LWS_CALLBACK_RAW_RX:
        if (socket->is_http) return -1; /* The library lets a CONNECT become raw. */
        if (socket->arrival) become_session(socket);
        on_bytes(socket, in, size);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_RAW_WRITEABLE: on_writable(socket); return 0;
    case LWS_CALLBACK_ESTABLISHED: become_session(socket); return 0;
    case LWS_CALLBACK_HTTP:
        arrival_note_request(socket->arrival);
        return site_answer(&web->site, wsi, in, gateway_login_link(web->gateway) != NULL);
    case LWS_CALLBACK_HTTP_FILE_COMPLETION: return lws_http_transaction_completed(wsi) ? -1 : 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE: return site_confirm_upgrade(&web->site, wsi, in);
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_RAW_CLOSE:
        drop_session(socket);
        socket->has_said_all = true;
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        lws_set_opaque_user_data(wsi, NULL);
        destroy(socket);
        return 0;
    default: return 0;
    }
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in, size_t size) {
    if (!wsi) return 0;
    if (reason == LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS) {
        const struct web *web = lws_context_user(lws_get_context(wsi));
        if (web->certificate) certificate_install(web->certificate, user);
        return 0;
    }
    struct web_socket *socket = lws_get_opaque_user_data(wsi);
    if (!socket) return 0;
    socket->wsi = wsi;
    return on_socket_event(socket, reason, in, size);
}

/* The library only looks at its timeouts after an event of its own. */
static void on_nudge(uv_timer_t *timer) {
    struct web *web = timer->data;
    lws_cancel_service(web->context);
    if (!web->socket_count) uv_timer_stop(timer);
}

static void greet(struct web *web, int fd, const char *address, struct arrival *arrival, bool is_http) {
    static const struct transport transport = {on_write, on_set_reading, on_close};
    struct web_socket *socket = web->adopting = NEW(struct web_socket);
    *socket = (struct web_socket){
        .connection.transport = &transport, .web = web, .arrival = arrival, .fd = fd, .is_http = is_http};
    snprintf(socket->connection.address, sizeof socket->connection.address, "%s", address);
    arrival_set_guest(arrival, socket);
    if (!web->socket_count++) uv_timer_start(&web->nudge, on_nudge, NUDGE_MS, NUDGE_MS);
    int type = LWS_ADOPT_SOCKET | (is_http ? LWS_ADOPT_HTTP : 0) | (web->certificate ? LWS_ADOPT_ALLOW_SSL : 0);
    struct lws *wsi =
        lws_adopt_descriptor_vhost_via_info(&(lws_adopt_desc_t){.vh = web->host,
                                                                .type = (lws_adoption_type)type,
                                                                .fd.sockfd = fd,
                                                                .vh_prot_name = is_http ? NULL : "gatehold",
                                                                .opaque = socket});
    if (web->adopting && wsi) socket->wsi = wsi;
    /* If the library has ever spoken of the socket, it will say when that is destroyed. */
    if (web->adopting && !socket->wsi) destroy(socket);
    web->adopting = NULL;
}

static void greet_http(void *web, int fd, const char *address, struct arrival *arrival) {
    greet(web, fd, address, arrival, true);
}

static void greet_tls(void *web, int fd, const char *address, struct arrival *arrival) {
    greet(web, fd, address, arrival, false);
}

struct entrance web_entrance_for_http(struct web *web, struct porch *porch) {
    return (struct entrance){porch, NULL, greet_http, kill_socket, web, web->certificate != NULL};
}

struct entrance web_entrance_for_tls(struct web *web, struct porch *porch) {
    return (struct entrance){porch, NULL, greet_tls, kill_socket, web, true};
}

/* Most of what it calls errors are clients' doing. */
static void log_library(int level UNUSED, const char *line) {
    log_debug("libwebsockets: %.*s", (int)strcspn(line, "\n"), line);
}

static bool start_library(struct web *web, const struct settings *settings) {
    static const struct lws_protocols protocols[] = {
        {.name = "gatehold", .callback = on_event, .rx_buffer_size = READ_PIECE, .tx_packet_size = WRITE_MAX}, {0}};
    /* Sessions have their own heartbeat, and the library's would keep every socket in one sorted list. */
    static const lws_retry_bo_t no_pings = {0};
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .foreign_loops = web->loops,
        .pcontext = &web->context,
        .user = web,
        .alpn = "http/1.1",
        .retry_and_idle_policy = &no_pings,
        .max_http_header_data = HEAD_MAX,
        .pt_serv_buf_size = SSL3_RT_MAX_PLAIN_LENGTH + LWS_PRE * 2,
        .timeout_secs = settings->login_timeout_s,
        .gid = -1,
        .uid = -1,
    };
    if (web->certificate) {
        info.options |= LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT;
        info.ssl_cert_filepath = settings->tls_certificate;
        info.ssl_private_key_filepath = certificate_key_path(web->certificate);
    }
    lws_set_log_level(LLL_ERR, log_library);
    return (web->context = lws_create_context(&info)) && (web->host = lws_create_vhost(web->context, &info));
}

bool web_open(struct web **opened, uv_loop_t *loop, struct gateway *gateway, struct problem *problem) {
    const struct settings *settings = gateway->settings;
    struct web *web = *opened = NEW(struct web);
    *web = (struct web){.gateway = gateway,
                        .transfers = transfers_open(settings->io_uring),
                        .outlet_method = outlet_method_new(),
                        .loops = {loop}};
    uv_timer_init(loop, &web->nudge);
    web->nudge.data = web;
    return site_open(&web->site, settings, problem) &&
           (!*settings->tls_certificate || (web->certificate = certificate_open(loop, settings, problem))) &&
           (start_library(web, settings) ||
            fail(problem, "libwebsockets cannot start. Is its libuv plug-in (libwebsockets-evlib-uv) installed?"));
}

void web_close(struct web *web) {
    if (!web) return;
    web_flush(web);
    uv_close((uv_handle_t *)&web->nudge, NULL);
    certificate_close(web->certificate);
    if (web->context) lws_context_destroy(web->context);
}

void web_free(struct web *web) {
    if (!web) return;
    if (web->context) lws_context_destroy(web->context); /* On a loop that is not its own, it takes two calls. */
    site_close(&web->site);
    transfers_close(web->transfers);
    BIO_meth_free(web->outlet_method);
    buffer_free(&web->batch);
    buffer_free(&web->message);
    free(web);
}
