#include "soft/eu/thread.h"

#include "soft/eu/code.h"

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

enum eu_stop eu_thread_run(struct eu_thread *thread, struct eu_code *code, struct soft_port *port,
                           unsigned budget)
{
    struct eu_block *block = *eu_code_bucket(code, thread->ip), **link = NULL;

    thread->target = &code->target;
    thread->port = port;
    for (;;) {
        if (UNLIKELY(!eu_block_is_next(block, code, thread))) {
            block = eu_code_find(code, thread, link);
            if (!block)
                return EU_STOP_FAULT;
        }

        struct eu_op *last = block->ops->run(thread, block->ops);
        if (!last)
            return thread->stop;
        if (budget <= last->instructions)
            return EU_STOP_BUDGET;
        budget -= last->instructions;
        link = &last->successor;
        block = *link;
    }
}
