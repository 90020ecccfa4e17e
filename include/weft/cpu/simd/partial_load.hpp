#pragma once

// Loads some of the channels of interleaved pixels, while other threads may be writing the rest.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

/// A register in which only the bytes whose bits are set in `wanted` are specified. All its memory must exist.
///
/// An ordinary load of the other bytes would be a data race, which is undefined in C++ even if they go unused. AVX-512
/// masks them out. Other processors have no masked load of bytes, but define that a store never disturbs the bytes
/// beside it, so there the load is an instruction of its own, from which the compiler can infer nothing.
template <std::size_t Bytes = register_bytes>
WEFT_INLINE Vector<std::uint8_t, Bytes> load_partly(const std::byte* from, [[maybe_unused]] std::uint64_t wanted) {
#if WEFT_SIMD_BYTES == 64
    const __m512i bytes = _mm512_maskz_loadu_epi8(wanted & ~std::uint64_t{0} >> (64 - Bytes), from);
    return load<Vector<std::uint8_t, Bytes>>(reinterpret_cast<const std::byte*>(&bytes));
#else
    Vector<std::uint8_t, Bytes> bytes{};
#if defined(WEFT_SIMD_X86) && defined(__AVX__)
    __asm__ volatile("vmovdqu {(%1), %0|%0, [%1]}" : "=x"(bytes) : "r"(from) : "memory");
#elif defined(WEFT_SIMD_X86)
    __asm__ volatile("movdqu {(%1), %0|%0, [%1]}" : "=x"(bytes) : "r"(from) : "memory");
#elif defined(WEFT_SIMD_NEON)
    __asm__ volatile("ld1 {%0.16b}, [%1]" : "=w"(bytes) : "r"(from) : "memory");
#elif defined(WEFT_SIMD_NEON32)
    __asm__ volatile("vld1.8 {%e0, %f0}, [%1]" : "=w"(bytes) : "r"(from) : "memory");
#else
    for (std::size_t byte = 0; byte < Bytes; ++byte) {
        if ((wanted >> byte & 1U) != 0)
            bytes[byte] = static_cast<std::uint8_t>(from[byte]);
    }
#endif
    return bytes;
#endif
}

/// The mask for the register that starts `offset` bytes into a line of pixels. `channels` has a bit for each that is
/// wanted.
WEFT_PLANNING inline std::uint64_t channel_mask(std::size_t element_bytes, std::size_t pixel_bytes, unsigned channels,
                                                std::size_t offset) {
    std::uint64_t pixel = 0;
    for (std::size_t first = 0; channels != 0; first += element_bytes, channels >>= 1U)
        pixel |= (channels & 1U) * ((std::uint64_t{1} << element_bytes) - 1) << first;
    std::uint64_t pixels = pixel;
    for (std::size_t filled = pixel_bytes; filled < 64; filled *= 2)
        pixels |= pixels << filled;
    return pixel >> offset % pixel_bytes | pixels << (pixel_bytes - offset % pixel_bytes);
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail
