#pragma once

// The bilateral filter on the CPU. Computing a weight takes less time than gathering it from a table.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/image/bilateral.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T, std::size_t Channels>
class BilateralRows {
public:
    BilateralRows(const BilateralWindow& window, const Source& planes, const Source& target)
        : window_(&window), from_(planes.host_address()), to_(target.host_address()), pitch_(planes.shape()[2] * size),
          plane_(planes.shape()[1] * pitch_), height_(target.shape()[1]), width_(target.shape()[2]) {}

    void run() const {
        const Index work = 8 * static_cast<Index>(Channels * window_->taps.size());
        const int threads = threads_for(height_ * width_, work, height_);
        const Index tasks = local::min<Index>(height_, 4 * threads);
        parallel_for(tasks, threads, [&](Index task, int /*slot*/) {
            const Interval rows = share_of(height_, task, tasks);
            for (Index row = rows.begin; row < rows.end; ++row)
                filter_row(row, std::make_index_sequence<Channels>());
        });
    }

private:
    using Floats = simd::Vector<std::conditional_t<Channels != 0, float, T>>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = simd::register_bytes / sizeof(float);
    static_assert(lanes <= BilateralWindow::spare_columns + 1);

    WEFT_INLINE static Floats load(const std::byte* from) {
        if constexpr (Float<T>)
            return simd::load<Floats>(from);
        else
            return __builtin_convertvector((simd::load_as<std::int32_t, T>(from)), Floats);
    }

    WEFT_INLINE static void store(std::byte* to, Floats values, Index count) {
        const auto store_first = [&](const auto& elements) {
            if (count >= lanes)
                std::memcpy(to, &elements, lanes * sizeof(T));
            else
                std::memcpy(to, &elements, static_cast<std::size_t>(count) * sizeof(T));
        };
        if constexpr (Float<T>) {
            store_first(values);
        } else {
            const auto words = __builtin_convertvector(values + 0.5F, simd::Vector<std::int32_t>);
            const auto halves = simd::narrow<std::uint16_t>(words, words);
            store_first(simd::narrow<T>(halves, halves));
        }
    }

    WEFT_INLINE static Floats multiply_add(Floats a, Floats b, Floats sum) {
        return simd::PlainWords<simd::lane_t<Floats>>::multiply_add(a, b, sum);
    }

    /// 2^x for x up to 0, within 4e-6 of it. It stops at 2^-64, so that no product is denormal. Floats get 0 there,
    /// since their differences have no bound.
    WEFT_INLINE static Floats weight_of(Floats x) {
        const Floats bounded = simd::apply<Op::maximum>(simd::splat(-64.0F), x);
        const auto whole = __builtin_convertvector(bounded, simd::Vector<std::int32_t>);
        const Floats fraction = bounded - __builtin_convertvector(whole, Floats);
        Floats power = multiply_add(fraction, simd::splat(0.0068318766F), simd::splat(0.053223543F));
        power = multiply_add(fraction, power, simd::splat(0.23945672F));
        power = multiply_add(fraction, power, simd::splat(0.69306357F));
        power = multiply_add(fraction, power, simd::splat(1.0F));
        const auto bits = simd::bits_as<std::uint32_t>(power) + (simd::bits_as<std::uint32_t>(whole) << 23);
        return simd::bits_as<float>(Float<T> ? bits & simd::bits_as<std::uint32_t>(x > -64.0F) : bits);
    }

    /// Summing the differences from the centre leaves a flat image exactly as it is.
    template <std::size_t... C>
    [[gnu::flatten]] void filter_row(Index row, std::index_sequence<C...> /*channels*/) const {
        const Floats range = simd::splat(window_->range);
        for (Index column = 0; column < width_; column += lanes) {
            const std::byte* const corner = from_ + row * pitch_ + column * size;
            const std::array<Floats, Channels> centre{
                load(corner + Index{C} * plane_ + window_->radius * (pitch_ + size))...};
            std::array<Floats, Channels> sums{};
            Floats total = simd::splat(1.0F);
            for (const BilateralWindow::Tap& tap : window_->taps) {
                const std::byte* const at = corner + tap.row * pitch_ + tap.column * size;
                const std::array<Floats, Channels> change{(load(at + Index{C} * plane_) - centre[C])...};
                const Floats distance = Channels == 1 ? change[0] : (... + simd::apply<Op::abs>(change[C]));
                const Floats weight = weight_of(multiply_add(distance * range, distance, simd::splat(tap.spatial)));
                ((sums[C] = multiply_add(weight, change[C], sums[C])), ...);
                total += weight;
            }
            (store(to_ + ((Index{C} * height_ + row) * width_ + column) * size, centre[C] + sums[C] / total,
                   width_ - column),
             ...);
        }
    }

    const BilateralWindow* window_;
    const std::byte* from_;
    std::byte* to_;
    Index pitch_;
    Index plane_;
    Index height_;
    Index width_;
};

} // namespace cpu

template <std::same_as<Cpu> B>
struct Bilateral<B> {
    static void run(const BilateralWindow& window, const Source& planes, const Source& target) {
        const auto filter = [&]<class T>(T) {
            if (target.shape()[0] == 1)
                cpu::BilateralRows<T, 1>(window, planes, target).run();
            else
                cpu::BilateralRows<T, 3>(window, planes, target).run();
        };
        if (target.type == DType::u8)
            filter(std::uint8_t{});
        else
            filter(float{});
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
