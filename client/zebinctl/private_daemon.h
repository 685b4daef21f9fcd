#pragma once

#include "libzebind/zebind.h"

/* Starts a daemon that serves this one connection, and exits when it closes. */
struct zebind *private_daemon_connect(void);

/* Starts a daemon that serves any number of connections at this path, and exits with the last. */
void private_daemon_listen(const char *path);
