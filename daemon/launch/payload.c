#include "launch/payload.h"

#include <string.h>

#include "base/half.h"
#include "hw/state.h"
#include "launch/arguments.h"
#include "launch/implicit.h"
#include "launch/local_ids.h"

#define INDIRECT_ALIGNMENT 64

/* Before LSC, a message's extended descriptor has the index of a surface state from this bit on. */
#define SURFACE_INDEX_SHIFT 12

/* How the compiler's library numbers a sampler's settings. */
#define SAMPLER_NORMALIZED 8
static const uint32_t sampler_addressings[HW_ADDRESSING_COUNT] = {
    [HW_ADDRESSING_NONE] = 0,
    [HW_ADDRESSING_CLAMP] = 1,
    [HW_ADDRESSING_CLAMP_TO_EDGE] = 2,
    [HW_ADDRESSING_REPEAT] = 3,
    [HW_ADDRESSING_MIRRORED_REPEAT] = 4,
};

/* What fields are worked out from. */
struct sources {
    const struct launch *launch;
    const struct launch_region *region;
    const struct launch_placement *placement;
};

/* Memory holds, in order: the implicit arguments, the cross-thread data, each thread's data. */
void payload_plan_region(const struct launch *launch, struct launch_region *region)
{
    const struct program_kernel *kernel = launch->request.kernel;
    const struct hw_generation *generation = launch->request.gpu->product->generation;
    uint32_t items = region->group_size[0] * region->group_size[1] * region->group_size[2];

    region->threads_per_group = (items + kernel->simd - 1) >> __builtin_ctz(kernel->simd);
    region->last_thread_mask =
        kernel->simd == 1 ? UINT32_MAX : low_bits(((items - 1) & (kernel->simd - 1)) + 1);
    local_ids_plan(launch, region);

    uint32_t id_bytes =
        launch->local_id_dimensions * local_id_row_bytes(kernel, generation->grf_bytes);
    region->per_thread_bytes =
        region->hardware_local_ids ? 0 : align_up(id_bytes, generation->grf_bytes);
    /* A GPGPU_WALKER loads at least one register for each thread, and the compiler expects it. */
    if (!generation->has_compute_walker)
        region->per_thread_bytes = MAX(region->per_thread_bytes, generation->grf_bytes);

    uint32_t data = kernel->cross_thread_bytes - kernel->inline_bytes +
                    region->threads_per_group * region->per_thread_bytes;
    uint32_t implicit = kernel->implicit_arguments ? implicit_bytes(launch, region) : 0;

    region->payload_bytes = implicit + align_up(data, INDIRECT_ALIGNMENT);
    region->indirect_offset = kernel->implicit_arguments == IMPLICIT_ARGUMENTS_BEFORE_PAYLOAD
                                  ? implicit_structure_offset(launch, region)
                                  : implicit;
    region->indirect_bytes = region->payload_bytes - region->indirect_offset;
}

static uint64_t number_bits(const struct launch_argument *argument, uint32_t size)
{
    union {
        double real;
        float single;
        uint64_t bits;
    } number = {.bits = 0};

    if (argument->kind == LAUNCH_ARGUMENT_INTEGER)
        return argument->integer & low_bits(size * 8);
    if (size == sizeof(double))
        number.real = argument->real;
    else if (size == sizeof(float))
        number.single = (float)argument->real;
    else
        number.bits = half_from_double(argument->real);
    return number.bits;
}

/* A field can run past its value's end, when a compiler pads it. */
static void write_value(uint8_t *out, const struct payload_field *field,
                        const struct program_parameter *parameter,
                        const struct launch_argument *argument)
{
    const uint8_t *bytes = argument->bytes;
    size_t size = argument->size;
    uint64_t bits;

    if (argument->kind != LAUNCH_ARGUMENT_BYTES) {
        bits = number_bits(argument, parameter->size);
        bytes = (const uint8_t *)&bits;
        size = sizeof bits;
    }
    if (field->source_offset < size)
        memcpy(out, bytes + field->source_offset, MIN(field->size, size - field->source_offset));
}

static uint64_t bindless_surface(const struct sources *sources, uint16_t slot)
{
    uint64_t offset = sources->placement->surface_offset + slot * HW_SURFACE_STATE_BYTES;

    if (sources->launch->request.gpu->product->generation->has_lsc)
        return offset;
    return offset / HW_SURFACE_STATE_BYTES << SURFACE_INDEX_SHIFT;
}

static uint64_t bindless_sampler(const struct sources *sources, uint16_t slot)
{
    return sources->placement->sampler_offset +
           slot * hw_sampler_state_bytes(sources->launch->request.gpu->product->generation);
}

static uint64_t buffer_number(enum payload_kind kind, const struct program_parameter *parameter,
                              const struct launch_argument *argument)
{
    if (argument->kind == LAUNCH_ARGUMENT_STRAY)
        return kind == PAYLOAD_BUFFER_OFFSET || kind == PAYLOAD_BUFFER_SIZE
                   ? 0
                   : argument->stray_address;
    if (argument->kind != LAUNCH_ARGUMENT_BUFFER)
        return 0;

    uint64_t address = argument->buffer->address + argument->offset;
    if (kind == PAYLOAD_BUFFER_OFFSET)
        return address - argument_surface_address(parameter, argument);
    return kind == PAYLOAD_BUFFER_SIZE ? argument->buffer->size - argument->offset : address;
}

static uint64_t image_number(enum payload_kind kind, const struct launch_buffer *buffer)
{
    const struct hw_image *image = buffer->image;

    switch (kind) {
    case PAYLOAD_IMAGE_WIDTH:
        return image->width;
    case PAYLOAD_IMAGE_HEIGHT:
        return image->height;
    case PAYLOAD_IMAGE_DEPTH:
        return image->depth;
    case PAYLOAD_IMAGE_ARRAY_SIZE:
        return image->layers;
    case PAYLOAD_IMAGE_CHANNEL_TYPE:
        return image->format->channel;
    case PAYLOAD_IMAGE_CHANNEL_ORDER:
        return image->format->order;
    case PAYLOAD_IMAGE_SRGB:
        return image->format->srgb;
    case PAYLOAD_FLAT_IMAGE_BASE:
        return buffer->address;
    /* As block messages take them: in bytes and rows, less one. */
    case PAYLOAD_FLAT_IMAGE_WIDTH:
        return image->width * image->format->pixel_bytes - 1;
    case PAYLOAD_FLAT_IMAGE_HEIGHT:
        return image->height - 1;
    case PAYLOAD_FLAT_IMAGE_PITCH:
        return image->row_pitch - 1;
    /* As in the cl_image_desc of a plain image, these are 0 for one. */
    case PAYLOAD_IMAGE_MIP_LEVELS:
        return image->levels > 1 ? image->levels : 0;
    case PAYLOAD_IMAGE_SAMPLES:
        return image->samples > 1 ? image->samples : 0;
    default:
        return 0;
    }
}

static uint64_t sampler_number(enum payload_kind kind, const struct hw_sampler *sampler)
{
    if (kind == PAYLOAD_SAMPLER_ADDRESSING)
        return sampler_addressings[sampler->addressing];
    if (kind == PAYLOAD_SAMPLER_NORMALIZED)
        return sampler->normalized ? SAMPLER_NORMALIZED : 0;

    /* Hardware would round a coordinate just below 0 into the image; the kernel snaps it to -1. */
    bool snap = sampler->filter == HW_FILTER_NEAREST && sampler->addressing == HW_ADDRESSING_CLAMP;
    return snap ? UINT32_MAX : 0;
}

static uint64_t argument_number(const struct sources *sources, const struct payload_field *field)
{
    const struct launch *launch = sources->launch;
    const struct program_parameter *parameter =
        &launch->request.kernel->parameters[field->parameter];
    const struct launch_argument *argument = &launch->request.arguments[field->parameter];
    bool bindless = field->addressing == ADDRESSING_BINDLESS;

    switch (parameter->kind) {
    case PARAMETER_BUFFER:
        return bindless ? bindless_surface(sources, field->slot)
                        : buffer_number(field->kind, parameter, argument);
    case PARAMETER_IMAGE:
        return bindless ? bindless_surface(sources, field->slot)
                        : image_number(field->kind, argument->buffer);
    case PARAMETER_SAMPLER:
        return bindless ? bindless_sampler(sources, field->slot)
                        : sampler_number(field->kind, &argument->sampler);
    default:
        return launch->slm_offsets[field->parameter];
    }
}

static uint64_t segment_number(const struct sources *sources, const struct payload_field *field,
                               enum program_segment segment)
{
    if (field->addressing == ADDRESSING_BINDLESS)
        return bindless_surface(sources, field->slot);
    return sources->launch->request.program->segments[segment].address;
}

static uint64_t field_number(const struct sources *sources, const struct payload_field *field)
{
    const struct launch *launch = sources->launch;

    switch (field->kind) {
    case PAYLOAD_WORK_DIMENSIONS:
        return launch->request.dimensions;
    case PAYLOAD_PRIVATE_BASE:
        return launch_memory_address(launch, LAUNCH_MEMORY_PRIVATE);
    case PAYLOAD_PRINTF_BUFFER:
        return launch_memory_address(launch, LAUNCH_MEMORY_PRINTF);
    case PAYLOAD_ASSERT_BUFFER:
        return launch_memory_address(launch, LAUNCH_MEMORY_ASSERT);
    case PAYLOAD_SYNC_BUFFER:
        return launch_memory_address(launch, LAUNCH_MEMORY_SYNC);
    case PAYLOAD_CONSTANT_BASE:
        return segment_number(sources, field, PROGRAM_SEGMENT_CONSTANTS);
    case PAYLOAD_GLOBAL_BASE:
        return segment_number(sources, field, PROGRAM_SEGMENT_GLOBALS);
    case PAYLOAD_IMPLICIT_ARGUMENTS:
        return sources->placement->payload.address +
               implicit_structure_offset(launch, sources->region);
    case PAYLOAD_INDIRECT_DATA:
        return sources->placement->payload.address + sources->region->indirect_offset;
    case PAYLOAD_SCRATCH_SURFACE:
        return sources->placement->scratch_surface;
    case PAYLOAD_INLINE_SAMPLER:
        return bindless_sampler(sources, field->slot);
    default:
        return argument_number(sources, field);
    }
}

/* The field has room for one, two or all three. */
#define WRITE_TRIPLE(out, field, triple)                            \
    for (uint32_t i = 0; i < (field)->size / sizeof(uint32_t); i++) \
    memcpy((out) + i * sizeof(uint32_t), &(uint32_t){(triple)[i]}, sizeof(uint32_t))

static void write_field(uint8_t *out, const struct sources *sources,
                        const struct payload_field *field)
{
    const struct launch_request *request = &sources->launch->request;
    uint64_t number;

    switch (field->kind) {
    case PAYLOAD_VALUE:
        write_value(out, field, &request->kernel->parameters[field->parameter],
                    &request->arguments[field->parameter]);
        break;
    case PAYLOAD_GLOBAL_SIZE:
        WRITE_TRIPLE(out, field, request->global);
        break;
    case PAYLOAD_GLOBAL_OFFSET:
        WRITE_TRIPLE(out, field, request->offset);
        break;
    case PAYLOAD_ENQUEUED_LOCAL_SIZE:
        WRITE_TRIPLE(out, field, request->local);
        break;
    case PAYLOAD_LOCAL_SIZE:
        WRITE_TRIPLE(out, field, sources->region->group_size);
        break;
    case PAYLOAD_GROUP_COUNT:
        WRITE_TRIPLE(out, field, sources->launch->group_count);
        break;
    default:
        number = field_number(sources, field);
        if (field->size == sizeof number)
            memcpy(out, &number, sizeof number);
        else
            memcpy(out, &number, sizeof(uint32_t));
    }
}

static uint8_t *write_cross_thread_data(uint8_t *out, const struct sources *sources)
{
    const struct program_kernel *kernel = sources->launch->request.kernel;
    uint8_t data[KERNEL_MAX_PAYLOAD_BYTES]; /* scattered stores would be slow in GPU memory */

    memset(data, 0, kernel->cross_thread_bytes);
    for (size_t i = 0; i < kernel->field_count; i++)
        write_field(data + kernel->fields[i].offset, sources, &kernel->fields[i]);

    if (kernel->inline_bytes)
        memcpy(sources->placement->inline_data, data, kernel->inline_bytes);
    if (kernel->cross_thread_bytes == kernel->inline_bytes)
        return out;
    return mempcpy(out, data + kernel->inline_bytes,
                   kernel->cross_thread_bytes - kernel->inline_bytes);
}

void launch_write_payload(const struct launch *launch, const struct launch_region *region,
                          const struct launch_placement *placement)
{
    const struct program_kernel *kernel = launch->request.kernel;
    uint32_t grf_bytes = launch->request.gpu->product->generation->grf_bytes;
    const struct sources sources = {launch, region, placement};
    uint8_t *out = placement->payload.map;

    if (kernel->implicit_arguments)
        out = implicit_write(launch, region, placement);
    out = write_cross_thread_data(out, &sources);
    if (region->per_thread_bytes) {
        struct local_id_layout layout = {
            .dimensions = launch->local_id_dimensions,
            .row_bytes = local_id_row_bytes(kernel, grf_bytes),
            .thread_bytes = region->per_thread_bytes,
        };

        local_ids_write(out, region, kernel->simd, layout);
        out += region->threads_per_group * region->per_thread_bytes;
    }

    size_t written = out - placement->payload.map;
    if (written < region->payload_bytes)
        memset(out, 0, region->payload_bytes - written);
}
