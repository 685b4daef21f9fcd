/* Throws away descriptors that somebody else has sent, without letting them hold up the loop.
 *
 * Whoever drops the last reference to a descriptor waits while it closes: for a socket with
 * SO_LINGER, as long as its sender likes. A signal ends that wait. */
#pragma once

/* Put these around a read that leaves no room for descriptors, and so drops them. */
void discard_begin(void);
void discard_end(void);

/* Closes a socket whose unread messages may hold some. */
void discard_socket(int fd);
