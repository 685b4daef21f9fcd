/* SPDX-License-Identifier: MIT */
/* The images and samplers of a job file. */
#pragma once

#include "zebinctl/job/job.h"

/* Makes a buffer an image, if it is one. It has its type and shape; `model` is what it is like. */
void image_choose(struct buffer *buffer, const struct buffer *model);

struct zebind_sampler sampler_read(const struct tree_node *node);
