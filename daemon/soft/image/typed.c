/* Typed reads, writes and atomics: a pixel for each lane, by whole coordinates. */
#include "base/half.h"
#include "soft/bits.h"
#include "soft/image/access.h"
#include "soft/image/block.h"
#include "soft/image/image.h"
#include "soft/image/payload.h"
#include "soft/message/atomic.h"

enum {
    LEGACY_DISABLED_CHANNELS = BIT_RANGE(11, 8),
    LEGACY_SLOTS = BIT_RANGE(13, 12),
    LEGACY_ATOMIC_OPERATION = BIT_RANGE(11, 8),
    LEGACY_ATOMIC_HIGH_SLOTS = BIT_RANGE(12, 12),
    LEGACY_ATOMIC_RETURNS = BIT_RANGE(13, 13),
    LEGACY_TYPE = BIT_RANGE(18, 14),
    LEGACY_HAS_HEADER = BIT_RANGE(19, 19),
};

enum {
    LEGACY_READ = 5,
    LEGACY_ATOMIC = 6,
    LEGACY_ATOMIC_16 = 7,
    LEGACY_WRITE = 13,
};

/* A legacy message serves eight lanes: the low or the high ones of a mask of sixteen. */
enum {
    LEGACY_LANES = 8,
    LOW_SLOTS = 1,
    HIGH_SLOTS = 2,
    HEADER_LANE_MASK_DWORD = 7,
};

enum {
    LSC_OPCODE = BIT_RANGE(5, 0),
    LSC_ADDRESS_SIZE = BIT_RANGE(8, 7),
    LSC_DATA_SIZE = BIT_RANGE(11, 9),
    LSC_CHANNELS = BIT_RANGE(15, 12), /* reserved in atomic operations and blocks */
};

enum {
    LSC_LOAD_QUAD = 2,
    LSC_LOAD_BLOCK_2D = 3,
    LSC_STORE_QUAD = 6,
    LSC_STORE_BLOCK_2D = 7,
    LSC_STORE_UNCOMPRESSED_QUAD = 32,
};

enum {
    LSC_A16 = 1,
    LSC_A32 = 2,
};

enum {
    LSC_D16 = 1,
    LSC_D32 = 2,
    LSC_D16_IN_32 = 5,
};

/* The coordinates come in this order, and a message has as many of them as it has room for. */
enum {
    U,
    V,
    R,
    LOD,
    COORDINATE_COUNT,
};

/* What a descriptor says, in the same terms for both kinds. */
struct typed {
    enum soft_access access;
    enum soft_atomic atomic;
    unsigned atomic_bytes;
    unsigned channels; /* that are written, or returned */
    bool high_slots;
    bool has_halves; /* its data are 16 bits each: halves, or else integers */
    struct vectors coordinates, data;
};

static unsigned field(const struct soft_message *message, unsigned range)
{
    return range_get(message->send.descriptor, range);
}

static bool parse_legacy(const struct soft_message *message, struct typed *typed,
                         struct error *error)
{
    unsigned type = field(message, LEGACY_TYPE);

    typed->coordinates =
        (struct vectors){field(message, LEGACY_HAS_HEADER), 0, LEGACY_LANES, sizeof(uint32_t)};
    if (type == LEGACY_ATOMIC || type == LEGACY_ATOMIC_16) {
        typed->atomic = soft_atomic_from_legacy(field(message, LEGACY_ATOMIC_OPERATION));
        typed->atomic_bytes = type == LEGACY_ATOMIC ? sizeof(uint32_t) : sizeof(uint16_t);
        typed->channels = field(message, LEGACY_ATOMIC_RETURNS) << RED;
        typed->high_slots = field(message, LEGACY_ATOMIC_HIGH_SLOTS);
        return typed->atomic || FAIL(error, ERROR_FAULT, NULL, "atomic operation %u is reserved",
                                     field(message, LEGACY_ATOMIC_OPERATION));
    }

    unsigned slots = field(message, LEGACY_SLOTS);

    typed->access = type == LEGACY_WRITE ? SOFT_WRITE : SOFT_READ;
    typed->channels = ~field(message, LEGACY_DISABLED_CHANNELS) & ALL_CHANNELS;
    typed->high_slots = slots == HIGH_SLOTS;
    return slots == LOW_SLOTS || slots == HIGH_SLOTS ||
           FAIL(error, ERROR_FAULT, NULL, "typed slot group %u is not implemented", slots);
}

static bool parse_lsc(const struct soft_message *message, struct typed *typed, struct error *error)
{
    unsigned opcode = field(message, LSC_OPCODE), data_size = field(message, LSC_DATA_SIZE);
    unsigned address_size = field(message, LSC_ADDRESS_SIZE);
    unsigned lanes_in_register = message->grf_bytes / sizeof(uint32_t);

    typed->atomic = soft_atomic_from_lsc(opcode);
    typed->atomic_bytes = data_size == LSC_D32 ? sizeof(uint32_t) : sizeof(uint16_t);
    typed->access = opcode == LSC_LOAD_QUAD ? SOFT_READ : SOFT_WRITE;
    typed->has_halves = data_size == LSC_D16 && message->send.is_general && !typed->atomic;
    typed->channels = typed->atomic ? 1 << RED : field(message, LSC_CHANNELS);
    typed->coordinates = (struct vectors){
        .lane_count = MAX(message->send.lane_count, lanes_in_register),
        .value_bytes = address_size == LSC_A16 ? sizeof(uint16_t) : sizeof(uint32_t),
    };

    if (!typed->atomic && opcode != LSC_LOAD_QUAD && opcode != LSC_STORE_QUAD &&
        opcode != LSC_STORE_UNCOMPRESSED_QUAD)
        return FAIL(error, ERROR_FAULT, NULL, "typed operation %u is not implemented", opcode);
    if (typed->coordinates.lane_count > 2 * lanes_in_register)
        return FAIL(error, ERROR_FAULT, NULL, "a typed message has at most %u lanes",
                    2 * lanes_in_register);
    if (address_size != LSC_A16 && address_size != LSC_A32)
        return FAIL(error, ERROR_FAULT, NULL, "address size %u is reserved", address_size);
    if (data_size != LSC_D32 && !typed->has_halves &&
        !(typed->atomic && data_size == LSC_D16_IN_32))
        return FAIL(error, ERROR_FAULT, NULL, "typed data size %u is not implemented", data_size);
    return true;
}

static bool parse(const struct soft_message *message, struct typed *typed, struct error *error)
{
    *typed = (struct typed){0};
    if (!(message->send.sfid == ISA_SFID_TGM ? parse_lsc : parse_legacy)(message, typed, error))
        return false;

    typed->data = (struct vectors){
        .count = typed->atomic                 ? soft_atomic_source_count(typed->atomic)
                 : typed->access == SOFT_WRITE ? (unsigned)__builtin_popcount(typed->channels)
                                               : 0,
        .lane_count = typed->coordinates.lane_count,
        .value_bytes = typed->has_halves ? sizeof(uint16_t) : sizeof(uint32_t),
    };

    unsigned header = typed->coordinates.first_register, total = payload_registers(message);
    unsigned coordinate = vector_registers(message, typed->coordinates);
    unsigned data = typed->data.count * vector_registers(message, typed->data);

    if (total < header + coordinate + data)
        return FAIL(error, ERROR_FAULT, NULL, "its payload has %u registers but needs %u", total,
                    header + coordinate + data);
    typed->coordinates.count = MIN((total - header - data) / coordinate, COORDINATE_COUNT);
    typed->data.first_register = total - data;
    return true;
}

static uint32_t enabled_lanes(const struct soft_message *message, const struct typed *typed,
                              const struct soft_operands *operands)
{
    unsigned first = typed->high_slots ? LEGACY_LANES : 0;
    uint32_t lanes = operands->lanes >> (message->send.lane_count > LEGACY_LANES ? first : 0);

    if (typed->coordinates.first_register)
        lanes &= dword_at(operands->src0, HEADER_LANE_MASK_DWORD) >> first;
    return lanes & low_bits(typed->coordinates.lane_count);
}

/* A write's channels, or an atomic operation's sources from red on. */
static void read_data(const struct soft_message *message, const struct typed *typed,
                      const struct soft_operands *operands, struct texels *texels)
{
    unsigned index = 0;

    FOR_EACH_BIT(channel, typed->atomic ? 1 << RED | 1 << GREEN : typed->channels)
        payload_read(message, operands, typed->data, index++, &texels->channels[channel]);
}

static void widen_halves(const struct hw_format *format, const struct typed *typed,
                         struct texels *texels)
{
    FOR_EACH_BIT(channel, typed->channels) {
        union lanes *values = &texels->channels[channel];

        FOR_EACH_LANE(lane, typed->data.lane_count) {
            if (!pixel_is_integer(format))
                values->value[lane] = half_to_float(values->bits[lane]);
            else if (format->number == HW_NUMBER_SINT)
                values->whole[lane] = (int16_t)values->bits[lane];
        }
    }
}

static void narrow_to_halves(const struct typed *typed, struct texels *texels)
{
    FOR_EACH_BIT(channel, typed->channels) {
        union lanes *values = &texels->channels[channel];

        FOR_EACH_LANE(lane, typed->data.lane_count)
            values->bits[lane] = half_from_double(values->value[lane]);
    }
}

static bool check_writable(const struct image_surface *surface, const struct typed *typed)
{
    const struct hw_format *format = surface->format;
    struct error *error = &surface->memory->error;

    if (surface->size[AXIS_X] == 0)
        return true;
    if (format->read_only)
        return FAIL(error, ERROR_FAULT, NULL,
                    "an image of order %s and channel %s cannot be written",
                    hw_order_name(format->order), hw_channel_name(format->channel));
    if (typed->atomic &&
        (format->pixel_bytes != typed->atomic_bytes ||
         format->components[RED].bits != 8 * typed->atomic_bytes ||
         surface->address % typed->atomic_bytes || surface->row_pitch % typed->atomic_bytes))
        return FAIL(error, ERROR_FAULT, NULL,
                    "a typed atomic needs an aligned image with one channel of %u bits",
                    8 * typed->atomic_bytes);
    return true;
}

/* Outside the image nothing is written, and an atomic operation returns 0. */
static bool modify_first_level(const struct image_surface *surface, const struct typed *typed,
                               struct lane_set lanes,
                               const union lanes coordinates[COORDINATE_COUNT],
                               struct texels *texels)
{
    struct places places = image_places(surface, &coordinates[U], &coordinates[LOD], &lanes);
    struct locations locations;
    union lanes returned = {0};

    if (!check_writable(surface, typed) ||
        !image_locate(surface, lanes, places, SOFT_WRITE, &locations))
        return false;
    if (!typed->atomic) {
        image_write(surface, lanes.count, &locations, typed->channels, texels);
        return true;
    }
    FOR_EACH_BIT(lane, locations.inside)
        returned.bits[lane] =
            soft_atomic_apply(typed->atomic, typed->atomic_bytes, locations.pixels[lane],
                              texels->channels[RED].bits[lane], texels->channels[GREEN].bits[lane]);
    texels->channels[RED] = returned;
    return true;
}

static bool modify(const struct image_surface *surface, const struct typed *typed,
                   struct lane_set lanes, union lanes coordinates[COORDINATE_COUNT],
                   struct texels *texels)
{
    if (surface->levels == 1)
        return modify_first_level(surface, typed, lanes, coordinates, texels);

    const union lanes levels = coordinates[LOD];
    const struct texels data = *texels;

    coordinates[LOD] = texels->channels[RED] = (union lanes){0};
    for (uint32_t left = lanes.enabled; left;) {
        struct texels own = data;
        unsigned level;

        lanes.enabled = lanes_take_level(&left, &levels, &level);
        if (level >= surface->levels)
            continue;

        const struct image_surface part = image_surface_level(surface, level);
        if (!modify_first_level(&part, typed, lanes, coordinates, &own))
            return false;
        texels_merge(texels, &own, lanes.enabled);
    }
    return true;
}

static bool run(const struct soft_message *message, struct soft_port *port,
                const struct soft_operands *operands)
{
    union lanes coordinates[COORDINATE_COUNT];
    struct image_surface surface;
    struct texels texels;
    struct typed typed;

    if (!parse(message, &typed, &port->memory->error))
        return false;

    struct lane_set lanes = {enabled_lanes(message, &typed, operands), typed.data.lane_count};

    if (!lanes.enabled)
        return true;
    if (!image_surface_load(&surface, message, port, operands))
        return false;
    for (unsigned i = 0; i < COORDINATE_COUNT; i++)
        payload_read(message, operands, typed.coordinates, i, &coordinates[i]);
    for (unsigned i = U; i <= R; i++)
        for (unsigned lane = 0; message->offsets[i] && lane < lanes.count; lane++)
            coordinates[i].bits[lane] += message->offsets[i];

    if (typed.atomic || typed.access == SOFT_WRITE) {
        read_data(message, &typed, operands, &texels);
        if (typed.has_halves)
            widen_halves(surface.format, &typed, &texels);
        if (!modify(&surface, &typed, lanes, coordinates, &texels))
            return false;
        if (!typed.atomic)
            return true;
    } else if (!image_load(&surface, lanes, &coordinates[U], &coordinates[LOD], &texels)) {
        return false;
    } else if (typed.has_halves && !pixel_is_integer(surface.format)) {
        narrow_to_halves(&typed, &texels);
    }

    unsigned index = 0;

    FOR_EACH_BIT(channel, typed.channels)
        response_write(message, operands, typed.data, index++, lanes.enabled,
                       &texels.channels[channel]);
    return true;
}

bool soft_typed_decode(struct soft_message *message, const struct hw_generation *generation,
                       struct error *error)
{
    struct typed typed;

    if (!generation->has_images)
        return FAIL(error, ERROR_FAULT, NULL, "%s has no images", generation->name);
    message->handler = run;
    if (!parse(message, &typed, error))
        return false;
    message->form = typed.atomic ? SOFT_FORM_PIXEL_ATOMIC : SOFT_FORM_PIXELS;
    message->transfer.access = typed.access;
    message->transfer.lane_count = typed.coordinates.lane_count;
    message->transfer.data_position = typed.data.first_register * message->grf_bytes;
    message->transfer.element_count = typed.data.count;
    return true;
}

bool soft_lsc_typed_decode(struct soft_message *message, const struct hw_generation *generation,
                           struct error *error)
{
    unsigned opcode = field(message, LSC_OPCODE);
    bool is_block = opcode == LSC_LOAD_BLOCK_2D || opcode == LSC_STORE_BLOCK_2D;

    if ((is_block || soft_atomic_from_lsc(opcode)) &&
        !soft_refuse_bits(message->send.descriptor, range_mask(LSC_CHANNELS), "descriptor", error))
        return false;
    if (is_block && generation->messages.has_typed_2d_blocks)
        return image_lsc_block_decode(message, opcode == LSC_LOAD_BLOCK_2D ? SOFT_READ : SOFT_WRITE,
                                      error);
    return soft_typed_decode(message, generation, error);
}
