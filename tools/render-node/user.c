/* SPDX-License-Identifier: MIT */
/* The checks that the kernel makes of the caller's pointers. They use madvise(), which a confined
 * worker may call. With RENDER_NODE_NULL they pass, so that a request costs one system call. */
#include <sys/mman.h>

#include "node.h"

static int advise(uint64_t pointer, uint64_t size, int advice)
{
    uint64_t start = align_down(pointer, PAGE_BYTES);

    if (settings.is_null || !size)
        return 0;
    return madvise(POINTER(start), pointer - start + size, advice) < 0 ? errno : 0;
}

bool is_mapped(uint64_t pointer, uint64_t size)
{
    return !advise(pointer, size, MADV_NORMAL);
}

bool has_pages(uint64_t pointer, uint64_t size)
{
    return is_mapped(pointer, size) && !maps_a_buffer(pointer, size);
}

bool can_pin(uint64_t pointer, uint64_t size, bool read_only)
{
    return !advise(pointer, size, read_only ? MADV_POPULATE_READ : MADV_POPULATE_WRITE);
}
