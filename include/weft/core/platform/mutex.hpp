#pragma once

// Locks, directly on the system's threads. weft needs those anyway to survive a fork, and the standard headers for
// threads would add a tenth to the time that every file takes to compile.

#include <weft/core/config.hpp>
#include <weft/core/platform/windows.hpp>

#if defined(WEFT_POSIX) && !defined(WEFT_NO_THREADS)
#include <pthread.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

#if defined(WEFT_NO_THREADS)

struct Mutex {
    void lock() {}
    void unlock() {}
};

#elif defined(WEFT_WINDOWS)

struct Mutex {
    void* handle = nullptr;

    void lock() { windows::acquire_lock(&handle); }
    bool try_lock() { return windows::try_acquire_lock(&handle) != 0; }
    void unlock() { windows::release_lock(&handle); }
};

#else

struct Mutex {
    pthread_mutex_t handle = PTHREAD_MUTEX_INITIALIZER;

    void lock() { pthread_mutex_lock(&handle); }
    bool try_lock() { return pthread_mutex_trylock(&handle) == 0; }
    void unlock() { pthread_mutex_unlock(&handle); }
};

#endif

/// Registers functions for every later `fork`. Any may be null.
inline void on_fork([[maybe_unused]] void (*before)(), [[maybe_unused]] void (*in_parent)(),
                    [[maybe_unused]] void (*in_child)()) {
#if defined(WEFT_POSIX) && !defined(WEFT_NO_THREADS)
    pthread_atfork(before, in_parent, in_child);
#endif
}

class Lock {
public:
    explicit Lock(Mutex& mutex) : mutex_(&mutex) { mutex_->lock(); }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { mutex_->unlock(); }

private:
    Mutex* mutex_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
