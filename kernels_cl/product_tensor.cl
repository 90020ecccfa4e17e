// Follows product.cl. Multiplies half, bfloat16 or bytes on the tensor cores of NVIDIA's GPUs from compute capability
// 8.0 on, in inline PTX. Each group sums a tile of TILE_ROWS x TILE_COLUMNS over one part of K, and each of its four
// warps a quarter of that. The operands are copied, STEP positions of K at a time and without passing through
// registers, into a ring of buffers in local memory.
//
// They move in aligned chunks of 16 bytes, which lie along K or, for 16-bit elements, across it. A chunk across K may
// reach beyond the last line. A WINDOW is as in product_tiled.cl.

#define GROUP 128
#define STAGES 3
#define CHUNK (IS_FLOAT ? 8 : 16)
#define SLICE (2 * CHUNK) // the positions of K that one instruction multiplies
#define WARP_ROWS (TILE_ROWS / 2)
#define WARP_COLUMNS (TILE_COLUMNS / 2)
#define LEFT_LOADS (TILE_ROWS * STEP / (CHUNK * GROUP))
#define RIGHT_LOADS (TILE_COLUMNS * STEP / (CHUNK * GROUP))
#define LEFT_BYTES (16 * GROUP * LEFT_LOADS)
#define BUFFER_BYTES (16 * GROUP * (LEFT_LOADS + RIGHT_LOADS))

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

// The byte at which a chunk lies among so many lines. The chunks of a row of memory are permuted so that those above
// one another in 8 rows, which are read together, fall on different banks.
INLINE uint slot_of(uint line, uint k, uint lines, bool along_k) {
    const uint width = (along_k ? STEP : lines) / CHUNK;
    const uint row = along_k ? line : k;
    const uint chunk = (along_k ? k : line) / CHUNK;
    return 16 * (row * width + (chunk ^ (width < 8 ? row * width / 8 % width : row % 8)));
}

// The place in a step of the chunk that a work-item copies in a turn. Neighbours take neighbours in memory.
typedef struct {
    INDEX k, line;
} Chunk;

INLINE Chunk chunk_of(int turn, uint lines, bool along_k) {
    const uint id = get_local_id(0), width = (along_k ? STEP : lines) / CHUNK;
    const uint row = id / width + turn * (GROUP / width), start = id % width * CHUNK;
    const Chunk chunk = {along_k ? start : row, along_k ? row : start};
    return chunk;
}

#define LEFT_CHUNK(turn) chunk_of(turn, TILE_ROWS, LEFT_ALONG_K)
#define RIGHT_CHUNK(turn) chunk_of(turn, TILE_COLUMNS, RIGHT_ALONG_K)

// Starts to copy a chunk, with zeros beyond the `remaining` positions of K, which it does not read.
INLINE void copy_chunk(uint to, global const void* from, INDEX remaining, bool along_k) {
    const uint bytes = along_k ? (uint)clamp(remaining, (INDEX)0, (INDEX)CHUNK) * (16 / CHUNK) : remaining > 0 ? 16 : 0;
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"((ulong)from), "r"(bytes) : "memory");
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
        const uint to = buffer + slot_of(chunk.line, chunk.k, TILE_ROWS, LEFT_ALONG_K);
        INDEX remaining = end - k - chunk.k;
#if WINDOW
        const bool is_padding = !is_inside(&g, loader->patches[i], y, x);
#if LEFT_HAS_ZERO
        if (is_padding && remaining > 0) {
            __asm__ volatile("st.shared.v4.b32 [%0], {%1, %1, %1, %1};" ::"r"(to), "r"(0x01010101u * (uchar)g.left.zero)
                             : "memory");
            continue;
        }
#endif
        remaining = is_padding ? 0 : remaining;
#else
        const INDEX tap = (k + chunk.k) * (LEFT_ALONG_K ? 1 : g.left.channel);
#endif
        // With a window, every chunk is whole.
        copy_chunk(to, left + (loader->patches[i].at + tap), remaining, LEFT_ALONG_K && !WINDOW);
    }
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i) {
        const Chunk chunk = RIGHT_CHUNK(i);
        const INDEX tap = (k + chunk.k) * (RIGHT_ALONG_K ? 1 : g.right.channel);
        copy_chunk(buffer + LEFT_BYTES + slot_of(chunk.line, chunk.k, TILE_COLUMNS, RIGHT_ALONG_K),
                   right + (loader->columns[i] + tap), end - k - chunk.k, RIGHT_ALONG_K && !WINDOW);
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

// Of each 16 x 8 sums, a work-item has two adjacent ones in a row, and the two that lie 8 rows below.
typedef struct {
    SUM of[WARP_ROWS / 16][WARP_COLUMNS / 8][4];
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

#define BAND_PITCH (WARP_COLUMNS + 8)
#define ITEM_ROWS (WARP_COLUMNS / 8)

// Finishes a work-item's part of a band of 16 rows.
INLINE void finish_band(const Geometry* g, INDEX matrix, INDEX row, INDEX column, local const SUM* band,
                        uint lane EPILOGUE_PARAMETERS) {
#if RUN == 4 && !TURNED
    const uint x = lane % (WARP_COLUMNS / 4) * 4, first = lane / (WARP_COLUMNS / 4), spacing = 16 / ITEM_ROWS;
    SUM run[4];
#define FINISH_ROW(y)                                              \
    spread(run, *(local const SUM4*)(band + (y) * BAND_PITCH + x)); \
    finish(matrix, row + (y), column + x, run EPILOGUE_ARGUMENTS)
    if (column + x >= g->columns)
        return;
    // Without branches between them, the epilogue's loads can all be under way at once.
    if (!LONG_EPILOGUE && row + 16 <= g->rows) {
        UNROLL for (int i = 0; i < ITEM_ROWS; ++i) {
            FINISH_ROW(first + i * spacing);
        }
        return;
    }
#pragma unroll 1
    for (uint y = first; y < 16 && row + y < g->rows; y += spacing) {
        FINISH_ROW(y);
    }
#else
#pragma unroll 1
    for (uint block = lane; block < WARP_COLUMNS; block += 32) {
        const uint y = block / (WARP_COLUMNS / 4) * 4, x = block % (WARP_COLUMNS / 4) * 4;
        SUM values[16];
        UNROLL for (int i = 0; i < 4; ++i)
            spread(values + 4 * i, *(local const SUM4*)(band + (y + i) * BAND_PITCH + x));
        finish_block(g, matrix, row + y, column + x, values, 4, false EPILOGUE_ARGUMENTS);
    }
#endif
}

// Takes a warp's sums to the epilogue through a band of 16 rows in local memory.
INLINE void finish_warp(const Geometry* g, INDEX matrix, INDEX row, INDEX column, const Sums* sums, local SUM* band,
                        uint lane EPILOGUE_PARAMETERS) {
#pragma unroll 1
    for (int turn = 0; turn < WARP_ROWS / 16; ++turn) {
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < WARP_ROWS / 16; ++i) {
            UNROLL for (int n = 0; n < WARP_COLUMNS / 4; ++n) {
                const SUM* const pair = sums->of[i][n / 2] + n % 2 * 2;
                if (i == turn)
                    *(local VECTOR(SUM, 2)*)(band + (lane / 4 + n % 2 * 8) * BAND_PITCH + n / 2 * 8 + lane % 4 * 2) =
                        (VECTOR(SUM, 2))(pair[0], pair[1]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        finish_band(g, matrix, row + 16 * turn, column, band, lane EPILOGUE_ARGUMENTS);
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
        loader.patches[i] = patch_of(&g, tile.starts.left, min(row, (g.rows - 1) & (LEFT_ALONG_K ? -1 : -8)));
    }
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i) {
        const INDEX column = tile.column + RIGHT_CHUNK(i).line;
        loader.columns[i] = tile.starts.right + min(column, (g.columns - 1) & (RIGHT_ALONG_K ? -1 : -8)) * g.right.line;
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
    finish_warp(&g, tile.matrix, tile.row + down, tile.column + across, &sums,
                (local SUM*)memory + id / 32 * 16 * BAND_PITCH, lane EPILOGUE_ARGUMENTS);
}
