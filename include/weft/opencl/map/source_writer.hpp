#pragma once

// What the parts of the generator share: loops over arrays, and the names of things in a kernel.
//
//     p0 ...   parameters          i0 ...   the tile's corner on each outer axis      x    its start on the line
//     u0 ...   loops over a tile   j        the loop along the line                   v0 ...   values
//
// Where stages are shared, (g0, g1) is the corner of the group, and it stores the rows from `top` to before `bottom`.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/kernel/code_writer.hpp>
#include <weft/opencl/kernel/operations.hpp>
#include <weft/opencl/map/spec.hpp>

#include <cstddef>
#include <string>

WEFT_BEGIN_COLD

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class SourceWriter : public CodeWriter {
public:
    explicit SourceWriter(const KernelSpec& spec) : CodeWriter(spec.frame.unrolled != 0), spec_(&spec) {}

    [[nodiscard]] const KernelSpec& spec() const { return *spec_; }
    [[nodiscard]] const Frame& frame() const { return spec_->frame; }
    [[nodiscard]] const Region& region(Field number) const { return spec_->regions[static_cast<std::size_t>(number)]; }

    /// Loops over the outer axes of an array.
    template <class Body>
    void outer_loops(const Region& over, const Body& body, Field axis = 0) {
        if (axis == frame().windowed_axes)
            body();
        else
            loop(text("u", axis), 0, spec_->extent(over, axis), [&] { outer_loops(over, body, axis + 1); });
    }

    /// Loops over every element of an array.
    template <class Body>
    void all_loops(const Region& over, const Body& body) {
        outer_loops(over, [&] { loop("j", 0, spec_->extent(over, frame().line_axis), body); });
    }

    void declare(DType type, const std::string& name, const Region& over, Field step = 1) {
        line(c_type(type), " ", name, outer_bounds(over), "[", spec_->extent(over, frame().line_axis) * step, "];");
    }

    [[nodiscard]] std::string outer_bounds(const Region& over) const {
        std::string bounds;
        for (Field axis = 0; axis < frame().windowed_axes; ++axis)
            bounds += text("[", spec_->extent(over, axis), "]");
        return bounds;
    }

    /// An array with the subscripts of `outer_loops`.
    [[nodiscard]] std::string row_of(std::string array) const {
        for (Field axis = 0; axis < frame().windowed_axes; ++axis)
            array += text("[u", axis, "]");
        return array;
    }

    /// How far before the tile an array starts on an axis. Under Border::valid the input itself starts earlier.
    [[nodiscard]] Field lead(const Region& over, Field axis) const {
        const Field radius = over.mode_on(axis) == BorderMode::valid ? 0 : over.radius_on(axis);
        return axis == frame().line_axis ? radius * frame().channels : radius;
    }

    /// The extent, in pixels, of the tensors that an array of the region comes from.
    static std::string image_extent(const Region& over, Field axis) {
        const bool larger = over.mode_on(axis) == BorderMode::valid;
        return larger ? text("(p", axis, " + ", 2 * over.radius_on(axis), ")") : text("p", axis);
    }

    /// The position, before any border rule, of the element that the loops are at.
    [[nodiscard]] std::string position(const Region& over, Field axis) const {
        return plus(axis == frame().line_axis ? "x + j" : text("i", axis, " + u", axis), -lead(over, axis));
    }

    /// The number of positions along an axis: on the line, columns times channels.
    [[nodiscard]] std::string limit(const Region& over, Field axis) const {
        return times(image_extent(over, axis), axis == frame().line_axis ? frame().channels : 1);
    }

private:
    const KernelSpec* spec_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail

WEFT_END_COLD
