#pragma once

// Builds text from strings, numbers and shapes, whatever the locale.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Refers to one part of a text. Only this is compiled where an error is raised, which keeps the checks cheap to build.
class TextPart {
public:
    TextPart(const char* words) : value_(words), append_(&append_words) {}

    template <class T>
        requires(!std::is_convertible_v<const T&, const char*>)
    TextPart(const T& value) : value_(&value), append_(&append_value<T>) {}

    void append_to(std::string& text) const { append_(text, value_); }

private:
    // NOLINTBEGIN(modernize-avoid-c-arrays): buffers for the C library
    WEFT_PLANNING static void append_words(std::string& text, const void* words) {
        text += static_cast<const char*>(words);
    }

    WEFT_PLANNING static void append_integer(std::string& text, unsigned long long bits, bool is_signed) {
        char digits[24];
        static_cast<void>(is_signed ? std::snprintf(digits, sizeof(digits), "%lld", static_cast<long long>(bits))
                                    : std::snprintf(digits, sizeof(digits), "%llu", bits));
        append_words(text, digits);
    }

    template <class T>
    static void append_float(std::string& text, T value) {
        char digits[48];
#if defined(WEFT_BARE_METAL)
        // The tables of `to_chars` take over 100 KB.
        for (int precision = 6; precision <= 17; ++precision) {
            static_cast<void>(std::snprintf(digits, sizeof(digits), "%.*g", precision, static_cast<double>(value)));
            if (static_cast<T>(std::strtod(digits, nullptr)) == value)
                break;
        }
        append_words(text, digits);
#else
        text.append(digits, std::to_chars(digits, digits + sizeof(digits), value).ptr);
#endif
    }

    template <class T>
    WEFT_PLANNING static void append_value(std::string& text, const void* address) {
        const T& value = *static_cast<const T*>(address);
        if constexpr (std::integral<T>) {
            append_integer(text, static_cast<unsigned long long>(+value), std::is_signed_v<T>);
        } else if constexpr (std::floating_point<T>) {
            append_float(text, value);
        } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
            text += value;
        } else {
            // A shape, as NumPy prints it.
            append_words(text, "(");
            for (std::size_t axis = 0; axis < value.size(); ++axis) {
                append_words(text, axis == 0 ? "" : ", ");
                append_integer(text, static_cast<unsigned long long>(value[axis]), true);
            }
            append_words(text, value.size() == 1 ? ",)" : ")");
        }
    }
    // NOLINTEND(modernize-avoid-c-arrays)

    const void* value_;
    void (*append_)(std::string& text, const void* value);
};

WEFT_PLANNING inline std::string join(std::initializer_list<TextPart> parts) {
    std::string result;
    for (const TextPart& part : parts)
        part.append_to(result);
    return result;
}

/// The parts, joined.
template <class... Parts>
std::string text(const Parts&... parts) {
    return join({TextPart(parts)...});
}

#if defined(WEFT_EXCEPTIONS)

template <class Exception>
[[noreturn, gnu::cold, gnu::noinline]] void throw_joined(std::initializer_list<TextPart> parts) {
    throw Exception(join(parts));
}

#else

[[noreturn, gnu::cold, gnu::noinline]] inline void report_error(ErrorKind kind, std::initializer_list<TextPart> parts) {
    const std::string message = join(parts);
    if (error_handler != nullptr)
        error_handler(kind, message.c_str());
    else
        static_cast<void>(std::fprintf(stderr, "weft: %s\n", message.c_str()));
    std::abort();
}

template <class Exception>
[[noreturn]] void throw_joined(std::initializer_list<TextPart> parts) {
    report_error(std::derived_from<Exception, ShapeError>    ? ErrorKind::shape
                 : std::derived_from<Exception, ValueError>  ? ErrorKind::value
                 : std::derived_from<Exception, IoError>     ? ErrorKind::io
                 : std::derived_from<Exception, DeviceError> ? ErrorKind::device
                                                             : ErrorKind::other,
                 parts);
}

#endif

template <class Exception, class... Parts>
[[noreturn, gnu::cold]] void fail(const Parts&... parts) {
    throw_joined<Exception>({TextPart(parts)...});
}

} // namespace WEFT_ABI
} // namespace weft::detail
