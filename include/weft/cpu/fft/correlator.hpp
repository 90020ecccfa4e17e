#pragma once

// Runs a Correlation. Each thread takes a tile through its transforms, their product and the inverses in one buffer.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/fft/lanes.hpp>
#include <weft/cpu/fft/plan.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/fft/correlation.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// `T` is `double`. It is a parameter so that only the files that correlate compile this.
template <class T>
class TileCorrelator {
public:
    WEFT_PLANNING TileCorrelator(const Correlation& work, std::span<const Source> inputs, const Source& target)
        : work_(work), planes_(inputs.data()), kernels_(&inputs[1]), target_(&target), rows_(work.tile[0]),
          columns_(work.tile[1]), pitch_(round_up(columns_ + 2, 16) + 8), terms_(kernels_->shape()[0]) {
        for (const bool is_inverse : {false, true}) {
            along_[is_inverse] = LinePlan<T>::of({columns_, is_inverse, true}, rows_, false);
            down_[is_inverse] = LinePlan<T>::of({rows_, is_inverse, false}, lanes, true);
            plan_bytes_ = local::max(
                plan_bytes_, local::max(along_[is_inverse]->scratch_bytes(1), down_[is_inverse]->scratch_bytes(1)));
        }
    }

    WEFT_PLANNING void run() {
        const Index height = rows_ - work_.kernel[0] + 1;
        const Index width = columns_ - work_.kernel[1] + 1;
        const Index down = divide_up(work_.sums[0], height);
        const Index across = divide_up(work_.sums[1], width);
        const Index tiles = target_->shape()[0] * down * across;
        const int threads = threads_for(tiles * rows_ * columns_, 64, tiles);
        const Index own_bytes = round_up(plan_bytes_, 64) + local::min<Index>(terms_, 2) * tile_bytes();
        const HostBuffer scratch(static_cast<std::size_t>(terms_ * tile_bytes() + threads * own_bytes));
        std::byte* const first = scratch.data() + terms_ * tile_bytes();
        spectra_ = reinterpret_cast<T*>(scratch.data());
        for (Index term = 0; term < terms_; ++term) {
            T* const spectrum = spectra_ + term * rows_ * pitch_;
            load(spectrum, *kernels_, {term, 0, 0, rows_, columns_});
            for (Index row = 0; row < work_.kernel[0]; ++row) {
                for (Index column = 0; column < work_.kernel[1]; ++column)
                    weight_ += local::abs(spectrum[row * pitch_ + column]);
            }
            transform(*along_[0], spectrum, work_.kernel[0], first);
            transform(*down_[0], spectrum, bins(), first);
        }
        parallel_for(tiles, threads, [&](Index tile, int slot) {
            const Index top = tile / across % down * height;
            const Index left = tile % across * width;
            run_tile({tile / across / down, top, left, local::min(height, work_.sums[0] - top),
                      local::min(width, work_.sums[1] - left)},
                     first + slot * own_bytes);
        });
    }

private:
    using Value = typename Lanes<T>::Value;
    static constexpr Index lanes = Lanes<T>::count;
    static_assert(Correlation::tallest_tile <= LinePlan<T>::settled_columns);

    struct Box {
        Index plane;
        Index top;
        Index left;
        Index rows;
        Index columns;
    };

    /// The magnitudes of a tile: the greatest element, and the least of any few adjacent ones that are not all 0.
    struct Range {
        Value most{};
        Value least = Lanes<T>::constant(max_v<T>);
        Value nan{}; ///< NaN if an element is not finite
    };

    [[nodiscard]] Index tile_bytes() const { return rows_ * pitch_ * Index{sizeof(T)}; }
    [[nodiscard]] Index bins() const { return columns_ / 2 + 1; }

    void transform(const LinePlan<T>& plan, T* first, Index lines, std::byte* scratch, double scale = 1) const {
        if (!plan.takes_columns() || rows_ > 1)
            plan.run({first, pitch_}, {first, pitch_}, lines, scale, scratch, 1);
    }

    static const float* row_of(const Source& planes, Index plane, Index row) {
        return reinterpret_cast<const float*>(planes.host_address()) +
               (plane * planes.shape()[1] + row) * planes.shape()[2];
    }

    WEFT_INLINE static Value widened(const float* from) {
        using Floats = simd::Vector<float, sizeof(Value) / 2>;
        return __builtin_convertvector(simd::load<Floats>(reinterpret_cast<const std::byte*>(from)), Value);
    }

    /// Fills a tile with a box of a plane, and with zeros. Returns how many rows it has taken from the plane.
    [[gnu::noinline]] Index load(T* tile, const Source& planes, const Box& box) const {
        const Index rows = local::min(box.rows, planes.shape()[1] - box.top);
        const Index begin = local::max<Index>(-box.left, 0);
        const Index end = local::min(box.columns, planes.shape()[2] - box.left);
        for (Index row = 0; row < rows; ++row) {
            T* const to = tile + row * pitch_;
            const float* const from = row_of(planes, box.plane, box.top + row);
            std::memset(to, 0, static_cast<std::size_t>(begin) * sizeof(T));
            Index column = begin;
            // The hardware does not foresee short runs of memory that lie far apart.
            const float* const later = row_of(planes, box.plane, box.top + local::min(row + 4, rows - 1));
            for (; column + lanes <= end; column += lanes) {
                __builtin_prefetch(later + (box.left + column));
                Lanes<T>::store(to + column, widened(from + (box.left + column)));
            }
            for (; column < end; ++column)
                to[column] = from[box.left + column];
            std::memset(to + column, 0, static_cast<std::size_t>(pitch_ - column) * sizeof(T));
        }
        std::memset(tile + rows * pitch_, 0, static_cast<std::size_t>((rows_ - rows) * pitch_) * sizeof(T));
        return rows;
    }

    [[gnu::noinline]] void measure(Range& range, const T* tile, Index rows, Index columns) const {
        Range own = range;
        for (Index row = 0; row < rows; ++row) {
            // The last group overlaps the one before, or a few elements would stand alone.
            for (Index next = 0; next < columns; next += 4 * lanes) {
                const T* const group =
                    tile + row * pitch_ + local::max<Index>(local::min(next, columns - 4 * lanes), 0);
                Value size{};
#pragma GCC unroll 4
                for (Index part = 0; part < 4; ++part)
                    size += simd::apply<Op::abs>(Lanes<T>::load(group + part * lanes));
                own.most = size > own.most ? size : own.most;
                own.least = ((size > 0) & (size < own.least)) ? size : own.least;
                own.nan += size * 0;
            }
        }
        range = own;
    }

    /// A power of two well above the transforms' rounding errors, or 0 if those would spoil some of the sums.
    [[nodiscard]] T grain_of(const Range& range) const {
        T most = 0;
        T least = max_v<T>;
        bool is_finite = local::isfinite(weight_);
        for (Index lane = 0; lane < lanes; ++lane) {
            most = local::max<T>(most, range.most[lane]);
            least = local::min<T>(least, range.least[lane]);
            is_finite = is_finite && local::isfinite(range.nan[lane]);
        }
        if (!is_finite || least < most * 0x1p-22)
            return 0;
        int exponent = 0;
        local::frexp(most * weight_, &exponent);
        return work_.is_whole ? 1 : local::ldexp(T{1}, exponent - 48);
    }

    /// Sets `sums` to a spectrum times the conjugate of a kernel's, or adds that, in some columns.
    [[gnu::noinline]] void multiply(T* sums, const T* tile, const T* kernel, Index count) const {
        for (Index row = 0; row < rows_; ++row) {
            for (Index at = row * pitch_; at < row * pitch_ + 2 * count; at += 2 * lanes) {
                Point<Value> product =
                    times<Lanes<T>>(Lanes<T>::load_points(tile + at), conjugate(Lanes<T>::load_points(kernel + at)));
                if (sums != tile)
                    product = product + Lanes<T>::load_points(sums + at);
                Lanes<T>::store_points(sums + at, product);
            }
        }
    }

    WEFT_PLANNING void run_tile(const Box& box, std::byte* scratch) const {
        T* const sums = reinterpret_cast<T*>(scratch + round_up(plan_bytes_, 64));
        const Index strip = rows_ == 1 ? bins() : 2 * lanes;
        Range range;
        T grain = 0;
        for (Index term = 0; term < terms_; ++term) {
            T* const tile = term == 0 ? sums : sums + rows_ * pitch_;
            const Box covered{box.plane + term, box.top, box.left - work_.before, box.rows + work_.kernel[0] - 1,
                              box.columns + work_.kernel[1] - 1};
            const Index rows = load(tile, *planes_, covered);
            measure(range, tile, rows, covered.columns);
            grain = grain_of(range);
            if (grain == 0)
                break;
            transform(*along_[0], tile, rows, scratch);
            for (Index bin = 0; bin < bins(); bin += strip) {
                const Index count = local::min(strip, bins() - bin);
                transform(*down_[0], tile + 2 * bin, count, scratch);
                multiply(sums + 2 * bin, tile + 2 * bin, spectra_ + term * rows_ * pitch_ + 2 * bin, count);
                if (term + 1 == terms_)
                    transform(*down_[1], sums + 2 * bin, count, scratch);
            }
        }
        if (grain == 0)
            sum_directly(sums, box);
        else
            transform(*along_[1], sums, box.rows, scratch, 1 / static_cast<double>(rows_ * columns_));
        const T shifter = grain * 0x1.8p52;
        target_->type == DType::f32   ? store<float>(sums, box, shifter)
        : target_->type == DType::f64 ? store<double>(sums, box, shifter)
                                      : store<std::int32_t>(sums, box, shifter);
    }

    [[gnu::noinline]] void sum_directly(T* sums, const Box& box) const {
        std::memset(sums, 0, static_cast<std::size_t>(box.rows * pitch_) * sizeof(T));
        const Index taps = work_.kernel[1];
        for (Index row = 0; row < box.rows; ++row) {
            T* const to = sums + row * pitch_;
            for (Index line = 0; line < terms_ * work_.kernel[0]; ++line) {
                const float* const weights = row_of(*kernels_, 0, line);
                const float* const from =
                    row_of(*planes_, box.plane + line / work_.kernel[0], box.top + row + line % work_.kernel[0]);
                for (Index tap = 0; tap < taps; ++tap) {
                    const T weight = weights[tap];
                    const Index shift = box.left - work_.before + tap;
                    const Index end =
                        weight == 0 && work_.skips_zeros ? 0 : local::min(box.columns, planes_->shape()[2] - shift);
                    Index column = local::max<Index>(-shift, 0);
                    for (; column + lanes <= end; column += lanes)
                        Lanes<T>::store(to + column,
                                        Lanes<T>::load(to + column) + widened(from + (shift + column)) * weight);
                    for (; column < end; ++column)
                        to[column] += from[shift + column] * weight;
                }
            }
        }
    }

    /// Adding and subtracting `shifter` rounds to the grain. So a sum that is a multiple of that, such as 0, is exact.
    template <class Sum>
    [[gnu::noinline]] void store(const T* sums, const Box& box, T shifter) const {
        using Sums = simd::Vector<Sum, sizeof(Sum) * lanes>;
        for (Index row = 0; row < box.rows; ++row) {
            Sum* const to = reinterpret_cast<Sum*>(target_->host_address()) +
                            (box.plane * work_.sums[0] + box.top + row) * work_.sums[1] + box.left;
            const Sum* const later = to + local::min<Index>(4, box.rows - 1 - row) * work_.sums[1];
            for (Index column = 0; column < box.columns; column += lanes) {
                __builtin_prefetch(later + column, 1);
                const Value sum = Lanes<T>::load(sums + row * pitch_ + column, box.columns - column);
                const Sums rounded = __builtin_convertvector(opaque(sum + shifter) - shifter, Sums);
                if (column + lanes <= box.columns)
                    simd::store(reinterpret_cast<std::byte*>(to + column), rounded);
                else
                    std::memcpy(to + column, &rounded, static_cast<std::size_t>(box.columns - column) * sizeof(Sum));
            }
        }
    }

    Correlation work_;
    const Source* planes_;
    const Source* kernels_;
    const Source* target_;
    Index rows_;
    Index columns_;
    Index pitch_; // with room for whole registers of the spectrum, and an odd number of cache lines
    Index terms_; // the planes that go into one sum
    Row<std::shared_ptr<const LinePlan<T>>, 2> along_; // forward and inverse
    Row<std::shared_ptr<const LinePlan<T>>, 2> down_;
    Index plan_bytes_ = 0;
    T* spectra_ = nullptr; // of the kernels
    T weight_ = 0;         // the sum of the magnitudes of the weights
};

} // namespace fourier

template <std::same_as<Cpu> B>
struct Correlator<B> {
    Correlation work;

    [[nodiscard]] std::string method() const { return work.method(); }

    void run(std::span<const Source> inputs, const Source& target) const {
        fourier::TileCorrelator<std::conditional_t<std::same_as<B, Cpu>, double, B>>(work, inputs, target).run();
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
