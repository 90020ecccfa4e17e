// What the kernels of GEMMs and convolutions share. Each multiplies `batches` pairs of matrices whose elements have the
// types LEFT and RIGHT, in the type SUM, which is unsigned for integers so that it wraps. A row of the left is the
// patch of an image under a window; for a plain matrix that window is one pixel.
//
// The generated `finish` takes RUN adjacent sums of a row, or of a column if TURNED, through the epilogue to memory.

#define PASTE(a, b) a##b
#define VECTOR(type, width) PASTE(type, width)
#define SUM4 VECTOR(SUM, 4)

// A GPU keeps a private array in registers only if every subscript is a constant.
#if UNROLLS
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("unroll 1")
#endif

#if IS_FLOAT
#define MULTIPLY_ADD(a, b, c) QUICK_FMA(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

// These mirror the structures of opencl/product/geometry.hpp.
typedef struct {
    INDEX extent, places, taps, stride, dilation, before, left, right;
} ImageAxis;

typedef struct {
    INDEX extent, left, right;
} BatchAxis;

typedef struct {
    INDEX offset, line, channel, zero;
} Operand;

typedef struct {
    INDEX batches, rows, columns, channels;
    INDEX parts, part_length, lanes;
    Operand left, right;
    ImageAxis down, across;
    INDEX batch_rank;
    BatchAxis batch[6];
} Geometry;

#define PARAMETERS \
    global const LEFT* restrict left, global const RIGHT* restrict right, const Geometry g EPILOGUE_LIST(restrict)

// The element at a position, or the four aligned ones that start there.
#define READ_LEFT(at) WIDEN_LEFT(left[at], g.left.zero)
#define READ_RIGHT(at) WIDEN_RIGHT(right[at], g.right.zero)
#define READ_LEFT4(at) widen_left(*(global const VECTOR(LEFT, 4)*)(left + (at)), g.left.zero)
#define READ_RIGHT4(at) widen_right(*(global const VECTOR(RIGHT, 4)*)(right + (at)), g.right.zero)

INLINE SUM4 widen_left(VECTOR(LEFT, 4) v, INDEX zero) {
    return (SUM4)(WIDEN_LEFT(v.x, zero), WIDEN_LEFT(v.y, zero), WIDEN_LEFT(v.z, zero), WIDEN_LEFT(v.w, zero));
}

INLINE SUM4 widen_right(VECTOR(RIGHT, 4) v, INDEX zero) {
    return (SUM4)(WIDEN_RIGHT(v.x, zero), WIDEN_RIGHT(v.y, zero), WIDEN_RIGHT(v.z, zero), WIDEN_RIGHT(v.w, zero));
}

INLINE void spread(SUM* values, SUM4 v) {
    values[0] = v.x;
    values[1] = v.y;
    values[2] = v.z;
    values[3] = v.w;
}

typedef struct {
    INDEX left, right;
} Starts;

// Where the two matrices of a batch start.
INLINE Starts starts_of(const Geometry* g, INDEX batch) {
    Starts starts = {g->left.offset, g->right.offset};
    UNROLL for (int axis = 0; axis < 6; ++axis) {
        if (axis < g->batch_rank) {
            starts.left += batch % g->batch[axis].extent * g->batch[axis].left;
            starts.right += batch % g->batch[axis].extent * g->batch[axis].right;
            batch /= g->batch[axis].extent;
        }
    }
    return starts;
}

// The first tap of a row, which may lie in the padding.
typedef struct {
    INDEX at, y, x;
} Patch;

INLINE Patch patch_of(const Geometry* g, INDEX start, INDEX row) {
    INDEX line = 0, image = 0;
    if (g->rows > g->across.places) {
        line = (UINDEX)row / (UINDEX)g->across.places;
        image = (UINDEX)line / (UINDEX)g->down.places;
    }
    const INDEX y = (line - image * g->down.places) * g->down.stride - g->down.before;
    const INDEX x = (row - line * g->across.places) * g->across.stride - g->across.before;
    const Patch patch = {start + image * g->left.line + y * g->down.left + x * g->across.left, y, x};
    return patch;
}

// Whether the pixel `y` below and `x` to the right of a patch's first is in the image.
INLINE bool is_inside(const Geometry* g, Patch patch, INDEX y, INDEX x) {
    return ((UINDEX)(patch.y + y) < (UINDEX)g->down.extent) & ((UINDEX)(patch.x + x) < (UINDEX)g->across.extent);
}

#ifdef TILE_ROWS

// A position along K as its tap and channel.
typedef struct {
    INDEX y, x, channel;
} Cursor;

INLINE Cursor cursor_at(const Geometry* g, UINDEX k) {
    const UINDEX tap = k / (UINDEX)g->channels;
    const Cursor cursor = {tap / (UINDEX)g->across.taps, tap % (UINDEX)g->across.taps, k % (UINDEX)g->channels};
    return cursor;
}

INLINE Cursor advanced(const Geometry* g, Cursor cursor, Cursor step) {
    const bool next_tap = cursor.channel + step.channel >= g->channels;
    cursor.channel += step.channel - (next_tap ? g->channels : 0);
    const bool next_line = cursor.x + step.x + next_tap >= g->across.taps;
    cursor.x += step.x + next_tap - (next_line ? g->across.taps : 0);
    cursor.y += step.y + next_line;
    return cursor;
}

// What one group sums. The matrices of all batches are counted for one part of K, then for the next.
typedef struct {
    INDEX matrix, row, column, begin, end;
    Starts starts;
} Tile;

INLINE Tile tile_of(const Geometry* g, UINDEX group) {
    const UINDEX row_tiles = (g->rows + TILE_ROWS - 1) / TILE_ROWS;
    const UINDEX column_tiles = (g->columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    const UINDEX matrix = group / column_tiles / row_tiles;
    const INDEX begin = matrix / (UINDEX)g->batches * g->part_length;
    const Tile tile = {matrix,
                       group / column_tiles % row_tiles * TILE_ROWS,
                       group % column_tiles * TILE_COLUMNS,
                       begin,
                       min(begin + g->part_length, g->down.taps * g->across.taps * g->channels),
                       starts_of(g, matrix % (UINDEX)g->batches)};
    return tile;
}

#endif

#ifdef BLOCK_ROWS

// Finishes those of a block of sums, whose rows are `pitch` apart, that lie in the product.
INLINE void finish_block(const Geometry* g, INDEX batch, INDEX row, INDEX column, const SUM* sums, int pitch,
                         bool is_whole EPILOGUE_PARAMETERS) {
    UNROLL for (int i = 0; i < BLOCK_ROWS; i += TURNED ? RUN : 1) {
        UNROLL for (int j = 0; j < BLOCK_COLUMNS; j += TURNED ? 1 : RUN) {
            SUM run[RUN];
            UNROLL for (int n = 0; n < RUN; ++n)
                run[n] = sums[i * pitch + j + n * (TURNED ? pitch : 1)];
            if (is_whole || (row + i < g->rows && column + j < g->columns))
                finish(batch, row + i, column + j, run EPILOGUE_ARGUMENTS);
        }
    }
}

#endif
