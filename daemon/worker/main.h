/* A worker's life: it gets ready, waits as a spare, serves one client and exits. */
#pragma once

/* Expects the descriptors of proto/control.h. Returns the exit status. */
int worker_main(void);
