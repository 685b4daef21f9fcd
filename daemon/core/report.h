/* SPDX-License-Identifier: MIT */
/* What a batch has to tell: what its kernels printed, and for
 * ZEBIND_DEBUG_BATCHES what it held and how far it got. */
#pragma once

#include "batch/batch.h"
#include "device/device.h"
#include "launch/printf.h"

/* Takes the whole records that a running launch has printed since `*taken`, which starts as 0. */
void report_printf_so_far(const struct launch *launch, uint32_t *taken,
                          struct printf_output *output);

/* Takes the rest, once the launch has stopped. A failed assertion replaces `error`. */
void report_at_end(const struct launch *launch, uint32_t taken, struct printf_output *output,
                   struct error *error);

/* For a batch of one launch, as it is about to be submitted, and once it is over. */
void report_batch(const struct batch *batch, const struct launch *launch);
void report_outcome(const struct batch *batch, const struct device_submission *submission);
