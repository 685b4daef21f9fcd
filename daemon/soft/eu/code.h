/* The cache of translated code. */
#pragma once

#include "base/budget.h"
#include "soft/eu/op.h"

/* Consecutive instructions, entered at the first and left by any branch that is taken. */
struct eu_block {
    uint64_t key;      /* eu_block_key() */
    uint64_t dispatch; /* the last in which memory was seen to hold `bytes` */
    struct eu_block *next_in_bucket;
    unsigned grf_count;
    unsigned size_bytes;
    const uint8_t *bytes;
    struct eu_op ops[];
};

enum {
    EU_CODE_BUCKETS = 4096,
    EU_CODE_MAX_BYTES = 64 * MIB,
    EU_CODE_STEP_BYTES = 128 * KIB, /* in which it is paid for; the first is its owner's to pay */
};

struct eu_code {
    struct eu_target target;
    uint64_t dispatch;
    struct arena arena;
    struct expense expense;
    struct eu_block *buckets[EU_CODE_BUCKETS];
    struct eu_builder builder;
};

/* Translation depends on cr0.0. */
static inline uint64_t eu_block_key(const struct eu_thread *thread)
{
    return (uint64_t)thread->registers.control[0] << 32 | thread->ip;
}

static inline bool eu_block_is_next(const struct eu_block *block, const struct eu_code *code,
                                    const struct eu_thread *thread)
{
    return block && block->key == eu_block_key(thread) && block->dispatch == code->dispatch;
}

static inline struct eu_block **eu_code_bucket(struct eu_code *code, uint32_t ip)
{
    return &code->buckets[ip / ISA_COMPACT_BYTES % EU_CODE_BUCKETS];
}

/* The block that the thread runs next, or NULL after a Fault. Making room can free all others. */
struct eu_block *eu_code_find(struct eu_code *code, struct eu_thread *thread);
