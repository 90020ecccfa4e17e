#pragma once

// Software prefetching, for passes that leave memory idle for a while: from inside a loop, or between loops.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Asks for a line in the second-level cache. An address outside a tensor does no harm, since it is only a hint.
WEFT_INLINE void prefetch(std::uintptr_t address) {
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2); // NOLINT(performance-no-int-to-ptr)
    __asm__ volatile(""); // GCC takes a function that only prefetches for one without effect
}

template <std::size_t Bytes>
WEFT_INLINE void prefetch_bytes(std::uintptr_t address) {
    prefetch(address);
    if constexpr (Bytes > 64)
        prefetch_bytes<Bytes - 64>(address + 64);
}

/// For a loop that moves steadily through memory: asks for a later line, in the first-level cache.
WEFT_INLINE void prefetch_ahead(const std::byte* at) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + 1536));
}

/// Two ranges of memory that a later tile needs. A pass that sweeps over its rows several times touches memory only in
/// the first sweep and the last, so every sweep prefetches a share of them as it goes.
struct Lookahead {
    struct Stream {
        std::uintptr_t address = 0;
        std::uintptr_t step = 0;
    };

    Stream input;
    Stream output;

    /// For how many of a kernel's lanes a prefetch stream advances one step. A reduction is short, so it prefetches
    /// little.
    static constexpr Index map_lanes = 16;
    static constexpr Index fold_lanes = 64;

    template <Index Lanes, Index StepLanes>
    WEFT_INLINE void advance() {
        prefetch(input.address += input.step);
        prefetch(output.address += output.step);
        if constexpr (Lanes > StepLanes)
            advance<Lanes - StepLanes, StepLanes>();
    }
};

/// Prefetches the next row of a pass in portions, between the stages of this one. Only the first and last stages touch
/// memory, so the hardware's own prefetcher would sit idle while the others compute.
class Prefetcher {
public:
    explicit Prefetcher(Index portions) : portions_(portions) {}

    /// Follows rows of `bytes` that lie `pitch` apart, where row 0 is at `start`.
    void follow(std::uintptr_t start, Index pitch, Index bytes) {
        if (pitch != 0 && bytes <= most_bytes && streams_.size() < most_streams)
            streams_.push_back({start, pitch, round_up(divide_up(bytes, portions_), line_bytes), bytes});
    }

    void fetch(Index row, Index portion) const {
        for (const Stream& stream : streams_) {
            const std::uintptr_t start = stream.start + static_cast<std::uintptr_t>(row * stream.pitch);
            const Index begin = portion * stream.portion_bytes;
            const Index end = begin + stream.portion_bytes < stream.bytes ? begin + stream.portion_bytes : stream.bytes;
#pragma GCC unroll 4
            for (Index byte = begin; byte < end; byte += line_bytes)
                prefetch(start + static_cast<std::uintptr_t>(byte));
        }
    }

private:
    static constexpr Index line_bytes = 64;
    static constexpr Index most_bytes = Index{64} << 10U;
    static constexpr std::size_t most_streams = 32; // every stage visits each of them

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
} // namespace WEFT_ABI
} // namespace weft::detail
