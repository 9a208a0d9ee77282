/* login/likeness.h: what a new name must pass beyond common/name.h, by Unicode's rules for look-alikes (UTS 39). Names
 * that exist are never judged again, so a newer Unicode locks nobody out. */
#pragma once
#include "common/name.h"

enum { LIKENESS_BYTES = 4 * NAME_BYTES };

struct likeness {
    char text[LIKENESS_BYTES]; /* The same for names that look the same, in whatever script. */
};

struct USpoofChecker *likeness_open(void);
void likeness_close(struct USpoofChecker *checker);

/* False for a name that mixes scripts as no language does. */
bool likeness_of(const struct USpoofChecker *checker, const struct name *name, struct likeness *likeness,
                 struct problem *problem);
