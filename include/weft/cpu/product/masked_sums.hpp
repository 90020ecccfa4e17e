#pragma once

// The CPU's MaskedSums hook (expr/backend.hpp): computes the NaNs of a matrix product again, without the terms whose
// weight is 0.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/magnitude_check.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/backend.hpp>

#include <cstddef>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct MaskedSums<Cpu, T> {
    [[nodiscard]] static const char* method() { return "a copy, with each NaN summed again"; }

    WEFT_PLANNING static void run(std::span<const Source> inputs, const Source& target) {
        const Index width = target.shape().back();
        const Index rows = target.layout.dense_size() / width;
        const int threads = threads_for(rows * width, 2 * size, rows);
        parallel_for(threads, threads, [&](Index share, int /*slot*/) {
            const Interval own = share_of(rows, share, threads);
            for (Index row = own.begin; row < own.end; ++row) {
                std::byte* const sums = target.host_address() + row * width * size;
                if (copy_finds_nan(sums, inputs[2].host_address() + row * width * size, width))
                    sum_again(inputs[0], inputs[1], row, sums);
            }
        });
    }

private:
    using V = simd::Vector<T>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = simd::lane_count<V>;

    /// Up to a register of elements that are `stride` apart. The other lanes are 0.
    WEFT_INLINE static V load_some(const std::byte* from, Index count, Index stride = 1) {
        if (count >= lanes && stride == 1)
            return simd::load<V>(from);
        V some{};
        for (Index lane = 0; lane < local::min(count, lanes); ++lane)
            some[lane] = simd::load<T>(from + lane * stride * size);
        return some;
    }

    [[gnu::noinline]] static bool copy_finds_nan(std::byte* to, const std::byte* from, Index count) {
        simd::MagnitudeCheck<T> check(infinity_v<T>);
        for (Index i = 0; i < count; i += lanes)
            check.include(load_some(from + i * size, count - i));
        std::memcpy(to, from, static_cast<std::size_t>(count * size));
        return check.fails();
    }

    /// The address of a matrix, whose number counts through the batch axes.
    static const std::byte* matrix_of(const Source& source, Index number) {
        Index offset = 0;
        for (std::size_t axis = source.shape().size() - 2; axis-- > 0; number /= source.shape()[axis])
            offset += number % source.shape()[axis] * source.layout.strides()[axis];
        return source.host_address() + offset * size;
    }

    /// Replaces the NaNs among the sums of a row, whose number counts through all the matrices.
    [[gnu::noinline]] static void sum_again(const Source& weights, const Source& values, Index row, std::byte* sums) {
        const std::size_t last = values.shape().size() - 1;
        const Shape& strides = values.layout.strides();
        const Index height = weights.shape()[last - 1];
        const Index k_size = weights.shape()[last];
        const Index width = values.shape()[last];
        const std::byte* const own = matrix_of(weights, row / height) + row % height * k_size * size;
        const std::byte* const matrix = matrix_of(values, row / height);
        for (Index column = 0; column < width; column += lanes) {
            V sum{};
            for (Index k = 0; k < k_size; ++k) {
                const std::byte* const from = matrix + (k * strides[last - 1] + column * strides[last]) * size;
                if (const T weight = simd::load<T>(own + k * size); weight != 0)
                    sum = simd::PlainWords<T>::multiply_add(simd::splat(weight),
                                                            load_some(from, width - column, strides[last]), sum);
            }
            const V plain = load_some(sums + column * size, width - column);
            sum = plain == plain ? plain : sum;
            std::memcpy(sums + column * size, &sum, static_cast<std::size_t>(local::min(lanes, width - column) * size));
        }
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
