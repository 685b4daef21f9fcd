/* SPDX-License-Identifier: MIT */
#pragma once

/* Call this before anything is opened. Otherwise a file or a socket could take the number of a
 * closed standard descriptor, and get the text that is meant for it. Reading or writing one that
 * was closed still fails. */
void standard_fds_reserve(void);
