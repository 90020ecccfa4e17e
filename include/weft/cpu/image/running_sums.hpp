#pragma once

// Sums along a row of pixels, each channel apart, in registers.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/cpu/simd/widening.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// `Sum` is unsigned or a float. A result may take the place of any row of sums that it is made from.
template <class Sum>
class RunningSums {
public:
    /// Writes `sums + row`, or `sums - row`.
    template <class From, bool Subtracts = false>
    [[gnu::noinline]] static void add(std::byte* to, const std::byte* sums, const std::byte* row, Index count) {
        Index i = 0;
        for (; i + Index{lanes} <= count; i += Index{lanes}) {
            const V old = simd::load<V>(sums + i * size);
            simd::store(to + i * size, Subtracts ? old - pack<From>(row, i) : old + pack<From>(row, i));
        }
        for (; i < count; ++i) {
            const Sum old = element<Sum>(sums, i);
            simd::store(to + i * size,
                        static_cast<Sum>(Subtracts ? old - element<From>(row, i) : old + element<From>(row, i)));
        }
    }

    /// Writes the running sums of a row, plus those above. Float sums also prefetch a row of sums at `later`.
    template <class From>
    static void scan(std::byte* to, const std::byte* above, const std::byte* row, Index count, Index channels,
                     const std::byte* later = nullptr) {
        V carry{};
        const Index done = channels == 1   ? scan_packs<From, 1>(to, above, row, count, later, carry)
                           : channels == 2 ? scan_packs<From, 2>(to, above, row, count, later, carry)
                           : channels == 3 ? scan_packs<From, 3>(to, above, row, count, later, carry)
                           : channels == 4 ? scan_packs<From, 4>(to, above, row, count, later, carry)
                                           : 0;
        for (Index lead = done; lead < done + channels && lead < count; ++lead) {
            Sum sum = done == 0 ? Sum{0} : carry[lead - done];
            for (Index i = lead; i < count; i += channels) {
                sum = static_cast<Sum>(sum + element<From>(row, i));
                simd::store(to + i * size, static_cast<Sum>(sum + element<Sum>(above, i)));
            }
        }
    }

private:
    using V = simd::Vector<Sum>;
    static constexpr Index size = sizeof(Sum);
    static constexpr std::size_t lanes = simd::lane_count<V>;

    template <class From>
    WEFT_INLINE static Sum element(const std::byte* row, Index i) {
        return static_cast<Sum>(simd::load<From>(row + i * Index{sizeof(From)}));
    }

    template <class From>
    WEFT_INLINE static V pack(const std::byte* row, Index i) {
        const std::byte* const first = row + i * Index{sizeof(From)};
        if constexpr (Float<From>)
            return __builtin_convertvector(simd::load<simd::Vector<From, lanes * sizeof(From)>>(first), V);
        else
            return simd::load_as<Sum, From>(first);
    }

    /// Adds to each lane all those that are a multiple of `Distance` before it.
    template <std::size_t Distance, std::size_t... I>
    WEFT_INLINE static V scan_lanes(V v, std::index_sequence<I...> all) {
        if constexpr (Distance >= lanes)
            return v;
        else
            return scan_lanes<2 * Distance>(v + simd::shift_lanes_up<Distance>(v, all), all);
    }

    /// For each lane of the next pack, the last lane of this one that has the same channel.
    template <std::size_t Channels, std::size_t... I>
    WEFT_INLINE static V carried(V v, std::index_sequence<I...> /*lanes*/) {
        return __builtin_shufflevector(v, v, (lanes - Channels + I % Channels)...);
    }

    /// The running sums of a row plus those above, as far as whole packs go. Returns how many it wrote.
    template <class From, std::size_t Channels>
    [[gnu::noinline]] static Index scan_packs(std::byte* to, const std::byte* above, const std::byte* row, Index count,
                                              [[maybe_unused]] const std::byte* later, V& last_carry) {
        Index i = 0;
        if constexpr (Channels <= lanes) {
            constexpr simd::lane_indices<V> all;
            V carry{};
            for (; i + Index{lanes} <= count; i += Index{lanes}) {
                const V own = scan_lanes<Channels>(pack<From>(row, i), all);
                if constexpr (Float<Sum>) {
                    prefetch_ahead(row + i * Index{sizeof(From)});
                    prefetch(reinterpret_cast<std::uintptr_t>(later) + static_cast<std::uintptr_t>(i * size));
                } else {
                    prefetch_ahead(to + i * size);
                }
                simd::store(to + i * size, own + carry + simd::load<V>(above + i * size));
                // Where the channels keep their lanes, the next pack waits for one addition and no shuffle.
                carry =
                    lanes % Channels == 0 ? carry + carried<Channels>(own, all) : carried<Channels>(own + carry, all);
            }
            last_carry = carry;
        }
        return i;
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
