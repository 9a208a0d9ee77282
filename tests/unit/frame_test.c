/* Framing: however a stream is cut up, the same frames come out. */
#include "tests/support/suite.h"

#include "common/random.h"
#include "proto/frame.h"

#include <sys/param.h>

enum { FRAMES = 60 };

static struct buffer random_stream(struct random *random) {
    static const uint32_t sizes[] = {0, 1, 11, 12, 13, 300, REQUEST_MAX};
    struct buffer stream = {0};
    for (uint32_t seq = 1; seq <= FRAMES; seq++) {
        uint32_t size = sizes[random_below(random, sizeof sizes / sizeof *sizes)];
        uint8_t *body = frame_append(&stream, (uint32_t)random_next(random), seq, size);
        for (uint32_t i = 0; i < size; i++) body[i] = (uint8_t)random_next(random);
    }
    return stream;
}

START_TEST(any_split_gives_the_same_frames) {
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct random random = {seed};
        struct buffer stream = random_stream(&random), held = {0}, again = {0};
        uint32_t longest_cut = 1U << seed % 15, count = 0;
        for (size_t at = 0, size = 0; at < stream.size; at += size) {
            size = 1 + random_below(&random, (uint32_t)MIN(longest_cut, stream.size - at));
            buffer_append(&held, stream.data + at, size);
            struct span rest = {held.data, held.size};
            for (struct frame frame; frame_take(&rest, REQUEST_MAX, &frame) == FRAME_WHOLE; count++)
                memcpy(frame_append(&again, frame.id, frame.seq, frame.size), frame.body, frame.size);
            if (rest.size < held.size) buffer_consume(&held, held.size - rest.size);
        }
        ck_assert_msg(count == FRAMES && !held.size && again.size == stream.size, "seed %lu", seed);
        ck_assert_mem_eq(again.data, stream.data, stream.size);
        buffer_free(&stream);
        buffer_free(&held);
        buffer_free(&again);
    }
}
END_TEST

START_TEST(a_frame_that_is_too_large_is_known_by_its_header_alone) {
    const uint32_t sizes[] = {REQUEST_MAX + 1, INT32_MAX, UINT32_MAX - FRAME_HEADER + 1, UINT32_MAX};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const uint32_t header[] = {sizes[i], 7, 9};
        struct span rest = {(const uint8_t *)header, FRAME_HEADER - 1};
        struct frame frame = {0};
        ck_assert_int_eq(frame_take(&rest, REQUEST_MAX, &frame), FRAME_PARTIAL);
        rest.size++;
        ck_assert_int_eq(frame_take(&rest, REQUEST_MAX, &frame), FRAME_TOO_LARGE);
        ck_assert(frame.seq == 9 && rest.size == FRAME_HEADER);
        ck_assert_int_eq(frame_take(&rest, UINT32_MAX, &frame), FRAME_PARTIAL);
    }
}
END_TEST

SUITE("frame", any_split_gives_the_same_frames, a_frame_that_is_too_large_is_known_by_its_header_alone)
