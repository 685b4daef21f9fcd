/* The command streamer's registers, and the commands that move and compute with them. */
#include <inttypes.h>

#include "base/clock.h"
#include "soft/bits.h"
#include "soft/streamer.h"

enum {
    RENDER_ENGINE_BASE = 0x2000,
    COMPUTE_ENGINE_BASE = 0x1a000,
};

enum predicate_compare {
    COMPARE_TRUE,
    COMPARE_FALSE,
    COMPARE_SOURCES_EQUAL,
};

enum predicate_combine {
    COMBINE_SET,
    COMBINE_AND,
    COMBINE_OR,
    COMBINE_XOR,
};

enum predicate_load {
    LOAD_KEEP = 0,
    LOAD_RESULT = 2,
    LOAD_INVERTED = 3,
};

uint64_t soft_timestamp(const struct soft_gpu *gpu)
{
    uint64_t now_ns = monotonic_ns(), hz = gpu->hw.timestamp_hz;
    uint64_t ticks = now_ns / NS_PER_S * hz + now_ns % NS_PER_S * hz / NS_PER_S;

    return ticks & low_bits(gpu->hw.product->generation->timestamp_bits);
}

/* There is one engine, which answers to the compute engine's offsets too. */
static uint32_t resolve(uint32_t offset, bool engine_relative)
{
    if (engine_relative)
        return offset + RENDER_ENGINE_BASE;
    if (offset - COMPUTE_ENGINE_BASE < ENGINE_REGISTER_BYTES)
        return offset - COMPUTE_ENGINE_BASE + RENDER_ENGINE_BASE;
    return offset;
}

uint32_t soft_register_read(const struct soft_gpu *gpu, uint32_t offset)
{
    switch (offset) {
    case HW_REGISTER_TIMESTAMP:
    case HW_REGISTER_CONTEXT_TIMESTAMP:
        return soft_timestamp(gpu);
    case HW_REGISTER_TIMESTAMP + sizeof(uint32_t):
    case HW_REGISTER_CONTEXT_TIMESTAMP + sizeof(uint32_t):
        return soft_timestamp(gpu) >> 32;
    case HW_REGISTER_L3_CONTROL:
        return gpu->state.l3_control;
    default:
        offset -= RENDER_ENGINE_BASE;
        return offset < ENGINE_REGISTER_BYTES ? gpu->registers[offset / sizeof(uint32_t)] : 0;
    }
}

/* The registers beyond the engine's own tune the hardware, and change no result. */
void soft_register_write(struct soft_gpu *gpu, uint32_t offset, uint32_t value)
{
    if (offset == HW_REGISTER_CS_CHICKEN1) {
        struct hw_cs_chicken1 fields = hw_cs_chicken1_unpack(gpu->isa, &value);

        if (fields.preemption_mask)
            gpu->preemption = fields.preemption;
    }
    if (offset == HW_REGISTER_L3_CONTROL)
        gpu->state.l3_control = value;
    else if (offset - RENDER_ENGINE_BASE < ENGINE_REGISTER_BYTES)
        gpu->registers[(offset - RENDER_ENGINE_BASE) / sizeof(uint32_t)] = value;
}

static uint64_t read_qword(const struct soft_gpu *gpu, uint32_t offset)
{
    return soft_register_read(gpu, offset) |
           (uint64_t)soft_register_read(gpu, offset + sizeof(uint32_t)) << 32;
}

uint64_t soft_general_register(const struct soft_gpu *gpu, unsigned number)
{
    return read_qword(gpu, HW_REGISTER_GENERAL_PURPOSE + number * sizeof(uint64_t));
}

void soft_set_general_register(struct soft_gpu *gpu, unsigned number, uint64_t value)
{
    uint32_t offset = HW_REGISTER_GENERAL_PURPOSE + number * sizeof(uint64_t);

    soft_register_write(gpu, offset, value);
    soft_register_write(gpu, offset + sizeof(uint32_t), value >> 32);
}

bool soft_predicate_allows(const struct soft_gpu *gpu, bool predicated)
{
    return !predicated || (soft_register_read(gpu, HW_REGISTER_PREDICATE_RESULT) & 1);
}

bool soft_load_register_imm(struct soft_gpu *gpu, const struct command *command)
{
    const uint32_t *dwords = command->dwords;

    if (command->dword_count % 2 == 0)
        return COMMAND_FAULT(gpu, "its last register has no value");

    for (unsigned i = 1; i < command->dword_count; i += 2) {
        struct hw_mi_load_register_imm fields = hw_mi_load_register_imm_unpack(
            gpu->isa, (const uint32_t[]){dwords[0], dwords[i], dwords[i + 1]});
        uint32_t offset = resolve(fields.register_offset, fields.engine_relative), kept = 0;

        FOR_EACH_BIT(byte, fields.byte_write_disables)
            kept |= (uint32_t)UINT8_MAX << 8 * byte;
        soft_register_write(gpu, offset,
                            (soft_register_read(gpu, offset) & kept) | (fields.data & ~kept));
    }
    return true;
}

bool soft_load_register_mem(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_load_register_mem fields =
        hw_mi_load_register_mem_unpack(gpu->isa, command->dwords);
    uint64_t value;

    if (!soft_check_per_process(gpu, fields.global_gtt) ||
        !soft_load(gpu, fields.address, sizeof(uint32_t), &value))
        return false;
    soft_register_write(gpu, resolve(fields.register_offset, fields.engine_relative), value);
    return true;
}

bool soft_load_register_reg(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_load_register_reg fields =
        hw_mi_load_register_reg_unpack(gpu->isa, command->dwords);

    soft_register_write(
        gpu, resolve(fields.destination, fields.destination_engine_relative),
        soft_register_read(gpu, resolve(fields.source, fields.source_engine_relative)));
    return true;
}

bool soft_store_register_mem(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_store_register_mem fields =
        hw_mi_store_register_mem_unpack(gpu->isa, command->dwords);
    uint32_t value =
        soft_register_read(gpu, resolve(fields.register_offset, fields.engine_relative));

    return !soft_predicate_allows(gpu, fields.predicated) ||
           (soft_check_per_process(gpu, fields.global_gtt) &&
            soft_store(gpu, fields.address, sizeof(value), value));
}

bool soft_predicate(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_predicate fields = hw_mi_predicate_unpack(gpu->isa, command->dwords);
    bool before = soft_predicate_allows(gpu, true),
         compared = fields.compare_operation == COMPARE_TRUE;

    if (fields.compare_operation > COMPARE_SOURCES_EQUAL)
        return COMMAND_FAULT(gpu, "comparing differences is not implemented");
    if (fields.compare_operation == COMPARE_SOURCES_EQUAL)
        compared = read_qword(gpu, HW_REGISTER_PREDICATE_SOURCE_0) ==
                   read_qword(gpu, HW_REGISTER_PREDICATE_SOURCE_1);

    const bool combined[] = {
        [COMBINE_SET] = compared,
        [COMBINE_AND] = before && compared,
        [COMBINE_OR] = before || compared,
        [COMBINE_XOR] = before != compared,
    };
    if (fields.load_operation >= LOAD_RESULT)
        soft_register_write(gpu, HW_REGISTER_PREDICATE_RESULT,
                            combined[fields.combine_operation] !=
                                (fields.load_operation == LOAD_INVERTED));
    return true;
}

/* A flag reads as all ones, or as 0. */
static bool alu_read(struct soft_gpu *gpu, uint32_t operand, uint64_t *value)
{
    if (operand < GENERAL_PURPOSE_REGISTERS)
        *value = soft_general_register(gpu, operand);
    else if (operand == HW_ALU_ACCUMULATOR)
        *value = gpu->alu.accumulator;
    else if (operand == HW_ALU_ZERO_FLAG)
        *value = gpu->alu.accumulator ? 0 : UINT64_MAX;
    else if (operand == HW_ALU_CARRY_FLAG)
        *value = gpu->alu.carry ? UINT64_MAX : 0;
    else
        return COMMAND_FAULT(gpu, "operand 0x%" PRIx32 " cannot be read", operand);
    return true;
}

static bool alu_write(struct soft_gpu *gpu, uint32_t operand, uint64_t value)
{
    if (operand < GENERAL_PURPOSE_REGISTERS)
        soft_set_general_register(gpu, operand, value);
    else if (operand == HW_ALU_SOURCE_A)
        gpu->alu.a = value;
    else if (operand == HW_ALU_SOURCE_B)
        gpu->alu.b = value;
    else
        return COMMAND_FAULT(gpu, "operand 0x%" PRIx32 " cannot be written", operand);
    return true;
}

static bool alu_compute(struct soft_gpu *gpu, uint32_t opcode)
{
    uint64_t a = gpu->alu.a, b = gpu->alu.b, *result = &gpu->alu.accumulator;

    gpu->alu.carry = false;
    switch (opcode) {
    case HW_ALU_ADD:
        gpu->alu.carry = __builtin_add_overflow(a, b, result);
        return true;
    case HW_ALU_SUBTRACT:
        gpu->alu.carry = __builtin_sub_overflow(a, b, result);
        return true;
    case HW_ALU_AND:
        *result = a & b;
        return true;
    case HW_ALU_OR:
        *result = a | b;
        return true;
    case HW_ALU_XOR:
        *result = a ^ b;
        return true;
    case HW_ALU_SHIFT_LEFT:
        *result = a << b % 64;
        return true;
    case HW_ALU_SHIFT_RIGHT:
        *result = a >> b % 64;
        return true;
    case HW_ALU_SHIFT_RIGHT_SIGNED:
        *result = (int64_t)a >> b % 64;
        return true;
    default:
        return COMMAND_FAULT(gpu, "opcode 0x%" PRIx32 " is unknown", opcode);
    }
}

static bool alu_step(struct soft_gpu *gpu, struct hw_mi_math step)
{
    uint64_t value = 0, address = 0;

    switch (step.opcode) {
    case HW_ALU_NOOP:
    case HW_ALU_FENCE_READS:
    case HW_ALU_FENCE_WRITES:
        return true;
    case HW_ALU_LOAD:
    case HW_ALU_STORE:
        return alu_read(gpu, step.operand2, &value) && alu_write(gpu, step.operand1, value);
    case HW_ALU_LOAD_INVERTED:
    case HW_ALU_STORE_INVERTED:
        return alu_read(gpu, step.operand2, &value) && alu_write(gpu, step.operand1, ~value);
    case HW_ALU_LOAD_ZEROS:
        return alu_write(gpu, step.operand1, 0);
    case HW_ALU_LOAD_ONES:
        return alu_write(gpu, step.operand1, UINT64_MAX);
    case HW_ALU_LOAD_INDIRECT:
        return alu_read(gpu, step.operand2, &address) &&
               soft_load(gpu, address, sizeof(value), &value) &&
               alu_write(gpu, step.operand1, value);
    case HW_ALU_STORE_INDIRECT:
        return alu_read(gpu, step.operand1, &address) && alu_read(gpu, step.operand2, &value) &&
               soft_store(gpu, address, sizeof(value), value);
    default:
        return alu_compute(gpu, step.opcode);
    }
}

bool soft_math(struct soft_gpu *gpu, const struct command *command)
{
    for (unsigned i = 0; i + 1 < command->dword_count; i++) {
        if (!alu_step(gpu, hw_mi_math_unpack(gpu->isa, command->dwords + i)))
            return false;
    }
    return true;
}
