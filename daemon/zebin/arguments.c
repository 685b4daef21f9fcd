#include "zebin/arguments.h"

#include "zebin/schema.h"
#include "zebin/slots.h"

#define CROSS_THREAD_ALIGNMENT 32

enum address_space {
    SPACE_NONE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_IMAGE,
    SPACE_SAMPLER,
};

enum access {
    ACCESS_READ_WRITE,
    ACCESS_READ_ONLY,
    ACCESS_WRITE_ONLY,
};

/* One of payload_arguments. */
struct entry {
    const struct tree_node *node, *type, *image_type, *sampler_type;
    enum payload_kind kind;
    enum payload_addressing addressing;
    enum address_space space;
    enum access access;
    uint32_t offset, size, source_offset, slm_alignment;
    uint32_t parameter, sampler_index, binding_table_index;
    bool is_piece; /* of a struct */
};

static const char *const address_spaces[] = {
    [SPACE_GLOBAL] = "global", [SPACE_CONSTANT] = "constant", [SPACE_LOCAL] = "local",
    [SPACE_IMAGE] = "image",   [SPACE_SAMPLER] = "sampler",
};

static const char *const accesses[] = {
    [ACCESS_READ_WRITE] = "readwrite",
    [ACCESS_READ_ONLY] = "readonly",
    [ACCESS_WRITE_ONLY] = "writeonly",
};

static const struct attribute entry_attributes[] = {
    ATTRIBUTE("arg_type", TEXT, struct entry, type, .required = true),
    ATTRIBUTE("offset", NUMBER, struct entry, offset),
    ATTRIBUTE("size", NUMBER, struct entry, size),
    ATTRIBUTE("arg_index", NUMBER, struct entry, parameter),
    ATTRIBUTE("addrmode", CHOICE, struct entry, addressing, CHOICES(payload_addressing_names)),
    ATTRIBUTE("addrspace", CHOICE, struct entry, space, CHOICES(address_spaces)),
    ATTRIBUTE("access_type", CHOICE, struct entry, access, CHOICES(accesses)),
    ATTRIBUTE("sampler_index", NUMBER, struct entry, sampler_index),
    ATTRIBUTE("source_offset", NUMBER, struct entry, source_offset),
    ATTRIBUTE("slm_alignment", NUMBER, struct entry, slm_alignment),
    ATTRIBUTE("bti_value", NUMBER, struct entry, binding_table_index),
    ATTRIBUTE("image_type", TEXT, struct entry, image_type),
    ATTRIBUTE("sampler_type", TEXT, struct entry, sampler_type),
    REFUSED("is_pipe", REFUSAL_PIPES),
    IGNORED("is_ptr"),              /* every buffer stays resident */
    IGNORED("image_transformable"), /* allows a 3D image to be bound as a 2D array; we never do */
};
static const struct schema entry_schema = SCHEMA("a payload argument", entry_attributes);

/* What the payload has shown of a parameter so far. */
struct usage {
    bool has_kind;
    bool has_address;
};

struct builder {
    struct decoder *decoder;
    struct program_kernel *kernel;
    struct entry *entries;
    size_t entry_count;
    struct program_parameter *parameters;
    struct usage *usages;
    struct payload_field *fields;
    struct slots slots;
};

static bool count_parameter(struct builder *builder, uint32_t index)
{
    if (index >= KERNEL_MAX_PARAMETERS)
        return decoder_over_limit(builder->decoder, "parameters", KERNEL_MAX_PARAMETERS,
                                  "parameters in one kernel");
    builder->kernel->parameter_count = MAX(builder->kernel->parameter_count, index + 1);
    return true;
}

static bool read_entry(struct builder *builder, const struct tree_node *node)
{
    struct decoder *decoder = builder->decoder;
    struct entry entry = {.node = node};

    entry.offset = entry.source_offset = entry.parameter = ABSENT;
    entry.sampler_index = entry.binding_table_index = ABSENT;
    if (!schema_read(decoder, &entry_schema, node, &entry))
        return false;

    if (!payload_kind_by_name(entry.type->text, &entry.kind)) {
        enum refusal refusal = refusal_find(refused_payload_kinds, entry.type->text);

        if (!refusal)
            return decoder_unknown(decoder, "arg_type", entry.type->text);
        decoder_refuse_feature(decoder, refusal, entry.type->text);
        return true;
    }
    if (payload_kind_subject(entry.kind) == SUBJECT_LAUNCH)
        entry.parameter = NO_INDEX;
    else if (entry.parameter == ABSENT)
        return decoder_invalid(decoder, node, "%s lacks its arg_index", entry.type->text);
    else if (!count_parameter(builder, entry.parameter))
        return false;
    entry.is_piece = entry.source_offset != ABSENT;
    if (!entry.is_piece)
        entry.source_offset = 0;
    builder->entries[builder->entry_count++] = entry;
    return true;
}

static bool read_parameters(struct builder *builder, const struct tree_node *list)
{
    struct decoder *decoder = builder->decoder;
    struct program_kernel *kernel = builder->kernel;
    struct parameter_info *infos = ARENA_NEW(&decoder->scratch, struct parameter_info, list->count);
    size_t count = 0;

    TREE_FOR_EACH(node, list) {
        struct parameter_info *info = &infos[count++];

        if (!parameter_info_read(decoder, node, info) || !count_parameter(builder, info->index))
            return false;
    }
    builder->usages = ARENA_NEW(&decoder->scratch, struct usage, kernel->parameter_count);
    kernel->parameters = builder->parameters =
        ARENA_NEW(&decoder->program->arena, struct program_parameter, kernel->parameter_count);
    for (size_t i = 0; i < count; i++)
        parameter_describe(decoder, &builder->parameters[infos[i].index], &infos[i]);
    return true;
}

static enum parameter_kind entry_parameter_kind(const struct entry *entry)
{
    switch (payload_kind_subject(entry->kind)) {
    case SUBJECT_VALUE:
        return PARAMETER_VALUE;
    case SUBJECT_BUFFER:
        return PARAMETER_BUFFER;
    case SUBJECT_IMAGE:
        return PARAMETER_IMAGE;
    case SUBJECT_SAMPLER:
        return PARAMETER_SAMPLER;
    default:
        if (entry->space == SPACE_LOCAL || entry->addressing == ADDRESSING_SLM)
            return PARAMETER_LOCAL;
        if (entry->space == SPACE_IMAGE)
            return PARAMETER_IMAGE;
        return entry->space == SPACE_SAMPLER ? PARAMETER_SAMPLER : PARAMETER_BUFFER;
    }
}

static bool read_pointer(struct builder *builder, const struct entry *entry)
{
    static const unsigned addressings[] = {
        [PARAMETER_BUFFER] =
            1 << ADDRESSING_STATELESS | 1 << ADDRESSING_STATEFUL | 1 << ADDRESSING_BINDLESS,
        [PARAMETER_LOCAL] = 1 << ADDRESSING_SLM,
        [PARAMETER_IMAGE] = 1 << ADDRESSING_STATEFUL | 1 << ADDRESSING_BINDLESS,
        [PARAMETER_SAMPLER] = 1 << ADDRESSING_STATEFUL | 1 << ADDRESSING_BINDLESS,
    };
    struct program_parameter *parameter = &builder->parameters[entry->parameter];
    struct decoder *decoder = builder->decoder;

    if (entry->image_type)
        parameter_set_image_type(decoder, parameter, entry->image_type->text);
    if (entry->sampler_type)
        parameter_check_sampler_type(decoder, entry->sampler_type->text);
    if (parameter->kind == PARAMETER_LOCAL && entry->addressing &&
        entry->addressing != ADDRESSING_SLM)
        return decoder_cannot_run(decoder, entry->node, "local memory has the addrmode '%s'",
                                  payload_addressing_name(entry->addressing));
    if (!(addressings[parameter->kind] >> entry->addressing & 1) && !decoder->kernel_has_unknown)
        return decoder_invalid(decoder, entry->node, "a %s cannot have the addrmode '%s'",
                               parameter_kind_name(parameter->kind),
                               payload_addressing_name(entry->addressing));
    if (entry->slm_alignment && !is_power_of_two(entry->slm_alignment))
        return decoder_cannot_run(decoder, entry->node, "slm_alignment is no power of two");

    parameter->slm_alignment = entry->slm_alignment;
    parameter->read_only = entry->access == ACCESS_READ_ONLY;
    parameter->write_only = entry->access == ACCESS_WRITE_ONLY;
    builder->usages[entry->parameter].has_address |= entry->addressing == ADDRESSING_STATELESS;
    return true;
}

/* The payload has the last word on a parameter's kind: the source's type may be a typedef. */
static bool read_parameter_use(struct builder *builder, const struct entry *entry)
{
    struct program_parameter *parameter = &builder->parameters[entry->parameter];
    struct usage *usage = &builder->usages[entry->parameter];
    enum parameter_kind kind = entry_parameter_kind(entry);

    if (usage->has_kind && parameter->kind != kind && !builder->kernel->unsupported_feature)
        return decoder_invalid(builder->decoder, entry->node, "argument %u is both a %s and a %s",
                               entry->parameter, parameter_kind_name(parameter->kind),
                               parameter_kind_name(kind));
    usage->has_kind = true;
    parameter->kind = kind;
    parameter->is_struct |= entry->is_piece && parameter->value_class == VALUE_UNKNOWN;
    parameter->has_buffer_offset |= entry->kind == PAYLOAD_BUFFER_OFFSET;

    if (entry->kind == PAYLOAD_VALUE && (!parameter->size || parameter->size_is_least)) {
        parameter->size = MAX(parameter->size, entry->source_offset + entry->size);
        parameter->size_is_least = true;
    }
    return entry->kind != PAYLOAD_POINTER || read_pointer(builder, entry);
}

static struct program_slot entry_slot(const struct entry *entry)
{
    switch (entry->kind) {
    case PAYLOAD_CONSTANT_BASE:
        return (struct program_slot){.source = SLOT_CONSTANTS};
    case PAYLOAD_GLOBAL_BASE:
        return (struct program_slot){.source = SLOT_GLOBALS};
    case PAYLOAD_INLINE_SAMPLER:
        return (struct program_slot){.source = SLOT_INLINE_SAMPLER};
    case PAYLOAD_POINTER:
        return (struct program_slot){SLOT_ARGUMENT, .parameter = entry->parameter};
    default:
        return (struct program_slot){.source = SLOT_UNUSED};
    }
}

static bool bind_entry(struct slots *slots, const struct entry *entry)
{
    struct program_slot slot = entry_slot(entry);

    if ((slot.source == SLOT_CONSTANTS || slot.source == SLOT_GLOBALS) &&
        entry->binding_table_index != ABSENT)
        return slots_bind_surface(slots, entry->node, entry->binding_table_index, slot);
    if (slot.source == SLOT_ARGUMENT && entry->space == SPACE_SAMPLER &&
        entry->addressing == ADDRESSING_STATEFUL)
        return slots_bind_sampler(slots, entry->node, entry->sampler_index, slot);
    if (slot.source == SLOT_INLINE_SAMPLER && entry->sampler_index < KERNEL_MAX_SAMPLERS)
        slots->inline_samplers[entry->sampler_index].is_bindless = true;
    return true;
}

static bool add_bindless_slot(struct slots *slots, const struct entry *entry, uint16_t *index)
{
    struct program_slot slot = entry_slot(entry);

    if (slot.source == SLOT_UNUSED)
        return decoder_cannot_run(slots->decoder, entry->node, "%s cannot be bindless",
                                  entry->type->text);
    if (slot.source == SLOT_INLINE_SAMPLER) {
        if (entry->sampler_index >= KERNEL_MAX_SAMPLERS ||
            !slots->inline_samplers[entry->sampler_index].state)
            return decoder_cannot_run(slots->decoder, entry->node,
                                      "there is no such inline sampler");
        slot.sampler = *slots->inline_samplers[entry->sampler_index].state;
        return slots_add_sampler(slots, entry->node, slot, index);
    }
    if (slot.source == SLOT_ARGUMENT && entry->space == SPACE_SAMPLER)
        return slots_add_sampler(slots, entry->node, slot, index);
    *index = slots_add_surface(slots, slot);
    return true;
}

/* Intel's driver writes 32 bits of an image's or a sampler's property, whatever its size is. */
static bool is_property(const struct entry *entry)
{
    enum payload_subject subject = payload_kind_subject(entry->kind);

    return (subject == SUBJECT_IMAGE || subject == SUBJECT_SAMPLER) &&
           payload_kind_size(entry->kind) == sizeof(uint32_t);
}

static bool check_field_size(struct builder *builder, const struct entry *entry)
{
    uint32_t full = payload_kind_size(entry->kind);
    bool is_address = full == sizeof(uint64_t) && entry->addressing != ADDRESSING_BINDLESS &&
                      entry->addressing != ADDRESSING_SLM;

    if (!full || entry->size == full ||
        (!is_address && entry->size < full && entry->size % sizeof(uint32_t) == 0))
        return true;
    if (full == sizeof(uint64_t))
        return decoder_cannot_run(builder->decoder, entry->node,
                                  "%s has %u bytes, and an address has %u", entry->type->text,
                                  entry->size, full);
    return decoder_invalid(builder->decoder, entry->node, "%s cannot have a size of %u",
                           entry->type->text, entry->size);
}

static void note_runtime_memory(struct program_kernel *kernel, enum payload_kind kind)
{
    kernel->has_printf |= kind == PAYLOAD_PRINTF_BUFFER;
    kernel->has_assert |= kind == PAYLOAD_ASSERT_BUFFER;
    kernel->has_sync_buffer |= kind == PAYLOAD_SYNC_BUFFER;
    kernel->is_heapless |= kind == PAYLOAD_INDIRECT_DATA || kind == PAYLOAD_SCRATCH_SURFACE;
    if (kind == PAYLOAD_IMPLICIT_ARGUMENTS)
        kernel->implicit_arguments = IMPLICIT_ARGUMENTS_BY_POINTER;
}

static bool add_field(struct builder *builder, struct entry *entry)
{
    struct program_kernel *kernel = builder->kernel;
    uint16_t slot = NO_INDEX;

    if (entry->kind == PAYLOAD_INLINE_SAMPLER)
        entry->addressing = ADDRESSING_BINDLESS;
    if (is_property(entry))
        entry->size = sizeof(uint32_t);
    if (!entry->size || entry->offset == ABSENT ||
        (entry->kind == PAYLOAD_POINTER && entry->addressing == ADDRESSING_STATEFUL))
        return true;
    if (!check_field_size(builder, entry) || (entry->addressing == ADDRESSING_BINDLESS &&
                                              !add_bindless_slot(&builder->slots, entry, &slot)))
        return false;
    if (!range_fits(entry->offset, entry->size, KERNEL_MAX_PAYLOAD_BYTES)) {
        decoder_refuse(builder->decoder, kernel, "payload-size",
                       "has a payload of at least %u bytes; the limit is %d",
                       entry->offset + entry->size, KERNEL_MAX_PAYLOAD_BYTES);
        return true;
    }

    builder->fields[kernel->field_count++] = (struct payload_field){
        .kind = entry->kind,
        .addressing = entry->addressing,
        .offset = entry->offset,
        .size = entry->size,
        .source_offset = entry->source_offset,
        .parameter = entry->parameter,
        .slot = slot,
    };
    kernel->cross_thread_bytes = MAX(kernel->cross_thread_bytes,
                                     align_up(entry->offset + entry->size, CROSS_THREAD_ALIGNMENT));
    note_runtime_memory(kernel, entry->kind);
    return true;
}

static void finish_parameters(struct builder *builder)
{
    struct program_kernel *kernel = builder->kernel;

    /* A kernel built for large buffers lists surfaces that it never uses. */
    for (size_t i = 0; i < kernel->surface_count; i++) {
        uint16_t index = kernel->surfaces[i].parameter;

        if (kernel->surfaces[i].source == SLOT_ARGUMENT)
            builder->parameters[index].needs_surface =
                !kernel->has_4gb_buffers || !builder->usages[index].has_address;
    }
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct program_parameter *parameter = &builder->parameters[i];

        kernel->has_images |= parameter->kind == PARAMETER_IMAGE;
        if (parameter->kind == PARAMETER_IMAGE && !parameter->image_kinds)
            parameter->image_kinds = low_bits(HW_IMAGE_KIND_COUNT);
        if (parameter->kind != PARAMETER_VALUE)
            parameter->size = 0;
    }
}

static bool place_entries(struct builder *builder, const struct argument_lists *lists)
{
    for (size_t i = 0; i < builder->entry_count; i++) {
        const struct entry *entry = &builder->entries[i];

        if ((entry->parameter != NO_INDEX && !read_parameter_use(builder, entry)) ||
            !bind_entry(&builder->slots, entry))
            return false;
    }
    if (!slots_read_binding_table(&builder->slots, lists->binding_table) ||
        !slots_read_inline_samplers(&builder->slots, lists->inline_samplers))
        return false;

    for (size_t i = 0; i < builder->entry_count; i++)
        if (!add_field(builder, &builder->entries[i]))
            return false;
    return true;
}

bool decode_arguments(struct decoder *decoder, const struct argument_lists *lists)
{
    struct program_kernel *kernel = decoder->kernel;
    struct builder builder = {.decoder = decoder, .kernel = kernel};
    size_t count = lists->payload->count;

    if (count > KERNEL_MAX_FIELDS)
        return decoder_over_limit(decoder, "payload-arguments", KERNEL_MAX_FIELDS,
                                  "payload arguments in one kernel");
    builder.entries = ARENA_NEW(&decoder->scratch, struct entry, count);
    kernel->fields = builder.fields =
        ARENA_NEW(&decoder->program->arena, struct payload_field, count);
    kernel->cross_thread_bytes = kernel->inline_bytes;

    TREE_FOR_EACH(node, lists->payload)
        if (!read_entry(&builder, node))
            return false;
    if (!read_parameters(&builder, lists->infos))
        return false;

    slots_begin(&builder.slots, decoder, count);
    bool placed = place_entries(&builder, lists);
    slots_end(&builder.slots);
    if (placed)
        finish_parameters(&builder);
    return placed;
}
