#pragma once

// Cuts the text of a table into rows and cells.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/file.hpp>
#include <weft/io/foreign.hpp>
#include <weft/io/unicode.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A whole file without its byte order mark, with LF at the end of its lines. UTF-16, which Excel calls "Unicode
/// text", becomes UTF-8. Other encodings stay as they are, since they all agree about digits.
inline std::string read_lines(ByteStream& file) {
    std::string lines;
    file.append_to(lines, 64);
    if (foreign_format(lines) != nullptr)
        refuse_foreign(file, lines, "a table as text");
    file.append_to(lines, file.remaining());
    if (lines.starts_with("\xff\xfe") || lines.starts_with("\xfe\xff")) {
        if (lines.size() % 2 != 0)
            file.fail("the file is truncated: it ends within a character of UTF-16");
        lines = utf16_to_utf8(lines, lines[0] == '\xfe');
    }
    if (const std::size_t zero = lines.find('\0'); zero != std::string::npos)
        file.fail("line ", std::count(lines.data(), lines.data() + zero, '\n') + 1,
                  " has a zero byte: the file is binary, damaged, or neither UTF-8 nor UTF-16 with a byte order mark");

    std::size_t size = 0;
    for (std::size_t i = lines.starts_with("\xef\xbb\xbf") ? 3 : 0; i < lines.size(); ++i) {
        if (lines[i] != '\r' || lines[i + 1] != '\n')
            lines[size++] = lines[i] == '\r' ? '\n' : lines[i];
    }
    // DOS ends a text with Ctrl-Z.
    lines.resize(size != 0 && lines[size - 1] == '\x1a' ? size - 1 : size);
    return lines;
}

/// The bytes of the space that a text starts with, or 0. Spreadsheets also write two that do not break a line.
constexpr std::size_t leading_space(std::string_view words) {
    if (words.empty() || (words[0] > ' ' && words[0] <= '~'))
        return 0;
    for (const std::string_view space : {" ", "\t", "\xc2\xa0", "\xe2\x80\xaf", "\xa0"}) {
        if (words.starts_with(space))
            return space.size();
    }
    return 0;
}

constexpr std::string_view without_spaces(std::string_view words) {
    while (leading_space(words) != 0)
        words.remove_prefix(leading_space(words));
    while (words.ends_with(' ') || words.ends_with('\t') || words.ends_with("\xc2\xa0"))
        words.remove_suffix(words.back() == '\xa0' ? 2 : 1);
    return words;
}

/// What a spreadsheet writes for a formula that failed, in most languages: "#N/A", "#DIV/0!", "#NAME?", "#NV",
/// "Err:502".
constexpr bool is_formula_error(std::string_view cell) {
    if (cell == "#NV" || (cell.size() == 7 && cell.starts_with("Err:5")))
        return true;
    // A letter on each side of a slash, of one byte or of two.
    if (cell.starts_with('#') && (cell.size() == 4 || cell.size() == 6) && cell[cell.size() / 2] == '/')
        return std::ranges::all_of(cell.substr(1), [](char c) {
            return c == '/' || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) > 127;
        });
    return cell.size() > 3 && cell[0] == '#' && (cell.back() == '!' || cell.back() == '?') &&
           cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
}

struct TextRow {
    Index line = 0;
    /// The row as it stands in the file.
    std::string_view source;
    /// Without their quotes and surrounding spaces.
    std::vector<std::string_view> cells;
    bool is_comment = false;

    [[nodiscard]] std::size_t filled() const {
        return static_cast<std::size_t>(
            std::ranges::count_if(cells, [](std::string_view cell) { return !cell.empty(); }));
    }

    /// The number of cells before the first that is filled.
    [[nodiscard]] std::size_t margin() const {
        std::size_t count = 0;
        while (count != cells.size() && cells[count].empty())
            ++count;
        return count;
    }

    /// The number of cells up to the last that is filled.
    [[nodiscard]] std::size_t extent() const {
        std::size_t count = cells.size();
        while (count != 0 && cells[count - 1].empty())
            --count;
        return count;
    }

    [[nodiscard]] std::string_view cell(std::size_t column) const {
        return column < cells.size() ? cells[column] : std::string_view();
    }
};

/// A place in a text, which is cheap to copy. The delimiter ' ' stands for any run of spaces and tabs.
class TextRows {
public:
    TextRows(std::string_view lines, char delimiter, Index line, bool has_comments)
        : rest_(lines), delimiter_(delimiter), line_(line), has_comments_(has_comments) {}

    /// Fills `row` with the next row, unless the text has ended. A comment has cells too, since it may name columns.
    bool next(TextRow& row) {
        if (rest_.empty())
            return false;
        const std::string_view start = rest_;
        row.line = line_++;
        row.cells.clear();
        skip_blanks();
        row.is_comment = has_comments_ && starts_comment();
        if (row.is_comment) {
            const std::string_view comment = take(rest_.find('\n'));
            TextRows(comment.substr(1), delimiter_, 0, false).split(row);
        } else {
            split(row);
        }
        row.source = start.substr(0, start.size() - rest_.size());
        take(1);
        return true;
    }

    /// The same, but passes over comments and rows without a filled cell.
    bool next_filled(TextRow& row) {
        while (next(row)) {
            if (!row.is_comment && row.extent() != 0)
                return true;
        }
        return false;
    }

private:
    std::string_view take(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    [[nodiscard]] bool at_line_end() const { return rest_.empty() || rest_[0] == '\n'; }
    [[nodiscard]] bool is_blank(char c) const { return c == ' ' || (c == '\t' && delimiter_ != '\t'); }
    [[nodiscard]] bool ends_cell(char c) const {
        return c == delimiter_ || c == '\n' || (c == '\t' && delimiter_ == ' ');
    }

    void skip_blanks() {
        while (!rest_.empty() && is_blank(rest_[0]))
            rest_.remove_prefix(1);
    }

    [[nodiscard]] std::size_t cell_end(std::size_t from) const {
        while (from < rest_.size() && !ends_cell(rest_[from]))
            ++from;
        return from;
    }

    /// A row may also start with a formula's error, or with "#" as the name of a column.
    [[nodiscard]] bool starts_comment() const {
        if (!rest_.starts_with('#'))
            return false;
        const std::size_t end = cell_end(0);
        const bool only_hashes = rest_.substr(0, end).find_first_not_of('#') == std::string_view::npos;
        if (only_hashes && delimiter_ != ' ' && delimiter_ != '\t' && rest_.substr(end).starts_with(delimiter_))
            return false;
        return !is_formula_error(without_spaces(rest_.substr(0, end)));
    }

    void split(TextRow& row) {
        for (skip_blanks(); delimiter_ != ' ' || !at_line_end(); skip_blanks()) {
            row.cells.push_back(without_spaces(next_cell()));
            if (at_line_end())
                return;
            take(1);
        }
    }

    /// Quotes count only around a whole cell. Others stay in it, so that a stray one cannot swallow rows.
    std::string_view next_cell() {
        if (rest_.starts_with('"')) {
            std::size_t close = rest_.find('"', 1);
            while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\""))
                close = rest_.find('"', close + 2);
            if (close != std::string_view::npos) {
                const std::size_t end = cell_end(close + 1);
                if (without_spaces(rest_.substr(close + 1, end - close - 1)).empty()) {
                    const std::string_view cell = take(end).substr(1, close - 1);
                    line_ += std::ranges::count(cell, '\n');
                    return cell;
                }
            }
        }
        return take(cell_end(0));
    }

    std::string_view rest_;
    char delimiter_;
    Index line_;
    bool has_comments_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
