/* login/password.h: Argon2id and other costly proofs, off the loop. A few run at once, and a bounded number wait their
 * turn. */
#pragma once
#include "common/settings.h"

#include <sodium.h>
#include <uv.h>

enum password_result { PASSWORD_RIGHT, PASSWORD_WRONG, PASSWORD_BUSY };

/* The submitter's memory, and the hasher's to use until `done`. */
struct password_job {
    const uint8_t *password;
    size_t size;
    bool is_new;                       /* Make `hash` rather than check against it. */
    char hash[crypto_pwhash_STRBYTES]; /* Checking against an empty one takes just as long, and fails. */
    enum password_result result;
    void (*work)(struct password_job *job); /* If it is set, this runs in place of a hash, and gives the result. */
    void (*done)(struct password_job *job);
    struct password_job *prev, *next;
};

struct hasher {
    void (*submit)(struct hasher *hasher, struct password_job *job); /* `done` may run before this returns. */
};

struct hasher *hasher_open(uv_loop_t *loop, const struct settings *settings);

/* No job is answered after this, but those that are running use their memory until the loop has run. */
void hasher_stop(struct hasher *hasher);
void hasher_free(struct hasher *hasher);
