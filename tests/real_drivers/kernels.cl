/* SPDX-License-Identifier: MIT */
/* Only count has an atomic, because on a card that makes the daemon copy a shared buffer. */

kernel void add(global uint *data, uint amount)
{
    data[get_global_id(0)] += amount;
}

kernel void count(global uint *total)
{
    atomic_inc(total);
}

kernel void poke(ulong address)
{
    *(global uint *)address = 1;
}

/* Sets flags[1] again and again, until the client sets flags[0]. Only in mid-thread can it be
 * preempted. */
kernel void hold(volatile global uint *flags)
{
    do
        flags[1] = 1;
    while (!flags[0]);
}

/* The same, while the group's other threads wait, with their values in registers and in SLM. */
kernel void hold_values(volatile global uint *flags, global uint *data)
{
    local uint shared[64];
    uint id = get_local_id(0), own = data[id];

    shared[id] = own;
    while (id == 0 && !flags[0])
        flags[1] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[id] = 1000 * own + shared[63 - id];
}

/* As hold, but each group soon makes way for the next, and counts its visit. */
kernel void hold_in_turns(volatile global uint *flags, global uint *visits)
{
    for (uint turn = 0; turn < 50000 && !flags[0]; turn++)
        flags[1] = 1;
    visits[get_global_id(0)]++;
}
