/* common/base.h: the few things that C lacks. Allocation never returns NULL: every input has a bound, so running out
 * of memory is a crash like any other, and the cluster survives those. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNUSED __attribute__((unused))

/* Passes on what an allocator returned, or aborts. */
static inline void *must(void *memory) {
    if (!memory) abort();
    return memory;
}

#define NEW_ARRAY(type, count) ((type *)must(calloc(MAX((size_t)(count), 1), sizeof(type))))
#define NEW(type) NEW_ARRAY(type, 1)

/* Why something was refused, in words for the person who can mend it. */
struct problem {
    char text[512];
};

/* Fills `problem` and returns false, so that a check reads `return fail(problem, ...)`. */
bool fail(struct problem *problem, const char *format, ...) PRINTF_LIKE(2);

/* A new string, which the caller frees. */
char *text_format(const char *format, ...) PRINTF_LIKE(1);

/* Finds the valid name closest to a wrong one: start with `{.wrong = name}`, offer every valid name, read `best`. */
struct nearest {
    const char *wrong, *best;
    size_t distance;
};
void nearest_offer(struct nearest *nearest, const char *name);
