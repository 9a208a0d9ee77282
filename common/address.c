#include "common/address.h"

#include <arpa/inet.h>
#include <string.h>

enum { IPV4_AT = 12, IPV4_BITS = 32, IPV6_BITS = 128, GROUP_BYTES = 8, LOOPBACK_NET = 127 };

struct network {
    struct in6_addr base;
    unsigned bits;
};

static bool parse(const char *text, struct in6_addr *six) {
    *six = (struct in6_addr){.s6_addr = {[10] = 0xff, 0xff}};
    return inet_pton(AF_INET, text, six->s6_addr + IPV4_AT) == 1 || inet_pton(AF_INET6, text, six) == 1;
}

struct address address_of(int family, const void *bytes) {
    struct address address = {""};
    struct in6_addr six = {.s6_addr = {0}};
    if (family == AF_INET6) memcpy(&six, bytes, sizeof six);
    if (IN6_IS_ADDR_V4MAPPED(&six))
        inet_ntop(AF_INET, six.s6_addr + IPV4_AT, address.text, sizeof address.text);
    else
        inet_ntop(family, bytes, address.text, sizeof address.text);
    return address;
}

bool address_is_valid(const char *address) {
    struct in6_addr six;
    return parse(address, &six);
}

bool address_is_loopback(const char *address) {
    struct in6_addr six;
    return parse(address, &six) &&
           (IN6_IS_ADDR_V4MAPPED(&six) ? six.s6_addr[IPV4_AT] == LOOPBACK_NET : IN6_IS_ADDR_LOOPBACK(&six));
}

struct address address_group(const char *address) {
    struct in6_addr six;
    if (address_is_loopback(address) || !parse(address, &six)) return (struct address){""};
    if (!IN6_IS_ADDR_V4MAPPED(&six)) memset(six.s6_addr + GROUP_BYTES, 0, GROUP_BYTES);
    return address_of(AF_INET6, &six);
}

static bool parse_network(char *text, struct network *network) {
    const char *address = strsep(&text, "/");
    unsigned long most = strchr(address, ':') ? IPV6_BITS : IPV4_BITS, bits = most;
    char *end = NULL;
    if (text) bits = strtoul(text, &end, 10);
    network->bits = (unsigned)(IPV6_BITS - most + bits);
    return parse(address, &network->base) && bits <= most && (!text || (end != text && !*end));
}

bool networks_parse(struct networks *networks, const char *text, struct problem *problem) {
    char *copy = must(strdup(text)), *rest = NULL;
    bool good = true;
    *networks = (struct networks){NEW_ARRAY(struct network, strlen(text) / 2 + 1), 0};
    for (char *each = strtok_r(copy, ", \t", &rest); each && good; each = strtok_r(NULL, ", \t", &rest)) {
        int length = (int)strlen(each);
        good = parse_network(each, &networks->list[networks->count++]) ||
               fail(problem, "\"%.*s\" is neither an address nor a network such as 10.0.0.0/8", length,
                    text + (each - copy));
    }
    free(copy);
    return good;
}

static bool contains(const struct network *network, const struct in6_addr *six) {
    unsigned whole = network->bits / 8, odd = network->bits % 8;
    return memcmp(network->base.s6_addr, six->s6_addr, whole) == 0 &&
           (!odd || (network->base.s6_addr[whole] ^ six->s6_addr[whole]) >> (8 - odd) == 0);
}

bool networks_contain(const struct networks *networks, const char *address) {
    struct in6_addr six;
    if (!networks->count || !parse(address, &six)) return false;
    for (size_t i = 0; i < networks->count; i++)
        if (contains(&networks->list[i], &six)) return true;
    return false;
}

void networks_free(struct networks *networks) {
    free(networks->list);
}
