#pragma once

// Checks and makes UTF-8, and quotes text from files in messages.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <iconv.h>

namespace weft::detail {
inline namespace WEFT_ABI {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/// The bytes of the first character of a text that is not empty, or 0 if it is not UTF-8.
inline std::size_t utf8_length(std::string_view words) {
    const unsigned char lead = static_cast<unsigned char>(words[0]);
    const std::size_t length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0)
        return 1;
    if (length == 1 || length > 4 || length > words.size())
        return 0;
    char32_t code = lead & (0x7fU >> length);
    for (const char next : words.substr(1, length - 1)) {
        if ((static_cast<unsigned char>(next) & 0xc0U) != 0x80U)
            return 0;
        code = code << 6U | (static_cast<unsigned char>(next) & 0x3fU);
    }
    const char32_t least = length == 2 ? 0x80U : 1U << (5 * length - 4);
    return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

inline bool is_utf8(std::string_view words) {
    while (!words.empty() && utf8_length(words) != 0)
        words.remove_prefix(utf8_length(words));
    return words.empty();
}

/// Text from a file, made fit for a message: quoted, escaped, short and UTF-8.
inline std::string excerpt(std::string_view words) {
    constexpr std::size_t most = 200;
    constexpr std::string_view special = "\"\\\n\r\t";
    constexpr std::string_view hexadecimal = "0123456789abcdef";
    std::string result = "\"";
    for (std::string_view rest = words.substr(0, most); !rest.empty();) {
        const std::size_t length = utf8_length(rest);
        const unsigned char first = static_cast<unsigned char>(rest[0]);
        if (const std::size_t found = special.find(rest[0]); found != std::string_view::npos)
            result += {'\\', "\"\\nrt"[found]};
        else if (length == 0 || first < ' ' || first == 0x7f)
            result += {'\\', 'x', hexadecimal[first / 16U], hexadecimal[first % 16U]};
        else
            result += rest.substr(0, length);
        rest.remove_prefix(length == 0 ? 1 : length);
    }
    return result += words.size() > most ? "\"..." : "\"";
}

/// Whether all the bytes were valid in their encoding. They are replaced by the UTF-8 of those that were.
inline bool convert_to_utf8(std::string& bytes, const std::string& encoding) {
    std::string result(4 * bytes.size(), '\0');
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        fail<ValueError>("load_text: iconv does not know the encoding ", excerpt(encoding));
    char* from = bytes.data();
    char* to = result.data();
    std::size_t unread = bytes.size();
    std::size_t room = result.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    bytes.assign(result.data(), to);
    return unread == 0;
}

} // namespace WEFT_ABI
} // namespace weft::detail
