#pragma once

// Which steps can share a pass that works row by row.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/planner.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/reduce/node.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The granularity of a value in a pass over rows.
enum class Level : std::uint8_t { none, row, element };

WEFT_PLANNING inline Shape without_unit_axes(const Shape& shape) {
    Shape result;
    for (const Index extent : shape) {
        if (extent != 1)
            result.push_back(extent);
    }
    return result;
}

WEFT_PLANNING inline Level result_level(const Step& step, const RowFrame& frame) {
    if (step.reads_memory() || step.is_stencil())
        return Level::none;
    if (step.kind != StepKind::map && static_cast<const AxisNode&>(step).frame != frame)
        return Level::none;
    if (step.kind != StepKind::reduce && step.shape == frame.domain)
        return Level::element;
    return without_unit_axes(step.shape) == without_unit_axes(frame.kept()) ? Level::row : Level::none;
}

inline Level input_level(const Step& step, const RowFrame& frame) {
    const Level level = result_level(step, frame);
    return step.kind == StepKind::reduce && level != Level::none ? Level::element : level;
}

/// Whether a pass may go over its rows more than once. A few long rows are better cut into parts for many threads,
/// which then cannot wait for each other.
inline bool can_revisit(const RowFrame& frame) {
    return frame.row_length() <= (Index{1} << 16U) || frame.rows() >= 256;
}

/// Whether `reader` reads only its own element, or its own row, of the node `input`.
WEFT_PLANNING inline bool is_aligned(const Step& reader, const Source& input, const RowFrame& frame) {
    const Level wanted = input_level(reader, frame);
    const Level offered = result_level(node_of(input), frame);
    if (wanted == Level::none || offered == Level::none || input.layout.offset() != 0 ||
        input.type != node_of(input).type)
        return false;
    if (wanted == Level::row)
        return offered == Level::row && input.layout.broadcast(reader.shape).dense_size() == frame.rows();
    const std::size_t rank = frame.domain.size();
    const Layout own(offered == Level::row ? frame.kept() : frame.domain);
    return loop_strides(input.layout, rank) == loop_strides(own, rank) &&
           (offered == Level::element || can_revisit(frame));
}

} // namespace WEFT_ABI
} // namespace weft::detail
