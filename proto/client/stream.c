#include "proto/client/stream.h"

#include "proto/client/owned.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

static const char CLOSED[] = "The server closed the connection";

static size_t socket_result(struct stream *stream, ssize_t result) {
    if (result > 0) return (size_t)result;
    if (result == 0)
        stream->failure = CLOSED;
    else if (errno != EAGAIN && errno != EINTR)
        stream->failure = strerror(errno);
    return 0;
}

/* OpenSSL's own socket writer would raise SIGPIPE in the game. */
static int send_quietly(BIO *bio, const char *bytes, int size) {
    ssize_t sent = send(((const struct stream *)BIO_get_data(bio))->fd, bytes, (size_t)size, MSG_NOSIGNAL);
    BIO_clear_retry_flags(bio);
    if (sent < 0 && (errno == EAGAIN || errno == EINTR)) BIO_set_retry_write(bio);
    return (int)sent;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *quiet_writer;

static void make_quiet_writer(void) {
    quiet_writer = allocated(BIO_meth_new(BIO_TYPE_SOURCE_SINK, "quiet socket"));
    BIO_meth_set_write(quiet_writer, send_quietly);
    BIO_meth_set_ctrl(quiet_writer, control);
}

static void begin_tls(struct stream *stream, const struct gateway_address *address, SSL_CTX *tls) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_quiet_writer);
    BIO *writer = allocated(BIO_new(quiet_writer));
    BIO_set_data(writer, stream);
    BIO_set_init(writer, 1);
    stream->tls = allocated(SSL_new(tls));
    SSL_set_bio(stream->tls, allocated(BIO_new_socket(stream->fd, BIO_NOCLOSE)), writer);
    bool named = address->is_numeric ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(stream->tls), address->host)
                                     : SSL_set1_host(stream->tls, address->host) &&
                                           SSL_set_tlsext_host_name(stream->tls, address->host);
    if (!named) stream->failure = "TLS cannot check this host name";
}

void stream_open(struct stream *stream, const struct gh_gateways *gateways, const struct gateway_address *address) {
    *stream = (struct stream){.fd = socket(address->socket.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                              .blocked = true};
    if (stream->fd < 0 || setsockopt(stream->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        (connect(stream->fd, (const struct sockaddr *)&address->socket, address->size) < 0 && errno != EINPROGRESS))
        stream->failure = strerror(errno);
    else if (gateways->tls)
        begin_tls(stream, address, gateways->tls);
    if (gateways->websocket) websocket_ask(&stream->websocket, address);
}

/* Call ERR_clear_error() before the operation whose result this is. */
static size_t tls_result(struct stream *stream, int result) {
    if (result > 0) return (size_t)result;
    int error = SSL_get_error(stream->tls, result);
    stream->blocked |= error == SSL_ERROR_WANT_WRITE;
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return 0;
    long verdict = SSL_get_verify_result(stream->tls);
    const char *cause =
        verdict == X509_V_OK ? ERR_reason_error_string(ERR_peek_error()) : X509_verify_cert_error_string(verdict);
    stream->failure = cause ? cause : CLOSED;
    ERR_clear_error();
    return 0;
}

static bool establish_socket(struct stream *stream) {
    if (stream->failure) return false;
    if (!stream->connected) {
        if (poll(&(struct pollfd){.fd = stream->fd, .events = POLLOUT}, 1, 0) <= 0) return false;
        int error = 0;
        getsockopt(stream->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
        if (error) stream->failure = strerror(error);
        if (error) return false;
        stream->connected = true;
    }
    stream->blocked = false;
    if (!stream->tls) return true;
    ERR_clear_error();
    return tls_result(stream, SSL_connect(stream->tls)) > 0;
}

static size_t read_socket(struct stream *stream, uint8_t *into, size_t room, bool *more) {
    if (!stream->tls) {
        size_t size = socket_result(stream, recv(stream->fd, into, room, 0));
        *more = size == room;
        return size;
    }
    ERR_clear_error();
    size_t size = tls_result(stream, SSL_read(stream->tls, into, (int)room));
    *more = size && SSL_has_pending(stream->tls);
    return size;
}

/* A failed write ends nothing: the server's last words, a kick perhaps, may be unread, and the read that follows them
 * fails too. */
static void write_socket(struct stream *stream, struct buffer *out) {
    const char *failure = stream->failure;
    stream->blocked = false;
    for (size_t sent = 1; sent && out->size; buffer_consume(out, sent)) {
        if (stream->tls) ERR_clear_error();
        sent = stream->tls ? tls_result(stream, SSL_write(stream->tls, out->data, (int)out->size))
                           : socket_result(stream, send(stream->fd, out->data, out->size, MSG_NOSIGNAL));
    }
    stream->blocked = out->size > 0;
    stream->failure = failure;
}

bool stream_establish(struct stream *stream) {
    struct websocket *websocket = &stream->websocket;
    if (!establish_socket(stream)) return false;
    if (!websocket->has_asked) return true;
    write_socket(stream, &websocket->out);
    /* A byte at a time, so that whatever follows the answer is left for stream_read(). */
    bool more;
    for (uint8_t byte; !websocket->is_open && !stream->failure && read_socket(stream, &byte, 1, &more);)
        websocket_hear(websocket, byte, &stream->failure);
    return websocket->is_open;
}

size_t stream_read(struct stream *stream, uint8_t *into, size_t room, bool *more) {
    size_t size = read_socket(stream, into, room, more);
    return stream->websocket.is_open ? websocket_unwrap(&stream->websocket, into, size, &stream->failure) : size;
}

void stream_write(struct stream *stream, struct buffer *out) {
    struct websocket *websocket = &stream->websocket;
    if (!websocket->is_open) {
        write_socket(stream, out);
        return;
    }
    write_socket(stream, &websocket->out);
    if (stream->blocked || !out->size) return;
    websocket_wrap(websocket, out);
    write_socket(stream, &websocket->out);
}

int stream_poll_events(const struct stream *stream) {
    if (stream->fd < 0) return 0;
    return stream->blocked ? POLLIN | POLLOUT : POLLIN;
}

void stream_close(struct stream *stream) {
    SSL_free(stream->tls);
    websocket_free(&stream->websocket);
    if (stream->fd >= 0) close(stream->fd);
    *stream = (struct stream){.fd = -1};
}
