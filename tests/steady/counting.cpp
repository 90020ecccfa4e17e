#include "steady/counting.hpp"

#include <atomic>
#include <cstddef>

#include <dlfcn.h>
#include <pthread.h>

namespace {

std::atomic<std::int64_t> allocations = 0;
// Workers of an earlier test lock a mutex as they go to sleep, however late that is.
thread_local std::int64_t locks = 0;

} // namespace

steady::Calls steady::calls_of(const std::function<void()>& action) {
    const Calls before{allocations, locks};
    action();
    return {allocations - before.allocations, locks - before.locks};
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

void* __libc_malloc(std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
    ++allocations;
    return __libc_malloc(bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
    ++allocations;
    return __libc_memalign(alignment, bytes);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
    static auto* const real = reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
    ++locks;
    return real(mutex);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier,
// readability-inconsistent-declaration-parameter-name)
