#include <model/selection.hpp>

#include <weft/core/error.hpp>
#include <weft/core/message.hpp>

#include <string>
#include <utility>

namespace weft::detail::model {
namespace {

constinit WEFT_THREAD_LOCAL PartLog* current_log = nullptr;

std::string line_of(Part part) {
    std::string line;
    for (const std::string_view word : part)
        line.append(line.empty() ? "" : " ").append(word);
    return line;
}

} // namespace

PartLog::PartLog() : outer_(std::exchange(current_log, this)) {}

PartLog::~PartLog() {
    current_log = outer_;
}

std::string PartLog::text() const {
    std::string all;
    for (const std::string& line : lines)
        all.append(line).append("\n");
    return all;
}

void note_use(Part part) {
    if (!has_every_part || current_log == nullptr)
        return;
    std::vector<std::string>& lines = current_log->lines;
    const std::string line = line_of(part);
    if (const auto place = std::lower_bound(lines.begin(), lines.end(), line); place == lines.end() || *place != line)
        lines.insert(place, line);
}

void refuse_unselected(Part part) {
    fail<ValueError>("the model needs \"", line_of(part), "\", which is not in this library's selection");
}

} // namespace weft::detail::model
