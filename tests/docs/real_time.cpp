#include "docs/manual.hpp"

TEST_CASE("Steady loops: the recording follows the frame, and the profile has its two passes") {
    const test::InScratchFolder folder;
    test::Printed printed;
    // clang-format off
#include "real_time/recording.inc"
#include "real_time/profiling.inc"
    // clang-format on
    CHECK(test::contains(printed.text(), "bytes\n307200\n"));
    CHECK(profile.passes.size() == 2);
    CHECK(std::filesystem::exists("trace.json"));
}
