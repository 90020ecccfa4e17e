// Follows product.cl. What the kernels for NVIDIA's tensor cores share, in inline PTX. A GROUP of work-items sums a
// tile of TILE_ROWS x TILE_COLUMNS over one part of K, and each of its warps WARP_ROWS x WARP_COLUMNS of that. The
// operands are copied, STEP positions of K at a time and without passing through registers, into a ring of STAGES
// buffers in local memory.
//
// They move in aligned chunks of 16 bytes, which lie along K or, for 16-bit elements, across it. A chunk across K may
// reach beyond the last line. A WINDOW is as in product_tiled.cl.

#define CHUNK (IS_FLOAT ? 8 : 16)
#define LEFT_LOADS (TILE_ROWS * STEP / (CHUNK * GROUP))
#define RIGHT_LOADS (TILE_COLUMNS * STEP / (CHUNK * GROUP))
#define LEFT_BYTES (16 * GROUP * LEFT_LOADS)
#define BUFFER_BYTES (16 * GROUP * (LEFT_LOADS + RIGHT_LOADS))

// The byte at which a chunk lies among so many lines. Rows of memory are cut into panels of at most 8 chunks, which are
// permuted so that those above one another in 8 rows, which are read together, fall on different banks.
INLINE uint slot_of(uint line, uint k, uint lines, bool along_k) {
    const uint width = min((along_k ? STEP : lines) / CHUNK, 8u);
    const uint row = along_k ? line : k;
    const uint chunk = (along_k ? k : line) / CHUNK;
    const uint panel = chunk / 8 * (along_k ? lines : STEP);
    return 16 * ((panel + row) * width + (chunk % 8 ^ row * width / 8 % width));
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

// Lines beyond the edge repeat the last, and their sums are dropped.
INLINE void start_loader(Loader* loader, const Geometry g, const Tile tile) {
    UNROLL for (int i = 0; i < LEFT_LOADS; ++i) {
        const INDEX row = tile.row + LEFT_CHUNK(i).line;
        loader->patches[i] = patch_of(&g, tile.starts.left, min(row, (g.rows - 1) & (LEFT_ALONG_K ? -1 : -8)));
    }
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i) {
        const INDEX column = tile.column + RIGHT_CHUNK(i).line;
        const INDEX last = (g.columns - 1) & (RIGHT_ALONG_K ? -1 : -8);
        loader->columns[i] = tile.starts.right + min(column, last) * g.right.line;
    }
#if WINDOW
    loader->cursor = cursor_at(&g, tile.begin + LEFT_CHUNK(0).k);
    loader->step = cursor_at(&g, STEP);
#endif
}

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

#define BAND_COLUMNS (WARP_COLUMNS < 64 ? WARP_COLUMNS : 64)
#define BANDS_ACROSS (WARP_COLUMNS / BAND_COLUMNS)
#define BAND_PITCH (BAND_COLUMNS + 8)
#define ITEM_ROWS (BAND_COLUMNS / 8)

// Finishes a work-item's part of a band of 16 rows.
INLINE void finish_band(const Geometry* g, INDEX matrix, INDEX row, INDEX column, local const SUM* band,
                        uint lane EPILOGUE_PARAMETERS) {
#if RUN == 4 && !TURNED
    const uint x = lane % (BAND_COLUMNS / 4) * 4, first = lane / (BAND_COLUMNS / 4), spacing = 16 / ITEM_ROWS;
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
    for (uint block = lane; block < BAND_COLUMNS; block += 32) {
        const uint y = block / (BAND_COLUMNS / 4) * 4, x = block % (BAND_COLUMNS / 4) * 4;
        SUM values[16];
        UNROLL for (int i = 0; i < 4; ++i)
            spread(values + 4 * i, *(local const SUM4*)(band + (y + i) * BAND_PITCH + x));
        finish_block(g, matrix, row + y, column + x, values, 4, false EPILOGUE_ARGUMENTS);
    }
#endif
}

// A work-item's part of 16 rows of a warp's sums. Of each 16 x 8, it has two adjacent ones in a row, and the two that
// lie 8 rows below.
typedef SUM Fragments[WARP_COLUMNS / 8][4];

// Takes a warp's sums to the epilogue through a band of 16 rows in local memory.
INLINE void finish_warp(const Geometry* g, INDEX matrix, INDEX row, INDEX column, Fragments* sums, local SUM* band,
                        uint lane EPILOGUE_PARAMETERS) {
#pragma unroll 1
    for (int turn = 0; turn < WARP_ROWS / 16 * BANDS_ACROSS; ++turn) {
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < WARP_ROWS / 16 * BANDS_ACROSS; ++i) {
            UNROLL for (int n = 0; n < BAND_COLUMNS / 4; ++n) {
                const SUM* const pair = sums[i / BANDS_ACROSS][i % BANDS_ACROSS * 8 + n / 2] + n % 2 * 2;
                if (i == turn)
                    *(local VECTOR(SUM, 2)*)(band + (lane / 4 + n % 2 * 8) * BAND_PITCH + n / 2 * 8 + lane % 4 * 2) =
                        (VECTOR(SUM, 2))(pair[0], pair[1]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        finish_band(g, matrix, row + turn / BANDS_ACROSS * 16, column + turn % BANDS_ACROSS * BAND_COLUMNS, band,
                    lane EPILOGUE_ARGUMENTS);
    }
}
