/* The calls and the facts that are the same under both drivers. */
#include <drm.h>
#include <string.h>

#include "node.h"

/* Keys of the firmware's table of the hardware. */
enum {
    HARDWARE_SLICES = 1,
    HARDWARE_SUBSLICES = 2,
    HARDWARE_EUS_PER_SUBSLICE = 3,
    HARDWARE_THREADS_PER_EU = 15,
    HARDWARE_RENDER_ENGINES = 23,
    HARDWARE_COMPUTE_ENGINES = 24,
    HARDWARE_CONTEXT_SAVE_MIB = 62,
    HARDWARE_L3_BANK_KIB = 64,
    HARDWARE_SLM_KIB = 65,
};

void set_bits(uint8_t *mask, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        mask[i / 8] |= 1 << i % 8;
}

size_t describe_hardware(void *reply)
{
    const struct part *part = settings.part;
    const struct {
        uint32_t key, length, value;
    } table[] = {
        {HARDWARE_SLICES, 1, part->slices},
        {HARDWARE_SUBSLICES, 1,
         part->slices *
             (settings.version == 1260 ? 8 : div_round_up(part->subslices, part->slices))},
        {HARDWARE_EUS_PER_SUBSLICE, 1, part->eus_per_subslice},
        {HARDWARE_THREADS_PER_EU, 1, part->threads_per_eu},
        {HARDWARE_RENDER_ENGINES, 1, settings.version != 1260},
        {HARDWARE_COMPUTE_ENGINES, 1, part->compute_engines},
        {HARDWARE_CONTEXT_SAVE_MIB, 1, 16},
        {HARDWARE_L3_BANK_KIB, 1, 512},
        {HARDWARE_SLM_KIB, 1, part->slm_kib},
    };

    if (settings.version < 1255)
        return 0;
    memcpy(reply, table, sizeof(table));
    return sizeof(table);
}

static int give_text(char *to, __kernel_size_t *length, const char *text)
{
    size_t size = to ? MIN(*length, strlen(text)) : 0;

    REQUIRE(CAN_READ(to, size), EFAULT);
    for (size_t i = 0; i < size; i++)
        to[i] = text[i];
    *length = strlen(text);
    return 0;
}

static int get_version(void *argument)
{
    struct drm_version *version = argument;

    version->version_major = 1;
    version->version_minor = settings.is_xe ? 1 : 6;
    version->version_patchlevel = 0;
    TRY(give_text(version->name, &version->name_len, settings.is_xe ? "xe" : "i915"));
    TRY(give_text(version->date, &version->date_len, "0"));
    return give_text(version->desc, &version->desc_len, "Intel graphics in software");
}

static int get_capability(void *argument)
{
    struct drm_get_cap *request = argument;

    request->value = request->capability == DRM_CAP_SYNCOBJ;
    return 0;
}

static int close_object(void *argument)
{
    const struct drm_gem_close *request = argument;

    return handle_close(request->handle, HANDLE_BUFFER);
}

static int create_syncobj(void *argument)
{
    struct drm_syncobj_create *request = argument;

    REQUIRE(!(request->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED), EINVAL);

    struct syncobj *syncobj = XNEW(struct syncobj);
    if (request->flags) {
        syncobj->fence = fence_new();
        fence_signal(syncobj->fence, 1);
    }
    request->handle = handle_add(HANDLE_SYNCOBJ, syncobj);
    return 0;
}

static int destroy_syncobj(void *argument)
{
    const struct drm_syncobj_destroy *request = argument;

    REQUIRE(!request->pad, EINVAL);
    return handle_close(request->handle, HANDLE_SYNCOBJ);
}

static int export_syncobj(void *argument)
{
    struct drm_syncobj_handle *request = argument;
    const struct syncobj *syncobj = handle_find(request->handle, HANDLE_SYNCOBJ);

    REQUIRE(!request->pad, EINVAL);
    LACKS(!request->flags, "descriptors of whole syncobjs");
    REQUIRE(request->flags == DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE, EINVAL);
    REQUIRE(syncobj, ENOENT);
    REQUIRE(syncobj->fence, EINVAL);
    request->fd = fence_export(syncobj->fence);
    return MIN(request->fd, 0);
}

static int wait_for_syncobjs(void *argument)
{
    const uint32_t known_flags =
        DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
    struct drm_syncobj_wait *request = argument;
    const uint32_t *handles = POINTER(request->handles);
    bool needs_all = request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;

    REQUIRE(!(request->flags & ~known_flags), EINVAL);
    REQUIRE(CAN_READ(handles, request->count_handles), EFAULT);
    do {
        unsigned signalled = 0;

        for (unsigned i = 0; i < request->count_handles; i++) {
            const struct syncobj *syncobj = handle_find(handles[i], HANDLE_SYNCOBJ);

            REQUIRE(syncobj, ENOENT);
            REQUIRE(syncobj->fence || request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT,
                    EINVAL);
            if (syncobj->fence && syncobj->fence->status && !signalled++)
                request->first_signaled = i;
        }
        if (signalled == request->count_handles || (signalled && !needs_all))
            return 0;
    } while (node_wait(MAX(request->timeout_nsec, 0)));
    return -ETIME;
}

const struct call drm_calls[] = {
    CALL(DRM_IOCTL_SYNCOBJ_WAIT, wait_for_syncobjs),
    ALLOCATING_CALL(DRM_IOCTL_SYNCOBJ_CREATE, create_syncobj),
    CALL(DRM_IOCTL_SYNCOBJ_DESTROY, destroy_syncobj),
    ALLOCATING_CALL(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, export_syncobj),
    CALL(DRM_IOCTL_GEM_CLOSE, close_object),
    CALL(DRM_IOCTL_VERSION, get_version),
    CALL(DRM_IOCTL_GET_CAP, get_capability),
    {0},
};
