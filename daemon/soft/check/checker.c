/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "soft/check/access.h"
#include "soft/check/barrier.h"
#include "soft/check/order.h"
#include "soft/check/race.h"
#include "soft/check/taint.h"
#include "soft/check/territory.h"
#include "soft/eu/operand.h"

/* What is learned of each instruction grows in small steps, which are paid for once taken. */
static bool pay(struct checker *checker, uint64_t more_bytes, struct error *error)
{
    struct soft_watch *watch = checker->watch;

    return expense_raise(&watch->expense,
                         sizeof *checker + checker->group_bytes + arena_held_bytes(&watch->arena) +
                             more_bytes,
                         error);
}

/* Instructions */

static void *site_at(struct eu_observer *observer, uint32_t ip,
                     const struct isa_instruction *instruction)
{
    struct checker *checker = CONTAINER_OF(observer, struct checker, observer);
    struct soft_watch *watch = checker->watch;
    struct site **bucket = &checker->buckets[ip / ISA_COMPACT_BYTES % CHECK_SITE_BUCKETS];
    struct site *site = *bucket;

    while (site && site->ip != ip)
        site = site->next_in_bucket;
    if (!site && (checker->site_count == SOFT_MAX_COUNTED_INSTRUCTIONS ||
                  !pay(checker, 0, &(struct error){0})))
        return checker->sends[0];
    if (!site) {
        site = ARENA_NEW(&watch->arena, struct site, 1);
        site->ip = ip;
        site->next_in_bucket = *bucket;
        site->counts.next = watch->instructions;
        site->counts.instruction_address =
            checker->walk->bindings.heaps[SOFT_HEAP_INSTRUCTION].address + ip;
        *bucket = site;
        watch->instructions = &site->counts;
        checker->site_count++;
    }
    if ((instruction->opcode == ISA_OP_SEND || instruction->opcode == ISA_OP_SENDC) &&
        !site->counts.traffic) {
        site->counts.traffic = ARENA_NEW(&watch->arena, struct soft_traffic, SOFT_STORAGE_COUNT);
        if (checker->send_count < ARRAY_SIZE(checker->sends)) {
            site->number = checker->send_count++;
            checker->sends[site->number] = site;
        }
    }
    return site;
}

/* The compiler keeps small private arrays in registers, and does not say where each one ends. */
static void check_indices(struct check_thread *thread, const struct isa_operand *operand)
{
    const struct isa_instruction *instruction = thread->step->instruction;
    uint32_t lanes = eu_op_enabled(thread->eu, thread->step);

    if (operand->file != ISA_FILE_INDIRECT || instruction->opcode <= ISA_OP_RET)
        return;
    FOR_EACH_BIT(lane, lanes & eu_predicate(&thread->eu->registers, instruction)) {
        if (!eu_locate(thread->eu, operand, lane))
            check_report(thread->checker, SOFT_BUG_OUT_OF_BOUNDS,
                         act_of(thread, SOFT_ACTION_INDEX, lane), NULL, NULL);
    }
}

static bool count_instruction(struct eu_thread *eu, const struct eu_op *op)
{
    struct check_thread *thread = eu->observed;
    struct site *site = thread->site = op->note;

    thread->step = op;
    site->counts.executions++;
    if (op->mask != EU_MASK_ALL) {
        site->counts.lanes += op->instruction->lanes;
        site->counts.active_lanes += __builtin_popcount(eu_op_enabled(eu, op));
    }
    return true;
}

static bool check_instruction(struct eu_thread *eu, const struct eu_op *op)
{
    struct check_thread *thread = eu->observed;
    const struct isa_instruction *instruction = op->instruction;

    thread->site = op->note;
    thread->step = op;
    if (UNLIKELY(thread->awaited_barriers) && eu_waits(instruction))
        order_pass_barriers(thread);
    if (UNLIKELY(instruction->dst.file == ISA_FILE_INDIRECT ||
                 instruction->src[0].file == ISA_FILE_INDIRECT)) {
        check_indices(thread, &instruction->dst);
        check_indices(thread, &instruction->src[0]);
    }
    if (UNLIKELY(thread->is_tainted))
        taint_propagate(thread);
    return !thread->checker->watch->counts || count_instruction(eu, op);
}

static void count_step(struct eu_gang *gang, const struct eu_op *op)
{
    if (eu_step_each(gang, op, count_instruction))
        eu_next(gang, op);
}

static void check_step(struct eu_gang *gang, const struct eu_op *op)
{
    if (eu_step_each(gang, op, check_instruction))
        eu_next(gang, op);
}

static void synchronise(struct check_thread *thread, const struct soft_message *message,
                        const struct soft_operands *operands)
{
    if (message->form == SOFT_FORM_LOCAL_FENCE || message->form == SOFT_FORM_GLOBAL_FENCE)
        order_fence(thread, message->form == SOFT_FORM_GLOBAL_FENCE);
    if (message->form != SOFT_FORM_BARRIER || !operands->lanes)
        return;

    const unsigned id = soft_barrier_named(message, operands);
    if (id < thread->checker->walk->barrier_count) {
        barrier_signal(thread);
        order_signal_barrier(thread, id);
    }
}

static bool observe_send(struct eu_thread *eu, const struct soft_message *message,
                         const struct soft_operands *operands)
{
    struct check_thread *thread = eu->observed;

    if (UNLIKELY(!pay(thread->checker, 0, &thread->checker->memory->error)))
        return false;
    if (soft_has_footprint(message))
        return access_memory(thread, message, operands);
    if (thread->checker->watch->checks)
        synchronise(thread, message, operands);

    const bool sent = access_images(thread, message, operands);
    taint_clear(thread, operands->dst, message->send.dst_length * message->grf_bytes);
    return sent;
}

/* Threads and groups */

void check_thread_begin(struct check_group *group, unsigned index, struct eu_thread *eu)
{
    struct checker *checker = group->checker;

    if (!group->threads[index])
        group->threads[index] = ARENA_NEW(&checker->walk_arena, struct check_thread, 1);

    struct check_thread *thread = eu->observed = group->threads[index];
    eu->observer = &checker->observer;
    thread->checker = checker;
    thread->group = group;
    thread->eu = eu;
    thread->index = index;
    thread->number = group->first_thread + index;
    thread->lanes = eu->dispatched_lanes;
    thread->barrier_count = 0;
    thread->last_barrier.action = SOFT_ACTION_NONE;
    order_begin_thread(thread);
    taint_begin_thread(thread);
}

void check_thread_end(struct eu_thread *eu)
{
    barrier_end_thread(eu->observed);
}

static size_t cell_count(uint64_t bytes)
{
    /* A range may start and end within a dword. */
    return bytes / sizeof(uint32_t) + 2;
}

bool checker_pay_for_group(struct checker *checker, struct error *error)
{
    const struct soft_walk *walk = checker->walk;
    const uint64_t knowledge_bytes =
        sizeof(struct knowledge) + walk->thread_count * sizeof(struct horizon);
    uint64_t bytes = sizeof(struct check_group) + walk->thread_count * sizeof(struct check_thread) +
                     (walk->thread_count + 2 * walk->barrier_count) * knowledge_bytes;

    if (checker->watch->checks)
        bytes += walk->thread_count *
                     SHADOW_BYTES(sizeof(struct eu_registers) + checker->private_bytes) +
                 cell_count(walk->slm_bytes) * sizeof(struct race_cell) +
                 SHADOW_BYTES(walk->slm_bytes);
    if (!pay(checker, bytes, error))
        return false;
    checker->group_bytes += bytes;
    return true;
}

struct check_group *checker_add_group(struct checker *checker, struct soft_shared *shared)
{
    struct check_group *group = ARENA_NEW(&checker->walk_arena, struct check_group, 1);

    group->checker = checker;
    group->shared = shared;
    if (checker->watch->checks)
        group->cells =
            ARENA_NEW(&checker->walk_arena, struct race_cell, cell_count(checker->walk->slm_bytes));
    order_prepare_group(group);
    return group;
}

void check_group_begin(struct check_group *group, const uint32_t id[3])
{
    const struct soft_watch *watch = group->checker->watch;
    const uint32_t *counts = watch->group_counts;

    group->first_thread = ((id[2] * counts[1] + id[1]) * counts[0] + id[0]) * watch->group_threads;
    barrier_begin_group(group);
    order_begin_group(group);
    if (watch->checks)
        taint_begin_group(group);
}

/* Walks */

void checker_begin_walk(struct checker *checker, const struct soft_walk *walk,
                        struct soft_memory *memory, struct eu_code *code)
{
    checker->walk = walk;
    checker->memory = memory;
    eu_code_set_observer(code, &checker->observer);
}

void checker_end_walk(struct checker *checker, struct eu_code *code)
{
    eu_code_set_observer(code, NULL);
    arena_reset(&checker->walk_arena);
    checker->group_bytes = 0;
}

uint64_t soft_watch_mapped_bytes(const struct soft_watch *watch)
{
    size_t count = 0;

    for (size_t i = 0; i < watch->global.count && watch->checks; i++) {
        if (watch->global.items[i].may_race)
            count += cell_count(watch->global.items[i].span.size);
    }
    return count * sizeof(struct race_cell);
}

/* A launch may touch little of its buffers, so pages come as they are needed. */
static bool map_cells(struct checker *checker, struct error *error)
{
    const struct soft_ranges *global = &checker->watch->global;
    const size_t size = soft_watch_mapped_bytes(checker->watch);

    if (!size)
        return true;

    struct race_cell *cells = mmap(NULL, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (cells == MAP_FAILED)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                    "there is no room for the %zu bytes that checking takes", size);
    madvise(cells, size, MADV_HUGEPAGE);
    checker->cell_memory = cells;
    checker->cells = ARENA_NEW(&checker->watch->arena, struct race_cell *, global->count);
    for (size_t i = 0; i < global->count; i++) {
        checker->cells[i] = cells;
        cells += global->items[i].may_race ? cell_count(global->items[i].span.size) : 0;
    }
    return true;
}

struct checker *checker_new(struct soft_watch *watch, struct error *error)
{
    struct checker *checker = XNEW(struct checker);
    struct site *unknown = ARENA_NEW(&watch->arena, struct site, 1);

    checker->watch = watch;
    checker->observer =
        (struct eu_observer){watch->checks ? check_step : count_step, site_at, observe_send};
    checker->private_bytes = territory_private_bytes(watch);
    unknown->counts.traffic = ARENA_NEW(&watch->arena, struct soft_traffic, SOFT_STORAGE_COUNT);
    watch->instructions = &unknown->counts;
    checker->sends[checker->send_count++] = unknown;
    race_prepare(checker);
    if (pay(checker, 0, error) && map_cells(checker, error))
        return checker;
    checker_free(checker);
    return NULL;
}

void checker_free(struct checker *checker)
{
    if (checker->cell_memory)
        munmap(checker->cell_memory, soft_watch_mapped_bytes(checker->watch));
    arena_finish(&checker->walk_arena);
    free(checker);
}
