/* Messages that the conformance cases do not send. */

#define SUBGROUP __attribute__((intel_reqd_sub_group_size(16)))

/* Out: what each lane got, in lane order. */
SUBGROUP kernel void blocks(global const uint *in, global uint *out, global uint *back)
{
    local uint shared[64];
    uint lane = get_sub_group_local_id();
    uint8 wide = intel_sub_group_block_read8(in + 1);
    ushort2 narrow = intel_sub_group_block_read_us2((global const ushort *)in);
    uchar tiny = intel_sub_group_block_read_uc((global const uchar *)in);

    vstore8(wide, lane, out);
    vstore2(convert_uint2(narrow), lane, out + 128);
    out[160 + lane] = tiny;
    intel_sub_group_block_write4(back, wide.lo);
    vstore4(wide.hi, lane, shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < 4; i++)
        back[64 + lane + 16 * i] = shared[lane * 4 + i];
}

kernel void unaligned(global const uchar *in, global uchar *out)
{
    size_t i = get_global_id(0);
    prefetch(in + i * 4096 * 4096, 1);
    vstore8(vload8(0, in + 11 * i + 1), 0, out + 9 * i + 3);
}

kernel void float_extremes(global volatile atomic_uint *words, global const float *values)
{
    float __builtin_IB_atomic_max_global_f32(global float *, float);
    float __builtin_IB_atomic_min_global_f32(global float *, float);
    float value = values[get_global_id(0)];
    __builtin_IB_atomic_max_global_f32((global float *)words, value);
    __builtin_IB_atomic_min_global_f32((global float *)words + 1, value);
}

#ifdef cl_ext_float_atomics
kernel void float_sums(global volatile atomic_float *totals, global const float *values)
{
    local atomic_float largest;
    float value = values[get_global_id(0)];
    if (get_local_id(0) == 0)
        atomic_init(&largest, -INFINITY);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(totals, value, memory_order_relaxed);
    atomic_fetch_sub_explicit(totals + 1, value, memory_order_relaxed);
    atomic_fetch_max_explicit(&largest, value, memory_order_relaxed);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_fetch_add_explicit(totals + 2, atomic_load(&largest), memory_order_relaxed);
}
#endif

#if defined(cl_intel_split_work_group_barrier) && defined(cl_ext_float_atomics) /* not ocloc 22 */
kernel void split_barrier(global uint *out)
{
    local uint shared[128];
    uint me = get_local_id(0);
    shared[me] = me * 3;
    intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
    out[128 + me] = me;
    intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE);
    out[me] = shared[127 - me];
}
#endif

#ifdef cl_intel_subgroup_2d_block_io
/* The matrix has 24 rows of 128 bytes. Out: for each form, each lane's eight dwords. */
SUBGROUP kernel void rectangles(global uint *matrix, global uint *out, int x, int y)
{
    uint got[8], lane = get_sub_group_local_id();
    intel_sub_group_2d_block_prefetch_32b_8r16x1c(matrix, 128, 24, 128, (int2)(x, y));
    intel_sub_group_2d_block_read_32b_8r16x1c(matrix, 128, 24, 128, (int2)(x, y), got);
    vstore8(vload8(0, got), lane, out);
    intel_sub_group_2d_block_read_transpose_32b_16r8x1c(matrix, 128, 24, 128, (int2)(x, y), got);
    vstore8(vload8(0, got), 16 + lane, out);
    intel_sub_group_2d_block_read_transform_16b_16r16x1c(matrix, 128, 24, 128, (int2)(2 * x, y), got);
    vstore8(vload8(0, got), 32 + lane, out);
    intel_sub_group_2d_block_read_16b_8r16x2c(matrix, 128, 24, 128, (int2)(2 * x, y), (private ushort *)got);
    vstore8(vload8(0, got), 48 + lane, out);

    for (uint row = 0; row < 8; row++)
        got[row] = 100 * row + lane;
    intel_sub_group_2d_block_write_32b_8r16x1c(matrix, 128, 24, 128, (int2)(x, y), got);
}
#endif
