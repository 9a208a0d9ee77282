/* deploy/admin/port/metrics.h: the figures that every process reports to Redis, in Prometheus's text format. */
#pragma once
#include "common/settings.h"
#include "proto/buffer.h"

/* Blocks. If Redis is away, that is the only metric. */
void metrics_write(struct buffer *out, const struct settings *settings);
