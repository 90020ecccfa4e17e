#pragma once

// Numbers as programs and spreadsheets spell them, whatever the locale.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/text_rows.hpp>
#include <weft/io/unicode.hpp>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// `lower` is in lower case.
constexpr bool equals_in_any_case(std::string_view word, std::string_view lower) {
    return std::ranges::equal(word, lower,
                              [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; });
}

constexpr bool is_missing_value(std::string_view cell) {
    return cell.empty() || cell == "-" || equals_in_any_case(cell, "na") || equals_in_any_case(cell, "n/a") ||
           equals_in_any_case(cell, "null") || is_formula_error(cell);
}

/// Reads one cell after another. A number is kept as digits and a power of ten, so that it is rounded only once.
class NumberReader {
public:
    /// Whether the cell is a number with this decimal mark. The other of '.' and ',' may then group thousands.
    bool read(std::string_view cell, char mark) {
        rest_ = cell;
        digits_.clear();
        exponent_ = 0;
        negative_ = sign();
        if (!rest_.empty() && !is_digit(rest_[0]) && rest_[0] != mark)
            return read_word(rest_.size() != cell.size());
        if (!read_whole_part(mark == '.' ? "," : "."))
            return false;
        if (accept({&mark, 1})) {
            exponent_ = -static_cast<Index>(read_digits());
            if (exponent_ == 0 && mark == ',')
                return false;
        }
        return !digits_.empty() && (rest_.empty() || read_exponent());
    }

    /// The last number as a `T`, unless it is beyond the range of `T`, or `T` is an integer type and it is no integer.
    template <class T>
    std::optional<T> as() {
        if constexpr (std::integral<T>) {
            const std::optional<std::uint64_t> size = magnitude();
            const std::uint64_t most = negative_ ? 0 - static_cast<std::uint64_t>(std::numeric_limits<T>::lowest())
                                                 : std::numeric_limits<T>::max();
            if (!size || *size > most)
                return std::nullopt;
            return static_cast<T>(negative_ ? 0 - *size : *size);
        } else {
            const std::optional<std::conditional_t<std::same_as<T, float>, float, double>> size =
                rounded<std::conditional_t<std::same_as<T, float>, float, double>>();
            if (!size || (!is_word() && T(*size) > std::numeric_limits<T>::max()))
                return std::nullopt;
            return T(negative_ ? -*size : *size);
        }
    }

private:
    [[nodiscard]] bool is_word() const { return !is_digit(digits_[0]); }

    bool accept(std::string_view token) {
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    /// Whether there is a minus, which may be U+2212.
    bool sign() { return !accept("+") && (accept("-") || accept("\xe2\x88\x92")); }

    std::size_t read_digits() {
        std::size_t count = 0;
        while (count < rest_.size() && is_digit(rest_[count]))
            ++count;
        digits_ += rest_.substr(0, count);
        rest_.remove_prefix(count);
        return count;
    }

    bool read_word(bool has_sign) {
        if (equals_in_any_case(rest_, "nan") || equals_in_any_case(rest_, "inf") ||
            equals_in_any_case(rest_, "infinity"))
            digits_ = rest_;
        else if (!has_sign && (equals_in_any_case(rest_, "true") || equals_in_any_case(rest_, "false")))
            digits_.push_back(rest_.size() == 4 ? '1' : '0');
        return !digits_.empty();
    }

    /// Digits, or groups of three after a first that does not start with 0.
    bool read_whole_part(std::string_view other_mark) {
        const std::size_t first = read_digits();
        if (rest_.empty() || first == 0 || first > 3 || digits_[0] == '0')
            return true;
        std::string_view separator = rest_.substr(0, rest_[0] == '\t' ? 0 : leading_space(rest_));
        for (const std::string_view other : {other_mark, std::string_view("'"), std::string_view("\xe2\x80\x99")})
            separator = rest_.starts_with(other) ? other : separator;
        while (!separator.empty() && accept(separator)) {
            if (read_digits() != 3)
                return false;
        }
        return true;
    }

    /// Fortran writes D for E.
    bool read_exponent() {
        if (!accept("e") && !accept("E") && !accept("D"))
            return false;
        const bool is_negative = sign();
        Index power = 0;
        for (const char digit : rest_) {
            if (!is_digit(digit))
                return false;
            power = std::min(10 * power + (digit - '0'), Index{1} << 50U);
        }
        exponent_ += is_negative ? -power : power;
        return !rest_.empty();
    }

    /// How many digits the number has before its decimal mark, or minus the zeros after it.
    [[nodiscard]] Index order() const {
        const std::size_t first = digits_.find_first_not_of('0');
        return first == std::string::npos ? 0 : static_cast<Index>(digits_.size() - first) + exponent_;
    }

    [[nodiscard]] std::optional<std::uint64_t> magnitude() const {
        const std::size_t last = digits_.find_last_not_of('0');
        if (last == std::string::npos)
            return 0;
        const Index zeros = static_cast<Index>(digits_.size() - 1 - last) + exponent_;
        std::uint64_t value = 0;
        if (zeros < 0 || std::from_chars(digits_.data(), digits_.data() + last + 1, value).ec != std::errc())
            return std::nullopt;
        for (Index i = 0; i < zeros; ++i) {
            if (__builtin_mul_overflow(value, 10U, &value))
                return std::nullopt;
        }
        return value;
    }

    template <class Real>
    std::optional<Real> rounded() {
        // Far beyond these, some libraries lose count of the exponent.
        constexpr Index beyond_double = 400;
        Real value = 0;
        if (order() < -beyond_double || digits_.find_first_not_of('0') == std::string::npos)
            return value;
        if (order() > beyond_double)
            return std::nullopt;
        spelling_ = digits_;
        if (exponent_ != 0)
            (spelling_ += 'e') += std::to_string(exponent_);
        const std::errc error = std::from_chars(spelling_.data(), spelling_.data() + spelling_.size(), value).ec;
        // A number that is too close to zero leaves `value` at zero.
        return error == std::errc() || order() <= 0 ? std::optional(value) : std::nullopt;
    }

    std::string_view rest_;
    bool negative_ = false;
    std::string digits_;
    Index exponent_ = 0;
    std::string spelling_;
};

enum class CellKind : std::uint8_t {
    missing,
    number,
    /// "nan", "true" and their like, which may also name a column.
    word,
    /// Digits without letters that are no number, such as a date, a price or a slip of the finger.
    figures,
    label,
};

/// With either decimal mark.
inline CellKind kind_of_cell(std::string_view cell, NumberReader& reader) {
    if (is_missing_value(cell))
        return CellKind::missing;
    const bool has_digit = std::ranges::any_of(cell, is_digit);
    if (reader.read(cell, '.') || reader.read(cell, ','))
        return has_digit ? CellKind::number : CellKind::word;
    const auto is_letter = [](char c) {
        // The bytes of the euro, pound and yen signs, the minus, and the spaces.
        constexpr std::string_view symbols = "\xe2\x82\xac\xc2\xa3\xa5\x88\x92\xa0\x80\xaf";
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
               (static_cast<unsigned char>(c) > 127 && symbols.find(c) == std::string_view::npos);
    };
    return has_digit && std::ranges::none_of(cell, is_letter) ? CellKind::figures : CellKind::label;
}

/// Whether a word of a label is a number, as in "about 5" or "5 kg", or has the wide digits of East Asian scripts.
inline bool mentions_number(std::string_view label, NumberReader& reader) {
    for (std::size_t i = 0; i + 2 < label.size(); ++i) {
        if (label.substr(i, 2) == "\xef\xbc" && static_cast<unsigned char>(label[i + 2]) - 0x90U < 10)
            return true;
    }
    for (std::size_t start = 0, end = 0; start < label.size(); start = end + 1) {
        end = std::min(label.find(' ', start), label.size());
        if (kind_of_cell(label.substr(start, end - start), reader) == CellKind::number)
            return true;
    }
    return false;
}

} // namespace WEFT_ABI
} // namespace weft::detail
