/* SPDX-License-Identifier: MIT */
/* Bits that are no bug until they are used, as in Memcheck. There are two kinds: what nothing has
 * written, and what was read out of bounds by a load that the compiler may have widened. */
#pragma once

#include "soft/check/state.h"

/* An origin is the number of the load, with these flags. */
enum {
    ORIGIN_UNWRITTEN = 0, /* in local memory, until a load gives it its number */
    ORIGIN_STRAY = 1 << CHECK_SITE_BITS,
    ORIGIN_COMPUTED = 2 << CHECK_SITE_BITS, /* it is more than a copy */
};

/* Of an element of up to 8 bytes. */
struct taint {
    uint64_t bits;
    uint16_t origin;
};

static inline struct taint taint_join(struct taint a, struct taint b)
{
    return (struct taint){a.bits | b.bits, MAX(a.bits ? a.origin : 0, b.bits ? b.origin : 0)};
}

static inline struct taint shadow_read(const struct shadow *shadow, size_t offset, unsigned bytes)
{
    struct taint taint = {0};

    /* Every shadow has room for a wide read. */
    memcpy(&taint.bits, shadow->bits + offset, sizeof(taint.bits));
    taint.bits &= low_bits(bytes * 8);
    for (unsigned i = 0; taint.bits && i < bytes; i++) {
        if (shadow->bits[offset + i])
            taint.origin = MAX(taint.origin, shadow->origins[offset + i]);
    }
    return taint;
}

static inline void shadow_write(struct shadow *shadow, size_t offset, unsigned bytes,
                                struct taint taint)
{
    for (unsigned i = 0; i < bytes; i++) {
        shadow->bits[offset + i] = taint.bits >> i * 8;
        shadow->origins[offset + i] = taint.origin;
    }
}

#define SHADOW_BYTES(size) ((size) * (sizeof(uint8_t) + sizeof(uint16_t)))

/* A clean one, for the rest of the walk. */
struct shadow shadow_new(struct checker *checker, size_t size);

/* The taint of all the bytes in a mask. */
uint64_t taint_of_bytes(unsigned bytes);

/* Those of a range's bytes that lie in dwords of poison. */
unsigned poisoned_bytes(const struct soft_range *range, const struct soft_location *location);

void taint_begin_group(struct check_group *group);
void taint_begin_thread(struct check_thread *thread);

/* `bytes` is in the thread's registers, or else is clean. */
struct taint taint_read(const struct check_thread *thread, const uint8_t *bytes, unsigned size);
void taint_write(struct check_thread *thread, const uint8_t *bytes, unsigned size,
                 struct taint taint);
void taint_clear(struct check_thread *thread, const uint8_t *bytes, unsigned size);

/* For bits that the running instruction loads. */
struct taint taint_new(struct check_thread *thread, unsigned lane, uint64_t bits, bool is_stray,
                       const struct soft_location *location);

/* Reports it, unless it is clean, or is a result that is only a copy of unwritten memory. */
void taint_use(struct check_thread *thread, unsigned lane, enum soft_action action,
               struct taint taint);

/* For the running instruction, in a thread that is tainted. Sends are access.c's. */
void taint_propagate(struct check_thread *thread);
