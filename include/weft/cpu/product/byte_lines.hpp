#pragma once

// Turns lines of bytes into what `simd::ByteWords` multiplies, a few at a time and in cache.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/simd/masked.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/shuffle.hpp>
#include <weft/cpu/simd/widening.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The change from a stored byte to an element of a word, which is a byte of the other kind or a centred `int16`.
struct ByteShift {
    using Element = unsigned_t<sizeof(simd::ByteWords::Left)>;
    static constexpr Index element_size = sizeof(Element);
    static constexpr Index per_word = 4 / element_size;

    std::uint8_t flip = 0;
    std::uint16_t subtracted = 0; ///< from the flipped byte, if elements are wider

    ByteShift() = default;
    /// Where elements are bytes, `shift` is 0 or changes their kind.
    ByteShift(DType type, std::int32_t shift)
        : flip(static_cast<std::uint8_t>(per_word == 4       ? shift
                                         : type == DType::i8 ? 128
                                                             : 0)),
          subtracted(static_cast<std::uint16_t>(per_word == 4 ? 0 : shift + flip)) {}

    [[nodiscard]] bool changes_nothing() const { return per_word == 4 && flip == 0; }

    [[nodiscard]] Element operator()(std::byte byte) const {
        return static_cast<Element>((static_cast<std::uint8_t>(byte) ^ flip) - subtracted);
    }

    /// The two lines do not overlap.
    [[gnu::noinline]] void convert(std::byte* to, const std::byte* from, Index count) const {
        using V = simd::Vector<Element>;
        constexpr Index lanes = simd::lane_count<V>;
        const ByteShift shift = *this;
        if (count >= lanes) {
            for (Index at = 0; at < count; at += lanes) {
                const Index first = at + lanes < count ? at : count - lanes;
                simd::store(to + first * element_size, shift.of(simd::load_as<Element, std::uint8_t>(from + first)));
            }
        } else if constexpr (simd::has_lane_masks && per_word == 4) {
            const simd::LaneMask mask = simd::first_lanes(count);
            simd::store_masked(to, shift.of(simd::load_masked<V>(from, mask)), mask);
        } else {
            for (Index at = 0; at < count; ++at)
                simd::store(to + at * element_size, shift(from[at]));
        }
    }

    /// Makes a word of the bytes at each position of `per_word` lines.
    [[gnu::noinline]] void interleave(std::byte* to, std::array<const std::byte*, per_word> lines, Index count) const {
        constexpr Index lanes = per_word == 4 ? simd::register_bytes : simd::register_bytes / 4;
        const ByteShift shift = *this;
        for (Index at = 0; count >= lanes && at < count; at += lanes) {
            const Index first = at + lanes < count ? at : count - lanes;
            shift.interleave_block(to + 4 * first, lines, first, std::make_index_sequence<per_word>());
        }
        for (Index at = 0; count < lanes && at < count * per_word; ++at)
            simd::store(to + at * element_size, shift(lines[static_cast<std::size_t>(at % per_word)][at / per_word]));
    }

private:
    [[nodiscard]] WEFT_INLINE simd::Vector<Element> of(simd::Vector<Element> bytes) const {
        const simd::Vector<Element> flipped = bytes ^ simd::splat(Element{flip});
        return per_word == 4 ? flipped : flipped - simd::splat(static_cast<Element>(subtracted));
    }

    /// Deals groups of four bytes out to the parts of 16, within which `riffle` works.
    template <std::size_t... I>
    WEFT_INLINE static simd::Vector<Element> dealt(simd::Vector<std::uint32_t> groups,
                                                   std::index_sequence<I...> /*groups*/) {
        return simd::bits_as<Element>(__builtin_shufflevector(groups, groups, (I % 4 * (sizeof...(I) / 4) + I / 4)...));
    }

    template <std::size_t... L>
    WEFT_INLINE void interleave_block(std::byte* to, const std::array<const std::byte*, per_word>& lines, Index at,
                                      std::index_sequence<L...> all) const {
        using Groups = simd::Vector<std::uint32_t>;
        if constexpr (sizeof...(L) == 4) {
            const std::array<simd::Vector<Element>, 4> words = simd::riffle<4, simd::Vector<Element>>(
                {of(dealt(simd::load<Groups>(lines[L] + at), simd::lane_indices<Groups>()))...}, all);
            (simd::store(to + L * simd::register_bytes, words[L]), ...);
        } else {
            simd::store(to, of(simd::bits_as<Element>(
                                simd::make_pairs(simd::load_as<std::int32_t, std::uint8_t>(lines[L] + at)...))));
        }
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
