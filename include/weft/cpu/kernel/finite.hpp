#pragma once

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/kernel/primitive.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Whether `count` adjacent floats, or complex numbers, are all finite.
template <class Number>
[[gnu::flatten, gnu::noinline]] bool are_finite(const std::byte* elements, Index count) {
    using T = part_t<Number>;
    count *= Complex<Number> ? 2 : 1;
    constexpr Index lanes = simd::register_bytes / sizeof(T);
    using Domain = simd::PackDomain<lanes>;
    using Bits = signed_t<sizeof(T)>;
    constexpr Bits exponent = sizeof(T) == 4 ? Bits{0x7f800000} : static_cast<Bits>(0x7ff0000000000000);
    simd::Pack<Bits, lanes> greatest{};
    Index done = 0;
    for (; done + lanes <= count; done += lanes) {
        const auto bits = Domain::template load<Bits>(elements + done * Index{sizeof(T)});
        greatest = primitive<Op::maximum, Bits>(greatest, primitive<Op::bit_and, Bits>(bits, exponent));
    }
    if (done > 0 && Domain::any(primitive<Op::equal, Bits>(greatest, exponent)))
        return false;
    for (; done < count; ++done) {
        Bits bits = 0;
        std::memcpy(&bits, elements + done * Index{sizeof(T)}, sizeof(T));
        if ((bits & exponent) == exponent)
            return false;
    }
    return true;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
