#pragma once

// Finds the rectangle of numbers in a text, below its titles and its header.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/file.hpp>
#include <weft/io/text_number.hpp>
#include <weft/io/text_options.hpp>
#include <weft/io/text_rows.hpp>
#include <weft/io/unicode.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

class TextTable {
public:
    /// Finds where the rows start. `measure` is to follow.
    TextTable(const File& file, TextRows rows, const LoadTextOptions& options)
        : file_(&file), options_(&options), top_(rows), start_(rows) {
        choose_columns();
        skip_headings();
    }

    /// Checks that the rows are equally wide, and counts them and the columns.
    void measure() {
        std::size_t left = first_.cells.size();
        std::size_t right = 0;
        const auto include = [&](const TextRow& row) {
            left = std::min(left, row.margin());
            right = std::max(right, std::min(row.extent(), first_.cells.size()));
        };
        // Spreadsheets pad a table to its widest title, and from the sheet's first column.
        if (header_.filled() >= first_.filled())
            include(header_);
        TextRow shortest = first_;
        Index seen = 0;
        Index filled = 0;
        for_each_row([&](const TextRow& row) {
            if (row.extent() > first_.cells.size())
                refuse_width(row, row.extent(), first_.cells.size());
            if (row.cells.size() < shortest.cells.size())
                shortest = row;
            if (!options_->max_rows)
                refuse_total(row, seen);
            include(row);
            ++seen;
            filled = row.extent() != 0 ? seen : filled;
        });
        height_ = filled;
        for (std::size_t column = left; options_->columns.empty() && column < right; ++column)
            columns_.push_back(column);
        const std::size_t last = std::ranges::max(columns_);
        if (last >= first_.cells.size())
            file_->fail("line ", first_.line, " has no column ", last, ", counted from 0: ", excerpt(first_.source));
        // A cell that is left out would shift the others, even if it is not asked for.
        if (const std::size_t width = std::max(right, last + 1); shortest.cells.size() < width)
            refuse_width(shortest, shortest.cells.size(), width);
    }

    /// "#12,3.5" may be a row that was switched off, or one that starts with an order's number or a formula's error.
    void refuse_rows_in_comments() {
        const auto is_number = [&](std::string_view cell) { return kind_of_cell(cell, reader_) == CellKind::number; };
        Index last_line = INT64_MAX;
        if (options_->max_rows == height_)
            for_each_row([&](const TextRow& row) { last_line = row.line; });
        TextRows rows = top_;
        for (TextRow row; rows.next(row) && row.line < last_line;) {
            if (row.is_comment && row.line > header_.line && row.cells.size() == first_.cells.size() &&
                !without_spaces(row.source).starts_with("# ") &&
                std::any_of(row.cells.begin() + 1, row.cells.end(), is_number))
                file_->fail("line ", row.line, ": ", excerpt(row.source),
                            " may be a comment or a row; set comments to true to leave it out, or false to read it");
        }
    }

    /// Rows of nothing but delimiters are spacing, unless they lie within the table and `missing` gives them a value.
    template <class Visit>
    void for_each_row(const Visit& visit) const {
        TextRows rows = start_;
        Index count = 0;
        for (TextRow row; count < height_ && rows.next(row);) {
            const bool is_missing =
                options_->missing && row.line > first_.line && (row.cells.size() > 1 || row.source == "\"\"");
            if (!row.is_comment && (row.extent() != 0 || is_missing)) {
                visit(row);
                ++count;
            }
        }
    }

    [[nodiscard]] Index height() const { return height_; }
    [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }
    [[nodiscard]] const TextRow& first_row() const { return first_; }

    /// The last row above the numbers, which has no cells if there is none.
    [[nodiscard]] const TextRow& header() const { return header_; }

private:
    [[noreturn]] void refuse_width(const TextRow& row, std::size_t cells, std::size_t expected) const {
        file_->fail("line ", row.line, " has ", cells, cells == 1 ? " cell" : " cells",
                    ", but the table that starts on line ", first_.line, " has ", expected,
                    "; to leave out lines above or below a table, set skip_lines or max_rows");
    }

    [[noreturn]] void refuse_no_numbers() const {
        bool ends_in_comment = false;
        TextRows rows = top_;
        for (TextRow row; rows.next(row);)
            ends_in_comment = row.extent() != 0 ? row.is_comment : ends_in_comment;
        file_->fail("it has no row of numbers",
                    ends_in_comment ? "; to read lines that start with #, set comments to false" : "");
    }

    /// Where only the columns of numbers are read, a total would pass for one more row.
    void refuse_total(const TextRow& row, Index rows_above) const {
        std::string_view label = row.cell(row.margin());
        label = without_spaces(label.substr(0, label.size() - (label.ends_with(':') ? 1 : 0)));
        for (const std::string_view word :
             {"total", "totals", "grand total", "sum", "average", "summe", "gesamt", "totale", "totaal"}) {
            if (rows_above > 1 && equals_in_any_case(label, word))
                file_->fail("line ", row.line, " seems to be a total: ", excerpt(row.source), "; set max_rows to ",
                            rows_above, " to leave it out, or higher to read it");
        }
    }

    /// A cell keeps the doubled quotes of the file.
    static bool is_named(std::string_view cell, std::string_view name) {
        for (const char letter : name) {
            if (!cell.starts_with(letter))
                return false;
            cell.remove_prefix(cell.starts_with("\"\"") ? 2 : 1);
        }
        return cell.empty();
    }

    void choose_columns() {
        for (const LoadTextOptions::Column& column : options_->columns)
            columns_.push_back(column.is_named ? find_column(column.name) : static_cast<std::size_t>(column.index));
    }

    /// The first row with the first name is the header, even if it has numbers or is a comment.
    std::size_t find_column(const std::string& name) {
        const auto matches = [&](std::string_view cell) { return is_named(cell, name); };
        for (bool searching = names_.cells.empty(); searching;
             searching = std::ranges::none_of(names_.cells, matches)) {
            if (!start_.next(names_))
                file_->fail("no line has a column named exactly ", excerpt(name));
        }
        if (const std::ptrdiff_t count = std::ranges::count_if(names_.cells, matches); count != 1)
            file_->fail("line ", names_.line, " has ", count, " columns named ", excerpt(name), ": ",
                        excerpt(names_.source));
        header_ = names_;
        return static_cast<std::size_t>(std::ranges::find_if(names_.cells, matches) - names_.cells.begin());
    }

    enum class RowKind : std::uint8_t { numbers, heading, mixed };

    /// Below a heading of its own width, a row such as "5 kg,7 kg" is not another.
    RowKind kind_of_row(const TextRow& row, const TextRow& heading) {
        const bool is_below_heading = row.filled() == heading.filled();
        bool has_plain_labels = false;
        bool has_digits = false;
        bool has_values = false;
        bool has_labels = false;
        bool has_figures = false;
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const CellKind kind = kind_of_cell(row.cells[column], reader_);
            has_digits = has_digits || kind == CellKind::number || kind == CellKind::figures;
            if (!columns_.empty() && std::ranges::count(columns_, column) == 0)
                continue;
            has_values = has_values || kind == CellKind::number || kind == CellKind::word;
            has_labels = has_labels || kind == CellKind::label;
            has_plain_labels = has_plain_labels || (kind == CellKind::label &&
                                                    !(is_below_heading && mentions_number(row.cells[column], reader_)));
            has_figures = has_figures || kind == CellKind::figures;
        }
        if (has_plain_labels && !has_digits)
            return RowKind::heading;
        return has_values && !has_labels && !has_figures ? RowKind::numbers : RowKind::mixed;
    }

    /// A row such as "Year,2024" is a title only if a header as wide as the table follows it. Otherwise it may be a row
    /// with a mistake, and must not be lost.
    void skip_headings() {
        std::optional<TextRows> first_mixed;
        TextRows rows = start_;
        TextRow row;
        TextRow heading;
        for (TextRows here = rows; rows.next_filled(row); here = rows) {
            const RowKind kind = kind_of_row(row, heading.cells.empty() ? names_ : heading);
            if (kind == RowKind::heading) {
                heading = row;
                continue;
            }
            if (!heading.cells.empty() || first_.cells.empty()) {
                start_ = here;
                first_ = row;
                if (!heading.cells.empty())
                    header_ = std::exchange(heading, {});
            }
            if (kind == RowKind::numbers) {
                if (first_mixed && header_.filled() < row.filled()) {
                    start_ = *first_mixed;
                    TextRows(start_).next_filled(first_);
                }
                break;
            }
            first_mixed = first_mixed.value_or(here);
        }
        if (first_.cells.empty())
            refuse_no_numbers();
        if (!names_.cells.empty() && names_.cells.size() < first_.extent())
            file_->fail("line ", names_.line, " names ", names_.cells.size(), " columns, but line ", first_.line,
                        " has ", first_.extent(), "; choose the columns by number");
    }

    const File* file_;
    const LoadTextOptions* options_;
    TextRows top_;
    TextRows start_;
    TextRow names_;
    TextRow header_;
    TextRow first_;
    std::vector<std::size_t> columns_;
    /// Until it is measured, the most that it may be.
    Index height_ = options_->max_rows.value_or(INT64_MAX);
    NumberReader reader_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
