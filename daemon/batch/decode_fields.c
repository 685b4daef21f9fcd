/* Turns dwords into the items and fields that a visitor is shown. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "batch/decoder.h"
#include "hw/encoding.h"
#include "hw/format.h"

#define MAX_NAME_BYTES 160
#define MAX_VALUE_BYTES 512

#define NAMES(...)                               \
    .names = (const char *const[]){__VA_ARGS__}, \
    .count = sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *)
#define L1_POLICIES NAMES("write bypass", "uncached", "write back", "write through", "streaming")
#define SCHEDULINGS NAMES("default", "oldest first", "round robin", "round robin on stall")
#define SELECTS NAMES("zero", "one", NULL, NULL, "red", "green", "blue", "alpha")
#define WRAPS NAMES("repeat", "mirror", "clamp", "cube", "border", "mirror once", "half border")
#define FILTERS NAMES("nearest", "linear")
#define SIMD_WIDTHS NAMES("8 lanes", "16 lanes", "32 lanes")

/* What the values of some fields mean, whichever layout has them. */
static const struct {
    const char *field;
    const char *const *names;
    size_t count;
} meanings[] = {
    {"pipeline", NAMES("3D", "media", "GPGPU")},
    {"post_sync_operation", NAMES("none", "write data", "write depth count", "write timestamp")},
    {"preemption", NAMES("mid-thread", "thread group", "command")},
    {"scheduling", SCHEDULINGS},
    {"l1_policy", L1_POLICIES},
    {"stateless_l1_policy", L1_POLICIES},
    {"simd", SIMD_WIDTHS},
    {"message_simd", SIMD_WIDTHS},
    {"walk_order", NAMES("xyz", "xzy", "yxz", "zxy", "yzx", "zyx")},
    {"group_dispatch_size", NAMES("8 groups", "4 groups", "2 groups", "1 group")},
    {"type", NAMES("1D", "2D", "3D", "cube", "buffer", "structured", "scratch", "null")},
    {"select_red", SELECTS},
    {"select_green", SELECTS},
    {"select_blue", SELECTS},
    {"select_alpha", SELECTS},
    {"wrap_x", WRAPS},
    {"wrap_y", WRAPS},
    {"wrap_z", WRAPS},
    {"min_filter", FILTERS},
    {"mag_filter", FILTERS},
};

const void *decoder_read(struct decoder *decoder, uint64_t address, uint64_t size)
{
    address &= low_bits(decoder->source->generation->address_bits);
    for (size_t i = 0; i < decoder->source->memory_count; i++) {
        const struct gpu_span *span = &decoder->source->memory[i];

        if (address >= span->address && range_fits(address - span->address, size, span->size))
            return span->map + (address - span->address);
    }
    error_set(decoder->error, ERROR_FAULT, NULL, "the batch names 0x%" PRIx64 ", which is unmapped",
              address);
    return NULL;
}

void decoder_begin(struct decoder *decoder, enum explain_kind kind, uint64_t address,
                   const char *format, ...)
{
    char name[MAX_NAME_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(name, sizeof(name), format, arguments);
    va_end(arguments);
    decoder->visitor->begin(decoder->visitor->context,
                            &(struct explain_item){kind, name, address, decoder->launch});
}

void decoder_field(struct decoder *decoder, const char *name, const char *format, ...)
{
    char value[MAX_VALUE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(value, sizeof(value), format, arguments);
    va_end(arguments);
    decoder->visitor->field(decoder->visitor->context, &(struct explain_field){name, value});
}

void decoder_end(struct decoder *decoder)
{
    decoder->visitor->end(decoder->visitor->context);
}

static void show_number(struct decoder *decoder, const char *name, uint32_t value)
{
    uint32_t amount;

    for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
        if (strcmp(meanings[i].field, name) == 0 && value < meanings[i].count &&
            meanings[i].names[value])
            return decoder_field(decoder, name, "%u (%s)", value, meanings[i].names[value]);

    if ((strcmp(name, "slm_size") == 0 &&
         hw_slm_decode(decoder->source->generation, value, &amount)) ||
        (strcmp(name, "scratch_size") == 0 && hw_scratch_decode(value, &amount)))
        decoder_field(decoder, name, "%u (%u bytes)", value, amount);
    else if (strcmp(name, "grf_count") == 0 &&
             hw_grf_count_decode(decoder->source->generation, value, &amount))
        decoder_field(decoder, name, "%u (%u registers)", value, amount);
    else
        decoder_field(decoder, name, "%u", value);
}

static void show_bits(struct decoder *decoder, const char *name, uint64_t value)
{
    bool is_format = strcmp(name, "format") == 0;
    const struct hw_format *format = is_format ? hw_format_by_surface_format(value) : NULL;

    if (format)
        decoder_field(decoder, name, "0x%" PRIx64 " (%s %s)", value, hw_order_name(format->order),
                      hw_channel_name(format->channel));
    else
        decoder_field(decoder, name, "0x%" PRIx64 "%s", value,
                      is_format && value == HW_SURFACE_FORMAT_RAW ? " (raw)" : "");
}

static void show_field(struct decoder *decoder, const struct hw_field *field, uint64_t value)
{
    switch (field->kind) {
    case HW_FIELD_FLAG:
    case HW_FIELD_MASK:
        return decoder_field(decoder, field->name, "true");
    case HW_FIELD_NUMBER:
        return show_number(decoder, field->name, value);
    case HW_FIELD_BITS:
    case HW_FIELD_QWORD:
    case HW_FIELD_OFFSET:
    case HW_FIELD_ADDRESS:
        return show_bits(decoder, field->name, value);
    }
}

void decoder_fields(struct decoder *decoder, enum hw_layout_id layout, const uint32_t *dwords,
                    unsigned count)
{
    uint32_t unnamed[HW_MAX_LAYOUT_DWORDS + 1] = {0};

    count = MIN(count, HW_MAX_LAYOUT_DWORDS);
    memcpy(unnamed, dwords, count * sizeof(*dwords));
    if (layout < HW_UNKNOWN_COMMAND)
        unnamed[0] ^= hw_layouts[layout].opcode | (MAX(hw_command_dwords(dwords[0]), 2) - 2);

    for (size_t i = 0; i < hw_layouts[layout].field_count; i++) {
        const struct hw_field here = hw_field_on(hw_layouts[layout].fields[i], decoder->isa);
        const struct hw_field *field = &here;
        uint64_t mask = hw_field_mask(*field);

        if (!hw_field_exists(*field, decoder->isa))
            continue;
        if (hw_field_get(*field, unnamed))
            show_field(decoder, field, hw_field_get(*field, unnamed));
        /* Some drivers extend an address's sign. */
        if (field->kind == HW_FIELD_ADDRESS)
            mask |= ~low_bits(decoder->source->generation->address_bits);
        unnamed[field->dword] &= ~mask;
        unnamed[field->dword + 1] &= ~(mask >> 32);
    }

    for (unsigned i = 0; i < count; i++) {
        char name[MAX_NAME_BYTES];

        snprintf(name, sizeof(name), "unnamed_in_dword_%u", i);
        if (unnamed[i])
            show_bits(decoder, name, unnamed[i]);
    }
}

const uint32_t *decoder_state(struct decoder *decoder, enum hw_layout_id layout, uint64_t address,
                              long index)
{
    unsigned count = hw_layout_dwords(layout, decoder->isa);
    const uint32_t *dwords = decoder_read(decoder, address, count * sizeof(*dwords));

    if (!dwords)
        return NULL;
    if (index < 0)
        decoder_begin(decoder, EXPLAIN_STATE, address, "%s", hw_layouts[layout].name);
    else
        decoder_begin(decoder, EXPLAIN_STATE, address, "%s[%ld]", hw_layouts[layout].name, index);
    decoder_fields(decoder, layout, dwords, count);
    decoder_end(decoder);
    return dwords;
}
