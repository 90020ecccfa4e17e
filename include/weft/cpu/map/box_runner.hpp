#pragma once

// Runs a kernel on one box of an index space at a time. Operands that are contiguous over the box are used in place,
// and the rest pass through buffers small enough to stay in the first-level cache.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/overlap.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/channel_groups.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/map/operand.hpp>
#include <weft/cpu/map/pixel_ports.hpp>
#include <weft/cpu/map/stager.hpp>
#include <weft/cpu/runtime/memory.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

struct Stretch {
    std::size_t port;
    const std::byte* start;
    Index bytes;
    Index pitch; ///< to the same place at the next position on an axis
};

/// What one thread needs to run a BoxRunner.
struct BoxState {
    std::byte* scratch = nullptr;
    std::byte** ports = nullptr; ///< ports that are not operands are set by the caller, and have room for whole packs
    Index* held = nullptr;       ///< for each buffered input, the offset of the box that it holds
    Shape held_extents;
};

class BoxRunner {
public:
    /// `box` gives the largest extents. Operands that are contiguous over it but not over a smaller one must already
    /// have the route `staged`.
    WEFT_PLANNING BoxRunner(const Kernel& kernel, const Movers& movers, List<PortType> types, List<Operand> operands,
                            const Shape& box, ScratchPlan& scratch)
        : kernel_(&kernel), movers_(&movers), types_(std::move(types)), operands_(std::move(operands)) {
        const bool reads_pixels = join_pixel_inputs(kernel, types_, operands_, box);
        const bool writes_pixels = !reads_pixels && join_pixel_outputs(kernel, types_, operands_, box);
        loop_ = reads_pixels ? kernel.pixel_loop : writes_pixels ? kernel.merging_loop : kernel.loop;
        const Index room = element_count(box) + Index{simd::widest_register_bytes};
        std::size_t spare = types_.size() * sizeof(std::byte*);
        for (Operand& operand : operands_) {
            PortType& type = types_[operand.port];
            if (operand.route == Operand::Route::channel)
                continue;
            const BoxWalk walk(box, operand.strides);
            const bool is_free = operand.route == Operand::Route::direct;
            const bool is_pixels = type.output ? writes_pixels : reads_pixels;
            if (is_free && ((operand.source->is_memory() && walk.is_contiguous()) || is_pixels)) {
                type.exact = true;
                has_exact_ = true;
                spare += static_cast<std::size_t>(kernel.lanes * type.size);
            } else if (!is_free || !group_channels(types_, operands_, operand, walk, room * type.size, scratch)) {
                operand.route = operand.source->is_index() ? Operand::Route::positions : Operand::Route::staged;
                operand.buffer = scratch.reserve(room * type.size);
            }
            has_staged_output_ = has_staged_output_ || (type.output && operand.route != Operand::Route::direct);
            is_direct_ = is_direct_ && operand.route == Operand::Route::direct;
        }
        spare_ = scratch.reserve(static_cast<Index>(spare));
        ports_ = scratch.reserve(static_cast<Index>(types_.size() * sizeof(std::byte*)));
        held_ = scratch.reserve(static_cast<Index>(operands_.size() * sizeof(Index)));
    }

    [[nodiscard]] WEFT_PLANNING BoxState start(std::byte* scratch) const {
        std::byte** ports = reinterpret_cast<std::byte**>(scratch + ports_);
        for (std::size_t port = 0; port < types_.size(); ++port)
            ports[port] = scratch;
        return {scratch, ports, reinterpret_cast<Index*>(scratch + held_), {}};
    }

    /// The bytes that the kernel loads and stores for one element.
    [[nodiscard]] WEFT_PLANNING Index bytes_per_element() const {
        Index bytes = 0;
        for (const PortType& type : types_)
            bytes += type.size;
        return bytes;
    }

    /// Calls `visit(stretch)` for the memory that a box reads or writes in one piece.
    template <class Visit>
    void for_each_stretch(const Shape& corner, const Shape& extents, std::size_t axis, const Visit& visit) const {
        for (const Operand& operand : operands_) {
            if (operand.route == Operand::Route::direct || (operand.channels != 0 && !operand.repeats))
                visit(Stretch{operand.port, operand.address(operand.offset_at(corner)),
                              element_count(extents) * operand.step * types_[operand.port].size,
                              operand.strides[axis] * operand.size()});
        }
    }

    /// Whether every operand is used in place, so that a caller who moves the ports can use `run_line` alone.
    [[nodiscard]] bool is_direct() const { return is_direct_; }
    [[nodiscard]] std::size_t port_count() const { return types_.size(); }

    /// Lets the last pack of a line overlap the one before, if no output shares memory with an input.
    WEFT_PLANNING void try_overlapping_tails() {
        overlaps_tails_ = true;
        for (const Operand& output : operands_) {
            for (const Operand& input : operands_)
                overlaps_tails_ = overlaps_tails_ && (!types_[output.port].output || types_[input.port].output ||
                                                      overlap(*output.source, *input.source) == Overlap::none);
        }
    }

    void run_line(const BoxState& state, Index count) const {
        const Index whole = (has_exact_ ? count : count + kernel_->lanes - 1) & -kernel_->lanes;
        loop_(*kernel_, state.ports, whole);
        if (whole >= count)
            return;
        std::byte** const moved = reinterpret_cast<std::byte**>(state.scratch + spare_);
        if (!overlaps_tails_ || whole == 0)
            return run_tail(*kernel_, loop_, state.ports, types_.begin(), types_.size(), {whole, count}, moved,
                            state.scratch + spare_ + types_.size() * sizeof(std::byte*));
        const Index last = count - kernel_->lanes;
        for (std::size_t port = 0; port < types_.size(); ++port)
            moved[port] = state.ports[port] + last * types_[port].size;
        loop_(*kernel_, moved, kernel_->lanes);
    }

    WEFT_PLANNING void run(BoxState& state, const Shape& corner, const Shape& extents) const {
        const bool same_extents = state.held_extents == extents;
        if (!same_extents)
            state.held_extents = extents;
        Index* held = state.held;
        for (const Operand& operand : operands_) {
            std::byte* buffer = state.scratch + operand.buffer;
            if (operand.route == Operand::Route::direct) {
                state.ports[operand.port] = operand.address(operand.offset_at(corner));
                continue;
            }
            state.ports[operand.port] = buffer;
            if (types_[operand.port].output || (operand.route == Operand::Route::channel && operand.channels == 0))
                continue;
            // A broadcast operand is often the same from one box to the next.
            const Index offset = operand.offset_at(corner);
            if (!same_extents || *held != offset)
                Stager(*movers_, operand).fill(buffer, offset, extents);
            *held++ = offset;
        }
        run_line(state, element_count(extents));
        if (!has_staged_output_)
            return;
        for (const Operand& operand : operands_) {
            if ((operand.route == Operand::Route::staged || operand.channels != 0) && types_[operand.port].output)
                Stager(*movers_, operand).empty(state.scratch + operand.buffer, operand.offset_at(corner), extents);
        }
    }

private:
    const Kernel* kernel_;
    Kernel::Loop loop_ = nullptr;
    const Movers* movers_;
    List<PortType> types_;
    List<Operand> operands_; // inputs, then outputs
    bool is_direct_ = true;
    bool has_exact_ = false;
    bool overlaps_tails_ = false;
    bool has_staged_output_ = false;
    Index spare_ = 0;
    Index ports_ = 0;
    Index held_ = 0;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
