/* The registers that a batch reads and writes. layout/field.h explains the columns. */
#pragma once

// clang-format off
/* Those from 0x2000 to 0x27ff are the render engine's. `remap` finds another engine's own. */
enum hw_register {
    HW_REGISTER_GEN8_PREEMPTION = 0x2248,
    HW_REGISTER_TIMESTAMP = 0x2358,
    HW_REGISTER_CONTEXT_TIMESTAMP = 0x23a8,
    HW_REGISTER_PREDICATE_RESULT_2 = 0x23bc,
    HW_REGISTER_PREDICATE_SOURCE_0 = 0x2400,
    HW_REGISTER_PREDICATE_SOURCE_1 = 0x2408,
    HW_REGISTER_PREDICATE_RESULT = 0x2418,
    HW_REGISTER_PREDICATE_RESULT_1 = 0x241c,
    HW_REGISTER_DISPATCH_END_X = 0x2500,
    HW_REGISTER_DISPATCH_END_Y = 0x2504,
    HW_REGISTER_DISPATCH_END_Z = 0x2508,
    HW_REGISTER_CS_CHICKEN1 = 0x2580,
    HW_REGISTER_GENERAL_PURPOSE = 0x2600, /* 16 of 64 bits */
    HW_REGISTER_L3_CONTROL = 0x7034,
    HW_REGISTER_L3_SQC4 = 0xb118,
    HW_REGISTER_DEBUG_CONTROL2 = 0xe404,
    HW_REGISTER_ROW_CHICKEN4 = 0xe48c,
    HW_REGISTER_HDC_MODE = 0xe5f4,
};

enum hw_preemption {
    HW_PREEMPTION_MID_THREAD,
    HW_PREEMPTION_THREAD_GROUP,
    HW_PREEMPTION_COMMAND,
};

#define HW_FIELDS_cs_chicken1(FIELD, MOVED)          \
    FIELD(preemption,      NUMBER,   0,  2,  1, ALL) \
    FIELD(preemption_mask, MASK,     0, 18, 17, ALL)

#define HW_FIELDS_gen8_preemption(FIELD, MOVED) \
    FIELD(between_commands, FLAG,     0,  2,  2, ALL)

/* The sizes are in ways. */
#define HW_FIELDS_l3_control(FIELD, MOVED)                    \
    FIELD(slm,              FLAG,     0,  0,  0, UNTIL(GEN9)) \
    FIELD(urb_size,         NUMBER,   0,  7,  1, ALL)         \
    FIELD(gpgpu_credits,    FLAG,     0,  8,  8, ALL)         \
    FIELD(no_hang_on_error, FLAG,     0,  9,  9, ALL)         \
    FIELD(full_ways,        FLAG,     0, 10, 10, ONLY(GEN11)) \
    FIELD(read_only_size,   NUMBER,   0, 17, 11, ALL)         \
    FIELD(data_size,        NUMBER,   0, 24, 18, ALL)         \
    FIELD(shared_size,      NUMBER,   0, 31, 25, ALL)

#define HW_FIELDS_l3_sqc4(FIELD, MOVED) \
    FIELD(disable_read_only_optimization, FLAG,     0, 27, 27, ALL)

#define HW_FIELDS_debug_control2(FIELD, MOVED) \
    FIELD(round_robin, FLAG,     0,  8,  8, ALL)

#define HW_FIELDS_row_chicken4(FIELD, MOVED)              \
    FIELD(round_robin,          FLAG,     0,  2,  2, ALL) \
    FIELD(round_robin_on_stall, FLAG,     0,  3,  3, ALL) \
    FIELD(scheduling_mask,      MASK,     0, 19, 18, ALL)

#define HW_FIELDS_hdc_mode(FIELD, MOVED)               \
    FIELD(non_coherent,      FLAG,     0,  4,  4, ALL) \
    FIELD(non_coherent_mask, MASK,     0, 20, 20, ALL)
// clang-format on
