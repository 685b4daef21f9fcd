/* SPDX-License-Identifier: MIT */
/* Commands on the daemon's queues. The context's lock is held throughout. */
#pragma once

#include "opencl/event.h"

/* Sends a command on its queue's lane, behind those that it follows on other lanes. */
int lane_submit(cl_event command, struct zebind_error *error);

/* Removes the first running command, if its number is at most `sequence`. */
cl_event lane_take_ended(struct lane *lane, uint64_t sequence);

/* After a failure. The daemon has done with all its commands when this returns. */
void lane_give_up(struct lane *lane);
