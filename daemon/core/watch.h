/* SPDX-License-Identifier: MIT */
/* Tells the software GPU what a launch may touch, so that it can check it or count what it does. */
#pragma once

#include "core/list.h"

/* `batch` holds the launch. It is charged to the tenant, and fails with LimitExceeded. */
struct soft_watch *watch_new(struct context *context, const struct launch *launch,
                             struct gpu_span batch, bool checks, bool counts, struct error *error);

/* Takes NULL too. */
void watch_free(struct context *context, struct soft_watch *watch);

/* Fails with Unsupported on a real GPU. `feature` is "check" or "count". */
bool watch_is_possible(const struct device *device, const char *feature, struct error *error);
