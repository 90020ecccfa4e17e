#pragma once

// What a pool of workers needs from the system.

#include <weft/core/platform/cores.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/platform/signals.hpp>
#include <weft/core/platform/windows.hpp>

#if defined(WEFT_POSIX)
#include <pthread.h>
#include <sched.h>
#endif

namespace weft::detail {

struct OnceFlag {
#if defined(WEFT_WINDOWS)
    void* handle = nullptr;
#else
    pthread_once_t handle = PTHREAD_ONCE_INIT;
#endif
};

inline namespace WEFT_ABI {

#if defined(WEFT_WINDOWS)

template <void (*Entry)(void*)>
[[gnu::cold]] bool start_background_thread(void* argument) {
    const auto start = [](void* own) -> windows::Word { return Entry(own), 0; };
    const windows::Handle thread = windows::create_thread(nullptr, 0, start, argument, 0, nullptr);
    return thread != nullptr && (windows::close_handle(thread), true);
}

inline void yield_core() {
    windows::switch_to_thread();
}

struct ConditionVariable {
    void* handle = nullptr;

    void wait(Mutex& held) { windows::sleep_on(&handle, &held.handle, ~windows::Word{0}, 0); }
    void notify_one() { windows::wake_one(&handle); }
    void notify_all() { windows::wake_all(&handle); }
};

inline void call_once(OnceFlag& flag, void (*function)()) {
    const auto call = [](void** /*flag*/, void* own, void** /*result*/) {
        return (*static_cast<void (**)()>(own))(), 1;
    };
    windows::execute_once(&flag.handle, call, &function, nullptr);
}

#else

/// Starts a detached thread that takes no signals and may run on any of the process's cores. False if it cannot.
template <void (*Entry)(void*)>
[[gnu::cold]] bool start_background_thread(void* argument) {
    const BlockedSignals blocked;
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, [](void* own) -> void* { return Entry(own), nullptr; }, argument) != 0)
        return false;
    unpin(thread);
    pthread_detach(thread);
    return true;
}

inline void yield_core() {
    sched_yield();
}

struct ConditionVariable {
    pthread_cond_t handle = PTHREAD_COND_INITIALIZER;

    void wait(Mutex& held) { pthread_cond_wait(&handle, &held.handle); }
    void notify_one() { pthread_cond_signal(&handle); }
    void notify_all() { pthread_cond_broadcast(&handle); }
};

/// Unlike the guard of a static variable, this does not hang a child that was forked during the call.
inline void call_once(OnceFlag& flag, void (*function)()) {
    pthread_once(&flag.handle, function);
}

#endif

} // namespace WEFT_ABI
} // namespace weft::detail
