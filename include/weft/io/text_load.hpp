#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/file.hpp>
#include <weft/io/host.hpp>
#include <weft/io/text_dialect.hpp>
#include <weft/io/text_number.hpp>
#include <weft/io/text_options.hpp>
#include <weft/io/text_rows.hpp>
#include <weft/io/text_table.hpp>
#include <weft/io/unicode.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A file that is settled into rows, columns and a decimal mark, and whose cells are yet to be converted.
class TextReader {
public:
    TextReader(ByteStream& file, const LoadTextOptions& options, DType type)
        : file_(&file), options_(&options), type_(type), contents_(read_lines(file)), lines_(contents_),
          delimiter_(options.delimiter), table_(find_table()), evidence_(delimiter_) {
        table_.measure();
        // Spreadsheets do not delimit by spaces, and the programs that do all take '#' for a comment.
        if (!options.comments && delimiter_ != ' ' && lines_.find('#') != std::string_view::npos)
            table_.refuse_rows_in_comments();
        // Unquoted, "1,5,2,5" under "x,y" would pass for four numbers.
        const TextRow& header = table_.header();
        const TextRow& first = table_.first_row();
        if (delimiter_ == ',' && header.filled() > 1 && header.cells.size() < first.extent())
            file.fail("line ", header.line, " names ", header.cells.size(), " columns, but line ", first.line, " has ",
                      first.extent(), "; if it is a title, set skip_lines to ", first.line - 1);
        mark_ = options.decimal != 0 ? options.decimal : detect_mark();
    }

    TextReader(const TextReader&) = delete;
    TextReader& operator=(const TextReader&) = delete;

    template <class T>
    Source read(std::optional<T> missing) {
        const Source result =
            allocate<Cpu>("load_text", type_, {table_.height(), static_cast<Index>(table_.columns().size())});
        T* out = reinterpret_cast<T*>(result.host_address());
        table_.for_each_row([&](const TextRow& row) {
            for (const std::size_t column : table_.columns()) {
                const std::optional<T> value = is_number(row, column, mark_)
                                                   ? number_.as<T>()
                                                   : (is_missing_value(row.cells[column]) ? missing : std::nullopt);
                if (!value)
                    refuse_cell(row, column);
                *out++ = *value;
            }
        });
        return result;
    }

private:
    TextTable find_table() {
        Index line = 1;
        for (; line <= options_->skip_lines && !lines_.empty(); ++line)
            lines_.remove_prefix(std::min(lines_.find('\n'), lines_.size() - 1) + 1);
        // Excel takes a first line such as "sep=;" to name the delimiter.
        if (lines_.starts_with("sep=") && lines_.size() > 5 && lines_[5] == '\n' &&
            text_delimiters.find(lines_[4]) != std::string_view::npos) {
            delimiter_ = delimiter_ != 0 ? delimiter_ : lines_[4];
            lines_.remove_prefix(6);
            ++line;
        }
        const bool guessed = delimiter_ == 0;
        const bool has_comments = options_->comments.value_or(true);
        delimiter_ = guessed ? detect_delimiter(lines_, has_comments) : delimiter_;
        TextTable table(*file_, {lines_, delimiter_, line, has_comments}, *options_);
        if (!guessed || delimiter_ != ',' || !has_one_column_of_decimal_commas(table))
            return table;
        delimiter_ = ';';
        return {*file_, {lines_, delimiter_, line, has_comments}, *options_};
    }

    /// "1,5" is two numbers in most countries and one in the others. Throws if nothing tells which.
    bool has_one_column_of_decimal_commas(const TextTable& table) {
        if (options_->decimal == '.' || table.header().filled() > 1 || options_->columns.size() > 1)
            return false;
        bool possible = true;
        bool has_zero_after_comma = false;
        TextRow example;
        table.for_each_row([&](const TextRow& row) {
            const std::string_view whole = without_spaces(row.source);
            possible = possible && (number_.read(whole, ',') || is_missing_value(whole));
            if (!possible || row.cells.size() != 2)
                return;
            has_zero_after_comma = has_zero_after_comma || (row.cells[1].size() > 1 && row.cells[1][0] == '0');
            if (example.cells.empty())
                example = row;
        });
        if (!possible || example.cells.empty())
            return false;
        if (options_->decimal == 0 && (is_float(type_) || has_zero_after_comma))
            file_->fail("line ", example.line, ": ", excerpt(example.source),
                        " may be two numbers, or one with a decimal comma; set delimiter to ',' for two, or decimal to "
                        "',' for one");
        return options_->decimal == ',';
    }

    char detect_mark() {
        table_.for_each_row([&](const TextRow& row) {
            for (const std::size_t column : table_.columns())
                evidence_.add(row.cells[column], row.line);
        });
        return evidence_.mark(*file_);
    }

    /// Alone on its line, "100 200" is more likely a row with too many cells than a hundred thousand.
    bool is_number(const TextRow& row, std::size_t column, char mark) {
        const std::string_view cell = row.cells[column];
        return number_.read(cell, mark) && (row.cells.size() > 1 || cell.find(' ') == std::string_view::npos);
    }

    [[noreturn]] void refuse_cell(const TextRow& row, std::size_t column) {
        const std::string_view cell = row.cells[column];
        const std::string_view name =
            table_.header().extent() >= table_.first_row().extent() ? table_.header().cell(column) : "";
        const std::string place =
            text("line ", row.line, ", column ", column, name.empty() ? "" : text(" (", excerpt(name), ")"), ": ",
                 cell.empty() ? "an empty cell" : excerpt(cell));
        const bool is_first = row.line == table_.first_row().line;
        const std::string if_heading =
            is_first ? text("; if the line is a title or a header, set skip_lines to ", row.line) : "";
        if (is_number(row, column, mark_))
            file_->fail(place, " does not fit ", name_of(type_));
        if (is_missing_value(cell))
            file_->fail(place, " is a missing value; set missing to the number that stands for one", if_heading);
        if (is_number(row, column, mark_ == '.' ? ',' : '.'))
            file_->fail(place, " does not have the decimal ", mark_ == '.' ? "point" : "comma", " that ",
                        options_->decimal != 0 ? "is asked for" : text("line ", evidence_.line(), " has"));
        file_->fail(place, " is not a number; to leave out ",
                    is_first ? "a column, set columns" : "the lines below a table, set max_rows", if_heading);
    }

    const File* file_;
    const LoadTextOptions* options_;
    DType type_;
    std::string contents_;
    std::string_view lines_;
    char delimiter_;
    NumberReader number_;
    TextTable table_;
    DecimalEvidence evidence_;
    char mark_ = '.';
};

template <class T>
std::optional<T> missing_value(const LoadTextOptions& options) {
    if (!options.missing)
        return std::nullopt;
    const double value = *options.missing;
    if constexpr (std::integral<T>) {
        using Limits = std::numeric_limits<T>;
        const bool in_range =
            value >= static_cast<double>(Limits::lowest()) && value < static_cast<double>(Limits::max()) + 1;
        if (!in_range || static_cast<double>(static_cast<T>(value)) != value)
            fail<ValueError>("load_text: missing is ", value, ", which does not fit ", name_of(dtype_of<T>));
    }
    return static_cast<T>(value);
}

template <class T>
Source read_text(ByteStream& file, const LoadTextOptions& options) {
    const std::optional<T> missing = missing_value<T>(options);
    return file.within_memory([&] { return TextReader(file, options, dtype_of<T>).read<T>(missing); });
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The numbers in a CSV file or a like table, as (rows, columns). The delimiter, the decimal mark and the titles above
/// the table are told from the file. Throws IoError, with the line, for whatever is ambiguous, is not a number or does
/// not fit `T`, and ValueError for an option out of range.
template <detail::Element T, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> load_text(const std::filesystem::path& path, const LoadTextOptions& options = {}) {
    detail::check_options(options);
    detail::InputFile file("load_text", path);
    return detail::from_host<T, B>(detail::read_text<detail::canonical_t<T>>(file, options));
}

} // namespace WEFT_ABI
} // namespace weft
