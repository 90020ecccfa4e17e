#pragma once

// Cuts the text of a table into rows and cells.

#include <weft/core/local.hpp>
#include <weft/io/file.hpp>
#include <weft/io/text_number.hpp>
#include <weft/io/text_options.hpp>

#include <array>
#include <span>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A whole file without its byte order mark, with LF at the end of its lines.
inline std::string read_lines(ByteStream& file, std::string encoding) {
    std::string lines;
    file.append_to(lines, file.remaining());
    refuse_lfs_pointer(file, lines);
    if (lines.starts_with("\xff\xfe") || lines.starts_with("\xfe\xff"))
        encoding = lines.find({"\0\0", 2}) == 2 ? "UTF-32" : "UTF-16";
    if (!encoding.empty() && !lines.starts_with("\xef\xbb\xbf") && !convert_to_utf8(lines, encoding))
        file.fail("line ", std::ranges::count(lines, '\n') + 1, " is not valid ", encoding);
    std::size_t size = 0;
    for (std::size_t i = lines.starts_with("\xef\xbb\xbf") ? 3 : 0; i < lines.size(); ++i) {
        if (lines[i] == '\0')
            file.fail("line ", std::count(lines.data(), lines.data() + size, '\n') + 1,
                      R"( has a zero byte; if the file is text, set encoding, such as to "UTF-16LE")");
        if (lines[i] != '\r' || lines[i + 1] != '\n')
            lines[size++] = lines[i] == '\r' ? '\n' : lines[i];
    }
    lines.resize(size != 0 && lines[size - 1] == '\x1a' ? size - 1 : size); // DOS ends a text with Ctrl-Z.
    return lines;
}

constexpr std::string_view without_spaces(std::string_view words) {
    words.remove_prefix(local::min(words.find_first_not_of(" \t"), words.size()));
    return words.substr(0, words.find_last_not_of(" \t") + 1);
}

struct TextRow {
    Index line = 0;
    std::string_view source;
    /// Without their quotes and surrounding spaces. A quote within a cell stays doubled.
    std::vector<std::string_view> cells;
    /// Which cells have quotes that no delimiter in them calls for.
    std::vector<bool> quoted;
    /// The cells from `margin` up to `extent` include all that are not empty.
    std::size_t margin = 0;
    std::size_t extent = 0;
    bool is_comment = false;

    [[nodiscard]] bool is_blank() const { return extent == 0 && source.find('"') == std::string_view::npos; }
    [[nodiscard]] std::string_view cell(std::size_t column) const { return column < cells.size() ? cells[column] : ""; }

    /// Whether any cell, or any of the chosen ones, holds one of these kinds.
    [[nodiscard]] bool has(unsigned kinds, const std::vector<std::size_t>& chosen = {}) const {
        for (std::size_t i = 0; i < (chosen.empty() ? cells.size() : chosen.size()); ++i) {
            if ((kind_of(cell(chosen.empty() ? i : chosen[i])) & kinds) != 0)
                return true;
        }
        return false;
    }
};

/// A place in a text, which is cheap to copy. The delimiter ' ' stands for any run of spaces and tabs.
struct TextRows {
    std::string_view rest;
    char delimiter = ',';
    bool has_comments = true;
    Index line = 1;

    /// Fills `row` with the next row, unless the text has ended. A comment has cells too, since it may name columns.
    bool next(TextRow& row) {
        const std::string_view start = rest;
        row.line = line++;
        skip_blanks();
        row.is_comment =
            has_comments && rest.starts_with('#') && kind_of(rest.substr(0, cell_end(0))) != Holds::missing;
        if (row.is_comment)
            TextRows{take(rest.find('\n')).substr(1), delimiter}.split(row);
        else
            split(row);
        row.source = start.substr(0, start.size() - rest.size());
        take(1);
        return !start.empty();
    }

    /// The next rows that are neither blank nor comments. A few are enough if they are very long.
    [[nodiscard]] std::vector<TextRow> sample(std::size_t most = 1000) const {
        std::vector<TextRow> result;
        TextRows rows = *this;
        for (TextRow row; result.size() < most && rows.next(row);) {
            if (!row.is_comment && !row.is_blank())
                result.push_back(row);
            most = rest.size() - rows.rest.size() > 1U << 18U ? local::min<std::size_t>(most, 20) : most;
        }
        return result;
    }

    void skip_through(Index last) {
        for (; line <= last && !rest.empty(); ++line)
            take(local::min(rest.find('\n'), rest.size()) + 1);
    }

    void skip(const TextRow& row) { skip_through(row.line + std::ranges::count(row.source, '\n')); }

private:
    std::string_view take(std::size_t count) {
        const std::string_view taken = rest.substr(0, count);
        rest.remove_prefix(taken.size());
        return taken;
    }

    void skip_blanks() { take(rest.find_first_not_of(delimiter == '\t' ? " " : " \t")); }

    [[nodiscard]] std::size_t cell_end(std::size_t at) const {
        while (at < rest.size() && rest[at] != delimiter && rest[at] != '\n' && (rest[at] != '\t' || delimiter != ' '))
            ++at;
        return at;
    }

    void split(TextRow& row) {
        row.cells.clear();
        row.quoted.clear();
        row.margin = row.extent = 0;
        const auto at_end = [&] { return rest.empty() || rest[0] == '\n'; };
        for (skip_blanks(); delimiter != ' ' || !at_end(); take(1), skip_blanks()) {
            // Quotes count only around a whole cell, so that a stray one swallows no rows.
            std::size_t close = rest.starts_with('"') ? rest.find('"', 1) : rest.size();
            while (close < rest.size() && rest.substr(close).starts_with("\"\""))
                close = rest.find('"', close + 2);
            const bool is_quoted =
                close < rest.size() && without_spaces(rest.substr(close, cell_end(close) - close)) == "\"";
            const std::string_view cell = is_quoted ? take(cell_end(close)).substr(1, close - 1) : take(cell_end(0));
            line += is_quoted ? std::ranges::count(cell, '\n') : 0;
            row.quoted.push_back(is_quoted && cell.find(delimiter) == std::string_view::npos);
            row.extent = row.cells.emplace_back(without_spaces(cell)).empty() ? row.extent : row.cells.size();
            row.margin += row.extent == 0 ? 1 : 0;
            if (at_end())
                return;
        }
    }
};

/// The delimiter that cuts the most rows into numbers. A single column is taken to be delimited by commas.
inline char detect_delimiter(TextRows rows) {
    char result = ',';
    std::array<double, 3> best{};
    for (const char delimiter : text_delimiters) {
        rows.delimiter = delimiter;
        std::vector<TextRow> sample = rows.sample();
        const auto is_prose = [](const TextRow& row) {
            return std::ranges::none_of(row.source, is_digit) && !row.has(Holds::word);
        };
        if (!std::ranges::all_of(sample, is_prose))
            std::erase_if(sample, is_prose);
        // Titles may hold any punctuation, so the later half of the rows decide. The others only break a tie.
        const std::size_t half = sample.size() / 2;
        std::array<double, 3> score{};
        int cuts = 0;
        for (std::size_t i = 0; i < sample.size(); ++i) {
            // In "1 234" and "1,5 234,5", the space is a delimiter and does not group thousands.
            const auto has_space = [](std::string_view cell) { return cell.find(' ') < cell.size(); };
            const bool is_cut = sample[i].cells.size() > 1;
            const bool has_values = sample[i].has(Holds::value);
            const bool has_text = sample[i].has(Holds::text) ||
                                  ((delimiter == ',' || !is_cut) && std::ranges::any_of(sample[i].cells, has_space));
            score[0] += i >= half && has_values ? (has_text ? 1 : 2) : 0;
            score[1] += has_values && !has_text ? 1 : 0;
            cuts += i >= half && (has_values || (sample.size() == 1 && delimiter != ' ')) ? (is_cut ? 1 : -1) : 0;
        }
        score = {score[0] / local::max(1.0, static_cast<double>(sample.size() - half)), score[1], cuts > 0 ? 1.0 : 0.0};
        result = score <= best ? result : (cuts > 0 ? delimiter : ',');
        best = local::max(best, score);
    }
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail
