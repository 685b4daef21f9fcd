/* SPDX-License-Identifier: MIT */
/* In OpenCL, all of a group's work-items must reach the same barriers, in the same order. */
#pragma once

#include "soft/check/state.h"

void barrier_begin_group(struct check_group *group);
void barrier_signal(struct check_thread *thread);
void barrier_end_thread(struct check_thread *thread);
