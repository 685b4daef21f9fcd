#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))

kernel void shift(global const int *in, global int *out, int distance)
{
    out[G + distance] = in[G] + 1;
}

kernel void copy(global const int *in, global int *out)
{
    out[G] = in[G];
}

kernel void mirror(global int *out, local int *first, local int *second)
{
    first[L] = L;
    second[L] = G;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = first[get_local_size(0) - 1 - L] + second[L];
}

kernel void by_id(global int *out)
{
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out[(z * 100 + y) * 100 + x] = 1;
}

kernel void next_pixel(read_only image2d_t from, write_only image2d_t to, int2 read, int2 write)
{
    int2 place = (int2)(get_global_id(0), get_global_id(1));
    uint4 pixel = read_imageui(from, place + read);
    write_imageui(to, place + write, pixel);
}

kernel void sample_the_border(read_only image2d_t from, write_only image2d_t to)
{
    const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int2 place = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(to, place, read_imageui(from, sampler, place - 1));
}

__attribute__((reqd_work_group_size(8, 1, 1))) kernel void one_thread(global int *out)
{
    local int tile[8];
    tile[L] = G;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[G] = tile[7 - L];
}

kernel void follow(global int *global *pointers)
{
    pointers[0][G] = G;
}

kernel void forever(volatile global int *flag)
{
    while (!*flag)
        ;
}

__attribute__((noinline)) void store(global int *out, int index)
{
    out[index] = 1;
}

kernel void in_a_function(global int *out)
{
    store(out, G + 1);
}

kernel void every_fourth(global const int *in, global int *out)
{
    if (G % 4 == 0)
        out[G] = ((volatile global const int *)in)[G / 4 * 16 % 128];
}

kernel void private_array(global const int *in, global int *out)
{
    volatile int values[300];
    values[in[G]] = G;
    out[G] = values[in[G]];
}

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define MANY(X) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) \
    EIGHT(X, 7) EIGHT(X, 8) EIGHT(X, 9) EIGHT(X, 10) EIGHT(X, 11) EIGHT(X, 12)
#define LOAD(n) int v##n = in[(G + n) % 128];
#define ADD(n) out[G] += v##n;
__attribute__((intel_reqd_sub_group_size(32), annotate("num-thread-per-eu 8")))
kernel void spill(volatile global int *in, volatile global int *out)
{
    MANY(LOAD) MANY(ADD)
}
