#pragma once

// Bit operations, shifts and logic.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/arithmetic.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The result of a bit operation on floats. It is a plain number, so that the refusal is the only error.
template <Op op>
auto refuse_bits() {
    constexpr bool is_shift = op == Op::shift_left || op == Op::shift_right;
    static_assert(op != Op::bit_xor,
                  "weft: ^ is the exclusive or of integers or bool; for a power say pow(a, 2) or square(a)");
    static_assert(!is_shift, "weft: shifts take integers; wf::cast a float first, or fill a tensor with a = {1, 2, 3}");
    static_assert(op == Op::bit_xor || is_shift, "weft: bit operations take integers or bool; wf::cast a float first");
    return std::uint8_t{0};
}

template <Op op>
struct Bitwise {
    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        if constexpr (std::integral<common_t<As...>>)
            return compute<op, common_t<As...>>(terms...);
        else
            return refuse_bits<op>();
    }
};

template <Op by_lane, Op by_number>
struct Shift {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& count) const {
        if constexpr (std::integral<common_t<A, B>>)
            return compute<(Value<B> ? by_lane : by_number), numeric_t<A, B>>(a, count);
        else
            return refuse_bits<by_lane>();
    }
};

using ShiftLeft = Shift<Op::shift_left, Op::shift_left_all>;
using ShiftRight = Shift<Op::shift_right, Op::shift_right_all>;

template <Op op>
struct Logical {
    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return primitive<op, bool>(truth(terms)...);
    }

private:
    template <class A>
    WEFT_INLINE static auto truth(const A& term) {
        if constexpr (Value<A>)
            return term;
        else
            return derived_scalar(term, number_as<bool>(scalar_value(term)));
    }
};

/// Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes.
struct BitCount {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        static_assert(!Float<common_t<A>>, "weft: bit operations take integers or bool; wf::cast a float first");
        using Bits = unsigned_t<sizeof(common_t<A>)>;
        constexpr Bits bytes = std::numeric_limits<Bits>::max() / 0xff;
        const auto field = [](const auto& x, int shift, Bits mask) {
            return primitive<Op::bit_and, Bits>(primitive<Op::shift_right_all, Bits>(x, shift), mask);
        };
        const auto bits = convert<Bits>(abs(as_value<domain_t<A>>(a)));
        const auto pairs = bits - field(bits, 1, bytes * 0x55);
        const auto nibbles = field(pairs, 0, bytes * 0x33) + field(pairs, 2, bytes * 0x33);
        const auto counts = field(nibbles, 0, bytes * 0x0f) + field(nibbles, 4, bytes * 0x0f);
        return convert<std::uint8_t>(field(counts * bytes, 8 * (sizeof(Bits) - 1), 0xff));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The bitwise and of integers, or of `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator&(A&& a, B&& b) {
    return detail::elementwise<detail::Bitwise<detail::Op::bit_and>>("bitwise_and", std::forward<A>(a),
                                                                     std::forward<B>(b));
}

/// The bitwise or of integers, or of `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator|(A&& a, B&& b) {
    return detail::elementwise<detail::Bitwise<detail::Op::bit_or>>("bitwise_or", std::forward<A>(a),
                                                                    std::forward<B>(b));
}

/// The bitwise exclusive or of integers, or of `bool`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator^(A&& a, B&& b) {
    return detail::elementwise<detail::Bitwise<detail::Op::bit_xor>>("bitwise_xor", std::forward<A>(a),
                                                                     std::forward<B>(b));
}

/// Inverts every bit. For `bool` it is `!`.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto operator~(A&& a) {
    return detail::elementwise<detail::Bitwise<detail::Op::bit_not>>("invert", std::forward<A>(a));
}

/// A count that is negative, or not less than the width, gives 0.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator<<(A&& a, B&& b) {
    return detail::elementwise<detail::ShiftLeft>("left_shift", std::forward<A>(a), std::forward<B>(b));
}

/// A count that is negative, or not less than the width, gives 0, or -1 for a negative `a`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator>>(A&& a, B&& b) {
    return detail::elementwise<detail::ShiftRight>("right_shift", std::forward<A>(a), std::forward<B>(b));
}

/// The number of ones in the magnitude of `a`, as `uint8`.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto bitwise_count(A&& a) {
    return detail::math_function<detail::BitCount>("bitwise_count", std::forward<A>(a));
}

/// Whether both are nonzero. Both are always evaluated.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator&&(A&& a, B&& b) {
    return detail::elementwise<detail::Logical<detail::Op::bit_and>>("logical_and", std::forward<A>(a),
                                                                     std::forward<B>(b));
}

/// Whether either is nonzero. Both are always evaluated.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator||(A&& a, B&& b) {
    return detail::elementwise<detail::Logical<detail::Op::bit_or>>("logical_or", std::forward<A>(a),
                                                                    std::forward<B>(b));
}

/// Whether `a` is zero.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto operator!(A&& a) {
    return detail::elementwise<detail::Logical<detail::Op::bit_not>>("logical_not", std::forward<A>(a));
}

} // namespace WEFT_ABI
} // namespace weft
