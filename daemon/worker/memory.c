#include "worker/memory.h"

#include "base/alloc.h"

static struct memory *memory_new(struct allocator *allocator, struct device_memory *backing,
                                 uint64_t charged_bytes)
{
    struct memory *memory = XNEW(struct memory);

    *memory = (struct memory){
        .span = backing->span,
        .device = allocator->device,
        .backing = backing,
        .allocator = allocator,
        .charged_bytes = charged_bytes,
        .references = 1,
    };
    return memory;
}

static void destroy(struct memory *memory)
{
    device_free(memory->device, memory->backing);
    tenant_refund(memory->allocator->tenant, memory->charged_bytes);
    free(memory);
}

struct memory *memory_allocate(struct allocator *allocator, uint64_t size,
                               enum device_memory_use use, uint64_t prepaid_bytes,
                               struct error *error)
{
    uint64_t bytes = align_up(size, allocator->device->page_bytes);

    bytes -= MIN(bytes, prepaid_bytes);
    if (!tenant_charge(allocator->tenant, bytes, error))
        return NULL;

    struct device_memory *backing = device_allocate(allocator->device, size, use, error);
    if (!backing) {
        tenant_refund(allocator->tenant, bytes);
        return NULL;
    }
    return memory_new(allocator, backing, bytes);
}

struct memory *memory_import(struct allocator *allocator, int fd, uint64_t offset, uint64_t size)
{
    struct device_memory *backing = device_import(allocator->device, fd, offset, size);

    return backing ? memory_new(allocator, backing, 0) : NULL;
}

void memory_release(struct memory *memory)
{
    if (!memory || --memory->references)
        return;

    struct allocator *allocator = memory->allocator;
    if (allocator->device_busy) {
        memory->next_released = allocator->released;
        allocator->released = memory;
    } else {
        destroy(memory);
    }
}

void allocator_set_busy(struct allocator *allocator, bool busy)
{
    allocator->device_busy = busy;
    while (!busy && allocator->released) {
        struct memory *memory = allocator->released;
        allocator->released = memory->next_released;
        destroy(memory);
    }
}
