#pragma once

// A formula for a table that a lambda reads at computed indices. A domain has `look_up<T>(handle, slot, places)`, where
// the places are `int32` and in range.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/primitive.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Contiguous elements, after which there is room for a word.
struct TableMemory {
    static constexpr std::size_t most_axes = 3;

    const void* handle; ///< that of its Storage
    std::size_t rank;
    std::array<std::int32_t, most_axes> extents;
};

/// What a lambda gets for a table: `t(i, j)` is an element. Each index is clamped to its axis.
template <class T, class Domain>
struct TableValue {
    mutable TableMemory memory; // GCC does not keep a const object in registers unless it has a mutable member
    int slot = -1;
    const char* operation = "map";

    template <Term... Is>
    WEFT_INLINE auto operator()(const Is&... indices) const {
        static_assert(sizeof...(Is) >= 1 && sizeof...(Is) <= TableMemory::most_axes && (Integer<element_t<Is>> && ...),
                      "weft: a table takes one to three integer indices; wf::cast the others");
        if constexpr (std::same_as<Domain, ProbeDomain>) {
            if (sizeof...(Is) != memory.rank)
                fail<ShapeError>(operation, ": a table of rank ", memory.rank, " cannot take ", sizeof...(Is),
                                 sizeof...(Is) == 1 ? " index" : " indices");
            return Probe<T>{};
        } else {
            return look_up<T>(memory.handle, slot, place(indices...));
        }
    }

private:
    template <class I>
    WEFT_INLINE auto clamped(const I& index, std::size_t axis) const {
        using Wide = std::conditional_t<(sizeof(element_t<I>) < 4), std::int32_t, element_t<I>>;
        const auto last = Domain::argument(static_cast<Wide>(memory.extents[axis] - 1), -1);
        const auto low = primitive<Op::maximum, Wide>(convert<Wide>(as_value<Domain>(index)), 0);
        return convert<std::int32_t>(primitive<Op::minimum, Wide>(low, last));
    }

    /// The row-major position.
    template <class I, class... Rest>
    WEFT_INLINE auto place(const I& first, const Rest&... rest) const {
        auto position = clamped(first, 0);
        [[maybe_unused]] std::size_t axis = 0;
        ((++axis, position = primitive<Op::add, std::int32_t>(
                      primitive<Op::multiply, std::int32_t>(position, Domain::argument(memory.extents[axis], -1)),
                      clamped(rest, axis))),
         ...);
        return position;
    }
};

/// It ignores the inputs of `Base`, whose source only keeps the table's memory alive.
template <class T, class Base = Input<float>>
struct Lookup : Base {
    TableMemory memory;

    template <std::size_t First, class Reader>
    WEFT_INLINE TableValue<T, typename Reader::domain> evaluate(Reader& reader) const {
        return {memory, reader.next_slot()};
    }

    [[nodiscard]] TableValue<T, ProbeDomain> probe(const char* operation) const { return {memory, -1, operation}; }
    [[nodiscard]] bool has_same_scalars(const Lookup& other) const { return memory.handle == other.memory.handle; }

    /// The same table, in a stencil.
    template <int... Radii>
    [[nodiscard]] Lookup<T, Taps<float, Radii...>> in_window() const {
        return {{}, memory};
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
