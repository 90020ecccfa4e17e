#pragma once

// Checks and makes UTF-8, and quotes text from files in messages.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/core/platform/code_pages.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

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

inline void append_utf8(std::string& words, char32_t code) {
    const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    words += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | code >> (6 * more));
    for (unsigned left = more; left-- > 0;)
        words += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3fU));
}

/// Appends UTF-16 or UTF-32, whose units have `width` bytes, to UTF-8. False if it stops at one that is not valid.
inline bool append_units(std::string& words, std::string_view bytes, std::size_t width, bool is_big_endian) {
    const auto take = [&] {
        char32_t unit = 0;
        for (std::size_t i = 0; i < width; ++i)
            unit = unit << 8U | static_cast<unsigned char>(bytes[is_big_endian ? i : width - 1 - i]);
        bytes.remove_prefix(width);
        return unit;
    };
    while (bytes.size() >= width) {
        char32_t code = take();
        if (width == 2 && code >> 10U == 0xd800 >> 10U && bytes.size() >= width) {
            const char32_t low = take();
            code = low >> 10U == 0xdc00 >> 10U ? 0x10000 + ((code & 0x3ffU) << 10U) + (low & 0x3ffU) : code;
        }
        if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
            return false;
        append_utf8(words, code);
    }
    return bytes.empty();
}

/// Whether all the bytes were valid in their encoding. They are replaced by the UTF-8 of those that were.
inline bool convert_to_utf8(std::string& bytes, const std::string& encoding) {
    std::string name = encoding;
    for (char& letter : name)
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    std::string result;
    bool is_whole = false;
    const std::size_t width = name.starts_with("UTF-16") ? 2 : name.starts_with("UTF-32") ? 4 : 0;
    if (const std::string order = width != 0 ? name.substr(6) : "none";
        order.empty() || order == "LE" || order == "BE") {
        const bool has_big_mark = bytes.starts_with(std::string_view("\0\0\xfe\xff", 4).substr(4 - width));
        is_whole = append_units(result, bytes, width, order == "BE" || (order.empty() && has_big_mark));
    } else if (const std::optional<Utf16Text> decoded = decode_code_page(bytes, name)) {
        is_whole = append_units(result, decoded->bytes, 2, false) && decoded->is_whole;
    } else {
        fail<ValueError>("load_text: the system does not know the encoding ", excerpt(encoding));
    }
    bytes = std::move(result);
    return is_whole;
}

} // namespace WEFT_ABI
} // namespace weft::detail
