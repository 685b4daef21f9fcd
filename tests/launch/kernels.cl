kernel void nothing() {}

typedef struct { char a; long b; short c[3]; } Mixed;
typedef float scalar;

kernel void unused(int a, global int *b, local int *c, Mixed d, scalar e, global int *out)
{
    *out = 7;
}

kernel void values(char a, ushort b, long c, float d, int3 e, Mixed f, scalar g, global long *out)
{
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e.z;
    out[5] = f.a, out[6] = f.b, out[7] = f.c[2], out[8] = g;
}

kernel void neighbours(global const uchar *in, global uchar *out, int step)
{
    int i = get_global_id(0);
    out[i] = in[i + step];
}

// The kernel's own local memory has an odd size, and must not meet that of its arguments.
kernel void locals(local uchar *bytes, local long4 *wide, global long *out)
{
    volatile local uchar own[7];
    int i = get_local_id(0);

    own[i] = 1 + i, bytes[i] = 10 + i, wide[i] = 100 + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = own[6 - i] + bytes[6 - i] * 1000 + (wide[6 - i].x + wide[6 - i].w) * 1000000;
}

kernel void places(global uint *out)
{
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[i] = get_local_id(0) | get_local_id(1) << 8 | get_local_size(0) << 16 | get_group_id(0) << 24;
}

kernel void prints(int zero)
{
    printf("");
    printf("%5.1f%%|%-3s|%#v2hhx|%+v3hd|%c\n", 99.44f, zero ? "no" : "ok", (uchar2)(1, 255),
           (short3)(-1, 0, 1), 'z');
    printf("%s %d\n", "surplus", 1, 2);
    printf("\xff%s|%999999d\n", (constant char *)(ulong)(zero + 64), 5);
}

kernel void floods()
{
    for (int i = 0; i < 60; i++)
        printf("%v16hlu\n", (uint16)i);
}

kernel void prints_then_faults(ulong address)
{
    printf("last words\n");
    *(volatile global int *)address = 1;
}
