#pragma once

// Generated from kernels_cl/product_merge.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* product_merge_cl = R"cl(
// Follows product.cl. Adds the sums of the parts of K, always in the same order. They are in `left`, as (parts,
// batches, rows, columns), or with the last two exchanged if TURNED.

#define BLOCK 32
#define TURN 8

kernel void weft(PARAMETERS) {
    const INDEX count = g.batches * g.rows * g.columns;
    const INDEX at = get_global_id(0) * RUN;
    if (at >= count)
        return;
    SUM4 total = 0;
    for (INDEX first = 0; first < g.parts; first += BLOCK) {
        const INDEX last = min(first + BLOCK, g.parts);
        SUM4 sum = 0;
        // The loads of a turn are all under way at once, also where fewer parts remain.
        for (INDEX start = first; start < last; start += TURN) {
            SUM4 terms[TURN];
            UNROLL for (int i = 0; i < TURN; ++i) {
                const INDEX from = min(start + i, last - 1) * count + at;
                terms[i] = start + i >= last ? (SUM4)(0) : RUN == 4 ? READ_LEFT4(from) : (SUM4)(READ_LEFT(from));
            }
            UNROLL for (int i = 0; i < TURN; ++i)
                sum += terms[i];
        }
        total += sum;
    }
    SUM run[4];
    spread(run, total);
    const INDEX row = (TURNED ? at : at / g.columns) % g.rows;
    const INDEX column = (TURNED ? at / g.rows : at) % g.columns;
    finish(at / (g.rows * g.columns), row, column, run EPILOGUE_ARGUMENTS);
}
)cl";

} // namespace weft::detail::embedded
