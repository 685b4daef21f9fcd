/* Fences, their descriptors, and the one condition that everything waits on. */
#include <fcntl.h>
#include <sys/eventfd.h>

#include "node.h"

pthread_mutex_t node_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

bool node_wait(uint64_t deadline_ns)
{
    struct timespec deadline = {deadline_ns / NS_PER_S, deadline_ns % NS_PER_S};

    if (monotonic_ns() >= deadline_ns)
        return false;
    pthread_cond_clockwait(&changed, &node_lock, CLOCK_MONOTONIC, &deadline);
    return true;
}

void node_wake(void)
{
    pthread_cond_broadcast(&changed);
}

uint64_t time_left_ns(uint64_t deadline_ns)
{
    uint64_t now_ns = monotonic_ns();

    return deadline_ns - MIN(now_ns, deadline_ns);
}

struct fence *fence_new(void)
{
    return fence_hold(XNEW(struct fence));
}

struct fence *fence_hold(struct fence *fence)
{
    if (fence)
        fence->references++;
    return fence;
}

void fence_drop(struct fence *fence)
{
    if (fence && !--fence->references) {
        free(fence->wakers);
        free(fence);
    }
}

void fence_signal(struct fence *fence, int status)
{
    fence->status = status;
    for (size_t i = 0; i < fence->waker_count; i++) {
        eventfd_write(fence->wakers[i], 1);
        close(fence->wakers[i]);
    }
    fence->waker_count = 0;
    node_wake();
}

/* An eventfd polls as a sync_file does. */
int fence_export(struct fence *fence)
{
    int fd = eventfd(fence->status != 0, EFD_CLOEXEC);

    if (fd < 0)
        return -errno;
    if (!fence->status)
        *XAPPEND(fence->wakers, fence->waker_count) = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    adopt_fence_descriptor(fd, fence);
    return fd;
}

void syncobj_set(struct syncobj *syncobj, struct fence *fence)
{
    fence_hold(fence);
    fence_drop(syncobj->fence);
    syncobj->fence = fence;
}
