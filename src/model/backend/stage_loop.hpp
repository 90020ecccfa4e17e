#pragma once

// Function::fixed_stage on x86, which has no instruction for its first rounding. A layer's factors are the same for all
// rows, so this loop goes down the rows with the factors in registers, and merges both roundings into one addend.

#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/simd/fixed_point.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail::model {

/// It runs `general` if the factors differ from row to row.
template <class T>
class StageKernel : public cpu::Kernel {
public:
    explicit StageKernel(const cpu::Kernel& general) : Kernel(general), general_(&general) {
        plane_loop = &run_plane;
        loop = &run_line;
    }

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

    static void run_line(const Kernel& kernel, std::byte* const* ports, Index count) {
        const Kernel& general = *static_cast<const StageKernel&>(kernel).general_;
        general.loop(general, ports, count);
    }

    static void run_plane(const Kernel& kernel, const cpu::Plane* ports, Index lines, Index width, cpu::Stores stores,
                          cpu::Lookahead* lookahead) {
        const auto is_scalar = [&](Port port) { return ports[port].pitch == 0 && ports[port].step == 0; };
        if (lines < 2 || ports[sums].step == 0 || ports[bias].pitch != 0 || ports[multiplier].pitch != 0 ||
            ports[shift].pitch != 0 || !is_scalar(zero_point) || !is_scalar(low) || !is_scalar(high) ||
            lines * ports[sums].pitch > 65536) {
            const Kernel& general = *static_cast<const StageKernel&>(kernel).general_;
            return general.plane_loop(general, ports, lines, width, stores, lookahead);
        }
        const bool rectifies = simd::load<T>(ports[low].address) >= simd::load<std::int16_t>(ports[zero_point].address);
        (rectifies ? &run_columns<true> : &run_columns<false>)(ports, lines, width);
    }

    const Kernel* general_;
};

} // namespace weft::detail::model
