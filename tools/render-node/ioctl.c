/* The node's descriptors: opening, the dispatch of ioctls, and the leak report when it is closed.
 */
#include <drm.h>
#include <linux/sync_file.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "node.h"

enum {
    MAX_DESCRIPTORS = 4096,
    MAX_ARGUMENT_BYTES = 256, /* more than any call reads */
};

static atomic_bool node_descriptors[MAX_DESCRIPTORS];
static struct fence *_Atomic fence_descriptors[MAX_DESCRIPTORS];
static unsigned open_count;
static unsigned call_count, allocation_count;

bool node_is_open(void)
{
    return open_count;
}

bool is_node(int fd)
{
    return fd >= 0 && fd < MAX_DESCRIPTORS && node_descriptors[fd];
}

struct fence *fence_of_descriptor(int fd)
{
    return fd >= 0 && fd < MAX_DESCRIPTORS ? fence_descriptors[fd] : NULL;
}

static bool is_fence(int fd)
{
    return fence_of_descriptor(fd);
}

static int check_descriptor(int fd)
{
    if (fd < 0 || fd >= MAX_DESCRIPTORS)
        die("too many descriptors are open");
    return fd;
}

void adopt_fence_descriptor(int fd, struct fence *fence)
{
    fence_descriptors[check_descriptor(fd)] = fence_hold(fence);
}

int node_open(int flags)
{
    if (settings.faults.no_access) {
        errno = EACCES;
        return -1;
    }

    pthread_mutex_lock(&node_lock);
    arena_open();
    int fd = check_descriptor(arena_duplicate(flags));
    node_descriptors[fd] = true;
    if (!open_count++ && settings.meters)
        meter_start();
    pthread_mutex_unlock(&node_lock);
    return fd;
}

static void close_last(void)
{
    bool was_unplugged = node.unplugged_at_ns;
    unsigned handles = handle_close_all(), descriptors = 0;

    queues_finish();
    if (settings.meters)
        meter_stop();
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        descriptors += is_fence(fd);

    /* Once the device is gone, closing the file is the only way to give a handle back. */
    if (allocation_count)
        report("leaked: %u handles, %u mappings, %u descriptors", was_unplugged ? 0 : handles,
               mapping_count(), descriptors);
    call_count = allocation_count = 0;
}

EXPORT int close(int fd)
{
    if (is_node(fd) || is_fence(fd)) {
        pthread_mutex_lock(&node_lock);
        fence_drop(atomic_exchange(&fence_descriptors[fd], NULL));
        if (atomic_exchange(&node_descriptors[fd], false) && !--open_count)
            close_last();
        pthread_mutex_unlock(&node_lock);
    }
    return syscall(SYS_close, fd);
}

/* As in the kernel, the number alone chooses the call. */
static const struct call *find_call(unsigned long request)
{
    static const struct call *const i915[] = {i915_execbuffer_calls, i915_calls,       drm_calls,
                                              i915_context_calls,    i915_query_calls, NULL};
    static const struct call *const xe[] = {xe_queue_calls, xe_bind_calls,  xe_calls,
                                            drm_calls,      xe_query_calls, NULL};

    for (const struct call *const *table = settings.is_xe ? xe : i915; *table; table++)
        for (const struct call *call = *table; call->handler; call++)
            if (_IOC_NR(call->request) == _IOC_NR(request))
                return call;
    return NULL;
}

static int call_node(unsigned long request, void *argument)
{
    const struct call *call = find_call(request);

    if (node_is_unplugged())
        return -ENODEV;
    if (settings.faults.eintr && ++call_count % 2)
        return -EINTR;
    REQUIRE(_IOC_TYPE(request) == DRM_IOCTL_BASE, ENOTTY);
    if (!call) {
        report("refused: there is no ioctl 0x%lx", request);
        return -EINVAL;
    }
    if (call->allocates && ++allocation_count == settings.faults.enomem) {
        report("injected: ENOMEM in %s", call->name);
        return -ENOMEM;
    }

    uint64_t copy[MAX_ARGUMENT_BYTES / sizeof(uint64_t)] = {0};
    size_t size = MIN(_IOC_SIZE(request), sizeof(copy));
    REQUIRE(is_mapped((uintptr_t)argument, _IOC_SIZE(request)), EFAULT);
    if (_IOC_DIR(request & call->request) & _IOC_WRITE)
        memcpy(copy, argument, size);
    int result = call->handler(copy);
    if (_IOC_DIR(request & call->request) & _IOC_READ)
        memcpy(argument, copy, size);
    return result;
}

static int call_fence(int fd, unsigned long request, struct sync_file_info *info)
{
    REQUIRE(request == SYNC_IOC_FILE_INFO, ENOTTY);
    REQUIRE(CAN_READ(info, 1), EFAULT);
    REQUIRE(!info->flags && !info->pad, EINVAL);
    LACKS(info->num_fences, "details of a sync file's fences");
    info->num_fences = 1;
    info->status = fence_descriptors[fd]->status;
    return 0;
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (!is_node(fd) && !is_fence(fd))
        return REAL(ioctl)(fd, request, argument);

    /* Each request costs one system call, as on a real device. Made with the request itself, it
     * also has to pass the caller's seccomp filter. */
    if (settings.is_null)
        REAL(fstat)(fd, &(struct stat){0});
    else if (REAL(ioctl)(fd, request, argument) < 0 && errno != ENOTTY)
        die("ioctl 0x%lx does not reach the kernel: %m", request);

    pthread_mutex_lock(&node_lock);
    int result =
        is_node(fd) ? call_node((uint32_t)request, argument) : call_fence(fd, request, argument);
    pthread_mutex_unlock(&node_lock);
    if (result < 0)
        errno = -result;
    return result < 0 ? -1 : 0;
}
