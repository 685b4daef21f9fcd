/* Throws away what a client has sent, without letting it hold up the loop.
 *
 * Unread messages can carry descriptors, and whoever drops the last reference to one waits while it
 * closes: for a socket with SO_LINGER, as long as the sender likes. A signal ends that wait. */
#pragma once

#include <sys/types.h>

/* As read(), into nowhere. */
ssize_t discard_input(int fd);

void discard_socket(int fd);
