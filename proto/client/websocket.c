#include "proto/client/websocket.h"

#include <sys/param.h>
#include <sys/random.h>

enum { FINAL = 0x80, MASKED = 0x80, OPCODE = 0x0f, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10 };
enum { SIZE_IN_2 = 126, SIZE_IN_8 = 127, MASK_SIZE = 4, KEY_SIZE = 16, ANSWER_MAX = 8 << 10 };

static void fill_randomly(uint8_t *bytes, size_t size) {
    if (getrandom(bytes, size, 0) != (ssize_t)size) abort();
}

void websocket_ask(struct websocket *socket, const struct gateway_address *address) {
    uint8_t key[KEY_SIZE], key_text[KEY_SIZE * 2];
    fill_randomly(key, sizeof key);
    EVP_EncodeBlock(key_text, key, sizeof key);
    bool is_ipv6 = strchr(address->host, ':');
    buffer_printf(&socket->out,
                  "GET /ws HTTP/1.1\r\nHost: %s%s%s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                  "Sec-WebSocket-Key: %s\r\nSec-WebSocket-Version: 13\r\n\r\n",
                  is_ipv6 ? "[" : "", address->host, is_ipv6 ? "]" : "", key_text);
    socket->has_asked = true;
}

void websocket_hear(struct websocket *socket, uint8_t byte, const char **failure) {
    static const char consent[] = "HTTP/1.1 101 ", end[] = "\r\n\r\n";
    struct buffer *answer = &socket->answer;
    buffer_append(answer, &byte, 1);
    if (answer->size > ANSWER_MAX || memcmp(answer->data, consent, MIN(answer->size, strlen(consent))) != 0) {
        *failure = "The server has no WebSocket on that port";
    } else if (answer->size > strlen(end) && memcmp(answer->data + answer->size - strlen(end), end, strlen(end)) == 0) {
        socket->is_open = true;
        buffer_free(answer);
    }
}

static void append_frame(struct buffer *out, uint8_t opcode, struct buffer *payload) {
    size_t size = payload->size, size_bytes = size < SIZE_IN_2 ? 0 : size <= UINT16_MAX ? 2 : 8;
    uint8_t *at = buffer_extend(out, 2 + size_bytes + MASK_SIZE + size);
    *at++ = FINAL | opcode;
    *at++ = (uint8_t)(MASKED | (!size_bytes ? size : size_bytes == 2 ? SIZE_IN_2 : SIZE_IN_8));
    while (size_bytes--) *at++ = (uint8_t)((uint64_t)size >> 8 * size_bytes);
    fill_randomly(at, MASK_SIZE);
    for (size_t i = 0; i < size; i++) at[MASK_SIZE + i] = payload->data[i] ^ at[i % MASK_SIZE];
    buffer_consume(payload, size);
}

void websocket_wrap(struct websocket *socket, struct buffer *bytes) {
    append_frame(&socket->out, BINARY, bytes);
}

static bool has_header(const struct websocket *socket) {
    uint8_t size = socket->header[1];
    return socket->header_size == (size == SIZE_IN_8 ? WEBSOCKET_HEADER_MAX : size == SIZE_IN_2 ? 4 : 2);
}

static void take_header_byte(struct websocket *socket, uint8_t byte) {
    socket->header[socket->header_size++] = byte;
    if (socket->header_size == 2) socket->payload_left = byte < SIZE_IN_2 ? byte : 0;
    if (socket->header_size > 2) socket->payload_left = socket->payload_left << 8 | byte;
}

size_t websocket_unwrap(struct websocket *socket, uint8_t *bytes, size_t size, const char **failure) {
    size_t kept = 0;
    for (struct span rest = {bytes, size}; rest.size;) {
        if (!has_header(socket)) take_header_byte(socket, *span_take(&rest, 1));
        if (!has_header(socket)) continue;
        uint8_t opcode = socket->header[0] & OPCODE;
        if (opcode == CLOSE || (socket->header[1] & MASKED) || (opcode > CLOSE && socket->header[1] >= SIZE_IN_2)) {
            *failure = "The server closed the connection";
            break;
        }
        size_t part = (size_t)MIN(socket->payload_left, rest.size);
        const uint8_t *payload = span_take(&rest, part);
        if (opcode == PING) buffer_append(&socket->answer, payload, part);
        if (opcode < CLOSE) memmove(bytes + kept, payload, part);
        if (opcode < CLOSE) kept += part;
        if ((socket->payload_left -= part)) continue;
        if (opcode == PING && socket->out.size < ANSWER_MAX) append_frame(&socket->out, PONG, &socket->answer);
        socket->answer.size = socket->header_size = 0;
    }
    return kept;
}

void websocket_free(struct websocket *socket) {
    buffer_free(&socket->out);
    buffer_free(&socket->answer);
}
