/* The commands that all generations share: flushes, bases and marks. */
#include "batch/emit.h"

/* A heap's size has 20 bits, so this is as near to unbounded as it gets. */
#define ALL_PAGES low_bits(20)

#define CACHE_LINE_BYTES 64
#define MAX_PREFETCH_LINES 1024

void emit_register(struct batch *batch, enum hw_register offset, uint32_t value)
{
    EMIT(batch, mi_load_register_imm, .remap = true, .register_offset = offset, .data = value);
}

void emit_pipeline_select(struct batch *batch, enum hw_pipeline pipeline, bool systolic)
{
    bool gates_media_clock = !batch_generation(batch)->has_compute_walker;

    if (needs_workaround(batch, HW_WA_STALL_BEFORE_SELECT))
        EMIT_STALL(batch, .render_target_flush = true);
    EMIT(batch, pipeline_select, .pipeline = pipeline, .pipeline_mask = true,
         .media_sampler_clock_gate = gates_media_clock,
         .media_sampler_clock_gate_mask = gates_media_clock,
         .media_sampler_power_gate_off_mask = batch_traits(batch)->has_media_power_gate,
         .systolic_mode = systolic, .systolic_mode_mask = batch_traits(batch)->has_systolic_mode);
}

void emit_preemption(struct batch *batch, enum hw_preemption preemption)
{
    if (has_layout(batch, HW_GEN8_PREEMPTION))
        EMIT_REGISTER(batch, GEN8_PREEMPTION, gen8_preemption, .between_commands = true);
    else if (!batch_traits(batch)->descriptor_preempts)
        EMIT_REGISTER(batch, CS_CHICKEN1, cs_chicken1, .preemption = preemption,
                      .preemption_mask = true);
}

/* IGT names the area before the front end, as Intel's driver does, and the routine after it. */
void emit_save_area(struct batch *batch)
{
    if (batch->save_area.address)
        EMIT(batch, state_context_data_base_address, .address = batch->save_area.address);
}

void emit_system_routine(struct batch *batch)
{
    if (batch->save_area.address)
        EMIT(batch, state_sip, .system_routine = batch->save_area.routine_address);
}

/* Every heap is the block, but for code, which has its own addresses below 4 GiB. */
static void emit_state_base_address(struct batch *batch, uint64_t general_base,
                                    enum hw_l1_policy l1_policy)
{
    const struct hw_generation *generation = batch_generation(batch);
    const uint64_t base = batch->memory.address;
    const uint32_t pages = batch->memory.size / HW_PAGE_BYTES;
    const uint32_t cached = generation->mocs_cached;
    const uint32_t heap_mocs = generation->has_compute_walker ? cached : 0;
    const struct hw_state_base_address bases = {
        .stateless_mocs = cached,
        .stateless_l1_policy = l1_policy,

        .general_modify = true,
        .general_base = general_base,
        .general_mocs = heap_mocs,
        .general_pages_modify = true,
        .general_pages = ALL_PAGES,

        .surface_modify = true,
        .surface_base = base,
        .surface_mocs = heap_mocs,

        .dynamic_modify = true,
        .dynamic_base = base,
        .dynamic_mocs = heap_mocs,
        .dynamic_pages_modify = true,
        .dynamic_pages = pages,

        .indirect_modify = true,
        .indirect_base = base,
        .indirect_pages_modify = !generation->has_compute_walker,
        .indirect_pages = generation->has_compute_walker ? 0 : ALL_PAGES,

        .instruction_modify = true,
        .instruction_mocs = cached,
        .instruction_pages_modify = true,
        .instruction_pages = ALL_PAGES,

        .bindless_surface_modify = true,
        .bindless_surface_base = base,
        .bindless_surface_mocs = generation->commands.needs_bindless_mocs ? cached : 0,
        .bindless_surface_last = batch->memory.size / HW_SURFACE_STATE_BYTES - 1,

        .bindless_sampler_modify = true,
        .bindless_sampler_base = base,
        .bindless_sampler_mocs = cached,
        .bindless_sampler_pages = pages,
    };
    uint32_t dwords[HW_MAX_LAYOUT_DWORDS];

    emit_dwords(batch, dwords, hw_state_base_address_pack(generation->isa, dwords, &bases));
}

void emit_base_addresses(struct batch *batch, uint64_t general_base, enum hw_l1_policy l1_policy)
{
    const struct hw_generation *generation = batch_generation(batch);

    EMIT_STALL(batch, .data_port_flush = true,
               .untyped_cache_flush = needs_workaround(batch, HW_WA_STALL_BEFORE_MODE),
               .data_cache_flush = generation->needs_l3_flush, .texture_cache_invalidate = true);
    if (needs_workaround(batch, HW_WA_STATE_NEEDS_3D))
        emit_pipeline_select(batch, HW_PIPELINE_3D, false);
    emit_state_base_address(batch, general_base, l1_policy);
    if (needs_workaround(batch, HW_WA_STATE_NEEDS_3D))
        emit_pipeline_select(batch, HW_PIPELINE_GPGPU, false);
    if (generation->has_compute_walker)
        EMIT(batch, binding_table_pool_alloc, .base = batch->memory.address,
             .pages = batch->memory.size / HW_PAGE_BYTES, .mocs = generation->mocs_cached);
}

void emit_no_bases(struct batch *batch, enum hw_l1_policy l1_policy)
{
    EMIT(batch, state_base_address, .disable_bases = true,
         .stateless_mocs = batch_generation(batch)->mocs_cached, .stateless_l1_policy = l1_policy);
}

static void prepare_post_sync(struct batch *batch)
{
    if (needs_workaround(batch, HW_WA_STALL_BEFORE_POST_SYNC))
        EMIT_STALL(batch, 0);
}

/* Addresses are used again, for other states and other code, so no cache may remember them. */
void emit_start(struct batch *batch)
{
    prepare_post_sync(batch);
    EMIT_STALL(batch, .state_cache_invalidate = true, .constant_cache_invalidate = true,
               .texture_cache_invalidate = true, .instruction_cache_invalidate = true,
               .post_sync_operation = HW_PIPE_CONTROL_WRITE_TIMESTAMP,
               .address = batch->memory.address + offsetof(struct batch_control, start_ticks));
}

/* An invalidation does not wait for a flush in the same command, so it gets one of its own. */
void emit_invalidation(struct batch *batch, const struct launch *launch)
{
    bool textures = launch->request.kernel->has_images;
    bool states = launch->surface_count && needs_workaround(batch, HW_WA_STALE_STATE_CACHE);

    if (textures || states)
        EMIT_STALL(batch, .texture_cache_invalidate = textures, .state_cache_invalidate = true);
}

void emit_code_prefetch(struct batch *batch, const struct launch *launch)
{
    const struct program_kernel *kernel = launch->request.kernel;
    const uint32_t lines = div_round_up(kernel->code_bytes, CACHE_LINE_BYTES);

    if (has_layout(batch, HW_STATE_PREFETCH))
        EMIT(batch, state_prefetch, .instructions = true,
             .mocs = batch_generation(batch)->mocs_cached,
             .address = program_kernel_address(launch->request.program, kernel),
             .last_line = CLAMP(lines, 1, MAX_PREFETCH_LINES) - 1);
}

void emit_finish(struct batch *batch, uint64_t mark_address, bool flush_l3)
{
    const struct hw_generation *generation = batch_generation(batch);

    prepare_post_sync(batch);
    EMIT_STALL(batch, .data_port_flush = generation->has_lsc || !flush_l3,
               .untyped_cache_flush = true, .data_cache_flush = flush_l3,
               .post_sync_operation = HW_PIPE_CONTROL_WRITE_TIMESTAMP, .address = mark_address);
    if (generation->commands.needs_release_fence)
        EMIT(batch, mi_mem_fence, 0);
}
