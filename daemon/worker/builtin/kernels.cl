/* SPDX-License-Identifier: MIT */
/* The daemon's own kernels. After a change, run tools/build-kernels on this folder. */

/* Copies the bytes from `first` up to `end`, 16 to a work item. */
kernel void copy(global uint4 *to, global const uint4 *from, uint first, uint end)
{
    uint item = get_global_id(0), at = item * sizeof(uint4), next = at + sizeof(uint4);

    if (at >= first && next <= end) {
        to[item] = from[item];
        return;
    }
    for (at = max(at, first); at < min(next, end); at++)
        ((global uchar *)to)[at] = ((global const uchar *)from)[at];
}
