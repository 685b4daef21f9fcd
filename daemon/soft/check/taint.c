/* SPDX-License-Identifier: MIT */
#include "soft/check/taint.h"

/* As a float, and as two halves, it is tiny but normal, so that it does little harm. */
static const uint32_t poison = 0x1db71ca9;

/* A load's latest tainted read in each lane. The bits that are used are most likely from that. */
struct tainted_read {
    struct act act;
    struct soft_location location;
};

void soft_fill_with_poison(struct gpu_span span)
{
    for (uint64_t i = -span.address % sizeof(poison); range_fits(i, sizeof(poison), span.size);
         i += sizeof(poison))
        memcpy(span.map + i, &poison, sizeof(poison));
}

unsigned poisoned_bytes(const struct soft_range *range, const struct soft_location *location)
{
    const unsigned skipped = location->address % sizeof(poison);
    unsigned bytes = 0;

    if (!range->is_poisoned || !atomic_load_explicit(range->is_poisoned, memory_order_relaxed))
        return 0;
    for (unsigned done = 0; done < skipped + location->bytes; done += sizeof(poison)) {
        uint64_t offset = location->address - skipped + done - range->span.address;

        if (range_fits(offset, sizeof(poison), range->span.size) &&
            dword_at(range->span.map + offset, 0) == poison)
            bytes |= low_bits(sizeof(poison)) << done;
    }
    return bytes >> skipped & low_bits(location->bytes);
}

uint64_t taint_of_bytes(unsigned bytes)
{
    uint64_t bits = 0;

    FOR_EACH_BIT(byte, bytes)
        bits |= (uint64_t)UINT8_MAX << byte * 8;
    return bits;
}

struct shadow shadow_new(struct checker *checker, size_t size)
{
    return (struct shadow){ARENA_NEW(&checker->walk_arena, uint8_t, size + sizeof(uint64_t)),
                           ARENA_NEW(&checker->walk_arena, uint16_t, size)};
}

/* With poison in it, a copy to a buffer stays unwritten. */
void taint_begin_group(struct check_group *group)
{
    const uint32_t size = group->shared->slm_bytes;

    if (!size)
        return;
    if (!group->local_memory.bits)
        group->local_memory = shadow_new(group->checker, size);
    memset(group->local_memory.bits, UINT8_MAX, size);
    memset(group->local_memory.origins, ORIGIN_UNWRITTEN, size * sizeof(uint16_t));
    soft_fill_with_poison((struct gpu_span){.map = group->shared->slm, .size = size});
}

void taint_begin_thread(struct check_thread *thread)
{
    if (thread->is_tainted)
        memset(thread->registers.bits, 0, sizeof(struct eu_registers));
    if (thread->is_tainted && thread->private_memory.bits)
        memset(thread->private_memory.bits, 0, thread->checker->private_bytes);
    thread->is_tainted = false;
}

static size_t register_offset(const struct check_thread *thread, const uint8_t *bytes)
{
    return (uintptr_t)bytes - (uintptr_t)&thread->eu->registers;
}

struct taint taint_read(const struct check_thread *thread, const uint8_t *bytes, unsigned size)
{
    const size_t offset = register_offset(thread, bytes);

    if (!thread->is_tainted || !range_fits(offset, size, sizeof(struct eu_registers)))
        return (struct taint){0};
    return shadow_read(&thread->registers, offset, size);
}

void taint_write(struct check_thread *thread, const uint8_t *bytes, unsigned size,
                 struct taint taint)
{
    const size_t offset = register_offset(thread, bytes);

    if ((!thread->is_tainted && !taint.bits) ||
        !range_fits(offset, size, sizeof(struct eu_registers)))
        return;
    if (!thread->registers.bits)
        thread->registers = shadow_new(thread->checker, sizeof(struct eu_registers));
    thread->is_tainted = true;
    shadow_write(&thread->registers, offset, size, taint);
}

void taint_clear(struct check_thread *thread, const uint8_t *bytes, unsigned size)
{
    const size_t offset = register_offset(thread, bytes);

    if (thread->is_tainted && range_fits(offset, size, sizeof(struct eu_registers)))
        memset(thread->registers.bits + offset, 0, size);
}

struct taint taint_new(struct check_thread *thread, unsigned lane, uint64_t bits, bool is_stray,
                       const struct soft_location *location)
{
    struct site *site = thread->site;
    struct tainted_read **reads = &site->reads[is_stray];
    const struct tainted_read read = {act_of(thread, SOFT_ACTION_READ, lane), *location};

    if (!site->number)
        return (struct taint){0};
    if (!*reads)
        *reads = ARENA_NEW(&thread->checker->watch->arena, struct tainted_read, ANY_LANE + 1);
    (*reads)[read.act.lane] = (*reads)[ANY_LANE] = read;
    return (struct taint){bits, site->number | (is_stray ? ORIGIN_STRAY : 0)};
}

void taint_use(struct check_thread *thread, unsigned lane, enum soft_action action,
               struct taint taint)
{
    struct checker *checker = thread->checker;
    const bool is_stray = taint.origin & ORIGIN_STRAY;
    const struct tainted_read *reads =
        checker->sends[taint.origin & low_bits(CHECK_SITE_BITS)]->reads[is_stray];

    if (!taint.bits || !reads ||
        (action == SOFT_ACTION_RESULT && !(taint.origin & (ORIGIN_STRAY | ORIGIN_COMPUTED))))
        return;

    const struct act use = act_of(thread, action, lane);
    const struct tainted_read *read = &reads[reads[use.lane].act.action ? use.lane : ANY_LANE];
    if (is_stray)
        check_report(checker, SOFT_BUG_OUT_OF_BOUNDS, read->act, NULL, &read->location);
    else
        check_report(checker, SOFT_BUG_UNINITIALIZED, use, &read->act, &read->location);
}
