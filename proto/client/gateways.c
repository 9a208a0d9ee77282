#include "proto/client/gateways.h"

#include "proto/client/owned.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <stdio.h>

static bool refuse(char *problem, const char *subject, const char *cause) {
    if (problem) snprintf(problem, GH_PROBLEM_SIZE, "%s: %s", subject, cause);
    return false;
}

/* Cuts `text` into a host and a port. NULL if it is neither "host", "host:port", "[host]:port" nor bare IPv6. */
static const char *split(char *text, const char **port) {
    char *colon = strrchr(text, ':'), *bracket = *text == '[' ? strchr(text, ']') : NULL;
    if (bracket ? colon == bracket + 1 : colon && colon == strchr(text, ':')) {
        char *end;
        unsigned long number = strtoul(colon + 1, &end, 10);
        if (*end || number < 1 || number > UINT16_MAX) return NULL;
        *port = colon + 1;
        *colon = 0;
    }
    if (!bracket) return *text ? text : NULL;
    *bracket = 0;
    return bracket[1] ? NULL : text + 1;
}

static bool look_up(struct gh_gateways *gateways, const char *written, char *problem) {
    char text[NI_MAXHOST];
    snprintf(text, sizeof text, "%s", written);
    const char *port = gateways->websocket ? "7180" : "7100", *host = split(text, &port);
    if (!host) return refuse(problem, written, "expected host:port, with a port from 1 to 65535");
    struct addrinfo *found;
    int status = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status) return refuse(problem, written, gai_strerror(status));
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        gateways->addresses =
            allocated(reallocarray(gateways->addresses, gateways->count + 1, sizeof *gateways->addresses));
        struct gateway_address *address = &gateways->addresses[gateways->count++];
        *address = (struct gateway_address){
            .size = each->ai_addrlen,
            .is_numeric = inet_pton(each->ai_family, host, &(struct in6_addr){.s6_addr = {0}}) == 1};
        memcpy(&address->socket, each->ai_addr, each->ai_addrlen);
        snprintf(address->host, sizeof address->host, "%s", host);
    }
    freeaddrinfo(found);
    return true;
}

static bool trust(struct gh_gateways *gateways, const char *ca_file, char *problem) {
    SSL_CTX *tls = gateways->tls = allocated(SSL_CTX_new(TLS_client_method()));
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_mode(tls,
                     SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF); /* Frames show a cut. */
    SSL_CTX_set_read_ahead(tls, 1);
    if (ca_file ? SSL_CTX_load_verify_file(tls, ca_file) : SSL_CTX_set_default_verify_paths(tls)) return true;
    ERR_clear_error();
    return refuse(problem, ca_file ? ca_file : "the system's store", "cannot be read as PEM certificates");
}

struct gh_gateways *gh_gateways_open(const struct gh_gateways_options *options, char *problem) {
    struct gh_gateways *gateways = allocated(calloc(1, sizeof *gateways));
    char *list = allocated(strdup(options->addresses ? options->addresses : "")), *rest = NULL;
    bool good = true;
    gateways->websocket = options->websocket;
    for (char *each = strtok_r(list, ", \t\r\n", &rest); each && good; each = strtok_r(NULL, ", \t\r\n", &rest))
        good = look_up(gateways, each, problem);
    free(list);
    good = good && (gateways->count || refuse(problem, "addresses", "expected at least one host:port"));
    if (good && (options->tls || options->ca_file)) good = trust(gateways, options->ca_file, problem);
    if (good) return gateways;
    gh_gateways_free(gateways);
    return NULL;
}

void gh_gateways_free(struct gh_gateways *gateways) {
    if (!gateways) return;
    SSL_CTX_free(gateways->tls);
    free(gateways->addresses);
    free(gateways);
}
