#pragma once

// A backend searches for needles of the row's own type. A value of another type becomes a neighbour of it in the row's
// type, with a note of whether that neighbour's equals come before the value.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/routine.hpp>
#include <weft/expr/sort/sorting.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/sort.hpp>

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Its inputs are the row, and then whichever of the needles' arrays there are.
template <class B, class Key>
struct SearchRoutine {
    Needles needles;

    static const char* method() { return "a binary search for each value"; }

    void run(std::span<const Source> inputs, const Source& target) const {
        Needles bound = needles;
        bound.elements = inputs.size() > 1 ? &inputs[1] : nullptr;
        bound.after_ties = inputs.size() > 2 ? &inputs[2] : nullptr;
        Sorter<B>::template search<Key>(inputs[0], bound, target);
    }
};

/// A value of type `T` with none between it and the operand.
template <class T>
struct NeighbourIn {
    template <class V>
    WEFT_INLINE auto operator()(const V& value) const {
        if constexpr (Float<element_t<V>> && !Float<T>)
            return choose<T>(is_nan(convert<arithmetic_t<element_t<V>>>(value)), max_v<T>, SaturateCast<T>{}(value));
        else
            return SaturateCast<T>{}(value);
    }
};

/// Whether the equals of a value's neighbour come before it. Every integer comes before NaN.
template <class T>
struct AfterTies {
    template <class V, class Right>
    WEFT_INLINE auto operator()(const V& value, const Right& right) const {
        const auto neighbour = NeighbourIn<T>{}(value);
        const auto not_above = logical_not(compare_terms<Op::less>(value, neighbour));
        if constexpr (Float<T>)
            return choose<bool>(right, not_above, compare_terms<Op::less>(neighbour, value));
        else
            return choose<bool>(right, not_above, logical_not(compare_terms<Op::less_equal>(value, neighbour)));
    }
};

/// A scalar as a needle. It compares with the elements as it does in `sorted < number`.
template <class T, class N>
Needles needle_of(N number, bool right) {
    T neighbour{};
    bool after_ties = false;
    if constexpr (Float<T>) {
        const arithmetic_t<T> value = number_as<arithmetic_t<T>>(number);
        neighbour = number_as<T>(value);
        const arithmetic_t<T> rounded = number_as<arithmetic_t<T>>(neighbour);
        after_ties = right ? !(value < rounded) : rounded < value;
    } else {
        const Bracket<T> at(number_as<arithmetic_t<N>>(number));
        neighbour = at.has_floor || at.is_nan ? at.floor : at.ceiling;
        after_ties = at.is_nan || (at.has_floor && (right || !at.has_ceiling || at.floor != at.ceiling));
    }
    return {nullptr, nullptr, local::bit_cast<unsigned_t<sizeof(T)>>(neighbour), after_ties};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// Where a value goes among the elements that equal it.
enum class Side : std::uint8_t { left, right };

struct SearchOptions {
    Side side = Side::left;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// For each value, the `int64` index at which inserting it keeps `sorted` in the order of `sort`. The values are an
/// expression of any shape and type, or a scalar. Throws ShapeError unless `sorted` has one axis.
template <Expression E, detail::Argument V>
[[nodiscard]] auto searchsorted(const E& sorted, const V& values, const SearchOptions& options = {}) {
    using B = detail::settled_t<detail::shared_backend_t<detail::AnyBackend, E, V>>;
    using Stored = detail::canonical_t<value_type_t<E>>;
    using T = std::conditional_t<std::same_as<Stored, bool>, std::uint8_t, Stored>;
    if (sorted.rank() != 1)
        detail::fail<ShapeError>("searchsorted: the sorted elements must have one axis, not shape ", sorted.shape());
    const bool right = options.side == Side::right;
    detail::SearchRoutine<B, detail::sort_key_t<E>> routine{{nullptr, nullptr, 0, right}};
    detail::List<detail::Source> inputs;
    inputs.push_back(detail::as_contiguous_source<B>(detail::precise(sorted)));
    if constexpr (detail::Plain<V>) {
        routine.needles = detail::needle_of<T>(values, right);
    } else if constexpr (detail::dtype_of<value_type_t<V>> == detail::dtype_of<Stored>) {
        inputs.push_back(detail::as_contiguous_source<B>(detail::precise(values)));
    } else {
        const detail::Leaf<detail::canonical_t<value_type_t<V>>, B, true> once(
            {}, values.shape(), detail::as_source<B>(detail::precise(values)));
        inputs.push_back(detail::as_source<B>(detail::make_map<detail::NeighbourIn<T>>("searchsorted", once)));
        inputs.push_back(detail::as_source<B>(detail::make_map<detail::AfterTies<T>>("searchsorted", once, right)));
    }
    const Shape shape = inputs.size() > 1 ? inputs[1].shape() : Shape();
    return detail::make_routine<std::int64_t, B>("searchsorted", shape, routine, std::move(inputs));
}

} // namespace WEFT_ABI
} // namespace weft
