#pragma once

// Generated from kernels_cl/product_tensor.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* product_tensor_cl = R"cl(
// Follows product_stages.cl. Multiplies half, bfloat16 or bytes with mma.sync, which NVIDIA's GPUs have from compute
// capability 8.0 on. Each of a group's four warps sums a quarter of its tile.

#define SLICE (2 * CHUNK) // the positions of K that one instruction multiplies

#if LEFT_IS_SIGNED
#define LEFT_SIGN "s"
#else
#define LEFT_SIGN "u"
#endif
#if RIGHT_IS_SIGNED
#define RIGHT_SIGN "s"
#else
#define RIGHT_SIGN "u"
#endif

#if !IS_FLOAT
#define MULTIPLY "m16n8k32.row.col.s32." LEFT_SIGN "8." RIGHT_SIGN "8.s32"
#define IN_REGISTER "+r"
#elif IS_BFLOAT
#define MULTIPLY "m16n8k16.row.col.f32.bf16.bf16.f32"
#define IN_REGISTER "+f"
#else
#define MULTIPLY "m16n8k16.row.col.f32.f16.f16.f32"
#define IN_REGISTER "+f"
#endif

// A work-item's part of four matrices of 8 x 8, of which each 8 work-items in turn name the rows.
INLINE uint4 read_matrices(uint at, bool along_k) {
    uint a, b, c, d;
    if (along_k)
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at) : "memory");
    else
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at) : "memory");
    return (uint4)(a, b, c, d);
}

// What a warp multiplies over a slice of K, in blocks of 16 lines.
typedef struct {
    uint4 rows[WARP_ROWS / 16], columns[WARP_COLUMNS / 16];
} Factors;

INLINE void take(Factors* factors, uint buffer, uint k, uint down, uint across, uint lane) {
    // The instruction wants the quarters of a left square line first, and those of a right one K first.
    const uint row = lane % 8, first = lane / 8 % 2, second = lane / 16;
    UNROLL for (int i = 0; i < WARP_ROWS / 16; ++i) {
        const uint slot = slot_of(down + 16 * i + 8 * first + (LEFT_ALONG_K ? row : 0),
                                  k + CHUNK * second + (LEFT_ALONG_K ? 0 : row), TILE_ROWS, LEFT_ALONG_K);
        factors->rows[i] = read_matrices(buffer + slot, LEFT_ALONG_K);
    }
    UNROLL for (int j = 0; j < WARP_COLUMNS / 16; ++j) {
        const uint slot = slot_of(across + 16 * j + 8 * second + (RIGHT_ALONG_K ? row : 0),
                                  k + CHUNK * first + (RIGHT_ALONG_K ? 0 : row), TILE_COLUMNS, RIGHT_ALONG_K);
        factors->columns[j] = read_matrices(buffer + LEFT_BYTES + slot, RIGHT_ALONG_K);
    }
}

typedef struct {
    Fragments of[WARP_ROWS / 16];
    // For the zero points: a work-item's share of the sums of its rows, and of one column in every 8.
    uint rows[WARP_ROWS / 8], columns[WARP_COLUMNS / 8];
} Sums;

#define ADD_BYTES(sign, sum, word) __asm__("dp4a." sign "32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(0x01010101))

INLINE void accumulate(Sums* sums, const Factors* factors) {
#if RIGHT_HAS_ZERO
    UNROLL for (int i = 0; i < WARP_ROWS / 8; ++i) {
        const uint2 words = i % 2 == 0 ? factors->rows[i / 2].even : factors->rows[i / 2].odd;
        ADD_BYTES(LEFT_SIGN, sums->rows[i], words.x);
        ADD_BYTES(LEFT_SIGN, sums->rows[i], words.y);
    }
#endif
#if LEFT_HAS_ZERO
    UNROLL for (int j = 0; j < WARP_COLUMNS / 8; ++j) {
        const uint2 words = j % 2 == 0 ? factors->columns[j / 2].lo : factors->columns[j / 2].hi;
        ADD_BYTES(RIGHT_SIGN, sums->columns[j], words.x);
        ADD_BYTES(RIGHT_SIGN, sums->columns[j], words.y);
    }
#endif
    UNROLL for (int i = 0; i < WARP_ROWS / 16; ++i) {
        UNROLL for (int n = 0; n < WARP_COLUMNS / 8; ++n) {
            const int j = i % 2 == 0 ? n : WARP_COLUMNS / 8 - 1 - n;
            const uint4 a = factors->rows[i];
            const uint2 b = j % 2 == 0 ? factors->columns[j / 2].lo : factors->columns[j / 2].hi;
            SUM* const c = sums->of[i][j];
            __asm__ volatile("mma.sync.aligned." MULTIPLY
                             " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                             : IN_REGISTER(c[0]), IN_REGISTER(c[1]), IN_REGISTER(c[2]), IN_REGISTER(c[3])
                             : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
        }
    }
}

#if LEFT_HAS_ZERO || RIGHT_HAS_ZERO

INLINE uint of_lane(uint value, uint lane) {
    uint result;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(result) : "r"(value), "r"(lane));
    return result;
}

// The sum over the four work-items that share a line.
INLINE uint of_line(uint value, uint lane) {
    value += of_lane(value, lane ^ 1);
    return value + of_lane(value, lane ^ 2);
}

// From the sums of the products of bytes to those of their differences from the zero points.
INLINE void subtract_zeros(Sums* sums, uint left_zero, uint right_zero, uint terms, uint lane) {
    UNROLL for (int i = 0; i < WARP_ROWS / 8; ++i)
        sums->rows[i] = right_zero * (of_line(sums->rows[i], lane) - terms * left_zero);
    UNROLL for (int j = 0; j < WARP_COLUMNS / 8; ++j) {
        const uint column = left_zero * of_line(sums->columns[j], lane);
        const uint pair[2] = {of_lane(column, lane % 4 * 8), of_lane(column, lane % 4 * 8 + 4)};
        UNROLL for (int n = 0; n < WARP_ROWS / 4; ++n)
            sums->of[n / 4][j][n % 4] -= sums->rows[n / 2] + pair[n % 2];
    }
}

#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void weft(PARAMETERS) {
    // Copies to lines that straddle 128 bytes go at half the speed.
    local float4 memory[STAGES * BUFFER_BYTES / 16] __attribute__((aligned(128)));
    const uint buffers = (uint)(ulong)memory;
    const Tile tile = tile_of(&g, get_group_id(0));
    Loader loader;
    start_loader(&loader, g, tile);

    const uint id = get_local_id(0), lane = id % 32;
    const uint down = id / 64 * WARP_ROWS;
    const uint across = id / 32 % 2 * WARP_COLUMNS;
    Sums sums = {0};
    Factors factors[2];
    UNROLL for (int stage = 0; stage < STAGES; ++stage)
        fetch(buffers + stage * BUFFER_BYTES, &loader, left, right, g, tile.begin + stage * STEP, tile.end);
    AWAIT_ALL_BUT(STAGES - 1);
    uint current = 0;
    take(&factors[0], buffers, 0, down, across, lane);
    for (INDEX k = tile.begin; k < tile.end; k += STEP) {
        UNROLL for (int kk = 1; kk < STEP / SLICE; ++kk) {
            take(&factors[kk % 2], buffers + current, SLICE * kk, down, across, lane);
            accumulate(&sums, &factors[(kk - 1) % 2]);
        }
        AWAIT_ALL_BUT(STAGES - 2);
        const uint spent = current;
        current = current == (STAGES - 1) * BUFFER_BYTES ? 0 : current + BUFFER_BYTES;
        take(&factors[0], buffers + current, 0, down, across, lane);
        fetch(buffers + spent, &loader, left, right, g, k + STAGES * STEP, tile.end);
        accumulate(&sums, &factors[1]);
    }
    AWAIT_ALL_BUT(0);
#if LEFT_HAS_ZERO || RIGHT_HAS_ZERO
    subtract_zeros(&sums, g.left.zero, g.right.zero, tile.end - tile.begin, lane);
#endif
    finish_warp(&g, tile.matrix, tile.row + down, tile.column + across, sums.of,
                (local SUM*)memory + id / 32 * 16 * BAND_PITCH, lane EPILOGUE_ARGUMENTS);
}
)cl";

} // namespace weft::detail::embedded
