/* common/text.h: what is done to users' text before it is trusted, compared or shown. */
#pragma once
#include "common/base.h"
#include "proto/buffer.h"

/* Whether the bytes are UTF-8 without a NUL. */
bool text_is_valid(const uint8_t *bytes, size_t size);

/* Skips the byte-order mark that some editors start a file with. */
const char *text_after_mark(const char *text);

/* Appends `text` with control characters and stray bytes written as \xNN. A NUL follows it, uncounted. */
void text_append_printable(struct buffer *out, const char *text);
