/* Tells a zebin from the other files that people bring in its place. */
#pragma once

#include "base/error.h"

/* A zebin, an archive, or another binary with kernels, such as SPIR-V. Its start is enough. */
bool is_binary_kernel(const uint8_t *bytes, size_t size);

bool is_zebin(const uint8_t *bytes, size_t size);

/* Says what these bytes are instead, and how to make a zebin of them. */
void refuse_other_format(const uint8_t *bytes, size_t size, struct error *error);
