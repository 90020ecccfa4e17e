#pragma once

// A formula is the arithmetic of an expression without its data: a tree of calls over numbered inputs and scalars.
// Every kind of formula has
//     inputs                    how many inputs it reads
//     byte_inputs               how many of them are plain `uint8` elements, not taps
//     sizes                     the sizes of their element types, or-ed together
//     evaluate<First>(reader)   its value, where `reader` supplies the inputs from number `First` on
//     probe(operation)          a stand-in for that value in the probe domain
//     has_same_scalars(other)   whether another formula of its type has the same scalars

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct Input {
    using value_type = T;
    static constexpr std::size_t inputs = 1;
    static constexpr std::size_t byte_inputs = std::same_as<T, std::uint8_t> ? 1 : 0;
    static constexpr std::size_t sizes = sizes_v<T>;

    template <std::size_t First, class Reader>
    WEFT_INLINE auto evaluate(Reader& reader) const {
        return reader.template input<T>(First);
    }

    [[nodiscard]] Probe<T> probe(const char* /*operation*/) const { return {}; }
    [[nodiscard]] static bool has_same_scalars(const Input& /*other*/) { return true; }
};

/// Whether a formula only passes on its one input.
template <class Formula>
inline constexpr bool is_input = std::is_base_of_v<Input<typename Formula::value_type>, Formula>;

template <class T>
struct Scalar {
    static constexpr std::size_t inputs = 0;
    static constexpr std::size_t byte_inputs = 0;
    static constexpr std::size_t sizes = 0;

    // GCC prints a note about its ABI for a formula with a `complex<float>` that straddles two words.
    alignas(Complex<T> ? 8 : alignof(T)) T value;

    template <std::size_t First, class Reader>
    WEFT_INLINE ScalarValue<T, typename Reader::domain> evaluate(Reader& reader) const {
        return {{}, value, reader.next_slot()};
    }

    [[nodiscard]] ScalarValue<T, ProbeDomain> probe(const char* operation) const { return {{}, value, -1, operation}; }

    [[nodiscard]] bool has_same_scalars(const Scalar& other) const {
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what matters
        return __builtin_memcmp(&value, &other.value, sizeof(T)) == 0;
    }
};

/// The position of a tap among the inputs of a window: row-major, from the most negative offsets.
template <int... Radii, class... Offsets>
WEFT_INLINE constexpr std::size_t tap_index(Offsets... offsets) {
    int index = 0;
    if constexpr (sizeof...(Offsets) == sizeof...(Radii))
        ((index = index * (2 * Radii + 1) + static_cast<int>(offsets) + Radii), ...);
    return static_cast<std::size_t>(index);
}

/// What a stencil's lambda gets for a tensor: `w(dy, dx)` is the element at that offset from the centre.
template <class T, class Reader, int... Radii>
struct Window {
    Reader& reader;
    std::size_t first;

    template <Integer... Offsets>
    WEFT_INLINE auto operator()(Offsets... offsets) const {
        return reader.template input<T>(first + tap_index<Radii...>(offsets...));
    }
};

template <class T, int... Radii>
struct ProbeWindow {
    const char* operation;

    template <Integer... Offsets>
    Probe<T> operator()(Offsets... offsets) const {
        static_assert(sizeof...(Offsets) == sizeof...(Radii),
                      "weft: a stencil's window takes one offset for each radius");
        if constexpr (sizeof...(Offsets) == sizeof...(Radii)) {
            if (((std::cmp_less(offsets, -Radii) || std::cmp_greater(offsets, Radii)) || ...))
                fail<ValueError>(operation, ": offset ", Shape{offsets...}, " is outside the radii ", Shape{Radii...});
        }
        return {};
    }
};

/// One input for each tap of a window.
template <class T, int... Radii>
struct Taps {
    static constexpr std::size_t inputs = (static_cast<std::size_t>(2 * Radii + 1) * ...);
    static constexpr std::size_t byte_inputs = 0;
    static constexpr std::size_t sizes = sizes_v<T>;

    template <std::size_t First, class Reader>
    WEFT_INLINE Window<T, Reader, Radii...> evaluate(Reader& reader) const {
        return {reader, First};
    }

    [[nodiscard]] ProbeWindow<T, Radii...> probe(const char* operation) const { return {operation}; }
    [[nodiscard]] static bool has_same_scalars(const Taps& /*other*/) { return true; }
};

template <std::size_t Position, class Formula>
struct Slot {
    Formula formula;
};

template <class Positions, class... Formulas>
struct FormulaListOf;

/// Formulas side by side, reading consecutive inputs. It compiles much faster than a `std::tuple`.
template <std::size_t... Positions, class... Formulas>
struct FormulaListOf<std::index_sequence<Positions...>, Formulas...> : Slot<Positions, Formulas>... {
    static constexpr std::size_t inputs = (Formulas::inputs + ... + 0);
    static constexpr std::size_t byte_inputs = (Formulas::byte_inputs + ... + 0);
    static constexpr std::size_t sizes = (Formulas::sizes | ... | 0);

    template <std::size_t Position>
    static constexpr std::size_t first_input = ((Positions < Position ? Formulas::inputs : 0) + ... + 0);

    /// Calls `function` with the values of all the formulas.
    template <std::size_t First, class Reader, class F>
    WEFT_INLINE auto apply(Reader& reader, const F& function) const {
        return function(
            this->Slot<Positions, Formulas>::formula.template evaluate<First + first_input<Positions>>(reader)...);
    }

    template <class F>
    auto apply_to_probes([[maybe_unused]] const char* operation, const F& function) const {
        return function(this->Slot<Positions, Formulas>::formula.probe(operation)...);
    }

    [[nodiscard]] bool has_same_scalars([[maybe_unused]] const FormulaListOf& other) const {
        return (this->Slot<Positions, Formulas>::formula.has_same_scalars(other.Slot<Positions, Formulas>::formula) &&
                ...);
    }
};

template <class... Formulas>
using FormulaList = FormulaListOf<std::index_sequence_for<Formulas...>, Formulas...>;

template <bool IsCaptureless, bool IsGeneric>
void refuse_lambda() {
    static_assert(IsCaptureless, "weft: a lambda must not capture; pass its run-time scalars as further operands");
    static_assert(IsGeneric, "weft: a lambda takes one auto parameter for each operand");
}

/// Stands in for a lambda that has been refused, so that the refusal is the only error.
template <bool IsCaptureless, bool IsGeneric>
struct Refused {
    template <class... As>
    WEFT_INLINE std::uint8_t operator()(const As&... /*operands*/) const {
        refuse_lambda<IsCaptureless, IsGeneric>();
        return 0;
    }
};

template <class F, class... Arguments>
struct CheckedCall {
    static constexpr bool is_captureless = std::is_empty_v<F> && std::is_default_constructible_v<F>;
    static constexpr bool is_generic = !requires { &F::operator(); } && std::is_invocable_v<const F&, Arguments...>;

    using type = std::conditional_t<is_captureless && is_generic, F, Refused<is_captureless, is_generic>>;
};

template <class F, class... Formulas>
using CheckedLambda = CheckedCall<F, decltype(std::declval<const Formulas&>().probe(nullptr))...>;

template <class Formula>
inline constexpr bool gives_double = requires { requires std::same_as<part_t<typename Formula::value_type>, double>; };

template <int... Radii>
inline constexpr bool gives_double<Taps<double, Radii...>> = true;

/// The captureless function `F`, applied to its operands.
template <class F, class... Formulas>
struct Call {
    using Operands = FormulaList<Formulas...>;
    using Result = decltype(std::declval<const Operands&>().apply_to_probes(nullptr, std::declval<F>()));
    static_assert(Term<Result>, "weft: a lambda must return one value; read a stencil's window with w(dy, dx)");

    using value_type = element_t<Result>;
    static constexpr std::size_t inputs = Operands::inputs;
    static constexpr std::size_t byte_inputs = Operands::byte_inputs;
    static constexpr std::size_t sizes = Operands::sizes;

    Operands operands;

    template <std::size_t First, class Reader>
    WEFT_INLINE auto evaluate(Reader& reader) const {
        using Domain = typename Reader::domain;
        // A double that comes neither from an operand nor from promotion has been asked for, as in `arange<double>`.
        if constexpr (std::same_as<value_type, double> && !(gives_double<Formulas> || ...) &&
                      !requires { requires F::promotes; })
            require_double<Domain>();
        if constexpr (Promoted<Result>)
            return convert<float>(operands.template apply<First>(reader, F{}));
        else
            return as_value<Domain>(operands.template apply<First>(reader, F{}));
    }

    [[nodiscard]] Probe<value_type> probe(const char* /*operation*/) const { return {}; }
    [[nodiscard]] bool has_same_scalars(const Call& other) const { return operands.has_same_scalars(other.operands); }

    /// Throws if a scalar does not fit the type that it meets, or a tap is outside its window.
    void check(const char* operation) const { operands.apply_to_probes(operation, F{}); }
};

template <class F, class... Formulas>
Call<F, Formulas...> make_call(const char* operation, const Formulas&... formulas) {
    const Call<F, Formulas...> call{{{formulas}...}};
    call.check(operation);
    return call;
}

/// A formula with the element type `T`.
template <class T, class Formula>
auto cast_formula(const Formula& formula) {
    if constexpr (std::same_as<T, typename Formula::value_type>)
        return formula;
    else
        return Call<Cast<T>, Formula>{{{formula}}};
}

} // namespace WEFT_ABI
} // namespace weft::detail
