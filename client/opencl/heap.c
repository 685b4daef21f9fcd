/* SPDX-License-Identifier: MIT */
#include "opencl/heap.h"

#include "opencl/checking.h"

#define SLAB_BLOCKS 64
#define ALL_FREE UINT64_MAX
#define MAX_POOLED_BYTES ((uint64_t)LARGEST_TYPE_BYTES << (HEAP_SIZE_CLASSES - 1))
/* For each size, so that a loop that makes and frees its buffers settles down. */
#define MAX_EMPTY_SLABS 4

struct slab {
    struct zebind_buffer *buffer;
    uint8_t *host;
    struct shelf *shelf; /* NULL if it is all one block */
    uint64_t block_bytes;
    uint64_t free_blocks; /* a mask */
    LIST_ENTRY(slab) link;
};

void heap_init(struct heap *heap, cl_device_id device, struct zebind_context *connection)
{
    *heap = (struct heap){device, connection, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void slab_free(struct slab *slab)
{
    zebind_buffer_free(slab->buffer);
    free(slab);
}

static void clear_shelf(struct shelf *shelf)
{
    for (struct slab *slab = LIST_FIRST(&shelf->with_room), *next; slab; slab = next) {
        next = LIST_NEXT(slab, link);
        slab_free(slab);
    }
}

void heap_clear(struct heap *heap)
{
    for (size_t kind = 0; kind < HEAP_SLAB_KINDS; kind++) {
        for (size_t i = 0; i < HEAP_SIZE_CLASSES; i++)
            clear_shelf(&heap->shelves[kind][i]);
    }
}

/* Checking needs each block to be a new buffer of its own, with its exact size. */
bool heap_pools(uint64_t size)
{
    return size <= MAX_POOLED_BYTES && !checking_is_on();
}

static unsigned choose_kind(cl_device_id device, uint64_t size, unsigned flags)
{
    const bool addressed = flags & BLOCK_ADDRESSED;
    /* The daemon would not put a small one in a card's memory either. For the sake of atomic
     * operations it can move a mapped buffer, but not one that is also addressed. */
    const bool is_better_mapped =
        !device->has_own_memory || (heap_pools(size) && (!addressed || device->has_shared_atomics));

    return ((flags & BLOCK_FOR_HOST) || is_better_mapped ? ZEBIND_BUFFER_MAPPED : 0) |
           (addressed ? ZEBIND_BUFFER_ADDRESSED : 0);
}

static int slab_new(struct heap *heap, uint64_t size, unsigned kind, struct slab **made,
                    struct zebind_error *error)
{
    const bool cannot_move = kind == (ZEBIND_BUFFER_MAPPED | ZEBIND_BUFFER_ADDRESSED);
    const struct zebind_buffer_info info = {
        .size = size,
        .flags = kind | (checking_is_on() ? ZEBIND_BUFFER_UNINITIALIZED : 0) |
                 (cannot_move && !heap->device->has_shared_atomics ? ZEBIND_BUFFER_NO_ATOMICS : 0),
    };
    CLEANUP(free) struct slab *slab = calloc(1, sizeof *slab);

    if (!slab)
        return run_out_of_memory(error);
    if (zebind_buffer_create(heap->connection, &info, &slab->buffer, error) < 0)
        return error->status;
    slab->host = kind & ZEBIND_BUFFER_MAPPED ? zebind_buffer_pointer(slab->buffer) : NULL;
    *made = TAKE_POINTER(slab);
    return 0;
}

static struct block block_at(struct slab *slab, uint64_t offset)
{
    return (struct block){span_from((struct span){slab->buffer, 0, slab->host}, offset), slab};
}

static struct block take_block(struct slab *slab)
{
    unsigned index = __builtin_ctzll(slab->free_blocks);

    slab->shelf->empty_count -= slab->free_blocks == ALL_FREE;
    slab->free_blocks &= ~(UINT64_C(1) << index);
    if (!slab->free_blocks)
        LIST_REMOVE(slab, link);
    return block_at(slab, index * slab->block_bytes);
}

static int allocate_pooled(struct heap *heap, uint64_t size, unsigned kind, struct block *block,
                           struct zebind_error *error)
{
    const unsigned size_class = log2_ceil(div_round_up(size, LARGEST_TYPE_BYTES));
    const uint64_t block_bytes = (uint64_t)LARGEST_TYPE_BYTES << size_class;
    struct shelf *shelf = &heap->shelves[kind][size_class];
    struct slab *slab = LIST_FIRST(&shelf->with_room);

    if (!slab) {
        if (slab_new(heap, SLAB_BLOCKS * block_bytes, kind, &slab, error) < 0)
            return error->status;
        slab->shelf = shelf;
        slab->block_bytes = block_bytes;
        slab->free_blocks = ALL_FREE;
        LIST_INSERT_HEAD(&shelf->with_room, slab, link);
        shelf->empty_count++;
    }
    *block = take_block(slab);
    return 0;
}

int heap_allocate(struct heap *heap, uint64_t size, unsigned flags, struct block *block,
                  struct zebind_error *error)
{
    const unsigned kind = choose_kind(heap->device, size, flags);
    struct slab *slab = NULL;

    if (heap_pools(size)) {
        pthread_mutex_lock(&heap->lock);
        int status = allocate_pooled(heap, size, kind, block, error);
        pthread_mutex_unlock(&heap->lock);
        return status;
    }

    const uint64_t bytes = checking_is_on() ? size : align_up(size, LARGEST_TYPE_BYTES);
    int status = slab_new(heap, bytes, kind, &slab, error);
    if (slab)
        *block = block_at(slab, 0);
    return status;
}

/* Returns whether the slab is still wanted. */
static bool return_block(struct slab *slab, uint64_t offset)
{
    struct shelf *shelf = slab->shelf;

    if (!slab->free_blocks)
        LIST_INSERT_HEAD(&shelf->with_room, slab, link);
    slab->free_blocks |= UINT64_C(1) << offset / slab->block_bytes;
    if (slab->free_blocks != ALL_FREE)
        return true;
    if (shelf->empty_count < MAX_EMPTY_SLABS) {
        shelf->empty_count++;
        return true;
    }
    LIST_REMOVE(slab, link);
    return false;
}

void heap_free(struct heap *heap, const struct block *block)
{
    struct slab *slab = block->slab;
    bool wanted = false;

    if (!slab)
        return;
    if (slab->shelf) {
        pthread_mutex_lock(&heap->lock);
        wanted = return_block(slab, block->span.offset);
        pthread_mutex_unlock(&heap->lock);
    }
    if (!wanted)
        slab_free(slab);
}
