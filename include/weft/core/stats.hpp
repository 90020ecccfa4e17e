#pragma once

#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>

#include <cstdint>

namespace weft {
inline namespace WEFT_ISA {

/// Running totals since the process started, over all threads and backends.
struct Stats {
    std::int64_t allocations = 0;       ///< element buffers and scratch taken from the system, not reused from a pool
    std::int64_t bytes_allocated = 0;   ///< their total size
    std::int64_t kernels_launched = 0;  ///< on OpenCL devices
    std::int64_t programs_built = 0;    ///< OpenCL programs compiled from source, not loaded from the disk cache
    std::int64_t bytes_transferred = 0; ///< copied between the host and OpenCL devices
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The totals so far. Subtract two readings to count the work between them.
[[nodiscard]] inline Stats stats() {
    return {detail::counters.allocations.load(), detail::counters.bytes_allocated.load(),
            detail::counters.kernels_launched.load(), detail::counters.programs_built.load(),
            detail::counters.bytes_transferred.load()};
}

} // namespace WEFT_ABI
} // namespace weft
