#pragma once

// The runtime consists of parts, each named by a line of words:
//
//     format tflite                   a reader, with the passes that only it needs
//     operator tflite.CONV_2D         a row of the table of operators
//     function add int32 int32        an elementwise loop, with the types of its first operand and of its result
//     kernel conv2d uint8             a hook of the backend, with its element type if it is compiled for several
//
// A run can log the parts that it uses. cmake/weftModel.cmake builds a library from such a log, which compiles no
// others.

#include <weft/model/runner.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace weft::detail::model {

using Part = std::initializer_list<std::string_view>;

#if defined(WEFT_MODEL_SELECTION)

/// Each line ends with a line feed.
inline constexpr std::string_view selection =
#include WEFT_MODEL_SELECTION
    ;

consteval bool is_selected(Part part) {
    for (std::string_view rest = selection; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
        std::string_view line = rest;
        const auto take = [&](const std::string_view& word) {
            const char end = &word + 1 == part.end() ? '\n' : ' ';
            return line.starts_with(word) && line[word.size()] == end && (line.remove_prefix(word.size() + 1), true);
        };
        if (std::all_of(part.begin(), part.end(), take))
            return true;
    }
    return false;
}

inline constexpr bool has_every_part = false;

#else

consteval bool is_selected(Part /*part*/) {
    return true;
}

inline constexpr bool has_every_part = true;

#endif

/// Adds a part to the log, if one is kept.
void note_use(Part part);

/// Throws ValueError, which gives the line that the selection lacks.
[[noreturn]] void refuse_unselected(Part part);

/// A word as a template argument.
template <std::size_t N>
struct Word {
    std::array<char, N> letters{};

    constexpr Word(const char (&word)[N]) { std::copy_n(word, N, letters.data()); } // NOLINT(modernize-avoid-c-arrays)

    [[nodiscard]] constexpr const char* text() const { return letters.data(); }
};

} // namespace weft::detail::model
