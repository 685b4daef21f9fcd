/* Tells a connection why it is not served, and closes it. */
#pragma once

#include <uv.h>

#include "proto/writer.h"

enum {
    REFUSAL_LINGER_MS = 2000,
    REFUSAL_MAX_LINGERING = 64,
};

/* Takes over `fd`, and finishes `reply`. A client usually writes before it reads, and would see a
 * broken pipe instead of the reason; so its bytes are discarded for a while. */
void refusal_send(uv_loop_t *loop, int fd, struct writer *reply);

void refusals_close_all(void);
