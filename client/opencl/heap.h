/* SPDX-License-Identifier: MIT */
/* A context's memory, in blocks. Small ones are cut from slabs, so that making and freeing them
 * needs no call to the daemon. Any thread may use it. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "opencl/device.h"

/* Where some bytes begin, for each side that can reach them. */
struct span {
    const struct zebind_buffer *buffer; /* NULL in the program's own memory */
    uint64_t offset;
    uint8_t *host; /* NULL in a card's memory */
};

static inline struct span span_from(struct span span, uint64_t offset)
{
    return (struct span){span.buffer, span.offset + offset, span.host ? span.host + offset : NULL};
}

struct block {
    struct span span; /* aligned for any type */
    struct slab *slab;
};

enum block_flags {
    BLOCK_FOR_HOST = 1 << 0,  /* it must be mapped, even if kernels are slower for that */
    BLOCK_ADDRESSED = 1 << 1, /* as ZEBIND_BUFFER_ADDRESSED */
};

/* Sizes are powers of two, from LARGEST_TYPE_BYTES to 64 KiB. */
#define HEAP_SIZE_CLASSES 10
/* A kind is a mask of ZEBIND_BUFFER_MAPPED and ZEBIND_BUFFER_ADDRESSED. */
#define HEAP_SLAB_KINDS ((ZEBIND_BUFFER_MAPPED | ZEBIND_BUFFER_ADDRESSED) + 1)

struct heap {
    cl_device_id device;
    struct zebind_context *connection;
    pthread_mutex_t lock;
    struct shelf {
        LIST_HEAD(, slab) with_room;
        unsigned empty_count;
    } shelves[HEAP_SLAB_KINDS][HEAP_SIZE_CLASSES];
};

void heap_init(struct heap *heap, cl_device_id device, struct zebind_context *connection);
/* All blocks have been freed. */
void heap_clear(struct heap *heap);

bool heap_pools(uint64_t size);

int heap_allocate(struct heap *heap, uint64_t size, unsigned flags, struct block *block,
                  struct zebind_error *error);
/* No command may still use it. It may be zeros. */
void heap_free(struct heap *heap, const struct block *block);
