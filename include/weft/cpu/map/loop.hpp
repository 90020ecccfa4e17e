#pragma once

// Evaluates a map over memory: chooses a box that suits the operands' layouts, and shares the boxes among threads.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/planner.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/box_runner.hpp>
#include <weft/cpu/map/plane_runner.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/streaming.hpp>
#include <weft/cpu/runtime/threads.hpp>

#include <cstddef>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class MapLoop {
public:
    WEFT_PLANNING MapLoop(const Kernel& kernel, const Movers& movers, std::span<const Source> inputs,
                          std::span<const Source> targets)
        : shape_(targets[0].shape()), bytes_per_element_(kernel.work) {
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
            bytes_per_element_ += types[port].size;
        }
        simplify_axes(shape_, strides);
        streams_ = kernel.lanes > 1 && targets.size() == 1 && strides.back().back() == 1 &&
                   should_stream(operands, shape_.back());
        // Only PlaneRunner uses non-temporal stores.
        const bool adds_axis = streams_ && shape_.size() == 1;
        shape_ = adds_axis ? Shape(1, shape_[0]) : shape_;
        for (std::size_t port = 0; port < count; ++port)
            operands[port].strides = adds_axis ? Shape(0, strides[port][0]) : strides[port];
        for (std::size_t axis = 0; axis < shape_.size(); ++axis)
            box_.push_back(1);
        if (choose_plane(kernel, operands, widest)) {
            least_width_ = kernel.lanes;
            streams_ = streams_ && should_stream(operands, box_.back());
            planes_.emplace(kernel, movers, std::move(operands), inputs.size(), shape_, box_, scratch_,
                            streams_ ? Stores::non_temporal : Stores::aligned);
        } else {
            streams_ = false;
            choose_box(operands, buffer_bytes / widest);
            boxes_.emplace(kernel, movers, std::move(types), std::move(operands), box_, scratch_);
        }
        for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
            const Index least = axis + 1 == shape_.size() && shape_[axis] > least_width_ ? least_width_ : 1;
            grid_.push_back((shape_[axis] + box_[axis] - least) / box_[axis]);
        }
    }

    [[nodiscard]] WEFT_PLANNING int threads() const {
        return threads_for(element_count(shape_), bytes_per_element_, element_count(grid_));
    }
    [[nodiscard]] Index scratch_bytes() const { return scratch_.size(); }
    [[nodiscard]] const char* method() const { return method_; }
    [[nodiscard]] bool streams() const { return streams_; }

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
    static constexpr Index short_line = 192; // below it, a tail on every line costs more than copying the lines

    /// The elements of a box that needs no buffer. A thread should have a few.
    [[nodiscard]] Index unbuffered_box() const {
        const std::size_t elements = static_cast<std::size_t>(bytes_per_thread / bytes_per_element_);
        return local::max(static_cast<Index>(local::bit_floor(elements)), Index{2048});
    }

    void take(std::size_t axis, Index most) { box_[axis] = shape_[axis] < most ? shape_[axis] : most; }

    /// Whether PlaneRunner suits the operands. If so, this gives it a box.
    WEFT_PLANNING bool choose_plane(const Kernel& kernel, const List<Operand>& operands, Index widest) {
        const std::size_t last = shape_.size() - 1;
        bool is_plain = last > 0 && shape_[last] >= kernel.lanes && shape_[last] >= 16;
        std::size_t crosswise = last; // an axis along which some operand is contiguous instead
        for (const Operand& operand : operands) {
            const Index stride = operand.strides[last];
            is_plain = is_plain && operand.source->is_memory() && (stride == 1 || (stride == 0 && kernel.lanes > 1));
            for (std::size_t axis = 0; axis < last && local::abs(stride) > Mover::max_channels; ++axis)
                crosswise = local::abs(operand.strides[axis]) == 1 && shape_[axis] >= 8 ? axis : crosswise;
        }
        if (crosswise != last && shape_[last] >= 8) {
            method_ = "in tiles";
            std::swap(shape_[crosswise], shape_[last - 1]);
            for (Operand& operand : operands)
                std::swap(operand.strides[crosswise], operand.strides[last - 1]);
            take(last - 1, 256 / widest < 64 ? 256 / widest : 64);
            take(last, 1024 / widest < 256 ? 256 : 1024 / widest);
            return true;
        }
        if (!is_plain || shape_[last] * shape_[last - 1] < short_line)
            return false;
        method_ = "in contiguous lines";
        // A target that is also read may have to pass through a buffer.
        bool in_place = false;
        for (const Operand& operand : operands)
            in_place =
                in_place || (&operand != &operands.back() && operand.source->origin == operands.back().source->origin);
        const Index capacity = in_place ? 2 * buffer_bytes / widest : 2 * unbuffered_box();
        take(last, capacity);
        take(last - 1, local::min<Index>(capacity / box_[last], 128));
        return true;
    }

    WEFT_PLANNING void choose_box(const List<Operand>& operands, Index capacity) {
        const std::size_t last = shape_.size() - 1;
        bool in_place = true;
        for (const Operand& operand : operands)
            in_place = in_place && operand.strides[last] == 1 && operand.source->is_memory();
        if (shape_[last] >= short_line || last == 0) {
            method_ = in_place ? "in contiguous lines" : "in buffered lines";
            take(last, in_place ? unbuffered_box() : capacity);
        } else {
            method_ = "in buffered groups of short lines";
            for (std::size_t axis = last + 1; axis-- > 0;) {
                take(axis, capacity >= 64 ? capacity & -64 : capacity);
                capacity = box_[axis] == shape_[axis] ? capacity / box_[axis] : 1;
            }
        }
    }

    WEFT_PLANNING void run_boxes(Interval boxes, std::byte* scratch) const {
        BoxState state = boxes_ ? boxes_->start(scratch) : BoxState();
        const std::size_t last = shape_.size() - 1;
        Shape corner = shape_;
        Shape extents = box_;
        Index rest = boxes.begin;
        for (std::size_t axis = shape_.size(); axis-- > 0; rest /= grid_[axis])
            corner[axis] = rest % grid_[axis] * box_[axis];
        for (Index box = boxes.begin; box < boxes.end; ++box) {
            for (std::size_t axis = 0; axis <= last; ++axis)
                extents[axis] =
                    corner[axis] == (grid_[axis] - 1) * box_[axis] ? shape_[axis] - corner[axis] : box_[axis];
            if (planes_)
                planes_->run(scratch, corner, extents[last - 1], extents[last]);
            else if (boxes_)
                boxes_->run(state, corner, extents);
            for (std::size_t axis = shape_.size(); axis-- > 0 && (corner[axis] += extents[axis]) >= shape_[axis];)
                corner[axis] = 0;
        }
        if (streams_)
            simd::end_streams();
    }

    Shape shape_;
    Shape box_;
    Shape grid_; // boxes along each axis
    const char* method_ = nullptr;
    ScratchPlan scratch_;
    Index bytes_per_element_; // with the arithmetic
    Index least_width_ = 1;   // a narrower box joins the one before it
    bool streams_ = false;
    std::optional<PlaneRunner> planes_;
    std::optional<BoxRunner> boxes_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
