#include "zebin/slots.h"

#include <string.h>

#include "base/alloc.h"
#include "zebin/schema.h"

/* Hardware drops the low five bits of a bindless sampler's offset, and a state has 16 bytes. */
#define BINDLESS_SAMPLER_STRIDE 2

struct binding {
    uint32_t index, parameter;
};

static const struct attribute binding_attributes[] = {
    ATTRIBUTE("bti_value", NUMBER, struct binding, index, .required = true),
    ATTRIBUTE("arg_index", NUMBER, struct binding, parameter, .required = true),
};
static const struct schema binding_schema = SCHEMA("a binding table entry", binding_attributes);

struct inline_sampler {
    uint32_t index;
    struct hw_sampler state;
};

static const char *const sampler_addressings[] = {
    [HW_ADDRESSING_NONE] = "none",
    [HW_ADDRESSING_CLAMP_TO_EDGE] = "clamp_edge",
    [HW_ADDRESSING_CLAMP] = "clamp_border",
    [HW_ADDRESSING_REPEAT] = "repeat",
    [HW_ADDRESSING_MIRRORED_REPEAT] = "mirror",
};

static const struct attribute sampler_attributes[] = {
    ATTRIBUTE("sampler_index", NUMBER, struct inline_sampler, index, .required = true),
    ATTRIBUTE("addrmode", CHOICE, struct inline_sampler, state.addressing,
              CHOICES(sampler_addressings), .required = true),
    ATTRIBUTE("filtermode", CHOICE, struct inline_sampler, state.filter, CHOICES(hw_filter_names),
              .required = true),
    ATTRIBUTE("normalized", FLAG, struct inline_sampler, state.normalized),
};
static const struct schema sampler_schema = SCHEMA("an inline sampler", sampler_attributes);

void slots_begin(struct slots *slots, struct decoder *decoder, size_t most_bindless)
{
    *slots = (struct slots){
        .decoder = decoder,
        .surfaces = XNEW_ARRAY(struct program_slot, KERNEL_MAX_BINDING_TABLE + most_bindless),
    };
}

static const struct program_slot *keep(struct arena *arena, const struct program_slot *table,
                                       size_t count)
{
    return memcpy(ARENA_NEW(arena, struct program_slot, count), table, count * sizeof *table);
}

void slots_end(struct slots *slots)
{
    struct program_kernel *kernel = slots->decoder->kernel;
    struct arena *arena = &slots->decoder->program->arena;

    kernel->surfaces = keep(arena, slots->surfaces, kernel->surface_count);
    kernel->samplers = keep(arena, slots->samplers, kernel->sampler_count);
    free(slots->surfaces);
}

bool slots_bind_surface(struct slots *slots, const struct tree_node *node, uint32_t index,
                        struct program_slot slot)
{
    struct program_kernel *kernel = slots->decoder->kernel;

    if (index >= KERNEL_MAX_BINDING_TABLE)
        return decoder_cannot_run(slots->decoder, node, "bti_value is %u, and must be below %d",
                                  index, KERNEL_MAX_BINDING_TABLE);

    struct program_slot *bound = &slots->surfaces[index];
    if (bound->source && (bound->source != slot.source || bound->parameter != slot.parameter))
        return decoder_cannot_run(slots->decoder, node, "bti_value %u is taken", index);
    *bound = slot;
    kernel->surface_count = kernel->binding_table_count = MAX(kernel->surface_count, index + 1);
    return true;
}

static bool refuse_sampler_index(struct slots *slots, const struct tree_node *node)
{
    return decoder_cannot_run(slots->decoder, node, "a sampler needs a sampler_index below %d",
                              KERNEL_MAX_SAMPLERS);
}

bool slots_bind_sampler(struct slots *slots, const struct tree_node *node, uint32_t index,
                        struct program_slot slot)
{
    struct program_kernel *kernel = slots->decoder->kernel;

    if (index >= KERNEL_MAX_SAMPLERS)
        return refuse_sampler_index(slots, node);
    if (slots->samplers[index].source)
        return decoder_cannot_run(slots->decoder, node, "sampler_index %u is taken", index);
    slots->samplers[index] = slot;
    kernel->sampler_count = MAX(kernel->sampler_count, index + 1);
    return true;
}

static bool has_surface(const struct program_kernel *kernel, uint32_t parameter)
{
    return parameter < kernel->parameter_count &&
           (kernel->parameters[parameter].kind == PARAMETER_BUFFER ||
            kernel->parameters[parameter].kind == PARAMETER_IMAGE);
}

bool slots_read_binding_table(struct slots *slots, const struct tree_node *list)
{
    const struct program_kernel *kernel = slots->decoder->kernel;

    TREE_FOR_EACH(node, list) {
        struct binding binding = {0};

        if (!schema_read(slots->decoder, &binding_schema, node, &binding))
            return false;
        if (kernel->unsupported_feature)
            continue; /* the entry may be for what we refused */
        if (!has_surface(kernel, binding.parameter))
            return decoder_invalid(slots->decoder, node, "argument %u is no buffer or image",
                                   binding.parameter);
        if (!slots_bind_surface(
                slots, node, binding.index,
                (struct program_slot){SLOT_ARGUMENT, .parameter = binding.parameter}))
            return false;
    }
    return true;
}

bool slots_read_inline_samplers(struct slots *slots, const struct tree_node *list)
{
    struct decoder *decoder = slots->decoder;

    TREE_FOR_EACH(node, list) {
        struct inline_sampler *sampler = ARENA_NEW(&decoder->scratch, struct inline_sampler, 1);

        if (!schema_read(decoder, &sampler_schema, node, sampler))
            return false;
        if (sampler->index >= KERNEL_MAX_SAMPLERS)
            return refuse_sampler_index(slots, node);
        if (slots->inline_samplers[sampler->index].state)
            return decoder_cannot_run(decoder, node, "sampler_index %u is taken", sampler->index);
        slots->inline_samplers[sampler->index].state = &sampler->state;
        if (!slots->inline_samplers[sampler->index].is_bindless &&
            !slots_bind_sampler(
                slots, node, sampler->index,
                (struct program_slot){SLOT_INLINE_SAMPLER, .sampler = sampler->state}))
            return false;
    }
    return true;
}

uint16_t slots_add_surface(struct slots *slots, struct program_slot slot)
{
    struct program_kernel *kernel = slots->decoder->kernel;

    slots->surfaces[kernel->surface_count] = slot;
    return kernel->surface_count++;
}

bool slots_add_sampler(struct slots *slots, const struct tree_node *node, struct program_slot slot,
                       uint16_t *index)
{
    *index = align_up(slots->decoder->kernel->sampler_count, BINDLESS_SAMPLER_STRIDE);
    return slots_bind_sampler(slots, node, *index, slot);
}
