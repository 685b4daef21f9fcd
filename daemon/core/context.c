/* SPDX-License-Identifier: MIT */
#include "core/context.h"

#include <assert.h>

#include "base/alloc.h"
#include "base/clock.h"

struct context *context_new(struct device *device, struct tenant *tenant, struct error *error)
{
    if (!device_start(device, tenant_sharing(tenant), error))
        return NULL;

    struct context *context = XNEW(struct context);
    context->device = device;
    context->tenant = tenant;
    return context;
}

void context_stop(struct context *context)
{
    device_stop(context->device);
}

void context_free(struct context *context)
{
    assert(LIST_EMPTY(&context->queues) && !context->builtin);
    free(context);
}

int64_t context_ticks_to_ns(const struct context *context, uint64_t ticks)
{
    double ns = (double)ticks * NS_PER_S / (double)context->device->gpu.timestamp_hz;

    return (int64_t)MIN(ns, (double)(INT64_MAX / 4));
}
