#include "gateway/pace.h"

#include "gateway/outbox.h"

enum {
    BUSY_FROM_SESSIONS = 200,
    TICK_US = TICK_MS * 1000,
    FIRST_READ_US = 18000, /* Before the tick. Most is read here, so that the last read is short. */
    PASS_ON_US = 11000,    /* A gateway with no time to sleep passes on whatever it reads from here on. */
    LAST_READ_US = 7000,
    WRITE_SPELL_US = 4000,
    RELEASED_AT_ONCE = 256,
};

static bool is_busy(const struct pace *pace, uint64_t now_us) {
    return pace->node->settings.gather && pace->gateway->session_count >= BUSY_FROM_SESSIONS &&
           now_us - pace->heard_us < TICK_US;
}

void pace_before_flush(struct pace *pace) {
    struct gateway *gateway = pace->gateway;
    uint64_t now_us = node_now_us(pace->node);
    if (gateway->bytes_in != pace->bytes_in) pace->heard_us = now_us;
    pace->bytes_in = gateway->bytes_in;
    bool holds = is_busy(pace, now_us) && now_us + PASS_ON_US < pace->tick_us;
    if (now_us + LAST_READ_US >= pace->tick_us) pace->tick_us = roundup(now_us + LAST_READ_US + 1, TICK_US);
    for (uint32_t i = 0; i < gateway->link_count; i++) gateway->links[i]->is_gathering = holds;
}

void pace_after_flush(struct pace *pace) {
    uint64_t began_us = node_now_us(pace->node), now_us;
    bool is_behind;
    do {
        is_behind = outbox_release(pace->gateway, RELEASED_AT_ONCE);
        pace->flush_transports(pace->context);
        now_us = node_now_us(pace->node);
    } while (is_behind && now_us - began_us < WRITE_SPELL_US);

    if (!is_behind && !is_busy(pace, now_us)) return;
    uint64_t wake_us = pace->tick_us - (now_us + FIRST_READ_US < pace->tick_us ? FIRST_READ_US : LAST_READ_US);
    if (!is_behind && now_us < wake_us) mesh_wait(pace->node->mesh, wake_us - now_us);
    mesh_stay_awake(pace->node->mesh); /* Also after a sleep, which the loop's clock has not seen. */
}
