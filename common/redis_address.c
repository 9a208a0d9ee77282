#include "common/redis_address.h"

#include <ctype.h>
#include <string.h>

enum { DEFAULT_PORT = 6379 };

static char *percent_decoded(const char *from, const char *end) {
    char *text = NEW_ARRAY(char, end - from + 1), *out = text;
    for (; from < end; from++) {
        bool escaped =
            *from == '%' && end - from > 2 && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *out++ = (char)(escaped ? strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from);
        if (escaped) from += 2;
    }
    return text;
}

/* Reads "user:password@" if it is there, and returns what follows. */
static const char *parse_credentials(struct redis_address *address, const char *rest) {
    const char *at = *rest == '/' ? NULL : strrchr(rest, '@');
    if (!at) return rest;
    const char *colon = memchr(rest, ':', (size_t)(at - rest));
    if (colon && colon > rest) address->user = percent_decoded(rest, colon);
    address->password = percent_decoded(colon ? colon + 1 : rest, at);
    return at + 1;
}

static bool parse_host(struct redis_address *address, const char *rest) {
    bool bracketed = *rest == '[';
    size_t size = strcspn(rest + bracketed, bracketed ? "]" : ":/");
    address->host = must(strndup(rest + bracketed, size));
    char *end = (char *)rest + bracketed + size;
    if (bracketed && *end++ != ']') return false;
    unsigned long port = *end == ':' ? strtoul(end + 1, &end, 10) : DEFAULT_PORT;
    unsigned long database = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    address->port = (uint16_t)port;
    address->database = (uint32_t)database;
    address->shown = text_format("%s:%lu", address->host, port);
    return size && !*end && port && port <= UINT16_MAX && database <= UINT16_MAX;
}

bool redis_address_parse(struct redis_address *address, const struct settings *settings, struct problem *problem) {
    *address = (struct redis_address){0};
    const char *url = settings->redis;
    if (!*url) address->path = text_format("%s/redis.sock", settings->dir);
    if (strncmp(url, "unix://", 7) == 0) address->path = must(strdup(parse_credentials(address, url + 7)));
    if (address->path) address->shown = must(strdup(address->path));
    if (address->path ||
        (strncmp(url, "redis://", 8) == 0 && parse_host(address, parse_credentials(address, url + 8)))) {
        address->scope = text_format(address->database ? "%s\n%u" : "%s", settings->prefix, address->database);
        address->channels =
            text_format(address->database ? "%smail%u:" : "%smail:", settings->prefix, address->database);
        return true;
    }
    redis_address_free(address);
    return fail(problem, "redis is a URL such as redis://user:password@host:6379/0 or unix:///path/to/redis.sock");
}

void redis_address_free(struct redis_address *address) {
    free(address->path);
    free(address->host);
    free(address->user);
    free(address->password);
    free(address->shown);
    free(address->scope);
    free(address->channels);
    *address = (struct redis_address){0};
}

const struct addrinfo *preferred_address(const struct addrinfo *found) {
    for (const struct addrinfo *other = found; other; other = other->ai_next)
        if (other->ai_family == AF_INET) return other;
    return found;
}
