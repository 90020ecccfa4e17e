// Follows product.cl and the generated table `matrices`, which has the input, filter and output matrix of each form.
// Each work-item transforms one tile of one channel, down and then across. The matrices are of the given ROLE.
//
// On each axis, `stride` is the tile and `taps` the kernel's side. A GPU has them as constants, so that the zeros and
// ones of the matrices cost nothing. Any other device builds one kernel for all forms, and finds the role in
// `g.lanes`. The rows are tiles. `places` counts tiles too, except in the output transform, where it counts pixels.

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
    return factor == 0 ? sum : MULTIPLY_ADD(factor, value, sum);
}

#if IS_LAST

// The outputs of a tile by the direct algorithm, from the weights that start at `filter`.
INLINE void convolve_directly(global const LEFT* left, global const RIGHT* right, const Geometry g, Patch patch,
                              INDEX filter, float outputs[8][8]) {
    UNROLL for (int i = 0; i < TILE_DOWN; ++i) {
        UNROLL for (int j = 0; j < TILE_ACROSS; ++j)
            outputs[i][j] = 0;
    }
#pragma unroll 1
    for (int tap = 0; tap < TAPS_DOWN * TAPS_ACROSS; ++tap) {
        const int y = tap / TAPS_ACROSS;
        const int x = tap % TAPS_ACROSS;
#pragma unroll 1
        for (INDEX channel = 0; channel < g.channels; ++channel) {
            const float weight = READ_RIGHT(filter + y * g.down.right + x * g.across.right + channel * g.right.channel);
            UNROLL for (int i = 0; i < TILE_DOWN; ++i) {
                UNROLL for (int j = 0; j < TILE_ACROSS; ++j) {
                    const INDEX at =
                        patch.at + (y + i) * g.down.left + (x + j) * g.across.left + channel * g.left.channel;
                    const float pixel = is_inside(&g, patch, y + i, x + j) ? READ_LEFT(at) : 0;
                    outputs[i][j] = MULTIPLY_ADD(pixel, weight, outputs[i][j]);
                }
            }
        }
    }
}

kernel void weft(PARAMETERS, global const float* restrict sums) {
#else
kernel void weft(PARAMETERS) {
#endif
    const INDEX id = get_global_id(0);
    if (id >= g.rows * g.columns)
        return;
    const INDEX tile = TURNED ? id % g.rows : id / g.columns;
    const INDEX channel = TURNED ? id / g.rows : id % g.columns;
#if IS_LAST
    float outputs[8][8];
    float energy = 0;
#else
    const Patch patch = patch_of(&g, g.left.offset + channel * g.left.channel, tile);
#endif

    float halfway[8][8];
    UNROLL for (int x = 0; x < READS(ACROSS); ++x) {
        float values[8];
        UNROLL for (int y = 0; y < READS(DOWN); ++y) {
#if IS_LAST
            values[y] = sums[(y * SPAN_ACROSS + x) * g.rows * g.columns + id];
            energy = MULTIPLY_ADD(values[y], values[y], energy);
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
            outputs[i][j] = sum;
#else
            finish(i * SPAN_ACROSS + j, tile, channel, &sum EPILOGUE_ARGUMENTS);
#endif
        }
    }

#if IS_LAST
    const UINDEX tiles_down = (g.down.places + TILE_DOWN - 1) / TILE_DOWN;
    const UINDEX tiles_across = (g.across.places + TILE_ACROSS - 1) / TILE_ACROSS;
    const INDEX image = (UINDEX)tile / tiles_across / tiles_down;
    const INDEX top = (UINDEX)tile / tiles_across % tiles_down * TILE_DOWN;
    const INDEX first = (UINDEX)tile % tiles_across * TILE_ACROSS;
    if (!(energy <= ENERGY_LIMIT)) {
        const INDEX y = top - g.down.before;
        const INDEX x = first - g.across.before;
        const Patch patch = {g.left.offset + image * g.left.line + y * g.down.left + x * g.across.left, y, x};
        convolve_directly(left, right, g, patch, g.right.offset + channel * g.right.line, outputs);
    }
    UNROLL for (int i = 0; i < TILE_DOWN; ++i) {
        UNROLL for (int j = 0; j < TILE_ACROSS; ++j) {
            const INDEX row = (image * g.down.places + top + i) * g.across.places + first + j;
            if (top + i < g.down.places && first + j < g.across.places)
                finish(0, row, channel, &outputs[i][j] EPILOGUE_ARGUMENTS);
        }
    }
#endif
}
