/* What a fuzz target provides. It aborts if an input breaks one of its checks. */
#pragma once

#include "base/macro.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
