/* SPDX-License-Identifier: MIT */
/* i915's interface, with what Debian 12's header lacks. */
#pragma once

#include <i915_drm.h>
#include <stdint.h>

enum {
    I915_CREATE_SET_PAT = 2,
    I915_RENDER_TIMESTAMP = 0x2358, /* the only register that a program may read */
};

struct i915_set_pat {
    struct i915_user_extension base;
    uint32_t pat_index;
    uint32_t unused;
};
