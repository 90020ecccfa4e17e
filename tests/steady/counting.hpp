#pragma once

// This program defines the C library's allocators and `pthread_mutex_lock` itself, and counts their calls.

#include <cstdint>
#include <functional>

namespace steady {

struct Calls {
    std::int64_t allocations = 0; ///< which include those of `operator new`
    std::int64_t locks = 0;
};

/// The allocations of all threads, and the locks of this one, while an action runs.
Calls calls_of(const std::function<void()>& action);

} // namespace steady
