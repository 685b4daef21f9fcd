/* What a buffer starts with, or is expected to end with. */
#pragma once

#include "zebinctl/data/file.h"
#include "zebinctl/data/npy.h"
#include "zebinctl/data/picture.h"
#include "zebinctl/job/document.h"

#define CONTENTS_KEYS "values", "fill", "range", "file"

struct contents {
    enum {
        CONTENTS_NONE,
        CONTENTS_VALUES,
        CONTENTS_FILL,
        CONTENTS_RANGE,
        CONTENTS_RAW,
        CONTENTS_NPY,
        CONTENTS_PNG,
    } kind;
    const struct tree_node *node;
    const char *path;
    struct region file;
    const uint8_t *file_bytes;
    struct npy npy;
    struct picture picture;

    bool is_kept; /* its bytes will be wanted again, for another device */
    bool is_produced;
    struct region produced;
};

/* From a map with one of CONTENTS_KEYS, a list of values, a number to fill with, or a path. A pipe
 * is read up to `max_bytes`. */
void contents_open(struct contents *contents, const struct tree_node *node, uint64_t max_bytes);

/* Warns if reading a file as this type is unlikely to give what its author meant. */
void contents_warn(const struct contents *contents, struct element_type type);

/* In elements of `type`. The rank is 0 if the contents suit any shape. */
struct shape contents_shape(const struct contents *contents, struct element_type type);

/* The bytes of `count` elements. Where the file has them as they are, it is not read at all. They
 * last until contents_drop(). */
const struct region *contents_produce(struct contents *contents, struct element_type type,
                                      uint64_t count);
void contents_drop(struct contents *contents);

/* Reads one element: a number for all its lanes, or a list with one for each. */
void element_from_node(const struct tree_node *node, struct element_type type, uint8_t *bytes);
