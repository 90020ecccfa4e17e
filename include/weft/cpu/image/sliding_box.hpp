#pragma once

// Filters over large boxes, whose cost does not grow with the box. Each keeps a summary of every column of the window,
// to which a step down adds one pixel and from which it takes another.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/image/running_sums.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/expr/stencil/tap_loop.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// An image with contiguous rows, as a window sees it. Positions count from the window's corner at the first pixel.
class PaddedImage : public ImageLayout {
public:
    WEFT_PLANNING PaddedImage(const Source& input, const SlidingBox& window)
        : ImageLayout(input.layout), window_(&window), data_(input.host_address()),
          size_(static_cast<Index>(size_of(input.type))),
          constants_(static_cast<std::size_t>(width * channels * size_)) {
        for (Index i = 0; window.mode == BorderMode::constant && i < width * channels; ++i)
            std::memcpy(constants_.data() + i * size_, window.constant.data(), static_cast<std::size_t>(size_));
        for (Index x = 0; x < width + window.columns - 1; ++x)
            columns_.push_back(resolve(x - window.columns / 2, width));
    }

    [[nodiscard]] const std::byte* row(Index y) const {
        const Index own = resolve(y - window_->rows / 2, height);
        return own < 0 ? constants_.data() : data_ + own * row_stride * size_;
    }

    /// The image's column, or -1 for the constant.
    [[nodiscard]] Index column(Index x) const { return columns_[static_cast<std::size_t>(x)]; }

private:
    [[nodiscard]] Index resolve(Index position, Index extent) const {
        const bool is_constant = window_->mode == BorderMode::constant && (position < 0 || position >= extent);
        return is_constant ? -1 : resolve_border(window_->mode, position, extent);
    }

    const SlidingBox* window_;
    const std::byte* data_;
    Index size_;
    HostBuffer constants_;
    List<Index> columns_;
};

/// Gives `Finish` of each window's `int32` sum, which is the difference of two running sums of the columns' sums.
template <class T, class Finish>
struct SlidingSums {
    SlidingBox window;
    Finish finish;

    static const char* method() { return "running sums of a box"; }

    WEFT_PLANNING void run(std::span<const Source> inputs, const Source& target) const {
        const PaddedImage image(inputs[0], window);
        const Index count = image.width * image.channels;
        const Index pitch = round_up((count + window.columns * image.channels + Index{lanes}) * size, 128);
        const int threads = threads_for(image.height * count, 16, image.height / window.rows);
        const HostBuffer scratch(static_cast<std::size_t>(3 * threads * pitch));
        parallel_for(threads, threads, [&](Index strip, int /*slot*/) {
            run_strip(image, share_of(image.height, strip, threads), scratch.data() + 3 * strip * pitch, pitch,
                      target.host_address());
        });
    }

private:
    using Sums = RunningSums<std::uint32_t>;
    static constexpr Index size = sizeof(std::uint32_t);
    static constexpr std::size_t lanes = simd::register_bytes / sizeof(T);

    struct Reader {
        using domain = simd::PackDomain<lanes>;

        const std::byte* before;
        const std::byte* last;

        template <class>
        [[nodiscard]] WEFT_INLINE auto input(std::size_t /*port*/) const {
            return primitive<Op::subtract, std::int32_t>(domain::template load<std::int32_t>(last),
                                                         domain::template load<std::int32_t>(before));
        }

        static constexpr int next_slot() { return -1; }
    };

    WEFT_PLANNING void run_strip(const PaddedImage& image, Interval rows, std::byte* scratch, Index pitch,
                                 std::byte* target) const {
        const Index channels = image.channels;
        const Index count = image.width * channels;
        const Index left = window.columns / 2;
        const Index padded_width = image.width + window.columns - 1;
        std::memset(scratch, 0, static_cast<std::size_t>(3 * pitch));
        std::uint32_t* const columns = reinterpret_cast<std::uint32_t*>(scratch);
        std::byte* const inner = scratch + left * channels * size;
        std::byte* const running = scratch + pitch;
        const std::byte* const zeros = running + pitch;
        const std::uint32_t constant = static_cast<std::uint32_t>(simd::load<T>(window.constant.data()) * window.rows);
        for (Index y = rows.begin; y < rows.begin + window.rows - 1; ++y)
            Sums::add<T>(inner, inner, image.row(y), count);
        for (Index y = rows.begin; y < rows.end; ++y) {
            Sums::add<T>(inner, inner, image.row(y + window.rows - 1), count);
            for (const Interval border : {Interval{0, left}, Interval{left + image.width, padded_width}}) {
                for (Index x = border.begin; x < border.end; ++x) {
                    const Index own = image.column(x);
                    for (Index channel = 0; channel < channels; ++channel)
                        columns[x * channels + channel] =
                            own < 0 ? constant : columns[(left + own) * channels + channel];
                }
            }
            Sums::scan<std::uint32_t>(running + channels * size, zeros, scratch, padded_width * channels, channels);
            finish_row(target + y * count * Index{sizeof(T)}, running, window.columns * channels * size, count);
            Sums::add<T, true>(inner, inner, image.row(y), count);
        }
    }

    [[gnu::flatten, gnu::noinline]] void finish_row(std::byte* to, const std::byte* running, Index reach,
                                                    Index count) const {
        const Finish formula = finish;
        std::array<std::byte, simd::register_bytes> tail;
        for (Index i = 0; i < count; i += Index{lanes}) {
            Reader reader{running + i * size, running + i * size + reach};
            Reader::domain::store(i + Index{lanes} <= count ? to + i * Index{sizeof(T)} : tail.data(),
                                  formula.template evaluate<0>(reader));
        }
        const Index rest = count % Index{lanes};
        std::memcpy(to + (count - rest) * Index{sizeof(T)}, tail.data(), static_cast<std::size_t>(rest) * sizeof(T));
    }
};

/// Finds a rank among bytes from cumulative histograms: it is the number of bins whose count does not exceed the rank.
template <class T>
struct SlidingRanks {
    /// A column's counts, and their differences, fit `int8`, and a window's fit `int16`.
    static constexpr Index most_rows = 127;
    static constexpr Index most_pixels = 32767;

    SlidingBox window;
    Index rank;

    static const char* method() { return "running histograms of a box"; }

    /// Threads take strips that are narrow enough for their histograms to stay in cache.
    WEFT_PLANNING void run(std::span<const Source> inputs, const Source& target) const {
        const PaddedImage image(inputs[0], window);
        const Index strips = divide_up(image.width, local::max<Index>(128, 2 * window.columns));
        const Index bytes = (divide_up(image.width, strips) + window.columns) * bins;
        const int threads = threads_for(element_count(target.shape()), bins, strips);
        const HostBuffer scratch(static_cast<std::size_t>(threads * bytes));
        parallel_for(strips, threads, [&](Index strip, int slot) {
            const Interval part = share_of(image.width, strip, strips);
            std::byte* const empty = scratch.data() + slot * bytes;
            for (Index channel = 0; channel < image.channels; ++channel) {
                std::memset(empty, 0, static_cast<std::size_t>(bytes));
                for (Index y = 0; y < image.height + window.rows - 1; ++y) {
                    const Index done = y - (window.rows - 1);
                    step_down(image, {part.begin, part.end + window.columns - 1}, image.row(y) + channel,
                              done > 0 ? image.row(done - 1) + channel : nullptr, empty + bins);
                    if (done >= 0)
                        slide(empty, part.size(),
                              target.host_address() + (done * image.width + part.begin) * image.channels + channel,
                              image.channels);
                }
            }
        });
    }

private:
    using Counts = simd::Vector<signed_t<sizeof(T)>>;
    using Totals = simd::Vector<signed_t<2 * sizeof(T)>>;
    static constexpr Index bins = 256;
    static constexpr std::size_t registers = bins / simd::register_bytes;

    /// The cumulative histogram of the one value `v` starts at `bins - v`, and that of none at 0.
    static constexpr std::array<std::byte, 2 * bins> steps = [] {
        std::array<std::byte, 2 * bins> table{};
        for (std::size_t i = bins; i < table.size(); ++i)
            table[i] = std::byte{1};
        return table;
    }();

    [[gnu::noinline]] void step_down(const PaddedImage& image, Interval columns, const std::byte* entering,
                                     const std::byte* leaving, std::byte* histogram) const {
        for (Index x = columns.begin; x < columns.end; ++x, histogram += bins) {
            const Index own = image.column(x);
            const auto step_of = [&](const std::byte* row) {
                return steps.data() + bins -
                       static_cast<Index>(own < 0 ? window.constant[0] : row[own * image.channels]);
            };
            const std::byte* const added = step_of(entering);
            const std::byte* const removed = leaving != nullptr ? step_of(leaving) : steps.data();
#pragma GCC unroll 16
            for (std::size_t at = 0; at < bins; at += simd::register_bytes)
                simd::store(histogram + at, simd::load<Counts>(histogram + at) +
                                                (simd::load<Counts>(added + at) - simd::load<Counts>(removed + at)));
        }
    }

    /// The histograms of the columns follow an empty one. The order of the bins does not matter to their number, so the
    /// even and the odd ones are widened where they lie.
    [[gnu::noinline]] void slide(const std::byte* empty, Index count, std::byte* to, Index step) const {
        std::array<Totals, 2 * registers> excess;
        excess.fill(simd::splat(static_cast<std::int16_t>(-rank - 1)));
        const Index columns = window.columns;
        for (Index x = 1 - columns; x < count; ++x) {
            const std::byte* const entering = empty + (x + columns) * bins;
            const std::byte* const leaving = empty + local::max<Index>(x, 0) * bins;
            Totals below{};
#pragma GCC unroll 16
            for (std::size_t i = 0; i < registers; ++i) {
                const std::size_t at = i * simd::register_bytes;
                const Counts change = simd::load<Counts>(entering + at) - simd::load<Counts>(leaving + at);
                excess[2 * i] += simd::bits_as<std::int16_t>(simd::bits_as<std::uint16_t>(change) << 8) >> 8;
                excess[2 * i + 1] += simd::bits_as<std::int16_t>(change) >> 8;
                below -= (excess[2 * i] >> 15) + (excess[2 * i + 1] >> 15);
            }
            if (x >= 0)
                to[x * step] = static_cast<std::byte>(simd::sum_lanes(below)[0]);
        }
    }
};

} // namespace cpu

template <>
struct SlidingBoxes<Cpu> {
    template <class T, class Finish>
    using Sums = cpu::SlidingSums<T, Finish>;
    template <class T>
    using Ranks = cpu::SlidingRanks<T>;
};

} // namespace WEFT_ABI
} // namespace weft::detail
