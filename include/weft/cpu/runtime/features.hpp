#pragma once

#include <weft/core/config.hpp>
#if defined(WEFT_COMPILED)
#include <weft/cpu/compiled/entries.hpp>
#endif

#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

#if defined(WEFT_SIMD_NEON) && defined(WEFT_SIMD_BYTE_DOT) && defined(__ARM_FEATURE_MATMUL_INT8)
inline constexpr const char* features = "i8mm";
#elif defined(WEFT_SIMD_NEON) && defined(WEFT_SIMD_BYTE_DOT)
inline constexpr const char* features = "dotprod";
#elif defined(WEFT_SIMD_NEON) || defined(WEFT_SIMD_NEON32)
inline constexpr const char* features = "neon";
#elif defined(WEFT_SIMD_X86)
inline constexpr const char* features = WEFT_SIMD_BYTES == 64 ? "avx512" : WEFT_SIMD_BYTES == 32 ? "avx2" : "sse2";
#else
inline constexpr const char* features = "portable";
#endif

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The instruction set that products, sorts and planners run on: "sse2", "avx2", "avx512", "neon", "dotprod",
/// "i8mm" or "portable". The compiled core chooses it for the processor; otherwise it is the one that this file is
/// compiled for.
[[nodiscard]] inline std::string cpu_features() {
#if defined(WEFT_COMPILED)
    return detail::cpu::core::features();
#else
    return detail::cpu::features;
#endif
}

} // namespace WEFT_ABI
} // namespace weft
