#pragma once

// The product of bytes by AMX. A tile of the right operand is 16 steps of one vector of a panel, as they lie.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/platform/tiles.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/plane.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/simd/matrix_products.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Rows and steps along K are taken in multiples of this. So many steps beyond the panels are read.
inline constexpr Index tile_side = 16;

#if defined(WEFT_SIMD_TILES)

/// One or two tiles of rows, by one or two vectors of a panel.
template <bool TwoDown, bool TwoAcross>
void multiply_tile_square(const Plane& left, const std::byte* panel, Index panel_step, Index k_size, const Plane& sums,
                          bool adds) {
    using simd::Tiles;
    const auto for_each_sum = [&](const auto& use) {
        use.template operator()<0>(sums.address);
        if constexpr (TwoAcross)
            use.template operator()<1>(sums.at(0, tile_side));
        if constexpr (TwoDown)
            use.template operator()<2>(sums.at(tile_side, 0));
        if constexpr (TwoDown && TwoAcross)
            use.template operator()<3>(sums.at(tile_side, tile_side));
    };
    for_each_sum([&]<int Tile>(std::byte* at) { adds ? Tiles::load<Tile>(at, sums.pitch) : Tiles::zero<Tile>(); });
    for (Index k = 0; k < k_size; k += tile_side, panel += tile_side * panel_step) {
        Tiles::load<4>(left.at(0, k), left.pitch);
        Tiles::load<6>(panel, panel_step);
        Tiles::multiply_add<0, 4, 6>();
        if constexpr (TwoAcross) {
            Tiles::load<7>(panel + vector_bytes, panel_step);
            Tiles::multiply_add<1, 4, 7>();
        }
        if constexpr (TwoDown) {
            Tiles::load<5>(left.at(tile_side, k), left.pitch);
            Tiles::multiply_add<2, 5, 6>();
        }
        if constexpr (TwoDown && TwoAcross)
            Tiles::multiply_add<3, 5, 7>();
    }
    for_each_sum([&]<int Tile>(std::byte* at) { Tiles::store<Tile>(at, sums.pitch); });
}

/// Both planes have room for whole tiles. This fills the rest of each row of `left` with zeros.
inline void multiply_tiles(const Plane& left, Index rows, Index k_size, const Panels& panels, const Plane& sums,
                           bool adds) {
    for (Index row = 0; row < rows && k_size % tile_side != 0; ++row)
        simd::store_masked(left.at(row, k_size), simd::Vector<std::int32_t>{},
                           simd::first_lanes(tile_side - k_size % tile_side));
    for (Index vector = 0; vector < panels.vectors; vector += 2) {
        const bool is_last = vector / panel_vectors == (panels.vectors - 1) / panel_vectors;
        const std::byte* const panel = (is_last ? panels.last : panels.first + vector / panel_vectors * panels.pitch) +
                                       vector % panel_vectors * vector_bytes;
        const bool two_across = vector + 1 < panels.vectors;
        for (Index row = 0; row < rows; row += 2 * tile_side) {
            const auto kernel =
                rows - row > tile_side
                    ? (two_across ? &multiply_tile_square<true, true> : &multiply_tile_square<true, false>)
                    : (two_across ? &multiply_tile_square<false, true> : &multiply_tile_square<false, false>);
            kernel({left.at(row, 0), left.pitch, left.step}, panel, is_last ? panels.last_step : panels.step, k_size,
                   {sums.at(row, vector * tile_side), sums.pitch, sums.step}, adds);
        }
    }
}

#endif

/// `multiply_tiles`, between calls that take the tiles for a thread and give them back.
struct TileKernel {
    void (*multiply)(const Plane& left, Index rows, Index k_size, const Panels& panels, const Plane& sums, bool adds);
    void (*begin)();
    void (*end)();
};

/// Null unless the processor has AMX, and the product is deep and wide enough to pay for gathering its rows.
using TileChoice = const TileKernel* (*)(Index rows, Index k_size, Index columns);

template <class Words>
consteval TileChoice tile_choice() {
#if defined(WEFT_SIMD_TILES)
    if constexpr (std::same_as<Words, simd::ByteWords>) {
        return [](Index rows, Index k_size, Index columns) -> const TileKernel* {
            static constexpr TileKernel kernel{&multiply_tiles, &simd::Tiles::configure, &simd::Tiles::release};
            return rows >= tile_side && k_size >= 4 * tile_side && columns >= 2 * tile_side && may_use_tiles()
                       ? &kernel
                       : nullptr;
        };
    }
#endif
    return nullptr;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
