/* The layouts of commands, states and registers: one table for the batch builder, the software GPU
 * and the decoder. For each NAME listed here there is
 *
 *     struct hw_NAME                        its fields, as the headers in layout/ list them
 *     hw_NAME_pack(isa, dwords, &fields)    writes it, and returns its length in dwords
 *     hw_NAME_unpack(isa, dwords)           returns its fields
 *
 * A field that a generation lacks is left out when packing, and is 0 when unpacked. Both functions
 * are inline, so only the fields that are used cost anything. */
#pragma once

#include <string.h>

#include "hw/layout/field.h"
#include "hw/layout/pipeline.h"
#include "hw/layout/register.h"
#include "hw/layout/streamer.h"
#include "hw/layout/surface.h"
#include "hw/layout/walker.h"

#define HW_MI(opcode) ((uint32_t)(opcode) << 23)
#define HW_GFX(pipeline, opcode, subopcode) \
    (UINT32_C(3) << 29 | (pipeline) << 27 | (opcode) << 24 | (subopcode) << 16)
#define HW_BARRIER(opcode) (UINT32_C(5) << 29 | (opcode) << 26)

#define HW_FIELDS_none(FIELD, MOVED)

// clang-format off
/* Id, name, fields, opcode, length in dwords (the least, where it varies) and generations. */
#define HW_COMMANDS(X)                                                                             \
    X(MI_NOOP, mi_noop, mi_noop, HW_MI(0x00), 1, ALL)                                              \
    X(MI_SET_PREDICATE, mi_set_predicate, mi_set_predicate, HW_MI(0x01), 1, ALL)                   \
    X(MI_USER_INTERRUPT, mi_user_interrupt, none, HW_MI(0x02), 1, ALL)                             \
    X(MI_ARB_CHECK, mi_arb_check, mi_arb_check, HW_MI(0x05), 1, ALL)                               \
    X(MI_ARB_ON_OFF, mi_arb_on_off, mi_arb_on_off, HW_MI(0x08), 1, ALL)                            \
    X(MI_MEM_FENCE, mi_mem_fence, mi_mem_fence, HW_MI(0x09), 1, FROM(XE_HPC))                      \
    X(MI_BATCH_BUFFER_END, mi_batch_buffer_end, mi_batch_buffer_end, HW_MI(0x0a), 1, ALL)          \
    X(MI_PREDICATE, mi_predicate, mi_predicate, HW_MI(0x0c), 1, ALL)                               \
    X(MI_MATH, mi_math, mi_math, HW_MI(0x1a), 2, ALL)                                              \
    X(MI_SEMAPHORE_WAIT, mi_semaphore_wait, mi_semaphore_wait, HW_MI(0x1c), 4, ALL)                \
    X(MI_STORE_DATA_IMM, mi_store_data_imm, mi_store_data_imm, HW_MI(0x20), 4, ALL)                \
    X(MI_LOAD_REGISTER_IMM, mi_load_register_imm, mi_load_register_imm, HW_MI(0x22), 3, ALL)       \
    X(MI_STORE_REGISTER_MEM, mi_store_register_mem, mi_store_register_mem, HW_MI(0x24), 4, ALL)    \
    X(MI_FLUSH_DW, mi_flush_dw, mi_flush_dw, HW_MI(0x26), 5, ALL)                                  \
    X(MI_LOAD_REGISTER_MEM, mi_load_register_mem, mi_load_register_mem, HW_MI(0x29), 4, ALL)       \
    X(MI_LOAD_REGISTER_REG, mi_load_register_reg, mi_load_register_reg, HW_MI(0x2a), 3, ALL)       \
    X(MI_COPY_MEM_MEM, mi_copy_mem_mem, mi_copy_mem_mem, HW_MI(0x2e), 5, ALL)                      \
    X(MI_ATOMIC, mi_atomic, mi_atomic, HW_MI(0x2f), 3, ALL)                                        \
    X(MI_BATCH_BUFFER_START, mi_batch_buffer_start, mi_batch_buffer_start, HW_MI(0x31), 3, ALL)    \
    X(MI_CONDITIONAL_BATCH_BUFFER_END, mi_conditional_batch_buffer_end,                            \
      mi_conditional_batch_buffer_end, HW_MI(0x36), 4, ALL)                                        \
    X(MI_SEMAPHORE_WAIT_64, mi_semaphore_wait_64, mi_semaphore_wait_64, HW_MI(0x3b), 7,            \
      FROM(XE3P))                                                                                  \
    X(STATE_PREFETCH, state_prefetch, state_prefetch, HW_GFX(0, 0, 3), 4, FROM(XE_HPC))            \
    X(STATE_BASE_ADDRESS, state_base_address, state_base_address, HW_GFX(0, 1, 1),                 \
      isa >= HW_ISA_GEN11 ? 22 : isa == HW_ISA_GEN9 ? 19 : 16, ALL)                                \
    X(STATE_SIP, state_sip, state_sip, HW_GFX(0, 1, 2), 3, ALL)                                    \
    X(GPGPU_CSR_BASE_ADDRESS, gpgpu_csr_base_address, page_address, HW_GFX(0, 1, 4), 3,            \
      UNTIL(XE_LP))                                                                                \
    X(STATE_COMPUTE_MODE, state_compute_mode, state_compute_mode, HW_GFX(0, 1, 5),                 \
      isa >= HW_ISA_XE2 ? 3 : 2, FROM(XE_LP))                                                      \
    X(3DSTATE_BTD, btd, none, HW_GFX(0, 1, 6), 6, FROM(XE_HPG))                                    \
    X(STATE_SYSTEM_MEM_FENCE_ADDRESS, state_system_mem_fence_address, page_address,                \
      HW_GFX(0, 1, 9), 3, FROM(XE_HPC))                                                            \
    X(STATE_CONTEXT_DATA_BASE_ADDRESS, state_context_data_base_address, page_address,              \
      HW_GFX(0, 1, 11), 3, FROM(XE2))                                                              \
    X(PIPELINE_SELECT, pipeline_select, pipeline_select, HW_GFX(1, 1, 4), 1, ALL)                  \
    X(MEDIA_VFE_STATE, media_vfe_state, media_vfe_state, HW_GFX(2, 0, 0), 9, UNTIL(XE_LP))         \
    X(MEDIA_CURBE_LOAD, media_curbe_load, media_load, HW_GFX(2, 0, 1), 4, UNTIL(XE_LP))            \
    X(MEDIA_INTERFACE_DESCRIPTOR_LOAD, media_interface_descriptor_load, media_load,                \
      HW_GFX(2, 0, 2), 4, UNTIL(XE_LP))                                                            \
    X(MEDIA_STATE_FLUSH, media_state_flush, media_state_flush, HW_GFX(2, 0, 4), 2, UNTIL(XE_LP))   \
    X(GPGPU_WALKER, gpgpu_walker, gpgpu_walker, HW_GFX(2, 1, 5), 15, UNTIL(XE_LP))                 \
    X(CFE_STATE, cfe_state, cfe_state, HW_GFX(2, 2, 0), 6, RANGE(XE_HPG, XE3))                     \
    X(COMPUTE_WALKER, compute_walker, compute_walker, HW_GFX(2, 2, 8),                             \
      isa >= HW_ISA_XE2 ? 40 : 39, RANGE(XE_HPG, XE3))                                             \
    X(COMPUTE_WALKER_2, compute_walker_2, compute_walker, HW_GFX(2, 2, 32), 64, FROM(XE3P))        \
    X(3DSTATE_BINDING_TABLE_POOL_ALLOC, binding_table_pool_alloc, binding_table_pool_alloc,        \
      HW_GFX(3, 1, 25), 4, ALL)                                                                    \
    X(PIPE_CONTROL, pipe_control, pipe_control, HW_GFX(3, 2, 0), 6, ALL)                           \
    X(RESOURCE_BARRIER, resource_barrier, resource_barrier, HW_BARRIER(3), 5, FROM(XE2))

/* The same columns. In place of an opcode, a register has its offset. */
#define HW_STATES(X)                                                                               \
    X(INTERFACE_DESCRIPTOR, interface_descriptor, interface_descriptor, 0, 8, ALL)                 \
    X(POST_SYNC, post_sync, post_sync, 0, 5, FROM(XE_HPG))                                         \
    X(BINDING_TABLE_ENTRY, binding_table_entry, binding_table_entry, 0, 1, ALL)                    \
    X(SURFACE_STATE, surface_state, surface_state, 0, 16, ALL)                                     \
    X(SAMPLER_STATE, sampler_state, sampler_state, 0, isa >= HW_ISA_XE3P ? 8 : 4, ALL)             \
    X(GEN8_PREEMPTION, gen8_preemption, gen8_preemption, HW_REGISTER_GEN8_PREEMPTION, 1,           \
      ONLY(GEN8))                                                                                  \
    X(CS_CHICKEN1, cs_chicken1, cs_chicken1, HW_REGISTER_CS_CHICKEN1, 1, FROM(GEN9))               \
    X(L3_CONTROL, l3_control, l3_control, HW_REGISTER_L3_CONTROL, 1, UNTIL(GEN11))                 \
    X(L3_SQC4, l3_sqc4, l3_sqc4, HW_REGISTER_L3_SQC4, 1, UNTIL(GEN9))                              \
    X(DEBUG_CONTROL2, debug_control2, debug_control2, HW_REGISTER_DEBUG_CONTROL2, 1, ONLY(GEN9))   \
    X(ROW_CHICKEN4, row_chicken4, row_chicken4, HW_REGISTER_ROW_CHICKEN4, 1, ONLY(GEN11))          \
    X(HDC_MODE, hdc_mode, hdc_mode, HW_REGISTER_HDC_MODE, 1, ONLY(GEN11))

#define HW_LAYOUTS(X) HW_COMMANDS(X) HW_STATES(X)
// clang-format on

#define HW_MAX_LAYOUT_DWORDS 64
#define HW_INTERFACE_DESCRIPTOR_BYTES 32
#define HW_SURFACE_STATE_BYTES 64
#define HW_MAX_SAMPLER_STATE_DWORDS 8
#define HW_BORDER_COLOR_BYTES 64
#define HW_MAX_INLINE_BYTES 64
#define HW_MAX_POST_SYNCS 4
#define HW_PAGE_BYTES 4096

enum hw_layout_id {
#define X(id, ...) HW_##id,
    HW_COMMANDS(X) HW_UNKNOWN_COMMAND,
    HW_STATES(X) HW_LAYOUT_COUNT
#undef X
};

struct hw_layout {
    const char *name; /* "PIPE_CONTROL" */
    uint32_t opcode;
    unsigned generations;
    const struct hw_field *fields; /* of all generations */
    size_t field_count;
};

extern const struct hw_layout hw_layouts[HW_LAYOUT_COUNT];

static inline bool hw_layout_exists(enum hw_layout_id id, enum hw_isa isa)
{
    return hw_layouts[id].generations >> isa & 1;
}

/* From a command's first dword. HW_UNKNOWN_COMMAND if this generation has none such. */
enum hw_layout_id hw_command_id(enum hw_isa isa, uint32_t header);
unsigned hw_command_dwords(uint32_t header);

/* How long a layout is; for a command, the least that its header may say. */
unsigned hw_layout_dwords(enum hw_layout_id id, enum hw_isa isa);

/* The dwords of a COMPUTE_WALKER or COMPUTE_WALKER_2 at which its other parts begin. */
struct hw_walker_parts {
    unsigned descriptor, inline_data;
    unsigned post_sync_count, post_syncs[HW_MAX_POST_SYNCS];
};

static inline struct hw_walker_parts hw_walker_parts(enum hw_isa isa)
{
    return isa >= HW_ISA_XE3P  ? (struct hw_walker_parts){19, 32, 4, {27, 48, 53, 58}}
           : isa >= HW_ISA_XE2 ? (struct hw_walker_parts){19, 32, 1, {27}}
                               : (struct hw_walker_parts){18, 31, 1, {26}};
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types. */
#define HW_FIELD(name, kind, dword, high, low, generations)           \
    {                                                                 \
#name, HW_FIELD_##kind, dword, high, low, HW_IN_##generations \
    }

#define HW_SKIP(...)
#define HW_MEMBER(name, kind, ...) HW_TYPE_##kind name;
#define HW_PUT(name, ...)                                                                    \
    if (hw_field_exists((struct hw_field)HW_FIELD(name, __VA_ARGS__), isa))                  \
        hw_field_put(hw_field_on((struct hw_field)HW_FIELD(name, __VA_ARGS__), isa), dwords, \
                     fields->name);
#define HW_GET(name, ...)                                                   \
    if (hw_field_exists((struct hw_field)HW_FIELD(name, __VA_ARGS__), isa)) \
        fields.name =                                                       \
            hw_field_get(hw_field_on((struct hw_field)HW_FIELD(name, __VA_ARGS__), isa), dwords);

#define HW_DEFINE_LAYOUT(id, name, list, opcode, length, generations)             \
    struct hw_##name {                                                            \
        HW_FIELDS_##list(HW_MEMBER, HW_SKIP)                                      \
    };                                                                            \
                                                                                  \
    HW_INLINE unsigned hw_##name##_pack(UNUSED enum hw_isa isa, uint32_t *dwords, \
                                        UNUSED const struct hw_##name *fields)    \
    {                                                                             \
        const unsigned count = (length);                                          \
                                                                                  \
        memset(dwords, 0, count * sizeof(*dwords));                               \
        if (HW_##id < HW_UNKNOWN_COMMAND)                                         \
            dwords[0] = (opcode) | (MAX(count, 2) - 2);                           \
        HW_FIELDS_##list(HW_PUT, HW_PUT);                                         \
        return count;                                                             \
    }                                                                             \
                                                                                  \
    HW_INLINE struct hw_##name hw_##name##_unpack(UNUSED enum hw_isa isa,         \
                                                  UNUSED const uint32_t *dwords)  \
    {                                                                             \
        struct hw_##name fields = {};                                             \
                                                                                  \
        HW_FIELDS_##list(HW_GET, HW_GET);                                         \
        return fields;                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HW_LAYOUTS(HW_DEFINE_LAYOUT)

/* The one of the two that this generation has. hw_compute_walker_unpack() reads both. */
HW_INLINE unsigned hw_pack_walker(enum hw_isa isa, uint32_t *dwords,
                                  const struct hw_compute_walker *fields)
{
    const union {
        struct hw_compute_walker first;
        struct hw_compute_walker_2 second;
    } walker = {*fields};

    return hw_layout_exists(HW_COMPUTE_WALKER_2, isa)
               ? hw_compute_walker_2_pack(isa, dwords, &walker.second)
               : hw_compute_walker_pack(isa, dwords, &walker.first);
}

/* An MI_MATH of several steps. Returns its length in dwords. */
unsigned hw_pack_math(enum hw_isa isa, uint32_t *dwords, const struct hw_mi_math *steps,
                      unsigned count);
