/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/image.h"

#include <inttypes.h>
#include <math.h>

static const char *const kinds[] = {
    "image1d", "image1d_array", "image1d_buffer",     "image2d", "image2d_array",
    "image3d", "image2d_msaa",  "image2d_array_msaa", NULL,
};

/* "image2d_t" and "image2d_media_block_t" are both of the kind "image2d". */
static const char *kind_of_parameter(const struct parameter *parameter)
{
    const char *found = NULL;

    for (const char *const *kind = kinds; *kind && parameter->type_name; kind++)
        if (strncmp(parameter->type_name, *kind, strlen(*kind)) == 0)
            found = *kind;
    return found;
}

static const char *choose_kind(const struct buffer *buffer, const struct tree_node *image)
{
    static const char *const by_rank[] = {"image1d", "image2d", "image3d"};
    const struct tree_node *given =
        image && image->kind == TREE_SCALAR ? image : node_member(image, "kind");
    const char *kind =
        buffer_is_passed_as_image(buffer) ? kind_of_parameter(buffer->parameter) : NULL;

    if (given)
        return node_choice(given, kinds);
    return kind ?: by_rank[CLAMP(buffer->shape.rank, 1, ARRAY_SIZE(by_rank)) - 1];
}

static void choose_format(struct buffer *buffer, const struct tree_node *image,
                          const struct buffer *model)
{
    static const char *const orders[] = {[1] = "r", [2] = "rg", [4] = "rgba"};
    const struct tree_node *order = node_member(image, "order");
    const struct tree_node *channel = node_member(image, "channel");

    if (model && model->image.kind && !node_member(buffer->node, "type")) {
        buffer->image.order = model->image.order;
        buffer->image.channel = model->image.channel;
    } else {
        buffer->image.order =
            buffer->type.lanes < ARRAY_SIZE(orders) ? orders[buffer->type.lanes] : NULL;
        buffer->image.channel = buffer->type.scalar->image_channel;
    }
    buffer->image.order = order ? node_text(order) : buffer->image.order;
    buffer->image.channel = channel ? node_text(channel) : buffer->image.channel;
    if (!buffer->image.order || !buffer->image.channel)
        JOB_MISTAKE(buffer->node, "no image has pixels of %s", element_type_name(buffer->type));
}

static void take_extents(struct buffer *buffer)
{
    struct zebind_image *image = &buffer->image;
    /* Fastest first. A kind has those whose text is in its name. */
    const struct {
        const char *text;
        uint64_t *extent;
    } axes[] = {
        {"image", &image->width}, {"2d", &image->height},    {"3d", &image->height},
        {"3d", &image->depth},    {"msaa", &image->samples}, {"array", &image->layers},
    };
    unsigned rank = 0;

    for (size_t i = 0; i < ARRAY_SIZE(axes); i++)
        if (strstr(image->kind, axes[i].text))
            *axes[i].extent = shape_along(&buffer->shape, rank++);
    if (buffer->shape.rank != rank)
        JOB_MISTAKE(buffer->node, "an %s has %u dimension%s, but buffer '%s' has %u", image->kind,
                    rank, rank == 1 ? "" : "s", buffer->name, buffer->shape.rank);
}

static struct shape shape_of_level(const struct buffer *buffer, unsigned level)
{
    struct shape shape = buffer->shape;

    for (unsigned i = buffer->image.layers ? 1 : 0; i < shape.rank; i++)
        shape.extents[i] = MAX(shape.extents[i] >> level, 1);
    return shape;
}

/* Of the elements before a level. */
static uint64_t count_before(const struct buffer *buffer, unsigned level)
{
    uint64_t count = 0;

    while (level--) {
        const struct shape shape = shape_of_level(buffer, level);

        count += shape_count(&shape);
    }
    return count;
}

static void take_levels(struct buffer *buffer, const struct tree_node *node)
{
    struct zebind_image *image = &buffer->image;
    const unsigned most = log2_ceil((image->width | image->height | image->depth) + 1);

    image->levels = strcmp(node_text(node), "all") == 0 ? most : node_size(node, 1);
    if (image->levels > most)
        JOB_MISTAKE(node, "an image of this size has at most %u level%s", most,
                    most == 1 ? "" : "s");

    const uint64_t count = count_before(buffer, image->levels);
    buffer->size = count * element_size(buffer->type);
    if (image->levels > 1)
        buffer->result_shape = shape_of_count(count);
}

static void choose_result_level(struct buffer *buffer, const struct tree_node *node)
{
    const uint64_t level = node_size(node, 0);

    if (!buffer->image.levels)
        JOB_MISTAKE(node, "'level' is for an image that has 'levels'");
    if (level >= buffer->image.levels)
        JOB_MISTAKE(node, "the levels of buffer '%s' are 0 to %" PRIu64, buffer->name,
                    buffer->image.levels - 1);
    buffer->result_shape = shape_of_level(buffer, level);
    buffer->result_offset = count_before(buffer, level) * element_size(buffer->type);
}

void image_choose(struct buffer *buffer, const struct buffer *model)
{
    const struct tree_node *image = node_member(buffer->node, "image");
    const struct tree_node *levels = node_member(image, "levels");
    const struct tree_node *level = node_member(buffer->node, "level");

    if (image || buffer_is_passed_as_image(buffer)) {
        buffer->image.kind = choose_kind(buffer, image);
        choose_format(buffer, image, model);
        take_extents(buffer);
    }
    if (levels)
        take_levels(buffer, levels);
    if (level)
        choose_result_level(buffer, level);
}

static bool is_linear(const struct tree_node *filter)
{
    return filter && strcmp(node_choice(filter, NAMES("nearest", "linear")), "linear") == 0;
}

static enum zebind_addressing read_addressing(const struct tree_node *node)
{
    static const char *const names[] = {
        [ZEBIND_ADDRESSING_NONE] = "none",
        [ZEBIND_ADDRESSING_CLAMP_TO_EDGE] = "clamp_to_edge",
        [ZEBIND_ADDRESSING_CLAMP] = "clamp",
        [ZEBIND_ADDRESSING_REPEAT] = "repeat",
        [ZEBIND_ADDRESSING_MIRRORED_REPEAT] = "mirrored_repeat",
        NULL,
    };
    const char *name = node_choice(node, names);
    enum zebind_addressing addressing = 0;

    while (strcmp(names[addressing], name) != 0)
        addressing++;
    return addressing;
}

struct zebind_sampler sampler_read(const struct tree_node *node)
{
    node_check_keys(
        node, "a sampler",
        NAMES("filter", "addressing", "normalized", "level_filter", "min_lod", "max_lod"));
    const struct tree_node *addressing = node_member(node, "addressing");
    const struct tree_node *normalized = node_member(node, "normalized");
    const struct tree_node *min_lod = node_member(node, "min_lod");
    const struct tree_node *max_lod = node_member(node, "max_lod");

    return (struct zebind_sampler){
        .addressing = addressing ? read_addressing(addressing) : ZEBIND_ADDRESSING_CLAMP_TO_EDGE,
        .normalized = normalized && node_bool(normalized),
        .linear = is_linear(node_member(node, "filter")),
        .blends_levels = is_linear(node_member(node, "level_filter")),
        .limits_lod = min_lod || max_lod,
        .min_lod = min_lod ? (float)node_number(min_lod) : 0,
        .max_lod = max_lod ? (float)node_number(max_lod) : INFINITY,
    };
}
