#include "zebinctl/job/buffer.h"

#include <inttypes.h>
#include <string.h>

#include "zebinctl/data/raw.h"
#include "zebinctl/job/image.h"
#include "zebinctl/process_arena.h"

struct buffer *buffer_find(const struct job *job, const char *name)
{
    for (size_t i = 0; i < job->buffer_count; i++)
        if (strcmp(job->buffers[i].name, name) == 0)
            return &job->buffers[i];
    return NULL;
}

struct buffer *buffer_named(const struct job *job, const struct tree_node *where, const char *name)
{
    struct buffer *buffer = buffer_find(job, name);
    struct near_name search = {.given = name};

    if (buffer)
        return buffer;
    for (size_t i = 0; i < job->buffer_count; i++)
        near_name_offer(&search, job->buffers[i].name);
    JOB_MISTAKE(where, "no buffer is named '%s'%s", name, did_you_mean(&search, "'%s'", ""));
}

struct buffer *buffer_define(struct job *job, const char *name, const struct tree_node *node)
{
    const struct tree_node *part;

    if (job->buffer_count == JOB_MAX_BUFFERS)
        die_at(node, EXIT_LIMIT_EXCEEDED, "a job has at most %d buffers", JOB_MAX_BUFFERS);
    if (node->kind != TREE_LIST)
        node_check_keys(node, "a buffer",
                        NAMES("type", "count", "shape", "width", "height", "depth", "like",
                              CONTENTS_KEYS, "image", "level", "save", "print", "expect",
                              "tolerance"));
    if ((part = node_member(node, "image")) && part->kind != TREE_SCALAR)
        node_check_keys(part, "'image'", NAMES("kind", "order", "channel", "levels"));
    if ((part = node_member(node, "expect")) && part->kind == TREE_MAP)
        node_check_keys(part, "'expect'", NAMES(CONTENTS_KEYS));
    if ((part = node_member(node, "tolerance")) && part->kind != TREE_SCALAR)
        node_check_keys(part, "'tolerance'", NAMES("absolute", "relative", "ulp"));

    struct buffer *buffer = &job->buffers[job->buffer_count++];
    *buffer = (struct buffer){.name = name, .node = node};
    return buffer;
}

/* "uint8" is eight uints to OpenCL and one byte to NumPy, so the kernel has to settle it. */
static struct element_type named_type(const struct tree_node *node, struct element_type wanted)
{
    struct element_type type = element_type_by_name(node_text(node));
    const struct scalar_type *numpy = scalar_type_by_numpy_name(node->text);

    if (!type.scalar)
        JOB_MISTAKE(node, "'%s' is not a type such as float, uchar4 or uint64%s", node->text,
                    did_you_mean(&(struct near_name){.best = element_type_near_name(node->text)},
                                 "'%s'", ""));
    if (!numpy || numpy == type.scalar || (wanted.scalar == type.scalar && wanted.lanes > 1))
        return type;
    if (wanted.scalar != numpy)
        JOB_MISTAKE(node, "'%s' is one %s in NumPy and %u of %s in OpenCL; write '%s' or '%s'",
                    node->text, numpy->name, type.lanes, type.scalar->name, numpy->name,
                    type.scalar->name);
    return (struct element_type){numpy, 1};
}

static struct element_type type_for_npy(const struct buffer *buffer, struct element_type wanted)
{
    const struct npy *npy = &buffer->contents.npy;
    uint64_t row = shape_along(&npy->shape, 0);
    bool has_pixels =
        buffer_is_passed_as_image(buffer) && npy->shape.rank > 2 && (row == 2 || row == 4);

    if (!wanted.scalar)
        return (struct element_type){npy->scalar, has_pixels ? row : 1};
    if (wanted.scalar->size != npy->scalar->size ||
        (wanted.scalar->kind == SCALAR_FLOAT) != (npy->scalar->kind == SCALAR_FLOAT))
        JOB_MISTAKE(buffer->contents.node,
                    "%s holds %s, but the kernel takes %s; add 'type: %s' to convert it",
                    buffer->contents.path, npy->scalar->numpy_name, element_type_name(wanted),
                    element_type_name(wanted));
    return (struct element_type){npy->scalar, wanted.lanes};
}

static struct element_type type_for_picture(const struct buffer *buffer, struct element_type wanted)
{
    const struct picture *picture = &buffer->contents.picture;

    if (!wanted.scalar)
        return (struct element_type){scalar_type_of(SCALAR_UNSIGNED, 1 + picture->sixteen_bits), 4};
    if (wanted.lanes == 1 && !picture->grey)
        JOB_MISTAKE(buffer->contents.node,
                    "%s has several channels, but the kernel takes %s; add 'type: uchar4' for "
                    "RGBA or 'type: uchar' for grey",
                    buffer->contents.path, element_type_name(wanted));
    if (wanted.lanes == 2 && picture->colour)
        warning("%s%s is in colour, but %s holds grey and alpha; add 'type: %s' if that is meant",
                node_location(buffer->contents.node), buffer->contents.path,
                element_type_name(wanted), element_type_name(wanted));
    return wanted;
}

static struct element_type choose_type(const struct buffer *buffer, const struct buffer *model)
{
    const struct tree_node *given = node_member(buffer->node, "type");
    struct element_type wanted =
        element_type_of_parameter(buffer->parameter ? buffer->parameter->type_name : NULL);

    if (given)
        return named_type(given, wanted);
    if (buffer->contents.kind == CONTENTS_NPY)
        return type_for_npy(buffer, wanted);
    if (buffer->contents.kind == CONTENTS_PNG)
        return type_for_picture(buffer, wanted);
    if (model && (!wanted.scalar || wanted.scalar == model->type.scalar) && wanted.lanes <= 1)
        return model->type;
    if (wanted.scalar)
        return wanted;
    if (buffer->contents.kind == CONTENTS_RAW && !buffer_is_passed_as_image(buffer))
        return element_type_by_name("uchar");
    JOB_MISTAKE(buffer->node, "buffer '%s' needs a 'type', since no kernel's parameter gives one",
                buffer->name);
}

static struct shape given_shape(const struct tree_node *node)
{
    const struct tree_node *given = node_one_of(node, NAMES("count", "shape", "width", "like"));
    const char *const axes[] = {"depth", "height", "width"};
    struct shape shape = {0};

    for (size_t i = 0; i < ARRAY_SIZE(axes); i++) {
        const struct tree_node *extent = node_member(node, axes[i]);

        if (extent)
            shape.extents[shape.rank++] = node_size(extent, 1);
        else if (shape.rank)
            JOB_MISTAKE(node, "'%s' needs a '%s'", axes[i - 1], axes[i]);
    }
    if (!given || shape.rank || strcmp(given->key, "like") == 0)
        return shape;
    if (given->kind != TREE_LIST || strcmp(given->key, "count") == 0)
        return shape_of_count(node_size(given, 1));
    if (given->count < 1 || given->count > SHAPE_MAX_RANK)
        JOB_MISTAKE(given, "a shape has 1 to %d dimensions", SHAPE_MAX_RANK);
    TREE_FOR_EACH(extent, given)
        shape.extents[shape.rank++] = node_size(extent, 1);
    return shape;
}

/* Returns the count that the contents give, which must be one of these two. */
static uint64_t check_count(const struct buffer *buffer, const struct contents *contents,
                            uint64_t least, uint64_t most)
{
    const struct shape shape = contents_shape(contents, buffer->type);
    const uint64_t count = shape.rank ? shape_count(&shape) : most;

    if (count != least && count != most)
        JOB_MISTAKE(
            contents->node, "this gives %" PRIu64 " of %s, but buffer '%s' has %" PRIu64 "%s",
            count, element_type_name(buffer->type), buffer->name, most,
            least == most ? ""
                          : arena_printf(&process_arena, ", and its first level %" PRIu64, least));
    return count;
}

static void check_counts(struct buffer *buffer)
{
    const uint64_t results = shape_count(&buffer->result_shape);

    buffer->contents_count = check_count(buffer, &buffer->contents, shape_count(&buffer->shape),
                                         buffer->size / element_size(buffer->type));
    check_count(buffer, &buffer->expected, results, results);
}

static void choose_shape(const struct job *job, struct buffer *buffer, const struct buffer *model)
{
    buffer->shape = given_shape(buffer->node);
    if (model) {
        buffer->shape = model->shape;
    } else if (!buffer->shape.rank) {
        buffer->shape = contents_shape(&buffer->contents, buffer->type);
        if (!buffer->shape.rank)
            buffer->shape = contents_shape(&buffer->expected, buffer->type);
    }
    if (!buffer->shape.rank)
        JOB_MISTAKE(buffer->node, "buffer '%s' needs a size: give 'count', 'shape' or 'like'",
                    buffer->name);

    uint64_t count = shape_count(&buffer->shape);
    if (count == 0)
        JOB_MISTAKE(buffer->node, "buffer '%s' is empty", buffer->name);
    if (count > job->max_buffer_bytes / element_size(buffer->type))
        die_at(buffer->node, EXIT_LIMIT_EXCEEDED, "buffer '%s' is larger than the limit of %s",
               buffer->name, format_bytes(job->max_buffer_bytes));
    buffer->size = count * element_size(buffer->type);
    buffer->result_shape = buffer->shape;
}

static long double tolerance_part(const struct tree_node *node)
{
    long double value = node ? node_number(node) : 0;

    if (value < 0)
        JOB_MISTAKE(node, "a tolerance cannot be negative");
    return value;
}

static void read_tolerance(const struct job *job, struct buffer *buffer)
{
    const struct tree_node *node = node_member(buffer->node, "tolerance");
    const struct tree_node *ulps = node_member(node, "ulp");

    if (!node)
        return;
    if (!buffer->expected.kind && !job->compares)
        JOB_MISTAKE(node, "'tolerance' needs an 'expect', or several devices");
    buffer->tolerance = (struct tolerance){
        .absolute = tolerance_part(node->kind == TREE_MAP ? node_member(node, "absolute") : node),
        .relative = tolerance_part(node_member(node, "relative")),
        .ulps = ulps ? node_size(ulps, 0) : 0,
    };
}

static void warn_of_raw_output(const struct buffer *buffer, const struct tree_node *save)
{
    const struct foreign_format *format = raw_foreign_format(buffer->save_path);

    /* A kernel may write text into a buffer of bytes. */
    if (format && !(has_extension(buffer->save_path, ".txt") && buffer->type.scalar->size == 1))
        warning("%s%s will hold raw bytes, not %s; save as .npy or .png, or print the buffer",
                node_location(save), buffer->save_path, format->name);
}

static void choose_outputs(const struct job *job, struct buffer *buffer)
{
    const struct tree_node *save = node_member(buffer->node, "save");
    const struct tree_node *print = node_member(buffer->node, "print");

    read_tolerance(job, buffer);
    buffer->save_path = save ? node_path(save) : NULL;
    buffer->print =
        print ? node_bool(print) : !buffer->contents.kind && !save && !buffer->expected.kind;
    if (save)
        warn_of_raw_output(buffer, save);
    if (!save || !has_extension(buffer->save_path, ".png"))
        return;
    if (buffer->image.levels > 1 && !node_member(buffer->node, "level"))
        JOB_MISTAKE(save, "a PNG holds one level: say which with 'level'");
    if (buffer->result_shape.rank != 2 || !picture_can_hold(buffer->type))
        JOB_MISTAKE(save,
                    "a PNG needs a width, a height, and uchar, ushort or floats in up to 4 lanes");
}

void buffer_resolve(const struct job *job, struct buffer *buffer)
{
    const struct tree_node *like = node_member(buffer->node, "like");
    const struct tree_node *expect = node_member(buffer->node, "expect");
    struct buffer *model = like ? buffer_named(job, like, node_text(like)) : NULL;

    if (buffer->state == BUFFER_RESOLVED)
        return;
    if (buffer->state == BUFFER_RESOLVING)
        JOB_MISTAKE(like, "buffer '%s' ends up being like itself", buffer->name);
    buffer->state = BUFFER_RESOLVING;
    if (model)
        buffer_resolve(job, model);

    contents_open(&buffer->contents, buffer->node, job->max_buffer_bytes);
    if (expect)
        contents_open(&buffer->expected, expect, job->max_buffer_bytes);
    if (expect && !buffer->expected.kind)
        JOB_MISTAKE(expect, "'expect' says nothing");
    buffer->contents.is_kept = buffer->expected.is_kept = job->compares;
    buffer->type = choose_type(buffer, model);
    contents_warn(&buffer->contents, buffer->type);
    contents_warn(&buffer->expected, buffer->type);
    choose_shape(job, buffer, model);
    image_choose(buffer, model);
    check_counts(buffer);
    choose_outputs(job, buffer);
    buffer->state = BUFFER_RESOLVED;
}

void buffer_check_parameter(const struct buffer *buffer, const struct parameter *parameter,
                            const struct tree_node *where)
{
    const struct scalar_type *has = buffer->type.scalar;
    const struct scalar_type *wanted = element_type_of_parameter(parameter->type_name).scalar;
    /* Bytes stand for anything. */
    bool comparable = wanted && wanted->size > 1 && has->size > 1;

    if (comparable && (has->size != wanted->size ||
                       (has->kind == SCALAR_FLOAT) != (wanted->kind == SCALAR_FLOAT)))
        warning("%sbuffer '%s' holds %s, but the kernel takes %s", node_location(where),
                buffer->name, element_type_name(buffer->type), parameter->type_name);
}
