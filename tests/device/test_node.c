/* What the node does beyond answering as the drivers do, which test_ioctl_probes.py covers. */
#include "rig.h"

#include <fcntl.h>
#include <i915_drm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "device/xe_uapi.h"
#include "hw/layout.h"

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

TEST(a_refusal_is_reported_with_its_rule)
{
    open_node("lnl", "xe", "");
    assert_int_equal(call(XE_IOCTL_VM_CREATE, &(struct xe_vm_create){.flags = 1 << 30}), EINVAL);
    close(fd);
    assert_int_equal(node_report_count("refused: create_vm needs !(request->flags &"), 1);
}

TEST(what_the_node_cannot_do_is_named)
{
    open_node("skl", "i915", "");

    struct drm_i915_gem_exec_object2 unpinned = {.handle = i915_object()};
    struct drm_i915_gem_execbuffer2 request = {.buffers_ptr = (uintptr_t)&unpinned,
                                               .buffer_count = 1};
    assert_int_equal(call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &request), ENOSYS);
    close(fd);
    assert_int_equal(node_report_count("refused: the node has no relocations"), 1);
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

/* Starts a batch that never ends on a new context, and returns the context. */
static uint32_t i915_spin(uint32_t batch, bool yields)
{
    struct drm_i915_gem_context_create context = {0};
    struct drm_i915_gem_exec_object2 object = {.handle = batch, .flags = EXEC_OBJECT_PINNED};
    uint32_t *map = i915_map(batch, I915_MMAP_OFFSET_WB);

    if (yields)
        hw_mi_arb_check_pack(HW_ISA_XE_LP, map, &(struct hw_mi_arb_check){0});
    hw_mi_batch_buffer_start_pack(HW_ISA_XE_LP, map + 1,
                                  &(struct hw_mi_batch_buffer_start){.per_process_gtt = true});
    munmap(map, 8 * KIB);

    assert_int_equal(call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &context), 0);
    struct drm_i915_gem_context_param fleeting = {.ctx_id = context.ctx_id,
                                                  .param = I915_CONTEXT_PARAM_PERSISTENCE};
    struct drm_i915_gem_execbuffer2 request = {
        .buffers_ptr = (uintptr_t)&object, .buffer_count = 1, .rsvd1 = context.ctx_id};
    assert_int_equal(call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &fleeting), 0);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &request), 0);
    return context.ctx_id;
}

TEST(i915_resets_only_a_batch_that_does_not_yield)
{
    static const struct {
        const char *faults;
        bool yields, is_destroyed;
    } cases[] = {
        {"slow-stop", .yields = true, .is_destroyed = true},
        {"slow-stop,clock-speed=100", .is_destroyed = true},
        {"slow-stop,clock-speed=100", .is_destroyed = false},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        open_node("tgllp", "i915", cases[i].faults);

        struct drm_i915_gem_wait wait = {.bo_handle = i915_object(), .timeout_ns = -1};
        struct drm_i915_gem_context_destroy destroy = {
            .ctx_id = i915_spin(wait.bo_handle, cases[i].yields)};
        if (cases[i].is_destroyed)
            assert_int_equal(call(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, &destroy), 0);
        assert_int_equal(call(DRM_IOCTL_I915_GEM_WAIT, &wait), 0);
        close(fd);
        assert_int_equal(node_report_count("timeout: a batch did not yield"), !cases[i].yields);
    }
}

TEST(only_xe_drops_the_batch_after_a_reset)
{
    for (const struct setup *setup = HARDWARE_SETUPS; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, (struct setup){setup->product, setup->driver, "reset=1"});
        uint64_t address = rig_allocate(&rig, 8, DEVICE_MEMORY_BUFFER)->span.address;
        assert_int_equal(rig_copy(&rig, address + 4, address), ERROR_FAULT);
        rig_check_works(&rig);
        rig_close(&rig);
        assert_int_equal(node_report_count("injected: a batch is dropped"),
                         strcmp(setup->driver, "xe") == 0);
    }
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
        cmocka_unit_test(a_refusal_is_reported_with_its_rule),
        cmocka_unit_test(what_the_node_cannot_do_is_named),
        cmocka_unit_test(cached_writes_do_not_reach_memory_that_is_not_coherent),
        cmocka_unit_test(i915_resets_only_a_batch_that_does_not_yield),
        cmocka_unit_test(only_xe_drops_the_batch_after_a_reset),
        cmocka_unit_test(leaks_are_counted),
        cmocka_unit_test(the_meter_counts_what_the_cpu_does_to_a_cards_memory_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
