/* tests/unit/numbered_items.h: queue items whose every byte follows from their number, so that the reader can check
 * them without being told anything. */
#pragma once
#include "common/queue.h"
#include "common/random.h"

#include <string.h>

enum { ITEM_BODY_MAX = 200 };

static inline void make_numbered_item(uint32_t number, struct queue_item *item, uint8_t body[ITEM_BODY_MAX]) {
    struct random random = {number};
    *item = (struct queue_item){.session = random_next(&random), .id = ~number, .seq = number};
    item->size = random_below(&random, ITEM_BODY_MAX + 1);
    for (uint32_t i = 0; i < item->size; i++) body[i] = (uint8_t)(number + i);
}

static inline bool is_numbered_item(const struct queue_item *item, uint32_t number) {
    uint8_t body[ITEM_BODY_MAX];
    struct queue_item expected;
    make_numbered_item(number, &expected, body);
    return item && item->session == expected.session && item->id == expected.id && item->seq == number &&
           item->size == expected.size && memcmp(item->body, body, item->size) == 0;
}
