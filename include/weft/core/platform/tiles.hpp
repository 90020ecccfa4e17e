#pragma once

// Whether this process may use Intel's AMX, whose registers Linux saves only for a process that has asked.

#include <weft/core/config.hpp>

#include <cstdlib>

#if defined(__x86_64__) && defined(__linux__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// The first call asks for the permission. Any setting of WEFT_CPU_ISA is a cap below AMX.
inline bool may_use_tiles() {
#if defined(__x86_64__) && defined(__linux__)
    static const bool is_allowed = [] {
        constexpr unsigned tiles_and_bytes = 3U << 24U;
        constexpr long request_permission = 0x1023;
        constexpr long tile_data = 18;
        const char* const cap = std::getenv("WEFT_CPU_ISA");
        unsigned unused = 0;
        unsigned features = 0;
        return (cap == nullptr || *cap == '\0') && __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) != 0 &&
               (features & tiles_and_bytes) == tiles_and_bytes &&
               syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
    }();
    return is_allowed;
#else
    return false;
#endif
}

} // namespace WEFT_ABI
} // namespace weft::detail
