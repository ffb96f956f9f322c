// c = a b, for square matrices whose side n is a multiple of every tile.
//
// A group makes a tile of TILE_Y rows and TILE_X columns, in steps of TILE_K along the sum. Each
// work-item keeps ITEM_Y by ITEM_X of those results in registers.
#define GROUP_X (TILE_X / ITEM_X)
#define GROUP_Y (TILE_Y / ITEM_Y)

kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1))) void
matmul(global float* c, global const float* a, global const float* b, int n) {
    local float of_a[TILE_K][TILE_Y + 1]; // transposed; the extra column spreads it over the banks
    local float of_b[TILE_K][TILE_X];
    const int x = get_local_id(0), y = get_local_id(1);
    const int left = get_group_id(0) * TILE_X, top = get_group_id(1) * TILE_Y;
    float sums[ITEM_Y][ITEM_X] = {{0}};

    for (int start = 0; start < n; start += TILE_K) {
        for (int i = y * GROUP_X + x; i < TILE_Y * TILE_K; i += GROUP_X * GROUP_Y)
            of_a[i % TILE_K][i / TILE_K] = a[(top + i / TILE_K) * n + start + i % TILE_K];
        for (int i = y * GROUP_X + x; i < TILE_K * TILE_X; i += GROUP_X * GROUP_Y)
            of_b[i / TILE_X][i % TILE_X] = b[(start + i / TILE_X) * n + left + i % TILE_X];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE_K; ++k) {
#pragma unroll
            for (int row = 0; row < ITEM_Y; ++row)
#pragma unroll
                for (int column = 0; column < ITEM_X; ++column)
                    sums[row][column] += of_a[k][row * GROUP_Y + y] * of_b[k][column * GROUP_X + x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int row = 0; row < ITEM_Y; ++row)
#pragma unroll
        for (int column = 0; column < ITEM_X; ++column)
            c[(top + row * GROUP_Y + y) * n + left + column * GROUP_X + x] = sums[row][column];
}
