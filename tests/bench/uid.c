/* tests/bench/uid.c: the UID array beside the C library's red-black tree, with 1,000,000 entities in random order. */
#include "common/uid.h"
#include "common/random.h"
#include "tests/support/figure.h"

#include <search.h>
#include <stdio.h>
#include <time.h>

enum { COUNT = 1000000 };
enum step { CREATE, LOOK_UP, DESTROY, STEPS };

struct field {
    uint64_t uids[COUNT], shuffled[COUNT]; /* An entity here is just its place in `uids`. */
    double array_ns[STEPS], tree_ns[STEPS];
};

/* The thread's own time, so that other work on the machine counts for little. */
static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double lap(double *began_ns) {
    double took_ns = now_ns() - *began_ns;
    *began_ns += took_ns;
    return took_ns / COUNT;
}

static void shuffle(struct field *field) {
    struct random random = {1};
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t other = random_below(&random, i + 1);
        field->shuffled[i] = field->shuffled[other];
        field->shuffled[other] = field->uids[i];
    }
}

/* Returns the time of the slowest growth. */
static double time_array(struct field *field) {
    struct uid_array array;
    uid_array_init(&array, COUNT, 12345);
    double slowest_ns = 0, began_ns = now_ns();
    for (uint32_t i = 0; i < COUNT; i++) {
        double grows_ns = i % UID_GROWTH ? 0 : now_ns();
        field->uids[i] = uid_create(&array, &field->uids[i]);
        if (i % UID_GROWTH == 0) slowest_ns = MAX(slowest_ns, now_ns() - grows_ns);
    }
    field->array_ns[CREATE] = lap(&began_ns);
    shuffle(field);
    lap(&began_ns);
    for (uint32_t i = 0; i < COUNT; i++) must(uid_find(&array, field->shuffled[i]));
    field->array_ns[LOOK_UP] = lap(&began_ns);
    for (uint32_t i = 0; i < COUNT; i++) uid_destroy(&array, field->shuffled[i]);
    field->array_ns[DESTROY] = lap(&began_ns);
    uid_array_free(&array);
    return slowest_ns;
}

/* The key is the pointer itself, which spares the tree a cache miss at every level. */
static int compare(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void time_tree(struct field *field) {
    void *tree = NULL;
    double began_ns = now_ns();
    for (uint32_t i = 0; i < COUNT; i++) must(tsearch((void *)field->uids[i], &tree, compare));
    field->tree_ns[CREATE] = lap(&began_ns);
    for (uint32_t i = 0; i < COUNT; i++) must(tfind((void *)field->shuffled[i], &tree, compare));
    field->tree_ns[LOOK_UP] = lap(&began_ns);
    for (uint32_t i = 0; i < COUNT; i++) must(tdelete((void *)field->shuffled[i], &tree, compare));
    field->tree_ns[DESTROY] = lap(&began_ns);
}

int main(void) {
    static const char *const names[] = {[CREATE] = "create", [LOOK_UP] = "look up", [DESTROY] = "destroy"};
    struct field *field = NEW(struct field);
    for (uint32_t i = 0; i < COUNT; i++) field->uids[i] = i; /* Its pages are not the array's cost. */
    double growth_ns = time_array(field);
    time_tree(field);
    for (enum step step = 0; step < STEPS; step++) {
        figure(field->tree_ns[step] / field->array_ns[step], "times tsearch's speed",
               AT_LEAST(step == LOOK_UP ? 50 : 10), "UIDs: %s among %d", names[step], COUNT);
        figure(field->array_ns[step], "ns", NO_TARGET, "UIDs: time to %s", names[step]);
    }
    figure(growth_ns / 1e6, "ms", AT_MOST(1), "UIDs: the slowest growth");
    free(field);
}
