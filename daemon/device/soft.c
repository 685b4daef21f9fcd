/* The software GPU as a device: memory from the host, and batches on a thread. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "device/backend.h"
#include "device/waiter.h"
#include "soft/gpu.h"

#define MAX_BUFFER_BYTES (64 * GIB)
#define TIMESTAMP_HZ 19200000

struct soft_backend {
    struct backend base;
    char name[32];
    unsigned threads;
    struct soft_space *space;
    struct soft_host host;
};

/* Each queue is a GPU of its own, with its own threads, on the one address space. */
struct soft_queue {
    struct device_queue base;
    struct soft_gpu *gpu;
    struct waiter runner;
    uint64_t batch_address;
    struct soft_watch *watch;
    bool succeeded;
    struct soft_fault fault;
};

static struct soft_backend *soft_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct soft_backend, base);
}

static struct soft_queue *queue_of(struct device_queue *base)
{
    return CONTAINER_OF(base, struct soft_queue, base);
}

static void wait_for_turn(const struct soft_host *host, const atomic_bool *cancel)
{
    struct shared_event *changed =
        CONTAINER_OF(host, struct soft_backend, host)->base.sharing.changed;

    for (uint32_t seen = changed->count; *host->must_wait && !*cancel; seen = changed->count)
        shared_event_sleep(changed, seen, NS_PER_S);
}

static int soft_start(struct backend *backend, UNUSED int priority)
{
    const struct device_sharing *sharing = &backend->sharing;

    soft_of(backend)->space = soft_space_new();
    soft_of(backend)->host =
        (struct soft_host){sharing->budget, sharing->must_wait, wait_for_turn, sharing->busy_count};
    return 0;
}

static void soft_stop(UNUSED struct backend *backend)
{
}

static void soft_destroy(struct backend *backend)
{
    struct soft_backend *soft = soft_of(backend);

    if (soft->space)
        soft_space_free(soft->space);
    free(soft);
}

static int soft_adopt(struct backend *backend, struct allocation *allocation)
{
    return soft_space_map(soft_of(backend)->space, allocation->pages, true) ? 0 : -EEXIST;
}

static int soft_create(struct backend *backend, struct allocation *allocation)
{
    struct gpu_span *pages = &allocation->pages;

    pages->map = mmap(NULL, pages->size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages->map == MAP_FAILED)
        return -errno;

    /* Buffers are used from end to end, but little of a scratch area ever is. */
    if (pages->size >= HUGE_PAGE_BYTES)
        madvise(pages->map, pages->size,
                allocation->use == DEVICE_MEMORY_SCRATCH ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);

    int result = soft_adopt(backend, allocation);
    if (result < 0)
        munmap(pages->map, pages->size);
    return result;
}

static void soft_release(struct backend *backend, struct allocation *allocation)
{
    soft_space_unmap(soft_of(backend)->space, allocation->pages.address, allocation->pages.size);
    if (!allocation->memory.is_import)
        munmap(allocation->pages.map, allocation->pages.size);
}

static void execute(struct waiter *runner)
{
    struct soft_queue *queue = CONTAINER_OF(runner, struct soft_queue, runner);

    queue->succeeded = queue->watch ? soft_gpu_watch(queue->gpu, queue->batch_address, queue->watch,
                                                     &runner->interrupted, &queue->fault)
                                    : soft_gpu_execute(queue->gpu, queue->batch_address,
                                                       &runner->interrupted, &queue->fault);
}

static void on_executed(struct waiter *runner)
{
    struct soft_queue *queue = CONTAINER_OF(runner, struct soft_queue, runner);

    if (!queue->succeeded) {
        queue->base.pending->error = queue->fault.error;
        queue->base.pending->place = queue->fault.place;
        queue->base.pending->location = queue->fault.location;
    }
    backend_finish(&queue->base);
}

static int soft_open_queue(struct device_queue *base, uv_loop_t *loop)
{
    struct soft_backend *soft = soft_of(base->backend);
    struct soft_queue *queue = queue_of(base);

    queue->runner = (struct waiter){.block = execute, .done = on_executed};
    int result = waiter_init(&queue->runner, loop);
    if (result < 0)
        return result;

    queue->gpu = soft_gpu_new(&soft->base.device.gpu, soft->space, soft->threads);
    if (soft->host.must_wait)
        soft_gpu_set_host(queue->gpu, &soft->host);
    return 0;
}

static void soft_trim_queue(struct device_queue *base)
{
    soft_gpu_trim(queue_of(base)->gpu);
}

static void soft_close_queue(struct device_queue *base)
{
    struct soft_queue *queue = queue_of(base);

    waiter_stop(&queue->runner);
    backend_close_handle(base, (uv_handle_t *)&queue->runner.wake_loop);
    soft_gpu_free(queue->gpu);
}

static int soft_submit(struct device_queue *base)
{
    queue_of(base)->batch_address = base->pending->start_address;
    queue_of(base)->watch = base->pending->watch;
    return waiter_run(&queue_of(base)->runner);
}

static void soft_cancel(struct device_queue *base)
{
    queue_of(base)->runner.interrupted = true;
    if (base->backend->sharing.changed)
        shared_event_announce(base->backend->sharing.changed);
}

static const struct backend_ops soft_ops = {
    .start = soft_start,
    .stop = soft_stop,
    .destroy = soft_destroy,
    .create = soft_create,
    .adopt = soft_adopt,
    .release = soft_release,
    .queue_bytes = sizeof(struct soft_queue),
    .open_queue = soft_open_queue,
    .trim_queue = soft_trim_queue,
    .close_queue = soft_close_queue,
    .submit = soft_submit,
    .cancel = soft_cancel,
};

struct backend *soft_backend_new(const struct hw_product *product, unsigned threads)
{
    struct soft_backend *soft = XNEW(struct soft_backend);

    snprintf(soft->name, sizeof(soft->name), "soft-%s", product->target);
    soft->threads = threads;
    soft->base.ops = &soft_ops;
    soft->base.device = (struct device){
        .name = soft->name,
        .driver = "soft",
        .is_software = true,
        .page_bytes = HOST_PAGE_BYTES,
        .pci_id = product->pci_ids[0],
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * HOST_PAGE_BYTES,
        .gpu.product = product,
        .gpu.topology = product->topology,
        .gpu.address_bits = 48,
        .gpu.timestamp_hz = TIMESTAMP_HZ,
        .gpu.max_buffer_bytes = MAX_BUFFER_BYTES,
    };
    return &soft->base;
}
