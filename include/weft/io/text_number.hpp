#pragma once

// Numbers as programs and spreadsheets spell them, whatever the locale.

#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/unicode.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Whether a cell, in any case, is one of some words in lower case.
inline bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
    const auto same = [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; };
    return std::ranges::any_of(words, [&](std::string_view word) { return std::ranges::equal(cell, word, same); });
}

/// A number as digits and a power of ten, so that it is rounded only once. The digits may also be "nan" or "inf".
struct Numeral {
    bool negative = false;
    std::string digits;
    Index exponent = 0;
};

/// The number in a cell with this decimal mark, if it is one. The other of '.' and ',' may then group thousands.
inline std::optional<Numeral> read_numeral(std::string_view rest, char mark) {
    const auto take = [&](std::string_view token) {
        return rest.starts_with(token) && (rest.remove_prefix(token.size()), true);
    };
    const auto minus = [&] { return !take("+") && (take("-") || take("\xe2\x88\x92")); };
    const auto digits = [&] {
        const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, is_digit));
        rest.remove_prefix(run.size());
        return run;
    };
    if (is_one_of(rest, {"true", "false"}))
        return Numeral{false, rest.size() == 4 ? "1" : "0"};
    Numeral number{minus(), std::string(digits())};
    if (number.digits.empty() && is_one_of(rest, {"nan", "inf", "infinity"}))
        return Numeral{number.negative, std::string(rest)};
    // Thousands may also be grouped by apostrophes, and by spaces that do or do not break a line.
    const bool may_group = !number.digits.empty() && number.digits.size() <= 3 && number.digits[0] != '0';
    while (may_group && (take(mark == '.' ? "," : ".") || take("'") || take("\xe2\x80\x99") || take(" ") ||
                         take("\xc2\xa0") || take("\xe2\x80\xaf") || take("\xa0"))) {
        const std::string_view group = digits();
        if (group.size() != 3)
            return std::nullopt;
        number.digits += group;
    }
    if (rest != "," && take({&mark, 1})) {
        const std::string_view fraction = digits();
        number.digits += fraction;
        number.exponent = -std::ssize(fraction);
    }
    // Fortran writes D for E.
    if (!rest.empty() && is_digit(rest.back()) && (take("e") || take("E") || take("D"))) {
        const Index sign = minus() ? -1 : 1;
        Index power = 0;
        for (const char digit : digits())
            power = local::min(10 * power + (digit - '0'), Index{1} << 50U);
        number.exponent += sign * power;
    }
    return rest.empty() && !number.digits.empty() ? std::optional(std::move(number)) : std::nullopt;
}

/// Reads digits with an exponent but no decimal mark, which no locale changes. False if the number is out of range.
template <class T>
bool parse_digits(const std::string& digits, T& value) {
#if !defined(__cpp_lib_to_chars)
    // libc++ has `from_chars` only for integers.
    if constexpr (std::floating_point<T>) {
        value = sizeof(T) == 4 ? std::strtof(digits.c_str(), nullptr)
                               : static_cast<T>(std::strtod(digits.c_str(), nullptr));
        return true; // beyond the range it is infinite
    } else
#endif
        return std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc();
}

/// Nothing if the number is beyond the range of `T`, or if `T` is an integer type and the number is no integer.
template <class T>
std::optional<T> value_of(Numeral number) {
    using Limits = std::numeric_limits<T>;
    std::conditional_t<std::integral<T>, std::uint64_t, std::conditional_t<sizeof(T) == 4, float, double>> size = 0;
    std::string& digits = number.digits.erase(0, number.digits.find_first_not_of('0'));
    // How many digits precede the decimal mark. Far beyond the range of a double, some libraries lose count of them.
    const Index order = digits.empty() ? 0 : local::clamp<Index>(std::ssize(digits) + number.exponent, -999, 999);
    if constexpr (std::integral<T>) {
        if (order < 0 || digits.find_first_not_of('0', static_cast<std::size_t>(order)) != std::string::npos)
            return std::nullopt;
        digits.resize(static_cast<std::size_t>(order), '0');
        const std::uint64_t most = number.negative ? 0 - static_cast<std::uint64_t>(Limits::lowest()) : Limits::max();
        if ((order != 0 && !parse_digits(digits, size)) || size > most)
            return std::nullopt;
        return static_cast<T>(number.negative ? 0 - size : size);
    } else {
        const bool is_word = !digits.empty() && !is_digit(digits[0]);
        digits += 'e' + std::to_string(order - std::ssize(digits));
        // A number that is too close to zero leaves `size` at zero.
        if ((!parse_digits(digits, size) && order > 0) || (!is_word && T(size) > Limits::max()))
            return std::nullopt;
        return T(number.negative ? -size : size);
    }
}

/// What cells hold, as bits. A `word` is "nan", "true" or their like, which may also name a column. `figures` are
/// digits that are no number, such as a date, a price or a typing error.
struct Holds {
    static constexpr unsigned missing = 1, integer = 2, fraction = 4, word = 8, figures = 16, label = 32;
    static constexpr unsigned number = integer | fraction, value = number | word, text = figures | label;
};

/// With either decimal mark.
inline unsigned kind_of(std::string_view cell) {
    const auto has = [&](std::string_view some) { return cell.find_first_of(some) != std::string_view::npos; };
    const bool has_digit = has("0123456789");
    if (read_numeral(cell, '.') || read_numeral(cell, ','))
        return !has_digit ? Holds::word : (has(".,eED") ? Holds::fraction : Holds::integer);
    // A formula that failed gives "#N/A", "#DIV/0!", "#NAME?", "#NV" or "Err:502". "Na" is sodium.
    const bool has_lower_case = has("abcdefghijklmnopqrstuvwxyz");
    if ((is_one_of(cell, {"", "-", "na", "n/a", "null", "#nv"}) && cell != "Na") || cell.starts_with("Err:5") ||
        (cell.size() > 3 && cell[0] == '#' && !has_lower_case && !has(" ") && (has("!?") || (has("/") && !has_digit))))
        return Holds::missing;
    // Beyond ASCII, all is letters but the bytes of the euro, pound and yen signs, the minus, and the no-break spaces.
    const bool has_letter = has_lower_case || std::ranges::any_of(cell, [](char c) {
                                constexpr std::string_view signs = "\xe2\x82\xac\xc2\xa3\xa5\x88\x92\xa0\x80\xaf";
                                return (c >= 'A' && c <= 'Z') ||
                                       (static_cast<unsigned char>(c) > 127 && signs.find(c) == std::string_view::npos);
                            });
    const bool is_timestamp = cell.size() > 10 && is_digit(cell[0]) && cell[4] == '-' && cell[7] == '-';
    return is_timestamp || (has_digit && !has_letter) ? Holds::figures : Holds::label;
}

} // namespace WEFT_ABI
} // namespace weft::detail
