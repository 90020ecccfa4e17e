// Memory stays flat over many frames of changing sizes. WEFT_TEST_LONG=1 gives a device as many as the CPU gets.

#include "faults/attempt.hpp"
#include "support/workload.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <random>
#include <vector>

#include <unistd.h>

namespace {

std::int64_t resident_bytes() {
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE);
}

} // namespace

BACKEND_TEST_CASE("memory stays flat over frames of changing sizes") {
    constexpr std::int64_t mebibyte = 1 << 20;
    constexpr std::int64_t most_in_use = 2 * mebibyte; // the frames, a picture and scratch
    const int count = test::on_cpu<B> || test::is_set("WEFT_TEST_LONG") ? 100'000 : 5'000;
    const auto statements = test::workload<B>();
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same frames in every run
    const auto between = [&](std::int64_t low, std::int64_t high) {
        return low + static_cast<std::int64_t>(random() % static_cast<std::uint32_t>(high - low + 1));
    };
    std::vector<test::Frame<B>> frames;
    frames.reserve(32);
    wf::Tensor<float, B> y;
    for (int height = 16; height < 32; ++height) {
        for (const int width : {24, 32})
            frames.emplace_back(height, width);
    }
    // Kernels are built, and layers packed, once.
    for (const auto& frame : frames) {
        for (const auto& statement : statements)
            statement.run(frame, y);
    }
    const auto run = [&](int number) {
        const faults::Watch watch;
        for (int frame = 0; frame < number; ++frame) {
            auto picture = wf::empty<std::uint8_t, B>({between(1, 480), between(1, 640)});
            if constexpr (test::on_cpu<B>)
                std::memset(picture.data(), 1, static_cast<std::size_t>(picture.size()));
            statements[random() % statements.size()].run(frames[random() % frames.size()], y);
        }
        y = wf::Tensor<float, B>();
    };

    run(2500); // after which a queue has its one event
    const faults::Holdings before = faults::settled<B>();
    const std::int64_t built = wf::stats().programs_built;
    std::vector<std::int64_t> resident;
    for (int part = 0; part < 10; ++part) {
        run(count / 10);
        faults::Holdings held = faults::holdings();
        CHECK(held["bytes"] - before.at("bytes") < 64 * mebibyte + 2 * most_in_use);
        resident.push_back(resident_bytes());
    }
    CAPTURE(resident);
    CHECK(*std::max_element(resident.begin() + 5, resident.end()) <
          *std::max_element(resident.begin(), resident.begin() + 5) + 8 * mebibyte);
    CHECK(wf::stats().programs_built == built);
    CHECK(faults::leaks_since<B>(before) == test::no_difference);
}
