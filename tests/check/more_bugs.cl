// As in bugs.cl: one bug in each kernel, two groups of 64, and `in` holds 0 to 127.
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))

kernel void one_byte_too_far(global const int *in, global int *out)
{
    ((global char *)out)[G * 4 + 4] = 1; // out-of-bounds
}

kernel void vector_over_the_end(global const int *in, global int *out)
{
    int4 v = vload4(0, in + min(G, 125)); // out-of-bounds
    out[G] = v.x + v.y + v.z + v.w;
}

kernel void uniform_read_past_the_end(global const int *in, global int *out)
{
    int last = in[get_global_size(0)]; // out-of-bounds
    out[G] = last;
}

kernel void discarded_read(global const int *in, global int *out)
{
    int next = ((volatile global const int *)in)[G + 1]; // out-of-bounds
    out[G] = G < 127 ? next : 0;
}

kernel void atomic_past_the_end(global const int *in, global int *out)
{
    int bin = in[G] + 1;
    atomic_inc(&out[bin]); // out-of-bounds
}

kernel void through_null(global const int *in, global int *out)
{
    global int *p = (global int *)(ulong)in[0];
    p[G] = 1; // out-of-bounds
}

constant int table[100] = {1, 2, 3};
kernel void past_a_constant_table(global const int *in, global int *out)
{
    int index = in[G];
    int value = table[index]; // out-of-bounds
    out[G] = value;
}

kernel void local_before_the_start(global const int *in, global int *out)
{
    local int tile[64];
    tile[L] = in[G];
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = tile[L - 1]; // out-of-bounds
    out[G] = left;
}

kernel void local_into_padding(global const int *in, global int *out)
{
    local char bytes[63];
    char value = in[G];
    bytes[L] = value; // out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = bytes[L / 2];
}

kernel void local_into_its_neighbour(global const int *in, global int *out)
{
    local int first[64], second[64];
    first[L] = in[G];
    second[L] = G;
    barrier(CLK_LOCAL_MEM_FENCE);
    int right = first[L + 1]; // out-of-bounds
    out[G] = right + second[63 - L];
}

kernel void private_past_the_end(global const int *in, global int *out)
{
    volatile int values[300];
    for (int i = 0; i < 300; i++)
        values[i] = i;
    int index = in[G] + 200;
    int value = values[index]; // out-of-bounds
    out[G] = value;
}

kernel void reduction_without_barriers(global const int *in, global int *out)
{
    local int tile[64];
    tile[L] = in[G];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 32; step; step /= 2)
        if (L < step)
            tile[L] += tile[L + step]; // race
    if (L == 0)
        out[G] = tile[0];
}

kernel void tile_reused_too_soon(global const int *in, global int *out)
{
    local int tile[64];
    int sum = 0;
    for (int round = 0; round < in[3]; round++) {
        tile[L] = G + round; // race
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[63 - L]; // race
    }
    out[G] = sum;
}

kernel void between_neighbouring_lanes(global const int *in, global int *out)
{
    local int tile[64];
    int value = in[G];
    tile[L] = value;           // race
    int partner = tile[L ^ 1]; // race
    out[G] = partner;
}

kernel void between_groups(global const int *in, global int *out)
{
    out[G] = G; // race
    barrier(CLK_GLOBAL_MEM_FENCE);
    int far = out[127 - G]; // race
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (far == 1000)
        out[G] = 0;
}

kernel void barrier_with_the_wrong_fence(global const int *in, global int *out)
{
    out[G] = G; // race
    barrier(CLK_LOCAL_MEM_FENCE);
    int partner = out[G ^ 32]; // race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[G] = partner;
}

kernel void plain_read_beside_atomics(global const int *in, global int *out)
{
    local int count;
    if (L == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count); // race
    int seen = count;   // race
    out[G] = seen;
}

kernel void flag_without_a_fence(global const int *in, global int *out)
{
    if (G == 0) {
        out[1] = 7; // race
        atomic_xchg(&out[0], 1);
    } else if (G == 64) {
        while (!atomic_add(&out[0], 0))
            ;
        int value = out[1]; // race
        out[2] = value;
    }
}

kernel void one_part_of_a_vector(global const int *in, global int *out)
{
    local int tile[256];
    vstore4((int4)(in[G]), L, tile);
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[(L ^ 32) * 4 + 2] = 1000; // race
    int4 v = vload4(L, tile);      // race
    out[G] = v.x + v.z;
}

kernel void bytes_of_one_dword(global const int *in, global int *out)
{
    ((global char *)out)[G / 2] = G; // race
}

kernel void branch_on_unwritten(global const int *in, global int *out)
{
    local int tile[64];
    if (L < 60)
        tile[L] = in[G];
    barrier(CLK_LOCAL_MEM_FENCE);
    int value = tile[63 - L];
    if (value > 5)  // uninitialized
        out[G] = 1; // uninitialized
}

kernel void index_from_unwritten(global const int *in, global int *out)
{
    local int order[64];
    if (L != 9)
        order[L] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    int index = order[63 - L] & 63;
    int value = in[index]; // uninitialized
    out[G] = value;
}

kernel void unwritten_through_a_reduction(global const int *in, global int *out)
{
    local float tile[64];
    if (L < 50)
        tile[L] = in[G];
    for (int step = 32; step; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (L < step)
            tile[L] += tile[L + step];
    }
    if (L == 0)
        out[G] = tile[0]; // uninitialized
}

kernel void unwritten_through_private_memory(global const int *in, global int *out)
{
    local int tile[64];
    volatile int values[300];
    if (L < 63)
        tile[L] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    values[in[G]] = tile[63 - L];
    out[G] = values[in[G]] * 3; // uninitialized
}

kernel void barrier_for_some_lanes(global const int *in, global int *out)
{
    local int tile[64];
    tile[L] = in[G];
    if (L % 2) {
        barrier(CLK_LOCAL_MEM_FENCE); // divergent-barrier
        out[G] = tile[L];
    }
}

kernel void barrier_in_an_uneven_loop(global const int *in, global int *out)
{
    local int tile[64];
    for (int i = L; i < in[100]; i += 64) {
        tile[L] = i;
        barrier(CLK_LOCAL_MEM_FENCE); // divergent-barrier
        out[G] += tile[L];
    }
}

kernel void two_different_barriers(global const int *in, global int *out)
{
    local int tile[64];
    if (L < 32) {
        tile[L] = in[G];
        barrier(CLK_LOCAL_MEM_FENCE); // divergent-barrier
        out[G] = tile[L + 32];
    } else {
        tile[L] = G * G;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // divergent-barrier
        atomic_add(&out[G], tile[L - 32]);
    }
}
