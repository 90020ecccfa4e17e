#pragma once

// A line of a tile may run over several short axes. This copies it for an operand that has no single stride along them.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/map/mover.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class RaggedLine {
public:
    WEFT_PLANNING RaggedLine(const Shape& extents, const Shape& strides)
        : axes_(extents, strides),
          period_(element_count(extents) / (!extents.empty() && strides[0] == 0 ? extents[0] : 1)) {}

    /// Whether one stride does lead through all the elements.
    [[nodiscard]] bool is_even() const { return axes_.span(1).count == 1; }
    /// The first position from which the line holds the same elements as from `position`.
    [[nodiscard]] Index phase(Index position) const { return position % period_; }

    /// Calls `copy(dense, strided, rows, columns)` for planes that cover `part` of each of the lines. Those are the
    /// offsets in the buffer and in the operand, and the spans lead from the operand to the buffer. Unless
    /// `may_transpose`, the planes come in the order of the buffer.
    template <class Copy>
    WEFT_PLANNING void for_each_plane(Span lines, Interval part, bool may_transpose, const Copy& copy) const {
        const Span inner = axes_.span(0);
        const Span outer = axes_.span(1);
        const bool transposes = may_transpose && lines.count > 1 && lines.from == 1 && inner.from > 1;
        for (Index line = 0; line < (transposes ? 1 : lines.count); ++line) {
            for (Index position = part.begin; position < part.end;) {
                const Index column = position % inner.count;
                const Index left = part.end - position;
                const Span columns{local::min(inner.count - column, left), 1, inner.from};
                const Index rows =
                    columns.count < inner.count
                        ? 1
                        : local::min(left / inner.count, outer.count - position / inner.count % outer.count);
                const Index dense = line * lines.to + position - part.begin;
                const Index strided = line * lines.from + offset(position);
                for (Index row = 0; row < (transposes ? rows : 1); ++row)
                    copy(dense + row * outer.to, strided + row * outer.from,
                         transposes ? lines : Span{rows, outer.to, outer.from}, columns);
                position += rows * columns.count;
            }
        }
    }

private:
    [[nodiscard]] Index offset(Index position) const {
        Index result = 0;
        for (std::size_t depth = 0; position > 0; position /= axes_.span(depth++).count)
            result += position % axes_.span(depth).count * axes_.span(depth).from;
        return result;
    }

    BoxWalk axes_;
    Index period_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
