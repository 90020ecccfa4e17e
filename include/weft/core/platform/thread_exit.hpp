#pragma once

// Cleans up after a thread. A `thread_local` object with a destructor would be checked for construction at every use,
// and some systems free its memory before they call the destructor.

#include <weft/core/config.hpp>

#if defined(WEFT_NO_THREADS)
#define WEFT_THREAD_LOCAL
#else
#include <pthread.h>
#define WEFT_THREAD_LOCAL thread_local
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// Has `CleanUp(data)` called when this thread ends, unless the process ends with it. False if that cannot be arranged.
template <void (*CleanUp)(void*)>
bool at_thread_exit([[maybe_unused]] void* data) {
#if defined(WEFT_NO_THREADS)
    return true;
#else
    static pthread_key_t key;
    static const bool has_key = pthread_key_create(&key, CleanUp) == 0;
    return has_key && pthread_setspecific(key, data) == 0;
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail
