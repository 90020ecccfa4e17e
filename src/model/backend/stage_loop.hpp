#pragma once

// The commonest steps of quantised layers, on x86. Their factors are the same for all rows, so these loops keep them in
// registers, where the compiled formulas would load and prepare them for each element.

#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/simd/fixed_point.hpp>
#include <weft/cpu/simd/widening.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail::model {

/// A kernel that runs `general` for the operands that its own loop does not take.
class SpecialKernel : public cpu::Kernel {
protected:
    SpecialKernel(const cpu::Kernel& general, PlaneLoop own) : Kernel(general), general_(&general) {
        plane_loop = own;
        loop = [](const Kernel& kernel, std::byte* const* ports, Index count) {
            general_of(kernel).loop(general_of(kernel), ports, count);
        };
    }

    static const Kernel& general_of(const Kernel& kernel) {
        return *static_cast<const SpecialKernel&>(kernel).general_;
    }
    static bool is_scalar(const cpu::Plane& port) { return port.pitch == 0 && port.step == 0; }

private:
    const Kernel* general_;
};

/// Function::fixed_stage. x86 has no instruction for its first rounding, so this merges both into one addend.
template <class T>
class StageKernel : public SpecialKernel {
public:
    explicit StageKernel(const cpu::Kernel& general) : SpecialKernel(general, &run_plane) {}

private:
    enum Port : std::uint8_t { sums, bias, multiplier, shift, zero_point, low, high, target };

    using V = simd::Vector<std::int32_t>;
    using Wide = simd::Vector<std::uint64_t>;
    static constexpr Index pack = simd::register_bytes;

    /// With `x = (sum * multiplier + 2^30) >> 31`, the result is `(x - (x < 0) + 2^shift) >> (shift + 1)`.
    struct Factors {
        V biases;
        V even;
        V odd;
        Wide even_addends;
        Wide odd_addends;
        V shifts;

        WEFT_INLINE Factors(const cpu::Plane* ports, Index column)
            : biases(simd::load<V>(ports[bias].at(0, column))), even(simd::load<V>(ports[multiplier].at(0, column))),
              odd(odd_lanes(even, simd::lane_indices<V>())), shifts(simd::load<V>(ports[shift].at(0, column))) {
            const Wide halves =
                simd::bits_as<std::uint64_t>(simd::shift_lanes<true>(simd::splat(std::int32_t{1}), shifts));
            even_addends = (halves << 32U >> 1U) + (1U << 30U);
            odd_addends = (halves >> 32U << 31U) + (1U << 30U);
        }

        /// Where negative results are clamped, the direction of their ties does not matter.
        template <bool rectifies>
        [[nodiscard]] WEFT_INLINE V apply(const std::byte* from) const {
            const V sum = simd::apply<Op::add>(simd::load<V>(from), biases);
            const auto product = [](V a, V b, Wide addend) {
                const Wide sign = rectifies ? Wide{} : simd::bits_as<std::uint64_t>(a) & (1U << 31U);
                return simd::bits_as<std::int32_t>(simd::multiply_even(a, b) + (addend - sign));
            };
            constexpr simd::lane_indices<V> lanes;
            return simd::shift_lanes<false>(
                high_halves(product(sum, even, even_addends), product(odd_lanes(sum, lanes), odd, odd_addends), lanes),
                shifts);
        }
    };

    template <std::size_t... I>
    WEFT_INLINE static V odd_lanes(V v, std::index_sequence<I...> /*lanes*/) {
        return __builtin_shufflevector(v, v, (I | 1U)...);
    }

    template <std::size_t... I>
    WEFT_INLINE static V high_halves(V even, V odd, std::index_sequence<I...> lanes) {
        return __builtin_shufflevector(odd_lanes(even, lanes), odd, (I % 2 == 0 ? I : I + sizeof...(I))...);
    }

    template <bool rectifies>
    [[gnu::noinline, gnu::flatten]] static void run_columns(const cpu::Plane* ports, Index lines, Index width) {
        const simd::Vector<std::int16_t> zero = simd::splat(simd::load<std::int16_t>(ports[zero_point].address));
        const simd::Vector<T> least = simd::splat(simd::load<T>(ports[low].address));
        const simd::Vector<T> most = simd::splat(simd::load<T>(ports[high].address));
        const Index from_pitch = ports[sums].pitch;
        const Index to_pitch = ports[target].pitch;
        for (Index next = 0; next < width; next += pack) {
            const Index column = std::min(next, width - pack);
            const Factors first(ports, column);
            const Factors second(ports, column + pack / 4);
            const Factors third(ports, column + pack / 2);
            const Factors fourth(ports, column + 3 * pack / 4);
            const std::byte* from = ports[sums].at(0, column);
            std::byte* to = ports[target].at(0, column);
            for (Index line = 0; line < lines; ++line, from += from_pitch, to += to_pitch) {
                const auto pair = [&](const Factors& a, const Factors& b, const std::byte* at) {
                    return simd::apply<Op::add_sat>(
                        simd::saturating_narrow<std::int16_t>(a.template apply<rectifies>(at),
                                                              b.template apply<rectifies>(at + pack)),
                        zero);
                };
                const simd::Vector<T> bytes =
                    simd::saturating_narrow<T>(pair(first, second, from), pair(third, fourth, from + 2 * pack));
                simd::store(to, simd::apply<Op::minimum>(simd::apply<Op::maximum>(bytes, least), most));
            }
        }
    }

    static void run_plane(const Kernel& kernel, const cpu::Plane* ports, Index lines, Index width, cpu::Stores stores,
                          cpu::Lookahead* lookahead) {
        if (lines < 2 || ports[sums].step == 0 || ports[bias].pitch != 0 || ports[multiplier].pitch != 0 ||
            ports[shift].pitch != 0 || !is_scalar(ports[zero_point]) || !is_scalar(ports[low]) ||
            !is_scalar(ports[high]) || lines * ports[sums].pitch > 65536)
            return general_of(kernel).plane_loop(general_of(kernel), ports, lines, width, stores, lookahead);
        const bool rectifies = simd::load<T>(ports[low].address) >= simd::load<std::int16_t>(ports[zero_point].address);
        (rectifies ? &run_columns<true> : &run_columns<false>)(ports, lines, width);
    }
};

/// Function::add_aligned, with the zero points and the last rounding folded into constants.
template <class T>
class AlignedSumKernel : public SpecialKernel {
public:
    explicit AlignedSumKernel(const cpu::Kernel& general) : SpecialKernel(general, &run_plane) {}

private:
    enum Port : std::uint8_t { coarse, fine, coarse_zero_point, fine_zero_point, multiplier, exponent, target };

    using V = simd::Vector<std::int32_t>;

    [[gnu::flatten]] static void run_plane(const Kernel& kernel, const cpu::Plane* ports, Index lines, Index width,
                                           cpu::Stores stores, cpu::Lookahead* lookahead) {
        const auto scalar = [&](Port port) { return simd::load<std::int32_t>(ports[port].address); };
        if (lines == 0 || ports[coarse].step == 0 || ports[fine].step == 0 ||
            !std::all_of(ports + coarse_zero_point, ports + target, is_scalar))
            return general_of(kernel).plane_loop(general_of(kernel), ports, lines, width, stores, lookahead);
        constexpr Index pack = simd::lane_count<V>;
        const V high = simd::splat(scalar(multiplier) >> 11);
        const V low = simd::splat(scalar(multiplier) & 2047);
        const V zero = simd::splat(scalar(fine_zero_point));
        const V shift = simd::splat(-scalar(exponent));
        const V addend = simd::splat(1 - scalar(coarse_zero_point) * (1 << 20));
        for (Index line = 0; line < lines; ++line) {
            const std::byte* const first = ports[coarse].at(line, 0);
            const std::byte* const second = ports[fine].at(line, 0);
            std::byte* const to = ports[target].at(line, 0);
            for (Index next = 0; next < width; next += pack) {
                const Index at = std::min(next, width - pack);
                const V steps = simd::load_as<std::int32_t, T>(second + at) - zero;
                const V product = steps * high + ((steps * low + 1024) >> 11);
                const V twice = simd::shift_lanes<false>(product + product + (product >> 31), shift);
                simd::store(to + 4 * at, ((simd::load_as<std::int32_t, T>(first + at) << 20) + addend + twice) >> 1);
            }
        }
    }
};

} // namespace weft::detail::model
