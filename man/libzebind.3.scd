libzebind(3)

# NAME

libzebind - run compute kernels on Intel GPUs, through zebind

# SYNOPSIS

```
#include <zebind.h>

cc program.c $(pkg-config --cflags --libs zebind)
```

# DESCRIPTION

*zebind_new*() makes a connection, to $ZEBIND_SOCKET or /run/zebind/io.zebind.
*zebind_job_new*() makes a job, which takes a zebin, buffers, dispatches with
their arguments, and the buffers to read back. *zebind_job_run*() runs it and
waits.

*zebind_load*() and *zebind_create_buffer*() keep programs and buffers across
jobs. *zebind_job_prepare*() encodes dispatches once, for
*zebind_job_new_replay*().

On a software device, *zebind_job_on_finding*() has the kernels checked for bugs.

For an event loop, use *zebind_job_submit*(), poll *zebind_fd*() for
*zebind_events*(), and call *zebind_dispatch*().

The library never prints, exits or raises a signal. A connection is for one
thread at a time. A forked child calls *zebind_connect*() to get its own.

zebind-context.h is a lower layer, for any number of threads.
*zebind_context_open*() makes a connection to one device.
*zebind_queue_submit*() sends a task of launches, copies and fills, and
*zebind_queue_wait*() waits for it. Each call fills in its own
*struct zebind_error*.

zebind-compiler.h has the daemon compile. *zebind_build*() makes a zebin of
OpenCL C or SPIR-V, and keeps it in $XDG_CACHE_HOME/zebind.

The headers describe every function.

# RETURN VALUE

Functions that return int give 0, or a negative *enum zebind_status*.
*zebind_error_message*() then says why.

# SEE ALSO

*zebinctl*(1), *zebind*(8)
