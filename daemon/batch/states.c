/* A launch's binding table, surface and sampler states, and payloads. */
#include "batch/emit.h"

#define BINDING_TABLE_ENTRY_BYTES 4

uint64_t launch_table_bytes(const struct launch *launch)
{
    return align_up(launch->request.kernel->binding_table_count * BINDING_TABLE_ENTRY_BYTES,
                    STATE_ALIGNMENT);
}

uint64_t launch_state_bytes(const struct launch *launch)
{
    bool separate_descriptors = !launch->request.gpu->product->generation->has_compute_walker;
    uint64_t bytes = launch->surface_count * HW_SURFACE_STATE_BYTES +
                     align_up(launch->sampler_count * HW_SAMPLER_STATE_BYTES, STATE_ALIGNMENT);

    for (size_t i = 0; i < launch->region_count; i++)
        bytes += launch->regions[i].payload_bytes + (separate_descriptors ? STATE_ALIGNMENT : 0);
    return bytes;
}

static uint32_t write_surfaces(struct batch *batch, const struct launch *launch,
                               enum hw_l1_policy l1_policy)
{
    uint32_t offset = allocate_state(batch, launch->surface_count * HW_SURFACE_STATE_BYTES);

    for (size_t i = 0; i < launch->surface_count; i++) {
        const struct launch_surface *surface = &launch->surfaces[i];
        uint32_t state[HW_SURFACE_STATE_DWORDS];

        if (surface->image)
            hw_encode_image(batch_generation(batch), state, surface->address, surface->image,
                            surface->media_block);
        else
            hw_encode_buffer(batch_generation(batch), state, surface->address,
                             surface->address ? surface->size : 0, l1_policy);
        memcpy(batch->memory.map + offset + i * sizeof(state), state, sizeof(state));
    }
    return offset;
}

static uint32_t write_binding_table(struct batch *batch, const struct launch *launch,
                                    uint32_t surfaces)
{
    uint32_t offset = batch->at.table;

    for (size_t i = 0; i < launch->request.kernel->binding_table_count; i++) {
        uint32_t entry;

        PACK(batch, binding_table_entry, &entry,
             .surface_offset = surfaces + i * HW_SURFACE_STATE_BYTES);
        memcpy(batch->memory.map + offset + i * sizeof(entry), &entry, sizeof(entry));
    }
    batch->at.table += launch_table_bytes(launch);
    return offset;
}

/* OpenCL's border is all zeros; hardware makes alpha 1 for the formats that have none. */
static uint32_t write_samplers(struct batch *batch, const struct launch *launch)
{
    uint32_t offset = allocate_state(batch, launch->sampler_count * HW_SAMPLER_STATE_BYTES);

    for (size_t i = 0; i < launch->sampler_count; i++) {
        uint32_t state[HW_SAMPLER_STATE_DWORDS];

        hw_encode_sampler(batch_generation(batch), state, &launch->samplers[i],
                          offsetof(struct batch_control, border_color));
        memcpy(batch->memory.map + offset + i * sizeof(state), state, sizeof(state));
    }
    return offset;
}

struct launch_states write_states(struct batch *batch, const struct launch *launch,
                                  enum hw_l1_policy l1_policy)
{
    struct launch_states states = {0};

    if (launch->surface_count)
        states.surfaces = write_surfaces(batch, launch, l1_policy);
    if (launch->request.kernel->binding_table_count)
        states.binding_table = write_binding_table(batch, launch, states.surfaces);
    if (launch->sampler_count)
        states.samplers = write_samplers(batch, launch);
    return states;
}

uint32_t write_payload(struct batch *batch, const struct launch *launch,
                       const struct launch_region *region, const struct launch_states *states,
                       uint8_t *inline_data)
{
    uint32_t offset = allocate_state(batch, region->payload_bytes);
    const struct launch_placement placement = {
        .payload = {batch->memory.address + offset, region->payload_bytes,
                    batch->memory.map + offset},
        .inline_data = inline_data,
        .surface_offset = states->surfaces,
        .sampler_offset = states->samplers,
    };

    launch_write_payload(launch, region, &placement);
    return offset + region->indirect_offset;
}
