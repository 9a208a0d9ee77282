#include "common/link_address.h"

#include "common/redis_address.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

static bool look_up(const char *host, struct sockaddr_storage *address, struct problem *problem) {
    struct addrinfo *found = NULL;
    int status = getaddrinfo(host, "1", &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (status != 0) return fail(problem, "cannot look up %s: %s", host, gai_strerror(status));
    const struct addrinfo *chosen = preferred_address(found);
    memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

/* Connecting a datagram socket sends nothing, and makes the kernel choose the route. */
static bool facing_redis(const struct settings *settings, struct sockaddr_storage *address, struct problem *problem) {
    struct redis_address redis;
    if (!redis_address_parse(&redis, settings, problem)) return false;
    bool found = look_up(redis.host ? redis.host : "127.0.0.1", address, problem);
    int probe = found ? socket(address->ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (found && (probe < 0 || connect(probe, (struct sockaddr *)address, sizeof *address) != 0 ||
                  getsockname(probe, (struct sockaddr *)address, &(socklen_t){sizeof *address}) != 0))
        found = fail(problem, "no address of this machine leads to Redis at %s: %s", redis.shown, strerror(errno));
    if (probe >= 0) close(probe);
    redis_address_free(&redis);
    return found;
}

char *link_address(const struct settings *settings, struct problem *problem) {
    struct sockaddr_storage address = {0};
    char ip[INET6_ADDRSTRLEN] = "", port[16] = "*";
    if (*settings->link_address ? !look_up(settings->link_address, &address, problem)
                                : !facing_redis(settings, &address, problem))
        return NULL;
    uv_ip_name((struct sockaddr *)&address, ip, sizeof ip);
    if (strcmp(ip, "0.0.0.0") == 0 || strcmp(ip, "::") == 0) {
        fail(problem, "link-address is what other machines dial, so it must be one address, not %s", ip);
        return NULL;
    }
    if (settings->link_port) snprintf(port, sizeof port, "%u", settings->link_port);
    return text_format(address.ss_family == AF_INET6 ? "tcp://[%s]:%s" : "tcp://%s:%s", ip, port);
}
