/* SPDX-License-Identifier: MIT */
/* A dispatch's global size, group size and offset. */
#pragma once

#include "zebinctl/job/job.h"

struct geometry {
    uint64_t global[3], local[3], offset[3];
    bool has_local;
};

/* Reads them, once every buffer is resolved. */
void geometry_evaluate(const struct job *job, struct dispatch *dispatch);

bool geometry_varies(const struct dispatch *dispatch);
struct geometry geometry_at(const struct dispatch *dispatch, uint64_t repetition);
