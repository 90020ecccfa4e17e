#pragma once

// The softmax of a row whose scores arrive a block at a time. Powers are taken below the largest score so far, and what
// has been summed is scaled down when that rises.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/simd/math.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/widening.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// How a line of a mask changes the scores.
enum class MaskUse : std::uint8_t { none, selects, adds, adds_or_hides };

template <class T>
struct RunningSoftmax {
    using V = simd::Vector<T>;

    T peak = lowest_v<T>;
    T total = 0;
    T shrinkage = 0; ///< by which the last block scaled the earlier sums

    /// Scales and masks `count` scores in place, and fills their last register with minus infinity.
    template <MaskUse use>
    [[gnu::noinline]] void find_peak(std::byte* scores, Index count, T scale, const std::byte* mask) {
        const V hidden = simd::splat(-infinity_v<T>);
        V peaks = simd::splat(peak);
        for (Index at = 0; at < count; at += lanes) {
            V score = unfused(simd::load<V>(scores + at * size) * scale);
            if constexpr (use == MaskUse::selects) {
                score = simd::load_as<Bits, std::uint8_t>(mask + at) != 0 ? score : hidden;
            } else if constexpr (use != MaskUse::none) {
                const V addend = simd::load<V>(mask + at * size);
                score = use == MaskUse::adds ? score + addend : addend == hidden ? hidden : score + addend;
            }
            if (at + lanes > count) [[unlikely]]
                score = ramp(simd::lane_indices<V>()) < static_cast<Bits>(count - at) ? score : hidden;
            simd::store(scores + at * size, score);
            peaks = simd::apply<Op::maximum>(peaks, score);
        }
        peaks = simd::fold_lanes<Op::maximum>(peaks);
        shrinkage = simd::math::evaluate<Op::exp>(peak - peaks)[0];
        peak = peaks[0];
    }

    /// Replaces those scores by their powers, and what follows them up to `width` by zeros.
    [[gnu::noinline]] void take_powers(std::byte* scores, Index count, Index width) {
        const V peaks = simd::splat(peak);
        V sums{};
        Index at = 0;
#pragma GCC unroll 2
        for (; at < count; at += lanes) {
            const V power = simd::math::evaluate<Op::exp>(simd::load<V>(scores + at * size) - peaks);
            simd::store(scores + at * size, power);
            sums += power;
        }
        for (; at < width; at += lanes)
            simd::store(scores + at * size, V{});
        total = unfused(total * shrinkage) + simd::sum_lanes(sums)[0];
    }

private:
    using Bits = signed_t<sizeof(T)>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = simd::lane_count<V>;

    template <std::size_t... I>
    WEFT_INLINE static simd::Vector<Bits> ramp(std::index_sequence<I...> /*lanes*/) {
        return simd::Vector<Bits>{static_cast<Bits>(I)...};
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
