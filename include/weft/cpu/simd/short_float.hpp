#pragma once

// Registers of `half` and `bfloat16` bits: their conversions to and from float, and what Arm computes without those.

#include <weft/core/config.hpp>
#include <weft/core/half.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/kernel/value.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

template <ShortFloat T, std::size_t Half>
WEFT_INLINE Vector<float> widen_short_float(Vector<std::uint16_t> bits) {
    if constexpr (std::same_as<T, bfloat16>) {
        return bfloat16_to_float<Vector<float>>(widen<std::uint32_t, Half>(bits));
    } else {
        [[maybe_unused]] const auto part = half_of<Half>(bits, lane_indices<Vector<float>>());
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
        return _mm512_maskz_cvtph_ps(0xffff, reinterpret_cast<__m256i>(part));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32 && defined(__F16C__)
        return _mm256_cvtph_ps(reinterpret_cast<__m128i>(part));
#elif defined(WEFT_SIMD_NEON)
        return vcvt_f32_f16(vreinterpret_f16_u16(part));
#else
        return half_to_float<Vector<float>>(widen<std::uint32_t, Half>(bits));
#endif
    }
}

/// A register of floats, from as many in memory.
template <ShortFloat T>
WEFT_INLINE Vector<float> load_short_floats(const std::byte* from) {
    using Part = Vector<std::uint16_t, register_bytes / 2>;
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (std::same_as<T, half>)
        return _mm512_maskz_cvtph_ps(0xffff, load<__m256i>(from));
    else
        return bfloat16_to_float<Vector<float>>(
            bits_as<std::uint32_t>(_mm512_maskz_cvtepu16_epi32(0xffff, load<__m256i>(from))));
#endif
    return widen_short_float<T, 0>(concatenate(load<Part>(from), Part{}, lane_indices<Vector<std::uint16_t>>()));
}

template <ShortFloat T>
WEFT_INLINE Vector<std::uint16_t> narrow_short_float(Vector<float> low, Vector<float> high) {
    using Bits = Vector<std::uint32_t>;
    if constexpr (std::same_as<T, bfloat16>) {
        return narrow<std::uint16_t>(float_to_bfloat16<Bits>(low), float_to_bfloat16<Bits>(high));
    } else {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
        return concatenate(bits_as<std::uint16_t>(_mm512_maskz_cvtps_ph(0xffff, low, _MM_FROUND_TO_NEAREST_INT)),
                           bits_as<std::uint16_t>(_mm512_maskz_cvtps_ph(0xffff, high, _MM_FROUND_TO_NEAREST_INT)),
                           lane_indices<Vector<std::uint16_t>>());
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32 && defined(__F16C__)
        return concatenate(bits_as<std::uint16_t>(_mm256_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT)),
                           bits_as<std::uint16_t>(_mm256_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT)),
                           lane_indices<Vector<std::uint16_t>>());
#elif defined(WEFT_SIMD_NEON)
        return vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(low), high));
#else
        return narrow<std::uint16_t>(float_to_half<Bits>(low), float_to_half<Bits>(high));
#endif
    }
}

#if defined(WEFT_SIMD_NEON) && defined(__ARM_FEATURE_FP16_VECTOR_ARITHMETIC)
#define WEFT_SIMD_HALF_ARITHMETIC

template <Op op>
WEFT_INLINE Vector<std::uint16_t> apply_to_halves(Vector<std::uint16_t> a, Vector<std::uint16_t> b) {
    const float16x8_t x = vreinterpretq_f16_u16(a);
    const float16x8_t y = vreinterpretq_f16_u16(b);
    static_assert(op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::divide);
    return vreinterpretq_u16_f16(op == Op::add        ? vaddq_f16(x, y)
                                 : op == Op::subtract ? vsubq_f16(x, y)
                                 : op == Op::multiply ? vmulq_f16(x, y)
                                                      : vdivq_f16(x, y));
}
#endif

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail
