#pragma once

// New tensors, and lazy sequences.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/exact_number.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The type that a sequence is computed in, where its arguments have the common type `N`, unless it is given as `T`.
template <class T, class N>
using sequence_t = std::conditional_t<
    !std::is_void_v<T>, T,
    std::conditional_t<std::is_unsigned_v<N>, std::int64_t, std::conditional_t<(sizeof(N) > 8), double, N>>>;

/// The element type of the expression `E`, unless another is given as `T`.
template <class T, class E>
using like_t = std::conditional_t<std::is_void_v<T>, element_t<E>, T>;

/// `start + i * step`, computed in the type of `start`. For floats, those two have been divided by `scale`.
template <class T, bool Promotes>
struct Progression {
    static constexpr bool promotes = Promotes;

    template <class I, class N>
    WEFT_INLINE auto operator()(const I& position, const N& start, const N& step, const N& scale) const {
        const auto element = convert<element_t<N>>(position) * step + start;
        if constexpr (Float<T>)
            return convert<T>(element * scale);
        else
            return convert<T>(element);
    }
};

/// A progression whose element `last` is exactly `stop`, and whose element `zero` is exactly 0.
template <class T, bool Promotes>
struct ClosedProgression {
    static constexpr bool promotes = Promotes;

    template <class I, class N, class L>
    WEFT_INLINE auto operator()(const I& position, const N& start, const N& step, const N& scale, const N& stop,
                                const L& last, const L& zero) const {
        using F = element_t<N>;
        const auto element = Progression<F, Promotes>{}(position, start, step, scale);
        return convert<T>(choose<F>(position == last, stop, choose<F>(position == zero, 0, element)));
    }
};

/// A power of two by which to divide a sequence, so that its width does not overflow even in `float`.
inline double sequence_scale(double start, double stop) {
    return local::fabs(stop - start) > 0x1p127 ? 4 : 1;
}

/// Where the exact value of a sequence of `last + 1` evenly spaced elements is 0, or -1.
inline Index position_of_zero(double start, double stop, Index last) {
    const double steps = static_cast<double>(last);
    const double position = local::round(start / (start - stop) * steps);
    const bool is_inside = position > 0 && position < steps;
    return is_inside && start / position == -stop / (steps - position) ? static_cast<Index>(position) : -1;
}

/// A sequence in `double` is promoted, unless that type was asked for as `T`.
template <class T, class E>
auto as_sequence(E elements) {
    if constexpr (std::is_void_v<T>)
        return promoted(std::move(elements));
    else
        return elements;
}

[[noreturn]] inline void refuse_sequence(double start, double stop, double step) {
    fail<ValueError>("arange: cannot count from ", start, " to ", stop, " in steps of ", step);
}

/// As in NumPy, the division is rounded to double. If an argument is a `float`, its far greater rounding error must not
/// add a last element that stands for `stop`.
inline Index float_sequence_length(double start, double stop, double step, bool has_float) {
    const double steps = local::isinf(stop - start) ? stop / step - start / step : (stop - start) / step;
    const double length = local::ceil(steps);
    if (step == 0 || local::isnan(length) || length > 0x1p59)
        refuse_sequence(start, stop, step);
    if (has_float && length > 1) {
        const double error = 0x1p-23 * ((local::fabs(start) + local::fabs(stop)) / local::fabs(step) + steps);
        if (steps - (length - 1) <= local::fmin(error, 0.25))
            return static_cast<Index>(length) - 1;
    }
    return length > 0 ? static_cast<Index>(length) : 0;
}

/// Throws ValueError unless `T` holds the last element.
template <class T>
Index whole_sequence_length(ExactNumber start, ExactNumber stop, ExactNumber step) {
    if (step == 0)
        refuse_sequence(start.rounded(), stop.rounded(), 0);
    const bool rises = step > 0;
    if (rises ? start >= stop : start <= stop)
        return 0;
    const std::uint64_t distance = rises ? stop.bits() - start.bits() : start.bits() - stop.bits();
    const std::uint64_t stride = rises ? step.bits() : 0 - step.bits();
    const std::uint64_t steps = (distance - 1) / stride;
    // From a negative number to a large uint64, the distance wraps.
    if (local::abs(stop.rounded() - start.rounded()) > static_cast<double>(distance) + 0x1p63 || steps >> 59U != 0)
        refuse_sequence(start.rounded(), stop.rounded(), step.rounded());

    const std::uint64_t travel = steps * stride;
    const std::uint64_t last = start.bits() + steps * step.bits();
    if (rises ? start < 0 && travel < 0 - start.bits() : start < 0 || travel > start.bits())
        checked_number<T>("arange", static_cast<std::int64_t>(last));
    else
        checked_number<T>("arange", last);
    return static_cast<Index>(steps) + 1;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// A tensor whose elements are not initialised.
template <detail::Element T, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> empty(const Shape& shape) {
    return detail::Access::make<Tensor<T, B>>(detail::allocate<B>("empty", detail::dtype_of<T>, shape));
}

/// A tensor filled with a number. Throws ValueError for an integer that does not fit.
template <detail::Element T, Backend B = Cpu, detail::Element N>
[[nodiscard]] Tensor<T, B> full(const Shape& shape, N value) {
    const T element = detail::checked_number<T>("full", value);
    Tensor<T, B> result = detail::Access::make<Tensor<T, B>>(detail::allocate<B>("full", detail::dtype_of<T>, shape));
    result = element;
    return result;
}

/// A tensor of zeros.
template <detail::Element T, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> zeros(const Shape& shape) {
    detail::check_shape("zeros", shape);
    return full<T, B>(shape, 0);
}

/// A tensor of ones.
template <detail::Element T, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> ones(const Shape& shape) {
    detail::check_shape("ones", shape);
    return full<T, B>(shape, 1);
}

/// `empty` with the shape and the backend of `x`, which is not evaluated, and with its element type unless `T` is
/// given.
template <class T = void, Expression E>
[[nodiscard]] Tensor<detail::like_t<T, E>, backend_t<E>> empty_like(const E& x) {
    return empty<detail::like_t<T, E>, backend_t<E>>(x.shape());
}

/// The same for `full`. Throws ValueError for an integer that does not fit.
template <class T = void, Expression E, detail::Element N>
[[nodiscard]] Tensor<detail::like_t<T, E>, backend_t<E>> full_like(const E& x, N value) {
    return full<detail::like_t<T, E>, backend_t<E>>(x.shape(),
                                                    detail::checked_number<detail::like_t<T, E>>("full_like", value));
}

/// Zeros, with the shape and the backend of `x`, and its element type unless `T` names another.
template <class T = void, Expression E>
[[nodiscard]] Tensor<detail::like_t<T, E>, backend_t<E>> zeros_like(const E& x) {
    return weft::full_like<T>(x, 0);
}

/// Ones, with the shape and the backend of `x`, and its element type unless `T` names another.
template <class T = void, Expression E>
[[nodiscard]] Tensor<detail::like_t<T, E>, backend_t<E>> ones_like(const E& x) {
    return weft::full_like<T>(x, 1);
}

/// A matrix with ones on a diagonal and zeros elsewhere. A positive `diagonal` lies above the main one.
template <detail::Element T, Backend B = Cpu, detail::Integer R, detail::Integer C>
[[nodiscard]] Tensor<T, B> eye(R rows, C columns, std::int64_t diagonal = 0) {
    detail::check_shape("eye", {rows, columns});
    return cast<T>(detail::positions<B>("eye", {1, columns}) - detail::positions<B>("eye", {rows, 1}) == diagonal);
}

template <detail::Element T, Backend B = Cpu, detail::Integer N>
[[nodiscard]] Tensor<T, B> eye(N size) {
    return eye<T, B>(size, size);
}

/// The lazy sequence `start`, `start + step`, ... that ends before `stop`. Without a `T`, its type is `int`, or `int64`
/// for wider or unsigned arguments, `float` for floats, or a promoted `double` for doubles. Without a `B`, it joins
/// the backend that it meets.
/// Throws ValueError for a step of 0, or an integer element that does not fit.
template <class T = void, Backend B = detail::AnyBackend, detail::RealElement Start, detail::RealElement Stop,
          detail::RealElement Step = int>
[[nodiscard]] auto arange(Start start, Stop stop, Step step = 1) {
    using Result = detail::canonical_t<detail::sequence_t<T, decltype(start + stop + step)>>;
    using Computed = detail::arithmetic_t<Result>;
    static_assert(!std::same_as<Result, bool>, "weft: arange does not count in bool");
    detail::Index length = 0;
    Computed scale = 1;
    if constexpr (detail::Float<Start> || detail::Float<Stop> || detail::Float<Step>) {
        static_assert(detail::Float<Result>, "weft: an integer arange takes integer arguments");
        length = detail::float_sequence_length(static_cast<double>(start), static_cast<double>(stop),
                                               static_cast<double>(step),
                                               (detail::influence_v<Start, Stop, Step> & detail::some_floats) != 0);
        scale = static_cast<Computed>(detail::sequence_scale(static_cast<double>(start), static_cast<double>(stop)));
    } else {
        length = detail::whole_sequence_length<Result>(start, stop, step);
        if (length > 0)
            detail::checked_number<Result>("arange", start);
    }
    return detail::as_sequence<T>(detail::make_map<detail::Progression<Result, std::is_void_v<T>>>(
        "arange", detail::positions<B>("arange", {length}),
        static_cast<Computed>(detail::number_as<Computed>(start) / scale),
        static_cast<Computed>(detail::number_as<Computed>(step) / scale), scale));
}

/// The lazy sequence 0, 1, ... that ends before `stop`.
template <class T = void, Backend B = detail::AnyBackend, detail::RealElement Stop>
[[nodiscard]] auto arange(Stop stop) {
    return arange<T, B>(0, stop);
}

/// `count` lazy, evenly spaced numbers from `start` to exactly `stop`. An element whose exact value is 0 is 0. Without
/// a `T`, their type is `float` if a limit is a `float` and neither a `double`, and otherwise a promoted `double`.
/// Without a `B`, they join the backend that they meet.
template <class T = void, Backend B = detail::AnyBackend, std::convertible_to<double> Start = double,
          std::convertible_to<double> Stop = double, detail::Integer N = int>
    requires(std::is_void_v<T> || detail::Float<T>)
[[nodiscard]] auto linspace(Start start, Stop stop, N count = 50) {
    constexpr bool has_floats =
        (detail::Float<Start> || detail::Float<Stop>) && !std::same_as<Start, double> && !std::same_as<Stop, double>;
    using Result = detail::sequence_t<T, std::conditional_t<has_floats, float, double>>;
    using Computed = detail::arithmetic_t<Result>;
    const double end = static_cast<double>(stop);
    const double scale = detail::sequence_scale(static_cast<double>(start), end);
    const double first = static_cast<double>(start) / scale;
    const detail::Index last = count > 1 ? detail::to_index(count) - 1 : -1;
    const double step = last > 0 ? (end / scale - first) / static_cast<double>(last) : 0;
    return detail::as_sequence<T>(detail::make_map<detail::ClosedProgression<Result, std::is_void_v<T>>>(
        "linspace", detail::positions<B>("linspace", {count}), static_cast<Computed>(first),
        static_cast<Computed>(step), static_cast<Computed>(scale), static_cast<Computed>(end), last,
        detail::position_of_zero(first, end / scale, last)));
}

} // namespace WEFT_ABI
} // namespace weft
