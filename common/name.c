#include "common/name.h"

#include "common/text.h"

#include <string.h>
#include <utf8proc.h>

enum { TYPED_BYTES_MAX = 512 };

static bool is_allowed(utf8proc_int32_t point, bool first) {
    utf8proc_category_t category = utf8proc_category(point);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) return true;
    if (category == UTF8PROC_CATEGORY_ND) return true;
    bool mark = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC;
    return !first && (mark || point == '_' || point == '-' || point == '.');
}

static bool normalise(char out[NAME_BYTES], const uint8_t *bytes, size_t size, utf8proc_option_t options) {
    uint8_t *text = NULL;
    options |= UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE;
    utf8proc_ssize_t length = utf8proc_map(bytes, (utf8proc_ssize_t)size, &text, options);
    bool fits = length >= 0 && length < NAME_BYTES;
    if (fits) memcpy(out, text, (size_t)length + 1);
    free(text);
    return fits;
}

/* Normalising splits the vowel AM of Thai and Lao in two, which nobody writes and some fonts draw badly. */
static void rejoin_vowels(char *text) {
    static const char *const vowels[][2] = {{"\u0e4d\u0e32", "\u0e33"}, {"\u0ecd\u0eb2", "\u0eb3"}};
    for (size_t i = 0; i < COUNT_OF(vowels); i++) {
        for (char *at; (at = strstr(text, vowels[i][0]));) {
            const char *rest = at + strlen(vowels[i][0]);
            memmove(mempcpy(at, vowels[i][1], strlen(vowels[i][1])), rest, strlen(rest) + 1);
        }
    }
}

bool name_parse(struct name *name, const uint8_t *bytes, size_t size, struct problem *problem) {
    if (!text_is_valid(bytes, size)) return fail(problem, "A name must be UTF-8 text.");
    size_t count = 0;
    /* Normalising takes time that grows with the square of a run of accents. */
    if (size && size <= TYPED_BYTES_MAX && normalise(name->shown, bytes, size, 0) &&
        normalise(name->key, bytes, size, UTF8PROC_CASEFOLD)) {
        rejoin_vowels(name->shown);
        for (const uint8_t *at = (const uint8_t *)name->shown; *at; count++) {
            utf8proc_int32_t point = 0;
            at += utf8proc_iterate(at, -1, &point);
            if (!is_allowed(point, count == 0))
                return fail(problem, "A name holds letters and digits, and after the first of them also _ - and .");
        }
    }
    if (count < NAME_CHARACTERS_MIN || count > NAME_CHARACTERS_MAX)
        return fail(problem, "A name has %d to %d characters.", NAME_CHARACTERS_MIN, NAME_CHARACTERS_MAX);
    return true;
}
