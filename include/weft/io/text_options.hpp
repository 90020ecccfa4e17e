#pragma once

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/io/unicode.hpp>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft {
inline namespace WEFT_ISA {

/// For `load_text`.
struct LoadTextOptions {
    /// A name in the header, or a position counted from 0.
    struct Column {
        template <std::integral N>
        Column(N position) : index(static_cast<std::int64_t>(position)) {}
        Column(const char* header) : Column(std::string(header)) {}
        Column(std::string header) : is_named(true), name(std::move(header)) {}

        bool is_named = false;
        std::int64_t index = 0;
        std::string name;
    };

    /// ',', ';', '|', a tab, ' ' for any run of spaces and tabs, or 0 to tell from the file.
    char delimiter = 0;
    /// The decimal mark: '.', ',', or 0 to tell from the file.
    char decimal = 0;
    /// Lines to pass over first. Titles and headers without numbers need none.
    std::int64_t skip_lines = 0;
    /// The most rows of numbers to read, or all.
    std::optional<std::int64_t> max_rows{};
    /// The columns to read, or all.
    std::vector<Column> columns{};
    /// The value of an empty cell, or of one such as "NA" or "#DIV/0!". Without it they are refused.
    std::optional<double> missing{};
    /// Whether a line that starts with '#' is a comment. Without it, one that also looks like a row is refused.
    std::optional<bool> comments{};
    /// How many lines after `skip_lines` are titles, a header or units, and so no data. Without it, the file tells.
    std::optional<std::int64_t> header_lines{};
    /// Whether a row of bare delimiters, or a blank line in a single column, is spacing and not missing values.
    std::optional<bool> skip_blank_rows{};
    /// The encoding as iconv names it, such as "Windows-1252", of a file that has no byte order mark and is not UTF-8.
    std::string encoding{};
};

/// For `save_text`.
struct SaveTextOptions {
    /// ',', ';', '|', a tab or ' '.
    char delimiter = ',';
    /// '.' or ','.
    char decimal = '.';
    /// A name for each column, or none.
    std::vector<std::string> header{};
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// A file in which several of these would do is taken to use the first.
inline constexpr std::string_view text_delimiters = "\t;|, ";

inline void check_marks(const char* operation, char delimiter, char decimal) {
    if (text_delimiters.find(delimiter) == std::string_view::npos)
        fail<ValueError>(operation, ": the delimiter must be a comma, a semicolon, a bar, a tab or a space, not ",
                         excerpt({&delimiter, 1}));
    if (decimal != '.' && decimal != ',')
        fail<ValueError>(operation, ": the decimal mark must be a point or a comma, not ", excerpt({&decimal, 1}));
}

inline void check_options(const LoadTextOptions& options) {
    check_marks("load_text", options.delimiter != 0 ? options.delimiter : ',',
                options.decimal != 0 ? options.decimal : '.');
    for (const std::int64_t lines : {options.skip_lines, options.header_lines.value_or(0)}) {
        if (lines < 0 || lines > INT64_MAX / 4)
            fail<ValueError>("load_text: skip_lines and header_lines count lines, but one is ", lines);
    }
    if (options.max_rows && *options.max_rows < 1)
        fail<ValueError>("load_text: max_rows must be positive, but is ", *options.max_rows);
    for (const LoadTextOptions::Column& column : options.columns) {
        if (column.index < 0 || column.index >= INT32_MAX)
            fail<ValueError>("load_text: columns are counted from 0, but one is ", column.index);
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail
