/* SPDX-License-Identifier: MIT */
#include "soft/convoy/kernel.h"

#include "base/alloc.h"

struct kernel_shape kernel_shape_of(const struct soft_walk *walk)
{
    struct kernel_shape shape = {
        .address = walk->bindings.heaps[SOFT_HEAP_INSTRUCTION].address + walk->kernel_offset,
        .offset = walk->kernel_offset,
        .grf_count = MIN(walk->grf_count, EU_MAX_GRF_COUNT),
        .control = walk->control,
        .thread_count = walk->thread_count,
        .barrier_count = walk->barrier_count,
        .slm_bytes = walk->slm_bytes,
        .payload_bytes =
            walk->bindings.generation->grf_bytes + walk->payloads[0].size + walk->payloads[1].size,
        .common_lanes = UINT32_MAX,
    };

    for (unsigned i = 0; i < walk->thread_count; i++) {
        shape.lanes |= walk->lanes[i];
        shape.common_lanes &= walk->lanes[i];
        shape.has_empty_thread |= !walk->lanes[i];
    }
    return shape;
}

int32_t kernel_destination(const struct isa_instruction *branch)
{
    switch (branch->opcode) {
    case ISA_OP_JMPI:
    case ISA_OP_IF:
    case ISA_OP_WHILE:
        return branch->branch.jip;
    case ISA_OP_ELSE:
        return branch->branch.control ? branch->branch.uip : branch->branch.jip;
    case ISA_OP_GOTO:
    case ISA_OP_BREAK:
    case ISA_OP_CONT:
        return branch->branch.uip;
    default:
        return 0;
    }
}

static bool ends_thread(const struct isa_instruction *instruction)
{
    return (instruction->opcode == ISA_OP_SEND || instruction->opcode == ISA_OP_SENDC) &&
           instruction->send.end_of_thread;
}

bool kernel_decode(struct kernel *kernel, const struct soft_walk *walk, struct soft_memory *memory)
{
    struct isa_instruction decoded;
    int64_t furthest = 0;

    *kernel = (struct kernel){kernel_shape_of(walk), NULL, 0};
    for (int64_t ip = walk->kernel_offset;
         ip <= UINT32_MAX && kernel->count < KERNEL_MAX_INSTRUCTIONS; ip += decoded.size_bytes) {
        if (!eu_peek(memory, ip, &decoded))
            return false;
        *XAPPEND(kernel->instructions, kernel->count) = (struct kernel_instruction){decoded, ip};
        furthest = MAX(furthest, ip + kernel_destination(&decoded));
        if (ends_thread(&decoded) && furthest == ip)
            return true;
    }
    return false;
}

void kernel_finish(struct kernel *kernel)
{
    free(kernel->instructions);
}

uint32_t kernel_code_bytes(const struct kernel *kernel)
{
    if (!kernel->count)
        return 0;

    const struct kernel_instruction *last = &kernel->instructions[kernel->count - 1];
    return last->ip + last->decoded.size_bytes - kernel->shape.offset;
}

static int compare_ips(const void *ip, const void *instruction)
{
    uint32_t a = *(const uint32_t *)ip, b = ((const struct kernel_instruction *)instruction)->ip;

    return (a > b) - (a < b);
}

unsigned kernel_find(const struct kernel *kernel, unsigned from, int32_t offset)
{
    uint32_t ip = kernel->instructions[from].ip + offset;
    const struct kernel_instruction *found =
        bsearch(&ip, kernel->instructions, kernel->count, sizeof(*found), compare_ips);

    return found ? found - kernel->instructions : kernel->count;
}
