#include "gateway/proxy_header.h"

#include <arpa/inet.h>
#include <string.h>

enum { LINE_MAX_SIZE = 107, LINE_FIELDS = 6, BINARY_FIXED = 16, LOCAL = 0x20, RELAYED = 0x21 };
enum { TCP_OVER_IPV4 = 0x11, TCP_OVER_IPV6 = 0x21, IPV4_BLOCK = 12, IPV6_BLOCK = 36 };

/* "PROXY TCP4 source destination source-port destination-port\r\n" */
static enum proxy_status read_line(const uint8_t *bytes, size_t size, struct proxy_header *header) {
    const uint8_t *end = memmem(bytes, MIN(size, LINE_MAX_SIZE), "\r\n", 2);
    if (!end) return size < LINE_MAX_SIZE ? PROXY_PARTIAL : PROXY_BAD;
    header->size = (size_t)(end - bytes) + 2;
    char line[LINE_MAX_SIZE] = "", *rest = memcpy(line, bytes, header->size - 2);
    const char *fields[LINE_FIELDS];
    for (int i = 0; i < LINE_FIELDS; i++) fields[i] = rest ? strsep(&rest, " ") : "";
    if (strcmp(fields[1], "UNKNOWN") == 0) return PROXY_WHOLE;
    int family = strcmp(fields[1], "TCP4") == 0 ? AF_INET : strcmp(fields[1], "TCP6") == 0 ? AF_INET6 : AF_UNSPEC;
    struct in6_addr source;
    if (rest || !*fields[LINE_FIELDS - 1] || inet_pton(family, fields[2], &source) != 1) return PROXY_BAD;
    header->client = address_of(family, &source);
    return PROXY_WHOLE;
}

/* The signature, a command, a family, the size of the rest, and the rest, which starts with the source. */
static enum proxy_status read_binary(const uint8_t *bytes, size_t size, struct proxy_header *header) {
    if (size < BINARY_FIXED) return PROXY_PARTIAL;
    uint8_t command = bytes[12], family = bytes[13];
    size_t rest = (size_t)bytes[14] << 8 | bytes[15];
    header->size = BINARY_FIXED + rest;
    if ((command != LOCAL && command != RELAYED) || header->size > PROXY_HEADER_MAX) return PROXY_BAD;
    if (size < header->size) return PROXY_PARTIAL;
    if (command == LOCAL || (family != TCP_OVER_IPV4 && family != TCP_OVER_IPV6)) return PROXY_WHOLE;
    if (rest < (family == TCP_OVER_IPV4 ? IPV4_BLOCK : IPV6_BLOCK)) return PROXY_BAD;
    header->client = address_of(family == TCP_OVER_IPV4 ? AF_INET : AF_INET6, bytes + BINARY_FIXED);
    return PROXY_WHOLE;
}

enum proxy_status proxy_header_read(const uint8_t *bytes, size_t size, struct proxy_header *header) {
    static const char line_start[] = "PROXY ", signature[] = "\r\n\r\n\0\r\nQUIT\n";
    *header = (struct proxy_header){0};
    if (memcmp(bytes, line_start, MIN(size, sizeof line_start - 1)) == 0) return read_line(bytes, size, header);
    if (memcmp(bytes, signature, MIN(size, sizeof signature - 1)) == 0) return read_binary(bytes, size, header);
    return PROXY_BAD;
}
