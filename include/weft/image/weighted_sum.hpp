#pragma once

// Linear filters whose weights are known only at run time.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/stencil/tap_loop.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The rule of a tap loop that adds up its pixels in the type `S`, and ignores the weights.
template <class S>
struct PlainSum {
    using Sum = S;
    using Factor = std::uint8_t;
    static constexpr S identity = 0;
    static constexpr bool searches = false;

    template <class V, class P, class W>
    WEFT_INLINE V operator()(const V& sum, const P& pixel, const W& /*weight*/) const {
        return primitive<Op::add, S>(sum, pixel);
    }
};

/// Adds up pixels times weights. For `uint64`, both must fit 32 bits.
template <class S>
struct WeightedSum : PlainSum<S> {
    using Factor = S;

    template <class V, class P>
    WEFT_INLINE V operator()(const V& sum, const P& pixel, const V& weight) const {
        constexpr Op multiply = std::same_as<S, std::uint64_t> ? Op::multiply_halves : Op::multiply;
        return primitive<Op::add, S>(sum, primitive<multiply, S>(pixel, weight));
    }
};

/// `separable_filter` for a column and a row of taps, which are summed by the rules `Down` and `Across`.
template <class Down, class Across, class Finish, class E, class... Numbers>
auto separable_tap_loop(const char* operation, const E& image, TapList column, TapList row, const Border& border,
                        const Numbers&... numbers) {
    using Partial = typename Down::Sum;
    double total = 0;
    for (const TapList::Tap& tap : column.taps)
        total += tap.weight;
    const auto columns = make_tap_loop<Down, Cast<Partial>>(operation, image, std::move(column), border);
    // A column outside the image is constant before it is summed.
    BorderRule beside = static_cast<BorderRule>(border);
    beside.value = static_cast<double>(static_cast<element_t<E>>(beside.value.rounded())) * total;
    return make_tap_loop<Across, Finish>(operation, columns, std::move(row), Border(beside), numbers...);
}

} // namespace WEFT_ABI
} // namespace weft::detail
