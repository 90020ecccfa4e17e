#pragma once

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A port of a kernel that reads or writes a source.
struct Operand {
    enum class Route : std::uint8_t {
        direct,
        staged,
        given,     ///< a plane that the caller supplies for each box
        positions, ///< an index source
        channel    ///< one plane of interleaved channels, which the operand with the lowest offset moves for all
    };

    const Source* source = nullptr;
    Shape strides;
    std::size_t port = 0;
    Route route = Route::direct;
    Index buffer = 0;      ///< its place in the scratch
    unsigned channels = 0; ///< for the operand that splits or merges channels: a bit for each that is used
    Index plane_pitch = 0;
    Index step = 1;       ///< for that operand: the channels of a pixel
    bool repeats = false; ///< for that operand: each pixel is used a few times in a row, as subsampled chroma is

    [[nodiscard]] WEFT_PLANNING Index offset_at(const Shape& corner) const {
        Index offset = 0;
        for (std::size_t axis = 0; axis < corner.size(); ++axis)
            offset += corner[axis] * strides[axis];
        return offset;
    }

    [[nodiscard]] bool uses_channel(Index channel) const { return (channels >> channel & 1U) != 0; }

    /// The size of an element, in bytes.
    [[nodiscard]] Index size() const { return static_cast<Index>(size_of(source->type)); }

    [[nodiscard]] std::byte* address(Index offset) const {
        return static_cast<std::byte*>(source->storage().handle) + (source->layout.offset() + offset) * size();
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
