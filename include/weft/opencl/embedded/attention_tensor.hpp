#pragma once

// Generated from kernels_cl/attention_tensor.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* attention_tensor_cl = R"cl(
// Follows attention.cl. Multiplies with mma.sync, as product_tensor.cl does. A warp has 16 queries and takes 64 keys at
// a time, straight from global memory, in aligned runs of 4 or 8 elements.
//
// The operands are all half or all bfloat16, or else floats that it ROUNDS to half. Each power is a sum of TERMS such
// numbers, which are enough for the precision of the result.
//
// Four adjacent work-items share two lines, which are 8 apart. Of each 16 x 8 sums, a work-item has two adjacent ones
// in the upper line, and then the two below them.

#if IS_BFLOAT
#define FORMAT "bf16"
#else
#define FORMAT "f16"
#endif
#define TERMS (ROUNDS ? 1 : IS_BFLOAT ? 3 : 2)
#define LIFT 0x1p14f // keeps small powers out of the denormals of half
#define UNROLL _Pragma("unroll")

INLINE uint pair_of(float low, float high) {
    uint pair;
    __asm__("cvt.rn." FORMAT "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

#if ROUNDS

typedef ushort8 Results;

INLINE uint4 pairs_along(global const float* at) {
    const float8 x = *(global const float8*)at;
    return (uint4)(pair_of(x.s0, x.s1), pair_of(x.s2, x.s3), pair_of(x.s4, x.s5), pair_of(x.s6, x.s7));
}

INLINE uint4 pairs_across(global const float* first, global const float* second) {
    const float4 a = *(global const float4*)first, b = *(global const float4*)second;
    return (uint4)(pair_of(a.x, b.x), pair_of(a.y, b.y), pair_of(a.z, b.z), pair_of(a.w, b.w));
}

#else

typedef float8 Results;

INLINE uint4 pairs_along(global const ushort* at) {
    return *(global const uint4*)at;
}

INLINE uint4 pairs_across(global const ushort* first, global const ushort* second) {
    return upsample(*(global const ushort4*)second, *(global const ushort4*)first);
}

#endif

INLINE void multiply(float* sums, uint4 left, uint first, uint second) {
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32." FORMAT "." FORMAT ".f32"
                     " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                     : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(first), "r"(second));
}

INLINE float of_neighbour(float value, uint distance) {
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+f"(value) : "r"(distance));
    return value;
}

INLINE float line_sum(float value) {
    value += of_neighbour(value, 1);
    return value + of_neighbour(value, 2);
}

INLINE float line_max(float value) {
    value = fmax(value, of_neighbour(value, 1));
    return fmax(value, of_neighbour(value, 2));
}

// Rounds two powers, and leaves in them what the rounding has lost.
INLINE uint take_term(float* powers) {
    const uint pair = pair_of(powers[0], powers[1]);
#if !ROUNDS
    powers[0] -= WIDEN_VALUE((ushort)pair);
    powers[1] -= WIDEN_VALUE((ushort)(pair >> 16));
#endif
    return pair;
}

kernel void weft(PARAMETERS) {
    const int line = get_local_id(0) % 32 / 4, quarter = get_local_id(0) % 4;
    const uint strips = (p.width + WIDTH - 1) / WIDTH, tiles = (p.queries + 15) / 16, warp = get_global_id(0) / 32;
    const INDEX top = warp % tiles * 16, first = warp / tiles % strips * WIDTH;
    const INDEX part = warp / tiles / strips % (uint)p.parts, batch = warp / tiles / strips / (uint)p.parts;
    if (batch >= p.batches)
        return;
    const Starts starts = starts_of(&p, batch);
    const INDEX end = min(min((part + 1) * p.part_length, p.keys), top + 16 + p.query_offset);
    // Queries, keys and columns beyond the edge repeat the last.
    const INDEX own[2] = {min(top + line, p.queries - 1), min(top + line + 8, p.queries - 1)};

    // Of each 32 columns, the instruction's column n of sums[..][j] is column 4 * n + j.
    float peaks[2] = {LOWEST, LOWEST}, totals[2] = {0, 0}, sums[WIDTH / 32][4][4] = {0};
    for (INDEX block = part * p.part_length; block < end; block += 64) {
        float scores[8][4] = {0};
        for (INDEX slice = 0; slice < p.depth; slice += 32) {
            // A sum may take its terms in any order, so long as both operands do.
            const INDEX e = min(slice + 8 * quarter, p.depth - 8);
            const uint inside = slice + 8 * quarter < p.depth ? ~0u : 0;
            const uint4 upper = pairs_along(queries + AT(0, own[0], e)) & inside;
            const uint4 lower = pairs_along(queries + AT(0, own[1], e)) & inside;
            uint4 key[8];
            UNROLL for (int n = 0; n < 8; ++n)
                key[n] = pairs_along(keys + AT(1, min(block + 8 * n + line, end - 1), e)) & inside;
            UNROLL for (int n = 0; n < 8; ++n) {
                multiply(scores[n], (uint4)(upper.x, lower.x, upper.y, lower.y), key[n].x, key[n].y);
                multiply(scores[n], (uint4)(upper.z, lower.z, upper.w, lower.w), key[n].z, key[n].w);
            }
        }

        float shrinkages[2];
        UNROLL for (int row = 0; row < 2; ++row) {
            float next = peaks[row];
            UNROLL for (int n = 0; n < 16; ++n) {
                const INDEX key = block + n / 2 * 8 + 2 * quarter + n % 2;
                float* const score = scores[n / 2] + 2 * row + n % 2;
                // An operand that has overflowed must spoil the query, where minus infinity would hide the key.
                const float raw = ROUNDS ? fma(*score, 0.0f, *score) : *score;
                *score = masked(raw * scale, mask, AT(3, own[row], min(key, end - 1)));
                *score = key < end && key <= own[row] + p.query_offset ? *score : -INFINITY;
                next = fmax(next, *score);
            }
            next = line_max(next);
            shrinkages[row] = exp(peaks[row] - next);
            peaks[row] = next;
            totals[row] *= shrinkages[row];
            UNROLL for (int n = 0; n < 16; ++n) {
                float* const score = scores[n / 2] + 2 * row + n % 2;
                const float power = exp(*score - next);
                totals[row] += power;
                *score = power * LIFT;
            }
        }
        uint4 powers[TERMS][4];
        UNROLL for (int n = 0; n < 4 * TERMS; ++n) {
            float* const left = scores[n % 4 * 2];
            float* const right = scores[n % 4 * 2 + 1];
            powers[n / 4][n % 4] = (uint4)(take_term(left), take_term(left + 2), take_term(right), take_term(right + 2));
        }

        UNROLL for (int panel = 0; panel < WIDTH / 32; ++panel) {
            const INDEX column = min(first + 32 * panel + 4 * line, p.width - 4);
            uint4 value[8];
            UNROLL for (int n = 0; n < 8; ++n) {
                const INDEX key = block + 8 * n + 2 * quarter;
                value[n] = pairs_across(values + AT(2, min(key, end - 1), column),
                                        values + AT(2, min(key + 1, end - 1), column));
            }
            // The instruction truncates its sums, so each block's start from 0.
            float fresh[4][4] = {0};
            UNROLL for (int n = 4 * TERMS - 1; n >= 0; --n) {
                const uint4 left = powers[n / 4][n % 4], low = value[n % 4 * 2], high = value[n % 4 * 2 + 1];
                multiply(fresh[0], left, low.x, high.x);
                multiply(fresh[1], left, low.y, high.y);
                multiply(fresh[2], left, low.z, high.z);
                multiply(fresh[3], left, low.w, high.w);
            }
            UNROLL for (int n = 0; n < 16; ++n)
                sums[panel][n / 4][n % 4] = fma(sums[panel][n / 4][n % 4], shrinkages[n % 4 / 2], fresh[n / 4][n % 4]);
        }
    }

    uint spoilt_rows = 0;
    UNROLL for (int row = 0; row < 2; ++row) {
        const INDEX query = top + line + 8 * row;
        const float total = line_sum(totals[row]);
        float nothing = 0;
        UNROLL for (int n = 0; n < WIDTH / 4; ++n)
            nothing = fma(sums[n / 8][n % 4][2 * row + n / 4 % 2], 0.0f, nothing);
        const bool is_spoilt = line_sum(nothing) != 0;
        spoilt_rows |= (uint)(is_spoilt && query < p.queries) << row;
        UNROLL for (int panel = 0; panel < WIDTH / 32; ++panel) {
            const INDEX column = first + 32 * panel + 8 * quarter;
            if (is_spoilt || query >= p.queries || column >= p.width)
                continue;
#define SUM(j) (sums[panel][(j) % 4][2 * row + (j) / 4] * (1 / LIFT))
            if (p.parts == 1) {
                RESULT run[8];
                UNROLL for (int j = 0; j < 8; ++j)
                    run[j] = quotient_of(SUM(j), total, p.keys);
                *(global Results*)(result + AT(4, query, column)) = vload8(0, run);
            } else {
                UNROLL for (int j = 0; j < 8; ++j) {
                    FINISH(query, column + j, SUM(j), peaks[row], total)
                }
            }
        }
    }
    // The instruction cannot leave out a hidden value that is not finite, and a rounded operand may have overflowed.
#pragma unroll 1
    for (int row = 0; row < 2; ++row) {
        if ((spoilt_rows >> row & 1) != 0 && STRIP * quarter < min((INDEX)WIDTH, p.width - first))
            attend_alone(ARGUMENTS, batch, part, top + line + 8 * row, first + STRIP * quarter);
    }
}
)cl";

} // namespace weft::detail::embedded
