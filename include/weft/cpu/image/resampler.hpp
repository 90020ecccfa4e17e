#pragma once

// Separable resampling, as a stage. It keeps the rows that it has resampled horizontally in a line buffer, and asks the
// stage before it for only the rows and columns that have weight.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/image/long_runs.hpp>
#include <weft/cpu/image/row_gather.hpp>
#include <weft/cpu/image/stage.hpp>
#include <weft/cpu/simd/pick.hpp>
#include <weft/expr/image/resampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace cpu {

/// The columns of an image that some columns of a resampling read.
class ColumnDemand {
public:
    WEFT_PLANNING ColumnDemand(const AxisTaps& taps, Columns columns, const PixelImage& image) : count_(image.width) {
        // Memory is gathered from where it lies.
        if (image.is_fused())
            places_.assign(static_cast<std::size_t>(image.width), 0);
        for (Index i = 0; i < columns.count; ++i) {
            for (const AxisTap* tap = taps.of(columns[i]); tap != taps.of(columns[i] + 1); ++tap) {
                has_outside_ = has_outside_ || tap->position == AxisTap::outside;
                if (!places_.empty() && tap->position != AxisTap::outside && tap->weight != 0)
                    places_.begin()[tap->position] = 1;
            }
        }
        // A tap without weight reads the next column that has some.
        for (std::size_t x = 0; x < places_.size(); ++x) {
            if (std::exchange(places_[x], static_cast<std::int32_t>(list_.size())) != 0)
                list_.push_back(static_cast<std::int32_t>(x));
        }
        // Whole rows need no gather, which is worth a few columns more.
        if (list_.empty() || 8 * static_cast<Index>(list_.size()) > 7 * image.width)
            places_.truncate(0);
        else
            count_ = static_cast<Index>(list_.size());
    }

    [[nodiscard]] Columns columns() const { return {places_.empty() ? nullptr : list_.begin(), count_}; }
    [[nodiscard]] bool has_outside() const { return has_outside_; }

    /// Where a tap is among those. The constant comes after the last.
    [[nodiscard]] Index place(Index position) const {
        return position == AxisTap::outside ? count_
               : places_.empty()            ? position
                                            : local::min<Index>(places_.begin()[position], count_ - 1);
    }

private:
    List<std::int32_t> places_;
    List<std::int32_t> list_;
    Index count_;
    bool has_outside_ = false;
};

/// How many columns on each side are the constant.
struct Bars {
    Index before = 0;
    Index after = 0;
};

template <class R>
class ResampledRows final : public RowSupplier {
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
    /// The planes that share the loads of the tables. Those of bytes usually come from a colour conversion.
    static constexpr Index together = size == 1 && R::taps != 0 ? 3 : 1;

public:
    /// `columns` are those between the bars.
    ResampledRows(const R& recipe, StageMaker& maker, const PixelStage& stage, Columns columns,
                  const ResamplingTables& tables, const ColumnDemand& demand, Bars bars)
        : recipe_(recipe), tables_(&tables), mover_(&mover_for(*maker.movers, sizeof(T))), bars_(bars),
          input_(maker, stage.images[0], demand.columns(), 1,
                 {demand.has_outside() ? 1 : 0, BorderMode::constant, tables.constant}, Interleaving::allowed),
          channels_(input_.is_interleaved() ? stage.channels : 1), planes_(stage.channels / channels_),
          length_(columns.count * channels_), plane_bytes_(round_up(length_, lanes) * Index{sizeof(Kept)}),
          steps_(divide_up(tables.columns->count, taps_at_once)),
          gather_(local::max((demand.columns().count + (demand.has_outside() ? 1 : 0)) * channels_ * size,
                             Index{simd::window_bytes}),
                  registers()),
          weights_(copies ? 0 : registers()), kept_(maker.scratch.reserve(tables.rows->count * planes_ * plane_bytes_)),
          held_(maker.scratch.reserve(tables.rows->count * Index{sizeof(Index)})),
          lines_(maker.scratch.reserve(tables.rows->count * Index{sizeof(std::byte*)})) {
        is_interleaved = input_.is_interleaved();
        maker.work += planes_ * length_ * size * (1 + tables.rows->count * steps_);
        plan_columns(columns, demand);
    }

    [[nodiscard]] Index identity(Index row) const override {
        return tables_->rows->is_bar(row) ? tables_->rows->extent() : row;
    }

    void write(Index row, PixelLine to, std::byte* scratch) const override {
        const AxisTaps& rows = *tables_->rows;
        if (rows.is_bar(row) || length_ == 0)
            return fill(to, 0, length_ + (bars_.before + bars_.after) * channels_);
        fill(to, 0, bars_.before * channels_);
        to.address += bars_.before * channels_ * size;
        fill(to, length_, bars_.after * channels_);
        const AxisTap* const taps = rows.of(row);
        Index* const held = reinterpret_cast<Index*>(scratch + held_);
        const std::byte** const lines = reinterpret_cast<const std::byte**>(scratch + lines_);
        Index slot = floor_mod(rows.starts[static_cast<std::size_t>(row)], R::taps != 0 ? R::taps : rows.count);
        for (Index k = 0; k < rows.count; ++k, slot = slot + 1 == rows.count ? 0 : slot + 1) {
            std::byte* const kept = scratch + kept_ + slot * planes_ * plane_bytes_;
            lines[k] = kept;
            // Whatever a slot holds will do for a tap without weight.
            if (held[slot] == taps[k].position + 2 || taps[k].weight == 0)
                continue;
            if (row + 1 < rows.extent()) {
                const AxisTap next = taps[rows.count + k];
                if (next.weight != 0 && taps[k].position >= 0 && next.position > taps[k].position + rows.count)
                    input_.expect(next.position);
            }
            held[slot] = taps[k].position + 2;
            const PixelLine from = input_.row(taps[k].position, 0, scratch);
            Index plane = 0;
            for (; gather_.is_compact() && plane + together <= planes_; plane += together)
                sum_across<together>({from.address + plane * from.pitch, from.pitch}, kept + plane * plane_bytes_);
            for (; plane < planes_; ++plane)
                sum_across<1>({from.address + plane * from.pitch}, kept + plane * plane_bytes_);
        }
        for (Index plane = 0; plane < planes_; ++plane)
            sum_down(recipe_, taps, lines, rows.count, plane * plane_bytes_, length_, to.address + plane * to.pitch);
    }

private:
    static_assert(AxisTap::outside == RowReader::outside);

    void fill(PixelLine line, Index first, Index count) const {
        for (Index plane = 0; count != 0 && plane < planes_; ++plane)
            mover_->copy_plane(line.address + plane * line.pitch + first * size, tables_->constant.data(), {},
                               {count, 1, 0});
    }

    [[nodiscard]] std::size_t registers() const {
        return static_cast<std::size_t>(round_up(length_, lanes) * steps_) * sizeof(RowSum) / simd::register_bytes;
    }

    void plan_columns(Columns wanted, const ColumnDemand& demand) {
        using Lane = std::conditional_t<copies, float, Weight>;
        constexpr std::size_t sums = Gather::lanes / taps_at_once;
        const AxisTaps& columns = *tables_->columns;
        Index x = 0;
        Index channel = 0;
        for (Index first = 0; first < round_up(length_, lanes); first += Index{sums}) {
            const Index used = length_ - first < Index{sums} ? length_ - first : Index{sums};
            std::array<const AxisTap*, sums> taps;
            std::array<Index, sums> channels;
            for (std::size_t i = 0; static_cast<Index>(i) < used; ++i) {
                taps[i] = columns.of(wanted[x]);
                channels[i] = channel;
                x += ++channel == channels_ ? 1 : 0;
                channel = channel == channels_ ? 0 : channel;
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
                        offsets[lane] =
                            static_cast<std::int32_t>((demand.place(tap.position) * channels_ + channels[i]) * size);
                        weights[lane] = static_cast<Lane>(tap.weight);
                    }
                }
                gather_.add(offsets);
                if constexpr (!copies)
                    std::memcpy(&weights_.push_back(Register()), weights.data(), sizeof(Register));
            }
        }
    }

    /// Computes register `part` of the row sums of each plane.
    template <class Reader, class Packs>
    WEFT_INLINE static void next_sums(Reader& reader, const Register*& weights, Index steps, Packs& sums,
                                      std::size_t part) {
        using Sums = simd::Pack<RowSum, simd::register_bytes / sizeof(RowSum)>;
#pragma GCC unroll 3
        for (Index step = 0; step < steps; ++step, weights += copies ? 0 : 1) {
            const typename Reader::Registers taps = reader.next();
#pragma GCC unroll 3
            for (std::size_t plane = 0; plane < taps.size(); ++plane) {
                simd::Vector<typename Sums::Lane>& sum = sums[plane].registers[part];
                if constexpr (copies)
                    sum = simd::bits_as<typename Sums::Lane>(taps[plane]);
                else if constexpr (taps_at_once == 2)
                    sum += simd::add_products<RowSum>(taps[plane], weights->bytes);
                else
                    sum += weigh<T>(Sums{{}, {{simd::bits_as<RowSum>(weights->bytes)}}},
                                    Sums{{}, {{simd::from_low_bits<T, RowSum>(taps[plane])}}})
                               .registers[0];
            }
        }
    }

    template <std::size_t Planes>
    [[gnu::flatten, gnu::noinline]] void sum_across(PixelLine row, std::byte* kept) const {
        constexpr std::size_t count = simd::register_bytes / sizeof(Kept);
        const Index steps = R::taps != 0 ? divide_up(R::taps, taps_at_once) : steps_;
        const Index pitch = plane_bytes_;
        typename Gather::template Reader<Planes, false, (Planes > 1)> reader(gather_, row.address, row.pitch);
        const Register* weights = weights_.begin();
        for (const std::byte* end = kept + pitch; kept != end; kept += simd::register_bytes) {
            std::array<simd::Pack<RowSum, count>, Planes> sums{};
            next_sums(reader, weights, steps, sums, 0);
            if constexpr (sizeof(RowSum) > sizeof(Kept))
                next_sums(reader, weights, steps, sums, 1);
#pragma GCC unroll 3
            for (std::size_t plane = 0; plane < Planes; ++plane)
                simd::PackDomain<count>::store(kept + static_cast<Index>(plane) * pitch, R::keep(sums[plane]));
        }
    }

    R recipe_;
    const ResamplingTables* tables_;
    const Mover* mover_;
    Bars bars_;
    RowReader input_;
    Index channels_; ///< in a plane
    Index planes_;
    Index length_;      ///< of a plane of the result, in elements
    Index plane_bytes_; ///< of its row sums
    Index steps_;       ///< registers that are picked for one of sums
    Gather gather_;
    List<Register> weights_;
    Index kept_;
    Index held_; ///< for each slot of the line buffer, 2 more than its row of the input
    Index lines_;
};

template <class R>
class ResamplingProgram final : public GatherProgram {
public:
    explicit ResamplingProgram(const R& recipe) : recipe_(recipe) {}

    SharedRows rows(StageMaker& maker, const PixelStage& stage, Columns columns) const override {
        const ResamplingTables& tables = static_cast<const ResamplingNode*>(stage.node)->tables;
        Bars bars;
        List<std::int32_t> inner(static_cast<std::size_t>(columns.count));
        for (Index i = 0; i < columns.count; ++i) {
            if (tables.columns->is_bar(columns[i]))
                ++(inner.empty() ? bars.before : bars.after);
            else
                inner.push_back(static_cast<std::int32_t>(columns[i]));
        }
        columns = {inner.begin(), static_cast<Index>(inner.size())};
        return make_recycled<const ResampledRows<R>>(recipe_, maker, stage, columns, tables,
                                                     ColumnDemand(*tables.columns, columns, stage.images[0]), bars);
    }

    [[nodiscard]] const char* run_alone([[maybe_unused]] const Pass& pass, [[maybe_unused]] bool runs) const override {
        if constexpr (R::taps == 0) {
            const ResamplingTables& tables = static_cast<const ResamplingNode*>(pass.stages[0].step)->tables;
            const Source& input = *pass.stages[0].feeds[0].source;
            if (LongRuns<R>::suits(tables, input)) {
                if (runs)
                    LongRuns<R>(recipe_, tables, input, pass.targets[0]).run();
                return "resampling with a row in each lane";
            }
        }
        return nullptr;
    }

private:
    R recipe_;
};

} // namespace cpu

template <>
struct Resampler<Cpu> {
    template <class R>
    static std::shared_ptr<const Program> compile(const R& recipe) {
        return make_recycled<const cpu::ResamplingProgram<R>>(recipe);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
