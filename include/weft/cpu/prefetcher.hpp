#pragma once

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

/// Fetches the next row of a pass in portions, between the stages of this one. Only the first and last stages touch
/// memory, so the hardware's own prefetcher would sit idle while the others compute.
class Prefetcher {
public:
    explicit Prefetcher(Index portions) : portions_(portions) {}

    /// Follows rows of `bytes` that lie `pitch` apart, where row 0 is at `start`.
    void follow(std::uintptr_t start, Index pitch, Index bytes) {
        if (pitch != 0 && bytes <= most_bytes)
            streams_.push_back({start, pitch, round_up(divide_up(bytes, portions_), line_bytes), bytes});
    }

    /// A row outside the tensor does no harm, since a prefetch is only a hint.
    void fetch(Index row, Index portion) const {
        for (const Stream& stream : streams_) {
            const std::uintptr_t start = stream.start + static_cast<std::uintptr_t>(row * stream.pitch);
            const Index begin = portion * stream.portion_bytes;
            const Index end = begin + stream.portion_bytes < stream.bytes ? begin + stream.portion_bytes : stream.bytes;
#pragma GCC unroll 4
            for (Index byte = begin; byte < end; byte += line_bytes) // NOLINTNEXTLINE(performance-no-int-to-ptr)
                __builtin_prefetch(reinterpret_cast<const void*>(start + static_cast<std::uintptr_t>(byte)), 0, 2);
            __asm__ volatile(""); // GCC takes a function that only prefetches for one without effect
        }
    }

private:
    static constexpr Index line_bytes = 64;
    static constexpr Index most_bytes = Index{64} << 10U;

    struct Stream {
        std::uintptr_t start;
        Index pitch;
        Index portion_bytes;
        Index bytes;
    };

    Index portions_;
    List<Stream> streams_;
};

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA
