/* SPDX-License-Identifier: MIT */
/* The fields of a descriptor of the load and store cache. Private to the router. */
#pragma once

#include "soft/bits.h"

enum {
    OPCODE = BIT_RANGE(5, 0),
    RESERVED_LOW = BIT_RANGE(6, 6),
    ADDRESS_SIZE = BIT_RANGE(8, 7),
    PACKS_ROWS = BIT_RANGE(7, 7), /* of a 2D block */
    DATA_SIZE = BIT_RANGE(11, 9),
    VECTOR_SIZE = BIT_RANGE(14, 12),
    CHANNELS = BIT_RANGE(15, 12),
    TRANSPOSED = BIT_RANGE(15, 15),
    ADDRESS_TYPE = BIT_RANGE(30, 29),
    RESERVED_HIGH = BIT_RANGE(31, 31),
};

enum opcode {
    OPCODE_LOAD,
    OPCODE_LOAD_STRIDED,
    OPCODE_LOAD_QUAD,
    OPCODE_LOAD_BLOCK_2D,
    OPCODE_STORE,
    OPCODE_STORE_STRIDED,
    OPCODE_STORE_QUAD,
    OPCODE_STORE_BLOCK_2D,
    OPCODE_LOAD_STATUS = 27,
    OPCODE_STORE_UNCOMPRESSED,
    OPCODE_FENCE = 31,
    OPCODE_STORE_UNCOMPRESSED_QUAD,
    OPCODE_COUNT = 64,
};

enum address_type {
    ADDRESS_FLAT,
    ADDRESS_BINDLESS,
    ADDRESS_STATE_HEAP,
    ADDRESS_BINDING_TABLE,
};

enum address_size {
    ADDRESS_16 = 1,
    ADDRESS_32,
    ADDRESS_64,
};

enum data_size {
    DATA_8,
    DATA_16,
    DATA_32,
    DATA_64,
    DATA_8_IN_32,
    DATA_16_IN_32,
    DATA_16_IN_HIGH_HALF,
};

static const struct {
    uint8_t memory_bytes, register_bytes;
} data_sizes[8] = {{1, 1}, {2, 2}, {4, 4}, {8, 8}, {1, 4}, {2, 4}, {2, 4}};

static const uint8_t vector_sizes[8] = {1, 2, 3, 4, 8, 16, 32, 64};
