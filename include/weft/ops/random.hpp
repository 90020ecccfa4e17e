#pragma once

// Lazy random numbers. Each element depends only on the seed, the stream and its row-major position.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/platform/entropy.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/philox.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A `uint64` that braces can initialise from an integer of any type, such as a loop's counter.
struct AnyBits {
    std::uint64_t bits = 0;
    bool is_given = false;

    constexpr AnyBits() = default;
    template <Integer I>
    constexpr AnyBits(I value) : bits(number_as<std::uint64_t>(value)), is_given(true) {}
    constexpr operator std::uint64_t() const { return bits; }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::random {
inline namespace WEFT_ISA {

/// Each pair of 64-bit integers gives an independent sequence. If only one is given, the other is 0. If neither is,
/// each call draws a fresh seed.
struct Options {
    detail::AnyBits seed{};
    detail::AnyBits stream{};
};

} // namespace WEFT_ISA
} // namespace weft::random

namespace weft::detail {
inline namespace WEFT_ABI {

/// The seed of one call. It comes from the system unless the options fix the sequence, so that threads, forked
/// children and the ranks of a job all draw different numbers.
inline std::uint64_t seed_of(const random::Options& options) {
    std::uint64_t seed = options.seed;
    if (!options.seed.is_given && !options.stream.is_given) {
        refuse_recording("it would draw the same random numbers each time; draw them outside the step");
        if (!draw_entropy(seed))
            fail<Error>("random: the system gives no entropy; pass a seed, as in {.seed = 1}");
    }
    return seed;
}

/// The `T` next to a finite one, upwards or downwards.
template <Float T>
T neighbour(T value, bool upwards) {
    using Bits = unsigned_t<sizeof(T)>;
    if (value == 0)
        return number_as<T>(upwards ? +denorm_min_v<T> : -denorm_min_v<T>);
    const Bits bits = local::bit_cast<Bits>(value);
    return local::bit_cast<T>(static_cast<Bits>((value > 0) == upwards ? bits + 1U : bits - 1U));
}

template <class T>
bool holds_finite(double number) {
    return local::fabs(number) <= static_cast<double>(max_v<T>);
}

template <class T, class B>
auto draw_uniform(const Shape& shape, double low, double high, const random::Options& options) {
    using F = arithmetic_t<T>;
    if (!(low <= high) || !holds_finite<T>(low) || !holds_finite<T>(high) || !holds_finite<F>(high - low))
        fail<ValueError>("uniform: cannot draw ", name_of(dtype_of<T>), " from ", low, " to ", high);
    const F from = static_cast<F>(low);
    const F to = static_cast<F>(high);
    T first = from;
    T last = to;
    if (from < to) {
        first = first < from ? neighbour(first, true) : first;
        last = last < to ? last : neighbour(last, false);
    }
    if (last < first)
        fail<ValueError>("uniform: there is no ", name_of(dtype_of<T>), " from ", low, " to ", high);
    // Rounding the bounds may have stretched the widest of ranges.
    const F width = local::fmin(local::fmax(to - first, F{0}), max_v<F>);
    return make_map<philox::Uniform<T>>("uniform", positions<B>("uniform", shape), seed_of(options),
                                        options.stream.bits, F{first}, width, F{last});
}

template <class T, class B>
auto draw_normal(const Shape& shape, double mean, double deviation, const random::Options& options) {
    using F = arithmetic_t<T>;
    if (deviation < 0 || !holds_finite<T>(mean) || !holds_finite<T>(deviation))
        fail<ValueError>("normal: cannot draw ", name_of(dtype_of<T>), " with mean ", mean, " and deviation ",
                         deviation);
    return make_map<philox::Normal<T>>("normal", positions<B>("normal", shape), seed_of(options), options.stream.bits,
                                       static_cast<F>(mean), static_cast<F>(deviation));
}

template <class T, class B>
auto draw_between(const Shape& shape, T first, T last, const random::Options& options) {
    return make_map<philox::Integers<canonical_t<T>>>("integers", positions<B>("integers", shape), seed_of(options),
                                                      options.stream.bits, number_as<std::uint64_t>(first),
                                                      number_as<std::uint64_t>(last) - number_as<std::uint64_t>(first));
}

template <class T, class B, class L, class H>
auto draw_integers(const Shape& shape, L low, H high, const random::Options& options) {
    if (std::cmp_greater_equal(+low, +high))
        fail<ValueError>("integers: the range from ", low, " to ", high, " is empty");
    const T last = high > 0 ? checked_number<T>("integers", high - 1)
                            : checked_number<T>("integers", number_as<std::int64_t>(high) - 1);
    return draw_between<T, B>(shape, checked_number<T>("integers", low), last, options);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::random {
inline namespace WEFT_ABI {

/// Lazy numbers from `low` up to, but never equal to, `high`. Without a `B`, they join the backend that they meet.
/// Throws ValueError for a range that is reversed, too wide for `T` or holds no `T`. Equal bounds give that number.
template <detail::Float T = float, Backend B = detail::AnyBackend, detail::Element L, detail::Element H>
[[nodiscard]] auto uniform(const Shape& shape, L low, H high, const Options& options = {}) {
    return detail::draw_uniform<T, B>(shape, static_cast<double>(low), static_cast<double>(high), options);
}

/// From 0 to 1.
template <detail::Float T = float, Backend B = detail::AnyBackend>
[[nodiscard]] auto uniform(const Shape& shape, const Options& options = {}) {
    return detail::draw_uniform<T, B>(shape, 0, 1, options);
}

/// Lazy, normally distributed numbers, which are always finite. Without a `B`, they join the backend that they
/// meet. Throws ValueError for a negative deviation, or an argument that is not a finite `T`.
template <detail::Float T = float, Backend B = detail::AnyBackend, detail::Element M, detail::Element D>
[[nodiscard]] auto normal(const Shape& shape, M mean, D deviation, const Options& options = {}) {
    return detail::draw_normal<T, B>(shape, static_cast<double>(mean), static_cast<double>(deviation), options);
}

/// With mean 0 and deviation 1.
template <detail::Float T = float, Backend B = detail::AnyBackend>
[[nodiscard]] auto normal(const Shape& shape, const Options& options = {}) {
    return detail::draw_normal<T, B>(shape, 0, 1, options);
}

/// Lazy integers from `low` to `high - 1`. Without a `B`, they join the backend that they meet.
/// Throws ValueError if there are none, or `T` cannot hold them all.
template <std::integral T = std::int64_t, Backend B = detail::AnyBackend, detail::Integer L, detail::Integer H>
[[nodiscard]] auto integers(const Shape& shape, L low, H high, const Options& options = {}) {
    return detail::draw_integers<T, B>(shape, low, high, options);
}

/// Over every value of `T`.
template <std::integral T = std::int64_t, Backend B = detail::AnyBackend>
[[nodiscard]] auto integers(const Shape& shape, const Options& options = {}) {
    return detail::draw_between<T, B>(shape, detail::lowest_v<T>, detail::max_v<T>, options);
}

// NumPy's order, with the shape after the two numbers.

template <detail::Float T = float, Backend B = detail::AnyBackend, detail::Element L, detail::Element H>
[[nodiscard]] auto uniform(L low, H high, const Shape& shape, const Options& options = {}) {
    return detail::draw_uniform<T, B>(shape, static_cast<double>(low), static_cast<double>(high), options);
}

template <detail::Float T = float, Backend B = detail::AnyBackend, detail::Element M, detail::Element D>
[[nodiscard]] auto normal(M mean, D deviation, const Shape& shape, const Options& options = {}) {
    return detail::draw_normal<T, B>(shape, static_cast<double>(mean), static_cast<double>(deviation), options);
}

template <std::integral T = std::int64_t, Backend B = detail::AnyBackend, detail::Integer L, detail::Integer H>
[[nodiscard]] auto integers(L low, H high, const Shape& shape, const Options& options = {}) {
    return detail::draw_integers<T, B>(shape, low, high, options);
}

} // namespace WEFT_ABI
} // namespace weft::random
