/* common/name.h: account and character names. Two names that people would take for one have the same key. */
#pragma once
#include "common/base.h"

enum { NAME_CHARACTERS_MIN = 2, NAME_CHARACTERS_MAX = 32, NAME_BYTES = NAME_CHARACTERS_MAX * 4 + 1 };

struct name {
    char shown[NAME_BYTES];
    char key[NAME_BYTES]; /* What Redis keys hold. */
};

bool name_parse(struct name *name, const uint8_t *bytes, size_t size, struct problem *problem);
