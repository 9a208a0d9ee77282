#include "gateway/outlet.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/socket.h>

bool outlet_drain(struct outlet *outlet) {
    struct buffer *backlog = &outlet->backlog;
    if (!backlog->size) return true;
    ssize_t sent = send(outlet->fd, backlog->data, backlog->size, MSG_NOSIGNAL);
    if (sent > 0) buffer_consume(backlog, (size_t)sent);
    if (sent < 0 && errno != EAGAIN) buffer_free(backlog); /* The reading side learns of the failure too. */
    return !backlog->size;
}

static int write_record(BIO *bio, const char *bytes, int size) {
    struct outlet *outlet = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (outlet->capture) {
        buffer_append(outlet->capture, bytes, (size_t)size);
        return size;
    }
    bool is_clear = outlet_drain(outlet);
    ssize_t sent = is_clear ? send(outlet->fd, bytes, (size_t)size, MSG_NOSIGNAL) : -1;
    if (sent < 0 && (!is_clear || errno == EAGAIN)) BIO_set_retry_write(bio);
    return (int)sent;
}

static long control(BIO *bio UNUSED, int command, long number UNUSED, void *pointer UNUSED) {
    return command == BIO_CTRL_FLUSH;
}

BIO_METHOD *outlet_method_new(void) {
    BIO_METHOD *method = must(BIO_meth_new(BIO_TYPE_SOURCE_SINK, "outlet"));
    BIO_meth_set_write(method, write_record);
    BIO_meth_set_ctrl(method, control);
    return method;
}

void outlet_attach(struct outlet *outlet, const BIO_METHOD *method, SSL *tls) {
    BIO *bio = must(BIO_new(method));
    *outlet = (struct outlet){tls, SSL_get_fd(tls)};
    BIO_set_data(bio, outlet);
    BIO_set_init(bio, 1);
    SSL_set0_wbio(tls, bio);
}

bool outlet_seal(struct outlet *outlet, const uint8_t *bytes, size_t size, struct buffer *records) {
    outlet->capture = records;
    bool is_sealed = SSL_write(outlet->tls, bytes, (int)size) == (int)size;
    outlet->capture = NULL;
    if (!is_sealed) ERR_clear_error();
    return is_sealed;
}
