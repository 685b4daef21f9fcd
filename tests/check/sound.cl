// Kernels that look like bugs to a careless checker. Each runs as those in bugs.cl do.
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))

kernel void all_write_the_same(global const int *in, global int *out)
{
    out[G / 50] = in[7];
}

kernel void neighbouring_bytes(global const int *in, global int *out)
{
    ((global char *)out)[G] = in[G];
}

kernel void last_three_of_the_buffer(global const int *in, global int *out)
{
    size_t n = get_global_size(0);
    int3 v = vload3(0, in + n - 3);
    out[G] = v.x + v.y + v.z + in[n - 5] + in[n - 7];
}

// Some compilers load tile[L] and tile[L + 2] at once, with what lies between them.
kernel void reduction(global const int *in, global int *out)
{
    local float tile[64];
    size_t l = get_local_id(0);
    tile[l] = in[G];
#pragma unroll
    for (int step = 32; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step)
            tile[l] += tile[l + step];
    }
    if (l == 0)
        out[G] = tile[0];
}

kernel void global_fence_within_a_group(global const int *in, global int *out)
{
    out[G] = in[G];
    barrier(CLK_GLOBAL_MEM_FENCE);
    int partner = out[G ^ 32];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[G] = partner;
}

kernel void sub_group_barrier_between_lanes(global const int *in, global int *out)
{
    local int tile[64];
    tile[L] = in[G];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = tile[L ^ 1];
}

kernel void group_functions(global const int *in, global int *out)
{
    local char odd[5];
    if (L < 5)
        odd[L] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = work_group_reduce_add(in[G]) + work_group_scan_inclusive_add(in[G]) +
             work_group_broadcast(in[G], 3) + work_group_any(in[G] > 9) + odd[L % 5];
}

kernel void asynchronous_copies(global const int *in, global int *out)
{
    local int tile[64];
    event_t event = async_work_group_copy(tile, in + G - L, 64, 0);
    wait_group_events(1, &event);
    int value = tile[63 - L];
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[L] = value + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    event = async_work_group_copy(out + G - L, tile, 64, 0);
    wait_group_events(1, &event);
}

kernel void last_group_adds_up(global const int *in, global int *out)
{
    local int is_last;
    if (L < 8)
        out[8 + get_group_id(0) * 8 + L] = in[G];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (L == 0)
        is_last = atomic_inc(&out[0]) == get_num_groups(0) - 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last && L >= 48)
        out[L] = out[L - 40] + 1;
}

kernel void release_and_acquire(global const int *in, global int *out)
{
    global atomic_int *flag = (global atomic_int *)out;
    if (G == 64) {
        out[1] = 7;
        atomic_store_explicit(flag, 1, memory_order_release, memory_scope_device);
    } else if (G == 0) {
        while (!atomic_load_explicit(flag, memory_order_acquire, memory_scope_device))
            ;
        out[2] = out[1];
    }
}

kernel void flag_in_local_memory(global const int *in, global int *out)
{
    local atomic_int flag;
    local int value;
    if (L == 0)
        atomic_init(&flag, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L == 0) {
        value = in[G];
        atomic_store_explicit(&flag, 1, memory_order_release, memory_scope_work_group);
    } else if (L == 63) {
        while (!atomic_load_explicit(&flag, memory_order_acquire, memory_scope_work_group))
            ;
        out[G] = value;
    }
}

kernel void lock_for_each_group(global const int *in, global int *out)
{
    if (L == 0) {
        while (atomic_cmpxchg(&out[0], 0, 1))
            ;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        out[1] += G;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(&out[0], 0);
    }
}

kernel void float_sum_by_exchange(global const int *in, global int *out)
{
    volatile global int *sum = out;
    int old, new;
    do {
        old = *sum;
        new = as_int(as_float(old) + in[G]);
    } while (atomic_cmpxchg(sum, old, new) != old);
}

kernel void discarded_lanes(global const int *in, global int *out)
{
    volatile local float tile[64];
    int n = in[40];
    if (L < n)
        tile[L] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    float value = tile[63 - L] * 2 + 1;
    out[G] = 63 - L < n ? value : 0;
    if ((63 - L < n) & (value > 9))
        out[G]++;
}

struct padded {
    char tag;
    int value;
};

kernel void mere_copies(global const int *in, global int *out)
{
    local struct padded first[64], second[64];
    first[L].tag = L;
    first[L].value = in[G];
    barrier(CLK_LOCAL_MEM_FENCE);
    second[L] = first[63 - L];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L < 32)
        ((global struct padded *)out)[get_group_id(0) * 32 + L] = second[L + second[L].tag % 2];
}

kernel void bits_of_an_unwritten_word(global const int *in, global int *out)
{
    volatile local uint words[64];
    words[L] = (words[L] & ~0xf0) | (L & 15) << 4;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = words[63 - L] >> 4 & 15;
}

kernel void one_of_two_arrays(global const int *in, global int *out)
{
    local int first[64], second[64];
    first[L] = L;
    second[L] = G;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = (in[G] % 3 ? first : second)[63 - L];
}

kernel void adjacent_scalars(global const int *in, global int *out)
{
    local int a, b, c;
    if (L == 0) {
        a = in[1];
        b = in[2];
        c = in[3];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = a + b * c;
}

kernel void whole_groups_return(global const int *in, global int *out)
{
    local int tile[64];
    if (get_group_id(0) == in[1])
        return;
    tile[L] = in[G];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = tile[63 - L];
}

kernel void all_of_a_private_array(global const int *in, global int *out)
{
    volatile int values[300];
    for (int i = 0; i < 300; i++)
        values[i] = i;
    out[G] = values[in[G] + 172];
}
