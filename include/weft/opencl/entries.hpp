#pragma once

// The backend's entry points. None is a template: formulas arrive as traces. The headers that opencl/definitions.hpp
// lists define them, in a user's file or in the compiled core.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/sort/sorting.hpp>
#include <weft/expr/stencil/tap_loop.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace ocl {

/// A resampling recipe's arithmetic. Each sum takes the sum so far, a weight and a value.
struct ResamplingTraces : Program {
    Trace across;
    Trace down;
    Trace finish;
    DType row_sum;
    DType kept;
    std::int32_t taps;
};

/// A sampling recipe's arithmetic.
struct SamplingTraces : Program {
    Trace cell;  ///< from a coordinate to a start and a fraction
    Trace blend; ///< from du, dv and the taps to an element
    std::int32_t side;
};

/// A reducer's arithmetic.
struct WindowTraces {
    Trace include; ///< of a state and an element
    Trace combine; ///< of two states
    Trace finish;
    DType state;
    ElementBytes identity;
};

/// A KeyCode of any size, as the kernels take it.
struct CodeArguments {
    std::uint32_t size;
    std::uint64_t flip;
    std::uint64_t infinity;
    std::uint64_t positives;
    std::uint64_t reversal;

    template <class Key>
    explicit CodeArguments(const KeyCode<Key>& code)
        : size(sizeof(Key)), flip(code.flip), infinity(code.infinity), positives(code.positives),
          reversal(code.reversal) {}
};

struct TapRoutine {
    Step step;
    TapList list;
    List<std::uint64_t> table;
    Trace rule;
    Trace finish;
    DType sum_type;
    DType factor_type;
    ElementBytes identity;
    bool searches;

    [[nodiscard]] static const char* method() { return "one kernel that loops over a table of taps"; }

    void run(std::span<const Source> inputs, const Source& target) const WEFT_CORE_SYMBOL(opencl_tap_loop);
};

/// A mask that has been counted, block by block.
struct MaskBlocks {
    Source mask;
    Source starts{}; ///< of each block in the result, and then the end
    Index length = 0;
    Index count = 0;
    Index total = 0; ///< of the bytes that are not 0
};

std::shared_ptr<const Storage> allocate_buffer(std::size_t bytes) WEFT_CORE_SYMBOL(opencl_allocate_buffer);
std::shared_ptr<const Storage> allocate_locked(std::size_t bytes) WEFT_CORE_SYMBOL(opencl_allocate_locked);
Source map_to_host(const Source& device, bool reads, bool writes) WEFT_CORE_SYMBOL(opencl_map_to_host);
void build_ahead(const std::string& source) WEFT_CORE_SYMBOL(opencl_build_ahead);
void release_buffers() WEFT_CORE_SYMBOL(opencl_release_buffers);
void finish_queues() WEFT_CORE_SYMBOL(opencl_finish_queues);
bool has_double() WEFT_CORE_SYMBOL(opencl_has_double);
Event upload(const Source& device, const Source& host, Waiting waiting = Waiting::at_once)
    WEFT_CORE_SYMBOL(opencl_upload);
Event download(const Source& host, const Source& device, Waiting waiting = Waiting::at_once)
    WEFT_CORE_SYMBOL(opencl_download);

bool fuses(const Node& node, const Demand& demand) WEFT_CORE_SYMBOL(opencl_fuses);
bool shares(const Node& node, const Demand& demand, std::span<const Step* const> steps) WEFT_CORE_SYMBOL(opencl_shares);
const Evaluator* map_evaluator() WEFT_CORE_SYMBOL(opencl_map_evaluator);
const Evaluator* row_evaluator() WEFT_CORE_SYMBOL(opencl_row_evaluator);
const Evaluator* matrix_evaluator() WEFT_CORE_SYMBOL(opencl_matrix_evaluator);
const Evaluator* convolution_evaluator() WEFT_CORE_SYMBOL(opencl_convolution_evaluator);
void attend(const AttentionRule& rule, std::span<const Source> inputs, const Source& target)
    WEFT_CORE_SYMBOL(opencl_attend);

Source find_range(Source indices) WEFT_CORE_SYMBOL(opencl_find_range);
void gather(const AxisIndexing& indexing, const Source& data, const Source& indices, ElementBytes fill,
            const Source& target) WEFT_CORE_SYMBOL(opencl_gather);
void scatter(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values)
    WEFT_CORE_SYMBOL(opencl_scatter);
/// Scatters floats by unchecked indices. Gives an `int32` that is 0 if that was done, or no memory if it was not tried.
Source try_scatter(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values)
    WEFT_CORE_SYMBOL(opencl_try_scatter);
void count_indices(const Source& target, const Source& indices, DType type) WEFT_CORE_SYMBOL(opencl_count_indices);
MaskBlocks count_mask(const Source& mask) WEFT_CORE_SYMBOL(opencl_count_mask);
void compact(const MaskBlocks& blocks, const Source& target, const Source& data, Index divisor, Index extent)
    WEFT_CORE_SYMBOL(opencl_compact);

void sort(const SortRows& rows, const CodeArguments& code, Index keep, const Source* indices, const Source* values)
    WEFT_CORE_SYMBOL(opencl_sort);
void find_middles(const SortRows& rows, const CodeArguments& code, bool skips_nan, const Source& pairs)
    WEFT_CORE_SYMBOL(opencl_find_middles);
void search(const Source& row, const CodeArguments& code, const Needles& needles, const Source& places)
    WEFT_CORE_SYMBOL(opencl_search);

void fold_windows(const WindowTraces& traces, const SlidingWindows& windows, const Source& input, const Source& target)
    WEFT_CORE_SYMBOL(opencl_fold_windows);
const Evaluator* pixel_evaluator() WEFT_CORE_SYMBOL(opencl_pixel_evaluator);
void follow_edges(std::span<const Source> inputs, const Source& target) WEFT_CORE_SYMBOL(opencl_follow_edges);
void refine_tracks(const TrackingRule& rule, const Source& previous, const Source& next, float scale,
                   const Source& states) WEFT_CORE_SYMBOL(opencl_refine_tracks);
void filter_bilateral(const BilateralWindow& window, const Source& planes, const Source& target)
    WEFT_CORE_SYMBOL(opencl_filter_bilateral);
RegionTables label_regions(const Source& mask, bool diagonals, const Source& labels)
    WEFT_CORE_SYMBOL(opencl_label_regions);
void transform_distances(std::span<const Source> inputs, const Source& target)
    WEFT_CORE_SYMBOL(opencl_transform_distances);

/// Only the compiled core defines these.
const Evaluator* fourier_evaluator(DType part) WEFT_CORE_SYMBOL(opencl_fourier_evaluator);
void execute(std::span<const Job> jobs, bool has_nodes) WEFT_CORE_SYMBOL(opencl_execute);

} // namespace ocl

} // namespace WEFT_ABI
} // namespace weft::detail
