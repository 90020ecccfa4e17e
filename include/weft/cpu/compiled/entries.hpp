#pragma once

// The CPU's entry points in the compiled core, which src/ defines once for each instruction set.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/fft/correlation.hpp>
#include <weft/expr/image/bilateral.hpp>
#include <weft/expr/image/features.hpp>
#include <weft/expr/image/regions.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/sort/sorting.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

struct PixelImage;

namespace cpu {
class PointSupplier;
class StageMaker;
} // namespace cpu

namespace cpu::core {

/// `Sorter<Cpu>`, for keys of one size.
struct SortFunctions {
    void (*sort)(const SortRows& rows, const Source& values);
    void (*rank)(const SortRows& rows, Index keep, bool descending, const Source& indices, const Source* values);
    void (*middles)(const SortRows& rows, bool skips_nan, const Source& pairs);
    void (*search)(const Source& row, const Needles& needles, const Source& places);
};

/// A resampling recipe (expr/image/resampling.hpp) whose type is erased.
struct AnyRecipe {
    ResamplingMethod method;
    DType pixel;
    int taps;
    const void* address;
};

const char* features() WEFT_CORE_SYMBOL(cpu_features);
std::shared_ptr<const Storage> allocate(std::size_t bytes) WEFT_CORE_SYMBOL(cpu_allocate);
void execute(std::span<const Job> jobs, bool has_nodes) WEFT_CORE_SYMBOL(cpu_execute);
void run_map(const Job& job) WEFT_CORE_SYMBOL(cpu_run_map);
const Evaluator* map_evaluator() WEFT_CORE_SYMBOL(cpu_map_evaluator);
const Evaluator* chain_evaluator() WEFT_CORE_SYMBOL(cpu_chain_evaluator);
const Evaluator* row_evaluator() WEFT_CORE_SYMBOL(cpu_row_evaluator);

const Evaluator* matrix_evaluator(DType factor) WEFT_CORE_SYMBOL(cpu_matrix_evaluator);
const Evaluator* convolution_evaluator(DType factor) WEFT_CORE_SYMBOL(cpu_convolution_evaluator);

void attend(const AttentionRule& rule, std::span<const Source> inputs, const Source& target)
    WEFT_CORE_SYMBOL(cpu_attend);

const Evaluator* fourier_evaluator(DType part) WEFT_CORE_SYMBOL(cpu_fourier_evaluator);
void correlate(const Correlation& work, std::span<const Source> inputs, const Source& target)
    WEFT_CORE_SYMBOL(cpu_correlate);

const SortFunctions& sorter(std::size_t key_size) WEFT_CORE_SYMBOL(cpu_sorter);

const Evaluator* pixel_evaluator() WEFT_CORE_SYMBOL(cpu_pixel_evaluator);
std::shared_ptr<const Program> compile_resampling(const AnyRecipe& recipe) WEFT_CORE_SYMBOL(cpu_compile_resampling);
std::shared_ptr<const PointSupplier> make_points(StageMaker& maker, const PixelImage& image, Index side)
    WEFT_CORE_SYMBOL(cpu_make_points);
const char* hysteresis_method() WEFT_CORE_SYMBOL(cpu_hysteresis_method);
void follow_edges(std::span<const Source> inputs, const Source& target) WEFT_CORE_SYMBOL(cpu_follow_edges);
void refine_tracks(const TrackingRule& rule, const Source& previous, const Source& next, float scale,
                   const Source& states) WEFT_CORE_SYMBOL(cpu_refine_tracks);
void filter_bilateral(const BilateralWindow& window, const Source& planes, const Source& target)
    WEFT_CORE_SYMBOL(cpu_filter_bilateral);
RegionTables label_regions(const Source& mask, bool diagonals, const Source& labels)
    WEFT_CORE_SYMBOL(cpu_label_regions);
const char* distance_method() WEFT_CORE_SYMBOL(cpu_distance_method);
void transform_distances(std::span<const Source> inputs, const Source& target)
    WEFT_CORE_SYMBOL(cpu_transform_distances);

} // namespace cpu::core

} // namespace WEFT_ABI
} // namespace weft::detail
