/* SPDX-License-Identifier: MIT */
/* A device that only hands out addresses, so that batches can be made for a GPU that is not there.
 */
#include "base/alloc.h"
#include "device/backend.h"

static int null_start(UNUSED struct backend *backend, UNUSED int priority)
{
    return 0;
}

static void null_stop(UNUSED struct backend *backend)
{
}

static void null_destroy(struct backend *backend)
{
    free(backend);
}

static int null_create(UNUSED struct backend *backend, struct allocation *allocation)
{
    if (allocation->use != DEVICE_MEMORY_CONTROL)
        return 0;
    allocation->pages.map = calloc(1, allocation->pages.size);
    return allocation->pages.map ? 0 : -ENOMEM;
}

static void null_release(UNUSED struct backend *backend, struct allocation *allocation)
{
    free(allocation->pages.map);
}

static const struct backend_ops null_ops = {
    .start = null_start,
    .stop = null_stop,
    .destroy = null_destroy,
    .create = null_create,
    .release = null_release,
};

struct device *device_new_null(const struct hw_gpu *gpu)
{
    struct backend *backend = XNEW(struct backend);

    backend->ops = &null_ops;
    backend->device = (struct device){
        .name = gpu->product->target,
        .driver = "null",
        .is_software = true,
        .is_null = true,
        .page_bytes = HOST_PAGE_BYTES,
        .gpu = *gpu,
    };
    return &backend->device;
}
