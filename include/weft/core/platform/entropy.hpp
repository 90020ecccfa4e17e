#pragma once

#include <weft/core/config.hpp>
#include <weft/core/platform/windows.hpp>

#include <cstdint>
#include <cstdlib>

#if defined(WEFT_POSIX) && !defined(__ANDROID__) && !defined(__APPLE__)
#include <unistd.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// Fills `bits` from the system's source of randomness. False if there is none.
inline bool draw_entropy([[maybe_unused]] std::uint64_t& bits) {
#if defined(WEFT_WINDOWS)
    unsigned low = 0;
    unsigned high = 0;
    const bool is_drawn = windows::random_word(&low) == 0 && windows::random_word(&high) == 0;
    bits = std::uint64_t{high} << 32U | low;
    return is_drawn;
#elif defined(__ANDROID__) || defined(__APPLE__)
    // Android has `getentropy` only from API level 28, and iOS does not declare it.
    arc4random_buf(&bits, sizeof(bits));
    return true;
#elif defined(WEFT_POSIX)
    return ::getentropy(&bits, sizeof(bits)) == 0;
#else
    return false;
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail
