#pragma once

// Floats as NumPy prints them, whatever the locale. Each travels as a `double`, beside the type that it came from.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/half.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace printing {

inline constexpr int precision = 8;

WEFT_PLANNING inline double rounded_to(DType type, double x) {
    if (type == DType::f16 || type == DType::bf16)
        return type == DType::f16 ? static_cast<float>(half(x)) : static_cast<float>(bfloat16(x));
    return type == DType::f32 ? static_cast<float>(x) : x;
}

/// The magnitude from which a type prints in scientific notation. `bfloat16` is treated like `half`.
inline double scientific_from(DType type, bool in_array) {
    return type == DType::f64 ? (in_array ? 1e8 : 1e16) : type == DType::f32 ? 1e6 : 1e3;
}

/// A finite number as the text before its point, after it, and after its `e`.
struct Digits {
    std::string whole;
    std::string fraction;
    std::string exponent;

    /// `format` is what `std::to_chars` takes after the number.
    template <class T, class... Format>
    WEFT_PLANNING explicit Digits(T x, Format... format) {
        std::array<char, 48> buffer{};
        std::to_chars(buffer.data(), &buffer.back(), x, format...);
        std::string* part = &whole;
        for (const char* next = buffer.data(); *next != '\0'; ++next) {
            if (*next == '.' || *next == 'e')
                part = *next == '.' ? &fraction : &exponent;
            else
                *part += *next;
        }
    }
};

/// The `double` whose digits are the fewest that identify a 16-bit float.
WEFT_PLANNING inline double shortest_stand_in(DType type, double x) {
    for (int places = 0;; ++places) {
        const Digits nearest(local::fabs(x), std::chars_format::scientific, places);
        const long digits = std::strtol((nearest.whole + nearest.fraction).c_str(), nullptr, 10);
        const long exponent = std::strtol(nearest.exponent.c_str(), nullptr, 10) - places;
        // A power of two has more room above it than below. Without a point, `strtod` ignores the locale.
        for (const long candidate : {digits, digits + 1}) {
            const double value = std::copysign(std::strtod(text(candidate, "e", exponent).c_str(), nullptr), x);
            if (rounded_to(type, value) == x)
                return value;
        }
    }
}

/// The fewest digits that identify `x` within its type.
WEFT_PLANNING inline Digits shortest(DType type, double x, std::chars_format format) {
    return type == DType::f32 ? Digits(static_cast<float>(x), format)
                              : Digits(type == DType::f64 ? x : shortest_stand_in(type, x), format);
}

inline const char* special_text(double x) {
    return local::isnan(x) ? "nan" : x < 0 ? "-inf" : "inf";
}

/// A number alone, which keeps all its digits.
WEFT_PLANNING inline std::string scalar_text(DType type, double x) {
    if (!local::isfinite(x))
        return special_text(x);
    const bool scientific = x != 0 && (local::fabs(x) < 1e-4 || local::fabs(x) >= scientific_from(type, false));
    const Digits digits = shortest(type, x, scientific ? std::chars_format::scientific : std::chars_format::fixed);
    if (scientific)
        return text(digits.whole, digits.fraction.empty() ? "" : ".", digits.fraction, "e", digits.exponent);
    return text(digits.whole, ".", digits.fraction, digits.fraction.empty() ? "0" : "");
}

/// The notation and the widths that the floats of one array share.
class FloatColumn {
public:
    WEFT_PLANNING FloatColumn(DType type, const List<double>& values) : type_(type) {
        double least = HUGE_VAL;
        double most = 0;
        for (const double x : values) {
            if (local::isfinite(x) && x != 0) {
                least = local::fmin(least, local::fabs(x));
                most = local::fmax(most, local::fabs(x));
            }
        }
        if (most >= scientific_from(type, true) || least < rounded_to(type, 1e-4) ||
            rounded_to(type, most / least) > 1000)
            format_ = std::chars_format::scientific;
        for (const double x : values) {
            if (!local::isfinite(x))
                continue;
            const Digits digits = limited(x);
            places_ = digits.fraction.size() > places_ ? digits.fraction.size() : places_;
            exponent_size_ = digits.exponent.size() > exponent_size_ ? digits.exponent.size() : exponent_size_;
        }
    }

    /// Its points line up once the texts are aligned to the right.
    [[nodiscard]] WEFT_PLANNING std::string text_of(double x) const {
        if (!local::isfinite(x))
            return special_text(x);
        Digits digits = limited(x);
        if (format_ == std::chars_format::fixed)
            return text(digits.whole, ".", digits.fraction.append(places_ - digits.fraction.size(), ' '));
        if (digits.fraction.size() < places_)
            digits = Digits(x, format_, static_cast<int>(places_));
        return text(digits.whole, ".", digits.fraction, "e",
                    digits.exponent.insert(1, exponent_size_ - digits.exponent.size(), '0'));
    }

private:
    [[nodiscard]] WEFT_PLANNING Digits limited(double x) const {
        Digits digits = shortest(type_, x, format_);
        if (digits.fraction.size() > precision) {
            digits = Digits(x, format_, precision);
            digits.fraction.resize(digits.fraction.find_last_not_of('0') + 1);
        }
        return digits;
    }

    DType type_;
    std::chars_format format_ = std::chars_format::fixed;
    std::size_t places_ = 0;
    std::size_t exponent_size_ = 0;
};

} // namespace printing
} // namespace WEFT_ABI
} // namespace weft::detail
