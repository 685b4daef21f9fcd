/* SPDX-License-Identifier: MIT */
/* Copies and fills that the processor makes, where a GPU cannot or need not. */
#pragma once

#include "opencl/heap.h"

#define MAX_PATTERN_BYTES LARGEST_TYPE_BYTES

/* Where a box of bytes begins, and how far apart its rows and slices are.
 *
 * Only the daemon knows where the pixels of a mipmapped image lie. A place in one counts bytes as
 * if its level were alone and tightly packed, and the daemon is told the pixel that this comes to.
 */
struct place {
    struct span span;
    uint64_t row_pitch, slice_pitch;
    uint32_t level, pixel_bytes; /* 0 but in such an image */
};

struct box {
    uint64_t width; /* in bytes */
    uint64_t rows, slices;
};

static inline struct place place_at(struct place place, uint64_t byte, uint64_t row, uint64_t slice)
{
    place.span = span_from(place.span, byte + row * place.row_pitch + slice * place.slice_pitch);
    return place;
}

/* With no gaps. */
static inline struct place place_packed(struct span span, struct box box)
{
    return (struct place){span, box.width, .slice_pitch = box.width * box.rows};
}

static inline struct span span_of_host(const void *pointer)
{
    return (struct span){.host = (uint8_t *)pointer};
}

static inline struct box box_of_bytes(uint64_t size)
{
    return (struct box){size, 1, 1};
}

struct zebind_place place_for_daemon(struct place place);

/* Takes bytes between the program and a card's memory, by way of a buffer that both can reach. */
struct stage {
    struct heap *heap;
    pthread_mutex_t lock;
    struct block block;
    struct zebind_queue *queue;
};

void stage_clear(struct stage *stage);

/* At least one of the places is the host's. This returns once the copy is made. */
int transfer_copy(struct stage *stage, struct place to, struct place from, struct box box,
                  struct zebind_error *error);

/* The place is the host's, and the pattern divides the width. */
void transfer_fill(struct place to, struct box box, const void *pattern, size_t pattern_bytes);
