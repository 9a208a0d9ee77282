/* tests/support/outsider.h: clients from beyond loopback, which a test stages through the PROXY protocol, and a
 * certificate to greet them with. A gateway that is to believe them needs the setting BEHIND_PROXY. */
#pragma once
#include "tests/support/raw.h"

#define BEHIND_PROXY "proxies=127.0.0.1"

/* A connection that says that it comes from `address`. */
struct raw outsider_connect(struct cluster *cluster, uint16_t port, const char *address);

/* Logs in once through the first gateway, and leaves. Returns the code of the refusal, or 0 after a Welcome. */
#define OUTSIDER_LOGIN(cluster, address, ...) \
    outsider_login(cluster, address, MESSAGE(Gh__Login, gh__login, .version = PROTOCOL_VERSION, __VA_ARGS__))
Gh__Code outsider_login(struct cluster *cluster, const char *address, const ProtobufCMessage *login);

/* Makes one file with a key and its self-signed certificate for loopback, and returns its path. */
const char *certificate_make(struct cluster *cluster, const char *name);
