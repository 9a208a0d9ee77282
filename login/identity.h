/* login/identity.h: checks a JWT from the studio's identity provider. The algorithm is the settings', never the
 * token's, and the expiry, the issuer and the audience are all required. */
#pragma once
#include "common/name.h"
#include "common/settings.h"

enum { SUBJECT_MAX = 255 };

struct identity {
    char subject[SUBJECT_MAX + 1];
    char name[NAME_BYTES]; /* The claim preferred_username, unchecked; it may be empty. */
};

/* Whether the JWT settings are whole and fit each other, or all absent. */
bool identity_check_settings(const struct settings *settings, struct problem *problem);

/* For any thread. */
bool identity_prove(const struct settings *settings, const uint8_t *bytes, size_t size, int64_t now_s,
                    struct identity *identity, struct problem *problem);
