#include "hw/layout.h"

enum command_type {
    TYPE_MI = 0,
    TYPE_GFX = 3,
    TYPE_BARRIER = 5
};

#define FIRST_MI_WITH_LENGTH HW_MI(0x10)
#define SINGLE_DWORD_PIPELINE 1

#define ROW(...) HW_FIELD(__VA_ARGS__),
#define X(id, name, list, ...) \
    static const struct hw_field name##_fields[] = {HW_FIELDS_##list(ROW, ROW)};
HW_LAYOUTS(X)
#undef X

const struct hw_layout hw_layouts[HW_LAYOUT_COUNT] = {[HW_UNKNOWN_COMMAND] = {.name = "UNKNOWN"},
#define X(id, name, list, opcode, length, generations) \
    [HW_##id] = {#id, opcode, HW_IN_##generations, name##_fields, ARRAY_SIZE(name##_fields)},
                                                      HW_LAYOUTS(X)
#undef X
};

static uint32_t opcode_of(uint32_t header)
{
    switch (header >> 29) {
    case TYPE_MI:
        return header & ~low_bits(23);
    case TYPE_BARRIER:
        return header & ~low_bits(26);
    default:
        return header & ~low_bits(16);
    }
}

enum hw_layout_id hw_command_id(enum hw_isa isa, uint32_t header)
{
    switch (opcode_of(header)) {
#define X(id, name, list, opcode, length, generations) \
    case opcode:                                       \
        return HW_IN_##generations >> isa & 1 ? HW_##id : HW_UNKNOWN_COMMAND;
        HW_COMMANDS(X)
#undef X
    default:
        return HW_UNKNOWN_COMMAND;
    }
}

/* These never needed more than four bits, and Xe3p has a cache policy in the others. */
static bool has_short_length(uint32_t header)
{
    const uint32_t opcode = opcode_of(header);

    return opcode == hw_layouts[HW_PIPE_CONTROL].opcode ||
           opcode == hw_layouts[HW_MI_ATOMIC].opcode ||
           opcode == hw_layouts[HW_MI_SEMAPHORE_WAIT].opcode ||
           opcode == hw_layouts[HW_MI_SEMAPHORE_WAIT_64].opcode;
}

unsigned hw_command_dwords(uint32_t header)
{
    if (header < FIRST_MI_WITH_LENGTH)
        return 1;
    if (header >> 29 == TYPE_GFX && (header >> 27 & 3) == SINGLE_DWORD_PIPELINE)
        return 1;
    return (header & low_bits(has_short_length(header) ? 4 : 8)) + 2;
}

unsigned hw_layout_dwords(enum hw_layout_id id, enum hw_isa isa)
{
#define X(layout, name, list, opcode, length, generations) \
    if (id == HW_##layout)                                 \
        return length;
    HW_LAYOUTS(X)
#undef X
    return 1;
}

unsigned hw_pack_math(enum hw_isa isa, uint32_t *dwords, const struct hw_mi_math *steps,
                      unsigned count)
{
    dwords[0] = hw_layouts[HW_MI_MATH].opcode | (count - 1);
    for (unsigned i = 0; i < count; i++) {
        uint32_t alone[2];

        hw_mi_math_pack(isa, alone, &steps[i]);
        dwords[1 + i] = alone[1];
    }
    return 1 + count;
}
