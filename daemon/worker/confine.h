/* Takes from this process, for good, all that serving one client does not need. */
#pragma once

#include "base/macro.h"

enum {
    CONFINED_MAX_FDS = 2048
};

/* `ioctls` are the devices' requests. Logs the cause of a failure. */
bool confine(const unsigned long *ioctls, size_t ioctl_count);
