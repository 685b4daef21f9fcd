// SPDX-License-Identifier: MIT
kernel void add(global int *values, int amount)
{
    values[get_global_id(0)] += amount;
}

kernel void tally(global const int *amount, global int *first, global int *second)
{
    atomic_add(first, *amount);
    atomic_add(second, *amount);
}

kernel void mark(global char *byte)
{
    byte[get_global_id(0)] = 'x';
}

kernel void store_at(ulong address)
{
    *(global int *)address = 1;
}

kernel void spin(volatile global int *flags)
{
    flags[1] = 1;
    while (!flags[0])
        ;
}

kernel void greet(int number)
{
    printf("hello %d\n", number);
}

__attribute__((reqd_work_group_size(8, 1, 1))) kernel void reverse(global int *values,
                                                                   local int *scratch)
{
    scratch[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = scratch[7 - get_local_id(0)];
}

struct node {
    global struct node *next;
    int value;
};

kernel void sum_list(global struct node *node, global int *sum)
{
    for (*sum = 0; node; node = node->next)
        *sum += node->value;
}

kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));

    write_imageui(to, at, read_imageui(from, sampler, at + (int2)(1, 0)));
}

kernel void read_layers(read_only image2d_array_t from, global uint *to)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);

    to[(at.z * get_global_size(1) + at.y) * get_global_size(0) + at.x] = read_imageui(from, at).x;
}
