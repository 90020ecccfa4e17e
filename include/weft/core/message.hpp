#pragma once

// Builds text from strings and numbers, whatever the locale.

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

namespace weft::detail {

inline void append_text(std::string& text, std::string_view part) {
    text += part;
}

template <class T>
    requires std::is_arithmetic_v<T>
void append_text(std::string& text, T number) {
    std::array<char, 48> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), +number).ptr);
}

/// The parts, joined. A type takes part by providing `append_text`.
template <class... Parts>
std::string text(const Parts&... parts) {
    std::string result;
    (append_text(result, parts), ...);
    return result;
}

template <class Exception, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
    throw Exception(text(parts...));
}

} // namespace weft::detail
