#pragma once

// Generated from kernels_cl/product_tensor.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* product_tensor_cl = R"cl(
// Follows product.cl. Multiplies half or bfloat16 on the tensor cores of NVIDIA's GPUs from compute capability 8.0 on,
// in inline PTX. Each group sums a tile of TILE_ROWS x TILE_COLUMNS over one part of K, and each of its four warps a
// quarter of that. The operands are copied, STEP positions of K at a time and without passing through registers, into a
// ring of buffers in local memory.
//
// They move in chunks of 8 elements, which must be adjacent and aligned, either along K or across it. A WINDOW
// is as in product_tiled.cl.

#define GROUP 128
#define STAGES 3
#define WARP_ROWS (TILE_ROWS / 2)
#define WARP_COLUMNS (TILE_COLUMNS / 2)
#define LEFT_LOADS (TILE_ROWS * STEP / (8 * GROUP))
#define RIGHT_LOADS (TILE_COLUMNS * STEP / (8 * GROUP))
#define LEFT_BYTES (2 * STEP * TILE_ROWS)
#define BUFFER_BYTES (2 * STEP * (TILE_ROWS + TILE_COLUMNS))

#if IS_BFLOAT
#define FACTORS "bf16.bf16"
#else
#define FACTORS "f16.f16"
#endif

// The byte at which a chunk lies among so many lines. The chunks of a row of memory are permuted so that those above
// one another in 8 rows, which are read together, fall on different banks.
INLINE uint slot_of(uint line, uint k, uint lines, bool along_k) {
    const uint width = (along_k ? STEP : lines) / 8;
    const uint row = along_k ? line : k;
    const uint chunk = (along_k ? k : line) / 8;
    return 16 * (row * width + (chunk ^ (width < 8 ? row * width / 8 % width : row % 8)));
}

// The place in a step of the chunk that a work-item copies in a turn. Neighbours take neighbours in memory.
typedef struct {
    INDEX k, line;
} Chunk;

INLINE Chunk chunk_of(int turn, uint lines, bool along_k) {
    const uint id = get_local_id(0), width = (along_k ? STEP : lines) / 8;
    const uint row = id / width + turn * (GROUP / width), start = id % width * 8;
    const Chunk chunk = {along_k ? start : row, along_k ? row : start};
    return chunk;
}

#define LEFT_CHUNK(turn) chunk_of(turn, TILE_ROWS, LEFT_ALONG_K)
#define RIGHT_CHUNK(turn) chunk_of(turn, TILE_COLUMNS, RIGHT_ALONG_K)

// Starts to copy a chunk, or zeros, for which it reads nothing.
INLINE void copy_chunk(uint to, global const ushort* from, bool inside) {
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"((ulong)from), "r"(inside ? 16 : 0)
                     : "memory");
}

// Waits, in the whole group, for the copies of all steps but the latest few.
#define AWAIT_ALL_BUT(steps)                                             \
    __asm__ volatile("cp.async.wait_group %0;" ::"n"(steps) : "memory"); \
    barrier(CLK_LOCAL_MEM_FENCE)

typedef struct {
    Patch patches[LEFT_LOADS];
    INDEX columns[RIGHT_LOADS];
    Cursor cursor, step;
} Loader;

// Starts to copy the step at `k`, with zeros from `end` on.
INLINE void fetch(uint buffer, Loader* loader, global const LEFT* left, global const RIGHT* right, const Geometry g,
                  INDEX k, INDEX end) {
#if WINDOW
    const INDEX y = loader->cursor.y * g.down.dilation;
    const INDEX x = loader->cursor.x * g.across.dilation;
    const INDEX tap = y * g.down.left + x * g.across.left + loader->cursor.channel;
    loader->cursor = advanced(&g, loader->cursor, loader->step);
#endif
    UNROLL for (int i = 0; i < LEFT_LOADS; ++i) {
        const Chunk chunk = LEFT_CHUNK(i);
        bool inside = k + chunk.k < end;
#if WINDOW
        inside &= is_inside(&g, loader->patches[i], y, x);
#else
        const INDEX tap = (k + chunk.k) * (LEFT_ALONG_K ? 1 : g.left.channel);
#endif
        copy_chunk(buffer + slot_of(chunk.line, chunk.k, TILE_ROWS, LEFT_ALONG_K),
                   left + (loader->patches[i].at + tap), inside);
    }
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i) {
        const Chunk chunk = RIGHT_CHUNK(i);
        const INDEX tap = (k + chunk.k) * (RIGHT_ALONG_K ? 1 : g.right.channel);
        copy_chunk(buffer + LEFT_BYTES + slot_of(chunk.line, chunk.k, TILE_COLUMNS, RIGHT_ALONG_K),
                   right + (loader->columns[i] + tap), k + chunk.k < end);
    }
    __asm__ volatile("cp.async.commit_group;" ::: "memory");
}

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

// What a warp multiplies over 16 positions of K, in squares of 16 x 16.
typedef struct {
    uint4 rows[WARP_ROWS / 16], columns[WARP_COLUMNS / 16];
} Factors;

INLINE void take(Factors* factors, uint buffer, uint k, uint down, uint across, uint lane) {
    // The instruction wants the quarters of a left square line first, and those of a right one K first.
    const uint row = lane % 8, first = lane / 8 % 2 * 8, second = lane / 16 * 8;
    UNROLL for (int i = 0; i < WARP_ROWS / 16; ++i) {
        const uint slot = slot_of(down + 16 * i + first + (LEFT_ALONG_K ? row : 0),
                                  k + second + (LEFT_ALONG_K ? 0 : row), TILE_ROWS, LEFT_ALONG_K);
        factors->rows[i] = read_matrices(buffer + slot, LEFT_ALONG_K);
    }
    UNROLL for (int j = 0; j < WARP_COLUMNS / 16; ++j) {
        const uint slot = slot_of(across + 16 * j + second + (RIGHT_ALONG_K ? row : 0),
                                  k + first + (RIGHT_ALONG_K ? 0 : row), TILE_COLUMNS, RIGHT_ALONG_K);
        factors->columns[j] = read_matrices(buffer + LEFT_BYTES + slot, RIGHT_ALONG_K);
    }
}

// Of each 16 x 8 sums, a work-item has two adjacent ones in a row, and the two that lie 8 rows below.
typedef struct {
    float of[WARP_ROWS / 16][WARP_COLUMNS / 8][4];
} Sums;

INLINE void accumulate(Sums* sums, const Factors* factors) {
    UNROLL for (int i = 0; i < WARP_ROWS / 16; ++i) {
        UNROLL for (int n = 0; n < WARP_COLUMNS / 8; ++n) {
            const int j = i % 2 == 0 ? n : WARP_COLUMNS / 8 - 1 - n;
            const uint4 a = factors->rows[i];
            const uint2 b = j % 2 == 0 ? factors->columns[j / 2].lo : factors->columns[j / 2].hi;
            float* const c = sums->of[i][j];
            __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32." FACTORS ".f32 "
                             "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                             : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                             : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
        }
    }
}

#define BAND_PITCH (WARP_COLUMNS + 8)

// Takes a warp's sums to the epilogue in blocks of 4 x 4, through a band of 16 rows in local memory.
INLINE void finish_warp(const Geometry* g, INDEX matrix, INDEX row, INDEX column, const Sums* sums, local float* band,
                        uint lane EPILOGUE_PARAMETERS) {
#pragma unroll 1
    for (int turn = 0; turn < WARP_ROWS / 16; ++turn) {
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < WARP_ROWS / 16; ++i) {
            UNROLL for (int n = 0; n < WARP_COLUMNS / 4; ++n) {
                const float* const pair = sums->of[i][n / 2] + n % 2 * 2;
                if (i == turn)
                    *(local float2*)(band + (lane / 4 + n % 2 * 8) * BAND_PITCH + n / 2 * 8 + lane % 4 * 2) =
                        (float2)(pair[0], pair[1]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (uint block = lane; block < WARP_COLUMNS; block += 32) {
            const uint y = block / (WARP_COLUMNS / 4) * 4, x = block % (WARP_COLUMNS / 4) * 4;
            float values[16];
            UNROLL for (int i = 0; i < 4; ++i)
                spread(values + 4 * i, *(local const float4*)(band + (y + i) * BAND_PITCH + x));
            finish_block(g, matrix, row + 16 * turn + y, column + x, values, 4, false EPILOGUE_ARGUMENTS);
        }
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void weft(PARAMETERS) {
    // Copies to lines that straddle 128 bytes go at half the speed.
    local float4 memory[STAGES * BUFFER_BYTES / 16] __attribute__((aligned(128)));
    const uint buffers = (uint)(ulong)memory;
    const Tile tile = tile_of(&g, get_group_id(0));

    // Lines beyond the edge repeat the last, and their sums are dropped.
    Loader loader;
    UNROLL for (int i = 0; i < LEFT_LOADS; ++i) {
        const INDEX row = tile.row + LEFT_CHUNK(i).line;
        loader.patches[i] = patch_of(&g, tile.starts.left, min(row, g.rows - (LEFT_ALONG_K ? 1 : 8)));
    }
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i) {
        const INDEX column = tile.column + RIGHT_CHUNK(i).line;
        loader.columns[i] = tile.starts.right + min(column, g.columns - (RIGHT_ALONG_K ? 1 : 8)) * g.right.line;
    }
#if WINDOW
    loader.cursor = cursor_at(&g, tile.begin + LEFT_CHUNK(0).k);
    loader.step = cursor_at(&g, STEP);
#endif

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
        UNROLL for (int kk = 1; kk < STEP / 16; ++kk) {
            take(&factors[kk % 2], buffers + current, 16 * kk, down, across, lane);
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
    finish_warp(&g, tile.matrix, tile.row + down, tile.column + across, &sums,
                (local float*)memory + id / 32 * 16 * BAND_PITCH, lane EPILOGUE_ARGUMENTS);
}
)cl";

} // namespace weft::detail::embedded
