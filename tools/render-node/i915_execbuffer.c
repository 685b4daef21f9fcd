/* SPDX-License-Identifier: MIT */
/* i915's submissions. */
#include "i915.h"

#define THROTTLE_AGE_NS (20 * NS_PER_MS)

static int check_request(const struct drm_i915_gem_execbuffer2 *request)
{
    const uint64_t retired_flags = I915_EXEC_CONSTANTS_MASK | I915_EXEC_RESOURCE_STREAMER;
    const uint64_t uses_of_cliprects = I915_EXEC_FENCE_ARRAY | I915_EXEC_USE_EXTENSIONS;
    const struct drm_i915_gem_exec_object2 *entries = POINTER(request->buffers_ptr);

    REQUIRE(request->buffer_count && request->buffer_count <= INT32_MAX, EINVAL);
    REQUIRE(!(request->flags & (__I915_EXEC_UNKNOWN_FLAGS | retired_flags)), EINVAL);
    REQUIRE(request->flags & uses_of_cliprects ||
                (!request->cliprects_ptr && !request->num_cliprects),
            EINVAL);
    REQUIRE(!request->DR1 && (!request->DR4 || request->DR4 == UINT32_MAX), EINVAL);
    REQUIRE((request->batch_start_offset | request->batch_len) % 8 == 0, EINVAL);
    REQUIRE(CAN_READ(entries, request->buffer_count), EFAULT);
    REQUIRE(!(request->flags & I915_EXEC_SECURE), settings.version >= 1100 ? ENODEV : EPERM);
    REQUIRE((request->flags & uses_of_cliprects) != uses_of_cliprects, EINVAL);
    LACKS(request->flags & I915_EXEC_USE_EXTENSIONS, "timelines");
    return 0;
}

static int read_syncobjs(struct job *job, const struct drm_i915_gem_execbuffer2 *request)
{
    const struct drm_i915_gem_exec_fence *fences = POINTER(request->cliprects_ptr);

    REQUIRE(CAN_READ(fences, request->num_cliprects), EFAULT);
    for (unsigned i = 0; i < request->num_cliprects; i++) {
        REQUIRE(!(fences[i].flags & __I915_EXEC_FENCE_UNKNOWN_FLAGS), EINVAL);
        TRY(job_add_syncobj(job, fences[i].handle, fences[i].flags & I915_EXEC_FENCE_WAIT,
                            fences[i].flags & I915_EXEC_FENCE_SIGNAL));
    }
    return 0;
}

static int read_sync_file(struct job *job, const struct drm_i915_gem_execbuffer2 *request)
{
    const uint64_t both = I915_EXEC_FENCE_IN | I915_EXEC_FENCE_SUBMIT;
    struct fence *fence = fence_of_descriptor((int)request->rsvd2);

    if (!(request->flags & both))
        return 0;
    REQUIRE((request->flags & both) != both && fence, EINVAL);
    LACKS(request->flags & I915_EXEC_FENCE_SUBMIT, "batches that start together");
    job_add_wait(job, fence);
    return 0;
}

static bool names_an_engine(uint64_t flags, const struct queue *context)
{
    unsigned ring = flags & I915_EXEC_RING_MASK;

    if (context->has_engine_map)
        return context->mapped_engines >> ring & 1;
    return !(flags & I915_EXEC_BSD_MASK) && (ring <= I915_EXEC_RENDER || ring == I915_EXEC_BLT);
}

static int check_entry(const struct drm_i915_gem_exec_object2 *entry, const struct queue *context)
{
    uint64_t address = plain_address(align_down(entry->offset, PAGE_BYTES));
    uint64_t canonical = address >> 47 ? address | ~low_bits(48) : address;

    REQUIRE(!entry->relocation_count || settings.version <= 1200, EINVAL);
    REQUIRE(!(entry->flags & (__EXEC_OBJECT_UNKNOWN_FLAGS | EXEC_OBJECT_NEEDS_GTT)), EINVAL);
    REQUIRE(!entry->alignment || is_power_of_two(entry->alignment), EINVAL);
    LACKS(entry->relocation_count || !(entry->flags & EXEC_OBJECT_PINNED), "relocations");
    REQUIRE(entry->offset == canonical, EINVAL);
    REQUIRE(!(entry->flags & EXEC_OBJECT_PAD_TO_SIZE) || entry->pad_to_size % PAGE_BYTES == 0,
            EINVAL);
    REQUIRE(!(entry->flags & EXEC_OBJECT_CAPTURE) || !context->is_recoverable ||
                settings.version <= 1200,
            EINVAL);
    return 0;
}

/* The addresses that an entry takes up. */
static struct gpu_span extent_of(const struct drm_i915_gem_exec_object2 *entry)
{
    const struct buffer *buffer = handle_find(entry->handle, HANDLE_BUFFER);
    uint64_t padded = entry->flags & EXEC_OBJECT_PAD_TO_SIZE ? entry->pad_to_size : 0;

    return (struct gpu_span){plain_address(entry->offset), MAX(buffer->size, padded), NULL};
}

static int add_object(struct job *job, const struct drm_i915_gem_exec_object2 *entries,
                      const struct drm_i915_gem_exec_object2 *entry, const struct queue *context)
{
    struct buffer *buffer = handle_find(entry->handle, HANDLE_BUFFER);

    REQUIRE(buffer, ENOENT);
    TRY(check_entry(entry, context));
    TRY(pin_pages(buffer));

    struct gpu_span extent = extent_of(entry);
    uint64_t page_bytes = buffer->may_be_local ? LOCAL_PAGE_BYTES : PAGE_BYTES;
    uint64_t limit =
        entry->flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS ? UINT64_MAX : 4 * GIB - PAGE_BYTES;
    REQUIRE(extent.address % MAX(page_bytes, entry->alignment) == 0, EINVAL);
    REQUIRE(range_fits(extent.address, extent.size, MIN(limit, address_space_bytes())), EINVAL);

    for (const struct drm_i915_gem_exec_object2 *other = entries; other < entry; other++) {
        /* Intel's driver lists its batch twice. */
        if (other->handle == entry->handle && other->offset == entry->offset)
            return 0;
        REQUIRE(!spans_overlap(extent, extent_of(other)), ENOSPC);
    }
    job_add_binding(job, (struct binding){.span = {extent.address, buffer->size, buffer->memory},
                                          .buffer = buffer,
                                          .kind = buffer->is_read_only ? SOFT_PAGE_READ_ONLY
                                                                       : SOFT_PAGE_WRITABLE});
    return 0;
}

static int find_batch(const struct drm_i915_gem_execbuffer2 *request, uint64_t *address)
{
    const struct drm_i915_gem_exec_object2 *entries = POINTER(request->buffers_ptr);
    const struct drm_i915_gem_exec_object2 *entry =
        &entries[request->flags & I915_EXEC_BATCH_FIRST ? 0 : request->buffer_count - 1];
    const struct buffer *batch = handle_find(entry->handle, HANDLE_BUFFER);

    REQUIRE(!(entry->flags & EXEC_OBJECT_WRITE), EINVAL);
    REQUIRE(range_fits(request->batch_start_offset, request->batch_len ?: 1, batch->size), EINVAL);
    *address = plain_address(entry->offset) + request->batch_start_offset;
    return 0;
}

static int execute(void *argument)
{
    struct drm_i915_gem_execbuffer2 *request = argument;
    const struct drm_i915_gem_exec_object2 *entries = POINTER(request->buffers_ptr);
    CLEANUP(job_free) struct job *job = job_new();

    TRY(check_request(request));
    TRY(read_syncobjs(job, request));
    TRY(read_sync_file(job, request));

    struct queue *context = use_context(i915_execbuffer2_get_context_id(*request));
    REQUIRE(context, ENOENT);
    REQUIRE(names_an_engine(request->flags, context), EINVAL);
    if (context->is_banned || node.is_wedged)
        return -EIO;
    for (unsigned i = 0; i < request->buffer_count; i++)
        TRY(add_object(job, entries, &entries[i], context));
    TRY(find_batch(request, &job->batch_address));

    if (request->flags & I915_EXEC_FENCE_OUT) {
        int fd = fence_export(job->fence);

        if (fd < 0)
            return fd;
        request->rsvd2 = (uint32_t)request->rsvd2 | (uint64_t)fd << 32;
    }
    queue_submit(context, TAKE_POINTER(job));
    return 0;
}

static int throttle(UNUSED void *argument)
{
    if (node.is_wedged)
        return -EIO;
    for (uint64_t before_ns = monotonic_ns() - THROTTLE_AGE_NS; queues_have_jobs_from(before_ns);)
        node_wait(FOREVER);
    return 0;
}

const struct call i915_execbuffer_calls[] = {
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, execute),
    CALL(DRM_IOCTL_I915_GEM_THROTTLE, throttle),
    {0},
};
