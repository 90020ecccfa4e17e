#pragma once

// Instructions that multiply small matrices of bytes: Arm's i8mm, and Intel's AMX.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

#if defined(WEFT_SIMD_NEON) && defined(WEFT_SIMD_BYTE_DOT) && defined(__ARM_FEATURE_MATMUL_INT8)
inline constexpr bool has_byte_squares = true;
#else
inline constexpr bool has_byte_squares = false;
#endif

/// Adds the products of two rows and two columns, of eight signed bytes each.
template <class V>
WEFT_INLINE V multiply_squares([[maybe_unused]] V rows, [[maybe_unused]] V columns, V sums) {
#if defined(WEFT_SIMD_NEON)
    __asm__ volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(rows), "w"(columns));
#endif
    return sums;
}

// AMX is written in assembly, so any build for AVX-512 VNNI has it, and asks the processor as it runs.
#if defined(__x86_64__) && WEFT_SIMD_BYTES == 64 && defined(WEFT_SIMD_BYTE_DOT)
#define WEFT_SIMD_TILES

struct Tiles {
    /// Gives this thread eight tiles of 16 rows and 64 bytes.
    static void configure() {
        alignas(64) static constexpr std::array<std::uint8_t, 64> shapes = [] {
            std::array<std::uint8_t, 64> bytes{1};
            for (std::size_t tile = 0; tile < 8; ++tile) {
                bytes[16 + 2 * tile] = 64;
                bytes[48 + tile] = 16;
            }
            return bytes;
        }();
        __asm__ volatile("ldtilecfg %0" : : "m"(shapes));
    }

    static void release() { __asm__ volatile("tilerelease"); }

    template <int Tile>
    WEFT_INLINE static void zero() {
        __asm__ volatile("tilezero {%%|}tmm%c0" : : "i"(Tile));
    }

    template <int Tile>
    WEFT_INLINE static void load(const std::byte* from, std::int64_t pitch) {
        __asm__ volatile("tileloadd {(%0,%1,1), %%tmm%c2|tmm%c2, [%0+%1*1]}"
                         :
                         : "r"(from), "r"(pitch), "i"(Tile)
                         : "memory");
    }

    template <int Tile>
    WEFT_INLINE static void store(std::byte* to, std::int64_t pitch) {
        __asm__ volatile("tilestored {%%tmm%c2, (%0,%1,1)|[%0+%1*1], tmm%c2}"
                         :
                         : "r"(to), "r"(pitch), "i"(Tile)
                         : "memory");
    }

    /// Of unsigned bytes on the left and signed ones on the right, as ByteWords has them.
    template <int Sums, int Left, int Right>
    WEFT_INLINE static void multiply_add() {
        __asm__ volatile("tdpbusd {%%tmm%c2, %%tmm%c1, %%tmm%c0|tmm%c0, tmm%c1, tmm%c2}"
                         :
                         : "i"(Sums), "i"(Left), "i"(Right));
    }
};

#endif

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail
