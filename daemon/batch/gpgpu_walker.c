/* Dispatch on Gen8 to Xe-LP: the media pipeline and GPGPU_WALKER. */
#include "batch/emit.h"
#include "hw/encoding.h"

#define REGISTER_BYTES 32

/* A scratch offset of 0 means that there is none, so the general state begins a page lower. */
#define SCRATCH_OFFSET HW_PAGE_BYTES

#define MAX_BINDING_TABLE_PREFETCH 31
#define SAMPLERS_PER_PREFETCH 4
#define MAX_SAMPLER_PREFETCH 4

/* Until Gen9, SLM is carved out of the L3 cache. */
static void emit_l3(struct batch *batch, bool slm)
{
    if (batch_traits(batch)->has_slm_in_l3)
        EMIT_REGISTER(batch, L3_CONTROL, l3_control, .slm = slm, .urb_size = slm ? 16 : 32,
                      .shared_size = slm ? 48 : 64, .gpgpu_credits = true,
                      .no_hang_on_error = true);
    else if (has_layout(batch, HW_L3_CONTROL))
        EMIT_REGISTER(batch, L3_CONTROL, l3_control, .urb_size = 16, .shared_size = 80,
                      .gpgpu_credits = true, .no_hang_on_error = true, .full_ways = true);
}

static void emit_scheduling(struct batch *batch, enum hw_scheduling scheduling)
{
    if (has_layout(batch, HW_DEBUG_CONTROL2)) {
        EMIT_STALL(batch, 0);
        EMIT_REGISTER(batch, DEBUG_CONTROL2, debug_control2,
                      .round_robin = scheduling != HW_SCHEDULING_OLDEST_FIRST);
    } else if (has_layout(batch, HW_ROW_CHICKEN4)) {
        EMIT_STALL(batch, 0);
        EMIT_REGISTER(batch, ROW_CHICKEN4, row_chicken4, .scheduling_mask = true,
                      .round_robin = scheduling == HW_SCHEDULING_ROUND_ROBIN,
                      .round_robin_on_stall = scheduling == HW_SCHEDULING_ROUND_ROBIN_ON_STALL);
    }
}

/* The processor reads results only after a flush, so accesses need not be coherent with it. */
static void emit_preamble(struct batch *batch)
{
    if (has_layout(batch, HW_HDC_MODE))
        EMIT_REGISTER(batch, HDC_MODE, hdc_mode, .non_coherent = true, .non_coherent_mask = true);
    if (needs_workaround(batch, HW_WA_STATE_NEEDS_3D))
        emit_pipeline_select(batch, HW_PIPELINE_3D, false);
    if (has_layout(batch, HW_STATE_COMPUTE_MODE))
        EMIT(batch, state_compute_mode, .coherency = HW_COHERENCY_NOT_WITH_GPU,
             .coherency_mask = true);
    emit_pipeline_select(batch, HW_PIPELINE_GPGPU, false);
}

static void emit_front_end(struct batch *batch, const struct batch_mode *mode)
{
    const struct hw_topology *topology = &batch->gpu->topology;
    const bool flush = needs_workaround(batch, HW_WA_FLUSH_BEFORE_FRONT_END);
    const uint32_t scratch_size = hw_scratch_encode(mode->scratch_bytes[0]);
    const uint32_t thread_ids =
        topology->subslices * topology->eus_per_subslice *
        MAX(topology->threads_per_eu, batch_generation(batch)->thread_ids_per_eu);

    EMIT_STALL(batch, .data_cache_flush = flush, .render_target_flush = flush,
               .depth_cache_flush = flush);
    EMIT(batch, media_vfe_state, .scratch_size = scratch_size, .stack_size = scratch_size,
         .scratch_offset = mode->scratch_bytes[0] ? SCRATCH_OFFSET : 0,
         .disable_eu_fusion = mode->unfused, .last_thread = thread_ids - 1, .urb_entries = 1,
         .urb_entry_size = batch_traits(batch)->urb_entry_size);
}

static void emit_mode(struct batch *batch, const struct batch_mode *old,
                      const struct batch_mode *mode)
{
    if (CHANGED(old, mode, scheduling))
        emit_scheduling(batch, mode->scheduling);
    if (!old)
        emit_preamble(batch);
    if (CHANGED(old, mode, slm))
        emit_l3(batch, mode->slm);
    if (CHANGED(old, mode, scratch_bytes) || CHANGED(old, mode, scratch_address) ||
        CHANGED(old, mode, unfused) || CHANGED(old, mode, slm))
        emit_front_end(batch, mode);
    if (CHANGED(old, mode, preemption))
        emit_preemption(batch, mode->preemption);
    if (CHANGED(old, mode, scratch_address))
        emit_base_addresses(batch,
                            mode->scratch_bytes[0] ? mode->scratch_address[0] - SCRATCH_OFFSET : 0,
                            mode->l1_policy);
    /* Later descriptor loads have the flush that follows each walker. */
    EMIT(batch, media_state_flush, 0);
}

/* The register has other bits that are not ours, so it is read, changed and written back. */
static void emit_image_fence_workaround(struct batch *batch, bool on)
{
    enum {
        VALUE,
        OPERAND
    };
    const struct hw_mi_math steps[] = {
        {.opcode = HW_ALU_LOAD, .operand1 = HW_ALU_SOURCE_A, .operand2 = VALUE},
        {.opcode = HW_ALU_LOAD, .operand1 = HW_ALU_SOURCE_B, .operand2 = OPERAND},
        {.opcode = on ? HW_ALU_OR : HW_ALU_AND},
        {.opcode = HW_ALU_STORE, .operand1 = VALUE, .operand2 = HW_ALU_ACCUMULATOR},
    };
    uint32_t bit, math[1 + ARRAY_SIZE(steps)];

    PACK(batch, l3_sqc4, &bit, .disable_read_only_optimization = true);
    EMIT(batch, mi_load_register_reg, .source = HW_REGISTER_L3_SQC4,
         .destination = HW_REGISTER_GENERAL_PURPOSE);
    emit_register(batch, HW_REGISTER_GENERAL_PURPOSE + OPERAND * sizeof(uint64_t), on ? bit : ~bit);
    emit_dwords(batch, math, hw_pack_math(batch_isa(batch), math, steps, ARRAY_SIZE(steps)));
    EMIT(batch, mi_load_register_reg, .source = HW_REGISTER_GENERAL_PURPOSE,
         .destination = HW_REGISTER_L3_SQC4);
    EMIT_STALL(batch, .data_cache_flush = true, .texture_cache_invalidate = true,
               .pipe_control_flush = true, .state_cache_invalidate = true);
}

static uint32_t write_descriptor(struct batch *batch, const struct launch *launch,
                                 const struct launch_region *region,
                                 const struct launch_states *states)
{
    const struct program_kernel *kernel = launch->request.kernel;
    const bool prefetch = batch_traits(batch)->prefetches_states;
    uint32_t offset = allocate_state(batch, HW_INTERFACE_DESCRIPTOR_BYTES);
    uint32_t dwords[HW_INTERFACE_DESCRIPTOR_BYTES / 4];

    PACK(batch, interface_descriptor, dwords,
         .kernel_offset = program_kernel_address(launch->request.program, kernel),
         .retain_denormals = true, .disable_mid_thread_preemption = true,
         .sampler_offset = states->samplers,
         .sampler_prefetch = prefetch
                                 ? MIN(div_round_up(launch->sampler_count, SAMPLERS_PER_PREFETCH),
                                       MAX_SAMPLER_PREFETCH)
                                 : 0,
         .binding_table_offset = states->binding_table,
         .binding_table_prefetch =
             prefetch ? MIN(kernel->binding_table_count, MAX_BINDING_TABLE_PREFETCH) : 0,
         .cross_thread_registers = kernel->cross_thread_bytes / REGISTER_BYTES,
         .per_thread_registers = region->per_thread_bytes / REGISTER_BYTES,
         .threads = region->threads_per_group,
         .slm_size = hw_slm_encode(batch_generation(batch), launch->slm_bytes),
         .barriers = kernel->barrier_count > 0);
    memcpy(batch->memory.map + offset, dwords, sizeof(dwords));
    return offset;
}

static void emit_region(struct batch *batch, const struct launch *launch,
                        const struct launch_region *region, const struct launch_states *states,
                        UNUSED const struct batch_mode *mode)
{
    const struct program_kernel *kernel = launch->request.kernel;
    const bool image_fence = kernel->has_image_fence && needs_workaround(batch, HW_WA_IMAGE_FENCE);
    const bool whole_threads = region->last_thread_mask == low_bits(kernel->simd);
    const uint32_t *first = region->first_group, *count = region->group_count;
    const uint32_t descriptor = write_descriptor(batch, launch, region, states);
    const uint32_t payload = write_payload(batch, launch, region, states, NULL);

    EMIT(batch, media_interface_descriptor_load, .offset = descriptor,
         .bytes = HW_INTERFACE_DESCRIPTOR_BYTES);
    if (image_fence)
        emit_image_fence_workaround(batch, true);
    EMIT(batch, gpgpu_walker, .indirect_offset = payload, .indirect_bytes = region->indirect_bytes,
         .simd = hw_simd_encode(kernel->simd), .last_thread_x = region->threads_per_group - 1,
         .start_x = first[0], .end_x = first[0] + count[0], .start_y = first[1],
         .end_y = first[1] + count[1], .start_z = first[2], .end_z = first[2] + count[2],
         .right_mask = whole_threads ? UINT32_MAX : region->last_thread_mask,
         .bottom_mask = UINT32_MAX);
    EMIT(batch, media_state_flush, 0);
    if (image_fence) {
        EMIT_STALL(batch, 0);
        emit_image_fence_workaround(batch, false);
    }
}

const struct walker_family gpgpu_walker_family = {emit_mode, emit_region};
