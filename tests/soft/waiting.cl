/* Kernels that only finish if those they wait for get a turn, and ones that cannot finish. */

/* Held for long enough that the holder loses its turn. */
#define CRITICAL_SECTION(lock, total, fence)              \
    if (get_sub_group_local_id() == 0) {                  \
        while (atomic_cmpxchg(lock, 0, 1))                \
            ;                                             \
        mem_fence(fence);                                 \
        for (uint i = 0; i < steps; i++)                  \
            *total = *total + 1;                          \
        mem_fence(fence);                                 \
        atomic_xchg(lock, 0);                             \
    }

__attribute__((intel_reqd_sub_group_size(16)))
kernel void lock_in_group(global uint *out, uint steps)
{
    local volatile uint state[2];
    if (get_local_id(0) < 2)
        state[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    CRITICAL_SECTION(state, (state + 1), CLK_LOCAL_MEM_FENCE)
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_group_id(0)] = state[1];
}

__attribute__((intel_reqd_sub_group_size(16)))
kernel void lock_in_grid(global volatile uint *state, uint steps)
{
    CRITICAL_SECTION(state, (state + 1), CLK_GLOBAL_MEM_FENCE)
}

/* Private memory keeps each work item's own values while all groups are resident. */
kernel void meet(global volatile uint *arrived, global uint *out, uint index)
{
    volatile uint mine[64];
    for (uint i = 0; i < 64; i++)
        mine[i] = get_global_id(0) * 64 + i;
    if (get_local_id(0) == 0) {
        atomic_inc(arrived);
        while (atomic_or(arrived, 0) < get_num_groups(0))
            ;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = mine[index];
}

/* Each group waits for the next with plain loads, and perhaps keeps busy meanwhile. */
kernel void follow(global volatile uint *chain, global uint *spins, uint step)
{
    uint link = get_group_id(0), count = 0;
    while (!chain[link + 1])
        count += step;
    chain[link] = chain[link + 1] + 1;
    spins[link] = count;
}

/* Groups meet in pairs, in a grid that cannot all be resident. */
kernel void pair_up(global volatile uint *arrivals)
{
    global volatile uint *ours = arrivals + get_group_id(0) / 2;
    local uint seen;
    if (get_local_id(0) == 0)
        atomic_inc(ours);
    for (bool met = false; !met;) {
        if (get_sub_group_id() == 0)
            seen = *ours;
        barrier(CLK_LOCAL_MEM_FENCE);
        met = seen == 2;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void count(global uint *totals, global ulong *wide)
{
    atomic_inc(totals);
    atomic_max(totals + 1, get_global_id(0));
    atomic_xor(totals + 2, get_global_id(0) * 2654435761u);
    atom_add(wide, 0x100000001);
}

kernel void desert_barrier(global uint *out, uint group)
{
    if (get_group_id(0) == group && get_local_id(0) >= 32)
        return;
    out[get_local_id(0)] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_local_id(0)] = out[0] + 1;
}

kernel void stray(global ulong *addresses, uint writes)
{
    global uint *target = (global uint *)addresses[get_group_id(0)];
    if (target && writes)
        *target = 1;
    else if (target)
        addresses[get_group_id(0)] = *target;
}
