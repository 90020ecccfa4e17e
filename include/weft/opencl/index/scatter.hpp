#pragma once

// Integers are scattered with atomics, whose order does not matter. So are floats, as exact sums, unless they are few
// beside the target. Those and doubles are sorted by where they go, and each run is then summed in a fixed order.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/expr/sort/sorting.hpp>
#include <weft/opencl/embedded/atomic_sum.hpp>
#include <weft/opencl/embedded/bincount.hpp>
#include <weft/opencl/embedded/index_loop.hpp>
#include <weft/opencl/embedded/scatter_floats.hpp>
#include <weft/opencl/embedded/scatter_integers.hpp>
#include <weft/opencl/embedded/scatter_keys.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/index/exact_scatter.hpp>
#include <weft/opencl/index/indices.hpp>
#include <weft/opencl/runtime/launch.hpp>
#include <weft/opencl/sort/sorter.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

WEFT_PLANNING inline void scatter_integers(const AxisIndexing& indexing, const Source& target, const Source& indices,
                                           const Source& values) {
    const List<IndexAxis> loop = index_loop(indexing, target.layout, values.layout);
    Launch launch(define_loop(loop, indices.type) + define_type("SUM", integer_dtype(size_of(target.type), false)) +
                      define_type("VALUE", values.type),
                  {embedded::index_loop_cl, embedded::atomic_sum_cl, embedded::scatter_integers_cl});
    const Index count = element_count(indexing.shape);
    launch.buffer(target).number(target.layout.offset()).buffer(indices).number(indices.layout.offset());
    launch.buffer(values).number(values.layout.offset()).number(count).number(indexing.extent());
    launch.number(target.layout.strides()[indexing.axis]).number(static_cast<int>(indexing.mode));
    pass_loop(launch, loop).run(count, fitting_group(launch));
}

/// A term is one element, or with lanes a whole slice. Only the terms are sorted.
template <class Key>
class FloatScatter {
public:
    WEFT_PLANNING FloatScatter(const AxisIndexing& indexing, const Source& target, const Source& values)
        : target_(target), values_(values), lowest_(footprint(target.layout).begin) {
        for (const IndexAxis& axis : index_loop(indexing, target.layout, values.layout)) {
            const bool is_lane = axis.index == 0 && axis.base != 0;
            (is_lane ? lane_axes_ : term_axes_).push_back(axis);
            (is_lane ? width_ : count_) *= axis.extent;
        }
        if (term_axes_.empty())
            term_axes_.push_back({});
    }

    WEFT_PLANNING void run(const AxisIndexing& indexing, const Source& indices) const {
        const Source sorted = allocate<OpenCL>(indexing.operation, dtype_of<Key>, {count_});
        const Source order = allocate<OpenCL>(indexing.operation, DType::i64, {count_});
        sort({keys(indexing, indices), 1, count_}, CodeArguments(KeyCode<Key>(sorted.type)), count_, &order, &sorted);
        const Source blocks = allocate<OpenCL>(indexing.operation, target_.type, {count_ / (fan - 1), width_});
        int level = 1;
        for (Index in_level = count_ / fan; in_level > 0; in_level /= fan)
            sum(sorted, order, blocks, level++, in_level);
        sum(sorted, order, blocks, 0, count_);
    }

private:
    static constexpr Index fan = 16; // as in the kernel

    [[nodiscard]] Source keys(const AxisIndexing& indexing, const Source& indices) const {
        Source keys = allocate<OpenCL>(indexing.operation, dtype_of<Key>, {count_});
        Launch launch(define_loop(term_axes_, indices.type) + define_type("KEY", keys.type),
                      {embedded::index_loop_cl, embedded::scatter_keys_cl});
        launch.buffer(keys).number(target_.layout.offset() - lowest_).buffer(indices).number(indices.layout.offset());
        launch.number(count_).number(indexing.extent()).number(target_.layout.strides()[indexing.axis]);
        pass_loop(launch.number(static_cast<int>(indexing.mode)), term_axes_).run(count_, fitting_group(launch));
        return keys;
    }

    void sum(const Source& keys, const Source& order, const Source& blocks, int level, Index sums) const {
        List<IndexAxis> loop(max_rank + 1);
        for (const IndexAxis& axis : term_axes_)
            loop.push_back(axis);
        for (const IndexAxis& axis : lane_axes_)
            loop.push_back(axis);
        Launch launch(text(define_loop(loop, DType::i64), define_type("KEY", keys.type),
                           define_type("SUM", target_.type), "#define KEYED ", term_axes_.size(), "\n"),
                      {embedded::index_loop_cl, embedded::scatter_floats_cl});
        launch.buffer(target_).number(lowest_).buffer(values_).number(values_.layout.offset());
        launch.buffer(keys).buffer(order).buffer(blocks).number(count_).number(width_).number(level);
        pass_loop(launch, loop).run(sums * width_, fitting_group(launch));
    }

    Source target_;
    Source values_;
    Index lowest_; // keys count from the target's lowest element
    List<IndexAxis> term_axes_;
    List<IndexAxis> lane_axes_;
    Index count_ = 1;
    Index width_ = 1;
};

WEFT_PLANNING inline void count_indices(const Source& target, const Source& indices, DType type) {
    Launch launch(define_type("INDEX", type), {embedded::atomic_sum_cl, embedded::bincount_cl});
    const Index count = indices.layout.dense_size();
    const Index room = static_cast<Index>(driver::Context::current().device().local_bytes / 2 / sizeof(std::uint32_t));
    const Index local_bins = std::min({target.layout.dense_size(), room, Index{8192}});
    const Index group = fitting_group(launch);
    const Index worth = local::min(divide_up(count, local::max(16 * group, 4 * local_bins)), busy_groups());
    launch.buffer(target).buffer(indices).number(indices.layout.offset()).number(count);
    launch.number(static_cast<int>(local_bins)).local_memory(4 * local::max<Index>(local_bins, 1));
    launch.run(local::max(worth, divide_up(count, Index{1} << 31U)) * group, group);
}

inline Source try_scatter(const AxisIndexing& indexing, const Source& target, const Source& indices,
                          const Source& values) {
    const ExactScatter exact(indexing, target);
    return exact.suits() ? exact.run(indexing, target, indices, values, true) : Source();
}

inline void scatter(const AxisIndexing& indexing, const Source& target, const Source& indices, const Source& values) {
    if (target.type == DType::f64)
        driver::Context::current().check_double();
    if (!is_float(target.type))
        scatter_integers(indexing, target, indices, values);
    else if (const ExactScatter exact(indexing, target); target.type == DType::f32 && exact.suits())
        exact.run(indexing, target, indices, values, false);
    else if (fits<std::uint32_t>(footprint(target.layout).size()))
        FloatScatter<std::uint32_t>(indexing, target, values).run(indexing, indices);
    else
        FloatScatter<std::uint64_t>(indexing, target, values).run(indexing, indices);
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
