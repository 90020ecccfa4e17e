#pragma once

#include <weft/io/host.hpp>
#include <weft/io/text_table.hpp>

#include <filesystem>

namespace weft::detail {
inline namespace WEFT_ABI {

/// "1,5" is two numbers in most countries and one in the others. Throws if every row is like it and nothing tells
/// which.
inline bool is_column_of_decimal_commas(const File& file, TextRows rows, const LoadTextOptions& options, DType type) {
    TextRow above;
    TextRow example;
    // An integer type settles it, unless a cell is like the "05" of "1,05".
    bool is_doubtful = is_float(type);
    Index count = 0;
    for (TextRow row; count < options.max_rows.value_or(INT64_MAX) && rows.next(row);) {
        const std::string_view whole = row.cells.size() == 1 ? row.cells[0] : without_spaces(row.source);
        if (!row.is_comment && row.margin == 0 && read_numeral(whole, ',')) {
            ++count;
            is_doubtful = is_doubtful || (row.cell(1).size() > 1 && row.cell(1)[0] == '0');
            example = example.line == 0 && row.cells.size() == 2 ? row : example;
        } else if (count == 0 && (row.is_comment ? above.line == 0 : row.has(Holds::text))) {
            above = row;
        } else if (!row.is_comment && !row.is_blank() && kind_of(whole) != Holds::missing) {
            return false;
        }
    }
    // Two names settle it, but "Price, EUR" may be one.
    const bool is_phrase = above.source.find(", ") < above.source.find('"') && above.has(Holds::label);
    if (example.line == 0 || (above.cells.size() > 1 && !is_phrase))
        return false;
    if (options.decimal == 0 && (is_doubtful || is_phrase))
        file.fail("line ", example.line, ": ", excerpt(example.source),
                  " may be two numbers, or one with a decimal comma; set delimiter to ',' for two, or decimal to ',' "
                  "for one");
    return options.decimal == ',';
}

template <class T>
Source read_text(ByteStream& file, const LoadTextOptions& options) {
    // It must fit as a cell would, and an integer is spelled with all its digits.
    const std::string spelling =
        Float<T> ? text(options.missing.value_or(0)) : text(static_cast<long double>(options.missing.value_or(0)));
    const std::optional<T> missing =
        options.missing ? value_of<T>(read_numeral(spelling, '.').value_or(Numeral())) : std::nullopt;
    if (options.missing && !missing)
        fail<ValueError>("load_text: missing is ", *options.missing, ", which does not fit ", name_of(dtype_of<T>));
    return file.within_memory([&] {
        const std::string lines = read_lines(file, options.encoding);
        TextRows rows{lines, options.delimiter, options.comments.value_or(true)};
        rows.skip_through(options.skip_lines);
        // Excel takes a first line such as "sep=;" to name the delimiter.
        if (rows.rest.starts_with("sep=") && rows.rest.find('\n') == 5 &&
            text_delimiters.find(rows.rest[4]) < text_delimiters.size()) {
            rows.delimiter = rows.delimiter != 0 ? rows.delimiter : rows.rest[4];
            rows.skip_through(rows.line);
        } else if (rows.delimiter == 0) {
            rows.delimiter = detect_delimiter(rows);
            if (rows.delimiter == ',' && options.decimal != '.' && options.columns.size() < 2 &&
                is_column_of_decimal_commas(file, rows, options, dtype_of<T>))
                rows.delimiter = ';';
        }
        return TextTable(file, rows, options).read<T>(missing);
    });
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The numbers in a CSV file or a like table, as (rows, columns). The delimiter, the decimal mark and the titles above
/// the table are told from the file. Throws IoError, with the line, for whatever is ambiguous, is not a number or does
/// not fit `T`, and ValueError for an option out of range.
template <detail::RealElement T, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> load_text(const std::filesystem::path& path, const LoadTextOptions& options = {}) {
    detail::check_options(options);
    detail::InputFile file("load_text", path, detail::EmptyFile::allowed);
    return detail::from_host<T, B>(detail::read_text<detail::canonical_t<T>>(file, options));
}

} // namespace WEFT_ABI
} // namespace weft
