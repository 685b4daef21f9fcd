#include "worker/memory.h"

#include "base/alloc.h"

static struct memory *begin(struct allocator *allocator, uint64_t size, uint64_t prepaid_bytes,
                            struct error *error)
{
    uint64_t bytes = align_up(size, allocator->device->page_bytes);

    bytes -= MIN(bytes, prepaid_bytes);
    if (!tenant_charge(allocator->tenant, bytes, error))
        return NULL;

    struct memory *memory = XNEW(struct memory);
    memory->device = allocator->device;
    memory->allocator = allocator;
    memory->charged_bytes = bytes;
    memory->references = 1;
    return memory;
}

static void destroy(struct memory *memory)
{
    if (memory->backing)
        device_free(memory->device, memory->backing);
    tenant_refund(memory->allocator->tenant, memory->charged_bytes);
    free(memory);
}

static struct memory *complete(struct memory *memory, struct device_memory *backing)
{
    if (!backing) {
        destroy(memory);
        return NULL;
    }
    memory->backing = backing;
    memory->span = backing->span;
    return memory;
}

struct memory *memory_allocate(struct allocator *allocator, uint64_t size,
                               enum device_memory_use use, uint64_t prepaid_bytes,
                               struct error *error)
{
    struct memory *memory = begin(allocator, size, prepaid_bytes, error);

    return memory ? complete(memory, device_allocate(memory->device, size, use, error)) : NULL;
}

struct memory *memory_import(struct allocator *allocator, int fd, uint64_t offset, uint64_t size,
                             uint64_t prepaid_bytes, struct error *error)
{
    struct memory *memory = begin(allocator, size, prepaid_bytes, error);

    return memory ? complete(memory, device_import(memory->device, fd, offset, size, error)) : NULL;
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
