#pragma once

// Winograd's convolution. A task takes some tens of tiles through all three steps while they are in cache: the input
// transform, one GEMM over the channels for each place in a transformed tile, and the output transform. A tile whose
// sums exceed `winograd_energy_limit` is computed again, by the direct algorithm.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/product/blocks.hpp>
#include <weft/cpu/product/epilogue.hpp>
#include <weft/cpu/product/packer.hpp>
#include <weft/cpu/product/patches.hpp>
#include <weft/cpu/product/winograd_transform.hpp>
#include <weft/cpu/product/words.hpp>
#include <weft/cpu/simd/magnitude_check.hpp>
#include <weft/expr/product/convolution.hpp>

#include <array>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T>
class Winograd {
public:
    /// The tile that should be fastest, or 0 if the algorithm is not asked for and the direct one should beat it. The
    /// automatic choice keeps to spans of 6, whose error is small.
    WEFT_PLANNING static Index choose_tile(const ConvolutionNode& node) {
        const bool is_asked = node.algorithm == ConvAlgorithm::winograd;
        if (!is_asked && (node.algorithm != ConvAlgorithm::automatic || node.winograd_obstacle() != nullptr))
            return 0;
        Index best = 0;
        double least = is_asked ? 0 : 0.85 * cost(node, 1);
        for (const Index tile : {2, 4}) {
            const Index longest = local::max(node.axes[0].taps, node.axes[1].taps) + tile - 1;
            if (node.winograd_tile != 0 ? tile != node.winograd_tile : !is_asked && longest > 6)
                continue;
            if (const double own = cost(node, tile); own < least || least == 0) {
                least = own;
                best = tile;
            }
        }
        return best;
    }

    WEFT_PLANNING Winograd(const ConvolutionNode& node, Index tile, const Source& images, const Epilogue& epilogue)
        : node_(&node), down_(transforms_for(node.axes[0].taps, tile)),
          across_(transforms_for(node.axes[1].taps, tile)), places_(down_.span() * across_.span()),
          channels_(images.shape()[3]), outputs_(node.shape[3]),
          tiles_{divide_up(node.shape[1], down_.tile), divide_up(node.shape[2], across_.tile)},
          patches_(code, images,
                   {{{down_.span(), down_.tile, 1, node.axes[0].before},
                     {across_.span(), across_.tile, 1, node.axes[1].before}}},
                   tiles_, 0, channels_ % lanes != 0),
          grid_(1, node.shape[0] * tiles_[0] * tiles_[1], packed_bytes() <= (Index{640} << 10U) ? 24 : 54,
                divide_up(outputs_, unit), unit, threads_for_steps(cost(node, tile))),
          epilogue_runner_(epilogue, movers_for<all_sizes>, outputs_, local::min(unit, outputs_), scratch_),
          tile_pitch_(round_up(channels_, lanes) * size), inputs_pitch_(odd_lines(grid_.most_rows() * tile_pitch_)),
          sums_pitch_(odd_lines(grid_.most_rows() * unit_bytes)),
          line_pitch_(odd_lines(local::min(grid_.most_rows(), tiles_[1]) * across_.tile * unit_bytes)) {
        patches_.reserve(grid_.most_rows(), scratch_);
        starts_ = scratch_.reserve(grid_.most_rows() * Index{sizeof(void*)});
        halfway_ = scratch_.reserve(places_ * unit_bytes);
        inputs_ = scratch_.reserve(places_ * inputs_pitch_);
        sums_ = scratch_.reserve(places_ * sums_pitch_);
        lines_ = scratch_.reserve(down_.tile * line_pitch_ + EpilogueRunner::slack);
        direct_panels_ = scratch_.reserve(direct_channels * unit_bytes);
    }

    [[nodiscard]] PassReport report() const {
        return product_report(
            text("Winograd F(", down_.tile, "x", across_.tile, ", ", down_.taps, "x", across_.taps, ")").c_str(),
            grid_.threads(), scratch_.size());
    }

    WEFT_PLANNING void run(const Source& /*images*/, const Source& weights) const {
        const Source packed = packed_form(*node_, -places_, packed_bytes(), [&](std::byte* to) { pack(weights, to); });
        grid_.run(scratch_.size(), [&](const TaskGrid::Task& task, std::byte* scratch) {
            epilogue_runner_.start(scratch);
            transform_inputs(task.rows, scratch);
            for (Index number = task.units.begin; number < task.units.end; ++number) {
                multiply(task.rows.size(), number, packed.host_address() + unit_offset(number), scratch);
                transform_outputs(task.rows, columns_of(number), weights, scratch);
            }
        });
    }

private:
    static constexpr const Multiplier& code = multiplier<simd::PlainWords<T>>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = vector_bytes / size;
    /// The channels that a transform takes at once.
    static constexpr Index unit = 64;
    static constexpr Index unit_bytes = unit * size;
    /// The channels of one tap that `convolve_directly` packs at once.
    static constexpr Index direct_channels = 32;

    /// In multiply-adds of whole registers. A tile of 1 stands for the direct algorithm.
    WEFT_PLANNING static double cost(const ConvolutionNode& node, Index tile) {
        double tiles = static_cast<double>(node.shape[0]);
        double places = 1;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const Index side = tile == 1 ? 1 : winograd_tile(node.axes[axis].taps, tile);
            tiles *= static_cast<double>(divide_up(node.shape[axis + 1], side));
            places *= static_cast<double>(side + node.axes[axis].taps - 1);
        }
        const Index channels = node.inputs[0].shape()[3];
        const double vectors = static_cast<double>(divide_up(node.shape[3], lanes));
        const double weights = places * static_cast<double>(channels) * vectors;
        // Weights that are not in cache arrive in the time of about 14 rows, and transforming them takes as long again.
        const double rows = (weights * vector_bytes > 1e6 ? local::max(tiles, 14.0) : tiles) +
                            (node.packed == nullptr && tile != 1 ? 14 : 0);
        const double transforms = tiles * places * (static_cast<double>(divide_up(channels, lanes)) + vectors);
        return weights * rows + (tile == 1 ? 0 : 9 * transforms);
    }

    /// Keeps the places of a tile from sharing a few sets of the cache.
    static Index odd_lines(Index bytes) { return round_up(bytes, 128) + 64; }

    [[nodiscard]] Interval columns_of(Index number) const {
        return {number * unit, local::min((number + 1) * unit, outputs_)};
    }

    // Packed weights are one unit of outputs after another, each with the panels of one place after another.
    [[nodiscard]] Index packed_bytes() const { return places_ * channels_ * round_up(outputs_, lanes) * size; }
    [[nodiscard]] Index unit_offset(Index number) const { return number * places_ * channels_ * unit_bytes; }

    WEFT_PLANNING void pack(const Source& weights, std::byte* packed) const {
        const Shape& strides = weights.layout.strides();
        const Index taps = down_.taps * across_.taps;
        const Index units = divide_up(outputs_, unit);
        const int threads = threads_for(packed_bytes(), 4, units);
        // For each thread: the taps of some channels for one panel, and what the first transform makes of them.
        constexpr Index together = 16;
        const Index own = (taps + places_) * together * panel_bytes;
        const HostBuffer scratch(static_cast<std::size_t>(threads * own));
        parallel_for(units, threads, [&](Index number, int slot) {
            std::byte* const gathered = scratch.data() + slot * own;
            std::byte* const halfway = gathered + taps * together * panel_bytes;
            const Interval all = columns_of(number);
            const Index place_pitch = channels_ * round_up(all.size(), lanes) * size;
            for (Index column = all.begin; column < all.end; column += code.panel_columns()) {
                const Interval columns{column, local::min(column + code.panel_columns(), all.end)};
                const Index width = round_up(columns.size(), lanes) * size;
                for (Index channel = 0; channel < channels_; channel += together) {
                    const Index count = local::min(together, channels_ - channel);
                    const Index bytes = count * width;
                    pack_panels(code,
                                {weights.host_address() + channel * strides[1] * size, strides[0], count, strides[1],
                                 across_.taps, strides[3], strides[2]},
                                {0, taps * count}, columns, gathered);
                    down_.filter({halfway, across_.taps * bytes, 0}, {gathered, across_.taps * bytes, 0}, 1,
                                 across_.taps * bytes);
                    across_.filter(
                        {packed + unit_offset(number) + (column - all.begin) * channels_ * size + channel * width,
                         place_pitch, across_.span() * place_pitch},
                        {halfway, bytes, across_.taps * bytes}, down_.span(), bytes);
                }
            }
        });
    }

    [[gnu::noinline]] void transform_inputs(Interval tiles, std::byte* scratch) const {
        const std::byte** starts = reinterpret_cast<const std::byte**>(scratch + starts_);
        patches_.locate(0, tiles, scratch, starts);
        std::byte* const halfway = scratch + halfway_;
        const Index halfway_line = across_.span() * unit_bytes;
        for (Index tile = 0; tile < tiles.size(); ++tile) {
            for (Index at = 0; at < tile_pitch_; at += unit_bytes) {
                const Index bytes = local::min(unit_bytes, tile_pitch_ - at);
                down_.input({halfway, halfway_line, unit_bytes},
                            {starts[tile] + at, patches_.line_pitch(), patches_.pixel_pitch()}, across_.span(), bytes);
                across_.input(
                    {scratch + inputs_ + tile * tile_pitch_ + at, inputs_pitch_, across_.span() * inputs_pitch_},
                    {halfway, unit_bytes, halfway_line}, down_.span(), bytes);
            }
        }
    }

    [[gnu::noinline]] void multiply(Index tiles, Index number, const std::byte* weights, std::byte* scratch) const {
        const Index vectors = divide_up(columns_of(number).size(), lanes);
        const Index weights_pitch = channels_ * vectors * vector_bytes;
        std::array<const std::byte*, strip_rows> rows{};
        RegisterEpilogue epilogue{};
        Strip strip{rows.data(), Runs::one(channels_), &epilogue};
        for (Index place = 0; place < places_; ++place, weights += weights_pitch) {
            const std::byte* const inputs = scratch + inputs_ + place * inputs_pitch_;
            const Panels panels = Panels::packed(weights, channels_, vectors);
            epilogue.to = {scratch + sums_ + place * sums_pitch_, unit_bytes, size};
            strip.lookahead = fetch_during(weights + weights_pitch, weights_pitch, tiles, vectors, channels_);
            for (Index tile = 0; tile < tiles; tile += strip_rows) {
                for (Index row = 0; row < strip_rows; ++row)
                    rows[static_cast<std::size_t>(row)] = inputs + local::min(tile + row, tiles - 1) * tile_pitch_;
                strip.place = {tile, 0, local::min(strip_rows, tiles - tile)};
                multiply_panels(code, strip, panels);
            }
        }
    }

    /// Whether the first `bytes` of the sums of a tile are within `winograd_energy_limit`.
    [[nodiscard]] WEFT_INLINE bool is_reliable(const std::byte* sums, Index bytes) const {
        using V = simd::Vector<T>;
        simd::MagnitudeCheck<T> check(winograd_energy_limit);
        for (Index at = 0; at < bytes; at += vector_bytes) {
            V energy = simd::splat(T{1}); // keeps tiny squares from making it denormal, which is slow
#pragma GCC unroll 4
            for (Index place = 0; place < places_; ++place) {
                const V sum = simd::load<V>(sums + place * sums_pitch_ + at);
                energy = simd::PlainWords<T>::multiply_add(sum, sum, energy);
            }
            check.include(energy);
        }
        return !check.fails();
    }

    /// Replaces the outputs of the tile whose first input pixel is at `patch`. Each line of it is one strip.
    WEFT_PLANNING void convolve_directly(const std::byte* patch, Interval columns, const Source& weights,
                                         std::byte* outputs, std::byte* scratch) const {
        const Shape& strides = weights.layout.strides();
        const RightOperand right{weights.host_address(), strides[0], channels_, strides[1],
                                 across_.taps,           strides[3], strides[2]};
        std::array<const std::byte*, strip_rows> rows{};
        for (Index done = 0; done < down_.taps * across_.taps * channels_;) {
            const Index tap = done / channels_;
            const Index channel = done % channels_;
            const Index count = local::min(direct_channels, channels_ - channel);
            pack_panels(code, right, {done, done + count}, columns, scratch + direct_panels_);
            for (Index y = 0; y < down_.tile; ++y) {
                for (Index x = 0; x < across_.tile; ++x)
                    rows[static_cast<std::size_t>(x)] = patch + (y + tap / across_.taps) * patches_.line_pitch() +
                                                        (x + tap % across_.taps) * patches_.pixel_pitch() +
                                                        channel * size;
                const RegisterEpilogue epilogue =
                    RegisterEpilogue::in_buffer({outputs + y * line_pitch_, unit_bytes, size}, done > 0);
                Strip strip{rows.data(), Runs::one(count), &epilogue, {0, 0, across_.tile}};
                multiply_panels(code, strip,
                                Panels::packed(scratch + direct_panels_, count, divide_up(columns.size(), lanes)));
            }
            done += count;
        }
    }

    [[gnu::noinline]] void transform_outputs(Interval tiles, Interval columns, const Source& weights,
                                             std::byte* scratch) const {
        const Shape& shape = node_->shape;
        const Index bytes = round_up(columns.size(), lanes) * size;
        const Index halfway_line = across_.span() * unit_bytes;
        const std::byte* sums = scratch + sums_;
        std::byte* const halfway = scratch + halfway_;
        std::byte* const lines = scratch + lines_;
        const std::byte* const* patch = reinterpret_cast<const std::byte* const*>(scratch + starts_);
        while (tiles.begin < tiles.end) {
            const Index line = tiles.begin / tiles_[1];
            const Index first = tiles.begin % tiles_[1];
            const Index count = local::min(tiles.size(), tiles_[1] - first);
            for (Index tile = 0; tile < count; ++tile, sums += unit_bytes, ++patch) {
                std::byte* const outputs = lines + tile * across_.tile * unit_bytes;
                down_.output({halfway, halfway_line, unit_bytes}, {sums, across_.span() * sums_pitch_, sums_pitch_},
                             across_.span(), bytes);
                across_.output({outputs, unit_bytes, line_pitch_}, {halfway, unit_bytes, halfway_line}, down_.tile,
                               bytes);
                if (!is_reliable(sums, bytes))
                    convolve_directly(*patch, columns, weights, outputs, scratch);
            }
            const Index top = line % tiles_[0] * down_.tile;
            for (Index y = top; y < local::min(top + down_.tile, shape[1]); ++y) {
                const Index row = (line / tiles_[0] * shape[1] + y) * shape[2];
                epilogue_runner_.run(
                    scratch, {lines + (y - top) * line_pitch_, unit_bytes, size},
                    {row + first * across_.tile, row + local::min((first + count) * across_.tile, shape[2])}, columns);
            }
            tiles.begin += count;
        }
    }

    const ConvolutionNode* node_;
    AxisTransforms down_;
    AxisTransforms across_;
    Index places_; // in a transformed tile
    Index channels_;
    Index outputs_;
    std::array<Index, 2> tiles_;
    Patches patches_;
    TaskGrid grid_;
    ScratchPlan scratch_;
    EpilogueRunner epilogue_runner_;
    Index tile_pitch_;   // of the transformed inputs
    Index inputs_pitch_; // from place to place
    Index sums_pitch_;   // from place to place
    Index line_pitch_;   // of the outputs
    Index starts_ = 0;
    Index halfway_ = 0;
    Index inputs_ = 0;
    Index sums_ = 0;
    Index lines_ = 0;
    Index direct_panels_ = 0;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
