/* SPDX-License-Identifier: MIT */
#include "core/save_area.h"

#include "base/clock.h"
#include "hw/product.h"

enum {
    RETRY_MS = 1000,
};

static const char *find_routine(const struct tenant *tenant, const struct hw_gpu *gpu,
                                struct control_routine *routine)
{
    const struct tenant_limits *limits = tenant_limits(tenant);
    const uint64_t product = gpu->product - hw_products;

    if (!hw_can_save_threads(gpu->product->generation))
        return "that takes Xe2 or later";
    if (!limits->mid_thread_preemption)
        return "the daemon's configuration turns that off for this tenant";
    if (!control_read_routine(tenant_routines_fd(tenant), product, routine, NULL))
        return control_find_compiler(tenant_compilers(tenant), product)
                   ? "the daemon's compiler has no system routine for it"
                   : "the daemon has no compiler for it, and so no system routine";
    if (routine->save_area_bytes > control_spare_bytes(limits->memory_bytes))
        return "a save area would take over a quarter of this tenant's memory";
    return NULL;
}

const char *save_area_obstacle(const struct tenant *tenant, const struct hw_gpu *gpu)
{
    return find_routine(tenant, gpu, &(struct control_routine){0});
}

static struct memory *allocate(struct context *context, uint64_t size, enum device_memory_use use)
{
    return memory_new(context, &(struct memory_request){size, use, .is_optional = true},
                      &(struct error){0});
}

/* Each area has its own copy of the routine, so what a stray kernel does to one ends with it. */
static bool make(struct save_area *area, struct context *context)
{
    const struct hw_gpu *gpu = &context->device->gpu;
    struct control_routine routine;

    if (find_routine(context->tenant, gpu, &routine))
        return false;
    area->threads = allocate(context, routine.save_area_bytes, DEVICE_MEMORY_SCRATCH);
    if (area->threads)
        area->routine = allocate(context, routine.code_bytes, DEVICE_MEMORY_ROUTINE);
    return area->routine &&
           control_read_routine(tenant_routines_fd(context->tenant), gpu->product - hw_products,
                                &routine, area->routine->span.map);
}

void save_area_provide(struct save_area *area, struct context *context, uint64_t now_ns)
{
    if (area->threads || now_ns < area->next_try_ns || make(area, context))
        return;
    save_area_release(area);
    area->next_try_ns = now_ns + RETRY_MS * NS_PER_MS;
}

void save_area_release(struct save_area *area)
{
    memory_release(area->threads);
    memory_release(area->routine);
    *area = (struct save_area){0};
}
