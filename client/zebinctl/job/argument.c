#include "zebinctl/job/argument.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "proto/base64.h"
#include "zebinctl/job/buffer.h"
#include "zebinctl/job/image.h"
#include "zebinctl/job/number.h"
#include "zebinctl/process_arena.h"

static bool is_kind(const struct parameter *parameter, const char *kind)
{
    return strcmp(parameter->kind, kind) == 0;
}

static bool takes_memory(const struct parameter *parameter)
{
    return is_kind(parameter, "buffer") || is_kind(parameter, "image");
}

static const char *declaration(const struct signature *kernel)
{
    const char *text = "";

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct parameter *parameter = &kernel->parameters[i];

        text = arena_printf(&process_arena, "%.400s%s%s %s", text, i ? ", " : "",
                            SHORT_NAME(parameter->type_name ?: parameter->kind),
                            parameter->name ?: "_");
    }
    return arena_printf(&process_arena, "%s(%s)", SHORT_NAME(kernel->name), text);
}

static const char *argument_label(const struct signature *kernel, size_t index)
{
    const char *name = kernel->parameters[index].name;

    return name ? arena_printf(&process_arena, "'%s'", name)
                : arena_printf(&process_arena, "%zu", index + 1);
}

static size_t parameter_index(const struct signature *kernel, const struct tree_node *node)
{
    struct near_name search = {.given = node->key};

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const char *name = kernel->parameters[i].name;

        if (name && strcmp(name, node->key) == 0)
            return i;
        if (name)
            near_name_offer(&search, name);
    }
    JOB_MISTAKE(node, "%s has no parameter '%s'%s", declaration(kernel), node->key,
                did_you_mean(&search, "'%s'", ""));
}

/* The buffer that a value names, defining it if the value spells one out; NULL for null. */
static struct buffer *match_buffer(struct job *job, const struct tree_node *node,
                                   const struct parameter *parameter)
{
    const struct tree_node *reference = node->kind == TREE_MAP ? tree_find(node, "buffer") : node;

    if (tree_is_null(node))
        return NULL;
    if (reference && reference != node)
        node_check_keys(node, "a reference to a buffer", NAMES("buffer", "offset"));
    if (reference && (reference != node || node->kind == TREE_SCALAR))
        return buffer_named(job, node, node_text(reference));

    const char *stem = parameter->name ?: "buffer", *name = stem;
    for (unsigned number = 2; buffer_find(job, name); number++)
        name = arena_printf(&process_arena, "%s-%u", stem, number);
    return buffer_define(job, name, node);
}

static const struct tree_node *first_value(const struct argument *argument)
{
    const struct tree_node *each = node_member(argument->node, "each");

    return each ? each->first : argument->node;
}

static void match_values(struct job *job, const struct dispatch *dispatch,
                         struct argument *argument)
{
    const struct tree_node *each = changing_list(dispatch, argument->node);

    argument->value_count = each ? each->count : 1;
    argument->values = ARENA_NEW(&process_arena, struct value, argument->value_count);

    const struct tree_node *node = first_value(argument);
    for (size_t i = 0; i < argument->value_count && takes_memory(argument->parameter); i++) {
        struct buffer *buffer = match_buffer(job, node, argument->parameter);

        if (buffer && !buffer->parameter)
            buffer->parameter = argument->parameter;
        argument->values[i].buffer = buffer;
        node = node->next;
    }
}

void arguments_match(struct job *job, struct dispatch *dispatch)
{
    static const struct tree_node none = {.kind = TREE_LIST};
    const struct signature *kernel = dispatch->kernel;
    const struct tree_node *args = node_member(dispatch->node, "args") ?: &none;
    const struct tree_node *where = args == &none ? dispatch->node : args;
    size_t position = 0;

    if (args->kind == TREE_SCALAR)
        JOB_MISTAKE(args, "'args' is a list, or a map from the parameters' names");
    dispatch->arguments = ARENA_NEW(&process_arena, struct argument, kernel->parameter_count);
    TREE_FOR_EACH(node, args) {
        size_t index = node->key ? parameter_index(kernel, node) : position++;

        if (index >= kernel->parameter_count)
            JOB_MISTAKE(where, "%zu arguments are too many for %s", args->count,
                        declaration(kernel));
        if (dispatch->arguments[index].node)
            JOB_MISTAKE(node, "argument %zu of %s is given twice", index + 1, declaration(kernel));
        dispatch->arguments[index].node = node;
    }
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        dispatch->arguments[i].parameter = &kernel->parameters[i];
        if (!dispatch->arguments[i].node)
            JOB_MISTAKE(where, "argument %s of %s is missing", argument_label(kernel, i),
                        declaration(kernel));
        match_values(job, dispatch, &dispatch->arguments[i]);
    }
}

/* As number_expand(), for a scalar or for each lane of a vector. */
static const struct tree_node *expand_properties(const struct job *job,
                                                 const struct tree_node *node)
{
    if (node->kind != TREE_LIST)
        return number_expand(job, node);

    struct tree_node *list = ARENA_NEW(&process_arena, struct tree_node, 1);
    const struct tree_node **link = &list->first;
    *list = *node;
    TREE_FOR_EACH(lane, node) {
        struct tree_node *copy = ARENA_NEW(&process_arena, struct tree_node, 1);

        *copy = *number_expand(job, lane);
        *link = copy;
        link = &copy->next;
    }
    return list;
}

static void append_element(const struct job *job, struct value *value, const struct tree_node *node,
                           struct element_type type, uint64_t room)
{
    uint64_t offset = align_up(value->size, element_size(type));

    if (!range_fits(offset, element_size(type), room))
        JOB_MISTAKE(node, "this is past the parameter's %" PRIu64 " bytes", room);
    element_from_node(expand_properties(job, node), type, value->bytes + offset);
    value->size = offset + element_size(type);
}

/* {TYPE: VALUE}, placed as C would place it. Returns its alignment. */
static size_t append_field(const struct job *job, struct value *value, const struct tree_node *node,
                           uint64_t room)
{
    struct element_type type = {0};

    if (node->kind == TREE_MAP && node->count == 1)
        type = element_type_by_name(node->first->key);
    if (!type.scalar)
        JOB_MISTAKE(node, "expected a type and a value, such as {float: 1.5}");
    append_element(job, value, node->first, type, room);
    return element_size(type);
}

static void read_base64(struct value *value, const struct tree_node *node)
{
    const char *text = node_text(node);

    value->size = base64_decoded_size(text, strlen(text));
    value->bytes = arena_alloc(&process_arena, value->size, 1);
    if (!base64_decode(value->bytes, text, strlen(text)))
        JOB_MISTAKE(node, "this is not base64");
}

/* "{float: 2.5}", or NULL if no type of this kind and size holds the number. */
static const char *spell_as(enum scalar_kind kind, uint64_t size, const char *number)
{
    const struct scalar_type *type = size <= sizeof(uint64_t) ? scalar_type_of(kind, size) : NULL;
    uint64_t bits;

    if (!type || scalar_parse(type, number, &bits))
        return NULL;
    return arena_printf(&process_arena, "{%s: %s}", type->name, number);
}

/* The advice must not lead to a wrong guess: 2.0 is meant as no int, and 2 could be either. */
static const char *typed_spellings(const char *number, uint64_t size)
{
    const char *real = spell_as(SCALAR_FLOAT, size, number);
    const char *whole =
        spell_as(SCALAR_SIGNED, size, number) ?: spell_as(SCALAR_UNSIGNED, size, number);
    bool spelt_as_real = strpbrk(number, strcasestr(number, "0x") ? ".pP" : ".eE");

    if (whole && real && !spelt_as_real)
        return arena_printf(&process_arena, "%s or %s", whole, real);
    return real ?: whole;
}

static noreturn void die_of_unknown_type(const struct tree_node *node,
                                         const struct parameter *parameter)
{
    const char *spellings = typed_spellings(node->text, parameter->size ?: sizeof(uint32_t));
    const char *name = parameter->type_name ?: parameter->name;
    const char *what =
        name ? arena_printf(&process_arena, "'%s'", SHORT_NAME(name)) : "this parameter";

    if (spellings)
        JOB_MISTAKE(node,
                    "the zebin does not say what %s is made of; give a type, the one that the "
                    "kernel uses, as in %s",
                    what, spellings);
    JOB_MISTAKE(node,
                "the zebin does not say what %s is made of; give a type, as in {float4: [1, 2, 3, "
                "4]}, or a struct's fields, as in [{char: 1}, {float: 2}]",
                what);
}

static void read_bytes(const struct job *job, struct value *value, const struct tree_node *node,
                       const struct parameter *parameter)
{
    enum {
        LARGEST_UNSIZED_BYTES = 4 * KIB
    };
    struct element_type type = element_type_of_parameter(parameter->type_name);
    uint64_t room = parameter->size ?: LARGEST_UNSIZED_BYTES;
    size_t alignment = 1;

    value->kind = VALUE_OF_BYTES;
    value->bytes = arena_alloc(&process_arena, room + ELEMENT_MAX_BYTES, 1);
    if (node->kind == TREE_MAP && tree_find(node, "base64")) {
        node_check_keys(node, "a value in bytes", NAMES("base64"));
        read_base64(value, node->first);
    } else if (node->kind == TREE_MAP) {
        append_field(job, value, node, room);
    } else if (type.scalar) {
        append_element(job, value, node, type, room);
    } else if (node->kind == TREE_LIST) {
        TREE_FOR_EACH(field, node) {
            size_t size = append_field(job, value, field, room);
            alignment = MAX(alignment, size);
        }
        value->size = align_up(value->size, alignment);
    } else {
        die_of_unknown_type(node, parameter);
    }
}

static void read_value(const struct job *job, struct value *value, const struct tree_node *node,
                       const struct parameter *parameter)
{
    if (takes_memory(parameter)) {
        const struct tree_node *offset = node_member(node, "offset");

        value->kind = VALUE_OF_BUFFER;
        value->offset = offset ? size_evaluate(job, offset, 0) : 0;
        if (value->buffer)
            buffer_check_parameter(value->buffer, parameter, node);
    } else if (is_kind(parameter, "local")) {
        if (node->kind == TREE_MAP)
            node_check_keys(node, "local memory", NAMES("local"));
        value->kind = VALUE_OF_LOCAL;
        value->size = size_evaluate(job, node_member(node, "local") ?: node, 1);
    } else if (is_kind(parameter, "sampler")) {
        value->kind = VALUE_OF_SAMPLER;
        value->sampler = sampler_read(node);
    } else {
        read_bytes(job, value, node, parameter);
    }
}

static void read_counter(const struct job *job, struct argument *argument, uint64_t repeat)
{
    struct element_type type = element_type_of_parameter(argument->parameter->type_name);

    if (type.lanes != 1)
        JOB_MISTAKE(argument->node, "only a parameter of a scalar type can count");
    argument->counter = counter_read(job, argument->node, repeat, type.scalar, -INFINITY);
}

void arguments_evaluate(const struct job *job, struct dispatch *dispatch)
{
    for (size_t i = 0; i < dispatch->kernel->parameter_count; i++) {
        struct argument *argument = &dispatch->arguments[i];
        const struct tree_node *node = first_value(argument);

        if (is_kind(argument->parameter, "value") && node_member(argument->node, "from")) {
            read_counter(job, argument, dispatch->repeat);
            continue;
        }
        for (size_t turn = 0; turn < argument->value_count; turn++, node = node->next)
            read_value(job, &argument->values[turn], node, argument->parameter);
    }
}

bool argument_varies(const struct argument *argument)
{
    return argument->counter.type || argument->value_count > 1;
}

void argument_describe(const struct argument *argument, uint64_t repetition,
                       struct zebind_job *call)
{
    const struct value *value = &argument->values[repetition % argument->value_count];

    if (argument->counter.type) {
        uint64_t bits;

        scalar_store(argument->counter.type, counter_value(&argument->counter, repetition), &bits);
        zebind_job_arg_bytes(call, &bits, argument->counter.type->size);
        return;
    }
    switch (value->kind) {
    case VALUE_OF_BUFFER:
        zebind_job_arg_buffer(call, value->buffer ? value->buffer->name : NULL, value->offset);
        break;
    case VALUE_OF_BYTES:
        zebind_job_arg_bytes(call, value->bytes, value->size);
        break;
    case VALUE_OF_LOCAL:
        zebind_job_arg_local(call, value->size);
        break;
    case VALUE_OF_SAMPLER:
        zebind_job_arg_described_sampler(call, &value->sampler);
        break;
    }
}
