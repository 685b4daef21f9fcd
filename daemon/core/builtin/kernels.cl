/* SPDX-License-Identifier: MIT */
/* The daemon's own kernels. After a change, run tools/build-kernels on this folder.
 *
 * Each writes rows of `width` bytes. A work item takes one aligned block of 16 bytes, or the part of
 * it that is in the row. They are given addresses, so that no surface limits their reach. */

#define BLOCK 16

/* Global ids may have only 32 bits. */
ulong block_of_item(ulong row)
{
    ulong item = (ulong)get_group_id(0) * get_local_size(0) + get_local_id(0);

    return (row & -BLOCK) + item * BLOCK;
}

ulong row_of_item(ulong start, ulong row_pitch, ulong slice_pitch)
{
    return start + get_global_id(1) * row_pitch + get_global_id(2) * slice_pitch;
}

kernel void copy(ulong to, ulong to_row_pitch, ulong to_slice_pitch, ulong width, ulong from,
                 ulong from_row_pitch, ulong from_slice_pitch)
{
    ulong row = row_of_item(to, to_row_pitch, to_slice_pitch), block = block_of_item(row);
    ulong distance = row_of_item(from, from_row_pitch, from_slice_pitch) - row;
    ulong at = max(block, row), end = min(block + BLOCK, row + width);

    if (at + BLOCK == end && distance % sizeof(uint) == 0) {
        *(global uint4 *)at = vload4(0, (global const uint *)(at + distance));
        return;
    }
    for (; at < end; at++)
        *(global uchar *)at = *(global const uchar *)(at + distance);
}

/* The byte at an address is that of the pattern's 128 at the same offset from a multiple of 128. */
kernel void fill(ulong to, ulong to_row_pitch, ulong to_slice_pitch, ulong width, ulong16 pattern)
{
    ulong row = row_of_item(to, to_row_pitch, to_slice_pitch), block = block_of_item(row);
    ulong at = max(block, row), end = min(block + BLOCK, row + width);
    ulong8 of_64 = block & 64 ? pattern.hi : pattern.lo;
    ulong4 of_32 = block & 32 ? of_64.hi : of_64.lo;
    ulong2 of_16 = block & 16 ? of_32.hi : of_32.lo;

    if (at + BLOCK == end) {
        *(global ulong2 *)at = of_16;
        return;
    }
    for (; at < end; at++)
        *(global uchar *)at = (at & 8 ? of_16.hi : of_16.lo) >> at % 8 * 8;
}
