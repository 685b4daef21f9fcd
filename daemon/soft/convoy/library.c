/* SPDX-License-Identifier: MIT */
#include "soft/convoy/library.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/log.h"
#include "soft/convoy/plan.h"

/* Compiling an instruction takes about as long as running it so often in gangs. */
#define RUNS_TO_REPAY 2048
/* So long a kernel is taken to be, until it has been decoded. */
#define SHORT_KERNEL_INSTRUCTIONS 32
/* A walk with less does not repay preparing a convoy. */
#define FEWEST_THREADS 4
#define FEWEST_INSTRUCTIONS 2048

#define MAX_ENTRIES 256
#define MAX_VARIANTS 4 /* of one kernel */
#define MAX_PLAN_BYTES (16 * MIB)

enum stage {
    STAGE_COLD,
    STAGE_COMPILING,
    STAGE_READY,
    STAGE_REFUSED,
};

struct library_entry {
    struct kernel_shape shape;
    _Atomic enum stage stage;
    uint64_t threads, work; /* so far; the work is of earlier walks */
    _Atomic uint64_t work_to_repay;

    /* Once it is ready or refused. */
    struct plan *plan;
    uint8_t *code;
    uint32_t code_bytes;

    struct expense expense;
    LIST_ENTRY(library_entry) link;
};

void convoy_library_init(struct convoy_library *library)
{
    const char *policy = getenv("ZEBIND_DEBUG_CONVOYS") ?: "";

    *library = (struct convoy_library){.is_eager = strcmp(policy, "always") == 0,
                                       .is_off = strcmp(policy, "never") == 0};
}

static void remove_entry(struct library_entry *entry)
{
    LIST_REMOVE(entry, link);
    plan_free(entry->plan);
    free(entry->code);
    expense_finish(&entry->expense);
    free(entry);
}

void convoy_library_clear(struct convoy_library *library)
{
    for (struct library_entry *entry = LIST_FIRST(&library->entries), *next; entry; entry = next) {
        next = LIST_NEXT(entry, link);
        remove_entry(entry);
    }
}

static struct library_entry *add_entry(struct convoy_library *library,
                                       const struct kernel_shape *shape)
{
    struct expense expense = {.budget = library->budget};
    size_t count = 0, bytes = 0;
    struct error error;

    for (struct library_entry *entry = LIST_FIRST(&library->entries), *next; entry; entry = next) {
        next = LIST_NEXT(entry, link);
        bytes += entry->plan ? entry->plan->expense.bytes : 0;
        if (++count >= MAX_ENTRIES || bytes > MAX_PLAN_BYTES)
            remove_entry(entry);
    }
    if (!expense_set(&expense, sizeof(struct library_entry), &error))
        return NULL;

    struct library_entry *entry = XNEW(struct library_entry);
    entry->shape = *shape;
    entry->work_to_repay = library->is_eager ? 0 : SHORT_KERNEL_INSTRUCTIONS * RUNS_TO_REPAY;
    entry->expense = expense;
    LIST_INSERT_HEAD(&library->entries, entry, link);
    return entry;
}

/* NULL unless one mapping holds it all. */
static const uint8_t *code_in_memory(const struct kernel_shape *shape, uint32_t bytes,
                                     struct soft_memory *memory)
{
    if (!range_fits(shape->offset, bytes, memory->bindings.heaps[SOFT_HEAP_INSTRUCTION].size))
        return NULL;
    return soft_view_translate(&memory->view, shape->address, bytes, SOFT_READ);
}

static bool is_current(const struct library_entry *entry, struct soft_memory *memory)
{
    const uint8_t *code = code_in_memory(&entry->shape, entry->code_bytes, memory);

    return !entry->code || (code && memcmp(code, entry->code, entry->code_bytes) == 0);
}

/* Payloads can differ in what the plan expects of them, as groups of another shape do. */
static bool fits_payloads(const struct plan *plan, const struct soft_walk *walk,
                          uint64_t group_count, struct soft_memory *memory, struct convoy *convoy)
{
    const unsigned count = MIN(plan->group_count, group_count);
    uint32_t slots[CONVOY_MAX_THREADS];

    for (unsigned i = 0; i < count; i++)
        slots[i] = i;
    return convoy_prepare(convoy, plan, walk, memory, slots, count);
}

struct library_entry *convoy_library_find(struct convoy_library *library,
                                          const struct soft_walk *walk, uint64_t group_count,
                                          struct soft_memory *memory, struct convoy *convoy)
{
    const uint64_t threads = MIN(group_count, UINT32_MAX) * walk->thread_count;
    struct library_entry *entry, *next;
    unsigned variants = 0;

    if (library->is_off || !threads || (threads < FEWEST_THREADS && !library->is_eager))
        return NULL;

    const struct kernel_shape shape = kernel_shape_of(walk);
    for (entry = LIST_FIRST(&library->entries); entry; entry = next) {
        next = LIST_NEXT(entry, link);
        if (entry->shape.address != shape.address ||
            memcmp(&entry->shape, &shape, sizeof(shape)) != 0)
            continue;
        if (entry->stage == STAGE_READY && !entry->plan->has_loops && !library->is_eager &&
            threads * entry->plan->instruction_count < FEWEST_INSTRUCTIONS)
            return NULL;
        if (!is_current(entry, memory))
            remove_entry(entry);
        else if (entry->stage != STAGE_READY ||
                 fits_payloads(entry->plan, walk, group_count, memory, convoy))
            break;
        else if (++variants == MAX_VARIANTS)
            return NULL;
    }
    entry = entry ?: add_entry(library, &shape);
    if (!entry)
        return NULL;
    LIST_REMOVE(entry, link);
    LIST_INSERT_HEAD(&library->entries, entry, link);
    entry->threads += threads;
    return entry->stage == STAGE_REFUSED ? NULL : entry;
}

/* Each thread is taken to run each instruction, so a large walk repays compiling from its start. */
static bool is_worthwhile(const struct library_entry *entry, uint64_t work)
{
    return entry->threads >= RUNS_TO_REPAY ||
           entry->work + work >= atomic_load_explicit(&entry->work_to_repay, memory_order_relaxed);
}

static bool keep_code(struct library_entry *entry, const struct kernel *kernel,
                      struct soft_memory *memory)
{
    const uint32_t bytes = kernel_code_bytes(kernel);
    const uint8_t *code = code_in_memory(&entry->shape, bytes, memory);
    struct error error;

    if (!code || !bytes || !expense_set(&entry->expense, sizeof(*entry) + bytes, &error))
        return false;
    entry->code = memcpy(xcalloc(bytes, 1), code, bytes);
    entry->code_bytes = bytes;
    return true;
}

static enum stage compile(struct library_entry *entry, const struct soft_walk *walk,
                          struct soft_memory *memory, uint64_t work)
{
    const char *refusal = "it cannot be read to its end";
    struct kernel kernel;
    const bool is_whole = kernel_decode(&kernel, walk, memory);

    if (entry->work_to_repay)
        entry->work_to_repay = MAX(entry->work_to_repay, (uint64_t)kernel.count * RUNS_TO_REPAY);

    const bool is_due = is_worthwhile(entry, work);
    if (is_due && keep_code(entry, &kernel, memory) && is_whole)
        entry->plan =
            plan_compile(&kernel, walk, memory, eu_fastest_path(), entry->expense.budget, &refusal);
    kernel_finish(&kernel);
    if (!is_due)
        return STAGE_COLD;
    if (entry->plan)
        log_debug("the kernel at 0x%" PRIx64 " runs in convoys of %u groups", entry->shape.address,
                  entry->plan->group_count);
    else
        log_debug("the kernel at 0x%" PRIx64 " stays in gangs: %s", entry->shape.address, refusal);
    return entry->plan ? STAGE_READY : STAGE_REFUSED;
}

const struct plan *library_entry_plan(struct library_entry *entry, const struct soft_walk *walk,
                                      struct soft_memory *memory, uint64_t work)
{
    enum stage stage = atomic_load_explicit(&entry->stage, memory_order_acquire);

    if (stage == STAGE_COLD && is_worthwhile(entry, work) &&
        atomic_compare_exchange_strong(&entry->stage, &stage, STAGE_COMPILING))
        entry->stage = stage = compile(entry, walk, memory, work);
    return stage == STAGE_READY ? entry->plan : NULL;
}

void library_entry_give_up(struct library_entry *entry)
{
    entry->stage = STAGE_REFUSED;
}

void library_entry_add_work(struct library_entry *entry, uint64_t work)
{
    entry->work += work;
}
