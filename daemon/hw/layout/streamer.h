/* The commands of the command streamer itself. layout/field.h explains the columns. */
#pragma once

// clang-format off
#define HW_FIELDS_mi_noop(FIELD, MOVED)                   \
    FIELD(identification,       NUMBER,   0, 21,  0, ALL) \
    FIELD(write_identification, FLAG,     0, 22, 22, ALL)

#define HW_FIELDS_mi_set_predicate(FIELD, MOVED)    \
    FIELD(mode,           NUMBER,   0,  3,  0, ALL) \
    FIELD(partition_mode, NUMBER,   0,  5,  4, ALL)

#define HW_FIELDS_mi_arb_check(FIELD, MOVED)                         \
    FIELD(pre_parser_disable,      FLAG,     0,  0,  0, FROM(XE_LP)) \
    FIELD(pre_parser_disable_mask, MASK,     0,  8,  8, FROM(XE_LP))

#define HW_FIELDS_mi_arb_on_off(FIELD, MOVED) \
    FIELD(enable, FLAG,     0,  0,  0, ALL)

#define HW_FIELDS_mi_mem_fence(FIELD, MOVED) \
    FIELD(fence_type, NUMBER,   0,  1,  0, ALL)

#define HW_FIELDS_mi_batch_buffer_end(FIELD, MOVED)      \
    FIELD(end_context, FLAG,     0,  0,  0, FROM(GEN11)) \
    FIELD(predicated,  FLAG,     0, 15, 15, FROM(XE_HPC))

#define HW_FIELDS_mi_predicate(FIELD, MOVED)           \
    FIELD(compare_operation, NUMBER,   0,  1,  0, ALL) \
    FIELD(combine_operation, NUMBER,   0,  4,  3, ALL) \
    FIELD(load_operation,    NUMBER,   0,  7,  6, ALL)

enum hw_alu_opcode {
    HW_ALU_NOOP = 0x000,
    HW_ALU_FENCE_READS = 0x001,
    HW_ALU_FENCE_WRITES = 0x002,
    HW_ALU_LOAD = 0x080,
    HW_ALU_LOAD_ZEROS = 0x081,
    HW_ALU_LOAD_INDIRECT = 0x082,
    HW_ALU_ADD = 0x100,
    HW_ALU_SUBTRACT = 0x101,
    HW_ALU_AND = 0x102,
    HW_ALU_OR = 0x103,
    HW_ALU_XOR = 0x104,
    HW_ALU_SHIFT_LEFT = 0x105,
    HW_ALU_SHIFT_RIGHT = 0x106,
    HW_ALU_SHIFT_RIGHT_SIGNED = 0x107,
    HW_ALU_STORE = 0x180,
    HW_ALU_STORE_INDIRECT = 0x181,
    HW_ALU_LOAD_INVERTED = 0x480,
    HW_ALU_LOAD_ONES = 0x481,
    HW_ALU_STORE_INVERTED = 0x580,
};

/* Below these are the numbers of the general-purpose registers. */
enum hw_alu_operand {
    HW_ALU_SOURCE_A = 0x20,
    HW_ALU_SOURCE_B = 0x21,
    HW_ALU_ACCUMULATOR = 0x31,
    HW_ALU_ZERO_FLAG = 0x32,
    HW_ALU_CARRY_FLAG = 0x33,
};

/* It repeats for each further dword. */
#define HW_FIELDS_mi_math(FIELD, MOVED)       \
    FIELD(operand2, NUMBER,   1,  9,  0, ALL) \
    FIELD(operand1, NUMBER,   1, 19, 10, ALL) \
    FIELD(opcode,   BITS,     1, 31, 20, ALL)

#define HW_FIELDS_mi_semaphore_wait(FIELD, MOVED)               \
    FIELD(compare_operation, NUMBER,   0, 14, 12, ALL)          \
    FIELD(polling,           FLAG,     0, 15, 15, ALL)          \
    FIELD(register_poll,     FLAG,     0, 16, 16, FROM(GEN11))  \
    FIELD(indirect_data,     FLAG,     0, 17, 17, FROM(XE_HPG)) \
    FIELD(global_gtt,        FLAG,     0, 22, 22, ALL)          \
    FIELD(data,              NUMBER,   1, 31,  0, ALL)          \
    FIELD(address,           ADDRESS,  2, 47,  2, ALL)

#define HW_FIELDS_mi_semaphore_wait_64(FIELD, MOVED)   \
    FIELD(mocs_index,        NUMBER,   0,  7,  4, ALL) \
    FIELD(switch_queue,      FLAG,     0, 11, 11, ALL) \
    FIELD(compare_operation, NUMBER,   0, 14, 12, ALL) \
    FIELD(keep_context,      FLAG,     0, 15, 15, ALL) \
    FIELD(register_poll,     FLAG,     0, 16, 16, ALL) \
    FIELD(indirect_data,     FLAG,     0, 17, 17, ALL) \
    FIELD(compare_dwords,    FLAG,     0, 19, 19, ALL) \
    FIELD(interrupt,         FLAG,     0, 20, 20, ALL) \
    FIELD(global_gtt,        FLAG,     0, 22, 22, ALL) \
    FIELD(data,              QWORD,    1, 63,  0, ALL) \
    FIELD(address,           ADDRESS,  3, 47,  2, ALL)

/* A qword takes one more dword, with its high half. */
#define HW_FIELDS_mi_store_data_imm(FIELD, MOVED)                   \
    FIELD(force_write_completion, FLAG,     0, 10, 10, FROM(XE_LP)) \
    FIELD(store_qword,            FLAG,     0, 21, 21, ALL)         \
    FIELD(global_gtt,             FLAG,     0, 22, 22, ALL)         \
    FIELD(address,                ADDRESS,  1, 47,  2, ALL)         \
    FIELD(data,                   NUMBER,   3, 31,  0, ALL)

/* More pairs of a register and its data can follow. */
#define HW_FIELDS_mi_load_register_imm(FIELD, MOVED)             \
    FIELD(byte_write_disables, BITS,     0, 11,  8, ALL)         \
    FIELD(remap,               FLAG,     0, 17, 17, FROM(XE_LP)) \
    FIELD(engine_relative,     FLAG,     0, 19, 19, FROM(GEN11)) \
    FIELD(register_offset,     OFFSET,   1, 22,  2, ALL)         \
    FIELD(data,                BITS,     2, 31,  0, ALL)

#define HW_FIELDS_mi_store_register_mem(FIELD, MOVED)        \
    FIELD(remap,           FLAG,     0, 17, 17, FROM(XE_LP)) \
    FIELD(engine_relative, FLAG,     0, 19, 19, FROM(GEN11)) \
    FIELD(predicated,      FLAG,     0, 21, 21, ALL)         \
    FIELD(global_gtt,      FLAG,     0, 22, 22, ALL)         \
    FIELD(register_offset, OFFSET,   1, 22,  2, ALL)         \
    FIELD(address,         ADDRESS,  2, 47,  2, ALL)

#define HW_FIELDS_mi_flush_dw(FIELD, MOVED)              \
    FIELD(notify,              FLAG,     0,  8,  8, ALL) \
    FIELD(post_sync_operation, NUMBER,   0, 15, 14, ALL) \
    FIELD(tlb_invalidate,      FLAG,     0, 18, 18, ALL) \
    FIELD(store_data_index,    FLAG,     0, 21, 21, ALL) \
    FIELD(global_gtt,          FLAG,     1,  2,  2, ALL) \
    FIELD(address,             ADDRESS,  1, 47,  3, ALL) \
    FIELD(data,                QWORD,    3, 63,  0, ALL)

#define HW_FIELDS_mi_load_register_mem(FIELD, MOVED)         \
    FIELD(remap,           FLAG,     0, 17, 17, FROM(XE_LP)) \
    FIELD(engine_relative, FLAG,     0, 19, 19, FROM(GEN11)) \
    FIELD(asynchronous,    FLAG,     0, 21, 21, ALL)         \
    FIELD(global_gtt,      FLAG,     0, 22, 22, ALL)         \
    FIELD(register_offset, OFFSET,   1, 22,  2, ALL)         \
    FIELD(address,         ADDRESS,  2, 47,  2, ALL)

#define HW_FIELDS_mi_load_register_reg(FIELD, MOVED)                     \
    FIELD(source_remap,                FLAG,     0, 16, 16, FROM(XE_LP)) \
    FIELD(destination_remap,           FLAG,     0, 17, 17, FROM(XE_LP)) \
    FIELD(source_engine_relative,      FLAG,     0, 18, 18, FROM(GEN11)) \
    FIELD(destination_engine_relative, FLAG,     0, 19, 19, FROM(GEN11)) \
    FIELD(source,                      OFFSET,   1, 22,  2, ALL)         \
    FIELD(destination,                 OFFSET,   2, 22,  2, ALL)

#define HW_FIELDS_mi_copy_mem_mem(FIELD, MOVED)             \
    FIELD(destination_global_gtt, FLAG,     0, 21, 21, ALL) \
    FIELD(source_global_gtt,      FLAG,     0, 22, 22, ALL) \
    FIELD(destination,            ADDRESS,  1, 47,  2, ALL) \
    FIELD(source,                 ADDRESS,  3, 47,  2, ALL)

/* With inline data, eight dwords follow: the two operands' dwords, in turn. */
#define HW_FIELDS_mi_atomic(FIELD, MOVED)        \
    FIELD(opcode,      BITS,     0, 15,  8, ALL) \
    FIELD(return_data, FLAG,     0, 16, 16, ALL) \
    FIELD(cs_stall,    FLAG,     0, 17, 17, ALL) \
    FIELD(inline_data, FLAG,     0, 18, 18, ALL) \
    FIELD(data_size,   NUMBER,   0, 20, 19, ALL) \
    FIELD(post_sync,   FLAG,     0, 21, 21, ALL) \
    FIELD(global_gtt,  FLAG,     0, 22, 22, ALL) \
    FIELD(address,     ADDRESS,  1, 47,  2, ALL)

#define HW_FIELDS_mi_batch_buffer_start(FIELD, MOVED)         \
    FIELD(per_process_gtt, FLAG,     0,  8,  8, ALL)          \
    FIELD(predicated,      FLAG,     0, 15, 15, FROM(GEN9))   \
    FIELD(indirect,        FLAG,     0, 18, 18, FROM(XE_HPC)) \
    FIELD(command_cache,   FLAG,     0, 19, 19, FROM(XE_LP))  \
    FIELD(second_level,    FLAG,     0, 22, 22, ALL)          \
    FIELD(address,         ADDRESS,  1, 47,  2, ALL)

/* The batch goes on if the comparison holds. Operation 0 is: memory > data. */
#define HW_FIELDS_mi_conditional_batch_buffer_end(FIELD, MOVED) \
    FIELD(compare_operation, NUMBER,   0, 14, 12, FROM(XE_LP))  \
    FIELD(predicated,        FLAG,     0, 15, 15, FROM(XE_HPG)) \
    FIELD(end_current_level, FLAG,     0, 18, 18, FROM(XE_LP))  \
    FIELD(compare_masked,    FLAG,     0, 19, 19, FROM(GEN9))   \
    FIELD(compare_semaphore, FLAG,     0, 21, 21, ALL)          \
    FIELD(global_gtt,        FLAG,     0, 22, 22, ALL)          \
    FIELD(data,              NUMBER,   1, 31,  0, ALL)          \
    FIELD(address,           ADDRESS,  2, 47,  3, ALL)
// clang-format on
