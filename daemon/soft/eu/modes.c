/* SPDX-License-Identifier: MIT */
#include "soft/eu/modes.h"

#include "soft/eu/accumulator.h"
#include "soft/eu/gang.h"

/* Only the interface descriptor decides here whether a thread may be preempted. */
#define KNOWN_CONTROL                                                               \
    (EU_CONTROL_ALTERNATE_FLOAT | EU_CONTROL_SINGLE_FLOW | EU_CONTROL_VECTOR_MASK | \
     EU_CONTROL_ROUNDING | EU_CONTROL_DENORMALS | EU_CONTROL_ROUNDS_TO_INTEGER |    \
     EU_CONTROL_PREEMPTION | EU_CONTROL_SYSTOLIC_DENORMALS)

/* In cr0.1. A failed assert sets it, to call a debugger's system routine if there is one. */
#define SOFTWARE_EXCEPTION (UINT32_C(1) << 29)

bool eu_check_control(uint32_t control, struct error *error)
{
    if (control & EU_CONTROL_FLOAT_TRAP)
        return FAIL(error, ERROR_FAULT, NULL,
                    "trapping floating-point exceptions (bit 9 of cr0.0) is not implemented");
    if (control & ~KNOWN_CONTROL)
        return FAIL(error, ERROR_FAULT, NULL, "bit %d of cr0.0 is not implemented",
                    __builtin_ctz(control & ~KNOWN_CONTROL));
    return true;
}

/* oneDNN widens the mask of a SIMD8 thread, to run wider instructions and branches in it. */
static void apply_dispatch_mask(struct eu_thread *thread)
{
    struct eu_registers *registers = &thread->registers;
    bool by_vector_mask = registers->control[0] & EU_CONTROL_VECTOR_MASK;
    uint32_t lanes =
        registers->state[by_vector_mask ? EU_STATE_VECTOR_MASK : EU_STATE_DISPATCH_MASK];
    uint32_t added = lanes & ~thread->dispatched_lanes;
    unsigned kept = 0;

    thread->dispatched_lanes = lanes;
    thread->added_lanes = (thread->added_lanes | added) & lanes;
    registers->masks[EU_MASK_ACTIVE] = (registers->masks[EU_MASK_ACTIVE] | added) & lanes;
    thread->call_lanes = (thread->call_lanes | added) & lanes;
    for (unsigned i = 0; i < thread->parked_count; i++) {
        thread->parked[i].lanes &= lanes;
        if (thread->parked[i].lanes)
            thread->parked[kept++] = thread->parked[i];
    }
    thread->parked_count = kept;
}

EU_HANDLER(run_apply_modes)
{
    uint32_t exceptions = thread->registers.control[1] & ~SOFTWARE_EXCEPTION;

    if (exceptions) {
        error_set(eu_error(thread), ERROR_FAULT, NULL, "bit %d of cr0.1 is not implemented",
                  __builtin_ctz(exceptions));
        return eu_halt(thread, op, EU_STOP_FAULT);
    }
    apply_dispatch_mask(thread);
    return true;
}

static bool is_control_word(const struct isa_operand *operand)
{
    return operand->file == ISA_FILE_CONTROL && operand->type == ISA_TYPE_UD && !operand->number &&
           !operand->byte && !operand->negate;
}

bool eu_follow_control(uint32_t *control, const struct isa_instruction *instruction)
{
    const struct isa_operand *change = &instruction->src[1];

    if (!instruction->no_mask || instruction->predicate || instruction->saturate ||
        instruction->lanes > 1 || !is_control_word(&instruction->dst) ||
        !is_control_word(&instruction->src[0]) || change->file != ISA_FILE_IMMEDIATE ||
        (change->type != ISA_TYPE_UW && change->type != ISA_TYPE_UD))
        return false;

    switch (instruction->opcode) {
    case ISA_OP_AND:
        *control &= change->immediate;
        return true;
    case ISA_OP_OR:
        *control |= change->immediate;
        return true;
    case ISA_OP_XOR:
        *control ^= change->immediate;
        return true;
    default:
        return false;
    }
}

void eu_follow_modes(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    enum isa_file file = instruction->dst.file;
    uint32_t before = builder->control;

    if (file != ISA_FILE_CONTROL && file != ISA_FILE_STATE)
        return;
    if (eu_follow_control(&builder->control, instruction) &&
        !((before ^ builder->control) & EU_CONTROL_VECTOR_MASK))
        return;

    eu_lose_accumulator(builder);
    eu_emit(builder, instruction, run_apply_modes);
    /* Translation depends on cr0.0, so what follows needs a block of its own. */
    if (file == ISA_FILE_CONTROL)
        eu_emit_exit(builder, builder->ip + instruction->size_bytes);
}
