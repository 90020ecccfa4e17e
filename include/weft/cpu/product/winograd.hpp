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
#include <utility>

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

    Winograd(const ConvolutionNode& node, const Source& images, const Source& /*weights*/, const Epilogue& epilogue)
        : Winograd(node, choose_tile(node), images, epilogue) {}

    WEFT_PLANNING Winograd(const ConvolutionNode& node, Index tile, const Source& images, const Epilogue& epilogue)
        : node_(&node), down_(transforms_for(node.axes[0].taps, tile)),
          across_(transforms_for(node.axes[1].taps, tile)), places_(down_.span() * across_.span()),
          channels_(images.shape()[3]), outputs_(node.shape[3]),
          tiles_{divide_up(node.shape[1], down_.tile), divide_up(node.shape[2], across_.tile)},
          patches_(code, images,
                   {{{down_.span(), down_.tile, 1, node.axes[0].before},
                     {across_.span(), across_.tile, 1, node.axes[1].before}}},
                   tiles_, channels_ % lanes != 0 ? Patches::Reading::copied : Patches::Reading::usual),
          threads_(threads_for_steps(cost(node, tile))),
          grid_(1, tile_count(), packed_bytes() <= (Index{640} << 10U) ? 24 : 54, divide_up(outputs_, unit), unit,
                threads_),
          epilogue_runner_(epilogue, movers_for<all_sizes>, outputs_, local::min(unit, outputs_), scratch_),
          tile_pitch_(round_up(channels_, lanes) * size), shares_places_(should_share_places()),
          most_tiles_(grid_.most_rows()),
          inputs_pitch_(odd_lines((shares_places_ ? tile_count() : most_tiles_) * tile_pitch_)),
          sums_pitch_(odd_lines((shares_places_ ? tile_count() : most_tiles_) * unit_bytes)),
          line_pitch_(odd_lines(local::min(most_tiles_, tiles_[1]) * across_.tile * unit_bytes)) {
        patches_.reserve(most_tiles_, scratch_);
        starts_ = scratch_.reserve(most_tiles_ * Index{sizeof(void*)} + vector_bytes);
        halfway_ = scratch_.reserve(places_ * unit_bytes);
        inputs_ = scratch_.reserve(shares_places_ ? 0 : places_ * inputs_pitch_);
        sums_ = scratch_.reserve(shares_places_ ? 0 : places_ * sums_pitch_);
        lines_ = scratch_.reserve(down_.tile * line_pitch_ + EpilogueRunner::slack);
        direct_panels_ = scratch_.reserve(direct_channels * unit_bytes);
    }

    [[nodiscard]] PassReport report() const {
        return product_report(text("Winograd F(", down_.tile, "x", across_.tile, ", ", down_.taps, "x", across_.taps,
                                   ")", shares_places_ ? " in three steps" : "")
                                  .c_str(),
                              shares_places_ ? threads_ : grid_.threads(), scratch_.size());
    }

    WEFT_PLANNING void run(const Source& /*images*/, const Source& weights) const {
        const Source packed = packed_form(*node_, -places_, packed_bytes(), [&](std::byte* to) { pack(weights, to); });
        if (shares_places_)
            return run_in_steps(weights, packed.host_address());
        grid_.run(scratch_.size(), [&](const TaskGrid::Task& task, std::byte* scratch) {
            const Plane inputs{scratch + inputs_, inputs_pitch_, tile_pitch_};
            const Plane sums{scratch + sums_, sums_pitch_, unit_bytes};
            epilogue_runner_.start(scratch);
            transform_inputs(locate(task.rows, scratch), task.rows.size(), {0, tile_pitch_}, inputs, scratch);
            for (Index number = task.units.begin; number < task.units.end; ++number) {
                multiply(task.rows.size(), {0, places_}, number, packed.host_address(), inputs, sums);
                transform_outputs(task.rows, columns_of(number), weights, sums, true, scratch);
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

    [[nodiscard]] Index tile_count() const { return node_->shape[0] * tiles_[0] * tiles_[1]; }

    /// With many threads and few tiles, a task of the grid spends its time reading weights that others read too.
    /// Sharing out the places reads each weight once, but passes the transformed tiles from core to core, which costs
    /// several times as much for each byte.
    [[nodiscard]] bool should_share_places() const {
        const Index moved = places_ * tile_count() * (tile_pitch_ + round_up(outputs_, lanes) * size);
        return threads_ > 2 && moved <= (Index{16} << 20U) &&
               6 * moved + packed_bytes() < grid_.row_parts() * packed_bytes() * threads_ / grid_.threads();
    }

    /// The three steps, each over all tiles. The sums are those of the other way, bit for bit.
    WEFT_PLANNING void run_in_steps(const Source& weights, const std::byte* packed) const {
        const Index tiles = tile_count();
        const Index units = divide_up(outputs_, unit);
        const HostBuffer scratch(static_cast<std::size_t>(threads_ * scratch_.size()));
        const HostBuffer shared(static_cast<std::size_t>(places_ * (inputs_pitch_ + units * sums_pitch_)));
        const Plane inputs{shared.data(), inputs_pitch_, tile_pitch_};
        const auto sums_of = [&](Index number) {
            return Plane{shared.data() + places_ * (inputs_pitch_ + number * sums_pitch_), sums_pitch_, unit_bytes};
        };
        const auto from_tile = [](const Plane& plane, Index tile) {
            return Plane{plane.at(0, tile), plane.pitch, plane.step};
        };
        // `body(tiles, part, scratch)`, for a few adjacent tiles and one of so many parts of their channels.
        const auto for_each_piece = [&](Index parts, const auto& body) {
            const Index pieces = tiles * parts;
            const Index tasks = threads_ * local::clamp<Index>(pieces / threads_ / 2, 1, tasks_per_thread);
            parallel_for(tasks, threads_, [&](Index task, int slot) {
                const Interval own = share_of(pieces, task, tasks);
                for (Index part = 0; part < parts; ++part) {
                    const Index end = divide_up(own.end - part, parts);
                    for (Index first = divide_up(own.begin - part, parts); first < end; first += most_tiles_)
                        body(Interval{first, local::min(first + most_tiles_, end)}, part,
                             scratch.data() + slot * scratch_.size());
                }
            });
        };
        const Index parts = tiles >= 2 * Index{threads_} ? 1 : local::min(divide_up(tile_pitch_, unit_bytes), Index{2});
        for_each_piece(parts, [&](Interval some, Index part, std::byte* own) {
            const Interval chunks = share_of(divide_up(tile_pitch_, unit_bytes), part, parts);
            transform_inputs(locate(some, own), some.size(),
                             {chunks.begin * unit_bytes, local::min(chunks.end * unit_bytes, tile_pitch_)},
                             from_tile(inputs, some.begin), own);
        });
        parallel_for(places_ * units, threads_, [&](Index task, int /*slot*/) {
            multiply(tiles, {task / units, task / units + 1}, task % units, packed, inputs, sums_of(task % units));
        });
        for_each_piece(units, [&](Interval some, Index number, std::byte* own) {
            epilogue_runner_.start(own);
            transform_outputs(some, columns_of(number), weights, from_tile(sums_of(number), some.begin), false, own);
        });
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

    /// The first input pixel of each tile.
    const std::byte* const* locate(Interval tiles, std::byte* scratch) const {
        const std::byte** starts = reinterpret_cast<const std::byte**>(scratch + starts_);
        patches_.locate(0, tiles, scratch, starts);
        return starts;
    }

    // A plane of transformed tiles has a line for each place, and a column for each tile.
    [[gnu::noinline]] void transform_inputs(const std::byte* const* starts, Index tiles, Interval channel_bytes,
                                            const Plane& inputs, std::byte* scratch) const {
        std::byte* const halfway = scratch + halfway_;
        const Index halfway_line = across_.span() * unit_bytes;
        for (Index tile = 0; tile < tiles; ++tile) {
            for (Index at = channel_bytes.begin; at < channel_bytes.end; at += unit_bytes) {
                const Index bytes = local::min(unit_bytes, tile_pitch_ - at);
                down_.input({halfway, halfway_line, unit_bytes},
                            {starts[tile] + at, patches_.line_pitch(), patches_.pixel_pitch()}, across_.span(), bytes);
                across_.input({inputs.at(0, tile) + at, inputs.pitch, across_.span() * inputs.pitch},
                              {halfway, unit_bytes, halfway_line}, down_.span(), bytes);
            }
        }
    }

    [[gnu::noinline]] void multiply(Index tiles, Interval places, Index number, const std::byte* packed,
                                    const Plane& inputs, const Plane& sums) const {
        const Index vectors = divide_up(columns_of(number).size(), lanes);
        const Index weights_pitch = channels_ * vectors * vector_bytes;
        std::array<const std::byte*, strip_rows> rows{};
        RegisterEpilogue epilogue{};
        Strip strip{rows.data(), Runs::one(channels_), &epilogue};
        const std::byte* weights = packed + unit_offset(number) + places.begin * weights_pitch;
        // What follows is the next place, or else the same place of the next unit.
        const Index next = places.size() > 1 || outputs_ <= unit ? weights_pitch : unit_offset(1);
        for (Index place = places.begin; place < places.end; ++place, weights += weights_pitch) {
            const Panels panels = Panels::packed(weights, channels_, vectors);
            epilogue.to = {sums.at(place, 0), unit_bytes, size};
            strip.lookahead = fetch_during(weights + next, weights_pitch, tiles, vectors, channels_);
            for (Index tile = 0; tile < tiles; tile += strip_rows) {
                for (Index row = 0; row < strip_rows; ++row)
                    rows[static_cast<std::size_t>(row)] = inputs.at(place, local::min(tile + row, tiles - 1));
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
            V even = simd::splat(T{1}); // keeps tiny squares from making it denormal, which is slow
            V odd = even;
            for (Index place = 0; place < places_; place += 2) {
                const V first = simd::load<V>(sums + place * sums_pitch_ + at);
                const V second = simd::load<V>(sums + (place + 1) * sums_pitch_ + at);
                even = simd::PlainWords<T>::multiply_add(first, first, even);
                odd = simd::PlainWords<T>::multiply_add(second, second, odd);
            }
            check.include(even + odd);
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
                                             const Plane& all_sums, bool are_located, std::byte* scratch) const {
        const Shape& shape = node_->shape;
        const Index bytes = round_up(columns.size(), lanes) * size;
        const Index halfway_line = across_.span() * unit_bytes;
        const std::byte* sums = all_sums.address;
        std::byte* const halfway = scratch + halfway_;
        std::byte* const lines = scratch + lines_;
        const std::byte* const* patch = reinterpret_cast<const std::byte* const*>(scratch + starts_);
        for (const Interval all = tiles; tiles.begin < tiles.end;) {
            const Index line = tiles.begin / tiles_[1];
            const Index first = tiles.begin % tiles_[1];
            const Index count = local::min(tiles.size(), tiles_[1] - first);
            for (Index tile = 0; tile < count; ++tile, sums += unit_bytes, ++patch) {
                std::byte* const outputs = lines + tile * across_.tile * unit_bytes;
                down_.output({halfway, halfway_line, unit_bytes}, {sums, across_.span() * sums_pitch_, sums_pitch_},
                             across_.span(), bytes);
                across_.output({outputs, unit_bytes, line_pitch_}, {halfway, unit_bytes, halfway_line}, down_.tile,
                               bytes);
                if (is_reliable(sums, bytes))
                    continue;
                if (!std::exchange(are_located, true))
                    locate(all, scratch);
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
    int threads_;
    TaskGrid grid_;
    ScratchPlan scratch_;
    EpilogueRunner epilogue_runner_;
    Index tile_pitch_; // of the transformed inputs
    bool shares_places_;
    Index most_tiles_;   // that one thread transforms at a time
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
