#pragma once

// The CPU's entry points in the compiled core, which src/ defines once for each instruction set. They have C linkage
// because the two sides are built with different flags, and so give the same internal types different names.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/sort/sorting.hpp>

#include <cstddef>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace cpu {

/// `Sorter<Cpu>`, for keys of one size.
struct SortFunctions {
    void (*sort)(const SortRows& rows, const Source& values);
    void (*rank)(const SortRows& rows, Index keep, bool descending, const Source& indices, const Source* values);
    void (*middles)(const SortRows& rows, bool skips_nan, const Source& pairs);
    void (*search)(const Source& row, const Needles& needles, const Source& places);
};

#pragma GCC visibility push(hidden)
extern "C" {
const char* weft_cpu_features();
void weft_cpu_allocate(std::size_t bytes, std::shared_ptr<const Storage>& storage);
void weft_cpu_execute(const Job* jobs, std::size_t count, bool has_nodes);
void weft_cpu_run_map(const Job& job);
const Evaluator* weft_cpu_map_evaluator();
const Evaluator* weft_cpu_chain_evaluator();
const Evaluator* weft_cpu_row_evaluator();
const Evaluator* weft_cpu_matrix_evaluator(DType factor);
const Evaluator* weft_cpu_convolution_evaluator(DType factor);
const SortFunctions* weft_cpu_sorter(std::size_t key_size);
}
#pragma GCC visibility pop

} // namespace cpu

} // namespace WEFT_ABI
} // namespace weft::detail
