/* SPDX-License-Identifier: MIT */
/* A connection's use of one device. Every other object of the core belongs to a context, and counts
 * its references: whoever still needs one holds it, so releasing it early is always safe. */
#pragma once

#include <sys/queue.h>

#include "core/tenant.h"
#include "device/device.h"

struct context {
    struct device *device;
    struct tenant *tenant;

    LIST_HEAD(, queue) queues;
    LIST_HEAD(, memory) buffers; /* all that holds the data of clients and their programs */
    LIST_HEAD(, share) mirrors;
    LIST_HEAD(, share) lacking_atomics; /* shares that a kernel with atomics turns into mirrors */
    struct module *builtin;             /* NULL until a copy or a fill needs it */
    int64_t clock_offset_ns;            /* from the GPU's clock to the host's */
};

/* Starts the device. */
struct context *context_new(struct device *device, struct tenant *tenant, struct error *error);

/* Ends all work. Its queues must be abandoned next; after that, objects can only be released. */
void context_stop(struct context *context);

/* Once it is stopped, and nothing that belongs to it is left. */
void context_free(struct context *context);

/* Ticks come from memory that a kernel can write, so the result is only sure to be in range. */
int64_t context_ticks_to_ns(const struct context *context, uint64_t ticks);
