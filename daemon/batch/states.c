/* A launch's binding table, surface and sampler states, and payloads. */
#include "batch/emit.h"

#define BINDING_TABLE_ENTRY_BYTES 4

uint64_t launch_table_bytes(const struct launch *launch)
{
    return align_up(launch->request.kernel->binding_table_count * BINDING_TABLE_ENTRY_BYTES,
                    STATE_ALIGNMENT);
}

static bool names_its_scratch(const struct launch *launch)
{
    return launch->request.kernel->is_heapless &&
           (launch->scratch_bytes[0] || launch->scratch_bytes[1]);
}

uint64_t launch_state_bytes(const struct launch *launch)
{
    const struct hw_generation *generation = launch->request.gpu->product->generation;
    bool separate_descriptors = !generation->has_compute_walker;
    uint64_t surfaces = launch->surface_count + (names_its_scratch(launch) ? SCRATCH_SLOTS : 0);
    uint64_t bytes =
        surfaces * HW_SURFACE_STATE_BYTES +
        align_up(launch->sampler_count * hw_sampler_state_bytes(generation), STATE_ALIGNMENT);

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
    const size_t size = hw_sampler_state_bytes(batch_generation(batch));
    uint32_t offset = allocate_state(batch, launch->sampler_count * size);

    for (size_t i = 0; i < launch->sampler_count; i++) {
        uint32_t state[HW_MAX_SAMPLER_STATE_DWORDS];

        hw_encode_sampler(batch_generation(batch), state, &launch->samplers[i],
                          offsetof(struct batch_control, border_color));
        memcpy(batch->memory.map + offset + i * size, state, size);
    }
    return offset;
}

uint32_t write_scratch_surfaces(struct batch *batch, const struct batch_mode *mode)
{
    uint32_t states[SCRATCH_SLOTS][HW_SURFACE_STATE_DWORDS];
    uint32_t offset = allocate_state(batch, sizeof(states));

    for (unsigned slot = 0; slot < SCRATCH_SLOTS; slot++)
        hw_encode_scratch(batch->gpu, states[slot], mode->scratch_address[slot],
                          mode->scratch_bytes[slot]);
    memcpy(batch->memory.map + offset, states, sizeof(states));
    return offset;
}

struct launch_states write_states(struct batch *batch, const struct launch *launch,
                                  const struct batch_mode *mode)
{
    struct launch_states states = {0};

    if (launch->surface_count)
        states.surfaces = write_surfaces(batch, launch, mode->l1_policy);
    if (launch->request.kernel->binding_table_count)
        states.binding_table = write_binding_table(batch, launch, states.surfaces);
    if (launch->sampler_count)
        states.samplers = write_samplers(batch, launch);
    if (names_its_scratch(launch))
        states.scratch = write_scratch_surfaces(batch, mode);
    return states;
}

uint32_t write_payload(struct batch *batch, const struct launch *launch,
                       const struct launch_region *region, const struct launch_states *states,
                       uint8_t *inline_data)
{
    const uint64_t base = batch_generation(batch)->is_heapless ? batch->memory.address : 0;
    uint32_t offset = allocate_state(batch, region->payload_bytes);
    const struct launch_placement placement = {
        .payload = {batch->memory.address + offset, region->payload_bytes,
                    batch->memory.map + offset},
        .inline_data = inline_data,
        .surface_offset = base + states->surfaces,
        .sampler_offset = base + states->samplers,
        .scratch_surface = states->scratch ? base + states->scratch : 0,
    };

    launch_write_payload(launch, region, &placement);
    return offset + region->indirect_offset;
}
