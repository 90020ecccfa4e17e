// Follows product.cl. Multiplies bytes four at a time, with the device's integer dot product if it has one. Each
// work-item sums a block of BLOCK_ROWS x BLOCK_COLUMNS straight from memory. Both operands lie along K in aligned words.
// Unsigned bytes are made signed, which moves their zero point, and the zero points are taken off at the end.

#if defined(__opencl_c_integer_dot_product_input_4x8bit)
#define DOT(a, b) dot(a, b)
#elif defined(cl_arm_integer_dot_product_int8) && !defined(__SPIR__) // a compiler for SPIR claims every extension
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define DOT(a, b) arm_dot(a, b)
#else
#define DOT(a, b) (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)
#endif

// The bytes of a word, with zeros beyond the `remaining` positions of K.
INLINE char4 signed_bytes(uint word, bool is_signed, INDEX remaining) {
    const char4 bytes = as_char4(is_signed ? word : word ^ 0x80808080u);
    return bytes & ((char4)(0, 1, 2, 3) < (char4)((char)min(remaining, (INDEX)4)));
}

kernel void weft(PARAMETERS) {
    const INDEX row_blocks = (g.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const INDEX column_blocks = (g.columns + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS;
    const INDEX id = get_global_id(0);
    const INDEX batch = id / (row_blocks * column_blocks);
    if (batch >= g.batches)
        return;
    const INDEX row = (TURNED ? id : id / column_blocks) % row_blocks * BLOCK_ROWS;
    const INDEX column = (TURNED ? id / row_blocks : id) % column_blocks * BLOCK_COLUMNS;
    const Starts starts = starts_of(&g, batch);
    Patch patches[BLOCK_ROWS];
    UNROLL for (int i = 0; i < BLOCK_ROWS; ++i)
        patches[i] = patch_of(&g, starts.left, min(row + i, g.rows - 1));

    const char4 ones = 1;
    SUM sums[BLOCK_ROWS * BLOCK_COLUMNS] = {0}, row_sums[BLOCK_ROWS] = {0}, column_sums[BLOCK_COLUMNS] = {0};
    for (INDEX tap = 0; tap < g.down.taps * g.across.taps; ++tap) {
        const INDEX y = tap / g.across.taps * g.down.dilation, x = tap % g.across.taps * g.across.dilation;
        for (INDEX channel = 0; channel < g.channels; channel += 4) {
            char4 weights[BLOCK_COLUMNS];
            UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j) {
                const INDEX at = starts.right + min(column + j, g.columns - 1) * g.right.line + tap * g.channels + channel;
                weights[j] = signed_bytes(*(global const uint*)(right + at), RIGHT_IS_SIGNED, g.channels - channel);
                column_sums[j] += LEFT_HAS_ZERO ? DOT(weights[j], ones) : 0;
            }
            UNROLL for (int i = 0; i < BLOCK_ROWS; ++i) {
                const INDEX at = patches[i].at + y * g.down.left + x * g.across.left + channel;
                const uint word =
                    is_inside(&g, patches[i], y, x) ? *(global const uint*)(left + at) : 0x01010101u * (uchar)g.left.zero;
                const char4 values = signed_bytes(word, LEFT_IS_SIGNED, g.channels - channel);
                row_sums[i] += RIGHT_HAS_ZERO ? DOT(values, ones) : 0;
                UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j)
                    sums[i * BLOCK_COLUMNS + j] += DOT(values, weights[j]);
            }
        }
    }

    const SUM left_zero = g.left.zero - (LEFT_IS_SIGNED ? 0 : 128), right_zero = g.right.zero - (RIGHT_IS_SIGNED ? 0 : 128);
    const SUM terms = g.down.taps * g.across.taps * g.channels;
    UNROLL for (int n = 0; n < BLOCK_ROWS * BLOCK_COLUMNS; ++n)
        sums[n] -= right_zero * (row_sums[n / BLOCK_COLUMNS] - terms * left_zero) + left_zero * column_sums[n % BLOCK_COLUMNS];
    finish_block(&g, batch, row, column, sums, BLOCK_COLUMNS, false EPILOGUE_ARGUMENTS);
}
