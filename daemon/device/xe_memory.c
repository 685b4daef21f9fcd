/* xe's objects, and their bindings in our VM. Binds finish later, in order. */
#include "device/xe.h"

/* Tuned kernels prefetch the tiles after their last. Where that would fault, a buffer is followed
 * by this much of null pages, which read as zero. The gap after it is far larger. At a chosen
 * address there is no gap. */
#define PREFETCH_PADDING_BYTES (2 * MIB)

static uint64_t padding_bytes(const struct xe *xe, const struct allocation *allocation)
{
    bool is_data =
        allocation->use == DEVICE_MEMORY_BUFFER || allocation->use == DEVICE_MEMORY_MAPPED;

    return is_data && !is_at_chosen_address(allocation) &&
                   xe->node.base.device.gpu.product->generation->prefetch_faults
               ? PREFETCH_PADDING_BYTES
               : 0;
}

static int apply_bindings(struct xe *xe, const struct xe_binding *bindings, unsigned count)
{
    struct xe_bind request = {.vm = xe->vm, .binding_count = count};

    if (count == 1)
        request.binding = *bindings;
    else
        request.bindings = (uintptr_t)bindings;
    xe->has_new_binds = true;
    return node_call(&xe->node, XE_IOCTL_BIND, &request);
}

static int bind_pages(struct xe *xe, const struct allocation *allocation, struct xe_binding binding)
{
    binding.address = allocation->pages.address;
    binding.size = allocation->pages.size;

    struct xe_binding padding = {
        .action = XE_BIND_OBJECT,
        .flags = XE_BIND_NULL,
        .pat_index = binding.pat_index,
        .address = binding.address + binding.size,
        .size = padding_bytes(xe, allocation),
    };
    return apply_bindings(xe, (struct xe_binding[]){binding, padding}, padding.size ? 2 : 1);
}

int xe_fence_binds(struct xe *xe, struct xe_fence *fence)
{
    *fence = (struct xe_fence){.word = &xe->bind_word, .expected = xe->bind_count, .counts = true};
    if (!xe->has_new_binds)
        return 0;

    /* This is a call of its own, since a binding cannot be undone until its fence has signalled.
     * The driver wants an operation with every fence, so we unmap page 0, which is never bound. */
    struct xe_sync sync = {
        .type = XE_SYNC_USER_FENCE,
        .flags = XE_SYNC_SIGNAL,
        .address = (uintptr_t)fence->word,
        .value = ++fence->expected,
    };
    struct xe_bind request = {
        .vm = xe->vm,
        .binding_count = 1,
        .binding = {.action = XE_BIND_NOTHING, .size = xe->node.base.device.page_bytes},
        .sync_count = 1,
        .syncs = (uintptr_t)&sync,
    };
    int result = node_call(&xe->node, XE_IOCTL_BIND, &request);
    if (result < 0)
        return result;

    xe->bind_count++;
    xe->has_new_binds = false;
    return 0;
}

/* All of a long-running VM must be resident at once, or the driver kills it. So we choose each
 * object's place ourselves, and leave some of the card's memory to others. */
static bool fits_local_memory(const struct xe *xe, const struct allocation *allocation)
{
    return range_fits(xe->local_used_bytes, allocation->pages.size, xe->node.local_bytes / 4 * 3);
}

static uint16_t pat_index_for(const struct xe *xe, const struct allocation *allocation)
{
    if (allocation->is_local)
        return xe->pat->local;
    return allocation->use == DEVICE_MEMORY_CONTROL ? xe->pat->control : xe->pat->system;
}

static int map_object(struct xe *xe, struct allocation *allocation)
{
    struct xe_object_offset request = {.handle = allocation->handle};

    if (!node_needs_map(allocation))
        return 0;
    return node_call(&xe->node, XE_IOCTL_OBJECT_OFFSET, &request)
               ?: node_map(&xe->node, allocation, request.offset);
}

static int create_object(struct xe *xe, struct allocation *allocation)
{
    const bool local = allocation->is_local;
    struct xe_object_create create = {
        .size = allocation->pages.size,
        .vm = xe->vm,
        .placement = local ? xe->local_placement : xe->system_placement,
        .cpu_caching = local ? XE_CPU_WRITE_COMBINED : XE_CPU_WRITE_BACK,
    };
    int result = node_call(&xe->node, XE_IOCTL_OBJECT_CREATE, &create);
    if (result < 0)
        return result;

    allocation->handle = create.handle;
    allocation->pages.map = NULL;

    struct xe_binding binding = {
        .action = XE_BIND_OBJECT,
        .handle = allocation->handle,
        .pat_index = pat_index_for(xe, allocation),
    };
    result = map_object(xe, allocation) ?: bind_pages(xe, allocation, binding);
    if (result < 0)
        node_close_object(&xe->node, allocation);
    else if (local)
        xe->local_used_bytes += allocation->pages.size;
    return result;
}

int xe_create(struct backend *backend, struct allocation *allocation)
{
    struct xe *xe = xe_of(backend);

    if (allocation->is_local && fits_local_memory(xe, allocation) &&
        create_object(xe, allocation) == 0)
        return 0;
    allocation->is_local = false;
    return create_object(xe, allocation);
}

int xe_adopt(struct backend *backend, struct allocation *allocation)
{
    struct xe *xe = xe_of(backend);

    allocation->memory.lacks_atomics = backend->device.imports_lack_atomics;
    return bind_pages(xe, allocation,
                      (struct xe_binding){.action = XE_BIND_USER_MEMORY,
                                          .source = (uintptr_t)allocation->pages.map,
                                          .pat_index = xe->pat->system});
}

void xe_release(struct backend *backend, struct allocation *allocation)
{
    struct xe *xe = xe_of(backend);
    struct xe_binding nothing = {
        .action = XE_BIND_NOTHING,
        .address = allocation->pages.address,
        .size = allocation->pages.size + padding_bytes(xe, allocation),
    };

    if (xe->vm)
        apply_bindings(xe, &nothing, 1);
    if (allocation->is_local)
        xe->local_used_bytes -= allocation->pages.size;
    node_close_object(&xe->node, allocation);
}
