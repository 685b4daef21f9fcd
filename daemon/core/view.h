/* SPDX-License-Identifier: MIT */
/* A buffer or an image, over a range of memory. */
#pragma once

#include "core/memory.h"
#include "core/storage.h"
#include "launch/launch.h"

struct view {
    unsigned references;
    unsigned pins; /* see list_pin() */
    struct memory *memory;
    uint64_t offset;             /* in the memory */
    struct launch_buffer target; /* what an argument points at */
    struct hw_image image;       /* with no format for a buffer */
    struct expense expense;
};

/* `image` is laid out for the device, or is NULL. The range must lie within the memory. */
struct view *view_new(struct memory *memory, uint64_t offset, uint64_t size,
                      const struct hw_image *image);

static inline struct view *view_hold(struct view *view)
{
    view->references++;
    return view;
}

/* Takes NULL too. */
void view_release(struct view *view);

static inline struct view *view_of_target(const struct launch_buffer *target)
{
    return CONTAINER_OF(target, struct view, target);
}

/* On a software device, marks a new buffer as unwritten, for checking to see. */
void view_poison(const struct view *view);

/* Where the client's bytes are read and written. */
struct storage view_storage(const struct view *view);
