/* xe's objects and VMs. */
#include "xe.h"

uint32_t xe_regions(void)
{
    return XE_PLACE_SYSTEM | (settings.local_bytes ? XE_PLACE_LOCAL : 0);
}

/* From Xe2 on, a card's memory can have small pages too. */
uint64_t xe_local_page_bytes(void)
{
    return settings.local_bytes && settings.version < 2000 ? LOCAL_PAGE_BYTES : PAGE_BYTES;
}

static int create_object(void *argument)
{
    const uint32_t known_flags =
        XE_OBJECT_DEFERRED | XE_OBJECT_SCANOUT | XE_OBJECT_VISIBLE | XE_OBJECT_UNCOMPRESSED;
    struct xe_object_create *request = argument;
    bool may_be_local = request->placement & XE_PLACE_LOCAL;
    bool may_be_cached = !may_be_local && !(request->flags & XE_OBJECT_SCANOUT);

    REQUIRE(!request->handle && IS_ZERO(request->zero), EINVAL);
    REQUIRE(request->placement && !(request->placement & ~xe_regions()), EINVAL);
    REQUIRE(!(request->flags & ~known_flags), EINVAL);
    REQUIRE(request->size && request->size % PAGE_BYTES == 0, EINVAL);
    REQUIRE(settings.version >= 2000 || !(request->flags & XE_OBJECT_UNCOMPRESSED), EOPNOTSUPP);
    REQUIRE(may_be_local || !(request->flags & XE_OBJECT_VISIBLE), EINVAL);
    REQUIRE(request->cpu_caching == XE_CPU_WRITE_COMBINED ||
                (request->cpu_caching == XE_CPU_WRITE_BACK && may_be_cached),
            EINVAL);
    REQUIRE(!request->vm || handle_find(request->vm, HANDLE_VM), ENOENT);
    REQUIRE(!may_be_local || request->size % xe_local_page_bytes() == 0, EINVAL);
    LACKS(request->extensions, "protected objects");

    struct buffer buffer = {
        .size = request->size,
        .may_be_local = may_be_local,
        .is_visible =
            !may_be_local || request->flags & XE_OBJECT_VISIBLE || !settings.faults.small_bar,
        .cpu_caches = request->cpu_caching == XE_CPU_WRITE_BACK,
        .gpu_snoops = true, /* or the bind is refused */
        .is_uncompressed = request->flags & XE_OBJECT_UNCOMPRESSED,
    };
    REQUIRE(!may_be_local ||
                buffer.size <= (buffer.is_visible ? settings.visible_bytes : settings.local_bytes),
            E2BIG);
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
    const uint32_t known_flags =
        XE_VM_SCRATCH_PAGE | XE_VM_LONG_RUNNING | XE_VM_PAGE_FAULTS | XE_VM_NO_OVERCOMMIT;
    struct xe_vm_create *request = argument;
    bool has_page_faults = request->flags & XE_VM_PAGE_FAULTS;

    REQUIRE(!request->extensions && IS_ZERO(request->zero), EINVAL);
    REQUIRE(!(request->flags & ~known_flags), EINVAL);
    REQUIRE(has_page_faults || !(request->flags & XE_VM_NO_OVERCOMMIT), EINVAL);
    if (has_page_faults) {
        REQUIRE(settings.version == 1260 || settings.version >= 2000, EINVAL);
        REQUIRE(request->flags & XE_VM_LONG_RUNNING, EINVAL);
        REQUIRE(settings.version >= 2000 || !(request->flags & XE_VM_SCRATCH_PAGE), EINVAL);
    }

    struct vm *vm = vm_new();
    vm->is_long_running = request->flags & XE_VM_LONG_RUNNING;
    vm->has_page_faults = has_page_faults;
    vm->space.has_scratch_page = request->flags & XE_VM_SCRATCH_PAGE;
    vm->bind_queue = queue_new(vm);
    request->vm = handle_add(HANDLE_VM, vm);
    return 0;
}

static int destroy_vm(void *argument)
{
    const struct xe_destroy *request = argument;
    const struct vm *vm = handle_find(request->id, HANDLE_VM);

    REQUIRE(IS_ZERO(request->zero), EINVAL);
    REQUIRE(vm, ENOENT);
    REQUIRE(!vm->is_long_running || vm->has_page_faults || !vm->batch_queue_count, EBUSY);
    return handle_close(request->id, HANDLE_VM);
}

const struct call xe_calls[] = {
    ALLOCATING_CALL(XE_IOCTL_OBJECT_CREATE, create_object),
    CALL(XE_IOCTL_OBJECT_OFFSET, get_mmap_offset),
    ALLOCATING_CALL(XE_IOCTL_VM_CREATE, create_vm),
    CALL(XE_IOCTL_VM_DESTROY, destroy_vm),
    {0},
};
