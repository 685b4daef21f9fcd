#include "soft/place.h"

#include "hw/encoding.h"
#include "soft/bits.h"

enum {
    /* With GPGPU_WALKER. */
    BARRIER_ENABLED = BIT_RANGE(15, 15),
    BARRIER_ID = BIT_RANGE(27, 24),
    SCRATCH_SIZE = BIT_RANGE(3, 0),

    /* With COMPUTE_WALKER. */
    THREAD_IN_GROUP = BIT_RANGE(7, 0),
    GROUP_THREADS = BIT_RANGE(31, 24),

    THREAD_ID = BIT_RANGE(9, 0),
    SCRATCH_POINTER = BIT_RANGE(31, 10),
};

#define EUS_PER_SUBSLICE_ID 8

/* Compiled code finds its private memory by packing sr0.0 into a thread id. The thread's number
 * within its EU comes first; the EU's number within the GPU is spread over these ranges. */
static const unsigned eu_ranges[][3] = {
    [HW_ISA_GEN8] = {BIT_RANGE(10, 8), BIT_RANGE(15, 12)},
    [HW_ISA_GEN9] = {BIT_RANGE(10, 8), BIT_RANGE(15, 12)},
    [HW_ISA_GEN11] = {BIT_RANGE(6, 4), BIT_RANGE(14, 8)},
    [HW_ISA_XE_LP] = {BIT_RANGE(5, 4), BIT_RANGE(13, 7)},
    [HW_ISA_XE_HPG] = {BIT_RANGE(5, 4), BIT_RANGE(13, 7)},
    [HW_ISA_XE_HPC] = {BIT_RANGE(5, 4), BIT_RANGE(14, 8)},
    [HW_ISA_XE2] = {BIT_RANGE(6, 4), BIT_RANGE(9, 8), BIT_RANGE(15, 11)},
    [HW_ISA_XE3] = {BIT_RANGE(6, 4), BIT_RANGE(11, 8), BIT_RANGE(17, 14)},
    [HW_ISA_XE3P] = {BIT_RANGE(6, 4), BIT_RANGE(11, 8), BIT_RANGE(17, 14)},
};

static void locate(struct eu_start *start, const struct hw_generation *generation,
                   uint32_t thread_id)
{
    uint32_t eu = thread_id / generation->eu.thread_ids;

    start->message = eu / EUS_PER_SUBSLICE_ID;
    start->state = thread_id % generation->eu.thread_ids;
    for (size_t i = 0; i < ARRAY_SIZE(*eu_ranges); i++) {
        unsigned range = eu_ranges[generation->isa][i];

        start->state |= range_put(eu, range);
        eu >>= range_width(range);
    }
}

void soft_place_thread(struct soft_thread_place *place, const struct soft_walk *walk, uint32_t slot,
                       uint32_t index)
{
    const struct soft_bindings *bindings = &walk->bindings;
    uint32_t thread_id = slot * walk->thread_count + index;
    uint32_t *header = place->header;

    *place = (struct soft_thread_place){
        .header[R0_SAMPLERS] = bindings->sampler_table_offset,
        .header[R0_SCRATCH] = range_put(thread_id, THREAD_ID),
        .thread_id = thread_id,
        .start = {.ip = walk->kernel_offset, .lanes = walk->lanes[index], .control = walk->control},
    };
    locate(&place->start, bindings->generation, thread_id);

    if (bindings->generation->has_compute_walker) {
        header[R0_INDIRECT_DATA] = walk->indirect_offset;
        memcpy(&header[R0_INDIRECT_ADDRESS], &walk->indirect_address, sizeof(uint64_t));
        header[R0_THREAD] = range_put(index, THREAD_IN_GROUP);
        header[R0_BARRIER] = header[R0_THREAD] | range_put(walk->thread_count, GROUP_THREADS);
        header[R0_SCRATCH] |= range_put(walk->scratch_surface, SCRATCH_POINTER);
        return;
    }
    if (walk->barrier_count)
        header[R0_BARRIER] = range_put(true, BARRIER_ENABLED) | range_put(slot, BARRIER_ID);
    header[R0_SAMPLERS] |= range_put(hw_scratch_encode(bindings->scratch_bytes), SCRATCH_SIZE);
    header[R0_THREAD] = bindings->binding_table_offset;
    header[R0_SCRATCH] |= bindings->scratch_offset + (uint64_t)thread_id * bindings->scratch_bytes;
}

void soft_place_group(struct soft_shared *shared, const struct soft_walk *walk)
{
    shared->slm_bytes = walk->slm_bytes;
    shared->thread_count = walk->thread_count;
    shared->barrier_count = walk->barrier_count;
    shared->has_named_barriers = walk->bindings.generation->max_barriers > 1;
}
