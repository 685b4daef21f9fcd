#include "soft/eu/value.h"

#include "soft/eu/number.h"
#include "soft/eu/operand.h"

const struct eu_map_form eu_map_forms[EU_MAP_COUNT] = {
#define X(name, function, ...) [EU_MAP_##name] = {__VA_ARGS__},
    EU_MAPS(X)
#undef X
};

const uint8_t eu_map_mirrors[EU_MAP_COUNT] = {
    [EU_MAP_SUB_32] = EU_MAP_SUB_FROM_32,
    [EU_MAP_SUB_F] = EU_MAP_SUB_FROM_F,
    [EU_MAP_MAD_32] = EU_MAP_MAD_ONTO_32,
    [EU_MAP_MAD_F] = EU_MAP_MAD_ONTO_F,
};

struct eu_value eu_extract(struct eu_lowering *lowering, struct eu_value value, unsigned shift,
                           unsigned bits, bool is_signed)
{
    if (bits >= 32)
        return value;
    return eu_apply(lowering, is_signed ? EU_MAP_SIGNED_FIELD : EU_MAP_UNSIGNED_FIELD,
                    (struct eu_detail){.field_shift = shift, .field_bits = bits}, EU_NO_VALUE,
                    value, EU_NO_VALUE);
}

struct eu_value eu_resize(struct eu_lowering *lowering, struct eu_value value, unsigned lane_bytes,
                          bool is_signed)
{
    if (value.lane_bytes == lane_bytes)
        return value;
    if (value.kind == EU_VALUE_IMMEDIATE)
        return eu_constant(eu_integer_value(value.immediate, is_signed ? ISA_TYPE_D : ISA_TYPE_UD),
                           lane_bytes);
    if (lane_bytes == 8)
        return eu_apply1(lowering, is_signed ? EU_MAP_Q_FROM_D : EU_MAP_Q_FROM_UD, value);
    if (value.kind == EU_VALUE_VECTOR)
        return eu_apply1(lowering, EU_MAP_LOW_HALVES, value);
    value.lane_bytes = lane_bytes;
    return value;
}

/* What is missing is the inverse of another: NE of EQ, and for integers, GE of LT and LE of GT. */
static const uint8_t tests[ISA_TYPE_COUNT][ISA_CONDITION_LE + 1] = {
#define ORDERED(eq, suffix)                                                         \
    [ISA_CONDITION_EQ] = EU_TEST_EQ_##eq, [ISA_CONDITION_GT] = EU_TEST_GT_##suffix, \
    [ISA_CONDITION_LT] = EU_TEST_LT_##suffix
    [ISA_TYPE_D] = {ORDERED(32, D)},
    [ISA_TYPE_UD] = {ORDERED(32, UD)},
    [ISA_TYPE_Q] = {ORDERED(64, Q)},
    [ISA_TYPE_UQ] = {ORDERED(64, UQ)},
    [ISA_TYPE_F] =
        {ORDERED(F, F), [ISA_CONDITION_GE] = EU_TEST_GE_F, [ISA_CONDITION_LE] = EU_TEST_LE_F},
    [ISA_TYPE_DF] =
        {ORDERED(DF, DF), [ISA_CONDITION_GE] = EU_TEST_GE_DF, [ISA_CONDITION_LE] = EU_TEST_LE_DF},
#undef ORDERED
};

static const struct {
    enum isa_condition mirrored, inverse;
} relatives[] = {
    [ISA_CONDITION_EQ] = {ISA_CONDITION_EQ, ISA_CONDITION_NE},
    [ISA_CONDITION_NE] = {ISA_CONDITION_NE, ISA_CONDITION_EQ},
    [ISA_CONDITION_GT] = {ISA_CONDITION_LT, ISA_CONDITION_LE},
    [ISA_CONDITION_GE] = {ISA_CONDITION_LE, ISA_CONDITION_LT},
    [ISA_CONDITION_LT] = {ISA_CONDITION_GT, ISA_CONDITION_GE},
    [ISA_CONDITION_LE] = {ISA_CONDITION_GE, ISA_CONDITION_GT},
};

enum eu_test eu_find_test(enum isa_condition condition, enum isa_type type, bool is_swapped,
                          bool *is_inverted)
{
    if (is_swapped)
        condition = relatives[condition].mirrored;
    *is_inverted = !tests[type][condition];
    return tests[type][condition] ?: tests[type][relatives[condition].inverse];
}

int eu_operand_stride(const struct isa_operand *operand, unsigned lanes)
{
    if (!eu_is_register(operand))
        return -1;

    unsigned stride = lanes > 1 ? eu_region_element(operand->region, 1) : 0;
    for (unsigned lane = 2; lane < lanes; lane++) {
        if (eu_region_element(operand->region, lane) != lane * stride)
            return -1;
    }
    return stride;
}
