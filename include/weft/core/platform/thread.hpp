#pragma once

// What a pool of workers needs from POSIX threads.

#include <weft/core/platform/cores.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/platform/signals.hpp>

#include <pthread.h>
#include <sched.h>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Starts a detached thread that takes no signals and may run on any of the process's cores. False if it cannot.
[[gnu::cold]] inline bool start_background_thread(void* (*entry)(void*), void* argument) {
    const BlockedSignals blocked;
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, entry, argument) != 0)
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

} // namespace WEFT_ABI

struct OnceFlag {
    pthread_once_t handle = PTHREAD_ONCE_INIT;
};

inline namespace WEFT_ABI {

/// Unlike the guard of a static variable, this does not hang a child that was forked during the call.
inline void call_once(OnceFlag& flag, void (*function)()) {
    pthread_once(&flag.handle, function);
}

} // namespace WEFT_ABI
} // namespace weft::detail
