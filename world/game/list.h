/* world/game/list.h: a buffer used as a list of structs of one type. Adding to it may move its members. */
#pragma once
#include "proto/buffer.h"

// NOLINTBEGIN(bugprone-macro-parentheses): types and declarations take none.
#define LIST_COUNT(type, list) ((list)->size / sizeof(type))
#define LIST_ADD(type, list, ...) \
    ((type *)memcpy(buffer_extend(list, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))
#define EACH(type, member, list) \
    for (type *member = (type *)(list)->data; member && (const uint8_t *)member < (list)->data + (list)->size; member++)
// NOLINTEND(bugprone-macro-parentheses)

/* Keeps the order of the others. */
static inline void list_remove(struct buffer *list, void *member, size_t size) {
    list->size -= size;
    memmove(member, (uint8_t *)member + size, list->size - (size_t)((uint8_t *)member - list->data));
}
