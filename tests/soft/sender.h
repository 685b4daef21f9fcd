/* Sends messages with no kernel or batch. */
#pragma once

#include "support/unit.h"

#include "soft/message/message.h"

#define SENDER_BYTES 4096
#define SENDER_ADDRESS (UINT64_C(5) << 32)
#define SENDER_THREADS 4

/* Entries of the binding table. */
enum {
    SURFACE_WHOLE,
    SURFACE_SHORT, /* SHORT_SURFACE_BYTES of the same memory */
    SURFACE_NULL,
    SURFACE_OVERSIZED, /* it reaches past the mapping */
    SURFACE_COUNT,
    SHORT_SURFACE_BYTES = 1000,
};

union bytes {
    uint8_t bytes[SENDER_BYTES];
    uint16_t words[SENDER_BYTES / 2];
    uint32_t dwords[SENDER_BYTES / 4];
    uint64_t qwords[SENDER_BYTES / 8];
    float floats[SENDER_BYTES / 4];
    double doubles[SENDER_BYTES / 8];
};

extern struct sender {
    union bytes *memory, *slm; /* on the heap, where a sanitizer guards their ends */
    union bytes src0, src1, dst;
    uint32_t lanes, extended;

    const struct hw_generation *generation;
    struct soft_space *space;
    struct soft_memory host;
    struct soft_shared shared;
    struct soft_port ports[SENDER_THREADS], *port;
} sender;

/* Dword n of memory holds 1000 + n, and of SLM 5000 + n. All lanes are enabled. */
void sender_begin(const char *target);
int sender_tear_down(void **state);

bool sender_try(struct soft_send send);
void sender_send(enum isa_sfid sfid, uint32_t descriptor, unsigned lane_count,
                 unsigned src0_length);
void sender_expect_fault(enum isa_sfid sfid, uint32_t descriptor, unsigned lane_count,
                         unsigned src0_length, const char *text);

/* Descriptors, built apart from the decoders' own tables. */
enum {
    DC0_BLOCK_READ,
    DC0_DWORD_READ = 3,
    DC0_BYTE_READ,
    DC0_BLOCK_WRITE = 8
};
enum {
    DC1_READ = 1,
    DC1_ATOMIC,
    DC1_WORD_ATOMIC,
    DC1_WRITE = 9,
    DC1_A64_READ = 17,
    DC1_A64_ATOMIC,
    DC1_A64_WRITE = 25,
    DC1_FLOAT_ATOMIC = 27,
    DC1_HALF_ATOMIC
};
enum {
    TABLE_SLM = 254,
    TABLE_STATELESS,
    LEGACY_HEADER = 1 << 19
};
#define LEGACY(type, control, index) ((type) << 14 | (control) << 8 | (index))

enum {
    LSC_LOAD,
    LSC_LOAD_STRIDED,
    LSC_LOAD_QUAD,
    LSC_STORE = 4,
    LSC_STORE_STRIDED,
    LSC_STORE_QUAD,
    LSC_INCREMENT = 8,
    LSC_FLOAT_ADD = 19,
    LSC_STATUS = 27
};
enum {
    A16 = 1,
    A32,
    A64
};
enum {
    D8,
    D16,
    D32,
    D64,
    D8_IN_32,
    D16_IN_32,
    D16_IN_HIGH
};
enum {
    LSC_TRANSPOSED = 1 << 15,
    LSC_TABLE = 3 << 29
};
#define LSC(opcode, address, data, vector) \
    ((opcode) | (address) << 7 | (data) << 9 | (vector) << 12)
