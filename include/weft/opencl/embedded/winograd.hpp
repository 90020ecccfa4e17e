#pragma once

// Generated from kernels_cl/winograd.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* winograd_cl = R"cl(
// Follows product.cl and the generated table `matrices`, which has the input, filter and output matrix of each form.
// Each work-item transforms one tile of one channel, down and then across. The matrices are of the given ROLE.
//
// On each axis, `stride` is the tile and `taps` the kernel's side. A GPU has them as constants, so that the zeros and
// ones of the matrices cost nothing. Any other device builds one kernel for all forms, and finds the role in
// `g.lanes`.

#define INPUT 0
#define FILTER 1
#define OUTPUT 2

#ifndef ROLE
#define ROLE g.lanes
#define TILE_DOWN g.down.stride
#define TAPS_DOWN g.down.taps
#define TILE_ACROSS g.across.stride
#define TAPS_ACROSS g.across.taps
#endif

#define SPAN_DOWN (TILE_DOWN + TAPS_DOWN - 1)
#define SPAN_ACROSS (TILE_ACROSS + TAPS_ACROSS - 1)
#define READS(axis) (ROLE == FILTER ? TAPS_##axis : SPAN_##axis)
#define WRITES(axis) (ROLE == OUTPUT ? TILE_##axis : SPAN_##axis)
#define ENTRY(axis, i, j) matrices[TAPS_##axis / 2][TILE_##axis / 4][ROLE][i][j]

// Skipping zeros also keeps an infinity out of the sums in which it has no part.
INLINE float add_term(float sum, float factor, float value) {
    return factor == 0 ? sum : fma(factor, value, sum);
}

kernel void weft(PARAMETERS) {
    const INDEX id = get_global_id(0);
    if (id >= g.rows * g.columns)
        return;
    const INDEX tile = TURNED ? id % g.rows : id / g.columns;
    const INDEX channel = TURNED ? id / g.rows : id % g.columns;
    const Patch patch = patch_of(&g, g.left.offset + channel * g.left.channel, tile);

    float halfway[8][8];
    UNROLL for (int x = 0; x < READS(ACROSS); ++x) {
        float values[8];
        UNROLL for (int y = 0; y < READS(DOWN); ++y) {
#if IS_LAST
            values[y] = READ_LEFT((y * SPAN_ACROSS + x) * g.rows * g.columns + id);
#else
            values[y] = is_inside(&g, patch, y, x) ? READ_LEFT(patch.at + y * g.down.left + x * g.across.left) : 0;
#endif
        }
        UNROLL for (int i = 0; i < WRITES(DOWN); ++i) {
            halfway[i][x] = -0.0f;
            UNROLL for (int y = 0; y < READS(DOWN); ++y)
                halfway[i][x] = add_term(halfway[i][x], ENTRY(DOWN, i, y), values[y]);
        }
    }

    UNROLL for (int i = 0; i < WRITES(DOWN); ++i) {
        UNROLL for (int j = 0; j < WRITES(ACROSS); ++j) {
            float sum = -0.0f;
            UNROLL for (int x = 0; x < READS(ACROSS); ++x)
                sum = add_term(sum, ENTRY(ACROSS, j, x), halfway[i][x]);
#if IS_LAST
            // Here the image is the output, and positions in it are rows of the product.
            if (is_inside(&g, patch, i, j))
                finish(0, patch.at + i * g.down.left + j, channel, &sum EPILOGUE_ARGUMENTS);
#else
            finish(i * SPAN_ACROSS + j, tile, channel, &sum EPILOGUE_ARGUMENTS);
#endif
        }
    }
}
)cl";

} // namespace weft::detail::embedded
