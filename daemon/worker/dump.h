/* SPDX-License-Identifier: MIT */
/* What ZEBIND_DEBUG_BATCHES logs, for finding out why a GPU does not take our batches. */
#pragma once

#include "batch/batch.h"
#include "device/device.h"

/* For a batch of one launch, as it is about to be submitted, and once it is over. */
void dump_batch(const struct batch *batch, const struct launch *launch);
void dump_outcome(const struct batch *batch, const struct device_submission *submission);
