/* SPDX-License-Identifier: MIT */
/* xe's binds. The driver knows at once what is bound where; the GPU sees it when the job has run.
 */
#include "xe.h"

/* A bit for each index. */
struct pat_table {
    unsigned from_version;
    uint32_t valid, snooping, compressed;
};

#define BIT(index) (UINT32_C(1) << (index))
#define BITS(first, last) ((UINT32_MAX >> (31 - (last))) & ~(BIT(first) - 1))

/* Indices 20 to 31 are three cache classes of service, with four entries each. */
#define XE2_VALID (BITS(0, 15) | BITS(20, 31))
#define XE2_SNOOPING (BITS(1, 2) | BITS(4, 5) | BIT(7) | BITS(22, 23) | BITS(26, 27) | BITS(30, 31))
#define XE2_COMPRESSED (BITS(9, 12) | BITS(14, 15) | BIT(21) | BIT(25) | BIT(29))

static const struct pat_table newest_pat_first[] = {
    {3511, BITS(0, 10) | BITS(23, 31),
     BITS(1, 2) | BIT(4) | BITS(6, 7) | BITS(9, 10) | BITS(24, 25) | BITS(27, 28) | BITS(30, 31),
     0},
    {3510, XE2_VALID | BIT(16) | BITS(18, 19), XE2_SNOOPING | BIT(16) | BIT(19),
     XE2_COMPRESSED | BIT(16)},
    {3000, XE2_VALID | BIT(16), XE2_SNOOPING | BIT(16), XE2_COMPRESSED | BIT(16)},
    {2004, XE2_VALID, XE2_SNOOPING, XE2_COMPRESSED},
    {2001, XE2_VALID & ~BITS(28, 31), XE2_SNOOPING, XE2_COMPRESSED},
    {1270, BITS(0, 4), BITS(3, 4), 0},
    {1260, BITS(0, 7), BIT(3) | BIT(5) | BIT(7), 0},
    {0, BITS(0, 3), BIT(0), 0},
};

static const struct pat_table *pat_table(void)
{
    const struct pat_table *table = newest_pat_first;

    while (settings.version < table->from_version)
        table++;
    return table;
}

static bool snoops(const struct xe_binding *request)
{
    return pat_table()->snooping & BIT(request->pat_index);
}

static bool compresses(const struct xe_binding *request)
{
    return pat_table()->compressed & BIT(request->pat_index);
}

/* Intel's driver knows Ponte Vecchio to have more bits than any command holds. */
static uint64_t address_of(const struct xe_binding *request)
{
    return settings.version == 1260 ? plain_address(request->address) : request->address;
}

static int check_operation(const struct xe_binding *request)
{
    const uint32_t known_flags =
        XE_BIND_READ_ONLY | XE_BIND_IMMEDIATE | XE_BIND_NULL | XE_BIND_DUMPABLE;
    bool is_null = request->flags & XE_BIND_NULL;
    bool needs_object =
        request->action == XE_BIND_NOWHERE || (request->action == XE_BIND_OBJECT && !is_null);
    uint32_t regions = request->action == XE_BIND_PREFETCH ? xe_regions() : XE_PLACE_SYSTEM;

    REQUIRE(request->pat_index < 32 && pat_table()->valid & BIT(request->pat_index), EINVAL);
    REQUIRE(request->action <= XE_BIND_PREFETCH && !(request->flags & ~known_flags), EINVAL);
    REQUIRE(!is_null || (request->action == XE_BIND_OBJECT && !request->source), EINVAL);
    REQUIRE(needs_object == (request->handle != 0), EINVAL);
    REQUIRE(request->prefetch_region < 32 && regions & BIT(request->prefetch_region), EINVAL);
    REQUIRE(request->action == XE_BIND_NOWHERE ? !request->address && !request->size
                                               : request->size != 0,
            EINVAL);
    REQUIRE((request->address | request->size | request->source) % PAGE_BYTES == 0, EINVAL);
    REQUIRE(
        range_fits(address_of(request), request->size, UINT64_C(1) << settings.faults.address_bits),
        EINVAL);
    return 0;
}

static int check_object(const struct xe_binding *request, const struct buffer *buffer)
{
    REQUIRE(buffer, ENOENT);
    REQUIRE(!buffer->is_uncompressed || !compresses(request), EINVAL);
    REQUIRE(range_fits(request->source, request->size, buffer->size), EINVAL);
    REQUIRE(!buffer->may_be_local ||
                (request->address | request->size | request->source) % xe_local_page_bytes() == 0,
            EINVAL);
    REQUIRE(snoops(request) || !buffer->cpu_caches, EINVAL);
    return 0;
}

static int check_user_memory(const struct xe_binding *request)
{
    if (settings.faults.no_userptr)
        return -EINVAL;
    REQUIRE(snoops(request) && !compresses(request), EINVAL);
    REQUIRE(has_pages(request->source, request->size), EFAULT);
    REQUIRE(can_pin(request->source, request->size, request->flags & XE_BIND_READ_ONLY), EPERM);
    return 0;
}

static int add_binding(struct job *job, const struct vm *vm, struct binding binding)
{
    for (size_t i = 0; i < vm->promised.count; i++) {
        const struct binding *old = &vm->promised.bindings[i];

        if (spans_overlap(old->span, binding.span))
            REQUIRE(!old->user_fence || old->user_fence->status, EBUSY);
    }
    job_add_binding(job, binding);
    return 0;
}

static int unbind_everywhere(struct job *job, const struct vm *vm, const struct buffer *buffer)
{
    for (size_t i = 0; i < vm->promised.count; i++) {
        const struct binding *old = &vm->promised.bindings[i];

        if (old->buffer == buffer)
            TRY(add_binding(job, vm,
                            (struct binding){.span = {old->span.address, old->span.size, NULL}}));
    }
    return 0;
}

/* From Xe2 on, atomics need a bit in the page. A card's long-running VM, unless it takes page
 * faults, sets that bit in system memory only for an object that can be nowhere else. */
static enum soft_page_kind page_kind(const struct vm *vm, const struct xe_binding *request,
                                     const struct buffer *buffer)
{
    bool is_fussy = settings.version >= 2000 && settings.local_bytes && vm->is_long_running &&
                    !vm->has_page_faults;

    if (request->flags & XE_BIND_NULL)
        return SOFT_PAGE_NULL;
    if (request->flags & XE_BIND_READ_ONLY)
        return SOFT_PAGE_READ_ONLY;
    if (is_fussy && (!buffer || (buffer->may_be_local && !buffer->is_local)))
        return SOFT_PAGE_NO_ATOMICS;
    return SOFT_PAGE_WRITABLE;
}

static int add_operation(struct job *job, const struct vm *vm, const struct xe_binding *request)
{
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);
    struct binding binding = {
        .span = {address_of(request), request->size, NULL},
        .buffer = buffer,
        .kind = page_kind(vm, request, buffer),
    };

    TRY(check_operation(request));
    if (request->handle) {
        TRY(check_object(request, buffer));
        binding.span.map = buffer->memory + request->source;
    }
    if (request->action == XE_BIND_USER_MEMORY) {
        TRY(check_user_memory(request));
        binding.span.map = POINTER(request->source);
    }

    if (request->action == XE_BIND_NOWHERE)
        return unbind_everywhere(job, vm, buffer);
    return request->action == XE_BIND_PREFETCH ? 0 : add_binding(job, vm, binding);
}

/* An operation on nothing gives the driver no job, and so no way to wait for a syncobj. */
static bool has_work(const struct vm *vm, const struct xe_binding *requests, unsigned count)
{
    for (const struct xe_binding *request = requests; count--; request++) {
        struct gpu_span span = {address_of(request), request->size, NULL};

        if (request->action == XE_BIND_OBJECT || request->action == XE_BIND_USER_MEMORY)
            return true;
        for (size_t i = 0; i < vm->promised.count; i++) {
            const struct binding *old = &vm->promised.bindings[i];

            if (request->handle ? old->buffer == handle_find(request->handle, HANDLE_BUFFER)
                                : spans_overlap(old->span, span))
                return true;
        }
    }
    return false;
}

static int bind_memory(void *argument)
{
    const struct xe_bind *request = argument;
    const struct xe_binding *operations = &request->binding;
    struct vm *vm = handle_find(request->vm, HANDLE_VM);

    REQUIRE(vm, EINVAL);
    REQUIRE(!request->extensions && !request->zero && !request->more_zero, EINVAL);
    REQUIRE(IS_ZERO(request->last_zero), EINVAL);
    if (request->binding_count > 1) {
        operations = POINTER(request->bindings);
        REQUIRE(CAN_READ(operations, request->binding_count), EFAULT);
    }

    struct queue *queue =
        request->queue ? handle_find(request->queue, HANDLE_QUEUE) : vm->bind_queue;
    REQUIRE(queue, ENOENT);
    REQUIRE(!request->queue || (queue->is_for_binds && queue->vm == vm), EINVAL);
    if (vm->is_banned)
        return -ENOENT;

    CLEANUP(job_free) struct job *job = job_new();
    job->is_bind = true;
    for (unsigned i = 0; i < request->binding_count; i++)
        TRY(add_operation(job, vm, &operations[i]));
    TRY(xe_read_syncs(job, vm, POINTER(request->syncs), request->sync_count));
    REQUIRE(request->binding_count || !job->has_user_fence, EOPNOTSUPP);
    REQUIRE(!job->wait_count || has_work(vm, operations, request->binding_count), EOPNOTSUPP);

    for (size_t i = 0; i < job->binding_count; i++) {
        struct binding binding = job->bindings[i];

        binding.user_fence = job->has_user_fence ? job->fence : NULL;
        space_bind(&vm->promised, binding);
    }
    queue_submit(queue, TAKE_POINTER(job));
    return 0;
}

const struct call xe_bind_calls[] = {
    ALLOCATING_CALL(XE_IOCTL_BIND, bind_memory),
    {0},
};
