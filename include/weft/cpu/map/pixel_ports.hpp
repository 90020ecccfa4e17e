#pragma once

// Recognises the boxes whose interleaved channels a kernel can split or merge in its own registers, with no buffer.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/map/operand.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// If the inputs are the channels of RGB pixels and the kernel has a `pixel_loop`, leaves one wide port for them.
WEFT_PLANNING inline bool join_pixel_inputs(const Kernel& kernel, List<PortType>& types, List<Operand>& operands,
                                            const Shape& box) {
    if (kernel.pixel_loop == nullptr || operands.size() < 3 || operands[2].port != 2)
        return false;
    const Operand& red = operands[0];
    const BoxWalk walk(box, red.strides);
    bool is_rgb = red.route == Operand::Route::direct && red.source->is_memory() && walk.span(0).from == 3 &&
                  walk.span(1).count == 1;
    for (const Operand& other : {operands[1], operands[2]})
        is_rgb = is_rgb && other.source->origin == red.source->origin && other.strides == red.strides &&
                 other.source->layout.offset() == red.source->layout.offset() + static_cast<Index>(other.port);
    if (is_rgb) {
        for (std::size_t i = 3; i < operands.size(); ++i)
            operands[i - 2] = operands[i];
        operands.truncate(operands.size() - 2);
        types[0].size = 3;
        types[1].size = types[2].size = 0;
    }
    return is_rgb;
}

/// If the outputs are the channels of pixels and the kernel has a `merging_loop`, leaves one wide port for them.
WEFT_PLANNING inline bool join_pixel_outputs(const Kernel& kernel, List<PortType>& types, List<Operand>& operands,
                                             const Shape& box) {
    if (kernel.merging_loop == nullptr)
        return false;
    std::size_t first = 0;
    while (!types[first].output)
        ++first;
    const Index channels = static_cast<Index>(types.size() - first);
    const BoxWalk walk(box, operands[first].strides);
    if (walk.span(0).from != channels || walk.span(1).count != 1)
        return false;
    operands.truncate(first + 1);
    for (std::size_t port = first; port < types.size(); ++port)
        types[port].size *= port == first ? channels : 0;
    return true;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
