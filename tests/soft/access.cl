// Ways of going through memory that the software GPU has paths of their own for.

// Each work-item reads along a row of its own, and the rows are of uneven length.
#define ROWS(type, total)                                                          \
    kernel void rows_##type(global const uint *starts, global const type *values, \
                            global uint *sums)                                    \
    {                                                                              \
        size_t row = get_global_id(0);                                             \
        uint sum = 0;                                                              \
        for (uint i = starts[row]; i < starts[row + 1]; i++)                       \
            sum = sum * 3 + total;                                                 \
        sums[row] = sum;                                                           \
    }
ROWS(uchar, values[i])
ROWS(ushort, values[i])
ROWS(uint, values[i])
ROWS(uint2, values[i].x + 5 * values[i].y)

// What was fetched ahead in one pass must not be used after the write between two.
kernel void passes(global uint *matrix, global uint *same, ulong pitch, uint width, uint count)
{
    size_t first = get_global_id(0) * pitch;
    for (uint pass = 0; pass < count; pass++) {
        uint sum = 0;
        for (uint i = 0; i < width; i++)
            sum = sum * 3 + matrix[first + i];
        matrix[first + pass] = sum;
    }
    for (uint i = 1; i < width; i++)
        matrix[first + i] += matrix[first + i - 1] ^ same[0];
}

struct record {
    uint a, b, c, d, e, f, g;
};

kernel void records(global const struct record *in, global struct record *out, global uchar *rgb,
                    int back)
{
    size_t i = get_global_id(0);
    struct record r = in[i];
    if (r.a % 5)
        out[i] = (struct record){r.g, r.f, r.e, r.d, r.c, r.b, r.a};
    rgb += 3 * get_global_size(0);
    rgb[(long)((int)i + 1) * back] = r.b;
}

// The array is too large for registers.
kernel void private_table(global uint *words, uint count)
{
    uint table[700], word = words[get_global_id(0)];
    for (uint i = 0; i < count; i++)
        table[i] = word * (i + 1);
    for (uint i = 0; i < 20; i++)
        word += table[word % count]++;
    words[get_global_id(0)] = word;
}
