#pragma once

// The epilogue that the micro-kernels apply to their sums while the sums are still in registers.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/plane.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/cpu/simd/masked.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/product/clamped_sum.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Planes of the same elements, of which the first `count` are in use.
template <std::size_t Most>
struct Planes {
    std::array<Plane, Most> planes;
    std::size_t count = 0;

    Planes() {} // NOLINT(modernize-use-equals-default): zeroing the planes takes as long as a small product

    void push_back(const Plane& plane) { planes[count++] = plane; }
    [[nodiscard]] const Plane* begin() const { return planes.data(); }
    [[nodiscard]] const Plane* end() const { return planes.data() + count; }
};

/// Adds some planes to the sums, clamps them and stores them. Its planes have the sums' type, except those that are
/// only prefetched.
struct RegisterEpilogue {
    Plane to;
    Planes<3> addends{};
    Planes<2> fetched{}; ///< what the sums will meet, here or in an epilogue, that is not in cache
    bool clamps = false;
    Bounds bounds{};
    bool leaks = false;                ///< it ends in a leaky ReLU
    const std::byte* slopes = nullptr; ///< one for each column, unless all have `slope`
    float slope = 0;

    /// Stores sums in a buffer, or adds them to what it holds.
    static RegisterEpilogue in_buffer(const Plane& buffer, bool adds) {
        RegisterEpilogue epilogue{buffer};
        if (adds)
            epilogue.addends.push_back(buffer);
        return epilogue;
    }
};

/// The place of some registers of sums in the planes of a RegisterEpilogue.
struct TilePlace {
    Index row = 0;
    Index column = 0;
    Index rows = 0;                         ///< a kernel for one row more computes the last one twice
    simd::LaneMask lanes = simd::all_lanes; ///< of the last register of each row, those that the planes have
};

template <std::size_t Rows, std::size_t Vectors, Index Lanes>
WEFT_INLINE void fetch_tile(const RegisterEpilogue& epilogue, Index top, Index left) {
    for (const Plane& plane : epilogue.fetched) {
        auto line = reinterpret_cast<std::uintptr_t>(plane.address) +
                    static_cast<std::uintptr_t>(top * plane.pitch + left * plane.step);
        const auto step = static_cast<std::uintptr_t>(Lanes * plane.step);
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row, line += static_cast<std::uintptr_t>(plane.pitch)) {
#pragma GCC unroll 4
            for (std::size_t v = 0; v < Vectors; v += 64 / simd::register_bytes)
                prefetch(line + v * step);
        }
    }
}

/// It loads all that it adds before it stores, so the target may be one of the addends.
template <std::size_t Rows, std::size_t Vectors, class V>
WEFT_INLINE void store_tile(V* sums, const RegisterEpilogue& epilogue, const TilePlace& place) {
    using Word = simd::lane_t<V>;
    const simd::LaneMask lanes = place.lanes;
    const auto for_each_sum = [&](const Plane plane, const auto& use) {
        std::byte* const first = plane.address + place.row * plane.pitch + place.column * Index{sizeof(Word)};
        std::byte* const last = first + (place.rows - 1) * plane.pitch;
        std::byte* line = first;
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Rows; ++row, line = row + 1 < Rows ? line + plane.pitch : last) {
#pragma GCC unroll 4
            for (std::size_t v = 0; v < Vectors; ++v)
                use(sums[row * Vectors + v], line + v * sizeof(V), v + 1 == Vectors);
        }
    };
    for (const Plane& addend : epilogue.addends) {
        for_each_sum(addend, [&](V& sum, const std::byte* at, bool is_last) {
            sum = simd::apply<Op::add>(sum, is_last ? simd::load_masked<V>(at, lanes) : simd::load<V>(at));
        });
    }
    if constexpr (std::same_as<Word, float>) {
        if (epilogue.clamps) {
            const V low = simd::splat(epilogue.bounds.low);
            const V high = simd::splat(epilogue.bounds.high);
#pragma GCC unroll 32
            for (std::size_t i = 0; i < Rows * Vectors; ++i)
                sums[i] = simd::apply<Op::minimum>(simd::apply<Op::maximum>(sums[i], low), high);
        } else if (epilogue.leaks) {
            // The sums fill the registers, so the slopes are loaded as they are used.
            std::array<V, Vectors> slopes;
#pragma GCC unroll 4
            for (std::size_t v = 0; v < Vectors; ++v) {
                slopes[v] = simd::splat(epilogue.slope);
                if (epilogue.slopes != nullptr) {
                    const std::byte* const at = epilogue.slopes + place.column * Index{sizeof(Word)} + v * sizeof(V);
                    slopes[v] = v + 1 == Vectors ? simd::load_masked<V>(at, lanes) : simd::load<V>(at);
                }
            }
            __asm__("" : "+m"(slopes));
#pragma GCC unroll 32
            for (std::size_t i = 0; i < Rows * Vectors; ++i)
                sums[i] = sums[i] > 0 ? sums[i] : simd::apply<Op::multiply>(sums[i], slopes[i % Vectors]);
        }
    }
    for_each_sum(epilogue.to, [&](const V& sum, std::byte* at, bool is_last) {
        is_last ? simd::store_masked(at, sum, lanes) : simd::store(at, sum);
    });
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
