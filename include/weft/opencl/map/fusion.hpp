#pragma once

// Which nodes are fused into a kernel of maps and stencils, and whether they are kept in registers or in local memory.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/schedule.hpp>
#include <weft/opencl/map/spec.hpp>
#include <weft/opencl/runtime/devices.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// A larger window shrinks the tiles of the whole kernel, and with them the part of a group that is not its halo.
inline bool has_small_window(const Step& step) {
    return std::ranges::all_of(step.radii, [](Index radius) { return radius <= 3; });
}

/// A node in registers is computed again for every halo that covers it, so it may have only one reader. Two stencils on
/// one axis would also need two border rules there.
inline bool fits_registers(const Node& node, const Demand& demand) {
    for (std::size_t axis = 0; axis < node.radii.size(); ++axis) {
        if (node.radii[axis] > 0 && ((demand.halo_axes >> axis) & 1U) != 0)
            return false;
    }
    // The halos of several inputs at once would not fit.
    const Index inputs = static_cast<Index>(node.inputs.size());
    return demand.readers == 1 && (inputs <= 1 || demand.taps == 1 || inputs * demand.taps <= 50) &&
           (demand.shared_bytes == 0 || has_small_window(node));
}

/// A node in local memory is computed once by each group, and again in the halos where groups overlap. Its readers must
/// look only nearby, and find there whatever their borders repeat.
inline bool fits_local_memory(const Node& node, const Demand& demand, std::span<const Step* const> steps,
                              const driver::DeviceInfo& device) {
    // A GPU in the host's memory may emulate local memory, or refuse a large group to a large kernel.
    const bool suits_device = device.description.is_gpu && !device.shares_host_memory;
    if (!suits_device || device.widest_group < group_side * group_side || node.shape.size() != 2 ||
        node.shape != steps[0]->shape)
        return false;
    const bool leaves_groups_idle =
        local::min(node.shape[0], node.shape[1]) < 32 && element_count(node.shape) > 1 << 16;
    const std::uint64_t bytes = (demand.shared_bytes + size_of(node.type)) * most_shared_elements;
    std::size_t inputs = node.inputs.size();
    bool has_small_windows = has_small_window(node);
    for (const Step* step : steps) {
        inputs += step->inputs.size();
        has_small_windows = has_small_windows && has_small_window(*step);
    }
    return demand.taps > 1 && !demand.wraps && local::max(demand.reach[0], demand.reach[1]) <= widest_halo &&
           has_small_windows && inputs <= 24 && bytes <= device.local_bytes * 7 / 8 && !leaves_groups_idle;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
