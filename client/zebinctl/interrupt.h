/* Ctrl-C, and other ways of being told to stop. Each leaves no temporary file behind; the daemon
 * cancels our work when the socket closes. */
#pragma once

#include <stdbool.h>

void interrupt_set_up(void);

/* Between these, a first Ctrl-C is only noted, so that a run can be cancelled in good order and
 * its last output shown. Resuming dies if one was noted. */
void interrupt_defer(void);
bool interrupt_pending(void);
void interrupt_resume(void);
