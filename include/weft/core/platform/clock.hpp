#pragma once

// Time for profiles. Elsewhere than on Windows it does without <chrono>, which would add a tenth to the time that every
// file takes to compile.

#include <weft/core/config.hpp>

#if defined(WEFT_WINDOWS)
#include <chrono>
#endif
#include <ctime>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Seconds since some fixed moment.
inline double clock_seconds() {
#if defined(WEFT_POSIX)
    std::timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
#elif defined(WEFT_WINDOWS)
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
#else
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail
