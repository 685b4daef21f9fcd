// Reverses each group's part of the data, and forgets a barrier.
kernel void reverse(global int *data)
{
    local int tile[64];
    size_t l = get_local_id(0);
    tile[l] = data[get_global_id(0)];
    int opposite = tile[63 - l];
    data[get_global_id(0)] = opposite;
}
