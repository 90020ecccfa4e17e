#pragma once

// Finds the data in a text. A line that may be data is read or refused, and never passed over.

#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/io/text_rows.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

class TextTable {
public:
    TextTable(const File& file, const TextRows& top, const LoadTextOptions& options)
        : file_(&file), options_(&options), top_(top), start_(top), mark_(options.decimal) {
        for (const LoadTextOptions::Column& column : options.columns)
            columns_.push_back(column.is_named ? find_column(column.name) : static_cast<std::size_t>(column.index));
        const bool is_named = header_.line != 0;
        const std::vector<TextRow> head = top.sample();
        if (options.header_lines)
            start_.skip_through(options.skip_lines + *options.header_lines);
        else if (!head.empty())
            pass_headings(head);
        const std::vector<TextRow> rows = start_.sample(100);
        // Only an empty file, or the one whole line of a header, is a table without rows.
        if (rows.empty() && !top.rest.empty() && (header_.line == 0 || top.rest != text(header_.source, "\n")))
            file.fail("it has no row of numbers", head.size() < 2 && top.rest.find('#') < top.rest.size()
                                                      ? "; to read lines that start with #, set comments to false"
                                                      : "");
        first_ = rows.empty() ? header_ : rows[0];
        for (const TextRow& row : head) {
            if (options.header_lines && !is_named && row.line < first_.line && row.extent >= first_.extent &&
                row.cells.size() == first_.cells.size())
                header_ = row;
        }
        has_title_ = !head.empty() && head[0].line < (header_.line != 0 ? header_.line : first_.line);
        has_integers_ = std::ranges::any_of(rows, [](const TextRow& row) { return row.has(Holds::integer); });
        if (is_named && (header_.cells.size() < first_.extent || header_.extent > first_.cells.size()))
            refuse_width(header_, "; choose the columns by number");
        measure();
    }

    template <class T>
    Source read(std::optional<T> missing) const {
        const Source result = allocate<Cpu>("load_text", dtype_of<T>, {height_, std::ssize(columns_)});
        T* out = reinterpret_cast<T*>(result.host_address());
        for_each_row([&](const TextRow& row) {
            for (const std::size_t column : columns_) {
                std::optional<Numeral> number = numeral(row, column, mark_);
                const bool is_missing = !number && kind_of(row.cell(column)) == Holds::missing;
                const std::optional<T> value = number ? value_of<T>(std::move(*number)) : std::nullopt;
                if (!(is_missing ? missing : value))
                    refuse_cell(row, column, dtype_of<T>);
                *out++ = (is_missing ? missing : value).value_or(T());
            }
        });
        return result;
    }

private:
    /// The first row with the first name is the header, even if it has numbers or is a comment.
    std::size_t find_column(const std::string& name) {
        std::string cell;
        for (const char letter : name)
            cell.append(letter == '"' ? 2 : 1, letter);
        for (TextRow row; header_.cells.empty() && start_.next(row);)
            header_ = std::ranges::count(row.cells, cell) != 0 ? row : header_;
        const std::ptrdiff_t count = std::ranges::count(header_.cells, cell);
        if (count > 1)
            file_->fail("line ", header_.line, " has ", count, " columns named ", excerpt(name));
        if (count == 0)
            file_->fail(header_.line == 0 ? "no line has a" : text("line ", header_.line, " has no"),
                        " column named exactly ", excerpt(name),
                        is_utf8(top_.rest) ? ""
                                           : R"(; the file is not UTF-8, so set encoding, such as to "Windows-1252")");
        return static_cast<std::size_t>(std::ranges::find(header_.cells, cell) - header_.cells.begin());
    }

    /// The header is the first row of names that is as wide as the numbers. Rows of other widths above it are titles.
    void pass_headings(const std::vector<TextRow>& rows) {
        const auto is_numbers = [&](const TextRow& row) {
            return row.has(Holds::value, columns_) && !row.has(Holds::text, columns_);
        };
        const auto model = std::ranges::find_if(rows.begin(), rows.end() - 1, is_numbers);
        if (model->line < header_.line && !model->has(Holds::label))
            file_->fail("line ", model->line, " has numbers above the header", hint(header_.line - 1));
        const std::size_t width = model->cells.size();
        const std::size_t extent =
            local::min(width, std::ranges::max_element(model, rows.end(), {}, &TextRow::extent)->extent);
        const TextRow* wide = nullptr;
        bool in_data = false;
        for (const TextRow& row : std::span(rows.begin(), header_.line != 0 ? rows.begin() : model + 1)) {
            const bool is_wide = row.extent >= extent && row.extent <= width;
            const bool has_digits = row.has(Holds::number | Holds::figures);
            const bool is_logged = row.cell(row.margin) == row.cell(row.margin + 1) || is_status(row.cell(row.margin));
            if (is_wide && !has_digits && row.has(Holds::label, columns_) && (row.line == rows[0].line || !is_logged) &&
                (wide == nullptr || (!model->has(Holds::label) && is_title(*wide, row))))
                header_ = row;
            in_data = in_data || is_wide || has_digits || row.extent == 0;
            if (!in_data || header_.line == row.line)
                start_.skip(row);
            // Unquoted, "1,5,2,5" under "x,y" would pass for four numbers.
            if (!in_data && top_.delimiter == ',' && row.extent > 1 && row.cells.size() < extent && &row + 1 == &*model)
                file_->fail("line ", row.line, " names ", row.cells.size(), " columns, but line ", model->line, " has ",
                            extent, hint(row.line));
            wide = is_wide ? &row : wide;
        }
        const std::vector<TextRow> next = start_.sample(100);
        const auto is_unit = [](std::string_view cell) {
            return (cell.find_first_of("[(%\xb0") < 2 && !is_status(cell)) ||
                   is_one_of(cell.substr(0, cell.find('/')),
                             {"",   "-", "s",  "ms", "min", "h",  "m",   "mm",  "cm",  "km",  "g", "kg", "v",
                              "mv", "a", "ma", "w",  "hz",  "pa", "hpa", "kpa", "bar", "deg", "k", "c"});
        };
        if (header_.line == 0 && next.size() > 1 && has_numeric_names(next))
            start_.skip(header_ = next[0]);
        else if (header_.line != 0 && !next.empty() && next[0].has(Holds::label) && !next[0].has(Holds::figures) &&
                 std::ranges::all_of(next[0].cells, is_unit))
            start_.skip(next[0]);
    }

    /// Whether a cell, with or without brackets, reads like what a logger writes in place of a number.
    static bool is_status(std::string_view cell) {
        if (cell.size() > 2 && (cell[0] == '(' || cell[0] == '['))
            cell = cell.substr(1, cell.size() - 2);
        return is_one_of(cell, {"err", "error", "fail", "failed", "fault", "invalid", "n/a", "no data", "none", "null",
                                "off", "offline", "overflow", "overload", "timeout"});
    }

    /// Whether a row as wide as the numbers is a title above these `names`: set apart, like "Year,2024", or a phrase.
    static bool is_title(const TextRow& row, const TextRow& names) {
        // Below a name of several words, one in capitals such as "OVER" may be an instrument's reading.
        const bool is_in_capitals = std::ranges::all_of(names.cell(0), [](char c) { return c >= 'A' && c <= 'Z'; });
        const bool is_phrase = !is_in_capitals && row.cells.size() == 1 && row.source.find(' ') < row.source.size() &&
                               row.source.find_first_of("[(") > row.source.size();
        return kind_of(row.cell(row.margin)) == Holds::label &&
               (names.line > row.line + 1 || row.has(Holds::number | Holds::figures) || is_phrase);
    }

    /// A first row with numbers is a header if they are quoted or are years. Throws if it merely looks like one.
    [[nodiscard]] bool has_numeric_names(const std::vector<TextRow>& rows) const {
        const TextRow& first = rows[0];
        const auto below = [&](const auto& test) { return std::any_of(rows.begin() + 1, rows.end(), test); };
        std::vector<std::size_t> numeric;
        bool is_quoted = first.has(~Holds::missing) || (first.extent == 0 && !options_->missing);
        bool is_doubtful = false;
        for (std::size_t i = 0; i < first.cells.size(); ++i) {
            if (kind_of(first.cells[i]) == Holds::label) {
                is_doubtful = is_doubtful || rows[1].has(Holds::number | Holds::figures, {i});
            } else if (!first.cells[i].empty() || (first.extent == 0 && i > 0)) {
                numeric.push_back(i);
                is_quoted = is_quoted && first.quoted[i] &&
                            !below([&](const TextRow& row) { return i < row.cells.size() && row.quoted[i]; });
            }
        }
        int origin = -1;
        const std::string_view start = numeric.empty() ? "" : first.cells[numeric[0]];
        std::from_chars(start.data(), start.data() + start.size(), origin);
        const bool counts = (numeric.size() > 1 || first.margin + 1 == first.cells.size()) &&
                            std::ranges::all_of(numeric, [&, next = Index{origin}](std::size_t i) mutable {
                                return first.cells[i] == text(next++);
                            });
        const bool has_years = counts && numeric.size() > 1 && origin >= 1900 && origin <= 2100;
        const bool heads_fractions =
            counts && !below([&](const TextRow& row) { return row.has(Holds::integer, numeric); });
        if ((is_quoted && !numeric.empty()) || (has_years && heads_fractions))
            return true;
        // pandas numbers unnamed columns from 0, and leaves the corner above an index empty.
        if (!first.has(Holds::text, columns_) &&
            (is_doubtful || (has_years && first.has(Holds::label)) || (origin == 0 && heads_fractions) ||
             (first.margin == 1 && rows[1].has(Holds::integer | Holds::text | (counts ? Holds::fraction : 0), {0}))))
            file_->fail("line ", first.line, ": ", excerpt(first.source),
                        " may be a header or data; if it is data, set header_lines to ",
                        first.line - options_->skip_lines - 1, hint(first.line));
        return false;
    }

    template <class Visit>
    void for_each_row(const Visit& visit) const {
        TextRows rows = start_;
        TextRow row;
        for (Index count = 0; count < options_->max_rows.value_or(INT64_MAX) && rows.next(row);) {
            // "#12,3.5" may start with an order's number. Programs that delimit by spaces always mean a comment.
            if (row.is_comment && !options_->comments && rows.delimiter != ' ' &&
                row.cells.size() == first_.cells.size() && row.extent != 0 &&
                !without_spaces(row.source).starts_with("# ") &&
                (row.has(Holds::number) || row.line > first_.line || header_.line != 0))
                file_->fail("line ", row.line, ": ", excerpt(row.source),
                            " may be a comment or a row; set comments to true to leave it out, or false to read it");
            if (!row.is_comment && (!row.is_blank() || is_row_of_missing_values(row))) {
                visit(row);
                ++count;
            }
        }
    }

    /// pandas writes a row of NaN as bare delimiters, and so a spreadsheet writes its empty rows. Only a spreadsheet
    /// has titles, or integers in a column with gaps.
    [[nodiscard]] bool is_row_of_missing_values(const TextRow& blank) const {
        const bool is_delimited = blank.cells.size() > 1;
        if ((!is_delimited && first_.cells.size() > 1) || (has_title_ && header_.line == 0 && blank.line < first_.line))
            return false;
        if (options_->skip_blank_rows)
            return !*options_->skip_blank_rows;
        const bool is_inside = blank.source.data() < end_;
        const bool is_wanted = is_inside && options_->missing;
        if (is_delimited ? !is_wanted && !has_title_ && (is_inside || !has_integers_ || options_->missing) : is_wanted)
            file_->fail("line ", blank.line,
                        " may be spacing or missing values; set skip_blank_rows to true to leave it out, or to false "
                        "to give it the value of missing");
        return is_wanted;
    }

    /// Checks that the rows are equally wide, counts them and the columns, and settles the decimal mark.
    void measure() {
        const std::size_t width = first_.cells.size();
        // Spreadsheets pad a table to its widest title, and from the sheet's first column.
        std::size_t left = header_.extent != 0 ? header_.margin : width;
        std::size_t right = local::min(header_.extent, width);
        TextRow shortest = first_;
        for_each_row([&](const TextRow& row) {
            if (row.extent > width)
                refuse_width(row);
            if (row.cells.size() < shortest.cells.size() && !row.is_blank())
                shortest = row;
            // Where only the columns of numbers are read, a total would pass for one more row.
            const std::string_view label =
                without_spaces(row.cell(row.margin).substr(0, row.cell(row.margin).find(':')));
            if (!options_->max_rows && height_ > 1 &&
                is_one_of(label,
                          {"total", "totals", "grand total", "sum", "average", "summe", "gesamt", "totale", "totaal"}))
                file_->fail("line ", row.line, " seems to be a total; set max_rows to ", height_,
                            " to leave it out, or higher to read it");
            left = local::min(left, row.margin);
            right = local::max(right, row.extent);
            for (std::size_t i = 0; mark_ == 0 && i < (columns_.empty() ? row.extent : columns_.size()); ++i)
                weigh_mark(row.cell(columns_.empty() ? i : columns_[i]), row.line);
            ++height_;
        });
        for (std::size_t i = right == 0 ? 0 : left; options_->columns.empty() && i < (right == 0 ? width : right); ++i)
            columns_.push_back(i);
        if (!columns_.empty() && std::ranges::max(columns_) >= width)
            file_->fail("line ", first_.line, " has no column ", std::ranges::max(columns_), ", counted from 0");
        // A cell that is left out would shift the others, even if it is not asked for.
        if (height_ != 0 && shortest.cells.size() < local::max(right, std::ranges::max(columns_) + 1))
            refuse_width(shortest);
        if (mark_ == 0 && mark_line_ != 0)
            file_->fail("line ", mark_line_, ": ", excerpt(mark_cell_),
                        " may have a decimal mark or a thousands separator, and no other number tells which; set "
                        "decimal to '.' or ','");
        mark_ = mark_ != 0 ? mark_ : '.';
    }

    /// The first number that can have only one decimal mark settles it. "1,234" does not: it may be a thousand.
    void weigh_mark(std::string_view cell, Index line) {
        if (cell.find_first_of(".,") == std::string_view::npos)
            return;
        const bool point = read_numeral(cell, '.').has_value();
        const bool comma = read_numeral(cell, ',').has_value();
        // Semicolons come from countries that write decimal commas. Elsewhere "1.234" is what it seems.
        if (point != comma || (point && mark_line_ == 0 && (top_.delimiter == ';' || cell.find(',') < cell.size()))) {
            mark_ = point == comma ? '\0' : (point ? '.' : ',');
            mark_cell_ = cell;
            mark_line_ = line;
        }
    }

    /// Alone on its line, "100 200" is more likely a row with too many cells than a hundred thousand.
    static std::optional<Numeral> numeral(const TextRow& row, std::size_t column, char mark) {
        const std::string_view cell = row.cell(column);
        return row.cells.size() > 1 || cell.find(' ') > cell.size() ? read_numeral(cell, mark) : std::nullopt;
    }

    [[nodiscard]] std::string hint(Index line) const {
        return text("; if the line is a title or a header, set skip_lines to ", line, ", or header_lines to ",
                    line - options_->skip_lines, " to keep the names");
    }

    [[noreturn]] void
    refuse_width(const TextRow& row,
                 const char* remedy = "; to leave out lines above or below a table, set skip_lines or max_rows") const {
        file_->fail("line ", row.line, " has ", row.cells.size(), row.cells.size() == 1 ? " cell" : " cells",
                    ", but the table that starts on line ", first_.line, " has ", first_.cells.size(), remedy);
    }

    [[noreturn]] void refuse_cell(const TextRow& row, std::size_t column, DType type) const {
        const std::string_view cell = row.cell(column);
        const std::string name = header_.cell(column).empty() ? "" : text(" (", excerpt(header_.cell(column)), ")");
        const std::string place =
            text("line ", row.line, ", column ", column, name, ": ", cell.empty() ? "an empty cell" : excerpt(cell));
        const std::string if_first = row.line == first_.line ? hint(row.line) : "";
        if (numeral(row, column, mark_))
            file_->fail(place, " does not fit ", name_of(type));
        if (kind_of(cell) == Holds::missing)
            file_->fail(place, " is a missing value; set missing to the number that stands for one", if_first);
        if (numeral(row, column, mark_ == '.' ? ',' : '.'))
            file_->fail(place, " does not have the decimal ", mark_ == '.' ? "point" : "comma", " that ",
                        options_->decimal != 0 ? "is asked for" : text("line ", mark_line_, " has"));
        file_->fail(place, " is not a number; to leave out ",
                    if_first.empty() ? "the lines below a table, set max_rows" : "a column, set columns", if_first);
    }

    const File* file_;
    const LoadTextOptions* options_;
    TextRows top_;
    TextRows start_;
    /// Only blank rows follow this.
    const char* end_ = top_.rest.data() + (top_.rest.find_last_not_of(" \t\n,;|") + 1);
    TextRow header_;
    TextRow first_;
    std::vector<std::size_t> columns_;
    Index height_ = 0;
    bool has_title_ = false;
    bool has_integers_ = false;
    char mark_;
    std::string_view mark_cell_;
    Index mark_line_ = 0;
};

} // namespace WEFT_ABI
} // namespace weft::detail
