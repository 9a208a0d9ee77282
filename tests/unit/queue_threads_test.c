/* Items cross from one thread to another whole and in order. Built with ThreadSanitizer, which fails the program at a
 * missing barrier even on a machine that would hide it. */
#include "tests/unit/numbered_items.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { ITEMS = 20000 };

/* Unlike sched_yield(), a short sleep does not cost a whole time slice on a busy machine. It orders no memory. */
static void give_way(void) {
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

static void *produce(void *queue) {
    for (uint32_t number = 0; number < ITEMS; number++) {
        uint8_t body[ITEM_BODY_MAX];
        struct queue_item item;
        make_numbered_item(number, &item, body);
        while (!queue_push(queue, &item, body)) give_way();
    }
    return NULL;
}

int main(void) {
    struct queue queue;
    pthread_t producer;
    queue_init(&queue, 4096);
    pthread_create(&producer, NULL, produce, &queue);
    uint32_t wrong = 0;
    for (uint32_t number = 0; number < ITEMS; number++) {
        while (!queue_peek(&queue)) give_way();
        wrong += !is_numbered_item(queue_peek(&queue), number);
        queue_pop(&queue);
    }
    pthread_join(producer, NULL);
    wrong += queue_peek(&queue) != NULL;
    queue_free(&queue);
    printf("%u of %d items were wrong\n", wrong, ITEMS);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
