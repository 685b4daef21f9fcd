/* zebinctl selftest's kernels. Each writes one uint for each work item, and selftest.c knows which.
 * After a change, run tools/build-kernels on this folder. */

#define ID ((uint)(get_global_id(1) * get_global_size(0) + get_global_id(0)))
#define LOCAL_ID ((uint)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define GROUP_ITEMS 64

kernel void test_payload(global uint *out, uchar small, ulong large, float real)
{
    uint place = get_group_id(0) + 16 * get_group_id(1) + 256 * LOCAL_ID;

    out[ID] = place * small + (uint)(large >> 32) + (uint)real + get_work_dim();
}

kernel void test_slm(global uint *out, local volatile uint *extra)
{
    local volatile uint own[4096];

    own[LOCAL_ID * 64] = ID;
    extra[LOCAL_ID] = 2 * ID;
    out[ID] = own[LOCAL_ID * 64] + extra[LOCAL_ID];
}

kernel void test_barrier(global uint *out)
{
    local uint ring[GROUP_ITEMS];
    uint value = LOCAL_ID;

    for (int turn = 0; turn < 5; turn++) {
        ring[LOCAL_ID] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = ring[(LOCAL_ID + 7) % GROUP_ITEMS];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ID] = value;
}

/* The array is too large for registers, and `stride` hides the order from the compiler. */
kernel void test_scratch(global uint *out, uint stride)
{
    uint own[256];

    for (uint i = 0; i < 256; i++)
        own[i * stride % 256] = ID + i;
    out[ID] = own[ID * stride % 256];
}

kernel void test_atomics(global uint *out)
{
    atomic_add(&out[ID % 4], ID);
}

#ifdef __IMAGE_SUPPORT__
kernel void test_image_write(write_only image2d_t image)
{
    write_imageui(image, (int2)(get_global_id(0), get_global_id(1)), (uint4)(ID, 0, 0, 1));
}

kernel void test_image(global uint *out, read_only image2d_t image)
{
    const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

    out[ID] = read_imageui(image, sampler, (int2)(get_global_id(0) + 1, get_global_id(1))).x;
}
#endif

kernel void test_printf(global uint *out)
{
    if (ID == 5)
        printf("item %u of %s: %.1f\n", ID, "many", 2.5f);
    out[ID] = ID;
}

/* This is repeated until the time is up. An endless kernel would freeze the display, since most GPUs
 * can stop one only by a reset. */
kernel void test_timeout(global uint *out)
{
    out[ID]++;
}
