#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/io.hpp>

#include <nlohmann/json.hpp>

TEST_CASE("a profile is saved as trace events, in microseconds") {
    const test::Folder folder;
    wf::save_trace(folder / "trace.json", {{{"a \"name\"\\\n\xff", 0.5, 0.0000125, true}}, 1});
    const nlohmann::json events = nlohmann::json::parse(test::bytes_of(folder / "trace.json"))["traceEvents"];
    CHECK(events == nlohmann::json::parse(
                        R"([{"name": "a \"name\"\\??", "ph": "X", "pid": 0, "tid": 1, "ts": 500000, "dur": 12.5}])"));
}
