/* Dispatch from Xe-HPG on: COMPUTE_WALKER, after the compute front end and the heaps are set up.
 * From Xe3p on there are neither, and COMPUTE_WALKER_2 says it all. */
#include "batch/emit.h"
#include "hw/encoding.h"

/* The descriptor holds this less the logarithm of how many groups go to a subslice at a time. */
#define MAX_DISPATCH_SIZE_LOG2 3

enum {
    GROUP_WALK_X_FIRST,
    GROUP_WALK_Y_FIRST,
    GROUP_WALK_MORTON,
};

#define GROUP_BATCH_OF_4 2
#define SLM_INCREASE_TO_ALL 1 /* hardware may take more SLM than the descriptor prefers */

static uint32_t max_threads(const struct hw_gpu *gpu)
{
    return gpu->topology.subslices * gpu->topology.eus_per_subslice * gpu->topology.threads_per_eu;
}

static void emit_compute_mode(struct batch *batch, const struct batch_mode *mode)
{
    const struct hw_generation *generation = batch_generation(batch);
    /* Then the register count and the scheduling come with each descriptor. */
    const bool pipelined = generation->has_variable_grf;
    /* The processor reads local memory only after a flush. */
    const bool non_coherent = batch->gpu->product->discrete;

    if (needs_workaround(batch, HW_WA_STALL_BEFORE_MODE))
        EMIT_STALL(batch, .data_port_flush = true, .untyped_cache_flush = true);
    EMIT(batch, state_compute_mode,
         .coherency = non_coherent ? HW_COHERENCY_NOT_WITH_GPU : HW_COHERENCY_AS_SURFACE,
         .coherency_mask = non_coherent, .large_grf = mode->large_grf, .large_grf_mask = !pipelined,
         .scheduling = pipelined ? HW_SCHEDULING_DEFAULT : mode->scheduling,
         .scheduling_mask = !pipelined, .variable_grf = true, .variable_grf_mask = true,
         .pipelined_scheduling = true, .pipelined_scheduling_mask = true, .uav_coherency = true,
         .uav_coherency_mask = true);
}

static void emit_front_end(struct batch *batch, const struct batch_mode *mode)
{
    bool has_scratch = mode->scratch_bytes[0] || mode->scratch_bytes[1];
    uint32_t scratch = has_scratch ? write_scratch_surfaces(batch, mode) : 0;

    EMIT(batch, cfe_state, .scratch_surface = scratch / HW_SURFACE_STATE_BYTES,
         .max_threads = max_threads(batch->gpu), .overdispatch = HW_OVERDISPATCH_NORMAL,
         .disable_overdispatch = true, .dynamic_stack_ids = true,
         .disable_eu_fusion = mode->unfused,
         .dispatch_all = mode->cooperative && !batch_traits(batch)->walker_dispatches_all);
}

static void emit_system_fence(struct batch *batch)
{
    if (batch_generation(batch)->has_system_fence)
        EMIT(batch, state_system_mem_fence_address,
             .address = batch->memory.address + batch->memory.size - HW_PAGE_BYTES);
}

static void emit_mode(struct batch *batch, const struct batch_mode *old,
                      const struct batch_mode *mode)
{
    const struct hw_generation *generation = batch_generation(batch);

    if (!old)
        emit_system_fence(batch);
    if (CHANGED(old, mode, systolic) && generation->commands.needs_pipeline_select)
        emit_pipeline_select(batch, HW_PIPELINE_GPGPU, mode->systolic);
    if (CHANGED(old, mode, large_grf) ||
        (CHANGED(old, mode, scheduling) && !generation->has_variable_grf))
        emit_compute_mode(batch, mode);
    if (CHANGED(old, mode, scratch_bytes) || CHANGED(old, mode, scratch_address) ||
        CHANGED(old, mode, unfused) || CHANGED(old, mode, cooperative))
        emit_front_end(batch, mode);
    if (CHANGED(old, mode, preemption))
        emit_preemption(batch, mode->preemption);
    if (CHANGED(old, mode, l1_policy))
        emit_base_addresses(batch, batch->memory.address, mode->l1_policy);
}

static void emit_heapless_mode(struct batch *batch, const struct batch_mode *old,
                               const struct batch_mode *mode)
{
    if (!old) {
        emit_system_fence(batch);
        emit_compute_mode(batch, mode);
    }
    if (CHANGED(old, mode, l1_policy))
        emit_no_bases(batch, mode->l1_policy);
}

static uint64_t group_total(const struct launch_region *region)
{
    return (uint64_t)region->group_count[0] * region->group_count[1] * region->group_count[2];
}

static uint32_t subslice_threads(const struct hw_gpu *gpu, const struct program_kernel *kernel)
{
    return gpu->topology.eus_per_subslice * hw_threads_per_eu(gpu, kernel->grf_count);
}

/* Neighbouring groups share a cache if they go together, but no subslice should be left idle. */
static unsigned dispatch_size_log2(const struct batch *batch, const struct program_kernel *kernel,
                                   const struct launch_region *region)
{
    const uint32_t *count = region->group_count;
    unsigned log2 = MAX_DISPATCH_SIZE_LOG2;

    if (kernel->has_sync_buffer)
        return 0;
    if (kernel->group_dispatch_size)
        return MIN(log2_ceil(kernel->group_dispatch_size), log2);
    if (batch_generation(batch)->has_fused_eus)
        return region->threads_per_group == 1;

    /* They must not straddle two rows of groups. */
    const uint32_t row = count[0] > 1 ? count[0] : count[1] > 1 ? count[1] : count[2];

    while (log2 &&
           (row % (1U << log2) || group_total(region) >> log2 < batch->gpu->topology.subslices ||
            region->threads_per_group << log2 > subslice_threads(batch->gpu, kernel)))
        log2--;
    return log2;
}

/* Enough for as many groups as a subslice will hold. The rest stays L1 cache. */
static uint64_t subslice_slm_bytes(const struct batch *batch, const struct launch *launch,
                                   const struct launch_region *region)
{
    const struct hw_topology *topology = &batch->gpu->topology;
    const uint32_t threads = topology->eus_per_subslice * topology->threads_per_eu;

    if (!launch->slm_bytes)
        return 0;
    return div_round_up(threads, region->threads_per_group) *
           hw_slm_round(batch_generation(batch), launch->slm_bytes);
}

static void pack_descriptor(const struct batch *batch, uint32_t *dwords,
                            const struct launch *launch, const struct launch_region *region,
                            const struct launch_states *states, enum hw_scheduling scheduling,
                            unsigned size_log2)
{
    const struct hw_generation *generation = batch_generation(batch);
    const struct program_kernel *kernel = launch->request.kernel;

    PACK(batch, interface_descriptor, dwords,
         .kernel_offset = program_kernel_address(launch->request.program, kernel) +
                          (region->hardware_local_ids ? kernel->skip_local_id_bytes : 0),
         .retain_denormals = true, .disable_mid_thread_preemption = true,
         .mid_thread_preemption = stops_mid_thread(batch, kernel), .scheduling = scheduling,
         .grf_count = generation->has_variable_grf ? hw_grf_count_encode(kernel->grf_count) : 0,
         .sampler_offset = states->samplers, .binding_table_offset = states->binding_table,
         .threads = region->threads_per_group,
         .slm_size = hw_slm_encode(generation, launch->slm_bytes),
         .preferred_slm_size =
             hw_preferred_slm_encode(generation, subslice_slm_bytes(batch, launch, region)),
         .slm_increase = SLM_INCREASE_TO_ALL, .barriers = hw_barriers_encode(kernel->barrier_count),
         .group_dispatch_size = MAX_DISPATCH_SIZE_LOG2 - size_log2);
}

static void set_local_ids(struct hw_compute_walker *walker, const struct batch *batch,
                          const struct launch *launch, const struct launch_region *region)
{
    walker->generate_local_ids = true;
    walker->emit_local_ids = low_bits(launch->local_id_dimensions);
    walker->walk_order = hw_walk_order_encode(region->walk_order);
    walker->last_local_x = region->group_size[0] - 1;
    walker->last_local_y = region->group_size[1] - 1;
    walker->last_local_z = region->group_size[2] - 1;
    if (batch_traits(batch)->has_group_walk_order && region->walk_order[0] == 1 &&
        region->walk_order[1] == 0)
        walker->group_walk_order = GROUP_WALK_Y_FIRST;
}

static void emit_region(struct batch *batch, const struct launch *launch,
                        const struct launch_region *region, const struct launch_states *states,
                        const struct batch_mode *mode)
{
    const enum hw_isa isa = batch_isa(batch);
    const struct hw_walker_parts parts = hw_walker_parts(isa);
    const struct program_kernel *kernel = launch->request.kernel;
    const uint32_t *first = region->first_group, *count = region->group_count;
    const unsigned size_log2 = dispatch_size_log2(batch, kernel, region);
    const bool spread = needs_workaround(batch, HW_WA_SPREAD_SMALL_LAUNCH) && !size_log2 &&
                        group_total(region) * region->threads_per_group < max_threads(batch->gpu);
    const uint32_t simd = hw_simd_encode(kernel->simd);
    uint8_t inline_data[HW_MAX_INLINE_BYTES] = {0};
    uint32_t dwords[HW_MAX_LAYOUT_DWORDS];
    struct hw_compute_walker walker = {
        .indirect_offset = write_payload(batch, launch, region, states, inline_data),
        .indirect_bytes = region->indirect_bytes,
        .emit_inline_data = kernel->inline_bytes > 0,
        .simd = simd,
        .message_simd = simd,
        .right_mask = region->last_thread_mask,
        .dispatch_all = batch_traits(batch)->walker_dispatches_all && (mode->cooperative || spread),
        .max_threads = max_threads(batch->gpu),
        .overdispatch = HW_OVERDISPATCH_NORMAL,
        .disable_overdispatch = true,
        .dynamic_stack_ids = true,
        .start_x = first[0],
        .start_y = first[1],
        .start_z = first[2],
        .end_x = first[0] + count[0],
        .end_y = first[1] + count[1],
        .end_z = first[2] + count[2],
    };

    if (region->hardware_local_ids)
        set_local_ids(&walker, batch, launch, region);
    if (batch_traits(batch)->has_morton_walk && kernel->has_sample) {
        walker.group_walk_order = GROUP_WALK_MORTON;
        walker.group_batch_size = GROUP_BATCH_OF_4;
    }

    unsigned length = hw_pack_walker(isa, dwords, &walker);

    pack_descriptor(batch, dwords + parts.descriptor, launch, region, states, mode->scheduling,
                    size_log2);
    memcpy(dwords + parts.inline_data, inline_data, kernel->inline_bytes);
    emit_dwords(batch, dwords, length);
}

const struct walker_family compute_walker_family = {emit_mode, emit_region};
const struct walker_family heapless_family = {emit_heapless_mode, emit_region};
