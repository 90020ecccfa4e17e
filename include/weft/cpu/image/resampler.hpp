#pragma once

// Separable resampling. A thread takes a strip of the result, and keeps the rows that it has resampled horizontally in
// a line buffer.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/cpu/image/row_copy.hpp>
#include <weft/cpu/image/row_gather.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/pick.hpp>
#include <weft/expr/image/resampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class R>
class Resampling {
    using T = typename R::Pixel;
    using Weight = typename R::Weight;
    using RowSum = typename R::RowSum;
    using Kept = typename R::Kept;
    static constexpr bool copies = std::is_void_v<Weight>;
    /// Integer weights are half as wide as their sums, so one multiply-add instruction takes two taps.
    static constexpr Index taps_at_once = std::is_integral_v<Weight> ? 2 : 1;
    using Gather = RowGather<T, unsigned_t<sizeof(RowSum) / taps_at_once>>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = simd::register_bytes / sizeof(T);

public:
    Resampling(const R& recipe, const ResamplingTables& tables, const Source& input, const Source& target)
        : recipe_(recipe), tables_(&tables), image_(input.layout), input_(input.host_address()),
          target_(target.host_address()), length_(tables.columns.extent() * image_.channels),
          row_bytes_(image_.width * image_.channels * size), steps_(divide_up(tables.columns.count, taps_at_once)),
          in_place_(image_.has_dense_rows() && row_bytes_ >= Index{simd::window_bytes} && !tables.has_constant),
          gather_(in_place_ ? row_bytes_ : line_bytes(), registers()), weights_(copies ? 0 : registers()) {
        if (!has_long_runs())
            plan_columns();
    }

    void run() const {
        if constexpr (R::taps == 0) {
            if (has_long_runs())
                return run_with_rows_in_lanes();
        }
        const Index height = tables_->rows.extent();
        const Index taps = tables_->rows.count;
        const int threads = threads_for(height, length_ * size * (1 + taps * steps_), height / 4);
        ScratchPlan plan;
        plan.reserve(line_bytes());
        const Index line_buffer = plan.reserve(taps * kept_bytes());
        const Index slots = plan.reserve(taps * Index{sizeof(Slot)});
        const HostBuffer scratch(static_cast<std::size_t>(threads * plan.size()));
        const Index strips = threads == 1 ? 1 : 2 * threads;
        parallel_for(strips, threads, [&](Index strip, int thread) {
            std::byte* line = scratch.data() + thread * plan.size();
            run_strip(share_of(height, strip, strips), line, line + line_buffer, reinterpret_cast<Slot*>(line + slots));
        });
    }

private:
    struct Slot {
        Index held;           ///< the row of the input that this place in the line buffer holds
        const std::byte* tap; ///< the row for this tap of the current result
    };

    /// A copied row is followed by the border's constant, and by room for the last window of bytes that is gathered.
    [[nodiscard]] Index line_bytes() const { return row_bytes_ + Index{simd::window_bytes}; }
    [[nodiscard]] Index kept_bytes() const { return round_up(length_, lanes) * Index{sizeof(Kept)}; }
    [[nodiscard]] std::size_t registers() const {
        return static_cast<std::size_t>(round_up(length_, lanes) * steps_) * sizeof(RowSum) / simd::register_bytes;
    }

    /// Whether each column of the result is made of so many that a register could gather only one at a time.
    [[nodiscard]] bool has_long_runs() const {
        return R::taps == 0 && tables_->columns.count >= 16 && image_.height >= 16 && in_place_;
    }

    /// Sums every row across, with one row in each lane, and then sums those down.
    WEFT_PLANNING void run_with_rows_in_lanes() const {
        const AxisTaps& rows = tables_->rows;
        const Index bands = divide_up(image_.height, lanes);
        const int threads = threads_for(image_.height, 4 * row_bytes_, bands);
        const Index run_bytes = tables_->columns.count * image_.channels * Index{simd::register_bytes};
        ScratchPlan plan;
        plan.reserve(threads * run_bytes);
        const Index kept = plan.reserve(image_.height * kept_bytes());
        const Index table = plan.reserve(rows.count * Index{sizeof(Slot)});
        const HostBuffer scratch(static_cast<std::size_t>(plan.size()));
        std::memset(scratch.data(), 0, static_cast<std::size_t>(table));
        parallel_for(bands, threads, [&](Index band, int thread) {
            sum_band_across({band * lanes, local::min(image_.height, (band + 1) * lanes)},
                            scratch.data() + thread * run_bytes, scratch.data() + kept);
        });
        Slot* const slots = reinterpret_cast<Slot*>(scratch.data() + table);
        for (Index y = 0; y < rows.extent(); ++y) {
            for (Index k = 0; k < rows.count; ++k)
                slots[k].tap = scratch.data() + kept + rows.of(y)[k].position * kept_bytes();
            sum_down(rows.of(y), slots, target_ + y * length_ * size);
        }
    }

    [[gnu::noinline]] void sum_band_across(Interval band, std::byte* run, std::byte* kept) const {
        using Domain = simd::PackDomain<lanes>;
        const AxisTaps& columns = tables_->columns;
        const Index channels = image_.channels;
        for (Index x = 0; x < columns.extent(); ++x) {
            const AxisTap* const taps = columns.of(x);
            const Index first = taps[0].position;
            copy_plane<size>(run, input_ + (band.begin * image_.row_stride + first * channels) * size,
                             {(taps[columns.count - 1].position + 1 - first) * channels, lanes, 1},
                             {band.size(), 1, image_.row_stride});
            for (Index channel = 0; channel < channels; ++channel) {
                simd::Pack<RowSum, lanes> sums = Domain::literal(RowSum{0});
                for (Index k = 0; k < columns.count; ++k) {
                    const std::byte* const pixels =
                        run + ((taps[k].position - first) * channels + channel) * lanes * size;
                    sums =
                        primitive<Op::add, RowSum>(sums, weigh<T>(Domain::literal(static_cast<RowSum>(taps[k].weight)),
                                                                  convert<RowSum>(Domain::template load<T>(pixels))));
                }
                std::array<std::byte, lanes * sizeof(Kept)> column;
                Domain::store(column.data(), R::keep(sums));
                for (Index row = 0; row < band.size(); ++row)
                    simd::store(kept + (band.begin + row) * kept_bytes() +
                                    (x * channels + channel) * Index{sizeof(Kept)},
                                simd::load<Kept>(column.data() + row * Index{sizeof(Kept)}));
            }
        }
    }

    void plan_columns() {
        using Lane = std::conditional_t<copies, float, Weight>;
        constexpr std::size_t sums = Gather::lanes / taps_at_once;
        const AxisTaps& columns = tables_->columns;
        Index x = 0;
        Index channel = 0;
        for (Index first = 0; first < round_up(length_, lanes); first += Index{sums}) {
            const Index used = length_ - first < Index{sums} ? length_ - first : Index{sums};
            std::array<const AxisTap*, sums> taps;
            std::array<Index, sums> channels;
            for (std::size_t i = 0; static_cast<Index>(i) < used; ++i) {
                taps[i] = columns.of(x);
                channels[i] = channel;
                x += ++channel == image_.channels ? 1 : 0;
                channel = channel == image_.channels ? 0 : channel;
            }
            for (Index step = 0; step < steps_; ++step) {
                typename Gather::Offsets offsets;
                offsets.fill(Gather::unused);
                std::array<Lane, Gather::lanes> weights{};
                for (Index k = step * taps_at_once; k < (step + 1) * taps_at_once && k < columns.count; ++k) {
                    for (std::size_t i = 0; static_cast<Index>(i) < used; ++i) {
                        const AxisTap tap = taps[i][k];
                        const std::size_t lane =
                            i * static_cast<std::size_t>(taps_at_once) + static_cast<std::size_t>(k % taps_at_once);
                        offsets[lane] = static_cast<std::int32_t>(
                            tap.position < 0 ? row_bytes_ : (tap.position * image_.channels + channels[i]) * size);
                        weights[lane] = static_cast<Lane>(tap.weight);
                    }
                }
                gather_.add(offsets);
                if constexpr (!copies)
                    std::memcpy(&weights_.push_back(Register()), weights.data(), sizeof(Register));
            }
        }
    }

    void run_strip(Interval strip, std::byte* line, std::byte* line_buffer, Slot* slots) const {
        const AxisTaps& rows = tables_->rows;
        std::memset(line + row_bytes_, 0, simd::window_bytes);
        std::memcpy(line + row_bytes_, tables_->constant.data(), sizeof(T));
        for (Index k = 0; k < rows.count; ++k)
            slots[k].held = image_.height;
        for (Index y = strip.begin; y < strip.end; ++y) {
            const AxisTap* taps = rows.of(y);
            Index slot = floor_mod(rows.starts[static_cast<std::size_t>(y)], R::taps != 0 ? R::taps : rows.count);
            for (Index k = 0; k < rows.count; ++k, slot = slot + 1 == rows.count ? 0 : slot + 1) {
                std::byte* kept = line_buffer + slot * kept_bytes();
                if (slots[slot].held != taps[k].position)
                    sum_across(row_at(taps[k].position, line), kept);
                slots[slot].held = taps[k].position;
                slots[k].tap = kept;
            }
            sum_down(taps, slots, target_ + y * length_ * size);
        }
    }

    const std::byte* row_at(Index position, std::byte* line) const {
        if (position == AxisTap::outside) {
            for (Index byte = 0; byte < row_bytes_; byte += size)
                std::memcpy(line + byte, tables_->constant.data(), sizeof(T));
            return line;
        }
        const std::byte* row = input_ + position * image_.row_stride * size;
        if (in_place_)
            return row;
        copy_image_row<sizeof(T)>(image_, row, line);
        return line;
    }

    /// One register of row sums.
    WEFT_INLINE static auto next_sums(typename Gather::Reader& reader, const Register*& weights, Index steps) {
        using Sums = simd::Pack<RowSum, simd::register_bytes / sizeof(RowSum)>;
        if constexpr (copies) {
            return simd::bits_as<typename Sums::Lane>(reader.next());
        } else {
            simd::Vector<RowSum> sum{};
#pragma GCC unroll 3
            for (Index step = 0; step < steps; ++step, ++weights) {
                if constexpr (taps_at_once == 2)
                    sum += simd::add_products<RowSum>(reader.next(), weights->bytes);
                else
                    sum += weigh<T>(Sums{{}, {{simd::bits_as<RowSum>(weights->bytes)}}},
                                    Sums{{}, {{simd::from_low_bits<T, RowSum>(reader.next())}}})
                               .registers[0];
            }
            return sum;
        }
    }

    [[gnu::flatten, gnu::noinline]] void sum_across(const std::byte* row, std::byte* kept) const {
        constexpr std::size_t count = simd::register_bytes / sizeof(Kept);
        const Index steps = R::taps != 0 ? divide_up(R::taps, taps_at_once) : steps_;
        typename Gather::Reader reader(gather_, row);
        const Register* weights = weights_.begin();
        for (const std::byte* end = kept + kept_bytes(); kept != end; kept += simd::register_bytes) {
            simd::Pack<RowSum, count> sums;
            sums.registers[0] = next_sums(reader, weights, steps);
            if constexpr (sizeof(RowSum) > sizeof(Kept))
                sums.registers[1] = next_sums(reader, weights, steps);
            simd::PackDomain<count>::store(kept, R::keep(sums));
        }
    }

    [[gnu::flatten, gnu::noinline]] void sum_down(const AxisTap* taps, const Slot* slots, std::byte* to) const {
        using Domain = simd::PackDomain<lanes>;
        const R recipe = recipe_;
        const Index count = R::taps != 0 ? R::taps : tables_->rows.count;
        // Copies of a fixed number of taps stay in registers.
        std::array<Kept, R::taps> weights;
        std::array<const std::byte*, R::taps> rows;
        for (std::size_t k = 0; k != R::taps; ++k) {
            weights[k] = static_cast<Kept>(taps[k].weight);
            rows[k] = slots[k].tap;
        }
        const auto term = [&](Index k, Index x) {
            const std::size_t i = static_cast<std::size_t>(k);
            const std::byte* row = R::taps != 0 ? rows[i] : slots[k].tap;
            return R::term(Domain::literal(R::taps != 0 ? weights[i] : static_cast<Kept>(taps[k].weight)),
                           Domain::template load<Kept>(row + x * Index{sizeof(Kept)}));
        };
        std::array<std::byte, simd::register_bytes> tail;
        const Index length = length_;
        for (Index x = 0; x < length; x += lanes) {
            simd::Pack<Kept, lanes> sum = term(0, x);
            if constexpr (!copies) {
#pragma GCC unroll 4
                for (Index k = 1; k < count; ++k)
                    sum = primitive<Op::add, Kept>(sum, term(k, x));
            }
            Domain::store(x + lanes <= length ? to + x * size : tail.data(), recipe.finish(sum));
        }
        std::memcpy(to + length / lanes * lanes * size, tail.data(), static_cast<std::size_t>(length % lanes * size));
    }

    R recipe_;
    const ResamplingTables* tables_;
    ImageLayout image_;
    const std::byte* input_;
    std::byte* target_;
    Index length_; ///< of a row of the result, in elements
    Index row_bytes_;
    Index steps_; ///< registers that are picked for one of sums
    bool in_place_;
    Gather gather_;
    List<Register> weights_;
};

} // namespace cpu

template <>
struct Resampler<Cpu> {
    template <class R>
    static void run(const R& recipe, const ResamplingTables& tables, const Source& input, const Source& target) {
        cpu::Resampling<R>(recipe, tables, input, target).run();
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
