/* GPGPU_WALKER and COMPUTE_WALKER: each is checked against the state before it, and becomes a walk.
 */
#include <inttypes.h>

#include "hw/encoding.h"
#include "soft/bits.h"
#include "soft/eu/thread.h"
#include "soft/streamer.h"

/* Not 0, which could pass for a right value. */
#define UNDEFINED_PAYLOAD_BYTE 0xa5

#define CODE_BYTES (4 * GIB)

static bool check_pipeline(struct soft_gpu *gpu)
{
    const struct hw_generation *generation = gpu->hw.product->generation;

    if (generation->commands.needs_pipeline_select && gpu->state.pipeline != HW_PIPELINE_GPGPU)
        return COMMAND_FAULT(gpu, "PIPELINE_SELECT has not selected the GPGPU pipeline");
    if (generation->is_heapless && !gpu->state.has_no_bases)
        return COMMAND_FAULT(gpu, "STATE_BASE_ADDRESS has not disabled the bases");
    if (generation->is_heapless && !gpu->state.max_threads)
        return COMMAND_FAULT(gpu, "it allows no threads");
    if (!gpu->state.max_threads)
        return COMMAND_FAULT(gpu, "%s has not given it any threads",
                             generation->has_compute_walker ? "CFE_STATE" : "MEDIA_VFE_STATE");
    return true;
}

static bool count_resident_groups(struct soft_gpu *gpu, struct soft_walk *walk)
{
    const struct hw_topology *topology = &gpu->hw.topology;
    uint32_t id_count = MIN(gpu->state.max_threads, hw_thread_id_count(&gpu->hw));
    uint32_t room = topology->eus_per_subslice * hw_threads_per_eu(&gpu->hw, walk->grf_count);

    room = MIN(MIN(room, id_count), SOFT_MAX_GROUP_THREADS);
    if (!walk->thread_count || walk->thread_count > room)
        return COMMAND_FAULT(gpu, "a group has %" PRIu32 " threads, and must have 1 to %" PRIu32,
                             walk->thread_count, room);

    walk->max_resident_groups = id_count / walk->thread_count;
    if (walk->slm_bytes) {
        uint32_t per_subslice =
            MAX(gpu->hw.product->generation->subslice_slm_bytes / walk->slm_bytes, 1);

        walk->max_resident_groups =
            MIN(walk->max_resident_groups, per_subslice * topology->subslices);
    }
    return true;
}

static bool decode_resources(struct soft_gpu *gpu, const struct hw_interface_descriptor *descriptor,
                             struct soft_walk *walk)
{
    const struct hw_generation *generation = gpu->hw.product->generation;

    if (!hw_slm_decode(generation, descriptor->slm_size, &walk->slm_bytes) ||
        walk->slm_bytes > generation->max_slm_bytes)
        return COMMAND_FAULT(gpu, "SLM size %" PRIu32 " is reserved", descriptor->slm_size);
    if (walk->slm_bytes && generation->commands.has_slm_in_l3 &&
        !hw_l3_control_unpack(gpu->isa, &gpu->state.l3_control).slm)
        return COMMAND_FAULT(gpu, "no part of the L3 cache has been made SLM");
    if (!hw_barriers_decode(generation, descriptor->barriers, &walk->barrier_count))
        return COMMAND_FAULT(gpu, "barrier count %" PRIu32 " is reserved", descriptor->barriers);

    walk->grf_count = gpu->state.large_grf ? HW_LARGE_GRF_COUNT : HW_DEFAULT_GRF_COUNT;
    if (gpu->state.variable_grf &&
        !hw_grf_count_decode(generation, descriptor->grf_count, &walk->grf_count))
        return COMMAND_FAULT(gpu, "register count %" PRIu32 " is reserved", descriptor->grf_count);

    walk->thread_count = descriptor->threads;
    return count_resident_groups(gpu, walk);
}

static bool decode_descriptor(struct soft_gpu *gpu,
                              const struct hw_interface_descriptor *descriptor,
                              struct soft_walk *walk)
{
    uint64_t kernel_offset = descriptor->kernel_offset;

    if (descriptor->ray_tracing)
        return COMMAND_FAULT(gpu, "ray tracing is not implemented");

    /* A thread's ip has 32 bits here, so the 4 GiB around a heapless kernel serve as its heap. */
    if (gpu->state.has_no_bases) {
        gpu->memory.bindings.heaps[SOFT_HEAP_INSTRUCTION] =
            (struct soft_heap){align_down(kernel_offset, CODE_BYTES), CODE_BYTES};
        kernel_offset %= CODE_BYTES;
    }
    walk->bindings = gpu->memory.bindings;
    walk->bindings.binding_table_offset = descriptor->binding_table_offset;
    walk->bindings.sampler_table_offset = descriptor->sampler_offset;
    walk->kernel_offset = kernel_offset;
    walk->stops_mid_thread = soft_can_save_threads(gpu, descriptor);
    /* Denormals start flushed: the descriptor only says whether the kernel will change that. */
    walk->control = descriptor->rounding_mode << EU_CONTROL_ROUNDING_SHIFT |
                    (descriptor->alternate_float_mode ? EU_CONTROL_ALTERNATE_FLOAT : 0);
    return soft_heap_check(&gpu->memory, SOFT_HEAP_INSTRUCTION, kernel_offset, 1) &&
           decode_resources(gpu, descriptor, walk);
}

static bool decode_simd(struct soft_gpu *gpu, uint32_t field, uint32_t *lanes)
{
    /* A thread has at least a register's worth of dwords. */
    if (!hw_simd_decode(field, lanes) ||
        *lanes * sizeof(uint32_t) < gpu->hw.product->generation->grf_bytes)
        return COMMAND_FAULT(gpu, "SIMD size %" PRIu32 " is reserved", field);
    return true;
}

static bool run_walk(struct soft_gpu *gpu, struct soft_walk *walk, const uint32_t start[3],
                     const uint32_t end[3], bool end_is_in_registers)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t past =
            end_is_in_registers
                ? soft_register_read(gpu, HW_REGISTER_DISPATCH_END_X + axis * sizeof(uint32_t))
                : end[axis];

        walk->first_group[axis] = start[axis];
        walk->group_counts[axis] = past > start[axis] ? past - start[axis] : 0;
    }

    /* Before Xe2, preemption in mid-thread is not modelled: it waits for the groups too. */
    if (gpu->preemption < HW_PREEMPTION_COMMAND && !gpu->arbitration_is_off)
        walk->preemption_request = gpu->preemption_request;
    walk->finished_groups = gpu->finished_groups;
    walk->checker = gpu->checker;

    soft_view_leave(&gpu->memory.view);
    gpu->fault_is_complete = !soft_pool_run(gpu->pool, walk, gpu->cancel, gpu->fault);
    soft_view_enter(&gpu->memory.view);
    if (gpu->fault_is_complete)
        return false;

    gpu->finished_groups = soft_pool_preempted_after(gpu->pool);
    if (soft_pool_holds_groups(gpu->pool) && !soft_save_threads(gpu))
        return false;
    return !gpu->finished_groups || soft_preempt(gpu, gpu->this_command);
}

/* Threads may read more than they are given: Intel's driver has them read a register of ids even if
 * the kernel takes none. What they find there is undefined. */
static bool fetch_payload(struct soft_gpu *gpu, const struct hw_gpgpu_walker *walker, size_t needed)
{
    const struct loaded_data *constants = &gpu->state.constants;
    size_t given = MIN(walker->indirect_bytes ?: constants->size, needed);
    uint8_t *bytes = soft_reserve_data(&gpu->payload, needed);

    memset(bytes + given, UNDEFINED_PAYLOAD_BYTE, needed - given);
    if (!given)
        return true;
    if (walker->indirect_bytes)
        return soft_heap_read(&gpu->memory, SOFT_HEAP_INDIRECT_OBJECT, walker->indirect_offset,
                              bytes, given);
    memcpy(bytes, constants->bytes, given);
    return true;
}

/* In memory the cross-thread part comes first. In registers it does if it is a constant buffer's,
 * and comes last if it is indirect data. */
static bool load_thread_payloads(struct soft_gpu *gpu, const struct hw_gpgpu_walker *walker,
                                 const struct hw_interface_descriptor *descriptor,
                                 struct soft_walk *walk)
{
    uint32_t grf_bytes = gpu->hw.product->generation->grf_bytes;
    uint32_t cross_bytes = descriptor->cross_thread_registers * grf_bytes;
    uint32_t own_bytes = descriptor->per_thread_registers * grf_bytes;
    bool indirect = walker->indirect_bytes;
    uint32_t skipped = indirect ? 0 : descriptor->per_thread_read_offset * grf_bytes;
    uint32_t needed = skipped + cross_bytes + walk->thread_count * own_bytes;

    if (grf_bytes + cross_bytes + own_bytes > walk->grf_count * grf_bytes)
        return COMMAND_FAULT(gpu,
                             "a payload of %" PRIu32 " bytes does not fit a thread's registers",
                             cross_bytes + own_bytes);
    if (!fetch_payload(gpu, walker, needed))
        return false;

    const uint8_t *bytes = gpu->payload.bytes + skipped;
    walk->payloads[indirect] = (struct soft_payload){bytes, cross_bytes, 0};
    walk->payloads[!indirect] = (struct soft_payload){bytes + cross_bytes, own_bytes, own_bytes};
    return true;
}

/* The group is a box of threads, whose right and bottom faces have masks. */
static bool mask_box(struct soft_gpu *gpu, const struct hw_gpgpu_walker *walker,
                     struct soft_walk *walk)
{
    uint32_t width = walker->last_thread_x + 1, height = walker->last_thread_y + 1, lanes;
    uint32_t thread_count = width * height * (walker->last_thread_z + 1);

    if (thread_count != walk->thread_count)
        return COMMAND_FAULT(gpu,
                             "its groups have %" PRIu32 " threads, and its descriptor's %" PRIu32,
                             thread_count, walk->thread_count);
    if (!decode_simd(gpu, walker->simd, &lanes))
        return false;

    for (uint32_t i = 0; i < thread_count; i++) {
        walk->lanes[i] = low_bits(lanes);
        if (i % width == walker->last_thread_x)
            walk->lanes[i] &= walker->right_mask;
        if (i / width % height == walker->last_thread_y)
            walk->lanes[i] &= walker->bottom_mask;
    }
    return true;
}

bool soft_gpgpu_walker(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_gpgpu_walker walker = hw_gpgpu_walker_unpack(gpu->isa, command->dwords);
    size_t position = (size_t)walker.descriptor_index * HW_INTERFACE_DESCRIPTOR_BYTES;
    uint32_t dwords[HW_INTERFACE_DESCRIPTOR_BYTES / sizeof(uint32_t)];
    struct soft_walk walk = {0};

    if (!soft_predicate_allows(gpu, walker.predicated))
        return true;
    if (!check_pipeline(gpu))
        return false;
    if (!range_fits(position, sizeof(dwords), gpu->state.descriptors.size))
        return COMMAND_FAULT(gpu, "interface descriptor %" PRIu32 " has not been loaded",
                             walker.descriptor_index);
    memcpy(dwords, gpu->state.descriptors.bytes + position, sizeof(dwords));

    struct hw_interface_descriptor descriptor = hw_interface_descriptor_unpack(gpu->isa, dwords);
    return decode_descriptor(gpu, &descriptor, &walk) && mask_box(gpu, &walker, &walk) &&
           load_thread_payloads(gpu, &walker, &descriptor, &walk) &&
           run_walk(gpu, &walk, (const uint32_t[]){walker.start_x, walker.start_y, walker.start_z},
                    (const uint32_t[]){walker.end_x, walker.end_y, walker.end_z},
                    walker.indirect_parameters) &&
           soft_arb_check(gpu, command);
}

/* Each id that is emitted is a word for each lane, in whole registers. */
static bool generate_local_ids(struct soft_gpu *gpu, const struct hw_compute_walker *walker,
                               uint32_t lanes, struct soft_walk *walk)
{
    const uint32_t sizes[3] = {walker->last_local_x + 1, walker->last_local_y + 1,
                               walker->last_local_z + 1};
    uint32_t id_bytes = MAX(lanes * sizeof(uint16_t), gpu->hw.product->generation->grf_bytes);
    uint32_t id_count = __builtin_popcount(walker->emit_local_ids), stride = id_count * id_bytes;
    uint16_t id[3] = {0};
    uint8_t order[3];

    if (walker->tile_layout)
        return COMMAND_FAULT(gpu, "tiled local ids are not implemented");
    if (!hw_walk_order_decode(walker->walk_order, order))
        return COMMAND_FAULT(gpu, "walk order %" PRIu32 " is reserved", walker->walk_order);
    for (uint32_t i = 0; i + 1 < id_count; i++) {
        if (!is_power_of_two(sizes[order[i]]))
            return COMMAND_FAULT(gpu, "a size of %" PRIu32 " must be walked last", sizes[order[i]]);
    }

    uint8_t *bytes = soft_reserve_data(&gpu->payload, (size_t)walk->thread_count * stride);
    memset(bytes, 0, gpu->payload.size);
    walk->payloads[0] = (struct soft_payload){bytes, stride, stride};

    for (uint32_t thread = 0; thread < walk->thread_count; thread++, bytes += stride) {
        for (uint32_t lane = 0; lane < lanes; lane++) {
            uint8_t *word = bytes + lane * sizeof(uint16_t);

            FOR_EACH_BIT(axis, walker->emit_local_ids) {
                memcpy(word, &id[axis], sizeof(uint16_t));
                word += id_bytes;
            }
            for (unsigned i = 0; i < 3 && ++id[order[i]] == sizes[order[i]]; i++)
                id[order[i]] = 0;
        }
    }
    return true;
}

/* The timestamps are the context's and the GPU's, at the start and then at the end. */
static bool write_post_sync(struct soft_gpu *gpu, const struct hw_post_sync *post_sync,
                            uint64_t started)
{
    unsigned bytes = gpu->hw.product->generation->commands.has_wide_timestamps ? sizeof(uint64_t)
                                                                               : sizeof(uint32_t);

    switch (post_sync->operation) {
    case HW_POST_SYNC_NO_WRITE:
        return true;
    case HW_POST_SYNC_WRITE_DATA:
        return soft_store(gpu, post_sync->address, sizeof(uint64_t), post_sync->data);
    case HW_POST_SYNC_WRITE_TIMESTAMPS:
        for (uint64_t i = 0, ended = soft_timestamp(gpu); i < 4; i++) {
            if (!soft_store(gpu, post_sync->address + i * bytes, bytes, i < 2 ? started : ended))
                return false;
        }
        return true;
    default:
        if (gpu->hw.product->generation->is_heapless)
            return soft_post_sync_atomic(gpu, post_sync);
        return COMMAND_FAULT(gpu, "post-sync operation %" PRIu32 " is reserved",
                             post_sync->operation);
    }
}

static bool write_post_syncs(struct soft_gpu *gpu, const uint32_t *dwords)
{
    const struct hw_walker_parts parts = hw_walker_parts(gpu->isa);

    for (unsigned i = 0; i < parts.post_sync_count; i++) {
        struct hw_post_sync post_sync = hw_post_sync_unpack(gpu->isa, dwords + parts.post_syncs[i]);

        if (!write_post_sync(gpu, &post_sync, gpu->walker_start_ticks))
            return false;
    }
    return true;
}

bool soft_compute_walker(struct soft_gpu *gpu, const struct command *command)
{
    const struct hw_generation *generation = gpu->hw.product->generation;
    const uint32_t *dwords = command->dwords;
    struct hw_walker_parts parts = hw_walker_parts(gpu->isa);
    struct hw_compute_walker walker = hw_compute_walker_unpack(gpu->isa, dwords);
    struct hw_interface_descriptor descriptor =
        hw_interface_descriptor_unpack(gpu->isa, dwords + parts.descriptor);
    struct soft_walk walk = {
        .indirect_offset = walker.indirect_offset,
        .scratch_surface = gpu->state.scratch_surface,
        .payloads[1] = {(const uint8_t *)(dwords + parts.inline_data),
                        walker.emit_inline_data ? generation->inline_bytes : 0, 0},
    };
    uint32_t lanes;

    if (!soft_predicate_allows(gpu, walker.predicated))
        return true;
    if (walker.partitioned)
        return COMMAND_FAULT(gpu, "partitions are not implemented");
    if (generation->is_heapless) {
        gpu->state.max_threads = walker.max_threads;
        memcpy(&walk.indirect_address, dwords + parts.inline_data, sizeof(walk.indirect_address));
    }
    if (!check_pipeline(gpu) || !decode_descriptor(gpu, &descriptor, &walk) ||
        !decode_simd(gpu, walker.simd, &lanes))
        return false;
    if (walker.indirect_bytes && !soft_heap_check(&gpu->memory, SOFT_HEAP_GENERAL,
                                                  walker.indirect_offset, walker.indirect_bytes))
        return false;
    if (walker.generate_local_ids && !generate_local_ids(gpu, &walker, lanes, &walk))
        return false;

    if (!gpu->finished_groups)
        gpu->walker_start_ticks = soft_timestamp(gpu);
    for (uint32_t i = 0; i < walk.thread_count; i++)
        walk.lanes[i] = low_bits(lanes);
    walk.lanes[walk.thread_count - 1] &= walker.right_mask;

    return run_walk(gpu, &walk, (const uint32_t[]){walker.start_x, walker.start_y, walker.start_z},
                    (const uint32_t[]){walker.end_x, walker.end_y, walker.end_z},
                    walker.indirect_parameters) &&
           write_post_syncs(gpu, dwords) && soft_arb_check(gpu, command);
}
