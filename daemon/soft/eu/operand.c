#include "soft/eu/operand.h"

#include <string.h>

#include "soft/eu/op.h"

struct file {
    uint16_t offset, size;
    uint8_t register_bytes; /* 0: as a general register */
};

#define FILE_IN(member, register_bytes)                                               \
    {                                                                                 \
        EU_OFFSET(member), sizeof(((struct eu_registers *)0)->member), register_bytes \
    }

static const struct file files[ISA_FILE_COUNT] = {
    [ISA_FILE_GRF] = FILE_IN(grf, 0),
    [ISA_FILE_ADDRESS] = FILE_IN(address, 64),
    [ISA_FILE_ACCUMULATOR] = FILE_IN(accumulators, 0),
    [ISA_FILE_FLAG] = FILE_IN(flags, 4),
    [ISA_FILE_CHANNEL_ENABLE] = FILE_IN(channel_enable, 4),
    [ISA_FILE_MESSAGE] = FILE_IN(message, 8),
    [ISA_FILE_STACK_POINTER] = FILE_IN(stack_pointer, 16),
    [ISA_FILE_SCALAR] = FILE_IN(scalar, 64),
    [ISA_FILE_STATE] = FILE_IN(state, 16),
    [ISA_FILE_CONTROL] = FILE_IN(control, 16),
    [ISA_FILE_NOTIFICATION] = FILE_IN(notification, 12),
    [ISA_FILE_IP] = FILE_IN(ip, 4),
    [ISA_FILE_THREAD_DEPENDENCY] = FILE_IN(dependencies, 16),
    [ISA_FILE_TIMESTAMP] = FILE_IN(timestamp, 20),
    [ISA_FILE_FLOW_CONTROL] = FILE_IN(flow_control, 32),
    [ISA_FILE_DEBUG] = FILE_IN(debug, 20),
};

static unsigned file_bytes(const struct eu_target *target, enum isa_file file)
{
    switch (file) {
    case ISA_FILE_GRF:
        return target->grf_count * target->grf_bytes;
    case ISA_FILE_ACCUMULATOR:
        return EU_ACCUMULATOR_COUNT * target->grf_bytes;
    case ISA_FILE_FLAG:
        return target->generation->eu.flag_registers * sizeof(uint32_t);
    default:
        return files[file].size;
    }
}

static unsigned offset_in_file(const struct eu_target *target, const struct isa_operand *operand)
{
    unsigned register_bytes = files[operand->file].register_bytes ?: target->grf_bytes;

    return operand->number * register_bytes + operand->byte;
}

unsigned eu_operand_offset(const struct eu_target *target, const struct isa_operand *operand)
{
    return files[operand->file].offset + offset_in_file(target, operand);
}

unsigned eu_operand_extent(const struct isa_operand *operand, unsigned lanes)
{
    return (eu_region_element(operand->region, lanes - 1) + 1) * eu_type_bytes(operand->type);
}

bool eu_check_range(const struct eu_target *target, const struct isa_operand *operand,
                    unsigned size, struct error *error)
{
    if (!eu_is_register(operand))
        return FAIL(error, ERROR_FAULT, NULL, "an operand must be a register");
    if (range_fits(offset_in_file(target, operand), size, file_bytes(target, operand->file)))
        return true;
    if (operand->file == ISA_FILE_GRF)
        return FAIL(error, ERROR_FAULT, NULL,
                    "the operand at r%u reaches past the thread's %u registers", operand->number,
                    target->grf_count);
    return FAIL(error, ERROR_FAULT, NULL, "the operand at %s%u reaches past the last such register",
                isa_file_name(operand->file), operand->number);
}

bool eu_check_operand(const struct eu_target *target, const struct isa_operand *operand,
                      unsigned lanes, struct error *error)
{
    if (operand->file == ISA_FILE_NONE || operand->file == ISA_FILE_NULL)
        return true;

    if (!eu_type_bytes(operand->type))
        return FAIL(error, ERROR_FAULT, NULL, "an operand cannot have the type \"%s\" here",
                    isa_type_name(operand->type));
    if (operand->file == ISA_FILE_IMMEDIATE)
        return true;
    if (eu_element_type(operand->type) != operand->type)
        return FAIL(error, ERROR_FAULT, NULL, "only an immediate can be a packed vector");
    if (!is_power_of_two(operand->region.width))
        return FAIL(error, ERROR_FAULT, NULL, "a region's width is not a power of two");

    if (operand->file == ISA_FILE_INDIRECT) {
        unsigned rows = operand->address_per_row ? div_round_up(lanes, operand->region.width) : 1;
        return range_fits(operand->address_word, rows, files[ISA_FILE_ADDRESS].size / 2) ||
               FAIL(error, ERROR_FAULT, NULL,
                    "an indirect operand needs more addresses than a0 has");
    }

    return eu_check_range(target, operand, eu_operand_extent(operand, lanes), error);
}

bool eu_check_lanes(const struct eu_target *target, const struct isa_instruction *instruction,
                    struct error *error)
{
    unsigned end = instruction->first_lane + instruction->lanes;

    if (!is_power_of_two(instruction->lanes) || end > EU_MAX_LANES)
        return FAIL(error, ERROR_FAULT, NULL, "%u lanes cannot start at lane %u",
                    instruction->lanes, instruction->first_lane);
    if (instruction->predicate == ISA_PREDICATE_ANY || instruction->predicate == ISA_PREDICATE_ALL)
        end = align_up(end, instruction->predicate_group ?: 1);
    if ((instruction->predicate || instruction->condition) &&
        instruction->flag * 16 + end > file_bytes(target, ISA_FILE_FLAG) * 8)
        return FAIL(error, ERROR_FAULT, NULL, "the lanes reach past the last flag register");
    return true;
}

static uint32_t flag_bits(const struct eu_registers *registers, unsigned half)
{
    uint32_t next = registers->flags[(half + 1) % ARRAY_SIZE(registers->flags)];

    return registers->flags[half % ARRAY_SIZE(registers->flags)] | next << 16;
}

/* Each lane gets whether any, or all, of the bits in its group are set. */
static uint32_t combine_groups(uint32_t bits, const struct isa_instruction *instruction)
{
    unsigned size = instruction->predicate_group ?: instruction->lanes;
    unsigned first = instruction->first_lane;
    uint32_t result = 0;

    for (unsigned lane = instruction->predicate_group ? align_down(first, size) : first;
         lane < first + instruction->lanes; lane += size) {
        uint32_t group = low_bits(size) << lane;

        if (instruction->predicate == ISA_PREDICATE_ANY ? bits & group : !(~bits & group))
            result |= group;
    }
    return result;
}

uint32_t eu_predicate(const struct eu_registers *registers,
                      const struct isa_instruction *instruction)
{
    uint32_t bits = flag_bits(registers, instruction->flag);

    switch (instruction->predicate) {
    case ISA_PREDICATE_NONE:
        return UINT32_MAX;
    case ISA_PREDICATE_LANE:
        break;
    case ISA_PREDICATE_ANY_VERTICAL:
        bits |= flag_bits(registers, instruction->flag ^ 2);
        break;
    case ISA_PREDICATE_ALL_VERTICAL:
        bits &= flag_bits(registers, instruction->flag ^ 2);
        break;
    case ISA_PREDICATE_ANY:
    case ISA_PREDICATE_ALL:
        bits = combine_groups(bits, instruction);
        break;
    }
    return (instruction->predicate_inverted ? ~bits : bits) >> instruction->first_lane;
}

enum isa_type eu_element_type(enum isa_type type)
{
    switch (type) {
    case ISA_TYPE_UV:
        return ISA_TYPE_UW;
    case ISA_TYPE_V:
        return ISA_TYPE_W;
    case ISA_TYPE_VF:
        return ISA_TYPE_F;
    default:
        return type;
    }
}

/* A sign, three bits of exponent with a bias of 3, and four of fraction. It has no denormals. */
static uint32_t restricted_float_bits(uint8_t packed)
{
    uint32_t sign = (uint32_t)(packed >> 7) << 31, magnitude = packed & low_bits(7);

    return magnitude ? sign | ((magnitude << (23 - 4)) + ((127 - 3) << 23)) : sign;
}

uint64_t eu_immediate_element(const struct isa_operand *operand, unsigned lane)
{
    unsigned nibble = operand->immediate >> lane % 8 * 4 & low_bits(4);

    switch (operand->type) {
    case ISA_TYPE_UV:
        return nibble;
    case ISA_TYPE_V:
        return (uint16_t)((nibble ^ 8) - 8);
    case ISA_TYPE_VF:
        return restricted_float_bits(operand->immediate >> lane % 4 * 8);
    default:
        return operand->immediate & low_bits(isa_type_bits(operand->type));
    }
}

bool eu_fail_indirect(const struct eu_thread *thread, unsigned offset)
{
    return FAIL(eu_error(thread), ERROR_FAULT, NULL,
                "an indirect operand at byte %u lies past the thread's %u registers", offset,
                thread->target->grf_count);
}

static uint8_t *locate_indirect(struct eu_thread *thread, const struct isa_operand *operand,
                                unsigned lane)
{
    unsigned size = eu_type_bytes(operand->type), word = operand->address_word;

    if (operand->address_per_row) {
        word += lane / operand->region.width;
        lane %= operand->region.width;
    }

    uint16_t start = thread->registers.address[word] + operand->address_offset;
    unsigned offset = start + eu_region_element(operand->region, lane) * size;
    if (range_fits(offset, size, file_bytes(thread->target, ISA_FILE_GRF)))
        return thread->registers.grf + offset;
    eu_fail_indirect(thread, offset);
    return NULL;
}

uint8_t *eu_locate(struct eu_thread *thread, const struct isa_operand *operand, unsigned lane)
{
    if (operand->file == ISA_FILE_INDIRECT)
        return locate_indirect(thread, operand, lane);
    return eu_at(thread, eu_operand_offset(thread->target, operand)) +
           eu_region_element(operand->region, lane) * eu_type_bytes(operand->type);
}

bool eu_read_operand(struct eu_thread *thread, const struct isa_operand *operand, uint32_t lanes,
                     uint64_t values[static EU_MAX_LANES])
{
    EU_FOR_EACH_LANE(lane, lanes) {
        if (operand->file == ISA_FILE_IMMEDIATE) {
            values[lane] = eu_immediate_element(operand, lane);
        } else if (operand->file == ISA_FILE_NONE || operand->file == ISA_FILE_NULL) {
            values[lane] = 0;
        } else {
            const uint8_t *element = eu_locate(thread, operand, lane);

            if (!element)
                return false;
            /* More of the thread follows every register, so a wide read is safe. */
            memcpy(&values[lane], element, sizeof(uint64_t));
            values[lane] &= low_bits(isa_type_bits(operand->type));
        }
    }
    return true;
}

bool eu_write_operand(struct eu_thread *thread, const struct isa_operand *operand, uint32_t lanes,
                      const uint64_t values[static EU_MAX_LANES])
{
    if (!eu_is_register(operand) && operand->file != ISA_FILE_INDIRECT)
        return true;

    EU_FOR_EACH_LANE(lane, lanes) {
        uint8_t *element = eu_locate(thread, operand, lane);

        if (!element)
            return false;
        memcpy(element, &values[lane], eu_type_bytes(operand->type));
    }
    return true;
}
