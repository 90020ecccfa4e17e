#pragma once

// Separable resampling in which each column of the result is made of so many that a register could gather only one at a
// time. It sums every row across, with one row in each lane, and then sums those down.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/pick.hpp>
#include <weft/expr/image/resampling.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Writes `length` elements of a result from the row sums of its taps, which start `first` bytes into their lines.
template <class R>
[[gnu::flatten, gnu::noinline]] void sum_down(const R recipe, const AxisTap* taps, const std::byte* const* lines,
                                              Index any_count, Index first, Index length, std::byte* to) {
    using Kept = typename R::Kept;
    constexpr Index size = sizeof(typename R::Pixel);
    constexpr Index lanes = simd::register_bytes / size;
    using Domain = simd::PackDomain<lanes>;
    const Index count = R::taps != 0 ? R::taps : any_count;
    // Copies of a fixed number of taps stay in registers.
    std::array<Kept, R::taps> weights;
    std::array<const std::byte*, R::taps> rows;
    for (std::size_t k = 0; k != R::taps; ++k) {
        weights[k] = static_cast<Kept>(taps[k].weight);
        rows[k] = lines[k] + first;
    }
    const auto term = [&](Index k, Index x) {
        const std::size_t i = static_cast<std::size_t>(k);
        const std::byte* row = R::taps != 0 ? rows[i] : lines[k] + first;
        return R::term(Domain::literal(R::taps != 0 ? weights[i] : static_cast<Kept>(taps[k].weight)),
                       Domain::template load<Kept>(row + x * Index{sizeof(Kept)}));
    };
    std::array<std::byte, simd::register_bytes> tail;
    for (Index x = 0; x < length; x += lanes) {
        simd::Pack<Kept, lanes> sum = term(0, x);
        if constexpr (!std::is_void_v<typename R::Weight>) {
#pragma GCC unroll 4
            for (Index k = 1; k < count; ++k)
                sum = primitive<Op::add, Kept>(sum, term(k, x));
        }
        Domain::store(x + lanes <= length ? to + x * size : tail.data(), recipe.finish(sum));
    }
    if (length % lanes != 0)
        std::memcpy(to + length / lanes * lanes * size, tail.data(), static_cast<std::size_t>(length % lanes * size));
}

template <class R>
class LongRuns {
    using T = typename R::Pixel;
    using RowSum = typename R::RowSum;
    using Kept = typename R::Kept;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = simd::register_bytes / sizeof(T);

public:
    [[nodiscard]] static bool suits(const ResamplingTables& tables, const Source& input) {
        const ImageLayout image(input.layout);
        return tables.columns->count >= ResamplingNode::long_run && image.height >= 16 && image.has_dense_rows() &&
               !tables.has_constant;
    }

    LongRuns(const R& recipe, const ResamplingTables& tables, const Source& input, const Source& target)
        : recipe_(recipe), tables_(&tables), image_(input.layout), input_(input.host_address()),
          target_(target.host_address()), length_(tables.columns->extent() * image_.channels) {}

    WEFT_PLANNING void run() const {
        const AxisTaps& rows = *tables_->rows;
        const Index bands = divide_up(image_.height, lanes);
        const int threads = threads_for(image_.height, 4 * image_.width * image_.channels * size, bands);
        const Index run_bytes = tables_->columns->count * image_.channels * Index{simd::register_bytes};
        ScratchPlan plan;
        plan.reserve(threads * run_bytes);
        const Index kept = plan.reserve(image_.height * kept_bytes());
        const Index table = plan.reserve(rows.count * Index{sizeof(std::byte*)});
        const HostBuffer scratch(static_cast<std::size_t>(plan.size()));
        std::memset(scratch.data(), 0, static_cast<std::size_t>(table));
        parallel_for(bands, threads, [&](Index band, int thread) {
            sum_band_across({band * lanes, local::min(image_.height, (band + 1) * lanes)},
                            scratch.data() + thread * run_bytes, scratch.data() + kept);
        });
        const std::byte** const lines = reinterpret_cast<const std::byte**>(scratch.data() + table);
        for (Index y = 0; y < rows.extent(); ++y) {
            for (Index k = 0; k < rows.count; ++k)
                lines[k] = scratch.data() + kept + rows.of(y)[k].position * kept_bytes();
            sum_down(recipe_, rows.of(y), lines, rows.count, 0, length_, target_ + y * length_ * size);
        }
    }

private:
    [[nodiscard]] Index kept_bytes() const { return round_up(length_, lanes) * Index{sizeof(Kept)}; }

    [[gnu::noinline]] void sum_band_across(Interval band, std::byte* run, std::byte* kept) const {
        using Domain = simd::PackDomain<lanes>;
        const AxisTaps& columns = *tables_->columns;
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

    R recipe_;
    const ResamplingTables* tables_;
    ImageLayout image_;
    const std::byte* input_;
    std::byte* target_;
    Index length_; ///< of a row of the result, in elements
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
