#pragma once

// What the type of a formula tells about it.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/formula.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Stands in the type of every reduction, because a compiler's message for `float s = sum(a)` shows nothing but types.
struct say_wf_item_to_read_a_number; // NOLINT(readability-identifier-naming)

template <class T, bool OfCostly, class Advice>
struct ReducedInput : Input<T> {};

/// An input that is the result of a reduction, or is computed from such results alone.
template <class T, bool OfCostly>
using Reduced = ReducedInput<T, OfCostly, say_wf_item_to_read_a_number>;

/// How often a formula calls a function that is marked as costly, such as `exp`.
template <class Formula>
inline constexpr int costly_calls_v = 0;

template <class F, class... Formulas>
inline constexpr int costly_calls_v<Call<F, Formulas...>> = (costly_calls_v<Formulas> + ... + int{requires { F::is_costly;
} // namespace WEFT_ABI
} // namespace weft::detail
);

template <class Formula>
inline constexpr bool is_costly_v = costly_calls_v<Formula> > 0;

/// Whether every input of a formula is Reduced.
template <class Formula>
inline constexpr bool is_reduced_v = Formula::inputs == 0;

template <class T, bool OfCostly>
inline constexpr bool is_reduced_v<Reduced<T, OfCostly>> = true;

template <class F, class... Formulas>
inline constexpr bool is_reduced_v<Call<F, Formulas...>> = (is_reduced_v<Formulas> && ...);

/// A bit for each of the first 64 inputs of a formula that is Reduced.
template <class Formula>
inline constexpr std::uint64_t reduced_inputs_v = 0;

template <class... Formulas>
consteval std::uint64_t reduced_inputs() {
    std::uint64_t bits = 0;
    std::size_t first = 0;
    ((bits |= first < 64 ? reduced_inputs_v<Formulas> << first : 0, first += Formulas::inputs), ...);
    return bits;
}

template <class T, bool OfCostly>
inline constexpr std::uint64_t reduced_inputs_v<Reduced<T, OfCostly>> = 1;

template <class F, class... Formulas>
inline constexpr std::uint64_t reduced_inputs_v<Call<F, Formulas...>> = reduced_inputs<Formulas...>();

/// Whether a formula reads the reduction of a costly one.
template <class Formula>
inline constexpr bool reduces_costly_v = false;

template <class T>
inline constexpr bool reduces_costly_v<Reduced<T, true>> = true;

template <class F, class... Formulas>
inline constexpr bool reduces_costly_v<Call<F, Formulas...>> = (reduces_costly_v<Formulas> || ...);

template <class T>
constexpr void list_input_sizes(const Input<T>* /*formula*/, Index*& next) {
    *next++ = sizeof(T);
}

template <class T>
constexpr void list_input_sizes(const Scalar<T>* /*formula*/, Index*& /*next*/) {}

/// Writes the element size of each input of a map, in order.
template <class F, class... Formulas>
constexpr void list_input_sizes(const Call<F, Formulas...>* /*formula*/, Index*& next) {
    (list_input_sizes(static_cast<const Formulas*>(nullptr), next), ...);
}

/// Whether a formula is that of a stencil.
template <class Formula>
inline constexpr bool has_taps_v = false;

template <class T, int... Radii>
inline constexpr bool has_taps_v<Taps<T, Radii...>> = true;

template <class F, class... Formulas>
inline constexpr bool has_taps_v<Call<F, Formulas...>> = (has_taps_v<Formulas> || ...);

} // namespace WEFT_ABI
} // namespace weft::detail
