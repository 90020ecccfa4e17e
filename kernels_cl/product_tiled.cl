// Follows product.cl. Each group sums a tile of TILE_ROWS x TILE_COLUMNS over one part of K, and each of its work-items
// ITEM_ROWS x ITEM_COLUMNS of that, in blocks of 4 x 4. The operands pass through two buffers in local memory, STEP
// positions of K at a time: one is filled while the other is read.
//
// With a WINDOW, K runs over the taps and, within each, the channels. The right operand is then packed so.

#define ITEMS_DOWN (TILE_ROWS / ITEM_ROWS)
#define ITEMS_ACROSS (TILE_COLUMNS / ITEM_COLUMNS)
#define GROUP (ITEMS_DOWN * ITEMS_ACROSS)
#define LEFT_LOADS (TILE_ROWS * STEP / (GROUP * LEFT_WIDTH))
#define RIGHT_LOADS (TILE_COLUMNS * STEP / (GROUP * RIGHT_WIDTH))

// Where position `k` starts in a buffer of so many lines. The gaps keep a transposing store off any one bank.
#define SLOT(k, lines) ((k) * ((lines) + 4) + (k) / 8 * 8)
#define LEFT_SIZE SLOT(STEP, TILE_ROWS)
#define BUFFER_SIZE (LEFT_SIZE + SLOT(STEP, TILE_COLUMNS))

// What a work-item loads of an operand in each step: at one position along K, evenly spaced lines.
typedef struct {
    int k, line, spacing;
} Share;

INLINE Share share_of(uint id, bool along_k, int width) {
    const uint lanes = along_k ? STEP / width : GROUP / STEP;
    const Share share = {along_k ? id % lanes * width : id / lanes, along_k ? id / lanes : id % lanes * width,
                         along_k ? GROUP / lanes : lanes * width};
    return share;
}

INLINE void put(local SUM* slot, int lines, SUM4 v, bool along_k, int width) {
    if (width == 1) {
        *slot = v.x;
    } else if (along_k) {
        slot[0] = v.x;
        slot[SLOT(1, lines)] = v.y;
        slot[SLOT(2, lines)] = v.z;
        slot[SLOT(3, lines)] = v.w;
    } else {
        *(local SUM4*)slot = v;
    }
}

// A work-item's shares of both operands, on their way from global to local memory.
typedef struct {
    Share left, right;
    Patch patches[LEFT_LOADS];
    INDEX columns[RIGHT_LOADS];
    Cursor cursor, step;
    SUM4 left_values[LEFT_LOADS], right_values[RIGHT_LOADS];
} Loader;

// Reads the step that starts at `k`, with zeros from `end` on.
INLINE void fetch(Loader* loader, global const LEFT* left, global const RIGHT* right, const Geometry g, INDEX k,
                  INDEX end) {
#if WINDOW
    const INDEX y = loader->cursor.y * g.down.dilation;
    const INDEX x = loader->cursor.x * g.across.dilation;
    const INDEX tap = y * g.down.left + x * g.across.left + loader->cursor.channel * g.left.channel;
    loader->cursor = advanced(&g, loader->cursor, loader->step);
#else
    const INDEX tap = (k + loader->left.k) * g.left.channel;
#endif
    UNROLL for (int i = 0; i < LEFT_LOADS; ++i) {
        bool inside = k + loader->left.k < end;
#if WINDOW
        inside &= is_inside(&g, loader->patches[i], y, x);
#endif
        const INDEX at = loader->patches[i].at + tap;
        loader->left_values[i] = !inside ? (SUM4)(0) : LEFT_WIDTH == 4 ? READ_LEFT4(at) : (SUM4)(READ_LEFT(at));
    }
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i) {
        const bool inside = k + loader->right.k < end;
        const INDEX at = loader->columns[i] + (k + loader->right.k) * g.right.channel;
        loader->right_values[i] = !inside ? (SUM4)(0) : RIGHT_WIDTH == 4 ? READ_RIGHT4(at) : (SUM4)(READ_RIGHT(at));
    }
}

INLINE void fill(local SUM* buffer, const Loader* loader) {
    local SUM* rows = buffer + SLOT(loader->left.k, TILE_ROWS) + loader->left.line;
    UNROLL for (int i = 0; i < LEFT_LOADS; ++i)
        put(rows + i * loader->left.spacing, TILE_ROWS, loader->left_values[i], LEFT_ALONG_K, LEFT_WIDTH);
    local SUM* columns = buffer + LEFT_SIZE + SLOT(loader->right.k, TILE_COLUMNS) + loader->right.line;
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i)
        put(columns + i * loader->right.spacing, TILE_COLUMNS, loader->right_values[i], RIGHT_ALONG_K, RIGHT_WIDTH);
}

// What a work-item multiplies at one position along K.
typedef struct {
    SUM rows[ITEM_ROWS], columns[ITEM_COLUMNS];
} Factors;

INLINE void take(Factors* factors, local const SUM* buffer, int k, int down, int across) {
    local const SUM4* rows = (local const SUM4*)(buffer + SLOT(k, TILE_ROWS)) + down;
    UNROLL for (int i = 0; i < ITEM_ROWS / 4; ++i)
        spread(factors->rows + 4 * i, rows[i * ITEMS_DOWN]);
    local const SUM4* columns = (local const SUM4*)(buffer + LEFT_SIZE + SLOT(k, TILE_COLUMNS)) + across;
    UNROLL for (int j = 0; j < ITEM_COLUMNS / 4; ++j)
        spread(factors->columns + 4 * j, columns[j * ITEMS_ACROSS]);
}

INLINE void accumulate(SUM* sums, const Factors* factors) {
    UNROLL for (int i = 0; i < ITEM_ROWS; ++i) {
        UNROLL for (int n = 0; n < ITEM_COLUMNS; ++n) {
            const int j = i % 2 == 0 ? n : ITEM_COLUMNS - 1 - n; // every product shares a factor with the one before
            sums[i * ITEM_COLUMNS + j] = MULTIPLY_ADD(factors->rows[i], factors->columns[j], sums[i * ITEM_COLUMNS + j]);
        }
    }
}

INLINE void finish_item(const Geometry* g, INDEX batch, INDEX row, INDEX column, const SUM* sums,
                        bool is_whole EPILOGUE_PARAMETERS) {
    UNROLL for (int i = 0; i < ITEM_ROWS; i += 4) {
        UNROLL for (int j = 0; j < ITEM_COLUMNS; j += 4)
            finish_block(g, batch, row + i * ITEMS_DOWN, column + j * ITEMS_ACROSS, sums + i * ITEM_COLUMNS + j,
                         ITEM_COLUMNS, is_whole EPILOGUE_ARGUMENTS);
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void weft(PARAMETERS) {
    local SUM4 memory[2 * BUFFER_SIZE / 4];
    local SUM* const buffers = (local SUM*)memory;

    const Tile tile = tile_of(&g, get_group_id(0));
    const INDEX row = tile.row, column = tile.column, begin = tile.begin, end = tile.end;

    // Lines beyond the edge repeat the last, and their sums are dropped.
    const uint id = get_local_id(0);
    Loader loader;
    loader.left = share_of(id, LEFT_ALONG_K, LEFT_WIDTH);
    loader.right = share_of(id, RIGHT_ALONG_K, RIGHT_WIDTH);
    const INDEX last_row = g.rows - (LEFT_ALONG_K ? 1 : LEFT_WIDTH);
    const INDEX last_column = g.columns - (RIGHT_ALONG_K ? 1 : RIGHT_WIDTH);
    UNROLL for (int i = 0; i < LEFT_LOADS; ++i)
        loader.patches[i] =
            patch_of(&g, tile.starts.left, min(row + loader.left.line + i * loader.left.spacing, last_row));
    UNROLL for (int i = 0; i < RIGHT_LOADS; ++i)
        loader.columns[i] =
            tile.starts.right + min(column + loader.right.line + i * loader.right.spacing, last_column) * g.right.line;
#if WINDOW
    loader.cursor = cursor_at(&g, begin + loader.left.k);
    loader.step = cursor_at(&g, STEP);
#endif

    // Each 32 work-items lie 8 along the output's memory by 4 across it, so they read little of local memory.
    const uint bands = (TURNED ? ITEMS_DOWN : ITEMS_ACROSS) / 8;
    const int inner = id % 8 + id / 32 % bands * 8;
    const int outer = id / 8 % 4 + id / 32 / bands * 4;
    const int down = TURNED ? inner : outer;
    const int across = TURNED ? outer : inner;

    SUM sums[ITEM_ROWS * ITEM_COLUMNS];
    UNROLL for (int i = 0; i < ITEM_ROWS * ITEM_COLUMNS; ++i)
        sums[i] = 0;
    Factors factors[2];
    int current = 0;
    fetch(&loader, left, right, g, begin, end);
    fill(buffers, &loader);
    fetch(&loader, left, right, g, begin + STEP, end);
    barrier(CLK_LOCAL_MEM_FENCE);
    take(&factors[0], buffers, 0, down, across);
    for (INDEX k = begin; k < end; k += STEP) {
        UNROLL for (int kk = 1; kk < STEP; ++kk) {
            take(&factors[kk % 2], buffers + current, kk, down, across);
            accumulate(sums, &factors[(kk - 1) % 2]);
        }
        current = BUFFER_SIZE - current;
        fill(buffers + current, &loader);
        // A compiler moves a load down to its first use, but not into the next turn of the loop.
        fetch(&loader, left, right, g, k + 2 * STEP, end);
        barrier(CLK_LOCAL_MEM_FENCE);
        take(&factors[0], buffers + current, 0, down, across);
        accumulate(sums, &factors[1]);
    }

#if LONG_EPILOGUE
    // One copy of the code serves every block, whose sums are picked by constant subscripts to stay in registers.
#pragma unroll 1
    for (int turn = 0; turn < ITEM_ROWS * ITEM_COLUMNS / 16; ++turn) {
        SUM block[16];
        UNROLL for (int n = 0; n < ITEM_ROWS * ITEM_COLUMNS; ++n) {
            const int i = n / ITEM_COLUMNS, j = n % ITEM_COLUMNS;
            if (i / 4 * (ITEM_COLUMNS / 4) + j / 4 == turn || (i < 4 && j < 4))
                block[i % 4 * 4 + j % 4] = sums[n];
        }
        finish_block(&g, tile.matrix, row + 4 * (down + turn / (ITEM_COLUMNS / 4) * ITEMS_DOWN),
                     column + 4 * (across + turn % (ITEM_COLUMNS / 4) * ITEMS_ACROSS), block, 4,
                     false EPILOGUE_ARGUMENTS);
    }
#else
    // Without branches between them, the epilogue's loads can all be under way at once.
    if (RUN == 4 && row + TILE_ROWS <= g.rows && column + TILE_COLUMNS <= g.columns)
        finish_item(&g, tile.matrix, row + 4 * down, column + 4 * across, sums, true EPILOGUE_ARGUMENTS);
    else
        finish_item(&g, tile.matrix, row + 4 * down, column + 4 * across, sums, false EPILOGUE_ARGUMENTS);
#endif
}
