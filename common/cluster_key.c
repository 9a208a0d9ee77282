#include "common/cluster_key.h"

#include "common/log.h"

#include <sodium.h>
#include <string.h>
#include <zmq.h>

#define ZAP_ENDPOINT "inproc://zeromq.zap.01"
#define ZAP_DOMAIN "gatehold"

/* The frames of a request, as in ZeroMQ's RFC 27. */
enum { ZAP_VERSION, ZAP_REQUEST, ZAP_DOMAIN_NAME, ZAP_ADDRESS, ZAP_IDENTITY, ZAP_MECHANISM, ZAP_KEY, ZAP_FRAMES };
enum { ZAP_FRAME_MAX = 64, WARNING_EVERY_MS = 10000 };

struct cluster_key_text cluster_key_generate(void) {
    struct cluster_key_text key;
    uint8_t secret[CLUSTER_KEY_BYTES];
    randombytes_buf(secret, sizeof secret);
    sodium_bin2hex(key.text, sizeof key.text, secret, sizeof secret);
    return key;
}

bool cluster_key_parse(struct cluster_key *key, const char *text, struct problem *problem) {
    uint8_t hash[crypto_generichash_BYTES];
    size_t size = 0;
    if (sodium_hex2bin(key->secret, sizeof key->secret, text, strlen(text), " \r\n", &size, NULL) != 0 ||
        size != sizeof key->secret || crypto_scalarmult_base(key->public, key->secret) != 0)
        return fail(problem, "cluster-key is 64 hexadecimal digits, as `gatehold keygen` makes them");
    crypto_generichash(hash, sizeof hash, key->public, sizeof key->public, NULL, 0);
    sodium_bin2hex(key->fingerprint, sizeof key->fingerprint, hash, sizeof key->fingerprint / 2);
    return true;
}

bool cluster_key_apply(const struct cluster_key *key, void *socket, bool listens) {
    if (zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, key->secret, sizeof key->secret) != 0) return false;
    if (listens)
        return zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int)) == 0 &&
               zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, ZAP_DOMAIN, strlen(ZAP_DOMAIN)) == 0;
    return zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, key->public, sizeof key->public) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, key->public, sizeof key->public) == 0;
}

struct doorkeeper {
    uv_poll_t poll;
    void *socket;
    uint8_t admitted[CLUSTER_KEY_BYTES];
    uint64_t next_warning_ms;
};

static bool answer_one(struct doorkeeper *keeper) {
    char frames[ZAP_FRAMES][ZAP_FRAME_MAX + 1] = {0};
    int sizes[ZAP_FRAMES] = {0};
    for (int count = 0, more = 1; more; count++) {
        int at = MIN(count, ZAP_KEY);
        if ((sizes[at] = zmq_recv(keeper->socket, frames[at], ZAP_FRAME_MAX, ZMQ_DONTWAIT)) < 0) return false;
        zmq_getsockopt(keeper->socket, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }
    bool admits = strcmp(frames[ZAP_MECHANISM], "CURVE") == 0 && sizes[ZAP_KEY] == CLUSTER_KEY_BYTES &&
                  sodium_memcmp(frames[ZAP_KEY], keeper->admitted, CLUSTER_KEY_BYTES) == 0;
    if (!admits && uv_now(keeper->poll.loop) >= keeper->next_warning_ms) {
        log_warning("refused a link from %s, which does not hold the cluster's key", frames[ZAP_ADDRESS]);
        keeper->next_warning_ms = uv_now(keeper->poll.loop) + WARNING_EVERY_MS;
    }
    const char *const reply[] = {"1.0", frames[ZAP_REQUEST], admits ? "200" : "400", "", "", ""};
    for (size_t i = 0; i < COUNT_OF(reply); i++)
        zmq_send(keeper->socket, reply[i], strlen(reply[i]),
                 ZMQ_DONTWAIT | (i + 1 < COUNT_OF(reply) ? ZMQ_SNDMORE : 0));
    return true;
}

static void on_request(uv_poll_t *poll, int status UNUSED, int events UNUSED) {
    while (answer_one(poll->data)) {
    }
}

struct doorkeeper *doorkeeper_open(uv_loop_t *loop, void *context, const struct cluster_key *key) {
    void *socket = zmq_socket(context, ZMQ_REP);
    int fd = -1;
    if (!socket) return NULL;
    zmq_setsockopt(socket, ZMQ_LINGER, &(int){0}, sizeof(int));
    if (zmq_bind(socket, ZAP_ENDPOINT) != 0 || zmq_getsockopt(socket, ZMQ_FD, &fd, &(size_t){sizeof fd}) != 0) {
        zmq_close(socket);
        return NULL;
    }
    struct doorkeeper *keeper = NEW(struct doorkeeper);
    keeper->socket = socket;
    memcpy(keeper->admitted, key->public, sizeof keeper->admitted);
    uv_poll_init(loop, &keeper->poll, fd);
    keeper->poll.data = keeper;
    uv_poll_start(&keeper->poll, UV_READABLE, on_request);
    answer_one(keeper); /* ZMQ_FD signals only once the socket has been found empty. */
    return keeper;
}

static void free_keeper(uv_handle_t *poll) {
    free(poll->data);
}

void doorkeeper_close(struct doorkeeper *doorkeeper) {
    if (!doorkeeper) return;
    uv_close((uv_handle_t *)&doorkeeper->poll, free_keeper);
    zmq_close(doorkeeper->socket);
}
