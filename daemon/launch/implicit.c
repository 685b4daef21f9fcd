#include "launch/implicit.h"

#include <string.h>

#include "launch/local_ids.h"

#define TABLE_ALIGNMENT 64
#define TABLE_GRF_BYTES 32 /* whatever the product's registers are */

struct implicit_structure {
    uint8_t size;
    uint8_t version;
    uint8_t dimensions;
    uint8_t simd; /* unused in version 2 */
    uint32_t local_size[3];
    uint64_t global_size[3];
    uint64_t printf_buffer;
    uint64_t global_offset[3];
    uint64_t local_id_table;
    uint32_t group_count[3];
    uint64_t ray_tracing_globals;
    uint64_t assert_buffer;
    union {
        struct {
            uint64_t scratch; /* for heapless kernels */
            uint64_t sync_buffer;
            uint32_t enqueued_local_size[3];
        } version1;
        struct {
            uint64_t sync_buffer;
            uint32_t enqueued_local_size[3];
        } version2;
    };
};

static const uint8_t stated_sizes[] = {112, 140, 156};

static struct local_id_layout table_layout(const struct program_kernel *kernel)
{
    uint32_t row_bytes =
        kernel->simd == 1 ? sizeof(uint16_t) : local_id_row_bytes(kernel, TABLE_GRF_BYTES);

    return (struct local_id_layout){3, row_bytes, 3 * row_bytes};
}

uint32_t implicit_structure_offset(const struct launch *launch, const struct launch_region *region)
{
    const struct program_kernel *kernel = launch->request.kernel;

    if (kernel->implicit_arguments == IMPLICIT_ARGUMENTS_BY_POINTER)
        return 0;
    return align_up(region->threads_per_group * table_layout(kernel).thread_bytes, TABLE_ALIGNMENT);
}

uint32_t implicit_bytes(const struct launch *launch, const struct launch_region *region)
{
    return implicit_structure_offset(launch, region) +
           implicit_arguments_bytes(launch->request.program);
}

static void fill_structure(struct implicit_structure *structure, const struct launch *launch,
                           const struct launch_region *region)
{
    const struct launch_request *request = &launch->request;
    uint64_t sync_buffer = launch_memory_address(launch, LAUNCH_MEMORY_SYNC);

    structure->version = request->program->implicit_arguments_version;
    structure->size = stated_sizes[structure->version];
    structure->dimensions = request->dimensions;
    structure->simd = request->kernel->simd;
    structure->printf_buffer = launch_memory_address(launch, LAUNCH_MEMORY_PRINTF);
    structure->assert_buffer = launch_memory_address(launch, LAUNCH_MEMORY_ASSERT);
    if (structure->version == 1)
        structure->version1.sync_buffer = sync_buffer;
    else if (structure->version == 2)
        structure->version2.sync_buffer = sync_buffer;

    for (unsigned i = 0; i < 3; i++) {
        structure->local_size[i] = region->group_size[i];
        structure->global_size[i] = request->global[i];
        structure->global_offset[i] = request->offset[i];
        structure->group_count[i] = launch->group_count[i];
        if (structure->version == 1)
            structure->version1.enqueued_local_size[i] = request->local[i];
        else if (structure->version == 2)
            structure->version2.enqueued_local_size[i] = request->local[i];
    }
}

uint8_t *implicit_write(const struct launch *launch, const struct launch_region *region,
                        const struct launch_placement *placement)
{
    const struct gpu_span memory = placement->payload;
    const struct program_kernel *kernel = launch->request.kernel;
    uint32_t offset = implicit_structure_offset(launch, region);
    uint32_t room = implicit_arguments_bytes(launch->request.program);
    struct implicit_structure structure;

    memset(&structure, 0, sizeof structure);
    fill_structure(&structure, launch, region);
    if (structure.version == 1)
        structure.version1.scratch = placement->scratch_surface;
    memset(memory.map, 0, offset + room);
    if (offset) {
        structure.local_id_table = memory.address;
        local_ids_write(memory.map, region, kernel->simd, table_layout(kernel));
    }
    memcpy(memory.map + offset, &structure, MIN(sizeof structure, room));
    return memory.map + offset + room;
}
