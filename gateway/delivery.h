/* gateway/delivery.h: turns a world's OUTPUT (proto/batch.h) into each client's frames, by copying alone. */
#pragma once
#include "gateway/gateway.h"

/* False if the frame makes no sense. */
bool delivery_receive(struct gateway *gateway, const struct link *link, const struct frame *frame);
