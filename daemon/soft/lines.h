/* Memory that shares no cache line with another host thread's. */
#pragma once

#include <string.h>

#include "base/macro.h"

#define HOST_LINE_BYTES 64

/* It is zeroed, so a kernel never sees what the process held there before. Like base/alloc.h, this
 * is for sizes that a limit has bounded. */
static inline void *allocate_lines(size_t size)
{
    void *memory = aligned_alloc(HOST_LINE_BYTES, align_up(size, HOST_LINE_BYTES));

    if (!memory)
        abort();
    return memset(memory, 0, size);
}
