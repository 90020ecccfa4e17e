#pragma once

// Cleans up after a thread. A `thread_local` object with a destructor would be checked for construction at every use,
// and some systems free its memory before they call the destructor.

#include <weft/core/config.hpp>
#include <weft/core/platform/windows.hpp>

#if defined(WEFT_POSIX) && !defined(WEFT_NO_THREADS)
#include <pthread.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// Has `CleanUp(data)` called when this thread ends, unless the process ends with it. False if that cannot be arranged.
template <void (*CleanUp)(void*)>
bool at_thread_exit([[maybe_unused]] void* data) {
#if defined(WEFT_NO_THREADS)
    return true;
#elif defined(WEFT_WINDOWS)
    // The slot belongs to a fiber, if there is one, and a fiber may end before its thread.
    static const windows::Word slot = windows::allocate_thread_slot(CleanUp);
    return slot != ~windows::Word{0} && windows::is_fiber() == 0 && windows::set_thread_slot(slot, data) != 0;
#else
    static pthread_key_t key;
    static const bool has_key = pthread_key_create(&key, CleanUp) == 0;
    return has_key && pthread_setspecific(key, data) == 0;
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail
