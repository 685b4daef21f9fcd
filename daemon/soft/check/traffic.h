/* SPDX-License-Identifier: MIT */
/* Counts the bytes and cache lines that the running message touches. */
#pragma once

#include "soft/check/state.h"

static inline void traffic_begin(struct check_thread *thread)
{
    thread->checker->line_count = 0;
}

void traffic_add(struct check_thread *thread, enum soft_storage storage, enum soft_action action,
                 uint64_t address, unsigned bytes);
