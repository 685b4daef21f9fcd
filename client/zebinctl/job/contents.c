#include "zebinctl/job/contents.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "zebinctl/data/raw.h"

struct range {
    long double start, step;
    uint64_t count;
};

/* Taking these as raw bytes would give nonsense with no error. */
static void check_extension(const struct contents *contents)
{
    const struct foreign_format *format = raw_foreign_format(contents->path);

    if (has_extension(contents->path, ".npy") || has_extension(contents->path, ".png") ||
        (format && format->as_input == FOREIGN_REFUSED))
        JOB_MISTAKE(contents->node,
                    "%s is neither a NumPy array nor a PNG; convert it, or name it .bin to use "
                    "its bytes as they are",
                    contents->path);
    if (format && format->as_input == FOREIGN_DOUBTED)
        warning("%s%s is named as %s, but is read as raw bytes; convert it to .npy or .png, or "
                "name it .bin",
                node_location(contents->node), contents->path, format->name);
}

static void open_file(struct contents *contents, uint64_t max_bytes)
{
    const char *problem = NULL;
    /* A file can shrink eightfold when it is converted, and has a header. */
    uint64_t max_file_bytes = sizeof(double) * max_bytes + MIB;

    contents->path = node_path(contents->node);
    if (!region_open(&contents->file, contents->path, max_file_bytes)) {
        if (errno == EFBIG)
            die_at(contents->node, EXIT_LIMIT_EXCEEDED,
                   "%s is too large: a buffer has at most %s, and a pipe %s", contents->path,
                   format_bytes(max_bytes), format_bytes(PIPE_MAX_BYTES));
        die_at(contents->node, EXIT_SYSTEM, "cannot read %s: %s", contents->path, strerror(errno));
    }
    contents->file_bytes = region_map(&contents->file, false);

    if (npy_recognize(contents->file_bytes, contents->file.size)) {
        contents->kind = CONTENTS_NPY;
        problem = npy_parse(&contents->npy, contents->file_bytes, contents->file.size);
    } else if (picture_recognize(contents->file_bytes, contents->file.size)) {
        contents->kind = CONTENTS_PNG;
        problem = picture_describe(&contents->picture, contents->file_bytes, contents->file.size);
    } else {
        contents->kind = CONTENTS_RAW;
        check_extension(contents);
    }
    if (problem)
        JOB_MISTAKE(contents->node, "%s: %s", contents->path, problem);
}

void contents_open(struct contents *contents, const struct tree_node *node, uint64_t max_bytes)
{
    const char *key = node->kind == TREE_LIST ? "values" : "file";
    long double number;

    if (node->kind == TREE_MAP) {
        node = node_one_of(node, NAMES(CONTENTS_KEYS));
        key = node ? node->key : "";
    } else if (number_parse(node->text, &number)) {
        key = "fill";
    }
    *contents = (struct contents){.node = node};
    if (strcmp(key, "values") == 0)
        contents->kind = CONTENTS_VALUES;
    else if (strcmp(key, "fill") == 0)
        contents->kind = CONTENTS_FILL;
    else if (strcmp(key, "range") == 0)
        contents->kind = CONTENTS_RANGE;
    else if (node)
        open_file(contents, max_bytes);
}

/* A kernel that takes bytes may well be meant to read text. */
static void warn_of_text(const struct contents *contents, struct element_type type)
{
    enum raw_look look = raw_look(contents->file_bytes, contents->file.size);
    bool named_raw = has_extension(contents->path, ".bin") || has_extension(contents->path, ".raw");
    bool wide = type.scalar->size > 1;

    if ((look == RAW_LOOKS_LIKE_NUMBERS && (wide || !named_raw)) ||
        (wide &&
         ((look == RAW_LOOKS_LIKE_WORDS && !named_raw) || has_extension(contents->path, ".txt"))))
        warning("%s%s looks like text, but its bytes are read as raw %s; save the numbers as .npy, "
                "or list them under 'values'",
                node_location(contents->node), contents->path, element_type_name(type));
}

static void warn_of_lost_bits(const struct contents *contents, struct element_type type)
{
    if (contents->picture.sixteen_bits && type.scalar->size == 1)
        warning("%s%s has 16 bits in each sample, and %s keeps only 8; ushort or float keeps all",
                node_location(contents->node), contents->path, element_type_name(type));
}

void contents_warn(const struct contents *contents, struct element_type type)
{
    if (contents->kind == CONTENTS_RAW)
        warn_of_text(contents, type);
    else if (contents->kind == CONTENTS_PNG)
        warn_of_lost_bits(contents, type);
}

/* STOP, [START, STOP] or [START, STOP, STEP], as in Python. */
static struct range read_range(const struct tree_node *node)
{
    long double start = 0, stop, step = 1;

    if (node->kind == TREE_SCALAR) {
        stop = node_number(node);
    } else if (node->kind == TREE_LIST && (node->count == 2 || node->count == 3)) {
        start = node_number(node->first);
        stop = node_number(node->first->next);
        step = node->count == 3 ? node_number(node->first->next->next) : 1;
    } else {
        JOB_MISTAKE(node, "a range is STOP, [START, STOP] or [START, STOP, STEP]");
    }
    /* The margin keeps a decimal step's rounding from letting STOP itself in. */
    long double count = ceill((stop - start) / step * (1 - 0x1p-56L));
    if (step == 0 || count < 1)
        JOB_MISTAKE(node, "the range is empty");
    return (struct range){start, step, (uint64_t)fminl(count, INT64_MAX)};
}

static struct shape shape_of_values(const struct tree_node *node)
{
    struct shape shape = {0};

    if (node->kind != TREE_LIST)
        JOB_MISTAKE(node, "'values' is a list, such as [1, 2, 3]");
    for (; node && node->kind == TREE_LIST; node = node->first) {
        if (shape.rank == SHAPE_MAX_RANK)
            JOB_MISTAKE(node, "values have at most %d dimensions", SHAPE_MAX_RANK);
        shape.extents[shape.rank++] = node->count;
    }
    return shape;
}

struct shape contents_shape(const struct contents *contents, struct element_type type)
{
    struct shape shape = {0};

    switch (contents->kind) {
    case CONTENTS_NONE:
    case CONTENTS_FILL:
        return shape;
    case CONTENTS_PNG:
        if (!picture_can_hold(type))
            JOB_MISTAKE(contents->node,
                        "a PNG gives uchar, ushort or floats in up to 4 lanes, not %s",
                        element_type_name(type));
        return contents->picture.shape;
    case CONTENTS_RAW:
        if (contents->file.size % element_size(type))
            JOB_MISTAKE(contents->node, "%s has %" PRIu64 " bytes, which is no whole number of %s",
                        contents->path, contents->file.size, element_type_name(type));
        return shape_of_count(contents->file.size / element_size(type));
    case CONTENTS_VALUES:
        shape = shape_of_values(contents->node);
        break;
    case CONTENTS_RANGE:
        shape = shape_of_count(read_range(contents->node).count);
        break;
    case CONTENTS_NPY:
        shape = contents->npy.shape;
        break;
    }
    uint64_t row = shape_along(&shape, 0);
    if (!shape_gather_lanes(&shape, type.lanes))
        JOB_MISTAKE(contents->node, "%" PRIu64 " values in a row make no whole number of %s", row,
                    element_type_name(type));
    return shape;
}

static void scalar_from_node(const struct tree_node *node, const struct scalar_type *scalar,
                             uint8_t *bytes)
{
    bool truth;

    if (node->kind != TREE_SCALAR)
        JOB_MISTAKE(node, "expected a number, of type %s", scalar->name);
    const char *problem = scalar_parse(scalar, node->text, bytes);
    if (problem && tree_to_bool(node, &truth))
        scalar_store(scalar, truth, bytes);
    else if (problem)
        JOB_MISTAKE(node, "'%.60s' %s", node->text, problem);
}

void element_from_node(const struct tree_node *node, struct element_type type, uint8_t *bytes)
{
    const struct tree_node *lane = node->kind == TREE_LIST ? node->first : node;

    if (node->kind == TREE_LIST && node->count != type.lanes)
        JOB_MISTAKE(node, "%s takes %u value%s, not %zu", element_type_name(type), type.lanes,
                    type.lanes == 1 ? "" : "s", node->count);
    memset(bytes, 0, element_size(type));
    for (unsigned i = 0; i < type.lanes; i++) {
        scalar_from_node(lane, type.scalar, bytes + i * type.scalar->size);
        lane = node->kind == TREE_LIST ? lane->next : node;
    }
}

static void store_values(const struct tree_node *node, const uint64_t *extents, unsigned rank,
                         struct element_type type, uint8_t *bytes, uint64_t *index)
{
    if (rank == 0) {
        scalar_from_node(node, type.scalar, bytes + element_scalar_offset(type, (*index)++));
        return;
    }
    if (node->kind != TREE_LIST || node->count != *extents)
        JOB_MISTAKE(node, "expected a row of %" PRIu64 " values, like the first", *extents);
    TREE_FOR_EACH(child, node)
        store_values(child, extents + 1, rank - 1, type, bytes, index);
}

static void store_fill(const struct tree_node *node, struct element_type type, uint8_t *bytes,
                       uint64_t size)
{
    element_from_node(node, type, bytes);
    for (uint64_t done = element_size(type); done < size; done *= 2)
        memcpy(bytes + done, bytes, MIN(done, size - done));
}

static void store_converted(const struct contents *contents, struct element_type type,
                            uint8_t *bytes, uint64_t count)
{
    bool is_range = contents->kind == CONTENTS_RANGE;
    struct range range = is_range ? read_range(contents->node) : (struct range){0};

    for (uint64_t i = 0; i < count * type.lanes; i++) {
        long double value = is_range ? range.start + range.step * i
                                     : npy_load(&contents->npy, contents->file_bytes, i);

        if (!scalar_store(type.scalar, value, bytes + element_scalar_offset(type, i)))
            JOB_MISTAKE(contents->node, "value %" PRIu64 " is %.19Lg, which does not fit %s", i,
                        value, type.scalar->name);
    }
}

static void generate(const struct contents *contents, struct element_type type, uint8_t *bytes,
                     uint64_t count)
{
    if (contents->kind == CONTENTS_VALUES) {
        struct shape shape = shape_of_values(contents->node);

        store_values(contents->node, shape.extents, shape.rank, type, bytes, &(uint64_t){0});
    } else if (contents->kind == CONTENTS_FILL) {
        store_fill(contents->node, type, bytes, count * element_size(type));
    } else if (contents->kind == CONTENTS_PNG) {
        const char *problem =
            picture_decode(contents->file_bytes, contents->file.size, type, bytes);

        if (problem)
            JOB_MISTAKE(contents->node, "%s: %s", contents->path, problem);
    } else {
        store_converted(contents, type, bytes, count);
    }
}

static struct region produce(struct contents *contents, struct element_type type, uint64_t count)
{
    uint64_t size = count * element_size(type);
    bool as_it_is = contents->kind == CONTENTS_RAW ||
                    (contents->kind == CONTENTS_NPY && npy_is_native(&contents->npy) &&
                     contents->npy.scalar == type.scalar && type.lanes != 3);
    struct region region;

    if (as_it_is) {
        region = (struct region){take_fd(&contents->file.fd), contents->npy.data_offset, size};
    } else {
        region = region_new(size);
        uint8_t *bytes = region_map(&region, true);
        generate(contents, type, bytes, count);
        region_unmap(&region, bytes);
    }
    if (contents->path) {
        region_unmap(&contents->file, (void *)contents->file_bytes);
        region_close(&contents->file);
    }
    return region;
}

const struct region *contents_produce(struct contents *contents, struct element_type type,
                                      uint64_t count)
{
    if (!contents->is_produced)
        contents->produced = produce(contents, type, count);
    contents->is_produced = true;
    return &contents->produced;
}

void contents_drop(struct contents *contents)
{
    if (!contents->is_kept)
        region_close(&contents->produced);
}
