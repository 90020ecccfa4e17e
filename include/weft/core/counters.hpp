#pragma once

#include <atomic>
#include <cstdint>

namespace weft::detail {

/// The process-wide totals behind `weft::stats`.
struct Counters {
    std::atomic<std::int64_t> allocations{0};
    std::atomic<std::int64_t> bytes_allocated{0};
    std::atomic<std::int64_t> kernels_launched{0};
    std::atomic<std::int64_t> programs_built{0};
    std::atomic<std::int64_t> bytes_transferred{0};
};

[[gnu::visibility("default")]] inline constinit Counters counters;

} // namespace weft::detail
