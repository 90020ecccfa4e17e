#pragma once

// Decides which stores are non-temporal, and so bypass the caches. An ordinary store first reads its line from memory,
// which is wasted when the line will have left the caches before anything uses it.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/overlap.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/stream.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// How a kernel writes a long line. Unless it is `plain`, a pack may be computed twice, so no output may be an input.
enum class Stores : std::uint8_t {
    plain,
    aligned,     ///< on multiples of a register
    non_temporal ///< likewise, and not cached; the caller ends with `simd::end_streams`
};

/// Where the packs of a line may take non-temporal stores. Those at a ragged end overlap and are not aligned, so they
/// take ordinary stores, and a cache line that gets both kinds is very slow.
class NonTemporalPart {
public:
    NonTemporalPart() = default;
    WEFT_PLANNING NonTemporalPart(std::uintptr_t start, Index line_bytes, Index pack_bytes) {
        const std::uintptr_t pack = static_cast<std::uintptr_t>(pack_bytes);
        const std::uintptr_t end = start + static_cast<std::uintptr_t>(line_bytes);
        if (end - start < 2 * 64 + 3 * pack)
            return;
        const bool is_ragged = (start | end) % 64 != 0 || (end - start) % pack != 0;
        begin_ = is_ragged ? (start + pack + 63) / 64 * 64 : start;
        end_ = (is_ragged ? (end - pack) / 64 * 64 : end) - pack + 1;
        // Stores complete in order, so an ordinary one that missed the caches would hold up the non-temporal ones.
        for (std::uintptr_t line = end_ + pack - 1; is_ragged && line <= end + 64; line += 64)
            prefetch(line);
    }

    /// Shortens a run of `packs` from `first` on, so that all take the same kind of store. True if that kind is
    /// non-temporal.
    WEFT_INLINE bool cut_run(const std::byte* first, Index pack_bytes, Index& packs) const {
        const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(first);
        if (address >= end_)
            return false;
        const Index alike = divide_up(static_cast<Index>((address < begin_ ? begin_ : end_) - address), pack_bytes);
        packs = alike < packs ? alike : packs;
        return address >= begin_;
    }

private:
    std::uintptr_t begin_ = 0;
    std::uintptr_t end_ = 0; // of the addresses at which a non-temporal store can start
};

/// About what a core can keep in the last-level cache of a desktop or a server.
inline constexpr Index cached_bytes = Index{24} << 20U;

inline Index distinct_bytes(const Source& source) {
    const std::size_t rank = source.shape().size();
    Index bytes = source.is_memory() ? static_cast<Index>(size_of(source.type)) : 0;
    for (std::size_t axis = 0; axis < rank; ++axis)
        bytes *= source.layout.broadcast_stride(axis, rank) == 0 ? 1 : source.shape()[axis];
    return bytes;
}

/// The ends of a line take ordinary stores unless they lie on whole cache lines, and then short lines gain nothing.
inline Index least_non_temporal_bytes(const Source& target, Index line_bytes) {
    const std::size_t rank = target.shape().size();
    Index places = static_cast<Index>(reinterpret_cast<std::uintptr_t>(target.host_address()) % 64) | line_bytes;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Index stride = target.layout.broadcast_stride(axis, rank);
        places |= stride == 1 ? 0 : stride * static_cast<Index>(size_of(target.type));
    }
    return places % 64 == 0 ? 1024 : 4096;
}

/// For a pass whose only target is the last of `operands`, and is written `line` elements at a time.
template <class Operand>
WEFT_PLANNING bool should_stream(const List<Operand>& operands, Index line) {
    const Source& target = *operands.back().source;
    const Index line_bytes = line * static_cast<Index>(size_of(target.type));
    Index bytes = distinct_bytes(target);
    // Below this share, the target's lines are too small a part of the traffic to be worth losing from the caches.
    if (!simd::can_stream || bytes < cached_bytes / 8 || line_bytes < least_non_temporal_bytes(target, line_bytes))
        return false;
    // Borrowed memory may be packed so that no element starts a register.
    if (reinterpret_cast<std::uintptr_t>(target.host_address()) % size_of(target.type) != 0)
        return false;
    for (const Operand* input = operands.begin(); input != &operands.back(); ++input) {
        if (overlap(target, *input->source) != Overlap::none)
            return false;
        const Operand* first = operands.begin();
        while (first->source->origin != input->source->origin)
            ++first;
        bytes += first == input ? distinct_bytes(*input->source) : 0;
    }
    return bytes > cached_bytes;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
