#pragma once

#include "libzebind/zebind.h"

/* Starts a daemon that serves this one connection, and exits when it closes. */
struct zebind *private_daemon_connect(void);
