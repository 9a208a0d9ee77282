/* common/redis_address.h: where Redis is, and how to be let in. */
#pragma once
#include "common/settings.h"

#include <netdb.h>

struct redis_address {
    char *path; /* Of a Unix socket; NULL for TCP. */
    char *host;
    char *user, *password; /* NULL if not given. */
    uint16_t port;
    uint32_t database;
    char *shown; /* Without the password, for messages. */

    /* Channels are common to all databases, so letters go by PREFIX mail: in database 0, and by PREFIX mail3: in
     * database 3. Functions learn that number from `scope`: the prefix and, unless it is 0, a newline and the number.
     */
    char *scope, *channels;
};

/* From the `redis` setting, or else the socket in `dir`. A problem never repeats the URL, which may hold a secret. */
bool redis_address_parse(struct redis_address *address, const struct settings *settings, struct problem *problem);
void redis_address_free(struct redis_address *address);

/* Of a name's addresses, the IPv4 one if there is one: Redis listens there by default. */
const struct addrinfo *preferred_address(const struct addrinfo *found);
