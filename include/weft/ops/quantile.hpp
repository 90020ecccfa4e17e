#pragma once

// Quantiles: a sort of each row, a gather of the elements around each quantile, and a map between those. Which elements
// they are depends only on the length of the rows.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/ops/reducing.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/take.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>

namespace weft {
inline namespace WEFT_ISA {

/// NumPy's estimates of a quantile. The first nine are those of Hyndman and Fan, in their order.
enum class QuantileMethod : std::uint8_t {
    inverted_cdf,
    averaged_inverted_cdf,
    closest_observation,
    interpolated_inverted_cdf,
    hazen,
    weibull,
    linear,
    median_unbiased,
    normal_unbiased,
    lower,
    higher,
    midpoint,
    nearest
};

struct QuantileOptions {
    QuantileMethod method = QuantileMethod::linear;
    bool keepdims = false;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// The `q` of `quantile`: a scalar, a braced list, a container or an expression.
struct QuantileLevels {
    Shape shape;
    List<double> values;

    template <Element N>
    QuantileLevels(N level) {
        append(std::initializer_list<N>{level});
    }

    QuantileLevels(std::initializer_list<double> levels) : shape(levels.size()) { append(levels); }

    template <class R>
        requires(!Expression<R> && requires(const R& levels) { std::size(levels); })
    QuantileLevels(const R& levels) : shape(std::size(levels)) {
        append(levels);
    }

    template <Expression E>
    QuantileLevels(const E& levels) : shape(levels.shape()) {
        append(weft::to<Cpu>(levels));
    }

private:
    template <class R>
    void append(const R& levels) {
        static_assert(!Complex<std::remove_cvref_t<decltype(*std::begin(levels))>>, "weft: q must be real");
        for (const Element auto level : levels)
            values.push_back(number_as<double>(level));
    }
};

/// Where the quantile `q` lies among `count` sorted elements, counted from 0. A fraction lies between two elements.
WEFT_PLANNING inline double quantile_position(QuantileMethod method, double count, double q) {
    const double rank = unfused(count * q);
    const double linear = unfused((count - 1) * q);
    const auto plotted = [&](double alpha, double beta) {
        return rank + (alpha + unfused(q * (1 - alpha - beta))) - 1;
    };
    const auto nearest_even = [](double x) {
        return x - local::floor(x) == 0.5 ? 2 * local::round(x / 2) : local::round(x);
    };
    switch (method) {
    case QuantileMethod::inverted_cdf:
        return local::ceil(rank - 1);
    case QuantileMethod::averaged_inverted_cdf:
        return rank == local::floor(rank) ? rank - 0.5 : local::floor(rank);
    case QuantileMethod::closest_observation:
        return nearest_even(rank) - 1;
    case QuantileMethod::interpolated_inverted_cdf:
        return plotted(0, 1);
    case QuantileMethod::hazen:
        return plotted(0.5, 0.5);
    case QuantileMethod::weibull:
        return plotted(0, 0);
    case QuantileMethod::median_unbiased:
        return plotted(1.0 / 3, 1.0 / 3);
    case QuantileMethod::normal_unbiased:
        return plotted(0.375, 0.375);
    case QuantileMethod::lower:
        return local::floor(linear);
    case QuantileMethod::higher:
        return local::ceil(linear);
    case QuantileMethod::midpoint:
        return (local::floor(linear) + local::ceil(linear)) / 2;
    case QuantileMethod::nearest:
        return nearest_even(linear);
    case QuantileMethod::linear:
        break;
    }
    return linear;
}

/// Interpolates from the nearer element, so that the result is monotonic and exact at both. The last element of the row
/// is NaN if any is.
struct BetweenRanks {
    static constexpr bool promotes = true;
    /// The fraction is a multiple of this in an `int64`, which a device without doubles can hold too.
    static constexpr double unit = 0x1p-62;

    template <class V, class W>
    WEFT_INLINE auto operator()(const V& low, const V& high, const V& last, const W& fraction) const {
        using F = std::conditional_t<WideInteger<element_t<V>>, double, common_float_t<V>>;
        const auto a = convert<F>(low);
        const auto b = convert<F>(high);
        const auto t = convert<F>(fraction) * unit;
        const auto between = choose<F>(t < 0.5, a + (b - a) * t, b - (b - a) * (1 - t));
        return choose<F>(is_nan(convert<F>(last)), last, choose<F>(a == b, a, between));
    }
};

/// `whole` is the level of the greatest element.
template <class E>
auto quantiles_of(const char* operation, const E& x, const QuantileLevels& levels, double whole, const Axes& axes,
                  const QuantileOptions& options) {
    using B = backend_t<E>;
    using T = canonical_t<element_t<E>>;
    const Reducing reducing(operation, x.shape(), axes, KeepDims(options.keepdims));
    const RowAxes rows(x.shape(), reducing.of_elements().frame.axes);
    const Index row_count = element_count(reducing.shape);
    const Index count = element_count(levels.shape);
    List<double> places;
    for (const double level : levels.values) {
        if (!(level >= 0 && level <= whole))
            fail<ValueError>(operation, ": q must be from 0 to ", whole, ", but it is ", level);
        const double length = static_cast<double>(rows.length);
        places.push_back(local::clamp(quantile_position(options.method, length, level / whole), 0.0, length - 1));
    }
    const auto ranks = tabulate<Index, B>(operation, {2 * count + 1}, [&](Index i) {
        if (i == 2 * count)
            return rows.length - 1;
        return static_cast<Index>(i < count ? local::floor(places.begin()[i]) : local::ceil(places.begin()[i - count]));
    });
    Shape shape = levels.shape;
    Shape column = levels.shape;
    for (const Index extent : reducing.shape) {
        shape.push_back(extent);
        column.push_back(1);
    }
    const auto fractions = tabulate<Index, B>(operation, column, [&](Index i) {
        return static_cast<Index>((places.begin()[i] - local::floor(places.begin()[i])) / BetweenRanks::unit);
    });
    const auto sorted =
        make_row_routine<T>(operation, x, rows, {row_count, rows.length}, SortRoutine<B, sort_key_t<E>, false>{});
    const Source chosen = Parts::source<0>(weft::take(weft::transpose(sorted), ranks, 0, {IndexMode::clip}));
    const auto part = [&](Index first, const Shape& extents) {
        const Layout layout(extents, Layout(extents).strides(), first * row_count);
        return Leaf<T, B, true>({}, extents, Source{chosen.origin, layout, chosen.type});
    };
    auto result = make_map<BetweenRanks>(operation, part(0, shape), part(count, shape), part(2 * count, reducing.shape),
                                         fractions);
    if constexpr (WideInteger<T>)
        return promoted(std::move(result));
    else
        return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The value below which the fraction `q` of the elements lies, in the type that `mean` gives. `q` is a scalar, a list
/// or an expression, and its axes come first in the result. That is NaN if any element is. Throws ValueError for a `q`
/// outside 0 to 1, and ShapeError if there are no elements to reduce.
template <Expression E>
[[nodiscard]] auto quantile(const E& x, const detail::QuantileLevels& q, const detail::Axes& axes,
                            const QuantileOptions& options) {
    return detail::promoted_like<E>(detail::quantiles_of("quantile", detail::precise(x), q, 1, axes, options));
}

template <Expression E>
[[nodiscard]] auto quantile(const E& x, const detail::QuantileLevels& q, const detail::Axes& axes = _,
                            detail::KeepDims keep = {}) {
    return weft::quantile(x, q, axes, QuantileOptions{.keepdims = static_cast<bool>(keep)});
}

template <Expression E>
[[nodiscard]] auto quantile(const E& x, const detail::QuantileLevels& q, const QuantileOptions& options) {
    return weft::quantile(x, q, _, options);
}

/// `quantile`, with `q` from 0 to 100.
template <Expression E>
[[nodiscard]] auto percentile(const E& x, const detail::QuantileLevels& q, const detail::Axes& axes,
                              const QuantileOptions& options) {
    return detail::promoted_like<E>(detail::quantiles_of("percentile", detail::precise(x), q, 100, axes, options));
}

template <Expression E>
[[nodiscard]] auto percentile(const E& x, const detail::QuantileLevels& q, const detail::Axes& axes = _,
                              detail::KeepDims keep = {}) {
    return weft::percentile(x, q, axes, QuantileOptions{.keepdims = static_cast<bool>(keep)});
}

template <Expression E>
[[nodiscard]] auto percentile(const E& x, const detail::QuantileLevels& q, const QuantileOptions& options) {
    return weft::percentile(x, q, _, options);
}

} // namespace WEFT_ABI
} // namespace weft
