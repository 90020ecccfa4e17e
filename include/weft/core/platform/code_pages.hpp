#pragma once

// Converts the encodings that are not Unicode, with the system's own tables.

#include <weft/core/config.hpp>
#include <weft/core/platform/windows.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#if defined(WEFT_WINDOWS)
#include <charconv>
#include <climits>
#include <string_view>
#include <utility>
#elif defined(WEFT_POSIX) && (!defined(__ANDROID_API__) || __ANDROID_API__ >= 28)
#define WEFT_HAS_ICONV
#include <iconv.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// Text as UTF-16 with the low byte first, up to the first bytes that were not valid.
struct Utf16Text {
    std::string bytes;
    bool is_whole;
};

#if defined(WEFT_WINDOWS)

/// Windows knows encodings by number. It is 0 for an unknown name.
inline unsigned code_page_of(std::string_view name) {
    constexpr unsigned iso_8859 = 28590;
    for (const auto& [prefix, first] : {std::pair<std::string_view, unsigned>{"WINDOWS-", 0},
                                        {"CP", 0},
                                        {"IBM", 0},
                                        {"ISO-8859-", iso_8859},
                                        {"LATIN", iso_8859}}) {
        unsigned number = 0;
        const char* const end = name.data() + name.size();
        // Only the first four Latin alphabets have the numbers of their parts of the standard.
        if (name.starts_with(prefix) && std::from_chars(name.data() + prefix.size(), end, number).ptr == end &&
            number != 0 && (prefix != "LATIN" || number <= 4))
            return first + number;
    }
    return name == "UTF-8" ? 65001 : name == "SHIFT_JIS" ? 932 : name == "GBK" ? 936 : name == "KOI8-R" ? 20866 : 0;
}

#endif

/// Nothing if the system does not know the encoding, whose name is in capitals.
inline std::optional<Utf16Text> decode_code_page([[maybe_unused]] std::string& bytes,
                                                 [[maybe_unused]] const std::string& encoding) {
#if defined(WEFT_WINDOWS)
    const unsigned page = code_page_of(encoding);
    if (page == 0 || windows::is_code_page(page) == 0)
        return std::nullopt;
    Utf16Text text{{}, true};
    // Windows does not say where it failed, so each line is converted by itself.
    for (std::size_t start = 0, size = 0; text.is_whole && start < bytes.size(); start += size) {
        constexpr windows::Word refuse_invalid = 8;
        const std::size_t line_end = bytes.find('\n', start);
        size = (line_end == std::string::npos ? bytes.size() : line_end + 1) - start;
        std::wstring line(size, L'\0');
        const int room = size <= INT_MAX ? static_cast<int>(size) : 0;
        const int count = windows::to_wide(page, refuse_invalid, &bytes[start], room, line.data(), room);
        text.bytes.append(reinterpret_cast<const char*>(line.data()), 2 * static_cast<std::size_t>(count));
        text.is_whole = count != 0;
    }
    return text;
#elif defined(WEFT_HAS_ICONV)
    Utf16Text text{std::string(4 * bytes.size(), '\0'), false};
    iconv_t converter = iconv_open("UTF-16LE", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        return std::nullopt;
    char* from = bytes.data();
    char* to = text.bytes.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.bytes.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    text.bytes.resize(text.bytes.size() - room);
    text.is_whole = unread == 0;
    return text;
#else
    return std::nullopt;
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail

#undef WEFT_HAS_ICONV
