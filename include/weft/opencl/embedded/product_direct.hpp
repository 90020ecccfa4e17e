#pragma once

// Generated from kernels_cl/product_direct.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* product_direct_cl = R"cl(
// Follows product.cl. Each work-item sums a block of BLOCK_ROWS x BLOCK_COLUMNS straight from memory, over one part of
// the channels. It needs no local memory, and any size of group will do. `g.lanes` is the number of batches if
// they lie side by side in each row of the output, as the groups of a convolution do, and otherwise 1.

#define SUMS VECTOR(SUM, BLOCK_COLUMNS)

kernel void weft(PARAMETERS) {
    const INDEX row_blocks = (g.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const INDEX column_blocks = (g.columns + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS;
    const INDEX id = get_global_id(0);
    const INDEX part = id / (row_blocks * column_blocks * g.batches);
    if (part >= g.parts)
        return;
    // Neighbours take neighbouring outputs.
    const INDEX row = (TURNED ? id : id / (column_blocks * g.lanes)) % row_blocks * BLOCK_ROWS;
    const INDEX column = (TURNED ? id / row_blocks : id) % column_blocks * BLOCK_COLUMNS;
    const INDEX batch = (TURNED || g.lanes == 1 ? id / (row_blocks * column_blocks) : id / column_blocks) % g.batches;
    const INDEX begin = part * g.part_length;
    const INDEX end = min(begin + g.part_length, g.channels);

    const Starts starts = starts_of(&g, batch);
    Patch patches[BLOCK_ROWS];
    UNROLL for (int i = 0; i < BLOCK_ROWS; ++i)
        patches[i] = patch_of(&g, starts.left, min(row + i, g.rows - 1));
    INDEX columns[BLOCK_COLUMNS];
    UNROLL for (int j = 0; j < BLOCK_COLUMNS; ++j)
        columns[j] = starts.right + min(column + j, g.columns - 1) * g.right.line;

    SUMS sums[BLOCK_ROWS];
#pragma unroll
    for (int i = 0; i < BLOCK_ROWS; ++i)
        sums[i] = 0;
    for (INDEX tap_y = 0; tap_y < g.down.taps; ++tap_y) {
        for (INDEX tap_x = 0; tap_x < g.across.taps; ++tap_x) {
            const INDEX y = tap_y * g.down.dilation;
            const INDEX x = tap_x * g.across.dilation;
            // A tap in the padding reads the first pixel, and drops it.
            bool inside[BLOCK_ROWS];
            INDEX pixels[BLOCK_ROWS];
#pragma unroll
            for (int i = 0; i < BLOCK_ROWS; ++i) {
                inside[i] = is_inside(&g, patches[i], y, x);
                pixels[i] = inside[i] ? patches[i].at + y * g.down.left + x * g.across.left : starts.left;
            }
            for (INDEX channel = begin; channel < end; ++channel) {
                const INDEX at = tap_y * g.down.right + tap_x * g.across.right + channel * g.right.channel;
#define WEIGHT(j) READ_RIGHT(columns[j] + at)
#if RIGHT_WIDTH == 4
                const SUMS weights = READ_RIGHT4(columns[0] + at);
#elif BLOCK_COLUMNS == 4
                const SUMS weights = (SUMS)(WEIGHT(0), WEIGHT(1), WEIGHT(2), WEIGHT(3));
#else
                const SUMS weights =
                    (SUMS)(WEIGHT(0), WEIGHT(1), WEIGHT(2), WEIGHT(3), WEIGHT(4), WEIGHT(5), WEIGHT(6), WEIGHT(7));
#endif
#pragma unroll
                for (int i = 0; i < BLOCK_ROWS; ++i) {
                    const SUM value = READ_LEFT(pixels[i] + channel * g.left.channel);
                    sums[i] = MULTIPLY_ADD((SUMS)(inside[i] ? value : 0), weights, sums[i]);
                }
            }
        }
    }

    SUM block[BLOCK_ROWS * BLOCK_COLUMNS];
#pragma unroll
    for (int i = 0; i < BLOCK_ROWS; ++i) {
        spread(block + i * BLOCK_COLUMNS, sums[i].s0123);
#if BLOCK_COLUMNS == 8
        spread(block + i * BLOCK_COLUMNS + 4, sums[i].s4567);
#endif
    }
    finish_block(&g, part * g.batches + batch, row, column, block, BLOCK_COLUMNS, false EPILOGUE_ARGUMENTS);
}
)cl";

} // namespace weft::detail::embedded
