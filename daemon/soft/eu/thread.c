#include "soft/eu/thread.h"

#include "soft/eu/code.h"
#include "soft/eu/gang.h"

void eu_thread_reset(struct eu_thread *thread, const struct eu_start *start)
{
    struct eu_registers *registers = &thread->registers;

    registers->control[0] = start->control;
    registers->control[1] = 0;
    registers->message[0] = start->message;
    registers->state[EU_STATE_PLACE] = start->state;
    registers->state[EU_STATE_EXCEPTIONS] = 0;
    registers->state[EU_STATE_DISPATCH_MASK] = start->lanes;
    registers->state[EU_STATE_VECTOR_MASK] = start->lanes;
    registers->masks[EU_MASK_ACTIVE] = start->lanes;
    registers->masks[EU_MASK_ALL] = UINT32_MAX;
    thread->ip = start->ip;
    thread->dispatched_lanes = start->lanes;
    thread->added_lanes = 0;
    thread->call_lanes = start->lanes;
    thread->parked_count = 0;
    thread->pair = start->pair;
    thread->is_second = start->is_second;
    thread->exchanges = 0;
    thread->chain.length = 0;
    thread->blamed_lanes = 0;
    thread->observer = NULL;
    if (start->pair && !start->is_second)
        start->pair->offers[0] = start->pair->offers[1] = 0;
}

/* Takes the threads that are first at or after `cursor`, going round at the end of the code. So
 * those that have jumped ahead, or back, wait there for the others, and none waits for ever. */
static bool form_gang(struct eu_gang *gang, struct eu_thread *const *threads, unsigned count,
                      uint32_t cursor)
{
    struct eu_muster muster = eu_muster_begin(gang);
    uint64_t nearest = UINT64_MAX;

    for (unsigned i = 0; i < count; i++) {
        struct eu_thread *thread = threads[i];
        uint64_t place = (uint64_t)(thread->ip - cursor) << 32 | thread->registers.control[0];

        if (thread->budget <= 0 || place > nearest)
            continue;
        if (place < nearest)
            muster = eu_muster_begin(gang);
        nearest = place;
        eu_muster_add(&muster, thread);
    }
    return eu_muster_end(&muster, gang);
}

bool eu_threads_run(struct eu_thread *const *threads, unsigned count, struct eu_code *code,
                    int budget)
{
    struct eu_gang gang;
    uint32_t cursor = 0;

    gang.has_faulted = false;
    for (unsigned i = 0; i < count; i++) {
        threads[i]->target = &code->target;
        threads[i]->budget = budget;
        threads[i]->stop = EU_STOP_BUDGET;
    }
    while (!gang.has_faulted && form_gang(&gang, threads, count, cursor)) {
        struct eu_thread *first = gang.threads[0];
        const struct eu_block *block = *eu_code_bucket(code, first->ip);

        if (UNLIKELY(!eu_block_is_next(block, code, first)))
            block = eu_code_find(code, first);
        if (UNLIKELY(!block)) {
            first->stop = EU_STOP_FAULT;
            return false;
        }
        cursor = first->ip + 1;
        block->ops->run(&gang, block->ops);
    }
    return !gang.has_faulted;
}
