#pragma once

// Scatters floats without sorting them, by the exact sums of kernels_cl/scatter_exact.cl.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/opencl/embedded/atomic_sum.hpp>
#include <weft/opencl/embedded/index_loop.hpp>
#include <weft/opencl/embedded/scatter_exact.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class ExactScatter {
public:
    ExactScatter(const AxisIndexing& indexing, const Source& target)
        : span_(footprint(target.layout)), count_(element_count(indexing.shape)) {
        // A term has 24 bits and is shifted by less than the width, and all terms may meet in one sum of 63.
        while ((Index{1} << (40 - width_)) < count_ && width_ > 1)
            --width_;
        bands_ = divide_up(254, width_);
        planes_ = local::clamp<Index>(local::min(4 * count_, most_sums) / span_.size(), 2, bands_);
    }

    /// Whether the target is small enough, beside the terms and the device's memory, to have a sum for each element.
    [[nodiscard]] bool suits() const {
        const std::uint64_t room = driver::Context::current().device().largest_buffer / 32;
        return width_ >= 8 && span_.size() <= 2 * count_ && static_cast<std::uint64_t>(planes_ * span_.size()) <= room;
    }

    /// Returns one `int32` on the device, which is not 0 if a trial was refused.
    // NOLINTNEXTLINE(modernize-use-nodiscard): only a trial has news
    WEFT_PLANNING Source run(const AxisIndexing& indexing, const Source& target, const Source& indices,
                             const Source& values, bool is_trial) const {
        const List<IndexAxis> loop = index_loop(indexing, target.layout, values.layout);
        const Source state = allocate<OpenCL>(indexing.operation, DType::i32, {4});
        const Source sums = allocate<OpenCL>(indexing.operation, DType::i64, {planes_, span_.size()});
        Launch common(define_loop(loop, indices.type),
                      {embedded::index_loop_cl, embedded::atomic_sum_cl, embedded::scatter_exact_cl});
        common.buffer(target).number(span_.begin).number(target.layout.offset() - span_.begin).number(span_.size());
        common.buffer(indices).number(indices.layout.offset()).buffer(values).number(values.layout.offset());
        common.number(count_).number(indexing.extent()).number(target.layout.strides()[indexing.axis]);
        common.number(static_cast<int>(indexing.mode)).buffer(state).buffer(sums);
        common.number(static_cast<int>(width_)).number(static_cast<int>(planes_)).number(int{is_trial});
        common.number(local::max<Index>(values.layout.dense_size(), 0));
        const Index group = fitting_group(common);
        const auto launch = [&](Step step, Index items, Index first_band) {
            Launch own = common;
            own.number(static_cast<int>(first_band)).number(static_cast<int>(step));
            // Few work-items make a round without work quick, but llvmpipe needs their loops to be short.
            pass_loop(own, loop).run(local::max(local::min(items, 2 * busy_groups() * group), divide_up(items, 1024)),
                                     group);
        };
        launch(Step::reset, 1, 0);
        launch(Step::survey, divide_up(count_, 32), 0);
        launch(Step::clear, span_.size(), 0);
        // Only the device knows how many bands there are. A round without any ends at once.
        for (Index band = 0; band < bands_; band += planes_) {
            launch(Step::add, count_, band);
            launch(Step::flush, span_.size(), band);
        }
        return {state.origin, Layout(Shape(), Shape(), 3), state.type};
    }

private:
    enum class Step : std::uint8_t { reset, survey, clear, add, flush };

    static constexpr Index most_sums = Index{1} << 25U;

    Interval span_;
    Index count_;
    Index width_ = 32; // the exponents of a band
    Index bands_ = 0;
    Index planes_ = 0;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
