/* SPDX-License-Identifier: MIT */
/* Memory that the program and kernels know by one address: SVM, and Intel's USM. */
#pragma once

#include "opencl/context.h"

#define ALLOCATION_MAX_ALIGNMENT (64 * KIB)

struct allocation {
    struct object object;
    cl_context context; /* which outlives it */
    struct block block;
    struct span span;
    uintptr_t address;
    size_t size;
    cl_unified_shared_memory_type_intel type; /* host memory, for SVM */
    cl_mem_alloc_flags_intel flags;
    cl_device_id device; /* if one was named */
};

/* If memory is short, it waits for the commands that may be holding some. */
cl_int block_allocate(cl_context context, uint64_t size, unsigned flags, struct block *block);

/* Takes `size`, `type`, `flags` and `device` from the model. The alignment may be 0. */
cl_int allocation_new(cl_context context, const struct allocation *model, size_t alignment,
                      void **pointer);

/* Commands that name it keep it. Returns false unless the pointer is an allocation's start. */
bool allocation_free(cl_context context, const void *pointer);

/* A reference to the allocation that has this byte, or NULL. */
struct allocation *allocation_find(cl_context context, const void *pointer);

static inline uint64_t allocation_offset(const struct allocation *allocation, const void *pointer)
{
    return (uintptr_t)pointer - allocation->address;
}

static inline struct span allocation_span(const struct allocation *allocation, const void *pointer)
{
    return span_from(allocation->span, allocation_offset(allocation, pointer));
}

static inline bool allocation_has(const struct allocation *allocation, const void *pointer,
                                  uint64_t size)
{
    return range_fits(allocation_offset(allocation, pointer), size, allocation->size);
}
