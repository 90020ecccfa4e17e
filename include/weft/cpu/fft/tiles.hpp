#pragma once

// Transforms along one axis, a tile of lines at a time. A tile is used where it lies, or else passes through a buffer,
// which the prologue fills or the epilogue empties while it is in the cache.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/planner.hpp>
#include <weft/cpu/fft/plan.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/map/plane_runner.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/expr/fft/transform.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// The extents of a tile, as it lies in a buffer.
struct Tile {
    Index rows;
    Index width;
};

/// One end of the tiles. The last two strides of each operand are those of a tile's rows and of its width.
template <class T>
class TilePort {
public:
    /// `operands` are the end's inputs and then its targets. The buffer's elements have `size` bytes. Tiles that
    /// lie side by side are `whole_width` wide together.
    WEFT_PLANNING TilePort(const End& end, List<cpu::Operand> operands, Index size, Tile most, Index whole_width,
                           bool pads, ScratchPlan& scratch)
        : size_(size) {
        Index slack = 0;
        if (end.program == nullptr) {
            memory_ = operands.back();
            if (!pads && (memory_.strides.back() == 1 || most.width == 1))
                return;
        } else {
            const cpu::Kernel& kernel = static_cast<const cpu::Kernel&>(*end.program);
            if (end.targets.empty())
                operands.push_back({end.inputs.begin(), {}, operands.size(), cpu::Operand::Route::given});
            slack = kernel.lanes;
            piece_ = local::min(most.width, round_up(local::max<Index>(4096 / most.rows, 256), 64));
            // A map in place must know if the last pack of any tile overlaps the one before.
            const Index ragged = whole_width % kernel.lanes == 0 ? most.width : whole_width;
            map_.emplace(kernel, cpu::movers_for<all_sizes>, std::move(operands), end.inputs.size(), Shape{ragged},
                         Shape{most.rows, piece_}, scratch, cpu::Stores::plain);
        }
        // An odd number of cache lines keeps the rows from sharing a few sets of the cache.
        pitch_ = round_up((most.width + slack) * size, 64) | 64;
        buffer_ = scratch.reserve(most.rows * pitch_);
    }

    /// Where the transform finds or leaves a tile.
    [[nodiscard]] Rows<T> rows(std::byte* scratch, const Shape& corner) const {
        if (pitch_ != 0)
            return {reinterpret_cast<T*>(scratch + buffer_), pitch_ / Index{sizeof(T)}};
        return {reinterpret_cast<T*>(memory_.address(memory_.offset_at(corner))),
                memory_.strides[corner.size() - 2] * size_ / Index{sizeof(T)}};
    }

    /// Fills the buffer with a tile, and with zeros up to `padded`.
    void fill(std::byte* scratch, const Shape& corner, Tile tile, Tile padded) const {
        if (pitch_ == 0)
            return;
        move(scratch, corner, tile, false);
        for (Index row = tile.width < padded.width ? 0 : tile.rows; row < padded.rows; ++row) {
            const Index start = row < tile.rows ? tile.width : 0;
            std::memset(scratch + buffer_ + row * pitch_ + start * size_, 0,
                        static_cast<std::size_t>((padded.width - start) * size_));
        }
    }

    void empty(std::byte* scratch, const Shape& corner, Tile tile) const {
        if (pitch_ != 0)
            move(scratch, corner, tile, true);
    }

private:
    WEFT_PLANNING void move(std::byte* scratch, Shape corner, Tile tile, bool outward) const {
        const std::size_t last = corner.size() - 1;
        std::byte* const buffer = scratch + buffer_;
        if (map_) {
            for (Index done = 0; done < tile.width; done += piece_, corner[last] += piece_)
                map_->run(scratch, corner, tile.rows, local::min(piece_, tile.width - done),
                          {buffer + done * size_, pitch_, size_});
        } else {
            std::byte* const memory = memory_.address(memory_.offset_at(corner));
            const auto span = [&](Index count, Index inside, Index outside) {
                return outward ? cpu::Span{count, outside, inside} : cpu::Span{count, inside, outside};
            };
            cpu::mover_for(cpu::movers_for < sizeof(T) | 2 * sizeof(T) >, static_cast<std::size_t>(size_))
                .copy_plane(outward ? memory : buffer, outward ? buffer : memory,
                            span(tile.rows, pitch_ / size_, memory_.strides[last - 1]),
                            span(tile.width, 1, memory_.strides[last]));
        }
    }

    Index size_;
    Index pitch_ = 0; // of the buffer, in bytes, or 0 if there is none
    Index buffer_ = 0;
    cpu::Operand memory_; // if there is no map
    std::optional<cpu::PlaneRunner> map_;
    Index piece_ = 0; // the width that the map takes at once
};

/// Divides the first axis into blocks, each of which goes through all of a node's transforms before the next. What
/// lies between the transforms then has one block for each thread.
struct Blocks {
    Index size = 0; ///< 0 if there are none
    Index count = 1;
};

template <class T>
class AxisRunner {
public:
    /// An end `is_shared` by the threads unless it is memory between two transforms.
    struct Side {
        const End& end;
        bool is_shared;
    };

    /// `shape` is that of the whole operand.
    WEFT_PLANNING AxisRunner(const AxisTransform& step, Shape shape, Side from, Side to, Blocks blocks, int threads)
        : step_(step), available_(shape[step.axis]), leading_(blocks.size == 0 ? 0 : 2) {
        Index inner = 1;
        for (std::size_t axis = step.axis + 1; axis < shape.size(); ++axis)
            inner *= shape[axis];
        plan_ = LinePlan<T>::of(step.line, element_count(shape) / available_, 2 * inner >= Lanes<T>::count);
        shape[0] = blocks.size == 0 ? shape[0] : blocks.size;
        List<cpu::Operand> inputs = operands_of(from, blocks);
        List<cpu::Operand> outputs = operands_of(to, blocks);
        arrange_batch(shape, inputs, outputs);

        const Index bytes = step.line.length * Index{sizeof(Point<T>)};
        const Index wanted = plan_->takes_columns() ? local::min<Index>(131072 / bytes, 128)
                                                    : local::max<Index>(16384 / bytes, local::min<Index>(inner, 8));
        lines_ = local::min(batch_.back(), local::max(wanted / plan_->unit(), Index{1}) * plan_->unit());
        tiles_ = element_count(batch_) / batch_.back() * divide_up(batch_.back(), lines_);
        // A few long lines are each shared among the threads.
        line_threads_ = plan_->unit() == 1 && tiles_ < threads && step.line.length >= 32768 ? threads : 1;
        work_ = scratch_.reserve(plan_->scratch_bytes(line_threads_));
        from_.emplace(from.end, std::move(inputs), Index{sizeof(T)} * (step.line.reads_reals() ? 1 : 2),
                      tile_of(lines_, step.line.inputs()), tile_of(batch_.back(), available_).width,
                      available_ < step.line.inputs(), scratch_);
        to_.emplace(to.end, std::move(outputs), Index{sizeof(T)} * (step.line.writes_reals() ? 1 : 2),
                    tile_of(lines_, step.line.outputs()), tile_of(batch_.back(), step.line.outputs()).width, false,
                    scratch_);
    }

    [[nodiscard]] Index tiles() const { return tiles_; }
    [[nodiscard]] bool shares_lines() const { return line_threads_ > 1; }
    [[nodiscard]] Index scratch_bytes() const { return scratch_.size(); }
    [[nodiscard]] const char* method() const { return plan_->method(); }

    [[gnu::noinline]] void run(Interval tiles, Index block, int slot, std::byte* scratch) const {
        const Index along = divide_up(batch_.back(), lines_);
        Shape corner = leading_ == 0 ? Shape() : Shape{block, slot};
        while (corner.size() <= leading_ + batch_.size())
            corner.push_back(0);
        for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
            const Index first = tile % along * lines_;
            Index rest = tile / along;
            for (std::size_t axis = batch_.size() - 1; axis-- > 0; rest /= batch_[axis])
                corner[leading_ + axis] = rest % batch_[axis];
            corner[corner.size() - (plan_->takes_columns() ? 1 : 2)] = first;
            const Index lines = local::min(lines_, batch_.back() - first);
            // NOLINTBEGIN(bugprone-unchecked-optional-access): the constructor always makes them
            from_->fill(scratch, corner, tile_of(lines, available_), tile_of(lines, step_.line.inputs()));
            const Rows<T> given = from_->rows(scratch, corner);
            plan_->run(to_->rows(scratch, corner), {given.first, given.pitch}, lines, step_.scale, scratch + work_,
                       line_threads_);
            to_->empty(scratch, corner, tile_of(lines, step_.line.outputs()));
            // NOLINTEND(bugprone-unchecked-optional-access)
        }
    }

private:
    [[nodiscard]] Tile tile_of(Index lines, Index points) const {
        return plan_->takes_columns() ? Tile{points, lines} : Tile{lines, points};
    }

    /// Their strides are those of the block and the thread, if there are blocks.
    WEFT_PLANNING static List<cpu::Operand> operands_of(Side side, Blocks blocks) {
        List<cpu::Operand> operands;
        for (const List<Source>* sources : {&side.end.inputs, &side.end.targets}) {
            for (const Source& source : *sources) {
                const Index stride = blocks.size * source.layout.strides()[0];
                const Shape strides = blocks.size == 0 ? Shape() : side.is_shared ? Shape{stride, 0} : Shape{0, stride};
                operands.push_back({&source, strides, operands.size(),
                                    source.is_node() ? cpu::Operand::Route::given : cpu::Operand::Route::direct});
            }
        }
        return operands;
    }

    /// Merges the other axes, puts the one along which tiles are cut last, and completes the operands' strides.
    WEFT_PLANNING void arrange_batch(const Shape& shape, const List<cpu::Operand>& inputs,
                                     const List<cpu::Operand>& outputs) {
        batch_ = without_axis(shape, step_.axis);
        List<Shape> strides;
        for (const List<cpu::Operand>* operands : {&inputs, &outputs}) {
            for (const cpu::Operand& operand : *operands)
                strides.push_back(without_axis(operand.source->layout.strides(), step_.axis));
        }
        merge_axes(batch_, strides, 0);
        const std::size_t last = batch_.size() - 1;
        for (std::size_t axis = last; axis-- > 0 && 2 * batch_[last] < plan_->unit();) {
            if (batch_[axis] <= batch_[last])
                continue;
            std::swap(batch_[axis], batch_[last]);
            for (Shape& own : strides)
                std::swap(own[axis], own[last]);
        }
        const Shape* own = strides.begin();
        for (const List<cpu::Operand>* operands : {&inputs, &outputs}) {
            for (cpu::Operand& operand : *operands) {
                for (const Index stride : *own++)
                    operand.strides.push_back(stride);
                operand.strides.push_back(operand.source->layout.strides()[step_.axis]);
                if (plan_->takes_columns())
                    std::swap(operand.strides[leading_ + last], operand.strides[leading_ + last + 1]);
            }
        }
    }

    AxisTransform step_;
    Index available_;     // the elements of a line that the operand has
    std::size_t leading_; // the axes of a corner before the batch
    std::shared_ptr<const LinePlan<T>> plan_;
    Shape batch_;
    Index lines_ = 0; // in a whole tile
    Index tiles_ = 0;
    int line_threads_ = 1;
    ScratchPlan scratch_;
    Index work_ = 0;
    std::optional<TilePort<T>> from_;
    std::optional<TilePort<T>> to_;
};

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail
