/* xe's objects, VMs, binds, queues and user fences. */
#include "xe.h"

DEFINE_CLEANUP(struct job *, job_free)

struct pat_table {
    unsigned from_version;
    uint32_t valid, snooping; /* a bit for each index */
};

#define BIT(index) (UINT32_C(1) << (index))
#define XE2_SNOOPING (BIT(1) | BIT(2) | BIT(4) | BIT(5) | BIT(7))

/* The entries for cache classes of service are left out. */
static const struct pat_table newest_pat_first[] = {
    {3000, BIT(17) - 1, XE2_SNOOPING | BIT(16)},
    {2000, BIT(16) - 1, XE2_SNOOPING},
    {1270, BIT(5) - 1, BIT(3) | BIT(4)},
    {1260, BIT(8) - 1, BIT(3) | BIT(5) | BIT(7)},
    {0, BIT(4) - 1, BIT(0)},
};

static const struct pat_table *pat_table(void)
{
    const struct pat_table *table = newest_pat_first;

    while (settings.version < table->from_version)
        table++;
    return table;
}

/* From Xe2 on, a card's memory can have small pages too. */
static uint64_t local_page_bytes(void)
{
    return settings.version < 2000 ? LOCAL_PAGE_BYTES : PAGE_BYTES;
}

static int create_object(void *argument)
{
    struct xe_object_create *request = argument;
    uint32_t regions = XE_PLACE_SYSTEM | (settings.local_bytes ? XE_PLACE_LOCAL : 0);
    bool may_be_local = request->placement & XE_PLACE_LOCAL;

    REQUIRE(!request->extensions && !request->handle && IS_ZERO(request->zero), EINVAL);
    REQUIRE(request->placement && !(request->placement & ~regions), EINVAL);
    REQUIRE(!(request->flags & ~(XE_OBJECT_VISIBLE | XE_OBJECT_DEFERRED | XE_OBJECT_UNCOMPRESSED)),
            EINVAL);
    REQUIRE(may_be_local || !(request->flags & XE_OBJECT_VISIBLE), EINVAL);
    REQUIRE(request->size && request->size % (may_be_local ? local_page_bytes() : PAGE_BYTES) == 0,
            EINVAL);
    REQUIRE(request->cpu_caching == XE_CPU_WRITE_COMBINED ||
                (request->cpu_caching == XE_CPU_WRITE_BACK && !may_be_local),
            EINVAL);
    REQUIRE(!request->vm || handle_find(request->vm, HANDLE_VM), ENOENT);

    struct buffer buffer = {
        .size = request->size,
        .may_be_local = may_be_local,
        .is_visible =
            !may_be_local || request->flags & XE_OBJECT_VISIBLE || !settings.faults.small_bar,
        .cpu_caches = request->cpu_caching == XE_CPU_WRITE_BACK,
        .gpu_snoops = true, /* or the bind is refused */
        .only_vm = request->vm,
    };
    buffer.is_local = may_be_local && local_memory_has_room(buffer.size, buffer.is_visible);
    REQUIRE(buffer.is_local || request->placement & XE_PLACE_SYSTEM, ENOMEM);
    return buffer_create(buffer, &request->handle);
}

static int get_mmap_offset(void *argument)
{
    struct xe_object_offset *request = argument;
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    REQUIRE(!request->extensions && !request->flags && IS_ZERO(request->zero), EINVAL);
    REQUIRE(buffer, ENOENT);
    buffer->has_offset = true;
    request->offset = arena_offset(buffer);
    return 0;
}

static int create_vm(void *argument)
{
    struct xe_vm_create *request = argument;
    bool has_page_faults = settings.version == 1260 || settings.version >= 2000;

    REQUIRE(!request->extensions && IS_ZERO(request->zero), EINVAL);
    REQUIRE(!(request->flags &
              ~(XE_VM_SCRATCH_PAGE | XE_VM_LONG_RUNNING | XE_VM_PAGE_FAULTS | XE_VM_NO_OVERCOMMIT)),
            EINVAL);
    REQUIRE(!(request->flags & XE_VM_PAGE_FAULTS) ||
                (has_page_faults && request->flags & XE_VM_LONG_RUNNING),
            EINVAL);

    struct vm *vm = vm_new();
    vm->is_long_running = request->flags & XE_VM_LONG_RUNNING;
    vm->bind_queue = queue_new(vm);
    request->vm = handle_add(HANDLE_VM, vm);
    return 0;
}

static int destroy_vm(void *argument)
{
    const struct xe_destroy *request = argument;

    REQUIRE(IS_ZERO(request->zero), EINVAL);
    return handle_close(request->id, HANDLE_VM);
}

static int add_binding(struct job *job, uint32_t vm, const struct xe_binding *request)
{
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);
    /* Intel's driver knows Ponte Vecchio to have more bits than any command holds. */
    uint64_t address =
        settings.version == 1260 ? plain_address(request->address) : request->address;
    struct binding binding = {.span = {address, request->size, NULL},
                              .read_only = request->flags & XE_BIND_READ_ONLY};

    REQUIRE(!request->extensions && !request->zero && IS_ZERO(request->more_zero), EINVAL);
    REQUIRE(!(request->flags & ~(XE_BIND_READ_ONLY | XE_BIND_IMMEDIATE | XE_BIND_DUMPABLE)),
            EINVAL);
    REQUIRE(request->pat_index < 32 && pat_table()->valid & BIT(request->pat_index), EINVAL);
    REQUIRE(request->size && (request->address | request->size | request->source) % PAGE_BYTES == 0,
            EINVAL);
    REQUIRE(range_fits(address, request->size, UINT64_C(1) << settings.faults.address_bits),
            EINVAL);
    REQUIRE((request->action == XE_BIND_OBJECT) == (request->handle != 0), EINVAL);

    bool snoops = pat_table()->snooping & BIT(request->pat_index);
    if (request->action == XE_BIND_OBJECT) {
        REQUIRE(buffer, ENOENT);
        REQUIRE(!buffer->only_vm || buffer->only_vm == vm, EINVAL);
        REQUIRE(range_fits(request->source, request->size, buffer->size), EINVAL);
        REQUIRE(snoops || !buffer->cpu_caches, EINVAL);
        REQUIRE(!buffer->is_local ||
                    (request->address | request->size | request->source) % local_page_bytes() == 0,
                EINVAL);
        binding.span.map = buffer->memory + request->source;
        binding.buffer = buffer;
    } else if (request->action == XE_BIND_USER_MEMORY) {
        if (settings.faults.no_userptr)
            return -EINVAL;
        REQUIRE(snoops, EINVAL);
        REQUIRE(request->source, EFAULT);
        binding.span.map = POINTER(request->source);
    } else {
        REQUIRE(request->action == XE_BIND_NOTHING, EINVAL);
    }
    job_add_binding(job, binding);
    return 0;
}

/* Only user fences: Intel's driver and zebind both use long-running VMs, which allow no other. */
static int read_syncs(struct job *job, uint64_t pointer, unsigned count)
{
    const struct xe_sync *sync = POINTER(pointer);

    REQUIRE(count <= 1, EINVAL);
    if (!count)
        return 0;
    REQUIRE(!sync->extensions && IS_ZERO(sync->zero), EINVAL);
    REQUIRE(sync->type == XE_SYNC_USER_FENCE && sync->flags == XE_SYNC_SIGNAL, EOPNOTSUPP);
    REQUIRE(sync->address && sync->address % 8 == 0, EINVAL);
    job->user_fence_address = sync->address;
    job->user_fence_value = sync->value;
    return 0;
}

static int bind_memory(void *argument)
{
    const struct xe_bind *request = argument;
    const struct xe_binding *bindings =
        request->binding_count > 1 ? POINTER(request->binding.extensions) : &request->binding;
    struct vm *vm = handle_find(request->vm, HANDLE_VM);

    REQUIRE(!request->extensions && !request->zero && !request->more_zero, EINVAL);
    REQUIRE(IS_ZERO(request->last_zero) && !request->queue, EINVAL);
    REQUIRE(vm, EINVAL);
    REQUIRE(request->binding_count || !request->sync_count, EOPNOTSUPP);
    if (vm->is_banned)
        return -ENOENT;

    CLEANUP(job_free) struct job *job = job_new();
    int result = read_syncs(job, request->syncs, request->sync_count);
    for (unsigned i = 0; i < request->binding_count && result == 0; i++)
        if (bindings[i].action != XE_BIND_PREFETCH)
            result = add_binding(job, request->vm, &bindings[i]);
    job->is_bind = true;
    if (result == 0)
        queue_submit(vm->bind_queue, TAKE_POINTER(job));
    return result;
}

static int check_properties(const struct xe_property *property)
{
    for (; property; property = POINTER(property->next)) {
        REQUIRE(!property->zero && !property->more_zero && IS_ZERO(property->last_zero), EINVAL);
        REQUIRE(property->property <= XE_QUEUE_TIMESLICE, EINVAL);
        if (property->property != XE_QUEUE_PRIORITY)
            continue;
        REQUIRE(property->value <= XE_PRIORITY_NORMAL, EPERM);
        report("priority: %d", (int)property->value - XE_PRIORITY_NORMAL);
    }
    return 0;
}

static int create_queue(void *argument)
{
    struct xe_queue_create *request = argument;
    const struct xe_engine *engines = POINTER(request->engines);
    struct vm *vm = handle_find(request->vm, HANDLE_VM);

    REQUIRE(!request->flags && IS_ZERO(request->zero), EINVAL);
    REQUIRE(request->width == 1 && request->engine_count, EINVAL);
    for (unsigned i = 0; i < request->engine_count; i++)
        REQUIRE(xe_has_engine(engines[i]) && engines[i].engine_class == engines->engine_class,
                EINVAL);
    REQUIRE(vm, ENOENT);

    int result = vm->is_banned ? -ENOENT : check_properties(POINTER(request->extensions));
    if (result < 0)
        return result;

    struct queue *queue = queue_new(vm);
    request->queue = queue->handle = handle_add(HANDLE_QUEUE, queue);
    return 0;
}

static int destroy_queue(void *argument)
{
    const struct xe_destroy *request = argument;

    REQUIRE(IS_ZERO(request->zero), EINVAL);
    return handle_close(request->id, HANDLE_QUEUE);
}

static int get_ban(void *argument)
{
    struct xe_queue_ban *request = argument;
    const struct queue *queue = handle_find(request->queue, HANDLE_QUEUE);

    REQUIRE(!request->property && IS_ZERO(request->zero), EINVAL);
    REQUIRE(queue, ENOENT);
    request->is_banned = queue->is_banned;
    return 0;
}

static int execute(void *argument)
{
    const struct xe_exec *request = argument;
    struct queue *queue = handle_find(request->queue, HANDLE_QUEUE);

    REQUIRE(!request->extensions && IS_ZERO(request->zero) && request->batch_count == 1, EINVAL);
    REQUIRE(queue, ENOENT);
    if (queue->is_banned || queue->vm->is_banned)
        return -ECANCELED;

    CLEANUP(job_free) struct job *job = job_new();
    int result = read_syncs(job, request->syncs, request->sync_count);
    job->batch_address = plain_address(request->address);
    if (result == 0)
        queue_submit(queue, TAKE_POINTER(job));
    return result;
}

static bool fence_is_met(const struct xe_wait *request)
{
    uint64_t is = atomic_load((_Atomic uint64_t *)POINTER(request->pointer)) & request->mask;
    uint64_t wanted = request->value & request->mask;
    const bool met[] = {is == wanted, is != wanted, is > wanted,
                        is >= wanted, is < wanted,  is <= wanted};

    return met[request->comparison];
}

static int wait_for_fence(void *argument)
{
    const struct xe_wait *request = argument;
    const struct queue *queue = handle_find(request->queue, HANDLE_QUEUE);
    uint64_t start_ns = request->flags & XE_WAIT_ABSOLUTE ? 0 : monotonic_ns();
    uint64_t deadline_ns = request->timeout_ns < 0 ? FOREVER : start_ns + request->timeout_ns;

    REQUIRE(!request->extensions && !request->zero && IS_ZERO(request->more_zero), EINVAL);
    REQUIRE(!(request->flags & ~XE_WAIT_ABSOLUTE) && request->comparison <= XE_WAIT_AT_MOST,
            EINVAL);
    REQUIRE(request->pointer % 8 == 0, EINVAL);
    /* A wait can lose the race with its queue's destruction, so this is no mistake. */
    if (request->queue && !queue)
        return -ENOENT;

    while (!fence_is_met(request)) {
        if (node.is_unplugged)
            return -ENODEV;
        if (queue && (queue->is_banned || queue->is_closed))
            return -EIO;
        if (!node_wait(deadline_ns))
            return -ETIME;
    }
    return 0;
}

const struct call xe_calls[] = {
    ALLOCATING_CALL(XE_IOCTL_EXEC, execute),
    CALL(XE_IOCTL_WAIT, wait_for_fence),
    ALLOCATING_CALL(XE_IOCTL_BIND, bind_memory),
    ALLOCATING_CALL(XE_IOCTL_OBJECT_CREATE, create_object),
    CALL(XE_IOCTL_OBJECT_OFFSET, get_mmap_offset),
    ALLOCATING_CALL(XE_IOCTL_VM_CREATE, create_vm),
    CALL(XE_IOCTL_VM_DESTROY, destroy_vm),
    ALLOCATING_CALL(XE_IOCTL_QUEUE_CREATE, create_queue),
    CALL(XE_IOCTL_QUEUE_DESTROY, destroy_queue),
    CALL(XE_IOCTL_QUEUE_BAN, get_ban),
    {0},
};
