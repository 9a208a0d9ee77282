/* common/queue.h: the one queue type, used by the GameHolder, each world and each player.
 *
 * First in, first out, and bounded. One producer thread and one consumer thread may use it at once, with no lock and
 * no allocation per message: items lie whole in a ring of bytes, and are read where they lie. */
#pragma once
#include "common/base.h"

#include <stdatomic.h>

struct queue_item {
    uint64_t session;
    uint32_t id, seq, size;
    uint8_t body[];
};

struct queue {
    uint8_t *ring;
    uint32_t capacity;           /* In bytes, a power of two. */
    _Atomic uint32_t head, tail; /* Bytes ever popped and pushed. */
};

void queue_init(struct queue *queue, uint32_t capacity);
void queue_free(struct queue *queue);

/* Copies in `item` and the `item->size` bytes of `body`. False, and no change, if there is no room. */
bool queue_push(struct queue *queue, const struct queue_item *item, const void *body);

/* As queue_push(), but a full ring doubles until it has `capacity_max` bytes, so that a queue that is seldom long
 * stays small. Only for a thread that owns both ends and holds no item. */
bool queue_push_growing(struct queue *queue, const struct queue_item *item, const void *body, uint32_t capacity_max);

/* The oldest item, or NULL. It stays valid until queue_pop(). */
const struct queue_item *queue_peek(struct queue *queue);
void queue_pop(struct queue *queue);
void queue_clear(struct queue *queue);

/* For a consumer that will soon peek. */
static inline void queue_prefetch(const struct queue *queue) {
    uint32_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
    if (head != atomic_load_explicit(&queue->tail, memory_order_relaxed))
        __builtin_prefetch(queue->ring + (head & (queue->capacity - 1)));
}

/* Counts by walking. For the consumer. */
uint32_t queue_count(const struct queue *queue);
