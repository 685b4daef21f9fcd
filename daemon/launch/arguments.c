#include "launch/arguments.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define DEFAULT_SLM_ALIGNMENT 16

/* One argument under examination. */
struct check {
    const struct program_kernel *kernel;
    size_t index;
    const struct program_parameter *parameter;
    const struct launch_argument *argument;
    struct error *error;
};

static const char *const argument_kind_names[] = {
    [LAUNCH_ARGUMENT_BUFFER] = "a buffer",
    [LAUNCH_ARGUMENT_INTEGER] = "an integer",
    [LAUNCH_ARGUMENT_REAL] = "a real",
    [LAUNCH_ARGUMENT_BYTES] = "bytes",
    [LAUNCH_ARGUMENT_LOCAL] = "a size of local memory",
    [LAUNCH_ARGUMENT_SAMPLER] = "a sampler",
    [LAUNCH_ARGUMENT_NULL] = "null",
    [LAUNCH_ARGUMENT_STRAY] = "an address",
};

/* The message follows "parameter 2 (uint count) of kernel square". */
static PRINTF_LIKE(2) bool refuse(const struct check *check, const char *format, ...)
{
    const struct program_parameter *parameter = check->parameter;
    const char *type = parameter->type_name ?: "", *name = parameter->name ?: "";
    char field[sizeof check->error->subject], reason[sizeof check->error->message];
    bool named = *type || *name;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    snprintf(field, sizeof field, "args[%zu]", check->index);
    return FAIL(check->error, ERROR_INVALID_JOB, field,
                "parameter %zu%s%.48s%s%.48s%s of kernel %s %s", check->index, named ? " (" : "",
                type, *type && *name ? " " : "", name, named ? ")" : "",
                SHORT_NAME(check->kernel->name), reason);
}

static bool refuse_kind(const struct check *check, const char *wanted)
{
    const struct launch_argument *argument = check->argument;
    bool is_image = argument->kind == LAUNCH_ARGUMENT_BUFFER && argument->buffer->image;

    return refuse(check, "takes %s, not %s", wanted,
                  is_image ? "an image" : argument_kind_names[argument->kind]);
}

static bool may_be_scalar(const struct program_parameter *parameter)
{
    return !parameter->is_struct && parameter->element_count <= 1 &&
           parameter->size <= sizeof(uint64_t) && is_power_of_two(parameter->size);
}

static bool takes_integer(const struct program_parameter *parameter)
{
    return may_be_scalar(parameter) && parameter->value_class != VALUE_REAL;
}

static bool takes_real(const struct program_parameter *parameter)
{
    return may_be_scalar(parameter) && parameter->size > 1 &&
           (parameter->value_class == VALUE_REAL || parameter->value_class == VALUE_UNKNOWN);
}

static bool refuse_value_kind(const struct check *check)
{
    const struct program_parameter *parameter = check->parameter;
    char bytes[sizeof "4294967295 bytes in base64"];

    if (takes_integer(parameter))
        return refuse_kind(check, takes_real(parameter) ? "a number" : "an integer");
    if (takes_real(parameter))
        return refuse_kind(check, "a real");
    snprintf(bytes, sizeof bytes, "%u bytes in base64", parameter->size);
    return refuse_kind(check, bytes);
}

static bool check_integer(const struct check *check)
{
    unsigned bits = check->parameter->size * CHAR_BIT;
    int64_t value = check->argument->integer;

    if (bits == sizeof value * CHAR_BIT)
        return true;

    int64_t highest = low_bits(bits), lowest = -highest / 2 - 1;
    return (value >= lowest && value <= highest) ||
           refuse(check, "has %u bits, for %" PRId64 " to %" PRId64 "; %" PRId64 " does not fit",
                  bits, lowest, highest, value);
}

static bool check_bytes(const struct check *check)
{
    const struct program_parameter *parameter = check->parameter;
    size_t size = check->argument->size;

    /* With no types, a char or a short may be listed with the size of its slot in the payload. */
    if (parameter->size_is_least)
        return size >= parameter->size || (size && parameter->size == sizeof(uint32_t)) ||
               refuse(check, "takes at least %u bytes, not %zu", parameter->size, size);
    return size == parameter->size ||
           refuse(check, "takes %u byte%s, not %zu%s", parameter->size,
                  parameter->size == 1 ? "" : "s", size,
                  parameter->element_count == 3 ? "; a vector of three has the size of four" : "");
}

static bool check_value(const struct check *check)
{
    if (!check->parameter->size)
        return true; /* the kernel neither describes nor reads it */

    switch (check->argument->kind) {
    case LAUNCH_ARGUMENT_INTEGER:
        return takes_integer(check->parameter) ? check_integer(check) : refuse_value_kind(check);
    case LAUNCH_ARGUMENT_REAL:
        return takes_real(check->parameter) || refuse_value_kind(check);
    case LAUNCH_ARGUMENT_BYTES:
        return check_bytes(check);
    default:
        return refuse_value_kind(check);
    }
}

/* Intel's driver starts a surface at any byte, which is known to suit only these types. */
static bool points_to_less_than_dwords(const struct program_parameter *parameter)
{
    static const char *const types[] = {"char*",  "uchar*",  "char2*", "uchar2*",
                                        "short*", "ushort*", "half*",  "void*"};

    for (size_t i = 0; parameter->type_name && i < ARRAY_SIZE(types); i++) {
        if (strcmp(parameter->type_name, types[i]) == 0)
            return true;
    }
    return false;
}

static bool check_buffer(const struct check *check)
{
    const struct program_parameter *parameter = check->parameter;
    const struct launch_argument *argument = check->argument;

    if (argument->kind == LAUNCH_ARGUMENT_NULL || argument->kind == LAUNCH_ARGUMENT_STRAY)
        return true;
    if (argument->kind != LAUNCH_ARGUMENT_BUFFER)
        return refuse_kind(check, "a buffer or null");

    const struct launch_buffer *buffer = argument->buffer;
    if (buffer->image && buffer->image->kind != HW_IMAGE_1D_BUFFER)
        return refuse_kind(check, "a buffer or null");
    if (argument->offset > buffer->size)
        return refuse(check, "is given an offset of %" PRIu64 " in a buffer of %" PRIu64 " bytes",
                      argument->offset, buffer->size);
    if (parameter->needs_surface && !parameter->has_buffer_offset &&
        (buffer->address + argument->offset) % SURFACE_ALIGNMENT != 0 &&
        !points_to_less_than_dwords(parameter))
        return refuse(check,
                      "is reached through a surface, which must start at a multiple of %d bytes; "
                      "the offset is %" PRIu64,
                      SURFACE_ALIGNMENT, argument->offset);

    /* Without the option, the compiler works out even stateless offsets in 32 bits. */
    uint64_t reach = buffer->address + buffer->size - argument_surface_address(parameter, argument);
    if (reach > HW_SURFACE_MAX_BYTES &&
        (parameter->needs_surface || !check->kernel->has_4gb_buffers))
        return refuse(check,
                      "can reach %" PRIu64 " bytes, and is given %" PRIu64
                      "; compile with -cl-intel-greater-than-4GB-buffer-required",
                      HW_SURFACE_MAX_BYTES, buffer->size - argument->offset);
    return true;
}

static bool check_image(const struct check *check)
{
    const struct program_parameter *parameter = check->parameter;
    const struct launch_argument *argument = check->argument;

    if (argument->kind != LAUNCH_ARGUMENT_BUFFER || !argument->buffer->image)
        return refuse_kind(check, "an image");

    const struct hw_image *image = argument->buffer->image;
    if (argument->offset)
        return refuse(check, "is an image, which takes no offset");
    if (!(parameter->image_kinds >> image->kind & 1))
        return refuse(check, "takes an %s, not an %s",
                      hw_image_kind_names[__builtin_ctz(parameter->image_kinds)],
                      hw_image_kind_names[image->kind]);
    uint64_t row_bytes = (uint64_t)image->width * image->format->pixel_bytes;
    if (parameter->media_block && row_bytes > HW_MEDIA_BLOCK_MAX_ROW_BYTES)
        return FAIL(check->error, ERROR_LIMIT_EXCEEDED, "image-size",
                    "kernel %s takes image %zu in blocks, so its rows can have %" PRIu64
                    " bytes, not %" PRIu64,
                    SHORT_NAME(check->kernel->name), check->index,
                    (uint64_t)HW_MEDIA_BLOCK_MAX_ROW_BYTES, row_bytes);
    if (image->format->read_only && !parameter->read_only && parameter->needs_surface)
        return refuse(check, "is written, and an image of %s %s can only be read",
                      hw_order_name(image->format->order), hw_channel_name(image->format->channel));
    return true;
}

static bool check_argument(const struct check *check)
{
    const struct launch_argument *argument = check->argument;

    switch (check->parameter->kind) {
    case PARAMETER_VALUE:
        return check_value(check);
    case PARAMETER_BUFFER:
        return check_buffer(check);
    case PARAMETER_IMAGE:
        return check_image(check);
    case PARAMETER_SAMPLER:
        return argument->kind == LAUNCH_ARGUMENT_SAMPLER || refuse_kind(check, "a sampler");
    default:
        if (argument->kind != LAUNCH_ARGUMENT_LOCAL)
            return refuse_kind(check, argument_kind_names[LAUNCH_ARGUMENT_LOCAL]);
        return argument->local_bytes || refuse(check, "takes at least 1 byte of local memory");
    }
}

/* Local arguments follow the kernel's own SLM. */
static bool place_local_arguments(struct launch *launch, struct arena *arena, struct error *error)
{
    const struct launch_request *request = &launch->request;
    const struct program_kernel *kernel = request->kernel;
    uint32_t most = request->gpu->product->generation->max_slm_bytes;
    uint64_t hidden = kernel->slm_offsets == SLM_OFFSETS_FROM_ARGUMENTS ? kernel->slm_bytes : 0;
    uint64_t end = kernel->slm_bytes - hidden;
    uint32_t *offsets = ARENA_NEW(arena, uint32_t, kernel->parameter_count);

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct check check = {kernel, i, &kernel->parameters[i], &request->arguments[i], error};

        if (check.parameter->kind != PARAMETER_LOCAL)
            continue;

        /* Code that adds its own size first rounds that up for its most aligned argument. */
        uint32_t alignment = check.parameter->slm_alignment ?: DEFAULT_SLM_ALIGNMENT;
        hidden = align_up(hidden, alignment);
        offsets[i] = end = align_up(end, alignment);
        end += MIN(check.argument->local_bytes, INT64_MAX);
        if (hidden + end > most)
            return refuse(&check,
                          "brings the group's shared local memory to %" PRIu64
                          " bytes; the limit on %s is %u",
                          hidden + end, request->gpu->product->target, most);
    }
    launch->slm_offsets = offsets;
    launch->hidden_slm_bytes = hidden;
    launch->slm_bytes = hidden + end;
    return true;
}

static struct launch_surface span_surface(uint64_t address, uint64_t end, bool read_only)
{
    uint64_t size = MIN(align_up(end - address, SURFACE_ALIGNMENT), HW_SURFACE_MAX_BYTES);

    return (struct launch_surface){size ? address : 0, size, .read_only = read_only};
}

/* It may point just before a buffer, as for an array that counts from 1. */
static struct launch_surface stray_surface(uint64_t address)
{
    return address < SURFACE_ADDRESS_LIMIT ? span_surface(address, SURFACE_ADDRESS_LIMIT, false)
                                           : (struct launch_surface){0};
}

static struct launch_surface segment_surface(const struct program *program,
                                             enum program_segment segment)
{
    uint64_t address = program->segments[segment].address;

    return span_surface(address, address + program->segment_bytes[segment],
                        segment == PROGRAM_SEGMENT_CONSTANTS);
}

static struct launch_surface slot_surface(const struct launch_request *request,
                                          const struct program_slot *slot)
{
    if (slot->source == SLOT_CONSTANTS)
        return segment_surface(request->program, PROGRAM_SEGMENT_CONSTANTS);
    if (slot->source == SLOT_GLOBALS)
        return segment_surface(request->program, PROGRAM_SEGMENT_GLOBALS);
    if (slot->source != SLOT_ARGUMENT)
        return (struct launch_surface){0};

    const struct program_parameter *parameter = &request->kernel->parameters[slot->parameter];
    const struct launch_argument *argument = &request->arguments[slot->parameter];
    if (argument->kind == LAUNCH_ARGUMENT_STRAY)
        return stray_surface(argument->stray_address);
    if (argument->kind != LAUNCH_ARGUMENT_BUFFER)
        return (struct launch_surface){0};

    const struct launch_buffer *buffer = argument->buffer;
    if (parameter->kind == PARAMETER_IMAGE)
        return (struct launch_surface){buffer->address, buffer->size, buffer->image,
                                       parameter->read_only, parameter->media_block};
    return span_surface(argument_surface_address(parameter, argument),
                        buffer->address + buffer->size, parameter->read_only);
}

static void fill_states(struct launch *launch, struct arena *arena)
{
    const struct launch_request *request = &launch->request;
    const struct program_kernel *kernel = request->kernel;

    if (kernel->surface_count) {
        struct launch_surface *surfaces =
            arena_alloc_uninitialized(arena, kernel->surface_count * sizeof *surfaces);

        for (size_t i = 0; i < kernel->surface_count; i++)
            surfaces[i] = slot_surface(request, &kernel->surfaces[i]);
        launch->surfaces = surfaces;
        launch->surface_count = kernel->surface_count;
    }
    if (kernel->sampler_count) {
        struct hw_sampler *samplers = ARENA_NEW(arena, struct hw_sampler, kernel->sampler_count);

        for (size_t i = 0; i < kernel->sampler_count; i++) {
            const struct program_slot *slot = &kernel->samplers[i];

            samplers[i] = slot->source == SLOT_ARGUMENT
                              ? request->arguments[slot->parameter].sampler
                              : slot->sampler;
        }
        launch->samplers = samplers;
        launch->sampler_count = kernel->sampler_count;
    }
}

bool arguments_plan(struct launch *launch, struct arena *arena, struct error *error)
{
    const struct launch_request *request = &launch->request;
    const struct program_kernel *kernel = request->kernel;
    bool has_local = false;

    if (request->argument_count != kernel->parameter_count)
        return FAIL(error, ERROR_INVALID_JOB, "args", "kernel %s takes %zu argument%s, not %zu",
                    SHORT_NAME(kernel->name), kernel->parameter_count,
                    kernel->parameter_count == 1 ? "" : "s", request->argument_count);

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct check check = {kernel, i, &kernel->parameters[i], &request->arguments[i], error};

        if (!check_argument(&check))
            return false;
        has_local |= check.parameter->kind == PARAMETER_LOCAL;
    }
    launch->slm_bytes = kernel->slm_bytes;
    if (has_local && !place_local_arguments(launch, arena, error))
        return false;
    fill_states(launch, arena);
    return true;
}
