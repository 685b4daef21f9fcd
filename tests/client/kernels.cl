#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define I get_global_id(0)

typedef float real;
typedef struct { char tag; float2 place; short count; } record;

kernel void nothing(void) {}
kernel void twice(global float *data) { data[I] *= 2; }
kernel void copy(global const uint *from, global uint *to) { to[I] = from[I]; }
kernel void add(global const int *from, global int *to, int amount) { to[I] = from[I] + amount; }
kernel void store_ulong(global ulong *out, ulong value) { *out = value; }
kernel void store_char(global char *out, char value) { *out = value; }
kernel void store_half(global half *out, half value) { *out = value; }
kernel void store_float3(global float3 *out, float3 value) { out[I] = value; }
kernel void store_real(global float *out, real value) { *out = value; }
kernel void store_record(global float4 *out, record r) { *out = (float4)(r.tag, r.place, r.count); }
kernel void is_null(global int *out, global int *pointer) { *out = pointer ? *pointer : -1; }
kernel void ids(global int *out) { out[I - get_global_offset(0)] = I * 100 + get_local_size(0); }
kernel void greet(int number) { printf("hello %d \x1b[31m\n", number); }
kernel void spin(global volatile int *flag) { while (!*flag); }
kernel void stray(ulong address) { *(global int *)address = 1; }

kernel void reverse(global int *data, local int *held)
{
    held[I] = data[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[I] = held[get_local_size(0) - 1 - I];
}

kernel void sample(read_only image2d_t image, sampler_t sampler, float2 at, global float4 *out)
{
    *out = read_imagef(image, sampler, at);
}

kernel void invert(read_only image2d_t in, write_only image2d_t out)
{
    int2 at = {I, get_global_id(1)};
    float4 pixel = read_imagef(in, at);

    write_imagef(out, at, (float4)(1 - pixel.xyz, pixel.w));
}
