/* One Jacobi sweep of the heat equation: each inner point becomes the mean of its neighbours. */
kernel void sweep(global const float *from, global float *to)
{
    size_t width = get_global_size(0) + 2, at = get_global_id(1) * width + get_global_id(0);

    to[at] = (from[at - 1] + from[at + 1] + from[at - width] + from[at + width]) / 4;
}

/* The bits of floats that are not negative are in the same order as the floats. */
kernel void largest_change(global const float *a, global const float *b, global uint *largest)
{
    atomic_max(largest, as_uint(fabs(a[get_global_id(0)] - b[get_global_id(0)])));
}
