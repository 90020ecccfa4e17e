#pragma once

// Looks bytes up in a table of 256 entries that is held in registers.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/byte_shuffle.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

using TableBytes = Vector<std::uint8_t>;

// `widest_table_entry` is the most bytes in an entry for which a ByteTable for each is faster than scalar loads.
#if defined(WEFT_SIMD_NEON)

inline constexpr std::size_t widest_table_entry = 1;

class ByteTable {
public:
    void load_from(const std::byte* entries) {
        for (std::size_t i = 0; i < 4; ++i)
            quarters_[i] = vld1q_u8_x4(reinterpret_cast<const std::uint8_t*>(entries) + 64 * i);
    }

    WEFT_INLINE TableBytes operator[](TableBytes at) const {
        return (vqtbl4q_u8(quarters_[0], at) | vqtbl4q_u8(quarters_[1], at ^ 64)) |
               (vqtbl4q_u8(quarters_[2], at ^ 128) | vqtbl4q_u8(quarters_[3], at ^ 192));
    }

private:
    std::array<uint8x16x4_t, 4> quarters_;
};

#elif WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)

inline constexpr std::size_t widest_table_entry = 4;

class ByteTable {
public:
    void load_from(const std::byte* entries) { std::memcpy(quarters_.data(), entries, 256); }

    WEFT_INLINE TableBytes operator[](TableBytes at) const {
        const __m512i order = reinterpret_cast<__m512i>(at);
        return bits_as<std::uint8_t>(_mm512_mask_blend_epi8(
            _mm512_movepi8_mask(order), _mm512_permutex2var_epi8(quarters_[0], order, quarters_[1]),
            _mm512_permutex2var_epi8(quarters_[2], order, quarters_[3])));
    }

private:
    std::array<Vector<long long>, 4> quarters_;
};

#elif WEFT_SIMD_BYTES >= 32

inline constexpr std::size_t widest_table_entry = 1;

class ByteTable {
public:
    void load_from(const std::byte* entries) {
        for (std::size_t i = 0; i < 16; ++i)
            rows_[i] = load_parts<0>(entries + 16 * i);
    }

    WEFT_INLINE TableBytes operator[](TableBytes at) const { return among<0, 16>(at); }

private:
    /// The low bits choose within each row of 16 entries, and each higher bit between two halves of the rows.
    template <std::size_t First, std::size_t Rows>
    [[nodiscard]] WEFT_INLINE TableBytes among(TableBytes at) const {
        if constexpr (Rows == 1) {
            return shuffle_bytes(rows_[First], at & 15);
        } else {
            constexpr std::uint8_t bit = 8 * Rows;
            return blend_bytes(among<First, Rows / 2>(at), among<First + Rows / 2, Rows / 2>(at),
                               bits_as<std::int8_t>((at & bit) == bit));
        }
    }

    std::array<TableBytes, 16> rows_;
};

#else

inline constexpr std::size_t widest_table_entry = 0;

class ByteTable;

#endif

/// Register `Part` of the entries whose bytes are in `Width` planes.
template <std::size_t Part, std::size_t Width, std::size_t... I>
WEFT_INLINE TableBytes interleave_planes(const std::array<TableBytes, Width>& planes,
                                         std::index_sequence<I...> /*bytes*/) {
    constexpr std::size_t lanes = sizeof...(I);
    constexpr auto plane = [](std::size_t byte) { return (Part * lanes + byte) % Width; };
    constexpr auto origin = [=](std::size_t byte) { return (Part * lanes + byte) / Width + plane(byte) % 2 * lanes; };
    const TableBytes low = __builtin_shufflevector(planes[0], planes[1 % Width], origin(I)...);
    const TableBytes high = __builtin_shufflevector(planes[2 % Width], planes[3 % Width], origin(I)...);
    return __builtin_shufflevector(low, high, (plane(I) < 2 ? I : I + lanes)...);
}

/// Writes an entry of `Width` bytes for each of at least a register's worth of indices. Byte `b` of entry `i` is
/// `planes[256 * b + i]`.
template <std::size_t Width, class Table = ByteTable>
void look_up_bytes(std::byte* to, const std::byte* planes, const std::byte* indices, std::size_t count) {
    [&]<std::size_t... B>(std::index_sequence<B...> /*planes*/) {
        std::array<Table, Width> tables;
        (tables[B].load_from(planes + 256 * B), ...);
        std::byte* const first = to;
        const std::byte* const from = indices;
        const std::size_t last = count - register_bytes;
        for (std::size_t done = 0; done < last + register_bytes; done += register_bytes) {
            const std::size_t at = done < last ? done : last;
            const TableBytes index = load<TableBytes>(from + at);
            const std::array<TableBytes, Width> found{tables[B][index]...};
            (store(first + at * Width + B * register_bytes, interleave_planes<B>(found, lane_indices<TableBytes>())),
             ...);
        }
    }(std::make_index_sequence<Width>());
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail
