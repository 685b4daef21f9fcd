/* A worker's confinement: its client's descriptors, its devices, and a loop. */
#pragma once

#include "base/macro.h"

/* `ioctls` are the devices' requests. Logs the cause of a failure. */
bool sandbox_worker(const unsigned long *ioctls, size_t ioctl_count);
