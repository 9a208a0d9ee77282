#include "common/text.h"

#include <utf8proc.h>

bool text_is_valid(const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t used = utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(size - at), &point);
        if (used <= 0 || point == 0) return false;
        at += (size_t)used;
    }
    return true;
}

static bool steers_output(utf8proc_int32_t point) {
    const utf8proc_property_t *property = utf8proc_get_property(point);
    bool reorders = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return reorders || property->category == UTF8PROC_CATEGORY_CC || property->category == UTF8PROC_CATEGORY_ZL ||
           property->category == UTF8PROC_CATEGORY_ZP;
}

const char *text_after_mark(const char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

void text_append_printable(struct buffer *out, const char *text) {
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t plain = 0;
        while (at[plain] >= ' ' && at[plain] <= '~') plain++;
        utf8proc_ssize_t used = plain ? plain : utf8proc_iterate(at, -1, &point);
        if (plain || (used > 0 && !steers_output(point))) {
            buffer_append(out, at, (size_t)used);
            at += used;
        } else {
            buffer_printf(out, "\\x%02x", *at++);
        }
    }
    *buffer_reserve(out, 1) = 0;
}
