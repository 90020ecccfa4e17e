#pragma once

// Targets that are the channels of the same pixels are stored together, as vectors. The first one's `step` says so.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/core/source.hpp>
#include <weft/opencl/map/source_writer.hpp>
#include <weft/opencl/map/spec.hpp>

#include <cstddef>
#include <span>
#include <string>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// Whether the targets are, in order, all the channels of adjacent pixels. `strides` are the first one's in the frame.
inline bool are_whole_pixels(std::span<const Source> targets, const Shape& strides, const Frame& frame) {
    const Index count = static_cast<Index>(targets.size());
    bool are_pixels = count > 1 && count <= 4 && strides.back() == count &&
                      strides[static_cast<std::size_t>(frame.line_axis)] == count * frame.channels;
    Index offset = targets[0].layout.offset();
    for (const Source& target : targets)
        are_pixels = are_pixels && target.origin == targets[0].origin && target.type == targets[0].type &&
                     target.layout.offset() == offset++ && target.layout.strides() == targets[0].layout.strides();
    return are_pixels;
}

/// Stores a row of every result if `store` is the first. `vector_at(element, width)` names the memory.
template <class VectorAt>
void store_pixels(SourceWriter& out, const Transfer& store, const VectorAt& vector_at) {
    const Field width = out.spec().vector_width(store.type);
    for (Field start = 0; store.step > 1 && start < out.frame().lanes * store.step; start += width) {
        std::string elements;
        for (Field at = start; at < start + width; ++at)
            elements +=
                text(at == start ? "" : ", ", out.row_of(text("out", at % store.step)), "[", at / store.step, "]");
        out.line(vector_at(start, width), " = (", CodeWriter::vector_type(store.type, width), ")(", elements, ");");
    }
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
