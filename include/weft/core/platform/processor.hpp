#pragma once

// Which of the instruction sets that cmake/weftDispatch.cmake builds this processor should run.

#include <weft/core/config.hpp>

#include <array>
#include <cstdlib>
#include <cstring>

#if defined(__aarch64__) && __has_include(<sys/auxv.h>)
#include <sys/auxv.h>
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

/// The levels in rising order, as WEFT_CPU_ISA names them.
#if defined(__x86_64__)
inline constexpr std::array<const char*, 4> level_names{"sse2", "avx2", "avx512", "avx512"};
inline constexpr const char* level_choices = "sse2, avx2 or avx512";
#else
inline constexpr std::array<const char*, 3> level_names{"neon", "dotprod", "i8mm"};
inline constexpr const char* level_choices = "neon, dotprod or i8mm";
#endif

/// The highest level that the processor and the operating system support.
inline int supported_level() {
#if defined(__x86_64__) && defined(__ELF__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("x86-64-v4"))
        return __builtin_cpu_supports("x86-64-v3") ? 1 : 0;
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                   __builtin_cpu_supports("avx512vnni")
               ? 3
               : 2;
#elif defined(__aarch64__) && defined(HWCAP_ASIMDDP)
    constexpr unsigned long needed =
        HWCAP_ASIMDDP | HWCAP_ATOMICS | HWCAP_ASIMDRDM | HWCAP_CRC32 | HWCAP_FPHP | HWCAP_ASIMDHP;
    constexpr unsigned long i8mm = 1UL << 13U; // HWCAP2_I8MM, which older headers lack
    if ((getauxval(AT_HWCAP) & needed) != needed)
        return 0;
    return (getauxval(AT_HWCAP2) & i8mm) != 0 ? 2 : 1;
#else
    return 0;
#endif
}

/// The highest level that WEFT_CPU_ISA allows, or -1 if it names none.
inline int allowed_level() {
    const char* const setting = std::getenv("WEFT_CPU_ISA");
    int level = static_cast<int>(level_names.size()) - 1;
    while (setting != nullptr && *setting != '\0' && level >= 0 &&
           std::strcmp(setting, level_names[static_cast<std::size_t>(level)]) != 0)
        --level;
    return level;
}

inline int chosen_level() {
    const int allowed = allowed_level();
    const int supported = supported_level();
    return allowed < 0 ? 0 : allowed < supported ? allowed : supported;
}

} // namespace WEFT_ABI
} // namespace weft::detail
