#include "common/queue.h"

#include <assert.h>
#include <string.h>

/* An item never wraps around the ring. Where one would, a filler takes up the rest. */
enum { ALIGNMENT = 32 };
static const uint32_t FILLER = UINT32_MAX;
_Static_assert(sizeof(struct queue_item) <= ALIGNMENT, "a filler must fit in whatever is left");

static size_t footprint(uint32_t size) {
    return (offsetof(struct queue_item, body) + size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static struct queue_item *item_at(const struct queue *queue, uint32_t position) {
    return (struct queue_item *)(queue->ring + (position & (queue->capacity - 1)));
}

static uint32_t room_to_end(const struct queue *queue, uint32_t position) {
    return queue->capacity - (position & (queue->capacity - 1));
}

void queue_init(struct queue *queue, uint32_t capacity) {
    assert(capacity >= ALIGNMENT && (capacity & (capacity - 1)) == 0);
    *queue = (struct queue){.ring = must(malloc(capacity)), .capacity = capacity};
}

void queue_free(struct queue *queue) {
    free(queue->ring);
}

bool queue_push(struct queue *queue, const struct queue_item *item, const void *body) {
    uint32_t tail = atomic_load_explicit(&queue->tail, memory_order_relaxed);
    uint32_t used = tail - atomic_load_explicit(&queue->head, memory_order_acquire);
    size_t size = footprint(item->size);
    uint32_t filler = size > room_to_end(queue, tail) ? room_to_end(queue, tail) : 0;
    if (filler + size > queue->capacity - used) return false;
    if (filler) item_at(queue, tail)->size = FILLER;
    struct queue_item *stored = item_at(queue, tail + filler);
    *stored = *item;
    if (item->size) memcpy(stored->body, body, item->size);
    atomic_store_explicit(&queue->tail, tail + filler + (uint32_t)size, memory_order_release);
    return true;
}

bool queue_push_growing(struct queue *queue, const struct queue_item *item, const void *body, uint32_t capacity_max) {
    while (!queue_push(queue, item, body)) {
        if (queue->capacity >= capacity_max) return false;
        struct queue larger;
        queue_init(&larger, queue->capacity * 2);
        for (const struct queue_item *old; (old = queue_peek(queue)); queue_pop(queue))
            queue_push(&larger, old, old->body);
        queue_free(queue);
        *queue = larger;
    }
    return true;
}

const struct queue_item *queue_peek(struct queue *queue) {
    uint32_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
    if (head == atomic_load_explicit(&queue->tail, memory_order_acquire)) return NULL;
    if (item_at(queue, head)->size == FILLER) {
        head += room_to_end(queue, head);
        atomic_store_explicit(&queue->head, head, memory_order_release);
    }
    return item_at(queue, head);
}

void queue_pop(struct queue *queue) {
    const struct queue_item *item = queue_peek(queue);
    assert(item);
    uint32_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
    atomic_store_explicit(&queue->head, head + (uint32_t)footprint(item->size), memory_order_release);
}

void queue_clear(struct queue *queue) {
    while (queue_peek(queue)) queue_pop(queue);
}

uint32_t queue_count(const struct queue *queue) {
    uint32_t count = 0, tail = atomic_load_explicit(&queue->tail, memory_order_acquire);
    for (uint32_t at = atomic_load_explicit(&queue->head, memory_order_relaxed); at != tail;) {
        uint32_t size = item_at(queue, at)->size;
        count += size != FILLER;
        at += size == FILLER ? room_to_end(queue, at) : (uint32_t)footprint(size);
    }
    return count;
}
