/* Kernels that between them need every kind of state that a batch can hold. None is run. */

kernel void scale(global const float *in, global float *out, float factor, uint count)
{
    size_t i = get_global_id(0);

    if (i < count)
        out[i] = in[i] * factor;
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void ids(global ulong *out)
{
    size_t i = get_global_linear_id();

    out[i] = get_local_id(0) + get_local_id(1) * get_local_size(0) +
             get_local_id(2) * get_num_groups(1) + get_global_size(2) * get_work_dim();
}

struct weights {
    char shift;
    float4 row;
    long bias;
};

kernel void values(global long *out, struct weights weights, short2 pair, global int *maybe)
{
    out[0] = weights.shift + weights.row.z + weights.bias + pair.y + (maybe ? *maybe : 0);
}

kernel void tiles(global uint *data, local uint *extra)
{
    local uint tile[1024];
    uint id = get_local_id(1) * get_local_size(0) + get_local_id(0);

    tile[id] = extra[id] = data[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[id] = tile[id ^ 1] + extra[id ^ 2];
}

kernel void private_array(global uint *data, uint step)
{
    uint own[256];

#pragma unroll 1
    for (uint i = 0; i < 256; i++)
        own[i * step % 256] = data[i];
    data[get_global_id(0)] = own[step % 256];
}

constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

kernel void report(int i)
{
    printf("%d\n", primes[i & 7]);
}

#ifdef __IMAGE_SUPPORT__
kernel void resample(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)
{
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE;
    int2 at = (int2)(get_global_id(0), get_global_id(1));

    write_imagef(out, at, read_imagef(in, sampler, convert_float2(at)) + read_imagef(in, edge, at));
}

kernel void slices(read_only image2d_array_t layers, write_only image3d_t volume,
                   read_only image1d_buffer_t line)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);

    write_imageui(volume, at,
                  read_imageui(layers, at) + read_imageui(line, at.x) + get_image_width(volume));
}

kernel void in_place(read_write image2d_t image)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));

    write_imagef(image, at, 1);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    write_imagef(image, at, read_imagef(image, at) * 2);
}
#endif
