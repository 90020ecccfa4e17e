#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/exact_number.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class BorderMode : std::uint8_t { mirror, reflect, replicate, wrap, constant, valid };

/// The position in [0, extent) that stands in for `position`, under a mode that repeats elements.
constexpr Index resolve_border(BorderMode mode, Index position, Index extent) {
    if (position >= 0 && position < extent)
        return position;
    if (mode == BorderMode::wrap)
        return floor_mod(position, extent);
    if (extent == 1 || (mode != BorderMode::mirror && mode != BorderMode::reflect))
        return position < 0 ? 0 : extent - 1;
    const Index doubled_edge = mode == BorderMode::reflect ? 1 : 0;
    const Index period = 2 * (extent - 1 + doubled_edge);
    const Index phase = floor_mod(position, period);
    return phase < extent ? phase : period - doubled_edge - phase;
}

struct BorderRule {
    BorderMode mode = BorderMode::mirror;
    ExactNumber value = 0;
    double imaginary = 0;

    /// Equal rules fill a halo with the same bits, so 0 differs from -0, and a NaN equals itself.
    friend constexpr bool operator==(const BorderRule& a, const BorderRule& b) {
        const double rounded = a.value.rounded();
        return a.mode == b.mode &&
               local::bit_cast<std::uint64_t>(rounded) == local::bit_cast<std::uint64_t>(b.value.rounded()) &&
               (a.value == b.value || rounded != rounded) &&
               local::bit_cast<std::uint64_t>(a.imaginary) == local::bit_cast<std::uint64_t>(b.imaginary);
    }
};

/// The value of a constant border as an element. Throws ValueError if an integer or a real type cannot hold it.
WEFT_PLANNING inline ElementBytes border_element(const char* operation, const BorderRule& border, DType type) {
    const double value = border.value.rounded();
    if (is_complex(type))
        return complex_bytes(type, value, border.imaginary);
    if (border.imaginary != 0)
        fail<ValueError>(operation, ": the border value has the imaginary part ", border.imaginary,
                         ", which does not fit ", name_of(type));
    std::uint64_t bits = 0;
    if (type == DType::f64) {
        bits = local::bit_cast<std::uint64_t>(value);
    } else if (type == DType::f32) {
        bits = local::bit_cast<std::uint32_t>(static_cast<float>(value));
    } else if (is_float(type)) {
        bits = type == DType::f16 ? half(value).bits : bfloat16(value).bits;
    } else if (border.value.fits(type)) {
        bits = border.value.bits();
    } else {
        fail<ValueError>(operation, ": the border value ", value, " does not fit ", name_of(type));
    }
    return element_bytes(bits, size_of(type));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// What a stencil sees beyond the edge of its input, shown here for the row `a b c d`.
class Border {
public:
    static const Border mirror;    ///< `c b | a b c d | c b`, OpenCV's REFLECT_101; the default
    static const Border reflect;   ///< `b a | a b c d | d c`
    static const Border replicate; ///< `a a | a b c d | d d`
    static const Border wrap;      ///< `c d | a b c d | a b`
    static const Border valid;     ///< nothing: the result shrinks by the radius on each side

    /// `v v | a b c d | v v`. A stencil throws ValueError if its integer input cannot hold the value.
    template <detail::Element T>
    WEFT_TAGGED static constexpr Border constant(T value) {
        if constexpr (detail::Complex<T>)
            return Border({detail::BorderMode::constant, value.real(), value.imag()});
        else
            return Border({detail::BorderMode::constant, value});
    }

    WEFT_TAGGED constexpr Border() = default;

    WEFT_TAGGED friend constexpr bool operator==(const Border&, const Border&) = default;

    /// Internal.
    WEFT_TAGGED constexpr explicit Border(const detail::BorderRule& rule) : rule_(rule) {}
    WEFT_TAGGED constexpr explicit operator detail::BorderRule() const { return rule_; }

private:
    detail::BorderRule rule_;
};

inline constexpr Border Border::mirror{detail::BorderRule{detail::BorderMode::mirror}};
inline constexpr Border Border::reflect{detail::BorderRule{detail::BorderMode::reflect}};
inline constexpr Border Border::replicate{detail::BorderRule{detail::BorderMode::replicate}};
inline constexpr Border Border::wrap{detail::BorderRule{detail::BorderMode::wrap}};
inline constexpr Border Border::valid{detail::BorderRule{detail::BorderMode::valid}};

} // namespace WEFT_ISA
} // namespace weft
