/* SPDX-License-Identifier: MIT */
/* The loads and stores that host vectors carry out, for a whole gang: those with an address of the
 * usual size for each lane and no header, and loads of blocks. The messages' handlers define what
 * they mean. */
#pragma once

#include "soft/eu/gang.h"

/* What each lane moves. Bytes and words have a dword in the registers. */
enum eu_elements {
    EU_ONE_BYTE,
    EU_ONE_WORD,
    EU_ONE_DWORD,
    EU_DWORDS,
    EU_QWORDS,
    EU_ELEMENTS_COUNT
};

struct eu_transfer_handlers {
    unsigned lanes; /* that a message must have at least */
    /* By access, and by whether addresses have 64 bits. src[1] is what they store. */
    eu_handler *handlers[SOFT_WRITE + 1][2][EU_ELEMENTS_COUNT];
    /* For a block of whole dwords that any lane, or all together, enable. */
    eu_handler *load_block;
};

/* vector_transfer.c is compiled once for each path. */
extern const struct eu_transfer_handlers eu_transfer_portable;
#ifdef __x86_64__
extern const struct eu_transfer_handlers eu_transfer_avx2, eu_transfer_avx512;
#endif

/* Whether it is one for `handlers`, or for `load_block`. */
bool eu_suits_vectors(const struct soft_message *message);
bool eu_is_plain_block_load(const struct soft_message *message);

enum eu_elements eu_elements_of(const struct soft_transfer *transfer);

/* Gives the builder's last operation, a send, one of those handlers if one can take it. */
void eu_lower_transfer(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct eu_op *op);

/* Sends those lanes of one thread's message to its handler. False is a Fault. */
bool eu_send_lanes(struct eu_thread *thread, const struct eu_op *op, uint32_t lanes);
