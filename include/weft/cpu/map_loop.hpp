#pragma once

// Evaluates a map over memory: chooses a box that suits the operands' layouts, and shares the boxes among threads.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/planner.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/box_runner.hpp>
#include <weft/cpu/kernel.hpp>
#include <weft/cpu/memory.hpp>
#include <weft/cpu/threads.hpp>

#include <cstddef>
#include <cstdlib>
#include <span>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

class MapLoop {
public:
    MapLoop(const Kernel& kernel, const Movers& movers, std::span<const Source> inputs, std::span<const Source> targets)
        : shape_(targets[0].shape()), runner_(plan(kernel, movers, inputs, targets)) {}

    [[nodiscard]] WEFT_PLANNING int threads() const {
        return threads_for(element_count(shape_), runner_.bytes_per_element(), element_count(grid_));
    }
    [[nodiscard]] Index scratch_bytes() const { return scratch_.size(); }
    [[nodiscard]] const char* method() const { return method_; }

    WEFT_PLANNING void run() const {
        const int thread_count = threads();
        const Index boxes = element_count(grid_);
        const Index tasks = thread_count == 1 ? 1 : 4 * thread_count;
        const HostBuffer scratch(static_cast<std::size_t>(thread_count * scratch_.size()));
        parallel_for(tasks, thread_count, [&](Index task, int slot) {
            run_boxes(share_of(boxes, task, tasks), scratch.data() + slot * scratch_.size());
        });
    }

private:
    static constexpr Index buffer_bytes = 8192;
    static constexpr Index unbuffered_line = Index{1} << 15U;
    static constexpr Index short_line = 192; // below it, a tail on every line costs more than copying the lines

    WEFT_PLANNING BoxRunner plan(const Kernel& kernel, const Movers& movers, std::span<const Source> inputs,
                                 std::span<const Source> targets) {
        const std::size_t count = inputs.size() + targets.size();
        List<PortType> types(count);
        List<Operand> operands(count);
        List<Shape> strides(count);
        Index widest = 1;
        for (std::size_t port = 0; port < count; ++port) {
            const Source& source = port < inputs.size() ? inputs[port] : targets[port - inputs.size()];
            types.push_back({static_cast<Index>(size_of(source.type)), false, port >= inputs.size()});
            operands.push_back({&source, {}, port});
            strides.push_back(loop_strides(source.layout, shape_.size()));
            widest = types[port].size > widest ? types[port].size : widest;
        }
        simplify_axes(shape_, strides);
        for (std::size_t port = 0; port < count; ++port)
            operands[port].strides = strides[port];
        choose_box(operands, buffer_bytes / widest);
        grid_ = shape_;
        for (std::size_t axis = 0; axis < shape_.size(); ++axis)
            grid_[axis] = divide_up(shape_[axis], box_[axis]);
        return {kernel, movers, std::move(types), std::move(operands), box_, scratch_};
    }

    WEFT_PLANNING void choose_box(const List<Operand>& operands, Index capacity) {
        const std::size_t last = shape_.size() - 1;
        const auto take = [&](std::size_t axis, Index most) { box_[axis] = shape_[axis] < most ? shape_[axis] : most; };
        for (std::size_t axis = 0; axis <= last; ++axis)
            box_.push_back(1);

        bool in_place = true;
        std::size_t crosswise = last; // an axis along which some operand is contiguous instead
        for (const Operand& operand : operands) {
            in_place = in_place && operand.strides[last] == 1 && operand.source->is_memory();
            for (std::size_t axis = 0; axis < last && std::abs(operand.strides[last]) > Mover::max_channels; ++axis)
                crosswise = std::abs(operand.strides[axis]) == 1 && shape_[axis] >= 8 ? axis : crosswise;
        }
        if (crosswise != last && shape_[last] >= 8) {
            method_ = "in tiles";
            take(crosswise, 32);
            take(last, 2 * capacity / box_[crosswise]);
            // Overlapping rows may be contiguous over a whole tile, but are not over a narrower one at the edge.
            for (Operand& operand : operands)
                operand.route = box_[last] < shape_[last] ? Operand::Route::staged : operand.route;
        } else if (shape_[last] >= short_line || last == 0) {
            method_ = in_place ? "in contiguous lines" : "in buffered lines";
            take(last, in_place ? unbuffered_line : capacity);
        } else {
            method_ = "in buffered groups of short lines";
            for (std::size_t axis = last + 1; axis-- > 0;) {
                take(axis, capacity >= 64 ? capacity & -64 : capacity);
                capacity = box_[axis] == shape_[axis] ? capacity / box_[axis] : 1;
            }
        }
    }

    WEFT_PLANNING void run_boxes(Interval boxes, std::byte* scratch) const {
        BoxState state = runner_.start(scratch);
        Shape corner = shape_;
        Shape extents = box_;
        Index rest = boxes.begin;
        for (std::size_t axis = shape_.size(); axis-- > 0; rest /= grid_[axis])
            corner[axis] = rest % grid_[axis] * box_[axis];
        for (Index box = boxes.begin; box < boxes.end; ++box) {
            for (std::size_t axis = 0; axis < shape_.size(); ++axis)
                extents[axis] = shape_[axis] - corner[axis] < box_[axis] ? shape_[axis] - corner[axis] : box_[axis];
            runner_.run(state, corner, extents);
            for (std::size_t axis = shape_.size(); axis-- > 0 && (corner[axis] += box_[axis]) >= shape_[axis];)
                corner[axis] = 0;
        }
    }

    Shape shape_;
    Shape box_;
    Shape grid_; // boxes along each axis
    const char* method_ = nullptr;
    ScratchPlan scratch_;
    BoxRunner runner_; // last, since planning it sets the others
};

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA
