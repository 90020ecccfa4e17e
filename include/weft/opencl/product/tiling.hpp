#pragma once

// Chooses the tile of product_tiled.cl, product_tensor.cl or product_warpgroups.cl, and into how many parts K is split,
// by a rough model of a GPU.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/opencl/kernel/operations.hpp>
#include <weft/opencl/product/geometry.hpp>
#include <weft/opencl/runtime/devices.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// A sum of floats that is longer than this is cut into parts, to bound its rounding error.
inline constexpr Index longest_sum = Index{1} << 15U;

struct Tile {
    Index rows;
    Index columns;
    Index item_rows;
    Index item_columns;
    Index step;
    double efficiency;    ///< the share of a compute unit's multipliers that it keeps busy, at best
    Index stages = 0;     ///< the buffers of product_warpgroups.cl, or 0 for another kernel
    double overhead = 26; ///< what it costs to start and end, in positions of K at an efficiency of 1

    friend bool operator==(const Tile&, const Tile&) = default;

    [[nodiscard]] constexpr Index group() const { return rows / item_rows * (columns / item_columns); }
    [[nodiscard]] constexpr Index local_elements() const { return 2 * step * (rows + columns + 10); }
    [[nodiscard]] constexpr Index count(const ProductGeometry& g) const {
        return g.batches * divide_up(g.rows, rows) * divide_up(g.columns, columns);
    }
};

/// The efficiencies, and the constants of `estimated_cycles`, were fitted to times on an NVIDIA H100.
inline constexpr std::array<Tile, 8> tile_choices{{{128, 64, 8, 8, 16, 0.81},
                                                   {64, 128, 8, 8, 16, 0.8},
                                                   {64, 64, 8, 8, 8, 0.7},
                                                   {64, 64, 8, 4, 16, 0.71},
                                                   {128, 32, 8, 4, 16, 0.7},
                                                   {32, 128, 4, 8, 16, 0.63},
                                                   {32, 64, 4, 4, 16, 0.57},
                                                   {32, 32, 4, 4, 16, 0.44}}};

/// For 16-bit elements; bytes have twice the step. None takes more than this local memory. Their efficiencies are
/// relative to the ordinary multipliers too.
inline constexpr std::array<Tile, 5> tensor_tile_choices{{{128, 128, 16, 8, 32, 7.5},
                                                          {128, 64, 8, 8, 32, 6.2},
                                                          {64, 64, 8, 4, 64, 5},
                                                          {64, 32, 4, 4, 64, 3.4},
                                                          {32, 32, 4, 2, 128, 2.5}}};
inline constexpr Index tensor_local_bytes = Index{48} << 10U;

/// For 16-bit elements on compute capability 9.0. The first fills a compute unit's local memory, so no other group
/// works while it starts and ends.
inline constexpr std::array<Tile, 4> warpgroup_tile_choices{{{128, 256, 2, 64, 64, 10.5, 4, 36},
                                                             {128, 128, 2, 32, 64, 9, 3},
                                                             {128, 64, 2, 16, 64, 6.5, 3},
                                                             {64, 128, 2, 32, 64, 7, 3}}};

/// What multiplies: the ordinary units, or the tensor cores, for which `warpgroups` allows both kinds of tile.
enum class Cores : std::uint8_t { ordinary, bytes, short_floats, warpgroups };

struct Tiling {
    Tile tile;
    Index parts;
};

/// In the cycles of a compute unit with 128 multipliers.
inline double estimated_cycles(const ProductGeometry& g, const Tiling& tiling, Index units) {
    const Tile& tile = tiling.tile;
    const double groups = static_cast<double>(divide_up(tile.count(g) * tiling.parts, units));
    const double k_size = static_cast<double>(round_up(divide_up(g.k_size(), tiling.parts), tile.step));
    const double area = static_cast<double>(tile.rows * tile.columns) / 128;
    const double summing = groups * area * (k_size / tile.efficiency + tile.overhead);
    const double waiting = 315 * k_size / static_cast<double>(tile.step) / groups;
    const double merging = 7000 + static_cast<double>(g.outputs() * tiling.parts) / static_cast<double>(4 * units);
    return summing + waiting + (tiling.parts > 1 ? merging : 0);
}

/// Calls `visit(tiling, cycles)` for each tile that the device has room for, with K in each plausible number of parts.
template <class Visit>
void for_each_tiling(const ProductGeometry& g, DType type, const driver::DeviceInfo& device, Index group_limit,
                     Cores cores, const Visit& visit) {
    const Index size = static_cast<Index>(size_of(type));
    const Index units = local::max<Index>(device.compute_units, 1);
    const Index fewest = is_float(type) ? divide_up(g.k_size(), longest_sum) : 1;
    const auto visit_parts = [&](const Tile& tile) {
        const Index most = local::max(fewest, local::min(g.k_size() / (2 * tile.step), 8 * units / tile.count(g)));
        for (Index parts = fewest; parts <= most; parts += 1 + parts / 8)
            visit(Tiling{tile, parts}, estimated_cycles(g, {tile, parts}, units));
    };
    if (cores == Cores::ordinary) {
        for (const Tile& tile : tile_choices) {
            if (tile.group() <= group_limit && tile.item_rows * tile.item_columns * size <= 256 &&
                tile.local_elements() * size <= static_cast<Index>(device.local_bytes) * 3 / 4)
                visit_parts(tile);
        }
        return;
    }
    for (Tile tile : tensor_tile_choices) {
        if (cores == Cores::bytes) {
            tile.step *= 2;
            tile.efficiency *= 2;
        }
        visit_parts(tile);
    }
    if (cores == Cores::warpgroups)
        std::ranges::for_each(warpgroup_tile_choices, visit_parts);
}

/// The fastest tiling by the model, or none if the device has room for no tile.
inline std::optional<Tiling> choose_tiling(const ProductGeometry& g, DType type, const driver::DeviceInfo& device,
                                           Index group_limit, Cores cores = Cores::ordinary) {
    // The model cannot tell the tiles of a small product apart, and a network that keeps to one builds fewer kernels.
    constexpr Tile usual = tile_choices[3];
    constexpr double least_saving = 6000;
    std::optional<Tiling> best;
    double least = max_v<double>;
    for_each_tiling(g, type, device, group_limit, cores, [&](const Tiling& tiling, double cycles) {
        cycles += tiling.tile == usual ? 0 : least_saving;
        if (cycles < least) {
            least = cycles;
            best = tiling;
        }
    });
    return best;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
