/* Calls on a render node that are the same for i915 and xe. */
#include "device/node.h"

#include <stdio.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "base/alloc.h"

/* The most that a command streamer or an EU reads ahead. */
#define PREFETCH_BYTES (4 * KIB)

/* Several compute engines (ccs_mode) share out the slices. Nothing says which are ours, so we count
 * on the smaller share, and on every core that is fused off being in it. */
static unsigned withheld_subslices(const struct hw_topology *topology, unsigned engine_count)
{
    unsigned slices = div_round_up(topology->max_subslices, XE_CORES_PER_SLICE);
    unsigned others = (slices - slices / engine_count) * XE_CORES_PER_SLICE;

    return MIN(others, topology->subslices - 1);
}

int node_new(const struct node_driver *driver, const struct hw_product *product, const char *name,
             int fd, struct node **result)
{
    CLEANUP(free) struct node *node = xcalloc(1, driver->size);
    struct device *device = &node->base.device;

    node->fd = fd;
    node->can_preempt = product->generation->can_preempt;
    snprintf(node->name, sizeof(node->name), "%s", name);
    node->base.ops = driver->ops;
    node->base.prefetch_bytes = PREFETCH_BYTES;
    *device = (struct device){
        .name = node->name,
        .driver = driver->name,
        .page_bytes = HOST_PAGE_BYTES,
        .gpu.product = product,
        .gpu.topology.threads_per_eu = product->topology.threads_per_eu,
    };

    int status = driver->probe(node);
    if (status < 0)
        return status;

    struct hw_gpu *gpu = &device->gpu;
    if (!gpu->topology.subslices || !gpu->topology.eus_per_subslice || !gpu->timestamp_hz)
        return -ENODATA;

    /* A driver need not show the subslices that are fused off at the top. */
    gpu->topology.max_subslices = MAX(gpu->topology.max_subslices, product->topology.max_subslices);
    gpu->topology.withheld_subslices = withheld_subslices(&gpu->topology, node->engine_count);
    node->base.has_own_memory = node->local_bytes;
    gpu->max_buffer_bytes = MIN(node->system_bytes, backend_address_limit(gpu->address_bits) / 2);
    device->memory_bytes = node->local_bytes ?: node->system_bytes;
    *result = TAKE_POINTER(node);
    return 0;
}

void node_free(struct node *node)
{
    close(node->fd);
    free(node);
}

int node_call(const struct node *node, unsigned long request, void *argument)
{
    return drmIoctl(node->fd, request, argument) < 0 ? -errno : 0;
}

int node_map(const struct node *node, struct allocation *allocation, uint64_t offset)
{
    void *map =
        mmap(NULL, allocation->pages.size, PROT_READ | PROT_WRITE, MAP_SHARED, node->fd, offset);

    if (map == MAP_FAILED)
        return -errno;
    allocation->pages.map = map;
    return 0;
}

void node_close_object(const struct node *node, struct allocation *allocation)
{
    if (allocation->pages.map && !allocation->memory.is_import)
        munmap(allocation->pages.map, allocation->pages.size);
    if (allocation->handle)
        node_call(node, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = allocation->handle});
}

void node_report_hang(struct device_queue *queue)
{
    queue->pending->hung = true;
    error_set(
        &queue->pending->error, ERROR_FAULT, NULL,
        "%s reset the GPU during this run: a kernel faulted, or did not yield when the driver "
        "asked for the GPU. Unless it is preempted in mid-thread, each group must then end "
        "within as little as 640 ms. "
        "A reset stalls other clients, so it is a strike against this tenant",
        queue->backend->device.driver);
}

unsigned count_bits(const uint8_t *mask, size_t size)
{
    unsigned count = 0;

    for (size_t i = 0; i < size; i++)
        count += __builtin_popcount(mask[i]);
    return count;
}
