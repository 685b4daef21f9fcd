#define TILE 16

/* c = a b, for any sizes. Each group works through the tiles of a row and a column of tiles, so
 * that it reads each element from memory once, not TILE times. */
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void matmul(global const float *a, global const float *b, global float *c,
                   int rows, int inner, int columns)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;

    for (int start = 0; start < inner; start += TILE) {
        a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        b_tile[y][x] = column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns)
        c[row * columns + column] = sum;
}

/* The same product, the slow and obvious way, taken off c. */
kernel void subtract_plain_product(global const float *a, global const float *b,
                                   global const float *c, global float *difference, int inner)
{
    int column = get_global_id(0), row = get_global_id(1), columns = get_global_size(0);
    float sum = 0;

    for (int k = 0; k < inner; k++)
        sum += a[row * inner + k] * b[k * columns + column];
    difference[row * columns + column] = c[row * columns + column] - sum;
}
