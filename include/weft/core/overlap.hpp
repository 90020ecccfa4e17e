#pragma once

// Whether two strided views of memory can share an element.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class Overlap : std::uint8_t {
    none,
    same_elements, ///< each index names the same element in both, so an elementwise loop can work in place
    possible
};

/// Where the storage starts, in bytes. Host addresses can be compared, since two borrows may share memory.
inline Index storage_position(const Storage& storage) {
    return storage.context == nullptr ? static_cast<Index>(reinterpret_cast<std::uintptr_t>(storage.handle)) : 0;
}

/// How the memory of `target` relates to that of `source`, which is broadcast to its shape.
WEFT_PLANNING inline Overlap overlap(const Source& target, const Source& source) {
    if (!target.is_memory() || !source.is_memory() || target.layout.dense_size() == 0 ||
        source.layout.dense_size() == 0)
        return Overlap::none;
    if (target.storage().context != nullptr && target.storage().handle != source.storage().handle)
        return Overlap::none;

    const Index size = static_cast<Index>(size_of(target.type));
    const Index source_size = static_cast<Index>(size_of(source.type));
    const Index distance = storage_position(source.storage()) - storage_position(target.storage());
    const Interval written = footprint(target.layout);
    const Interval read = footprint(source.layout);
    if (distance + read.end * source_size <= written.begin * size ||
        written.end * size <= distance + read.begin * source_size)
        return Overlap::none;
    const std::size_t rank = target.shape().size();
    if (size != source_size || distance % size != 0 || source.shape().size() > rank)
        return Overlap::possible;

    const Index shift = distance / size + source.layout.offset() - target.layout.offset();
    bool same = shift == 0;
    Index spacing = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Index target_stride = target.layout.broadcast_stride(axis, rank);
        const Index source_stride = source.layout.broadcast_stride(axis, rank);
        same = same && target_stride == source_stride;
        spacing = local::gcd(spacing, local::gcd(target_stride, source_stride));
    }
    if (same)
        return Overlap::same_elements;
    // Interleaved views, such as two channels of one image, never meet.
    return spacing != 0 && shift % spacing != 0 ? Overlap::none : Overlap::possible;
}

} // namespace WEFT_ABI
} // namespace weft::detail
