/* SPDX-License-Identifier: MIT */
/* Preemption in mid-thread. The system routine is not run: the threads stay in the pool. But it is
 * allowed only where hardware would have all that it needs, and each end of the save area gets a
 * mark that stands for the threads, so that an area that is freed or shared meanwhile is noticed.
 */
#include <inttypes.h>

#include "soft/isa/instruction.h"
#include "soft/streamer.h"

enum {
    INSTRUCTION_BYTES = 16,
    END_COUNT = 2,
};

bool soft_state_sip(struct soft_gpu *gpu, const struct command *command)
{
    gpu->state.save_area.routine_address =
        hw_state_sip_unpack(gpu->isa, command->dwords).system_routine;
    gpu->state.has_system_routine = true;
    return true;
}

bool soft_state_context_data_base_address(struct soft_gpu *gpu, const struct command *command)
{
    gpu->state.save_area.address =
        hw_state_context_data_base_address_unpack(gpu->isa, command->dwords).address;
    return true;
}

static bool has_routine(struct soft_gpu *gpu)
{
    const uint64_t base =
        gpu->state.has_no_bases ? 0 : gpu->memory.bindings.heaps[SOFT_HEAP_INSTRUCTION].address;
    const uint64_t address = base + gpu->state.save_area.routine_address;
    const uint8_t *code =
        soft_view_translate(&gpu->memory.view, address, INSTRUCTION_BYTES, SOFT_READ);
    struct isa_instruction first;

    return gpu->state.has_system_routine && code &&
           isa_decode(gpu->isa, code, INSTRUCTION_BYTES, &first, &(struct error){0}) &&
           first.opcode != ISA_OP_ILLEGAL;
}

static uint64_t address_of_mark(const struct soft_gpu *gpu, unsigned end)
{
    const uint64_t bytes = hw_least_save_area_bytes(gpu->hw.product->generation, &gpu->hw.topology);

    return gpu->state.save_area.address + end * (bytes - sizeof gpu->saved_mark);
}

static bool has_save_area(struct soft_gpu *gpu)
{
    for (unsigned end = 0; end < END_COUNT; end++) {
        if (!soft_view_translate(&gpu->memory.view, address_of_mark(gpu, end),
                                 sizeof gpu->saved_mark, SOFT_WRITE))
            return false;
    }
    return gpu->state.save_area.address;
}

bool soft_can_save_threads(struct soft_gpu *gpu, const struct hw_interface_descriptor *descriptor)
{
    return gpu->preemption_request && descriptor->mid_thread_preemption && has_routine(gpu) &&
           has_save_area(gpu);
}

bool soft_save_threads(struct soft_gpu *gpu)
{
    static _Atomic uint64_t last_mark;

    gpu->saved_mark = ++last_mark;
    for (unsigned end = 0; end < END_COUNT; end++) {
        if (!soft_store(gpu, address_of_mark(gpu, end), sizeof gpu->saved_mark, gpu->saved_mark))
            return false;
    }
    return true;
}

bool soft_restore_threads(struct soft_gpu *gpu)
{
    for (unsigned end = 0; end < END_COUNT; end++) {
        uint64_t mark;

        if (!soft_load(gpu, address_of_mark(gpu, end), sizeof mark, &mark))
            return false;
        if (mark != gpu->saved_mark)
            return COMMAND_FAULT(gpu, "the save area at 0x%" PRIx64 " has been overwritten",
                                 gpu->state.save_area.address);
    }
    gpu->saved_mark = 0;
    return has_routine(gpu) || COMMAND_FAULT(gpu, "the system routine has gone");
}
