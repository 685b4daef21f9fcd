/* SPDX-License-Identifier: MIT */
/* Copies and fills, as dispatches of the daemon's own kernels. */
#pragma once

#include "core/list.h"

#define FILL_MAX_PATTERN_BYTES 128

/* Where a box of bytes begins, and how far apart its rows and slices are. */
struct place {
    struct view *view; /* that the list is to hold; may be NULL */
    uint64_t address;
    uint64_t row_pitch, slice_pitch;
};

struct box {
    uint64_t width; /* in bytes */
    uint64_t rows, slices;
};

/* These complete a place that has its view, or fail if the box is not within that. An InvalidJob's
 * field is within the Place. A buffer's pitches of 0 mean that there are no gaps. An image's origin
 * is a pixel, a row, and a slice or a layer. */
bool place_in_buffer(struct place *place, uint64_t offset, struct box box, struct error *error);
bool place_in_image(struct place *place, uint64_t level, const uint64_t origin[3], struct box box,
                    struct error *error);

/* The kernels are loaded when they are first needed, or here. */
bool builtin_load(struct context *context, struct error *error);
void builtin_unload(struct context *context);

/* If the boxes overlap, the result is unspecified. */
bool list_set_copy(struct list *list, size_t index, const struct place *to,
                   const struct place *from, struct box box, struct error *error);

/* Each row starts with the pattern. An InvalidJob's field is "pattern". */
bool list_set_fill(struct list *list, size_t index, const struct place *to, struct box box,
                   const uint8_t *pattern, size_t pattern_bytes, struct error *error);
