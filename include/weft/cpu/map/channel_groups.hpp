#pragma once

// Finds the operands that are channels of the same pixels, so that Stager moves them with one set of shuffles.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/map/operand.hpp>
#include <weft/cpu/map/stager.hpp>
#include <weft/cpu/runtime/memory.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// If `first` is one of a few interleaved channels, routes it and the other operands of its pixels together.
WEFT_PLANNING inline bool group_channels(const List<PortType>& types, const List<Operand>& operands,
                                         const Operand& first, const BoxWalk& walk, Index plane_bytes,
                                         ScratchPlan& scratch) {
    const bool is_output = types[first.port].output;
    const bool repeats = Stager::is_repetition(walk.span(0));
    const Span line = walk.span(repeats ? 1 : 0);
    const Index step = line.from;
    if (!first.source->is_memory() || step < (repeats ? 1 : 2) || step > Mover::max_channels || line.count < 16 ||
        first.source->storage().gapless_run < step * line.count)
        return false;
    const auto is_sibling = [&](const Operand& other) {
        return other.route == Operand::Route::direct && types[other.port].output == is_output &&
               other.source->origin == first.source->origin && other.source->type == first.source->type &&
               other.strides == first.strides;
    };
    const auto start = [](const Operand& operand) { return operand.source->layout.offset(); };
    Operand* leader = nullptr;
    for (Operand& other : operands) {
        if (is_sibling(other) && start(other) > start(first) - step &&
            (leader == nullptr || start(other) < start(*leader)))
            leader = &other;
    }
    const auto channel_of = [&](const Operand& other) {
        const Index channel = start(other) - start(*leader);
        return is_sibling(other) && channel >= 0 && channel < step ? channel : -1;
    };
    // Whole pixels are written, so every channel must be an output.
    Index members = 0;
    for (const Operand& other : operands)
        members += channel_of(other) >= 0 ? 1 : 0;
    if (is_output && members != step)
        return false;
    leader->step = step;
    leader->repeats = repeats;
    leader->plane_pitch = round_up(plane_bytes, Pool::granule);
    const Index planes = scratch.reserve((repeats ? 2 : 1) * step * leader->plane_pitch);
    for (Operand& other : operands) {
        if (const Index channel = channel_of(other); channel >= 0) {
            other.route = Operand::Route::channel;
            other.buffer = planes + channel * leader->plane_pitch;
            leader->channels |= 1U << channel;
        }
    }
    return true;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
