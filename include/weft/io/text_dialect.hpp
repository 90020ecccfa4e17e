#pragma once

// Tells how a table is written: its delimiter, and its decimal mark.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/io/file.hpp>
#include <weft/io/text_number.hpp>
#include <weft/io/text_options.hpp>
#include <weft/io/text_rows.hpp>
#include <weft/io/unicode.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

using DelimiterScore = std::pair<double, std::ptrdiff_t>;

/// Each of the first rows that hold a digit scores 2 if the delimiter cuts it into numbers, and 1 if into some. Titles
/// may hold any punctuation, so the mean of the later half decides, and all the rows of 2 only break a tie.
inline DelimiterScore score_delimiter(TextRows rows) {
    constexpr std::size_t most_rows = 1000;
    std::vector<int> scores;
    std::size_t last_cut = 0;
    NumberReader reader;
    for (TextRow row; scores.size() < most_rows && rows.next_filled(row);) {
        bool numbers = false;
        bool others = false;
        for (const std::string_view cell : row.cells) {
            const CellKind kind = kind_of_cell(cell, reader);
            numbers = numbers || kind == CellKind::number || kind == CellKind::word;
            others = others || kind == CellKind::figures || kind == CellKind::label;
        }
        if (numbers || std::ranges::any_of(row.source, is_digit))
            scores.push_back(numbers ? 2 - static_cast<int>(others) : 0);
        if (numbers && row.cells.size() > 1)
            last_cut = scores.size();
    }
    const std::size_t half = scores.size() / 2;
    if (last_cut <= half)
        return {};
    double sum = 0;
    for (std::size_t i = half; i < scores.size(); ++i)
        sum += scores[i];
    return {sum / static_cast<double>(scores.size() - half), std::ranges::count(scores, 2)};
}

/// A single column is taken to be delimited by commas.
inline char detect_delimiter(std::string_view lines, bool has_comments) {
    char best = ',';
    DelimiterScore best_score;
    for (const char delimiter : text_delimiters) {
        if (const DelimiterScore score = score_delimiter({lines, delimiter, 0, has_comments}); score > best_score) {
            best = delimiter;
            best_score = score;
        }
    }
    return best;
}

/// Gathers what the cells of a table say about its decimal mark. "1,234" alone says nothing: it may be a thousand.
class DecimalEvidence {
public:
    explicit DecimalEvidence(char delimiter) : delimiter_(delimiter) {}

    void add(std::string_view cell, Index line) {
        if (mark_ != 0 || cell.find_first_of(".,") == std::string_view::npos)
            return;
        const bool point = reader_.read(cell, '.');
        const bool comma = reader_.read(cell, ',');
        // Semicolons come from countries that write decimal commas. Elsewhere "1.234" is what it seems.
        const bool doubtful = point && comma && (delimiter_ == ';' || cell.find(',') != std::string_view::npos);
        if (point != comma || (doubtful && line_ == 0)) {
            mark_ = point == comma ? '\0' : (point ? '.' : ',');
            cell_ = cell;
            line_ = line;
        }
    }

    [[nodiscard]] char mark(const File& file) const {
        if (mark_ == 0 && line_ != 0)
            file.fail("line ", line_, ": ", excerpt(cell_),
                      " may have a decimal mark or a thousands separator, and no other number tells which; set decimal "
                      "to '.' or ','");
        return mark_ != 0 ? mark_ : '.';
    }

    /// The line that settled the mark, or 0.
    [[nodiscard]] Index line() const { return line_; }

private:
    char delimiter_;
    char mark_ = 0;
    std::string_view cell_;
    Index line_ = 0;
    NumberReader reader_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
