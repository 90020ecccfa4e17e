#pragma once

// Element types, their run-time names, and how they promote.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/half.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
concept ShortFloat = std::same_as<T, half> || std::same_as<T, bfloat16>;

template <class T>
concept Float = std::floating_point<T> || ShortFloat<T>;

template <class T>
concept Complex = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// Under -ffinite-math-only, Clang makes garbage of a constant NaN or infinity that a function returns, as those of
/// `std::numeric_limits` do. These are found at compile time.
template <class T>
inline constexpr T infinity_v = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T nan_v = std::numeric_limits<T>::quiet_NaN();

/// An integer type other than `bool`.
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// An integer type with values that a `float` cannot hold.
template <class T>
concept WideInteger = Integer<T> && sizeof(T) >= 4;

/// An element type that has an order.
template <class T>
concept RealElement = (std::integral<T> || Float<T>) && sizeof(T) <= 8 && std::same_as<T, std::remove_cv_t<T>>;

/// What a tensor can hold.
template <class T>
concept Element = RealElement<T> || Complex<T>;

/// The type of the real and the imaginary part. A real type is its own.
template <class T>
using part_t = std::conditional_t<std::same_as<T, std::complex<float>>, float,
                                  std::conditional_t<std::same_as<T, std::complex<double>>, double, T>>;

template <class T>
struct RealOnly {
    static_assert(!Complex<T>,
                  "weft: complex numbers have no order, and this takes real ones; say wf::abs or wf::real");
    using type = part_t<T>;
};

/// `T`, for a function of real numbers. It refuses a complex type once, however many of the function's steps name it.
template <class T>
using real_only_t = typename RealOnly<T>::type;

/// The same refusal, as a statement.
template <class T>
WEFT_INLINE constexpr auto require_real() {
    return RealOnly<T>{};
}

/// The size of an element, or-ed with that of its parts, which are what a register holds.
template <class T>
inline constexpr std::size_t sizes_v = sizeof(T) | sizeof(part_t<T>);

/// A scalar: a number written in the program, as opposed to an element of a tensor.
template <class T>
concept Plain = Element<std::remove_cvref_t<T>>;

} // namespace WEFT_ABI

enum class DType : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128 };

inline namespace WEFT_ABI {

template <DType type>
using type_of = std::tuple_element_t<
    static_cast<std::size_t>(type),
    std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
               std::uint64_t, half, bfloat16, float, double, std::complex<float>, std::complex<double>>>;

constexpr bool is_float(DType type) {
    return type >= DType::f16 && type <= DType::f64;
}

constexpr bool is_complex(DType type) {
    return type >= DType::c64;
}

/// The counterpart of `part_t`.
constexpr DType part_dtype(DType type) {
    return type == DType::c64 ? DType::f32 : type == DType::c128 ? DType::f64 : type;
}

constexpr bool is_signed_integer(DType type) {
    return type >= DType::i8 && type <= DType::i64;
}

inline constexpr std::array<std::uint8_t, 15> element_sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};

constexpr std::size_t size_of(DType type) {
    return element_sizes[static_cast<std::size_t>(type)];
}

/// Every element size, or-ed together.
inline constexpr std::size_t all_sizes = 1U | 2U | 4U | 8U | 16U;

constexpr const char* name_of(DType type) {
    constexpr std::array<const char*, 15> names{"bool",     "int8",   "int16",  "int32",          "int64",
                                                "uint8",    "uint16", "uint32", "uint64",         "half",
                                                "bfloat16", "float",  "double", "complex<float>", "complex<double>"};
    return names[static_cast<std::size_t>(type)];
}

constexpr DType integer_dtype(std::size_t size, bool is_signed) {
    return static_cast<DType>(static_cast<int>(is_signed ? DType::i8 : DType::u8) + std::countr_zero(size));
}

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, bool>       ? DType::boolean
                                  : std::integral<T>          ? integer_dtype(sizeof(T), std::is_signed_v<T>)
                                  : std::same_as<T, half>     ? DType::f16
                                  : std::same_as<T, bfloat16> ? DType::bf16
                                  : std::same_as<T, float>    ? DType::f32
                                  : std::same_as<T, double>   ? DType::f64
                                  : sizeof(T) == 8            ? DType::c64
                                                              : DType::c128;

/// The fixed-width name of an element type, so that `long long` and `std::int64_t` share their kernels.
template <class T>
using canonical_t = type_of<dtype_of<T>>;

template <std::size_t Size>
using signed_t = type_of<integer_dtype(Size, true)>;

template <std::size_t Size>
using unsigned_t = type_of<integer_dtype(Size, false)>;

/// No integer type holds both `uint64` and a signed type.
constexpr bool promotable(DType a, DType b) {
    return !(a == DType::u64 && is_signed_integer(b)) && !(b == DType::u64 && is_signed_integer(a));
}

/// The type in which `a` and `b` are combined. It is never `half` or `bfloat16`.
constexpr DType promote(DType a, DType b) {
    if (is_complex(a) || is_complex(b))
        return part_dtype(a) == DType::f64 || part_dtype(b) == DType::f64 ? DType::c128 : DType::c64;
    if (is_float(a) || is_float(b))
        return a == DType::f64 || b == DType::f64 ? DType::f64 : DType::f32;
    if (a == DType::boolean || b == DType::boolean || is_signed_integer(a) == is_signed_integer(b))
        return a > b ? a : b;
    const std::size_t signed_size = size_of(is_signed_integer(a) ? a : b);
    const std::size_t unsigned_size = size_of(is_signed_integer(a) ? b : a);
    if (signed_size > unsigned_size)
        return integer_dtype(signed_size, true);
    return integer_dtype(unsigned_size < 8 ? 2 * unsigned_size : 8, true);
}

/// Whether elements of type `from` may be stored into `to` without a cast.
constexpr bool assignable(DType from, DType to) {
    if (is_complex(from) && !is_complex(to))
        return false;
    // Integers from `uint16` on would overflow a `half`.
    if (to == DType::f16)
        return from == to || from == DType::f32 || size_of(from) == 1 || from == DType::i16;
    if (to == DType::bf16)
        return from == to || from == DType::f32 || !is_float(from);
    return promotable(from, to) && promote(from, to) == to;
}

/// One element of any type, in its first bytes.
using ElementBytes = std::array<std::byte, 16>;

/// The element whose pattern is the low `size` bytes of `bits`.
inline ElementBytes element_bytes(std::uint64_t bits, std::size_t size) {
    return local::bit_cast<ElementBytes>(
        std::array<std::uint64_t, 2>{bits << (std::endian::native == std::endian::big ? 64 - 8 * size : 0), 0});
}

/// A number as an element of a complex type.
inline ElementBytes complex_bytes(DType type, double real, double imaginary) {
    if (type == DType::c128)
        return local::bit_cast<ElementBytes>(std::array{real, imaginary});
    return local::bit_cast<ElementBytes>(std::array<float, 4>{static_cast<float>(real), static_cast<float>(imaginary)});
}

/// Whether the integer `number` is a value of the integer type `T`.
template <std::integral T, std::integral N>
WEFT_INLINE constexpr bool fits(N number) {
    if constexpr (std::is_signed_v<N>) {
        if (number < 0)
            return static_cast<std::int64_t>(number) >= static_cast<std::int64_t>(lowest_v<T>);
    }
    return static_cast<std::uint64_t>(number) <= static_cast<std::uint64_t>(max_v<T>);
}

/// A scalar as a `T`, where it is known to fit. A real number takes the real part of a complex one.
template <Element T, Element N>
WEFT_INLINE constexpr T number_as(N number) {
    if constexpr (Complex<T> && Complex<N>)
        return {static_cast<part_t<T>>(number.real()), static_cast<part_t<T>>(number.imag())};
    else if constexpr (Complex<T>)
        return {number_as<part_t<T>>(number), 0};
    else if constexpr (Complex<N> && std::same_as<T, bool>)
        return number.real() != 0 || number.imag() != 0;
    else if constexpr (Complex<N>)
        return number_as<T>(number.real());
    else if constexpr (ShortFloat<N> && !std::same_as<T, N>)
        return static_cast<T>(static_cast<float>(number));
    else
        return static_cast<T>(number);
}

/// A scalar as a `T`. Throws ValueError for an integer that does not fit.
template <Element T, Element N>
WEFT_INLINE constexpr T checked_number(const char* operation, N number) {
    static_assert(Complex<T> || !Complex<N>, "weft: a complex number cannot be stored in a real tensor");
    static_assert(Float<part_t<T>> || !Float<N>, "weft: a floating-point number cannot be stored in an integer tensor; "
                                                 "round it first, or use wf::cast or wf::saturate_cast");
    if constexpr (std::integral<T> && std::integral<N>) {
        if (!fits<T>(number))
            fail<ValueError>(operation, ": ", number, " does not fit ", name_of(dtype_of<T>));
    } else if constexpr (std::same_as<T, half> && std::integral<N>) {
        if (!fits<std::int32_t>(number) || (half(number).bits & 0x7fffU) == 0x7c00U)
            fail<ValueError>(operation, ": ", number, " does not fit half");
    }
    return number_as<T>(number);
}

} // namespace WEFT_ABI
} // namespace weft::detail
