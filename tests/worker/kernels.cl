/* Small kernels whose effects show what a connection did, and in what order. */

kernel void add(global uint *data, uint amount)
{
    data[get_global_id(0)] += amount;
}

/* Unlike add, this does not commute. */
kernel void append_digit(global uint *data, uint digit)
{
    data[0] = data[0] * 10 + digit;
}

/* Sets flags[1], then waits for the client to set flags[0]. */
kernel void hold(volatile global uint *flags)
{
    atomic_xchg(&flags[1], 1);
    while (!atomic_or(&flags[0], 0))
        ;
}

kernel void poke(ulong address)
{
    *(global uint *)address = 1;
}

kernel void locate(global ulong *out, global uint *data)
{
    out[0] = (ulong)data;
}

global uint calls = 100;

kernel void count(global uint *out)
{
    out[0] = ++calls;
}

kernel void say(uint number)
{
    printf("said %u\n", number);
}

kernel void say_wide(void)
{
    printf("%999dé\n", 7);
}

kernel void say_and_poke(ulong address)
{
    printf("last words\n");
    *(global uint *)address = 1;
}

__attribute__((reqd_work_group_size(8, 2, 1)))
kernel void shapes(global float *out, float real, local int *scratch, uchar4 bytes)
{
    scratch[get_local_id(0)] = bytes.w;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = real + scratch[0];
}

kernel void brighten(read_only image2d_t in, write_only image2d_t out, sampler_t sampler)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(out, at, read_imageui(in, sampler, at) + 1);
}

kernel void say_and_hold(volatile global uint *flags)
{
    printf("holding %d\n", 7);
    while (!atomic_or(&flags[0], 0))
        ;
    printf("let go\n");
}

kernel void count_for_ever(volatile global uint *flags)
{
    while (!flags[0])
        flags[1] = 1;
}

/* Notes each work-item's place as it sees it, and that it ran once. It takes a while. */
kernel void survey(global uint4 *places, uint rounds)
{
    size_t index = get_global_linear_id();

    for (uint round = 0; round < rounds; round++)
        atomic_inc((global uint *)&places[index] + 3);
    places[index].xyz = (uint3)(get_group_id(0), get_group_id(1), get_group_id(2) + get_num_groups(0));
}
