/* Two ends of a link over a channel that loses, repeats, delays and refuses messages. */
#include "tests/support/suite.h"

#include "common/base.h"
#include "common/link.h"
#include "common/random.h"

enum { FLYING_MAX = 4096, SETTLE_TICKS = 40 };

struct weather {
    uint32_t loss, repeats, refusals; /* Of every 100. */
    uint32_t delay_ticks;
};

struct end {
    struct link link;
    struct channel *channel;
    struct end *other;
    uint32_t written, read;
};

struct channel {
    struct end ends[2];
    struct weather weather;
    struct random random;
    uint64_t seed;
    uint32_t tick, count, transmissions;
    struct flying {
        struct end *to;
        uint32_t due;
        struct buffer bytes;
    } flying[FLYING_MAX];
};

static bool chance(struct channel *channel, uint32_t per_100) {
    return random_below(&channel->random, 100) < per_100;
}

static bool transmit(struct link *link, const void *bytes, size_t size) {
    struct end *end = link->user;
    struct channel *channel = end->channel;
    if (chance(channel, channel->weather.refusals) || channel->count + 2 > FLYING_MAX) return false;
    channel->transmissions++;
    if (chance(channel, channel->weather.loss)) return true;
    for (int copies = 1 + chance(channel, channel->weather.repeats); copies--;) {
        struct flying *flying = &channel->flying[channel->count++];
        *flying = (struct flying){end->other,
                                  channel->tick + random_below(&channel->random, channel->weather.delay_ticks + 1)};
        buffer_append(&flying->bytes, bytes, size);
    }
    return true;
}

static struct channel *channel_new(uint64_t seed, uint32_t first_number) {
    struct channel *channel = NEW(struct channel);
    channel->random.state = channel->seed = seed;
    for (uint32_t i = 0; i < 2; i++)
        channel->ends[i] = (struct end){{.self = i + 1,
                                         .user = &channel->ends[i],
                                         .transmit = transmit,
                                         .sealed = first_number,
                                         .sent = first_number,
                                         .received = first_number},
                                        channel,
                                        &channel->ends[!i]};
    return channel;
}

static void channel_free(struct channel *channel) {
    for (uint32_t i = 0; i < channel->count; i++) buffer_free(&channel->flying[i].bytes);
    link_free(&channel->ends[0].link);
    link_free(&channel->ends[1].link);
    free(channel);
}

static void write_frame(struct end *end, size_t size) {
    end->written++;
    memset(link_append(&end->link, end->written, size), (int)end->written, size);
}

static void deliver(struct flying *flying) {
    struct end *end = flying->to;
    struct span frames = link_receive(&end->link, flying->bytes.data, flying->bytes.size);
    for (struct frame frame; frame_take(&frames, UINT32_MAX, &frame) == FRAME_WHOLE;)
        if (frame.id != ++end->read || (frame.size && frame.body[frame.size - 1] != (uint8_t)frame.id))
            ck_abort_msg("seed %lu: frame %u came in place of %u", end->channel->seed, frame.id, end->read);
    buffer_free(&flying->bytes);
}

static void pass_tick(struct channel *channel) {
    for (int i = 0; i < 2; i++) {
        link_flush(&channel->ends[i].link);
        link_tick(&channel->ends[i].link);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < channel->count; i++) {
        if (channel->flying[i].due <= channel->tick)
            deliver(&channel->flying[i]);
        else
            channel->flying[kept++] = channel->flying[i];
    }
    channel->count = kept;
    channel->tick++;
}

static void assert_all_arrives_once_calm(struct channel *channel) {
    channel->weather = (struct weather){0};
    for (int i = 0; i < SETTLE_TICKS; i++) pass_tick(channel);
    for (const struct end *end = channel->ends; end < channel->ends + 2; end++)
        ck_assert_msg(!end->link.broken && link_is_settled(&end->link) && !end->link.unacked_bytes &&
                          end->other->read == end->written,
                      "seed %lu: %u of %u frames came", channel->seed, end->other->read, end->written);
}

START_TEST(every_frame_arrives_once_and_in_order_in_any_weather) {
    for (uint64_t seed = 1; seed <= 200; seed++) {
        struct channel *channel = channel_new(seed, seed % 2 ? 0 : UINT32_MAX - 50);
        struct random *random = &channel->random;
        channel->weather = (struct weather){random_below(random, 50), random_below(random, 50),
                                            random_below(random, 50), random_below(random, 6)};
        for (int tick = 0; tick < 200; tick++) {
            for (uint32_t count = random_below(random, 5); count--;)
                write_frame(&channel->ends[random_below(random, 2)], random_below(random, 40));
            pass_tick(channel);
        }
        assert_all_arrives_once_calm(channel);
        channel_free(channel);
    }
}
END_TEST

START_TEST(a_lost_last_batch_is_found_though_nothing_follows_it) {
    struct channel *channel = channel_new(1, 0);
    assert_all_arrives_once_calm(channel);
    channel->weather.loss = 100;
    for (int i = 0; i < 3; i++) write_frame(&channel->ends[0], 700000); /* More than one batch holds. */
    pass_tick(channel);
    ck_assert(!link_is_settled(&channel->ends[0].link));
    assert_all_arrives_once_calm(channel);
    channel_free(channel);
}
END_TEST

START_TEST(a_new_peer_is_answered_within_a_few_ticks) {
    struct channel *channel = channel_new(1, 0);
    link_tick(&channel->ends[0].link);
    deliver(&channel->flying[--channel->count]);
    for (int i = 0; i < 3; i++) pass_tick(channel);
    ck_assert(channel->ends[0].link.heard);
    channel_free(channel);
}
END_TEST

START_TEST(an_idle_link_stays_up_on_about_a_message_a_second) {
    struct channel *channel = channel_new(1, 0);
    for (int i = 0; i < 100 * 20; i++) pass_tick(channel);
    ck_assert_uint_le(channel->transmissions, 2 * 102);
    assert_all_arrives_once_calm(channel);
    channel_free(channel);
}
END_TEST

START_TEST(a_link_breaks_after_long_silence_and_stays_broken) {
    struct channel *channel = channel_new(1, 0);
    channel->weather.loss = 100;
    write_frame(&channel->ends[0], 1);
    for (int i = 1; i < LINK_BROKEN_TICKS; i++) pass_tick(channel);
    ck_assert(!channel->ends[1].link.broken);
    pass_tick(channel);
    channel->weather.loss = 0;
    for (int i = 0; i < SETTLE_TICKS; i++) pass_tick(channel);
    ck_assert(channel->ends[1].link.broken && !channel->ends[1].read);
    channel_free(channel);
}
END_TEST

START_TEST(a_short_or_foreign_message_breaks_the_link_and_brings_no_frames) {
    const struct link_head foreign = {.protocol = UINT32_MAX, .number = 1};
    for (size_t size = 0; size <= sizeof foreign; size++) {
        struct link link = {0};
        ck_assert(!link_receive(&link, (const uint8_t *)&foreign, size).size && link.broken);
    }
}
END_TEST

SUITE("link", a_new_peer_is_answered_within_a_few_ticks, every_frame_arrives_once_and_in_order_in_any_weather,
      a_lost_last_batch_is_found_though_nothing_follows_it, an_idle_link_stays_up_on_about_a_message_a_second,
      a_link_breaks_after_long_silence_and_stays_broken,
      a_short_or_foreign_message_breaks_the_link_and_brings_no_frames)
