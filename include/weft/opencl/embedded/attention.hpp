#pragma once

// Generated from kernels_cl/attention.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* attention_cl = R"cl(
// Attention that never stores the scores, in the type T. The keys are taken a block at a time: each query keeps the
// largest score so far, and its sums of powers and of weighted values are scaled down whenever that grows.
//
// A work-item takes one query through one part of the keys, for STRIP columns of the values. With several parts it
// leaves its sums, its peak and its total in `partial`, and MERGES joins those. INDEX is the type in which it counts.
// If TILED, another file has the kernel, whose work-items take several queries together, for WIDTH columns.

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
        global const MASK *restrict mask, global RESULT *restrict result, global T *restrict partial,                 \
        const Problem p, T scale
#define ARGUMENTS queries, keys, values, mask, result, partial, p, scale
#define INLINE static inline __attribute__((always_inline))
#define STRIP 32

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

RESULT quotient_of(T sum, T total, INDEX keys) {
    const bool is_blank = keys == 0 || (STYLE == 0 ? total == 0 : STYLE == 2 && !(total > 0));
    return NARROW(is_blank ? 0 : sum / total);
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

INLINE void attend_alone(PARAMETERS, INDEX batch, INDEX part, INDEX query, INDEX first) {
    const Starts starts = starts_of(&p, batch);
    T peak = LOWEST, total = 0, sums[STRIP] = {0};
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
        for (int j = 0; j < STRIP; ++j) {
            const T value = WIDEN_VALUE(values[AT(2, key, min(first + j, p.width - 1))]);
            sums[j] = WEIGH(power, value, SHRUNK(sums[j], shrinkage));
        }
    }
#pragma unroll
    for (int j = 0; j < STRIP; ++j) {
        if (first + j < p.width) {
            FINISH(query, first + j, sums[j], peak, total)
        }
    }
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
    const INDEX strips = (p.width + STRIP - 1) / STRIP, id = get_global_id(0);
    const INDEX query = id % p.queries, first = id / p.queries % strips * STRIP;
    const INDEX part = id / p.queries / strips % p.parts, batch = id / p.queries / strips / p.parts;
    if (batch < p.batches)
        attend_alone(ARGUMENTS, batch, part, query, first);
}

#endif
)cl";

} // namespace weft::detail::embedded
