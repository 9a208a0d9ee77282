/* common/address.h: clients' IP addresses, as text. An IPv4 address is the same with or without its IPv6 wrapping. */
#pragma once
#include "common/base.h"

#include <netinet/in.h>

struct address {
    char text[INET6_ADDRSTRLEN];
};

/* `bytes` has 4 for AF_INET and 16 for AF_INET6. */
struct address address_of(int family, const void *bytes);

bool address_is_valid(const char *address);
bool address_is_loopback(const char *address);

/* What limits count by: an IPv4 address, or the /64 of an IPv6 one, as a household has all of that. It is empty for
 * loopback, which has no limits, and padded with zeros. */
struct address address_group(const char *address);

struct networks {
    struct network *list;
    size_t count;
};

/* Reads a list such as "10.0.0.0/8, ::1". Free it whether or not this succeeds. */
bool networks_parse(struct networks *networks, const char *text, struct problem *problem);
bool networks_contain(const struct networks *networks, const char *address);
void networks_free(struct networks *networks);
