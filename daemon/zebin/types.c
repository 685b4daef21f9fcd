/* What a parameter's type says of the arguments that it takes. */
#include <string.h>

#include "zebin/arguments.h"
#include "zebin/schema.h"

#define MAX_VECTOR_ELEMENTS 16

static const struct attribute info_attributes[] = {
    ATTRIBUTE("index", NUMBER, struct parameter_info, index, .required = true),
    ATTRIBUTE("name", TEXT, struct parameter_info, name),
    ATTRIBUTE("type_name", TEXT, struct parameter_info, type),
    ATTRIBUTE("address_qualifier", TEXT, struct parameter_info, address_space),
    ATTRIBUTE("access_qualifier", TEXT, struct parameter_info, access),
    ATTRIBUTE("type_qualifiers", TEXT, struct parameter_info, qualifiers),
};
static const struct schema info_schema = SCHEMA("args_info", info_attributes, .descriptive = true);

static const struct scalar_type {
    const char *name;
    enum value_class value_class;
    uint8_t bytes;
} scalar_types[] = {
    {"char", VALUE_SIGNED, 1},     {"uchar", VALUE_UNSIGNED, 1}, {"short", VALUE_SIGNED, 2},
    {"ushort", VALUE_UNSIGNED, 2}, {"int", VALUE_SIGNED, 4},     {"uint", VALUE_UNSIGNED, 4},
    {"long", VALUE_SIGNED, 8},     {"ulong", VALUE_UNSIGNED, 8}, {"half", VALUE_REAL, 2},
    {"float", VALUE_REAL, 4},      {"double", VALUE_REAL, 8},
};

#define KIND(name) (1U << HW_IMAGE_##name)

static const struct image_type {
    const char *name;        /* in .ze_info */
    const char *source_name; /* in OpenCL C */
    uint32_t kinds;
    bool media_block;
    enum refusal refusal;
} image_types[] = {
    {"image_buffer", "image1d_buffer_t", .kinds = KIND(1D_BUFFER)},
    {"image_1d", "image1d_t", .kinds = KIND(1D)},
    {"image_1d_array", "image1d_array_t", .kinds = KIND(1D_ARRAY)},
    {"image_2d", "image2d_t", .kinds = KIND(2D)},
    {"image_2d_array", "image2d_array_t", .kinds = KIND(2D_ARRAY)},
    {"image_3d", "image3d_t", .kinds = KIND(3D)},
    {"image_2d_depth", "image2d_depth_t", .kinds = KIND(2D)},
    {"image_2d_array_depth", "image2d_array_depth_t", .kinds = KIND(2D_ARRAY)},
    {"image_2d_media", NULL, .kinds = KIND(2D)},
    {"image_2d_media_block", NULL, .kinds = KIND(2D), .media_block = true},
    {"image_cube", NULL, .refusal = REFUSAL_CUBE_IMAGES},
    {"image_cube_array", NULL, .refusal = REFUSAL_CUBE_IMAGES},
    {"image_2d_msaa", "image2d_msaa_t", .kinds = KIND(2D_MSAA)},
    {"image_2d_msaa_depth", "image2d_msaa_depth_t", .kinds = KIND(2D_MSAA)},
    {"image_2d_array_msaa", "image2d_array_msaa_t", .kinds = KIND(2D_ARRAY_MSAA)},
    {"image_2d_array_msaa_depth", "image2d_array_msaa_depth_t", .kinds = KIND(2D_ARRAY_MSAA)},
};

static const struct refused_name refused_types[] = {
    {"queue_t", REFUSAL_DEVICE_ENQUEUE},
    {"clk_event_t", REFUSAL_DEVICE_ENQUEUE},
    {"reserve_id_t", REFUSAL_PIPES},
    {NULL, REFUSAL_NONE},
};

static const struct refused_name refused_sampler_types[] = {
    {"vme", REFUSAL_VME},
    {"ve", REFUSAL_MEDIA_SAMPLERS},
    {"vd", REFUSAL_MEDIA_SAMPLERS},
    {NULL, REFUSAL_NONE},
};

const char *const parameter_qualifier_names[] = {
    "constant", "const", "restrict", "volatile", "read_only", "write_only", "read_write",
};

static bool says(const struct tree_node *node, const char *word)
{
    return node && strstr(node->text, word);
}

bool parameter_info_read(struct decoder *decoder, const struct tree_node *node,
                         struct parameter_info *info)
{
    return schema_read(decoder, &info_schema, node, info);
}

static void use_image_type(struct decoder *decoder, struct program_parameter *parameter,
                           const struct image_type *type)
{
    parameter->image_kinds = type->kinds;
    parameter->media_block = type->media_block;
    if (type->refusal)
        decoder_refuse_feature(decoder, type->refusal, type->name);
}

void parameter_set_image_type(struct decoder *decoder, struct program_parameter *parameter,
                              const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(image_types); i++) {
        if (strcmp(image_types[i].name, name) == 0) {
            use_image_type(decoder, parameter, &image_types[i]);
            return;
        }
    }
    decoder_unknown(decoder, "image_type", name);
}

void parameter_check_sampler_type(struct decoder *decoder, const char *name)
{
    bool is_8x8 = strncmp(name, "sample_8x8", strlen("sample_8x8")) == 0;
    enum refusal refusal =
        is_8x8 ? REFUSAL_MEDIA_SAMPLERS : refusal_find(refused_sampler_types, name);

    if (refusal)
        decoder_refuse_feature(decoder, refusal, name);
    else if (strcmp(name, "texture") != 0)
        decoder_unknown(decoder, "sampler_type", name);
}

/* The size guards against a typedef that merely looks like a vector, such as "int8". */
static void classify_value(struct program_parameter *parameter)
{
    size_t stem = strcspn(parameter->type_name, "0123456789");
    char *end;
    unsigned long count = strtoul(parameter->type_name + stem, &end, 10) ?: 1;

    if (strncmp(parameter->type_name, "enum ", strlen("enum ")) == 0 &&
        is_power_of_two(parameter->size) && parameter->size <= sizeof(uint64_t)) {
        parameter->value_class = VALUE_SIGNED;
        parameter->element_bytes = parameter->size;
        parameter->element_count = 1;
    }
    if (*end || count > MAX_VECTOR_ELEMENTS)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++) {
        const struct scalar_type *type = &scalar_types[i];
        uint32_t size = type->bytes * (count == 3 ? 4 : count);

        if (strlen(type->name) != stem || memcmp(type->name, parameter->type_name, stem) != 0 ||
            (parameter->size && parameter->size != size))
            continue;
        parameter->size = size;
        parameter->value_class = type->value_class;
        parameter->element_bytes = type->bytes;
        parameter->element_count = count;
    }
}

/* The type is written "float4;16": its name, and the size of an argument. */
static void read_type(struct decoder *decoder, struct program_parameter *parameter,
                      const char *text)
{
    const char *separator = strrchr(text, ';');
    size_t length = separator ? (size_t)(separator - text) : strlen(text);
    unsigned long size = separator ? strtoul(separator + 1, NULL, 10) : 0;

    parameter->size = size <= INT32_MAX ? size : 0;
    if (length)
        parameter->type_name = decoder_keep(decoder, text, length);
}

static enum parameter_kind classify(struct decoder *decoder, struct program_parameter *parameter,
                                    const struct parameter_info *info)
{
    const char *type = parameter->type_name ?: "";

    for (size_t i = 0; type[0] == 'i' && i < ARRAY_SIZE(image_types); i++) {
        if (image_types[i].source_name && strcmp(image_types[i].source_name, type) == 0) {
            use_image_type(decoder, parameter, &image_types[i]);
            return PARAMETER_IMAGE;
        }
    }
    if (strcmp(type, "sampler_t") == 0)
        return PARAMETER_SAMPLER;
    if (says(info->access, "read") || says(info->access, "write"))
        return PARAMETER_IMAGE;
    if (says(info->address_space, "local"))
        return PARAMETER_LOCAL;
    if (says(info->address_space, "global") || says(info->address_space, "constant"))
        return PARAMETER_BUFFER;
    return PARAMETER_VALUE;
}

static uint8_t read_qualifiers(const struct parameter_info *info)
{
    uint8_t mask = says(info->address_space, parameter_qualifier_names[0]);

    for (size_t i = 1; i < PARAMETER_QUALIFIER_COUNT; i++) {
        const char *name = parameter_qualifier_names[i];

        mask |= (says(info->qualifiers, name) || says(info->access, name)) << i;
    }
    return mask;
}

void parameter_describe(struct decoder *decoder, struct program_parameter *parameter,
                        const struct parameter_info *info)
{
    if (info->name && *info->name->text)
        parameter->name = decoder_keep(decoder, info->name->text, strlen(info->name->text));
    if (info->type)
        read_type(decoder, parameter, info->type->text);

    enum refusal refusal = refusal_find(refused_types, parameter->type_name ?: "");
    if (refusal)
        decoder_refuse_feature(decoder, refusal, parameter->type_name);
    if (says(info->qualifiers, "pipe"))
        decoder_refuse_feature(decoder, REFUSAL_PIPES, "pipe");

    parameter->qualifiers = read_qualifiers(info);
    parameter->kind = classify(decoder, parameter, info);
    if (parameter->kind == PARAMETER_VALUE && parameter->type_name)
        classify_value(parameter);
}
