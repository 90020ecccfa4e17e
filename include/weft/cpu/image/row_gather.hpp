#pragma once

// A sequence of registers, each gathered from a row at offsets that are the same for every row. Offsets that lie close
// together cost one byte shuffle, several times less than a hardware gather.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/simd/pick.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

struct Register {
    simd::Vector<std::uint8_t> bytes;
};

/// Each element of type `T` lands in the low bytes of a `Lane`, whose other bytes are 0.
template <class T, class Lane>
class RowGather {
    struct Windows {
        std::array<std::int32_t, simd::window_count> starts;
        bool continues;       ///< the register also has bytes from the next windows
        std::uint64_t wanted; ///< a bit for each byte that is picked, if the rows have gaps
    };

public:
    static constexpr std::size_t lanes = simd::register_bytes / sizeof(Lane);
    static constexpr std::int32_t unused = std::numeric_limits<std::int32_t>::max();
    using Offsets = std::array<std::int32_t, lanes>;

    /// Rows must have at least `simd::window_bytes`.
    RowGather(Index row_bytes, std::size_t registers, bool has_gaps = false)
        : last_start_(static_cast<std::int32_t>(row_bytes - Index{simd::window_bytes})), has_gaps_(has_gaps),
          windows_(registers), positions_(registers) {}

    /// Appends a register, given the offset in bytes of each lane. An unused lane gets any element, or 0.
    void add(Offsets offsets) {
        ++registers_;
        if constexpr (!simd::can_look_up_bytes) {
            for (const std::int32_t offset : offsets)
                offsets_.push_back(offset == unused ? 0 : offset);
        } else {
            while (add_windows(offsets)) {
            }
        }
    }

    /// Whether each register takes only one shuffle.
    [[nodiscard]] bool is_compact() const { return windows_.size() <= registers_; }

    /// Gathers from some rows together, which then share the loads of the tables. `HasGaps` is as for the constructor,
    /// and `IsCompact` may be set if the gather is.
    template <std::size_t Rows, bool HasGaps = false, bool IsCompact = false>
    class Reader {
    public:
        using Registers = std::array<simd::Vector<std::uint8_t>, Rows>;

        Reader(const RowGather& gather, const std::byte* row, Index pitch)
            : row_(row), pitch_(pitch), windows_(gather.windows_.begin()), positions_(gather.positions_.begin()),
              offsets_(gather.offsets_.begin()) {}

        WEFT_INLINE Registers next() {
            Registers bytes{};
            if constexpr (!simd::can_look_up_bytes) {
                for (std::size_t row = 0; row < Rows; ++row) {
                    simd::Vector<Lane> elements{};
#pragma GCC unroll 16
                    for (std::size_t lane = 0; lane < lanes; ++lane)
                        elements[lane] = simd::load<unsigned_t<sizeof(T)>>(start_of(row) + offsets_[lane]);
                    bytes[row] = simd::bits_as<std::uint8_t>(elements);
                }
                offsets_ += lanes;
            } else {
                pick(bytes);
                while (!IsCompact && __builtin_expect(windows_[-1].continues, 0))
                    pick(bytes);
            }
            return bytes;
        }

    private:
        [[nodiscard]] WEFT_INLINE const std::byte* start_of(std::size_t row) const {
            return row_ + static_cast<Index>(row) * pitch_;
        }

        WEFT_INLINE void pick(Registers& bytes) {
            const Windows& windows = *windows_++;
            const simd::Vector<std::uint8_t> positions = positions_++->bytes;
#pragma GCC unroll 4
            for (std::size_t row = 0; row < Rows; ++row)
                bytes[row] |=
                    simd::pick_bytes<HasGaps>(start_of(row), windows.starts.data(), positions, windows.wanted);
        }

        const std::byte* row_;
        Index pitch_;
        const Windows* windows_;
        const Register* positions_;
        const std::int32_t* offsets_;
    };

private:
    /// Takes what one window for each part can reach out of `offsets`, and returns whether any are left.
    bool add_windows(Offsets& offsets) {
        constexpr std::size_t part_lanes = lanes / simd::window_count;
        constexpr std::int32_t reach = simd::window_bytes - sizeof(T);
        // In a lane: 1 in each byte of the element, each byte's number, and no_byte beyond the element.
        constexpr std::uint64_t ones = ~std::uint64_t{0} / 255;
        constexpr std::uint64_t own = ~std::uint64_t{0} >> (64 - 8 * sizeof(T));
        constexpr Lane step = static_cast<Lane>(ones & own);
        constexpr Lane first = static_cast<Lane>((0x0706050403020100U & own) | (ones * simd::no_byte & ~own));
        Windows windows{};
        std::array<Lane, lanes> positions;
        std::int32_t left = 0;
        for (std::size_t part = 0; part < simd::window_count; ++part) {
            std::int32_t start = last_start_;
            for (std::size_t lane = part * part_lanes; lane < (part + 1) * part_lanes; ++lane)
                start = offsets[lane] < start ? offsets[lane] : start;
            for (std::size_t lane = part * part_lanes; lane < (part + 1) * part_lanes; ++lane) {
                const std::int32_t place = offsets[lane] - start;
                positions[lane] =
                    static_cast<Lane>(place <= reach ? first + step * static_cast<Lane>(place) : ones * simd::no_byte);
                offsets[lane] = place <= reach ? unused : offsets[lane];
                left |= offsets[lane] ^ unused;
            }
            windows.starts[part] = start;
        }
        for (std::size_t lane = 0; has_gaps_ && lane < lanes; ++lane) {
            if (const std::size_t place = positions[lane] % 256U; place != simd::no_byte)
                windows.wanted |= ((std::uint64_t{1} << sizeof(T)) - 1)
                                  << (lane / part_lanes * simd::window_bytes + place);
        }
        windows.continues = left != 0;
        windows_.push_back(windows);
        std::memcpy(&positions_.push_back(Register()), positions.data(), sizeof(Register));
        return windows.continues;
    }

    std::int32_t last_start_;
    bool has_gaps_;
    std::size_t registers_ = 0;
    List<Windows> windows_;
    List<Register> positions_;
    List<std::int32_t> offsets_; ///< where there is no byte shuffle
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
