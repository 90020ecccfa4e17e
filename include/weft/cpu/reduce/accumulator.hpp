#pragma once

// Accumulates the tiles of a block of rows: a few one after another, which is a run,, and the runs pairwise. The order
// depends on the tiling alone, so the number of threads cannot change a sum.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/fold.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Room for the states of one block: for each of its rows either one, or a pack of them if rows lie along the lines.
struct StateSlot {
    Index plane_bytes = 0;
    Index bytes = 0;

    StateSlot() = default;
    WEFT_PLANNING StateSlot(const FoldKernel& kernel, Index states) {
        for (const Index size : kernel.part_sizes)
            plane_bytes = size > plane_bytes ? size : plane_bytes;
        plane_bytes *= round_up(states + kernel.lanes, 64);
        bytes = plane_bytes * static_cast<Index>(kernel.part_sizes.size());
    }
};

class Accumulator {
public:
    /// `memory` has a slot for each bit in the number of runs, and one more.
    Accumulator(const FoldKernel* kernel, const StateSlot& slot, std::byte* memory)
        : kernel_(kernel), slot_(slot), memory_(memory) {}

    /// Where the current run accumulates.
    [[nodiscard]] States current() const { return at(depth_); }
    [[nodiscard]] States total() const { return at(0); }

    /// Folds one pack into `states`, of which only the lanes outside `spoilt` change.
    void fold_some(const Plane* ports, Index lines, States states, bool fresh, Interval spoilt) const {
        std::array<std::byte, 32 * simd::widest_register_bytes> saved;
        const auto each_part = [&](const auto& copy) {
            std::byte* place = saved.data();
            for (std::size_t part = 0; part < kernel_->part_sizes.size(); ++part) {
                const Index size = kernel_->part_sizes[part];
                copy(place, (states + spoilt.begin).address(part, size),
                     static_cast<std::size_t>(spoilt.size() * size));
                place += spoilt.size() * size;
            }
        };
        each_part(
            [](std::byte* place, const std::byte* state, std::size_t bytes) { std::memcpy(place, state, bytes); });
        kernel_->fold(*kernel_, ports, lines, kernel_->lanes, states, fresh, nullptr, false);
        each_part(
            [](const std::byte* place, std::byte* state, std::size_t bytes) { std::memcpy(state, place, bytes); });
    }

    /// Ends a run of the first `count` states. After the last run, `total` holds them all.
    void end_run(Index count, bool is_last) {
        for (Index runs = ++runs_; depth_ > 0 && (runs % 2 == 0 || is_last); runs /= 2, --depth_)
            kernel_->merge(at(depth_ - 1), at(depth_), count);
        depth_ = is_last ? 0 : depth_ + 1;
        runs_ = is_last ? 0 : runs_;
    }

private:
    [[nodiscard]] States at(Index depth) const { return {memory_ + depth * slot_.bytes, slot_.plane_bytes}; }

    const FoldKernel* kernel_;
    StateSlot slot_;
    std::byte* memory_;
    Index depth_ = 0;
    Index runs_ = 0;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
