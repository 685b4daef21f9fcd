/* The commands that program the state that walkers use. */
#include <inttypes.h>

#include "base/alloc.h"
#include "hw/encoding.h"
#include "soft/streamer.h"

/* It has no size of its own: offsets into it have 32 bits. */
#define SURFACE_HEAP_BYTES (4 * GIB)

uint8_t *soft_reserve_data(struct loaded_data *data, size_t size)
{
    if (size > data->capacity || !data->bytes) {
        data->bytes = xreallocarray(data->bytes, size + 1, 1);
        data->capacity = size;
    }
    data->size = size;
    return data->bytes;
}

static bool load_dynamic_state(struct soft_gpu *gpu, struct loaded_data *data, uint64_t offset,
                               size_t size)
{
    uint8_t *bytes = soft_reserve_data(data, size);

    if (!size || soft_heap_read(&gpu->memory, SOFT_HEAP_DYNAMIC, offset, bytes, size))
        return true;
    data->size = 0;
    return false;
}

bool soft_pipeline_select(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_pipeline_select fields = hw_pipeline_select_unpack(gpu->isa, command->dwords);

    if (fields.pipeline_mask || !gpu->hw.product->generation->commands.has_pipeline_masks)
        gpu->state.pipeline = fields.pipeline;
    return true;
}

bool soft_state_base_address(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_state_base_address f = hw_state_base_address_unpack(gpu->isa, command->dwords);
    const uint64_t page = HW_PAGE_BYTES, state = HW_SURFACE_STATE_BYTES;
    const struct {
        bool sets_address, sets_size;
        struct soft_heap heap;
    } changes[] = {
        [SOFT_HEAP_GENERAL] = {f.general_modify,
                               f.general_pages_modify,
                               {f.general_base, f.general_pages * page}},
        [SOFT_HEAP_SURFACE] = {f.surface_modify,
                               f.surface_modify,
                               {f.surface_base, SURFACE_HEAP_BYTES}},
        [SOFT_HEAP_DYNAMIC] = {f.dynamic_modify,
                               f.dynamic_pages_modify,
                               {f.dynamic_base, f.dynamic_pages * page}},
        [SOFT_HEAP_INDIRECT_OBJECT] = {f.indirect_modify,
                                       f.indirect_pages_modify,
                                       {f.indirect_base, f.indirect_pages * page}},
        [SOFT_HEAP_INSTRUCTION] = {f.instruction_modify,
                                   f.instruction_pages_modify,
                                   {f.instruction_base, f.instruction_pages * page}},
        [SOFT_HEAP_BINDLESS_SURFACE] = {f.bindless_surface_modify,
                                        f.bindless_surface_modify,
                                        {f.bindless_surface_base,
                                         f.bindless_surface_last * state + state}},
        [SOFT_HEAP_BINDLESS_SAMPLER] = {f.bindless_sampler_modify,
                                        f.bindless_sampler_modify,
                                        {f.bindless_sampler_base, f.bindless_sampler_pages * page}},
    };

    for (size_t kind = 0; kind < ARRAY_SIZE(changes); kind++) {
        struct soft_heap *heap = &gpu->memory.bindings.heaps[kind];

        if (changes[kind].sets_address)
            heap->address = changes[kind].heap.address;
        if (changes[kind].sets_size)
            heap->size = changes[kind].heap.size;
    }

    gpu->state.has_no_bases = f.disable_bases;
    if (f.disable_bases) {
        struct soft_heap *heaps = gpu->memory.bindings.heaps;

        heaps[SOFT_HEAP_SURFACE] = heaps[SOFT_HEAP_DYNAMIC] = (struct soft_heap){0, UINT64_MAX};
    }
    return true;
}

bool soft_binding_table_pool_alloc(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_binding_table_pool_alloc fields =
        hw_binding_table_pool_alloc_unpack(gpu->isa, command->dwords);
    bool enabled = fields.enable || gpu->hw.product->generation->has_compute_walker;

    gpu->memory.bindings.heaps[SOFT_HEAP_BINDING_TABLE_POOL] =
        (struct soft_heap){fields.base, enabled ? (uint64_t)fields.pages * HW_PAGE_BYTES : 0};
    return true;
}

bool soft_state_compute_mode(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_state_compute_mode fields = hw_state_compute_mode_unpack(gpu->isa, command->dwords);

    if (fields.extended_scratch_mask && fields.extended_scratch)
        return COMMAND_FAULT(gpu, "extended scratch sizes are not implemented");
    if (fields.large_grf_mask)
        gpu->state.large_grf = fields.large_grf;
    if (fields.variable_grf_mask)
        gpu->state.variable_grf = fields.variable_grf;
    return true;
}

bool soft_media_vfe_state(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_media_vfe_state fields = hw_media_vfe_state_unpack(gpu->isa, command->dwords);
    struct soft_bindings *bindings = &gpu->memory.bindings;

    if (!hw_scratch_decode(fields.scratch_size, &bindings->scratch_bytes))
        return COMMAND_FAULT(gpu, "scratch size %" PRIu32 " is reserved", fields.scratch_size);

    /* The field has no value for "none", so a null pointer with the least size stands for it. */
    if (!fields.scratch_offset && !fields.scratch_size)
        bindings->scratch_bytes = 0;
    bindings->scratch_offset = fields.scratch_offset;
    gpu->state.max_threads = fields.last_thread + 1;
    return true;
}

bool soft_cfe_state(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_cfe_state fields = hw_cfe_state_unpack(gpu->isa, command->dwords);

    gpu->state.scratch_surface = fields.scratch_surface;
    gpu->state.max_threads = fields.max_threads;
    return true;
}

bool soft_media_descriptor_load(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_media_interface_descriptor_load fields =
        hw_media_interface_descriptor_load_unpack(gpu->isa, command->dwords);

    if (fields.offset % HW_INTERFACE_DESCRIPTOR_BYTES ||
        fields.bytes > MAX_LOADED_DESCRIPTORS * HW_INTERFACE_DESCRIPTOR_BYTES)
        return COMMAND_FAULT(gpu, "%" PRIu32 " bytes at offset 0x%" PRIx64 " are not descriptors",
                             fields.bytes, fields.offset);
    return load_dynamic_state(gpu, &gpu->state.descriptors, fields.offset, fields.bytes);
}

bool soft_media_curbe_load(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_media_curbe_load fields = hw_media_curbe_load_unpack(gpu->isa, command->dwords);

    return load_dynamic_state(gpu, &gpu->state.constants, fields.offset, fields.bytes);
}
