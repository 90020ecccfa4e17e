#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/error.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/io/host.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/text_number.hpp>
#include <weft/io/text_options.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

inline void append_cell(std::string& line, std::string_view cell, char delimiter, bool quote) {
    const auto is_special = [&](char c) { return c == delimiter || c == '"' || c == '\n' || c == '\r' || c == '\t'; };
    if (quote || std::ranges::any_of(cell, is_special)) {
        line += '"';
        for (const char letter : cell)
            line.append(letter == '"' ? 2 : 1, letter);
        line += '"';
    } else {
        line += cell;
    }
    line += delimiter;
}

/// The fewest digits that read back as the same number. A float always shows its mark, and never exactly three digits
/// after it where the mark could then be taken to group thousands.
template <class T>
std::string spell_number(T number, const SaveTextOptions& options) {
    if constexpr (ShortFloat<T>) {
        return spell_number(static_cast<float>(number), options);
    } else {
        std::string digits = text(number);
        if constexpr (Float<T>) {
            if (digits.ends_with("nan"))
                return "nan";
            if (digits.find_first_of(".n") == std::string::npos)
                digits.insert(local::min(digits.find('e'), digits.size()), ".0");
            const bool may_group = options.decimal == ',' || options.delimiter == ';';
            if (const std::size_t end = local::min(digits.find('e'), digits.size());
                may_group && end > 4 && digits[end - 4] == '.')
                digits.insert(end, 1, '0');
            std::ranges::replace(digits, '.', options.decimal);
        }
        return digits;
    }
}

/// The number of columns.
inline Index check_table(const Shape& shape, const SaveTextOptions& options) {
    check_marks("save_text", options.delimiter, options.decimal);
    if (shape.size() != 1 && shape.size() != 2)
        fail<ShapeError>("save_text: needs one or two axes, but the shape is ", shape);
    const Index columns = shape.size() == 2 ? shape[1] : 1;
    if (!options.header.empty() && static_cast<Index>(options.header.size()) != columns)
        fail<ShapeError>("save_text: the header has ", options.header.size(), " names, but the shape is ", shape);
    return columns;
}

/// Whether `load_text` takes a name for one even without quotes. A single column has no delimiter to go by.
inline bool is_plain_name(std::string_view name, Index columns) {
    return kind_of(name) == Holds::label && name[0] != '#' && name[0] != ' ' && name.back() != ' ' &&
           (columns > 1 || name.find_first_of(",;|") == std::string_view::npos);
}

template <class T>
void write_text(const std::filesystem::path& path, const Source& host, Index columns, const SaveTextOptions& options) {
    OutputFile file("save_text", path);
    std::string line;
    const auto end_line = [&] {
        if (!line.empty())
            line.back() = '\n';
        file.write(line);
        line.clear();
    };
    // Names such as "NA" alone would read as a row of missing values.
    const auto is_missing = [](const std::string& name) { return kind_of(name) == Holds::missing; };
    if (!options.header.empty() && std::ranges::all_of(options.header, is_missing))
        line = "# ";
    for (const std::string& name : options.header)
        append_cell(line, name, options.delimiter, !is_plain_name(name, columns));
    end_line();
    // Alone on a line, "1,5" may be one number or two. So one number has quotes, and two have a space between them.
    const bool quote = Float<T> && columns == 1 && options.decimal == ',';
    const bool space = !Float<T> && columns == 2 && options.delimiter == ',' && options.header.empty();
    const T* next = reinterpret_cast<const T*>(host.host_address());
    for (Index row = 0; columns != 0 && row < host.shape()[0]; ++row) {
        for (Index column = 0; column < columns; ++column) {
            line.append(space && column == 1 ? 1 : 0, ' ');
            append_cell(line, spell_number(*next++, options), options.delimiter, quote);
        }
        end_line();
    }
    file.commit();
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Writes a (rows, columns) or (rows,) expression from any backend as CSV, with the digits to load it exactly. Throws
/// ShapeError for another rank or a header of another width, and ValueError for an option out of range. Throws IoError
/// on failure, and then leaves any earlier file as it was.
template <Expression E>
void save_text(const std::filesystem::path& path, const E& table, const SaveTextOptions& options = {}) {
    detail::require_real<value_type_t<E>>();
    const detail::Index columns = detail::check_table(table.shape(), options);
    detail::write_text<detail::canonical_t<value_type_t<E>>>(path, detail::to_host(table), columns, options);
}

} // namespace WEFT_ABI
} // namespace weft
