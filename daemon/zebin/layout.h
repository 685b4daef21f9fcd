/* Where each part of a zebin goes in GPU memory, and what linking patches into it. */
#pragma once

#include "zebin/program.h"

enum relocation_type {
    RELOCATION_NONE,
    RELOCATION_ADDRESS,
    RELOCATION_ADDRESS_LOW,
    RELOCATION_ADDRESS_HIGH,
    RELOCATION_PER_THREAD_OFFSET,
    RELOCATION_IMMEDIATE,
    RELOCATION_SEND,
    RELOCATION_ADDRESS_16,
    RELOCATION_TYPE_COUNT,
};

struct placed_section {
    enum program_segment segment;
    uint64_t offset;
    const uint8_t *bytes; /* the client's, until the program is linked; NULL for zeros */
    uint64_t size;
};

/* `size` bytes at `offset` get (the target segment's address + addend) >> shift. */
struct relocation {
    uint64_t addend;
    uint32_t offset;
    uint8_t segment;
    uint8_t target; /* PROGRAM_SEGMENT_COUNT for a plain number */
    uint8_t size;
    uint8_t shift;
};

struct function {
    const char *name;
    uint32_t offset, size;
};

struct program_layout {
    struct placed_section *sections; /* by ELF index; of size 0 if it is not loaded */
    size_t section_count;
    struct relocation *relocations;
    size_t relocation_count;
    struct function *functions;
    size_t function_count;
};
