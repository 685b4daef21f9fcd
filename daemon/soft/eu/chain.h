/* SPDX-License-Identifier: MIT */
/* A dpas marked {Atomic} is chained to the next, which starts without waiting for it. A member of a
 * chain therefore reads registers as they were before the members still in the pipeline wrote them.
 * The compiler relies on that: on DG2 it heads a chain with a dummy dpas whose destination is the
 * accumulator of the real one. {Fwd} hands a result straight to the next member's src0.
 *
 * Here a result is written at once, and the chain keeps the bytes that it replaced. */
#pragma once

#include "soft/eu/op.h"

/* A source of this dpas as it sees it, in the registers or in `spare`. */
const uint8_t *eu_chain_source(struct eu_thread *thread, const struct eu_op *op, unsigned source,
                               unsigned size, uint8_t spare[static EU_DPAS_OPERAND_BYTES]);

/* Call this once the sources have been read, and before `size` bytes of result are written. */
void eu_chain_advance(struct eu_thread *thread, const struct eu_op *op, unsigned size);
