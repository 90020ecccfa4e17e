// Follows product.cl. A plain matrix times at most COLUMNS vectors, which is bound by reading the matrix once. In a group
// of GROUP work-items, `g.lanes` share one part of K of a row, and then add their sums in a tree.

#define ROWS (LEFT_ALONG_K ? 1 : LEFT_WIDTH)
#define STEPS (LEFT_ALONG_K ? LEFT_WIDTH : 1)

kernel void weft(PARAMETERS) {
    local SUM shared[ROWS * COLUMNS][GROUP];

    const int id = get_local_id(0);
    const int lanes = g.lanes;
    const int teams = GROUP / lanes;
    const int lane = LEFT_ALONG_K ? id % lanes : id / teams;
    const int team = LEFT_ALONG_K ? id / lanes : id % teams;
    const INDEX row_groups = (g.rows + teams * ROWS - 1) / (teams * ROWS);
    const INDEX group = get_group_id(0);
    const INDEX row = (group % row_groups * teams + team) * ROWS;
    const INDEX matrix = group / row_groups;
    const INDEX begin = matrix / g.batches * g.part_length;
    const INDEX end = row < g.rows ? min(begin + g.part_length, g.channels) : 0;
    const Starts starts = starts_of(&g, matrix % g.batches);

    SUM sums[ROWS * COLUMNS] = {0};
#if UNROLLS
#pragma unroll 4
#endif
    for (INDEX k = begin + lane * STEPS; k < end; k += lanes * STEPS) {
        const INDEX at = starts.left + row * g.across.left + k * g.left.channel;
        SUM values[4];
        spread(values, LEFT_WIDTH == 4 ? READ_LEFT4(at) : (SUM4)(READ_LEFT(at)));
        UNROLL for (int j = 0; j < COLUMNS; ++j) {
            const INDEX column = starts.right + min((INDEX)j, g.columns - 1) * g.right.line + k * g.right.channel;
            SUM weights[4];
#if RIGHT_WIDTH == 4
            spread(weights, READ_RIGHT4(column));
#else
            UNROLL for (int kk = 0; kk < STEPS; ++kk)
                weights[kk] = READ_RIGHT(column + kk * g.right.channel);
#endif
            UNROLL for (int n = 0; n < LEFT_WIDTH; ++n)
                sums[n % ROWS * COLUMNS + j] = MULTIPLY_ADD(values[n], weights[n % STEPS], sums[n % ROWS * COLUMNS + j]);
        }
    }

    UNROLL for (int n = 0; n < ROWS * COLUMNS; ++n)
        shared[n][id] = sums[n];
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < distance) {
            UNROLL for (int n = 0; n < ROWS * COLUMNS; ++n)
                shared[n][id] += shared[n][id + distance * (LEFT_ALONG_K ? 1 : teams)];
        }
    }
    for (int n = 0; n < ROWS * COLUMNS; ++n) {
        const SUM sum = shared[n][id];
        if (lane == 0 && row < g.rows && n % COLUMNS < g.columns)
            finish(matrix, row + n / COLUMNS, n % COLUMNS, &sum EPILOGUE_ARGUMENTS);
    }
}
