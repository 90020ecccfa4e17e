#pragma once

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/expr/observe/profile.hpp>
#include <weft/io/output_file.hpp>

#include <filesystem>
#include <string>

namespace weft {
inline namespace WEFT_ABI {

/// Writes a profile in the Trace Event format, which Perfetto and Chrome's about:tracing show on a time line.
/// Characters of a description beyond printable ASCII become `?`. Throws IoError on failure, and then leaves any
/// earlier file as it was.
inline void save_trace(const std::filesystem::path& path, const Profile& profile) {
    std::string events;
    for (const Profile::Pass& pass : profile.passes) {
        std::string name;
        for (const char letter : pass.description)
            name.append(letter == '"' || letter == '\\' ? "\\" : "")
                .push_back(letter >= ' ' && letter <= '~' ? letter : '?');
        events +=
            detail::text(events.empty() ? "\n" : ",\n", R"({"name": ")", name, R"(", "ph": "X", "pid": 0, "tid": )",
                         pass.is_on_device ? 1 : 0, R"(, "ts": )", detail::decimal_text(1e6 * pass.start, 3),
                         R"(, "dur": )", detail::decimal_text(1e6 * pass.seconds, 3), "}");
    }
    detail::OutputFile file("save_trace", path);
    file.write(detail::text(R"({"traceEvents": [)", events, "\n]}\n"));
    file.commit();
}

} // namespace WEFT_ABI
} // namespace weft
