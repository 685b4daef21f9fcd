/* SPDX-License-Identifier: MIT */
/* The protocol's Image and Sampler. Each function gives NULL if it cannot build one. */
#pragma once

#include <jansson.h>

#include "libzebind/zebind.h"

json_t *image_describe(const struct zebind_image *image);
json_t *image_describe_by_extents(const char *kind, const char *order, const char *channel,
                                  const uint64_t *extents);

json_t *sampler_describe(const struct zebind_sampler *sampler);
