/* The node is as strict as the other tests take it to be. */
#include "rig.h"

#include <fcntl.h>
#include <i915_drm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "device/xe_uapi.h"

static int fd;

static int call(unsigned long request, void *argument)
{
    return ioctl(fd, request, argument) < 0 ? errno : 0;
}

static void open_node(const char *product, const char *driver, const char *faults)
{
    node_choose((struct setup){product, driver, faults});
    fd = open("/dev/dri/renderD128", O_RDWR);
    assert_true(fd >= 0);
}

static uint32_t i915_object(void)
{
    struct drm_i915_gem_create create = {.size = 8 * KIB};

    assert_int_equal(call(DRM_IOCTL_I915_GEM_CREATE, &create), 0);
    return create.handle;
}

static void *i915_map(uint32_t handle, uint64_t kind)
{
    struct drm_i915_gem_mmap_offset offset = {.handle = handle, .flags = kind};

    assert_int_equal(call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &offset), 0);
    return mmap(NULL, 8 * KIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset.offset);
}

TEST(i915_refuses_a_bad_submission)
{
    const uint64_t pinned = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS;
    const struct {
        uint64_t address, object_flags, flags;
        uint32_t start;
        int code;
    } cases[] = {
        {MIB + 64, pinned, 0, 0, EINVAL},
        {4 * KIB, pinned, 0, 0, ENOSPC},
        {UINT64_C(1) << 47, pinned, 0, 0, EINVAL},
        {4 * GIB, EXEC_OBJECT_PINNED, 0, 0, EINVAL},
        {MIB, pinned | EXEC_OBJECT_WRITE, 0, 0, EINVAL},
        {MIB, pinned, UINT64_C(1) << 40, 0, EINVAL},
        {MIB, pinned, 0, 4, EINVAL},
        {MIB, pinned, 0, 8 * KIB, EINVAL},
        {MIB, pinned, 0, 0, 0},
    };
    struct drm_i915_gem_context_create context = {0};

    open_node("skl", "i915", "");
    assert_int_equal(call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &context), 0);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct drm_i915_gem_exec_object2 objects[] = {
            {.handle = i915_object(), .flags = pinned},
            {.handle = i915_object(), .offset = cases[i].address, .flags = cases[i].object_flags},
        };
        struct drm_i915_gem_execbuffer2 request = {
            .buffers_ptr = (uintptr_t)objects,
            .buffer_count = ARRAY_SIZE(objects),
            .batch_start_offset = cases[i].start,
            .flags = cases[i].flags,
            .rsvd1 = context.ctx_id,
        };

        assert_int_equal(call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &request), cases[i].code);
    }
    close(fd);
    assert_int_equal(node_report_count("refused"), ARRAY_SIZE(cases) - 1);
}

TEST(xe_refuses_a_bad_binding)
{
    struct xe_vm_create vm = {.flags = XE_VM_LONG_RUNNING};
    struct xe_object_create local = {
        .size = 64 * KIB, .placement = 2, .cpu_caching = XE_CPU_WRITE_BACK};
    struct xe_object_create cached = {
        .size = 4 * KIB, .placement = 1, .cpu_caching = XE_CPU_WRITE_BACK};

    open_node("dg2", "xe", "");
    assert_int_equal(call(XE_IOCTL_VM_CREATE, &vm), 0);
    assert_int_equal(call(XE_IOCTL_OBJECT_CREATE, &local), EINVAL);
    local.cpu_caching = XE_CPU_WRITE_COMBINED;
    assert_int_equal(call(XE_IOCTL_OBJECT_CREATE, &local), 0);
    assert_int_equal(call(XE_IOCTL_OBJECT_CREATE, &cached), 0);

    const struct xe_binding bad[] = {
        {.handle = local.handle, .address = 4 * KIB, .size = 64 * KIB},
        {.handle = local.handle, .size = 128 * KIB},
        {.handle = local.handle, .size = 64 * KIB, .address = UINT64_C(1) << 48},
        {.handle = local.handle, .size = 64 * KIB, .pat_index = 4},
        {.handle = local.handle, .size = 64 * KIB, .more_zero[3] = 1},
        {.handle = local.handle, .size = 64 * KIB, .action = XE_BIND_NOTHING},
        {.handle = cached.handle, .size = 4 * KIB, .pat_index = 1},
    };
    struct xe_bind request = {.vm = vm.vm, .binding_count = 1};
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        request.binding = bad[i];
        assert_int_equal(call(XE_IOCTL_BIND, &request), EINVAL);
    }
    request.binding.pat_index = 0;
    assert_int_equal(call(XE_IOCTL_BIND, &request), 0);
    close(fd);
}

TEST(cached_writes_do_not_reach_memory_that_is_not_coherent)
{
    open_node("skl", "i915", "non-coherent");

    uint32_t handle = i915_object();
    uint8_t *cached = i915_map(handle, I915_MMAP_OFFSET_WB);
    uint8_t *combined = i915_map(handle, I915_MMAP_OFFSET_WC);
    *cached = 1;
    assert_int_equal(*combined, 0);
    munmap(cached, 8 * KIB);
    munmap(combined, 8 * KIB);
    close(fd);
}

TEST(leaks_are_counted)
{
    struct drm_syncobj_create syncobj = {.flags = DRM_SYNCOBJ_CREATE_SIGNALED};

    open_node("skl", "i915", "");
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_CREATE, &syncobj), 0);

    struct drm_syncobj_handle export = {.handle = syncobj.handle,
                                        .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &export), 0);
    void *map = i915_map(i915_object(), I915_MMAP_OFFSET_WB);
    close(fd);
    assert_int_equal(node_report_count("leaked: 2 handles, 1 mappings, 1 descriptors"), 1);
    munmap(map, 8 * KIB);
    close(export.fd);
}

/* Maps 64 KiB of a card's memory, or of the system's. */
static uint8_t *map_on_card(const char *driver, bool local)
{
    struct drm_i915_gem_memory_class_instance region = {.memory_class = local};
    struct drm_i915_gem_create_ext_memory_regions regions = {.num_regions = 1,
                                                             .regions = (uintptr_t)&region};
    struct drm_i915_gem_create_ext i915 = {.size = 64 * KIB, .extensions = (uintptr_t)&regions};
    struct drm_i915_gem_mmap_offset i915_offset = {.flags = I915_MMAP_OFFSET_FIXED};
    struct xe_object_create xe = {
        .size = 64 * KIB, .placement = 1 << local, .cpu_caching = XE_CPU_WRITE_COMBINED};
    struct xe_object_offset xe_offset = {0};

    if (strcmp(driver, "xe") == 0) {
        assert_int_equal(call(XE_IOCTL_OBJECT_CREATE, &xe), 0);
        xe_offset.handle = xe.handle;
        assert_int_equal(call(XE_IOCTL_OBJECT_OFFSET, &xe_offset), 0);
    } else {
        assert_int_equal(call(DRM_IOCTL_I915_GEM_CREATE_EXT, &i915), 0);
        i915_offset.handle = i915.handle;
        assert_int_equal(call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &i915_offset), 0);
    }
    return mmap(NULL, 64 * KIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                xe_offset.offset ?: i915_offset.offset);
}

/* Reads 1 + 2 + 8 KiB and writes 4 + 3 + 16, each in another way. */
static void use_memory(uint8_t *map)
{
    volatile uint8_t *bytes = map;
    uint8_t copy[8 * KIB], *to = map + 8 * KIB, *from = map + 12 * KIB;
    size_t size = 16 * KIB;
    int file = memfd_create("file", 0);

    for (size_t i = 0; i < 4 * KIB; i++)
        bytes[i] = i / 7;
    for (size_t i = 0; i < KIB; i++)
        assert_int_equal(bytes[i], i / 7);

    assert_int_equal(write(file, map, 2 * KIB), 2 * KIB);
    assert_int_equal(ftruncate(file, 3 * KIB), 0);
    assert_int_equal(pread(file, map + 4 * KIB, 4 * KIB, 0), 3 * KIB);
    close(file);

    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(42) : "memory");
    assert_ptr_equal(to, map + 24 * KIB);
    to = copy;
    size = sizeof(copy);
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    assert_int_equal(to[-1], 42);
}

TEST(the_meter_counts_what_the_cpu_does_to_a_cards_memory_alone)
{
    static const char *const drivers[] = {"i915", "xe"};

    setenv("RENDER_NODE_METER", "1", true);
    for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
        open_node("dg2", drivers[i], "");
        for (int local = 0; local <= 1; local++) {
            uint8_t *map = map_on_card(drivers[i], local);

            use_memory(map);
            munmap(map, 64 * KIB);
        }
        close(fd);
        assert_int_equal(node_report_count("metered: 11264 bytes read, 23552 bytes written"), 1);
    }
    unsetenv("RENDER_NODE_METER");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(i915_refuses_a_bad_submission),
        cmocka_unit_test(xe_refuses_a_bad_binding),
        cmocka_unit_test(cached_writes_do_not_reach_memory_that_is_not_coherent),
        cmocka_unit_test(leaks_are_counted),
        cmocka_unit_test(the_meter_counts_what_the_cpu_does_to_a_cards_memory_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
