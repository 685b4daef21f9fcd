/* xe's objects, and their bindings in our VM. Binds finish later, in order. */
#include "device/xe.h"

static int bind_pages(struct xe *xe, const struct allocation *allocation, struct xe_binding binding)
{
    binding.address = allocation->pages.address;
    binding.size = allocation->pages.size;
    xe->has_new_binds = true;
    return node_call(&xe->node, XE_IOCTL_BIND,
                     &(struct xe_bind){.vm = xe->vm, .binding_count = 1, .binding = binding});
}

int xe_fence_binds(struct xe *xe, struct xe_fence *fence)
{
    *fence = (struct xe_fence){.word = &xe->bind_word, .expected = xe->bind_count};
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

static bool needs_map(const struct allocation *allocation)
{
    return allocation->use != DEVICE_MEMORY_SCRATCH;
}

/* All of a long-running VM must be resident at once, or the driver kills it. So we choose each
 * object's place ourselves, and keep within the card's memory and its BAR. */
static bool fits_local_memory(const struct xe *xe, const struct allocation *allocation)
{
    uint64_t size = allocation->pages.size;

    return allocation->use != DEVICE_MEMORY_CONTROL &&
           range_fits(xe->local_used_bytes, size, xe->node.local_bytes / 4 * 3) &&
           (!needs_map(allocation) ||
            range_fits(xe->visible_used_bytes, size, xe->node.visible_bytes / 4 * 3));
}

static void count_local_memory(struct xe *xe, const struct allocation *allocation, int64_t sign)
{
    if (!allocation->is_local)
        return;
    xe->local_used_bytes += sign * allocation->pages.size;
    if (needs_map(allocation))
        xe->visible_used_bytes += sign * allocation->pages.size;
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

    if (!needs_map(allocation))
        return 0;
    return node_call(&xe->node, XE_IOCTL_OBJECT_OFFSET, &request)
               ?: node_map(&xe->node, allocation, request.offset);
}

static int create_object(struct xe *xe, struct allocation *allocation, bool local)
{
    struct xe_object_create create = {
        .size = allocation->pages.size,
        .vm = xe->vm,
        .placement = local ? xe->local_placement : xe->system_placement,
        .flags = local && needs_map(allocation) ? XE_OBJECT_VISIBLE : 0,
        .cpu_caching = local ? XE_CPU_WRITE_COMBINED : XE_CPU_WRITE_BACK,
    };
    int result = node_call(&xe->node, XE_IOCTL_OBJECT_CREATE, &create);
    if (result < 0)
        return result;

    allocation->handle = create.handle;
    allocation->is_local = local;
    allocation->pages.map = NULL;

    struct xe_binding binding = {
        .action = XE_BIND_OBJECT,
        .handle = allocation->handle,
        .pat_index = pat_index_for(xe, allocation),
    };
    result = map_object(xe, allocation) ?: bind_pages(xe, allocation, binding);
    if (result < 0)
        node_close_object(&xe->node, allocation);
    else
        count_local_memory(xe, allocation, 1);
    return result;
}

int xe_create(struct backend *backend, struct allocation *allocation)
{
    struct xe *xe = xe_of(backend);

    if (fits_local_memory(xe, allocation) && create_object(xe, allocation, true) == 0)
        return 0;
    return create_object(xe, allocation, false);
}

int xe_adopt(struct backend *backend, struct allocation *allocation)
{
    struct xe *xe = xe_of(backend);

    allocation->memory.lacks_atomics = xe->user_memory_lacks_atomics;
    return bind_pages(xe, allocation,
                      (struct xe_binding){.action = XE_BIND_USER_MEMORY,
                                          .source = (uintptr_t)allocation->pages.map,
                                          .pat_index = xe->pat->system});
}

void xe_release(struct backend *backend, struct allocation *allocation)
{
    struct xe *xe = xe_of(backend);

    if (xe->vm)
        bind_pages(xe, allocation, (struct xe_binding){.action = XE_BIND_NOTHING});
    count_local_memory(xe, allocation, -1);
    node_close_object(&xe->node, allocation);
}
