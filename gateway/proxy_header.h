/* gateway/proxy_header.h: reads the header of the PROXY protocol, versions 1 and 2, in which a proxy names the client
 * that it speaks for. */
#pragma once
#include "common/address.h"

enum { PROXY_HEADER_MAX = 4096 };

enum proxy_status { PROXY_WHOLE, PROXY_PARTIAL, PROXY_BAD };

struct proxy_header {
    size_t size;
    struct address client; /* Empty if the proxy speaks for itself, as in a health check. */
};

/* PROXY_PARTIAL is never the answer to PROXY_HEADER_MAX bytes. */
enum proxy_status proxy_header_read(const uint8_t *bytes, size_t size, struct proxy_header *header);
