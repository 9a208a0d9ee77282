/* tests/fuzz/harness.h: what a harness defines. It returns 0, and aborts when a promise is broken. */
#pragma once
#include <stddef.h>
#include <stdint.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
