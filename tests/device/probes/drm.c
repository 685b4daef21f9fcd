/* SPDX-License-Identifier: MIT */
/* The calls that DRM answers for both drivers. */
#include <drm.h>
#include <linux/sync_file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "probes.h"

uint32_t new_syncobj(bool signalled)
{
    struct drm_syncobj_create create = {.flags = signalled ? DRM_SYNCOBJ_CREATE_SIGNALED : 0};

    MUST(call(DRM_IOCTL_SYNCOBJ_CREATE, &create));
    return create.handle;
}

int wait_for_syncobj(uint32_t handle, uint64_t timeout_ns)
{
    return call(DRM_IOCTL_SYNCOBJ_WAIT,
                &(struct drm_syncobj_wait){.handles = AT(handle),
                                           .count_handles = 1,
                                           .timeout_nsec = monotonic_ns() + timeout_ns});
}

static void probe_dispatch(void)
{
    const unsigned number = _IOC_NR(DRM_IOCTL_GET_CAP);
    uint64_t argument[128] = {DRM_CAP_SYNCOBJ};

    SUBJECT("ioctl");
    ANSWER("not DRM's type", call(_IOWR('x', number, struct drm_get_cap), argument));
    ANSWER("unknown number", call(DRM_IOWR(DRM_COMMAND_END - 1, uint64_t), argument));
    ANSWER("shorter argument", call(DRM_IOWR(number, uint64_t), argument));
    ANSWER("longer argument", call(DRM_IOWR(number, argument), argument));
    ANSWER("unmapped argument", call(DRM_IOCTL_GET_CAP, (void *)UNMAPPED));
    ANSWER("unknown object to close",
           call(DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = UNKNOWN_ID}));
}

static void probe_version(void)
{
    char name[1];
    struct drm_version it, valid = {.name = name, .name_len = sizeof(name)};

    SUBJECT("VERSION", DRM_IOCTL_VERSION);
    PROBE("short buffer", UNCHANGED);
    PROBE("no buffer", it.name = NULL);
    PROBE("unmapped buffer", it.name = (char *)UNMAPPED);
}

static void probe_syncobj_create(void)
{
    struct drm_syncobj_create it, valid = {0};

    SUBJECT("SYNCOBJ_CREATE", DRM_IOCTL_SYNCOBJ_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("unknown flag", it.flags = UNKNOWN_FLAG);
}

static void probe_syncobj_destroy(void)
{
    struct drm_syncobj_destroy it, valid = {.handle = new_syncobj(false)};

    SUBJECT("SYNCOBJ_DESTROY", DRM_IOCTL_SYNCOBJ_DESTROY);
    PROBE("padding", it.pad = 1);
    PROBE("valid", UNCHANGED);
    PROBE("again", UNCHANGED);
}

static void probe_syncobj_wait(void)
{
    const uint32_t empty = new_syncobj(false);
    const uint32_t later = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
    struct {
        struct drm_syncobj_wait call;
        uint32_t handles[2];
    } it, valid = {{.handles = AT(it.handles), .count_handles = 2},
                   {new_syncobj(true), new_syncobj(true)}};

    SUBJECT("SYNCOBJ_WAIT", DRM_IOCTL_SYNCOBJ_WAIT);
    PROBE("valid", UNCHANGED);
    PROBE("padding", it.call.pad = 1);
    PROBE("unknown flag", it.call.flags = UNKNOWN_FLAG);
    PROBE("no handles", it.call.count_handles = 0);
    PROBE("unmapped handles", it.call.handles = UNMAPPED);
    PROBE("unknown handle", it.handles[1] = UNKNOWN_ID);
    PROBE("no fence", it.handles[1] = empty);
    PROBE("any, one yet to be submitted", it.handles[1] = empty, it.call.flags = later);
    PROBE("all, one yet to be submitted", it.handles[1] = empty,
          it.call.flags = later | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL);
}

static int call_file(int fd, unsigned long request, void *argument)
{
    return ioctl(fd, request, argument) < 0 ? errno : 0;
}

static void probe_sync_file(void)
{
    struct drm_syncobj_handle it,
        valid = {.handle = new_syncobj(true),
                 .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};

    SUBJECT("SYNCOBJ_HANDLE_TO_FD", DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD);
    PROBE("padding", it.pad = 1);
    PROBE("unknown flag", it.flags |= UNKNOWN_FLAG);
    PROBE("unknown handle", it.handle = UNKNOWN_ID);
    PROBE("no fence", it.handle = new_syncobj(false));
    PROBE("valid", UNCHANGED);

    CLEANUP(close) int fd = it.fd;
    SUBJECT("SYNC_IOC_FILE_INFO");
    ANSWER("valid", call_file(fd, SYNC_IOC_FILE_INFO, &(struct sync_file_info){0}));
    ANSWER("flag", call_file(fd, SYNC_IOC_FILE_INFO, &(struct sync_file_info){.flags = 1}));
    ANSWER("padding", call_file(fd, SYNC_IOC_FILE_INFO, &(struct sync_file_info){.pad = 1}));
    ANSWER("unmapped argument", call_file(fd, SYNC_IOC_FILE_INFO, (void *)UNMAPPED));
    ANSWER("another call", call_file(fd, DRM_IOCTL_VERSION, &(struct drm_version){0}));
}

static int try_mmap(size_t size, int flags, uint64_t offset)
{
    void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, node_fd, offset);

    return map == MAP_FAILED ? errno : munmap(map, size);
}

void probe_mmap(uint64_t offset)
{
    SUBJECT("mmap");
    ANSWER("whole", try_mmap(OBJECT_BYTES, MAP_SHARED, offset));
    ANSWER("first page", try_mmap(PAGE, MAP_SHARED, offset));
    ANSWER("second page", try_mmap(PAGE, MAP_SHARED, offset + PAGE));
    ANSWER("past the end", try_mmap(OBJECT_BYTES + PAGE, MAP_SHARED, offset));
    ANSWER("private", try_mmap(OBJECT_BYTES, MAP_PRIVATE, offset));
    ANSWER("no object", try_mmap(PAGE, MAP_SHARED, 0));
}

void probe_drm(void)
{
    SUBJECT("GET_CAP");
    ANSWER("syncobjs",
           call(DRM_IOCTL_GET_CAP, &(struct drm_get_cap){.capability = DRM_CAP_SYNCOBJ}));
    probe_dispatch();
    probe_version();
    probe_syncobj_create();
    probe_syncobj_destroy();
    probe_syncobj_wait();
    probe_sync_file();
}
