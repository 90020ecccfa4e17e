#pragma once

// A backend finds the two middle elements of each row, and a map that both share takes their mean.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/sort/sorting.hpp>
#include <weft/ops/reducing.hpp>
#include <weft/ops/sort.hpp>

#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class B, class Key>
struct MiddlesRoutine {
    Index length;
    bool skips_nan;

    static const char* method() { return "the middle elements of each row"; }

    void run(std::span<const Source> inputs, const Source& target) const {
        Sorter<B>::template middles<Key>({inputs[0], target.shape().back(), length}, skips_nan, target);
    }
};

/// The mean of two elements, which does not overflow, times a `scale` of 1, or of NaN if they stand for nothing.
struct Midpoint {
    static constexpr bool promotes = true;

    template <class V, class Scale>
    WEFT_INLINE auto operator()(const V& a, const V& b, const Scale& scale) const {
        using T = element_t<V>;
        using F = std::conditional_t<WideInteger<T>, double, common_float_t<V>>;
        const auto halve = [](const auto& x) { return primitive<Op::multiply, F>(x, 0.5F); };
        if constexpr (Float<T>) {
            // Halving first would lose the last bit of a subnormal.
            const auto sum = primitive<Op::add, F>(a, b);
            const auto overflows = primitive<Op::equal, F>(primitive<Op::abs, F>(sum), infinity_v<F>);
            return choose<F>(overflows, primitive<Op::add, F>(halve(a), halve(b)), halve(sum));
        } else if constexpr (sizeof(T) < 8) {
            using Wide = std::conditional_t<sizeof(T) < 4, std::int32_t, std::int64_t>;
            return primitive<Op::multiply, F>(halve(primitive<Op::add, Wide>(a, b)), scale);
        } else {
            const auto different = primitive<Op::bit_xor, T>(a, b);
            const auto floor =
                primitive<Op::add, T>(primitive<Op::bit_and, T>(a, b), primitive<Op::shift_right_all, T>(different, 1));
            const auto rest = halve(convert<std::int32_t>(primitive<Op::bit_and, T>(different, 1)));
            return primitive<Op::multiply, F>(primitive<Op::add, F>(floor, rest), scale);
        }
    }
};

template <class E>
auto median_over(const Reducing& reducing, const E& x, bool skips_nan) {
    using Stored = canonical_t<real_only_t<element_t<E>>>;
    using T = std::conditional_t<std::same_as<Stored, bool>, std::uint8_t, Stored>;
    using Middle = Leaf<T, backend_t<E>, true>;
    const RowAxes rows(x.shape(), reducing.frame.axes);
    const Shape& shape = reducing.shape;
    const Index count = element_count(shape);
    const MiddlesRoutine<backend_t<E>, sort_key_t<E>> routine{rows.length, skips_nan};
    const Source pairs = Parts::source<0>(make_row_routine<T>(reducing.operation, x, rows, {2, count}, routine));
    const auto middle = [&](Index offset) {
        return Middle({}, shape, Source{pairs.origin, Layout(shape, Layout(shape).strides(), offset), pairs.type});
    };
    const float scale = rows.length == 0 ? nan_v<float> : 1;
    if constexpr (WideInteger<T>)
        return promoted(make_map<Midpoint>(reducing.operation, middle(0), middle(count), scale));
    else
        return make_map<Midpoint>(reducing.operation, middle(0), middle(count), scale);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The middle element, or the mean of the two middle ones, in the type that `mean` gives.
/// It is NaN if any element is, or if there is none.
template <Expression E>
[[nodiscard]] auto median(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::promoted_like<E>(
        detail::median_over(detail::Reducing("median", x.shape(), axes, keep), detail::precise(x), false));
}

/// The median of the elements that are not NaN, or NaN if there are none.
template <Expression E>
[[nodiscard]] auto nanmedian(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::promoted_like<E>(
        detail::median_over(detail::Reducing("nanmedian", x.shape(), axes, keep), detail::precise(x), true));
}

} // namespace WEFT_ABI
} // namespace weft
