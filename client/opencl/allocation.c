/* SPDX-License-Identifier: MIT */
#include "opencl/allocation.h"

#include <search.h>

#include "opencl/schedule.h"

cl_int block_allocate(cl_context context, uint64_t size, unsigned flags, struct block *block)
{
    struct zebind_error error;

    if (!heap_pools(size))
        schedule_collect(context);

    int status = heap_allocate(&context->heap, size, flags, block, &error);
    if (status == ZEBIND_ERROR_LIMIT_EXCEEDED) {
        schedule_drain(context);
        status = heap_allocate(&context->heap, size, flags, block, &error);
    }
    return status < 0 ? context_fail(context, &error) : CL_SUCCESS;
}

static void destroy_allocation(void *object)
{
    struct allocation *allocation = object;

    heap_free(&allocation->context->heap, &allocation->block);
}

static const struct object_type allocation_type = {CL_INVALID_VALUE, destroy_allocation, NULL};

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;

    if (a->address < b->address)
        return b->address - a->address < a->size ? 0 : -1;
    return a->address - b->address < b->size ? 0 : 1;
}

cl_int allocation_new(cl_context context, const struct allocation *model, size_t alignment,
                      void **pointer)
{
    const unsigned flags =
        BLOCK_ADDRESSED | (model->type == CL_MEM_TYPE_DEVICE_INTEL ? 0 : BLOCK_FOR_HOST);
    CLEANUP(object_drop) struct allocation *made = object_new(&allocation_type, sizeof *made);

    if (!made)
        return CL_OUT_OF_HOST_MEMORY;
    made->context = context;
    made->size = model->size;
    made->type = model->type;
    made->flags = model->flags;
    made->device = model->device;
    alignment = MAX(alignment, LARGEST_TYPE_BYTES);
    TRY(block_allocate(context, made->size + alignment - LARGEST_TYPE_BYTES, flags, &made->block));

    const struct span whole = made->block.span;
    uint8_t *start = (uint8_t *)zebind_buffer_pointer(whole.buffer) + whole.offset;
    const uint64_t lead = align_up((uintptr_t)start, alignment) - (uintptr_t)start;
    made->address = (uintptr_t)start + lead;
    made->span = span_from(whole, lead);

    pthread_mutex_lock(&context->memory_lock);
    const bool is_listed = tsearch(made, &context->allocations, compare_ranges);
    pthread_mutex_unlock(&context->memory_lock);
    if (!is_listed)
        return CL_OUT_OF_HOST_MEMORY;
    object_hold(made);
    *pointer = start + lead;
    return CL_SUCCESS;
}

static struct allocation *look_up(cl_context context, const void *pointer)
{
    const struct allocation key = {.address = (uintptr_t)pointer, .size = 1};
    struct allocation **node = tfind(&key, &context->allocations, compare_ranges);

    return node ? *node : NULL;
}

bool allocation_free(cl_context context, const void *pointer)
{
    pthread_mutex_lock(&context->memory_lock);

    struct allocation *allocation = look_up(context, pointer);
    const bool is_start = allocation && allocation->address == (uintptr_t)pointer;
    if (is_start)
        tdelete(allocation, &context->allocations, compare_ranges);
    pthread_mutex_unlock(&context->memory_lock);
    if (is_start)
        object_drop(allocation);
    return is_start;
}

struct allocation *allocation_find(cl_context context, const void *pointer)
{
    pthread_mutex_lock(&context->memory_lock);
    struct allocation *allocation = object_hold(look_up(context, pointer));
    pthread_mutex_unlock(&context->memory_lock);
    return allocation;
}
