#include "login/likeness.h"

#include <unicode/uspoof.h>
#include <utf8proc.h>

struct USpoofChecker *likeness_open(void) {
    UErrorCode status = U_ZERO_ERROR;
    USpoofChecker *checker = must(uspoof_open(&status));
    /* One script, or Latin with those of Chinese, Japanese or Korean. */
    uspoof_setRestrictionLevel(checker, USPOOF_HIGHLY_RESTRICTIVE);
    uspoof_setChecks(
        checker, USPOOF_RESTRICTION_LEVEL | USPOOF_MIXED_NUMBERS | USPOOF_INVISIBLE | USPOOF_HIDDEN_OVERLAY, &status);
    return checker;
}

void likeness_close(struct USpoofChecker *checker) {
    uspoof_close(checker);
}

bool likeness_of(const struct USpoofChecker *checker, const struct name *name, struct likeness *likeness,
                 struct problem *problem) {
    UErrorCode status = U_ZERO_ERROR;
    if (uspoof_check2UTF8(checker, name->shown, -1, NULL, &status))
        return fail(problem, "A name keeps to one alphabet and one kind of digits, and repeats no accent.");
    /* Capitals and small letters have look-alikes of their own, so both are replaced. */
    *likeness = (struct likeness){""};
    uspoof_getSkeletonUTF8(checker, 0, name->shown, -1, likeness->text, LIKENESS_BYTES - 1, &status);
    char *folded = U_SUCCESS(status) ? (char *)utf8proc_NFKC_Casefold((const uint8_t *)likeness->text) : NULL;
    if (folded) uspoof_getSkeletonUTF8(checker, 0, folded, -1, likeness->text, LIKENESS_BYTES - 1, &status);
    free(folded);
    return U_SUCCESS(status) || fail(problem, "That name is too long.");
}
