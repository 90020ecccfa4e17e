// Follows product.cl. A convolution in which each output channel reads one input channel, and `g.lanes` adjacent ones
// read the same. Each work-item sums BLOCK_ROWS pixels of BLOCK_COLUMNS channels.

kernel void weft(PARAMETERS) {
    const INDEX row_blocks = (g.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const INDEX column_blocks = (g.columns + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS;
    const INDEX id = get_global_id(0);
    if (id >= row_blocks * column_blocks)
        return;
    const INDEX row = (TURNED ? id % row_blocks : id / column_blocks) * BLOCK_ROWS;
    const INDEX column = (TURNED ? id / row_blocks : id % column_blocks) * BLOCK_COLUMNS;

    Patch patches[BLOCK_ROWS];
    UNROLL for (int i = 0; i < BLOCK_ROWS; ++i)
        patches[i] = patch_of(&g, g.left.offset, min(row + i, g.rows - 1));
    INDEX channels[BLOCK_COLUMNS], filters[BLOCK_COLUMNS];
    UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) {
        channels[j] = min(column + j, g.columns - 1) / g.lanes * g.left.channel;
        filters[j] = g.right.offset + min(column + j, g.columns - 1) * g.right.line;
    }

    SUM sums[BLOCK_ROWS * BLOCK_COLUMNS] = {0};
    for (INDEX tap_y = 0; tap_y < g.down.taps; ++tap_y) {
        for (INDEX tap_x = 0; tap_x < g.across.taps; ++tap_x) {
            const INDEX y = tap_y * g.down.dilation;
            const INDEX x = tap_x * g.across.dilation;
            const INDEX tap = tap_y * g.down.right + tap_x * g.across.right;
            SUM weights[BLOCK_COLUMNS];
#if RIGHT_WIDTH == 4
            spread(weights, READ_RIGHT4(filters[0] + tap));
#else
            UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j)
                weights[j] = READ_RIGHT(filters[j] + tap);
#endif
            UNROLL for (int i = 0; i < BLOCK_ROWS; ++i) {
                const bool inside = is_inside(&g, patches[i], y, x);
                const INDEX pixel = patches[i].at + y * g.down.left + x * g.across.left;
                SUM values[BLOCK_COLUMNS];
#if LEFT_WIDTH == 4
                spread(values, inside ? READ_LEFT4(pixel + channels[0]) : (SUM4)(0));
#else
                UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j)
                    values[j] = inside ? READ_LEFT(pixel + channels[j]) : 0;
#endif
                UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j)
                    sums[i * BLOCK_COLUMNS + j] = MULTIPLY_ADD(values[j], weights[j], sums[i * BLOCK_COLUMNS + j]);
            }
        }
    }
    finish_block(&g, 0, row, column, sums, BLOCK_COLUMNS, false EPILOGUE_ARGUMENTS);
}
