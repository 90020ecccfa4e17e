#pragma once

// Generated from kernels_cl/attention.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* attention_cl = R"cl(
// Attention that never stores the scores, in the type T. The keys are taken a block at a time: each query keeps the
// largest score so far, and its sums of powers and of weighted values are scaled down whenever that grows.
//
// A group, or without TILED a work-item, takes some queries through one part of the keys, for WIDTH columns of the
// values. With several parts it leaves its sums, its peak and its total in `partial`, and MERGES joins those. INDEX is
// the type in which it counts.

// This mirrors opencl/product/attention.hpp. Operands are the queries, keys, values, mask and result, in that order.
typedef struct {
    INDEX offset, down, across, batch[6];
} Matrices;

typedef struct {
    INDEX batches, queries, keys, depth, width, query_offset, parts, part_length, batch_rank, batch[6];
    Matrices of[5];
} Problem;

#define PARAMETERS                                                                                                    \
    global const QUERY *restrict queries, global const KEY *restrict keys, global const VALUE *restrict values,       \
        global const MASK *restrict mask, global T *restrict result, global T *restrict partial, const Problem p, T scale

typedef struct {
    INDEX of[5];
} Starts;

Starts starts_of(const Problem* p, INDEX batch) {
    Starts starts;
#pragma unroll
    for (int operand = 0; operand < 5; ++operand)
        starts.of[operand] = p->of[operand].offset;
#pragma unroll
    for (int axis = 5; axis >= 0; --axis) {
        if (axis < p->batch_rank) {
            const INDEX rest = batch >> 31 == 0 ? (INDEX)((uint)batch / (uint)p->batch[axis]) : batch / p->batch[axis];
#pragma unroll
            for (int operand = 0; operand < 5; ++operand)
                starts.of[operand] += (batch - rest * p->batch[axis]) * p->of[operand].batch[axis];
            batch = rest;
        }
    }
    return starts;
}

#define AT(operand, row, column) (starts.of[operand] + (row) * p.of[operand].down + (column) * p.of[operand].across)

// MASK_USE is 0 for none, 1 for one that selects and 2 for one that is added. STYLE is AttentionRule's.
T masked(T score, global const MASK* mask, INDEX at) {
#if MASK_USE == 1
    return mask[at] != 0 ? score : -INFINITY;
#elif MASK_USE == 2
    const T addend = WIDEN_MASK(mask[at]);
    return STYLE == 0 && addend == -INFINITY ? addend : score + addend;
#else
    return score;
#endif
}

// A hidden key's value plays no part, even if it is NaN.
#define WEIGH(power, value, sum) (HIDES && (power) == 0 ? (sum) : QUICK_FMA(power, value, sum))
#define SHRUNK(sum, shrinkage) ((shrinkage) == 0 ? 0 : (sum) * (shrinkage))

T quotient_of(T sum, T total, INDEX keys) {
    const bool is_blank = keys == 0 || (STYLE == 0 ? total == 0 : STYLE == 2 && !(total > 0));
    return is_blank ? 0 : sum / total;
}

#define FINISH(query, column, sum, peak, total)                                                    \
    if (p.parts == 1) {                                                                            \
        result[AT(4, query, column)] = quotient_of(sum, total, p.keys);                            \
    } else {                                                                                       \
        global T* const line = partial + ((batch * p.queries + (query)) * p.parts + part) * (p.width + 2); \
        line[column] = sum;                                                                        \
        if ((column) == 0) {                                                                       \
            line[p.width] = peak;                                                                  \
            line[p.width + 1] = total;                                                             \
        }                                                                                          \
    }

#if MERGES

kernel void weft(PARAMETERS) {
    const INDEX row = get_global_id(0) / p.width, column = get_global_id(0) % p.width;
    if (row >= p.batches * p.queries)
        return;
    global const T* const lines = partial + row * p.parts * (p.width + 2);
    T peak = LOWEST, sum = 0, total = 0;
    for (INDEX part = 0; part < p.parts; ++part)
        peak = fmax(peak, lines[part * (p.width + 2) + p.width]);
    for (INDEX part = 0; part < p.parts; ++part) {
        global const T* const line = lines + part * (p.width + 2);
        const T shrinkage = exp(line[p.width] - peak);
        sum += SHRUNK(line[column], shrinkage);
        total += line[p.width + 1] * shrinkage;
    }
    const Starts starts = starts_of(&p, row / p.queries);
    result[AT(4, row % p.queries, column)] = quotient_of(sum, total, p.keys);
}

#elif !TILED

kernel void weft(PARAMETERS) {
    const INDEX strips = (p.width + WIDTH - 1) / WIDTH, id = get_global_id(0);
    const INDEX query = id % p.queries, first = id / p.queries % strips * WIDTH;
    const INDEX part = id / p.queries / strips % p.parts, batch = id / p.queries / strips / p.parts;
    if (batch >= p.batches)
        return;
    const Starts starts = starts_of(&p, batch);
    T peak = LOWEST, total = 0, sums[WIDTH] = {0};
    const INDEX end = min(min((part + 1) * p.part_length, p.keys), query + p.query_offset + 1);
    for (INDEX key = part * p.part_length; key < end; ++key) {
        T score = 0;
        for (INDEX e = 0; e < p.depth; ++e)
            score = QUICK_FMA(WIDEN_QUERY(queries[AT(0, query, e)]), WIDEN_KEY(keys[AT(1, key, e)]), score);
        score = masked(score * scale, mask, AT(3, query, key));
        const T next = fmax(peak, score), shrinkage = exp(peak - next), power = exp(score - next);
        peak = next;
        total = total * shrinkage + power;
#pragma unroll
        for (int j = 0; j < WIDTH; ++j) {
            const T value = WIDEN_VALUE(values[AT(2, key, min(first + j, p.width - 1))]);
            sums[j] = WEIGH(power, value, SHRUNK(sums[j], shrinkage));
        }
    }
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) {
        if (first + j < p.width) {
            FINISH(query, first + j, sums[j], peak, total)
        }
    }
}

#else

// A group has 32 queries and takes 64 keys at a time. Each of its 8 x 16 work-items has 4 x 4 of those scores, and of the
// same queries' sums RUN columns in every CHUNK.
#define GROUP 128
#define CHUNK (WIDTH < 64 ? WIDTH : 64)
#define RUN (CHUNK / 16)

// Reads a slice of 32 positions of the depth into `to`, which is transposed. What lies beyond the edges is 0.
#define READ_SLICE(to, pitch, lines, WIDEN, from, operand, first_line, line_count)                          \
    _Pragma("unroll") for (int turn = 0; turn < (lines) / 4; ++turn) {                                      \
        const int line = id / 32 + 4 * turn;                                                                \
        const bool is_inside = (first_line) + line < (line_count) && slice + id % 32 < p.depth;             \
        (to)[id % 32 * (pitch) + line] = is_inside ? WIDEN(from[AT(operand, (first_line) + line, slice + id % 32)]) : 0; \
    }

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void weft(PARAMETERS) {
    local float4 staged[64 * 64 / 4], powers[64 * 9], shares[16 * 9];
    local float* const own_queries = (local float*)staged;
    local float* const own_keys = own_queries + 32 * 36;
    const int id = get_local_id(0), down = id / 16, across = id % 16;
    const uint strips = (p.width + WIDTH - 1) / WIDTH, tiles = (p.queries + 31) / 32, group = get_group_id(0);
    const INDEX top = group % tiles * 32, first = group / tiles % strips * WIDTH;
    const INDEX part = group / tiles / strips % (uint)p.parts, batch = group / tiles / strips / (uint)p.parts;
    const Starts starts = starts_of(&p, batch);
    const INDEX end = min(min((part + 1) * p.part_length, p.keys), top + 32 + p.query_offset);

    float4 peaks = LOWEST, totals = 0, sums[WIDTH / 16];
#pragma unroll
    for (int j = 0; j < WIDTH / 16; ++j)
        sums[j] = 0;
    for (INDEX block = part * p.part_length; block < end; block += 64) {
        float4 scores[4] = {0, 0, 0, 0}; // of four queries, for each key
        for (INDEX slice = 0; slice < p.depth; slice += 32) {
            READ_SLICE(own_queries, 36, 32, WIDEN_QUERY, queries, 0, top, p.queries)
            READ_SLICE(own_keys, 68, 64, WIDEN_KEY, keys, 1, block, end)
            barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
            for (int e = 0; e < 32; ++e) {
                const float4 q = staged[e * 9 + down], k = staged[32 * 9 + e * 17 + across];
                scores[0] = QUICK_FMA(q, k.xxxx, scores[0]);
                scores[1] = QUICK_FMA(q, k.yyyy, scores[1]);
                scores[2] = QUICK_FMA(q, k.zzzz, scores[2]);
                scores[3] = QUICK_FMA(q, k.wwww, scores[3]);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }

        float4 next = peaks;
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            const INDEX key = block + 4 * across + j;
#define SCORE(i, raw)                                                \
    (key < end && key <= top + 4 * down + i + p.query_offset         \
         ? masked(raw * scale, mask, AT(3, min(top + 4 * down + i, p.queries - 1), key)) \
         : -INFINITY)
            scores[j] = (float4)(SCORE(0, scores[j].x), SCORE(1, scores[j].y), SCORE(2, scores[j].z), SCORE(3, scores[j].w));
            next = fmax(next, scores[j]);
        }
        shares[across * 9 + down] = next;
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int other = 0; other < 16; ++other)
            next = fmax(next, shares[other * 9 + down]);
        const float4 shrinkage = exp(peaks - next);
        peaks = next;
        totals *= shrinkage;
        // The powers, and then the values, lie in an order of the keys that spreads these stores over the banks.
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            const float4 power = exp(scores[j] - peaks);
            totals += power;
            powers[(16 * j + across) * 9 + down] = power;
        }

#pragma unroll
        for (int chunk = 0; chunk < WIDTH / CHUNK; ++chunk) {
#pragma unroll 8
            for (int turn = 0; turn < 64 * CHUNK / GROUP; ++turn) {
                const int line = (turn * GROUP + id) / CHUNK, key = line % 16 * 4 + line / 16;
                const INDEX column = first + chunk * CHUNK + id % CHUNK;
                own_queries[turn * GROUP + id] =
                    block + key < end && column < p.width ? WIDEN_VALUE(values[AT(2, block + key, column)]) : 0;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            float4* const own = sums + chunk * RUN;
#pragma unroll
            for (int j = 0; j < RUN; ++j)
                own[j] = select(own[j] * shrinkage, (float4)0, shrinkage == 0);
#pragma unroll 8
            for (int line = 0; line < 64; ++line) {
                const float4 power = powers[line * 9 + down];
#pragma unroll
                for (int j = 0; j < RUN; ++j) {
                    const float value = own_queries[line * CHUNK + across * RUN + j];
                    own[j] = (float4)(WEIGH(power.x, value, own[j].x), WEIGH(power.y, value, own[j].y),
                                      WEIGH(power.z, value, own[j].z), WEIGH(power.w, value, own[j].w));
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }

    shares[across * 9 + down] = totals;
    barrier(CLK_LOCAL_MEM_FENCE);
    totals = 0;
    for (int other = 0; other < 16; ++other)
        totals += shares[other * 9 + down];
#define FINISH_ROW(i, lane)                                        \
    if (top + 4 * down + i < p.queries && column < p.width) {      \
        FINISH(top + 4 * down + i, column, sums[j].lane, peaks.lane, totals.lane) \
    }
#pragma unroll
    for (int j = 0; j < WIDTH / 16; ++j) {
        const INDEX column = first + j / RUN * CHUNK + across * RUN + j % RUN;
        FINISH_ROW(0, x)
        FINISH_ROW(1, y)
        FINISH_ROW(2, z)
        FINISH_ROW(3, w)
    }
}

#endif
)cl";

} // namespace weft::detail::embedded
