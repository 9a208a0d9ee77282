#include "common/uid.h"

#include <assert.h>
#include <sys/mman.h>

static size_t reserved_size(const struct uid_array *array) {
    return (size_t)array->limit * sizeof(struct uid_slot);
}

void uid_array_init(struct uid_array *array, uint32_t limit, uint32_t first_serial) {
    *array = (struct uid_array){.limit = limit, .serial = first_serial};
    /* Only addresses are reserved. Growing then touches new pages and never copies old ones. */
    array->slots =
        mmap(NULL, reserved_size(array), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (array->slots == MAP_FAILED) abort();
}

void uid_array_free(struct uid_array *array) {
    munmap(array->slots, reserved_size(array));
    free(array->held);
}

static void grow(struct uid_array *array) {
    uint32_t size = array->size + MIN(array->limit - array->size, (uint32_t)UID_GROWTH);
    for (uint32_t handle = array->size; handle < size; handle++) array->slots[handle].next_free = handle + 1;
    array->first_free = array->size;
    array->size = size;
}

static int descending(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left < right) - (left > right);
}

/* Notes the serials that are live as the counter wraps, so that its next round steps over them. */
static void hold_live_serials(struct uid_array *array) {
    free(array->held);
    array->held = NEW_ARRAY(uint32_t, array->live);
    array->wrapped_live = 0;
    for (uint32_t handle = 0; handle < array->size; handle++)
        if (array->slots[handle].serial) array->held[array->wrapped_live++] = array->slots[handle].serial;
    qsort(array->held, array->wrapped_live, sizeof *array->held, descending);
}

static uint32_t next_serial(struct uid_array *array) {
    for (;;) {
        if (++array->serial == 0)
            hold_live_serials(array);
        else if (array->wrapped_live && array->held[array->wrapped_live - 1] == array->serial)
            array->wrapped_live--;
        else
            return array->serial;
    }
}

uint64_t uid_create(struct uid_array *array, void *owner) {
    assert(owner);
    if (array->live == array->limit) return UID_NONE;
    if (array->live == array->size) grow(array);
    uint32_t serial = next_serial(array), handle = array->first_free;
    array->first_free = array->slots[handle].next_free;
    array->slots[handle] = (struct uid_slot){.owner = owner, .serial = serial};
    array->live++;
    return (uint64_t)handle << 32 | serial;
}

void uid_destroy(struct uid_array *array, uint64_t uid) {
    assert(uid_find(array, uid));
    array->slots[uid_handle(uid)] = (struct uid_slot){.next_free = array->first_free};
    array->first_free = uid_handle(uid);
    array->live--;
}
