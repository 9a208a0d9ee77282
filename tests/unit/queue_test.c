/* The queue on one thread; queue_threads_test.c has it on two. */
#include "tests/support/suite.h"

#include "tests/unit/numbered_items.h"

/* Pushes and pops in bursts, and returns how many pushes were refused. */
static uint32_t mix(struct queue *queue, uint64_t seed, uint32_t capacity_max) {
    struct random random = {seed};
    uint32_t pushed = 0, popped = 0, refused = 0;
    for (int burst = 0; burst < 400; burst++) {
        for (uint32_t count = random_below(&random, 30); count--;) {
            uint8_t body[ITEM_BODY_MAX];
            struct queue_item item;
            make_numbered_item(pushed, &item, body);
            bool taken =
                capacity_max ? queue_push_growing(queue, &item, body, capacity_max) : queue_push(queue, &item, body);
            if (!taken && pushed == popped) ck_abort_msg("seed %lu: an empty queue refused an item", seed);
            pushed += taken;
            refused += !taken;
        }
        for (uint32_t count = random_below(&random, 30); count-- && popped < pushed; queue_pop(queue))
            if (!is_numbered_item(queue_peek(queue), popped++))
                ck_abort_msg("seed %lu: item %u is wrong", seed, popped - 1);
        if ((popped == pushed) != !queue_peek(queue)) ck_abort_msg("seed %lu: it is wrong about being empty", seed);
    }
    return refused;
}

START_TEST(items_come_out_whole_and_in_order_and_a_refusal_changes_nothing) {
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct queue queue;
        queue_init(&queue, 512U << seed % 3);
        queue.head = queue.tail = 0U - 8192; /* The counters wrap early on. */
        ck_assert_uint_gt(mix(&queue, seed, 0), 0);
        queue_free(&queue);
    }
}
END_TEST

START_TEST(a_growing_queue_keeps_its_order_and_its_bound) {
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct queue queue;
        queue_init(&queue, 32);
        ck_assert_uint_gt(mix(&queue, seed, 4096), 0);
        ck_assert_uint_eq(queue.capacity, 4096);
        queue_free(&queue);
    }
}
END_TEST

START_TEST(every_byte_of_the_ring_is_used_and_clearing_frees_it) {
    struct queue queue;
    queue_init(&queue, 1024);
    for (int round = 0; round < 2; round++) {
        int count = 0;
        while (queue_push(&queue, &(struct queue_item){0}, NULL)) count++;
        ck_assert_int_eq(count, 32);
        queue_clear(&queue);
        ck_assert_ptr_null(queue_peek(&queue));
    }
    ck_assert(!queue_push(&queue, &(struct queue_item){.size = UINT32_MAX}, ""));
    queue_free(&queue);
}
END_TEST

SUITE("queue", items_come_out_whole_and_in_order_and_a_refusal_changes_nothing,
      a_growing_queue_keeps_its_order_and_its_bound, every_byte_of_the_ring_is_used_and_clearing_frees_it)
