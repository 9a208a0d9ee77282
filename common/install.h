/* common/install.h: finds the files that ship with the programs, installed or in the checkout that built them. */
#pragma once

/* PREFIX/share/gatehold/`installed` beside this program's bin folder if that exists, or else `in_source`, which is
 * relative to the source tree. The caller frees it. */
char *install_find(const char *installed, const char *in_source);

/* The folder of a built page, such as "browser": beside this program, or else where it would be installed. */
char *install_find_page(const char *name);
