/* The sampler's messages: their descriptors, headers and parameters. */
#include <math.h>

#include "base/half.h"
#include "soft/bits.h"
#include "soft/image/filter.h"
#include "soft/image/image.h"
#include "soft/image/payload.h"

enum {
    SAMPLER_INDEX = BIT_RANGE(11, 8),
    MESSAGE_TYPE = BIT_RANGE(16, 12),
    SIMD_MODE = BIT_RANGE(18, 17),
    HAS_HEADER = BIT_RANGE(19, 19),
    HALF_PARAMETERS = BIT_RANGE(29, 29),
    HALF_RESULTS = BIT_RANGE(30, 30),
    OFFSETS_FOR_EACH_LANE = BIT_RANGE(31, 31), /* from Xe2 on */
};

enum {
    SIMD_ONE_REGISTER = 1,
    SIMD_TWO_REGISTERS,
    SIMD_MEDIA,
};

enum {
    HEADER_CONTROL_DWORD = 2,
    OFFSET_R = BIT_RANGE(3, 0),
    OFFSET_V = BIT_RANGE(7, 4),
    OFFSET_U = BIT_RANGE(11, 8),
    DISABLED_CHANNELS = BIT_RANGE(15, 12),
    GATHER_CHANNEL = BIT_RANGE(17, 16),
    CONTROL_FIELDS = BIT_RANGE(17, 0), /* all the above */
    WANTS_NULL_MASK = BIT_RANGE(23, 23),
    CACHES_IN_LSC = BIT_RANGE(29, 29),
};

enum {
    HEADER_SAMPLER_DWORD = 3,
    IN_BINDLESS_HEAP = BIT_RANGE(0, 0), /* from Gen11 on */
    GEN8_SAMPLER_POINTER = BIT_RANGE(31, 5),
    GEN11_SAMPLER_POINTER = BIT_RANGE(31, 4),
};

#define TYPE_LOAD 7
#define TYPE_WIDE_LOAD_SAMPLE 28
#define TYPE_FLUSH 31

enum action {
    ACTION_NONE,
    ACTION_SAMPLE,
    ACTION_SAMPLE_BY_GRADIENT, /* the level of detail comes from how fast the coordinates change */
    ACTION_SAMPLE_BY_NEIGHBOURS, /* or from how they differ between lanes */
    ACTION_GATHER,
    ACTION_LOAD,
    ACTION_SIZES,
    ACTION_SAMPLE_COUNT,
    ACTION_COMPRESSION, /* which says what samples are equal; our surfaces have none */
};

enum parameter {
    U,
    V,
    R,
    LOD,
    PARAMETER_COUNT,
};

struct message_type {
    const char *name;
    enum action action;
    uint8_t positions[PARAMETER_COUNT]; /* in the payload, from 1; a parameter with none is 0 */
    enum hw_isa since;
    bool picks_sample; /* by its first parameter */
};

/* Those with no action need depth comparison or neighbouring lanes. */
static const struct message_type message_types[TYPE_FLUSH + 1] = {
    [0] = {"sample",
           ACTION_SAMPLE_BY_NEIGHBOURS,
           {[U] = 1, [V] = 2, [R] = 3},
           .since = HW_ISA_GEN8},
    [1] = {"sample_b",
           ACTION_SAMPLE_BY_NEIGHBOURS,
           {[LOD] = 1, [U] = 2, [V] = 3, [R] = 4},
           .since = HW_ISA_GEN8},
    [2] = {"sample_l", ACTION_SAMPLE, {[LOD] = 1, [U] = 2, [V] = 3, [R] = 4}, .since = HW_ISA_GEN8},
    [3] = {.name = "sample_c"},
    [4] = {"sample_d",
           ACTION_SAMPLE_BY_GRADIENT,
           {[U] = 1, [V] = 4, [R] = 7},
           .since = HW_ISA_GEN8},
    [5] = {.name = "sample_b_c"},
    [6] = {.name = "sample_l_c"},
    [TYPE_LOAD] = {"ld", ACTION_LOAD, {[U] = 1, [V] = 2, [LOD] = 3, [R] = 4}, .since = HW_ISA_GEN8},
    [8] = {"gather4", ACTION_GATHER, {[U] = 1, [V] = 2, [R] = 3}, .since = HW_ISA_GEN8},
    [9] = {.name = "lod"},
    [10] = {"resinfo", ACTION_SIZES, {[LOD] = 1}, .since = HW_ISA_GEN8},
    [11] = {"sampleinfo", ACTION_SAMPLE_COUNT, {0}, .since = HW_ISA_GEN8},
    [16] = {.name = "gather4_c"},
    [20] = {.name = "sample_d_c"},
    [24] = {"sample_lz", ACTION_SAMPLE, {[U] = 1, [V] = 2, [R] = 3}, .since = HW_ISA_GEN9},
    [25] = {.name = "sample_c_lz"},
    [26] = {"ld_lz", ACTION_LOAD, {[U] = 1, [V] = 2, [R] = 3}, .since = HW_ISA_GEN9},
    [27] = {"ld_l", ACTION_LOAD, {[U] = 1, [V] = 2, [R] = 3, [LOD] = 4}, .since = HW_ISA_XE2},
    [TYPE_WIDE_LOAD_SAMPLE] = {"ld2dms_w",
                               ACTION_LOAD,
                               {[U] = 4, [V] = 5, [R] = 6, [LOD] = 7},
                               .since = HW_ISA_GEN9,
                               .picks_sample = true},
    [29] = {"ld_mcs", ACTION_COMPRESSION, {0}, .since = HW_ISA_GEN8},
    [30] = {"ld2dms",
            ACTION_LOAD,
            {[U] = 3, [V] = 4, [R] = 5, [LOD] = 6},
            .since = HW_ISA_GEN8,
            .picks_sample = true},
};

static const struct message_type gen8_load = {
    "ld", ACTION_LOAD, {[U] = 1, [LOD] = 2, [V] = 3, [R] = 4}, .since = HW_ISA_GEN8};

/* The 64 bits that ld_mcs gave come before the coordinates, and here take four parameters. */
static const struct message_type half_wide_load_sample = {"ld2dms_w",
                                                          ACTION_LOAD,
                                                          {[U] = 6, [V] = 7, [R] = 8, [LOD] = 9},
                                                          .since = HW_ISA_GEN9,
                                                          .picks_sample = true};

/* One execution of a message. */
struct request {
    const struct soft_message *message;
    const struct message_type *type;
    const struct hw_generation *generation;
    struct vectors vectors; /* of its parameters */
    struct lane_set lanes;
    uint32_t control; /* the header's, or 0 */
    struct image_surface surface;
    union lanes parameters[PARAMETER_COUNT];
    struct texels texels;
};

static unsigned field(const struct soft_message *message, unsigned range)
{
    return range_get(message->send.descriptor, range);
}

static const struct message_type *find_type(const struct soft_message *message,
                                            const struct hw_generation *generation)
{
    unsigned code = field(message, MESSAGE_TYPE);

    if (code == TYPE_WIDE_LOAD_SAMPLE && field(message, HALF_PARAMETERS))
        return &half_wide_load_sample;
    return generation->messages.has_gen8_sampler && code == TYPE_LOAD ? &gen8_load
                                                                      : &message_types[code];
}

static struct vectors vector_shape(const struct soft_message *message, unsigned half_range)
{
    return (struct vectors){
        .lane_count = field(message, SIMD_MODE) * message->grf_bytes / sizeof(uint32_t),
        .value_bytes = field(message, half_range) ? sizeof(uint16_t) : sizeof(uint32_t),
    };
}

static void read_parameter(const struct request *request, const struct soft_operands *operands,
                           unsigned position, union lanes *parameter)
{
    const bool halves = request->vectors.value_bytes == sizeof(uint16_t);

    payload_read(request->message, operands, request->vectors, position - 1, parameter);
    for (unsigned lane = 0; halves && lane < request->lanes.count; lane++) {
        if (request->type->action >= ACTION_LOAD)
            parameter->whole[lane] = (int16_t)parameter->bits[lane];
        else
            parameter->value[lane] = half_to_float(parameter->bits[lane]);
    }
}

static void read_parameters(struct request *request, const struct soft_operands *operands)
{
    const struct soft_message *message = request->message;
    struct vectors vectors = vector_shape(message, HALF_PARAMETERS);

    vectors.first_register = field(message, HAS_HEADER);
    vectors.count =
        (payload_registers(message) - vectors.first_register) / vector_registers(message, vectors);
    request->vectors = vectors;
    request->lanes.count = vectors.lane_count;
    request->lanes.enabled = operands->lanes & low_bits(vectors.lane_count);
    for (unsigned i = 0; i < PARAMETER_COUNT; i++)
        read_parameter(request, operands, request->type->positions[i], &request->parameters[i]);
}

static void read_offsets(const struct request *request, int32_t offsets[AXIS_COUNT])
{
    static const unsigned ranges[AXIS_COUNT] = {OFFSET_U, OFFSET_V, OFFSET_R};

    for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
        offsets[axis] =
            axis < request->surface.dimensions
                ? range_get_signed(request->control, ranges[axis]) + request->message->offsets[axis]
                : 0;
}

static bool load_sampler(const struct request *request, const struct soft_operands *operands,
                         struct image_sampler *sampler)
{
    const struct soft_message *message = request->message;
    const unsigned state_bytes = hw_sampler_state_bytes(request->generation);
    uint64_t table = request->surface.memory->bindings.sampler_table_offset;
    enum soft_heap_kind heap = SOFT_HEAP_DYNAMIC;

    if (message->send.is_general) {
        table = align_down(soft_scalar(message, operands, 1), state_bytes);
    } else if (field(message, HAS_HEADER)) {
        uint32_t pointer = dword_at(operands->src0, HEADER_SAMPLER_DWORD);
        bool modern = request->generation->has_bindless_samplers;

        table = pointer & range_mask(modern ? GEN11_SAMPLER_POINTER : GEN8_SAMPLER_POINTER);
        if (modern && range_get(pointer, IN_BINDLESS_HEAP))
            heap = SOFT_HEAP_BINDLESS_SAMPLER;
    }
    if (!image_sampler_load(sampler, &request->surface, heap,
                            table + field(message, SAMPLER_INDEX) * state_bytes))
        return false;
    read_offsets(request, sampler->offsets);
    return true;
}

/* Each coordinate is followed by its changes along x and along y. The level of detail is the
 * logarithm of the longer of those two steps, in pixels. */
static void find_lod(struct request *request, const struct soft_operands *operands, bool normalized)
{
    union lanes squares[2] = {0}, change;

    for (unsigned axis = 0; axis < request->surface.dimensions; axis++) {
        const float scale = normalized ? (float)request->surface.size[axis] : 1;

        for (unsigned step = 0; step < ARRAY_SIZE(squares); step++) {
            read_parameter(request, operands, request->type->positions[axis] + 1 + step, &change);
            FOR_EACH_LANE(lane, request->lanes.count)
                squares[step].value[lane] += powf(change.value[lane] * scale, 2);
        }
    }
    FOR_EACH_LANE(lane, request->lanes.count)
        request->parameters[LOD].value[lane] =
            log2f(MAX(squares[0].value[lane], squares[1].value[lane])) / 2;
}

static bool sample(struct request *request, const struct soft_operands *operands)
{
    struct error *error = &request->surface.memory->error;
    enum action action = request->type->action;
    struct image_sampler sampler;

    if (request->surface.is_buffer)
        return FAIL(error, ERROR_FAULT, NULL, "%s cannot read a buffer", request->type->name);
    if (!load_sampler(request, operands, &sampler))
        return false;

    const bool lod_matters =
        sampler.min_filter != sampler.mag_filter || request->surface.levels > 1;
    if (action == ACTION_SAMPLE_BY_NEIGHBOURS && lod_matters)
        return FAIL(error, ERROR_FAULT, NULL,
                    "%s is not implemented with several levels, or with different filters to "
                    "shrink and to enlarge",
                    request->type->name);
    if (action == ACTION_SAMPLE_BY_GRADIENT && lod_matters)
        find_lod(request, operands, sampler.normalized);

    if (action == ACTION_GATHER)
        return image_gather(&sampler, request->lanes, &request->parameters[U],
                            range_get(request->control, GATHER_CHANNEL), &request->texels);
    return image_sample(&sampler, request->lanes, &request->parameters[U],
                        &request->parameters[LOD], &request->texels);
}

/* Makes each sample a layer. Its index is clamped, and a layer past the end stays outside. */
static void pick_samples(struct request *request, const struct soft_operands *operands)
{
    const struct image_surface *surface = &request->surface;
    union lanes indices, *layers = &request->parameters[R];

    read_parameter(request, operands, 1, &indices);
    FOR_EACH_LANE(lane, request->lanes.count) {
        const uint32_t layer = surface->is_array ? layers->bits[lane] : 0;

        layers->bits[lane] = MIN(layer, surface->size[AXIS_Z]) * surface->samples +
                             MIN(indices.bits[lane], surface->samples - 1);
    }
    request->surface = image_surface_of_samples(surface);
}

static bool load(struct request *request, const struct soft_operands *operands)
{
    int32_t offsets[AXIS_COUNT];

    if (request->surface.samples > 1)
        pick_samples(request, operands);
    read_offsets(request, offsets);
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
        for (unsigned lane = 0; offsets[axis] && lane < request->lanes.count; lane++)
            request->parameters[U + axis].bits[lane] += offsets[axis];
    return image_load(&request->surface, request->lanes, &request->parameters[U],
                      &request->parameters[LOD], &request->texels);
}

/* The size along each axis, then the number of layers, and in alpha the number of levels. */
static void give_sizes(struct request *request)
{
    const struct image_surface *surface = &request->surface;
    union lanes *channels = request->texels.channels;

    FOR_EACH_BIT(lane, request->lanes.enabled) {
        const uint32_t level = surface->is_buffer ? 0 : request->parameters[LOD].bits[lane];

        channels[ALPHA].bits[lane] = surface->is_buffer ? 0 : surface->levels;
        if (level >= surface->levels)
            continue;
        for (unsigned axis = 0; axis < surface->dimensions; axis++)
            channels[axis].bits[lane] = hw_level_size(surface->size[axis], level);
        if (surface->is_array)
            channels[surface->dimensions].bits[lane] = surface->size[AXIS_Z];
    }
}

static bool perform(struct request *request, const struct soft_operands *operands)
{
    enum action action = request->type->action;
    bool is_null = request->surface.size[AXIS_X] == 0;

    if (request->surface.samples > 1 && action <= ACTION_LOAD && !request->type->picks_sample)
        return FAIL(&request->surface.memory->error, ERROR_FAULT, NULL,
                    "%s cannot read a multisampled image", request->type->name);
    if (!is_null && action <= ACTION_LOAD)
        return action == ACTION_LOAD ? load(request, operands) : sample(request, operands);

    /* A null surface gives zeros to every message. */
    request->texels = (struct texels){0};
    if (!is_null && action == ACTION_SIZES)
        give_sizes(request);
    else if (!is_null && action == ACTION_SAMPLE_COUNT)
        lanes_fill(&request->texels.channels[RED], request->lanes.count, request->surface.samples);
    return true;
}

static void write_results(struct request *request, const struct soft_operands *operands)
{
    const struct soft_message *message = request->message;
    struct vectors vectors = vector_shape(message, HALF_RESULTS);
    bool to_half = vectors.value_bytes == sizeof(uint16_t) &&
                   request->type->action <= ACTION_LOAD &&
                   !pixel_is_integer(request->surface.format);
    bool leaves_gaps = request->generation->messages.has_gen8_sampler &&
                       field(message, SIMD_MODE) == SIMD_ONE_REGISTER;
    unsigned written = 0;

    FOR_EACH_BIT(channel, range_get(~request->control, DISABLED_CHANNELS)) {
        union lanes *values = &request->texels.channels[channel];

        for (unsigned lane = 0; to_half && lane < vectors.lane_count; lane++)
            values->bits[lane] = half_from_double(values->value[lane]);
        response_write(message, operands, vectors, leaves_gaps ? channel : written++,
                       request->lanes.enabled, values);
    }
}

static bool run(const struct soft_message *message, struct soft_port *port,
                const struct soft_operands *operands)
{
    struct request request;

    if (!operands->lanes)
        return true;
    request.message = message;
    request.generation = port->memory->bindings.generation;
    request.type = find_type(message, request.generation);
    request.control = field(message, HAS_HEADER) ? dword_at(operands->src0, HEADER_CONTROL_DWORD)
                                                 : message->sampler_control;
    if (range_get(request.control, WANTS_NULL_MASK))
        return FAIL(&port->memory->error, ERROR_FAULT, NULL,
                    "the sampler's pixel null mask is not implemented");
    if (!soft_refuse_bits(request.control,
                          ~(range_mask(CONTROL_FIELDS) | range_mask(CACHES_IN_LSC)),
                          "sampler header's third dword", &port->memory->error))
        return false;

    read_parameters(&request, operands);
    if (!image_surface_load(&request.surface, message, port, operands) ||
        !perform(&request, operands))
        return false;
    write_results(&request, operands);
    return true;
}

/* Our sampler has no cache. The response is there only to be waited for. */
static bool flush(const struct soft_message *message UNUSED, struct soft_port *port UNUSED,
                  const struct soft_operands *operands UNUSED)
{
    return true;
}

bool soft_sampler_decode(struct soft_message *message, const struct hw_generation *generation,
                         struct error *error)
{
    const struct message_type *type = find_type(message, generation);
    unsigned code = field(message, MESSAGE_TYPE), simd = field(message, SIMD_MODE);

    if (!generation->has_images)
        return FAIL(error, ERROR_FAULT, NULL, "%s has no sampler", generation->name);
    if (code == TYPE_FLUSH &&
        (simd == SIMD_MEDIA || generation->messages.flushes_sampler_by_any_simd)) {
        message->handler = flush;
        return true;
    }
    if (simd != SIMD_ONE_REGISTER && simd != SIMD_TWO_REGISTERS)
        return FAIL(error, ERROR_FAULT, NULL, "the sampler's %s messages are not implemented",
                    simd == SIMD_MEDIA ? "media (SIMD32/64)" : "SIMD4x2 and SIMD8D");
    if (!type->name || generation->isa < type->since)
        return FAIL(error, ERROR_FAULT, NULL, "sampler message type %u is not implemented on %s",
                    code, generation->name);
    if (type->action == ACTION_NONE)
        return FAIL(error, ERROR_FAULT, NULL, "%s is not implemented", type->name);
    if (field(message, OFFSETS_FOR_EACH_LANE))
        return FAIL(error, ERROR_FAULT, NULL, "%s with programmable offsets is not implemented",
                    type->name);
    if (!message->send.src0_length)
        return FAIL(error, ERROR_FAULT, NULL, "%s has no payload", type->name);
    message->form = type->action == ACTION_LOAD ? SOFT_FORM_PIXELS : SOFT_FORM_OTHER;
    message->handler = run;
    return true;
}

bool soft_sampler_decode_general(struct soft_message *message,
                                 const struct hw_generation *generation,
                                 const struct soft_sampling *sampling, struct error *error)
{
    const bool is_wide = message->send.lane_count * sizeof(uint32_t) > message->grf_bytes;

    if (sampling->type > TYPE_FLUSH)
        return FAIL(error, ERROR_FAULT, NULL, "sampler message type %u is not implemented on %s",
                    sampling->type, generation->name);
    message->send.descriptor =
        range_put(sampling->type, MESSAGE_TYPE) |
        range_put(sampling->sampler_index, SAMPLER_INDEX) |
        range_put(is_wide ? SIMD_TWO_REGISTERS : SIMD_ONE_REGISTER, SIMD_MODE) |
        range_put(sampling->half_parameters, HALF_PARAMETERS) |
        range_put(sampling->half_results, HALF_RESULTS);
    message->sampler_control = range_put(~sampling->channels, DISABLED_CHANNELS) |
                               range_put(sampling->gather_channel, GATHER_CHANNEL);
    return soft_sampler_decode(message, generation, error);
}
