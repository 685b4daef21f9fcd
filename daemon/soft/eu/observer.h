/* SPDX-License-Identifier: MIT */
/* Watching code as it runs. Code that has an observer is translated differently, so code that has
 * none pays nothing. */
#pragma once

#include "soft/eu/gang.h"

struct eu_observer {
    /* An operation before each instruction's own, on its lanes and with no regard to its predicate.
     * An instruction that waits may be tried many times, so there it comes after.
     * It has the instruction, in the form that is executed, and the `note` that this returned when
     * the instruction was translated. */
    eu_handler *step;
    void *(*note)(struct eu_observer *observer, uint32_t ip,
                  const struct isa_instruction *instruction);

    /* Stands in for each message's handler, and calls that. */
    bool (*send)(struct eu_thread *thread, const struct soft_message *message,
                 const struct soft_operands *operands);
};

static inline bool eu_waits(const struct isa_instruction *instruction)
{
    return instruction->opcode == ISA_OP_WAIT ||
           (instruction->opcode == ISA_OP_SYNC && instruction->sync == ISA_SYNC_BARRIER) ||
           instruction->opcode == ISA_OP_DPASW;
}

/* What a send says, given its descriptors. */
struct soft_send eu_describe_send(const struct eu_target *target,
                                  const struct isa_instruction *instruction, uint32_t descriptor,
                                  uint32_t extended);

/* Takes NULL too. No translation outlasts an observer. */
void eu_code_set_observer(struct eu_code *code, struct eu_observer *observer);
