/* Any bytes as a PROXY header. However they are split, the verdict is the same. */
#include "gateway/proxy_header.h"
#include "tests/fuzz/harness.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct proxy_header whole, part;
    size = MIN(size, PROXY_HEADER_MAX);
    enum proxy_status status = proxy_header_read(data, size, &whole);
    assert(status != PROXY_PARTIAL || size < PROXY_HEADER_MAX);
    if (status != PROXY_WHOLE) return 0;
    assert(whole.size <= size);
    assert(!*whole.client.text || address_is_valid(whole.client.text));
    for (size_t cut = 0; cut < whole.size; cut++) assert(proxy_header_read(data, cut, &part) == PROXY_PARTIAL);
    assert(proxy_header_read(data, whole.size, &part) == PROXY_WHOLE);
    assert(part.size == whole.size && strcmp(part.client.text, whole.client.text) == 0);
    return 0;
}
