/* SPDX-License-Identifier: MIT */
/* What lets one queue's kernels be preempted in mid-thread: see hw/save_area.h.
 *
 * It is large, and every job can do without. So it is made only while the tenant has memory to
 * spare, it is given up as other idle memory is, and the lack of one is never an error. */
#pragma once

#include "core/memory.h"
#include "hw/save_area.h"

struct save_area {
    struct memory *threads, *routine; /* both, or neither */
    uint64_t next_try_ns;
};

/* Says why the tenant would never get one on such a GPU; NULL if it can. */
const char *save_area_obstacle(const struct tenant *tenant, const struct hw_gpu *gpu);

/* Makes it if there is none, and it can be had. That waits for the supervisor, so after a refusal
 * it is not tried again at once. */
void save_area_provide(struct save_area *area, struct context *context, uint64_t now_ns);
void save_area_release(struct save_area *area);

/* For a batch. */
static inline struct hw_save_area save_area_addresses(const struct save_area *area)
{
    if (!area->threads)
        return (struct hw_save_area){0};
    return (struct hw_save_area){area->threads->span.address, area->routine->span.address};
}
