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

/* Sets flags[1] again and again, until the client sets flags[0]. It cannot be preempted. */
kernel void hold(volatile global uint *flags)
{
    do
        flags[1] = 1;
    while (!flags[0]);
}

/* The same, but each group soon makes way for the next, and counts its visit. */
kernel void hold_in_turns(volatile global uint *flags, global uint *visits)
{
    for (uint turn = 0; turn < 50000 && !flags[0]; turn++)
        flags[1] = 1;
    visits[get_global_id(0)]++;
}
