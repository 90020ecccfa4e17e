#pragma once

// What all files of a program share, whatever their flags. It is data only: each file runs its own copy of the code.

#include <atomic>
#include <mutex>

namespace weft::detail::driver {

/// Set in a forked child, where a driver's threads are gone and any call may hang.
[[gnu::visibility("default")]] inline constinit std::atomic<bool> is_forked{false};

/// A driver also calls back about the errors that its functions return, which their callers deal with. So a thread of
/// the program is heard only while it queues work or waits. The driver's own threads always are.
[[gnu::visibility("default")]] inline constinit thread_local bool ignores_callbacks = false;

/// The list that `all_devices` has found, and the lock on looking for it.
[[gnu::visibility("default")]] inline constinit std::atomic<const void*> known_devices{nullptr};
[[gnu::visibility("default")]] inline std::mutex device_search;

/// The registry of contexts, which the first file to need it makes.
[[gnu::always_inline, gnu::visibility("default")]] inline void* shared_registry(void* (*make)()) {
    static void* const registry = make();
    return registry;
}

} // namespace weft::detail::driver
