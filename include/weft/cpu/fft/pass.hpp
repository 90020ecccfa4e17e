#pragma once

// Runs the transforms of a node, with its prologue and its epilogue.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/fft/tiles.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/fft/transform.hpp>
#include <weft/expr/pass.hpp>

#include <complex>
#include <cstddef>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

template <class T>
class HostPass {
public:
    using Allocate = Source (*)(const char* operation, DType type, const Shape& shape);

    WEFT_PLANNING HostPass(const Pass& pass, Allocate allocate_memory)
        : node_(static_cast<const TransformNode*>(pass.stages[0].step)), ends_(2 * max_rank) {
        const Transforms& transforms = node_->transforms;
        const Index elements = local::max(element_count(node_->shape), element_count(transforms.cropped()));
        threads_ = threads_for(elements, transforms.count * 8 * Index{sizeof(T)}, elements);
        choose_blocks(elements);
        Shape shape = transforms.cropped();
        const End* from = &ends_.push_back(End::prologue(pass));
        for (const AxisTransform& step : transforms) {
            const bool is_first = &step == transforms.begin();
            const bool is_last = &step == &transforms.back();
            const Shape result = step.after(shape);
            const End& to =
                ends_.push_back(is_last                        ? End::epilogue(pass)
                                : !is_first && result == shape ? End::of(from->memory(), true)
                                                               : End::of(between(result, allocate_memory), true));
            runners_.push_back(
                {step, shape, {*from, is_first}, {to, is_last}, blocks_, blocks_.size == 0 ? threads_ : 1});
            if (!is_last)
                from = &ends_.push_back(End::of(to.memory(), false));
            shape = result;
        }
    }

    [[nodiscard]] WEFT_PLANNING PassReport report() const {
        std::string method;
        for (const AxisRunner<T>& runner : runners_)
            method += text(method.empty() ? "" : ", then ", runner.method());
        return {text(method, ", ", simd::instruction_set, ", ", threads_, threads_ == 1 ? " thread" : " threads"),
                between_bytes_ + scratch_bytes()};
    }

    WEFT_PLANNING void run() const {
        const HostBuffer scratch(static_cast<std::size_t>(scratch_bytes()));
        if (blocks_.size != 0) {
            const Index bytes = scratch_bytes() / threads_;
            parallel_for(blocks_.count, threads_, [&](Index block, int slot) {
                for (const AxisRunner<T>& runner : runners_)
                    runner.run({0, runner.tiles()}, block, slot, scratch.data() + slot * bytes);
            });
            return;
        }
        for (const AxisRunner<T>& runner : runners_) {
            const int threads = threads_of(runner);
            const Index tasks = threads == 1 ? 1 : local::min<Index>(4 * threads, runner.tiles());
            parallel_for(tasks, threads, [&](Index task, int slot) {
                runner.run(share_of(runner.tiles(), task, tasks), 0, 0, scratch.data() + slot * runner.scratch_bytes());
            });
        }
    }

private:
    static constexpr Index block_bytes = 65536;

    [[nodiscard]] int threads_of(const AxisRunner<T>& runner) const {
        return blocks_.size != 0       ? threads_
               : runner.shares_lines() ? 1
                                       : static_cast<int>(local::min<Index>(threads_, runner.tiles()));
    }

    [[nodiscard]] Index scratch_bytes() const {
        Index most = 0;
        for (const AxisRunner<T>& runner : runners_)
            most = local::max(most, threads_of(runner) * runner.scratch_bytes());
        return most;
    }

    WEFT_PLANNING void choose_blocks(Index elements) {
        const Shape& shape = node_->shape;
        bool has_blocks = node_->transforms.count > 1 && shape.size() + 2 <= max_rank && shape[0] >= 2 * threads_;
        for (const AxisTransform& step : node_->transforms)
            has_blocks = has_blocks && step.axis != 0;
        if (!has_blocks)
            return;
        const Index item_bytes = elements / shape[0] * Index{sizeof(Point<T>)};
        Index size = local::clamp<Index>(block_bytes / item_bytes, 1, shape[0] / threads_);
        while (shape[0] % size != 0)
            --size;
        // Blocks of a few tiny items would leave lanes empty.
        if (16 * size * item_bytes >= block_bytes)
            blocks_ = {size, shape[0] / size};
    }

    /// Memory for the result of a transform that is not the last. Long rows start on cache lines, in different sets.
    WEFT_PLANNING Source between(Shape shape, Allocate allocate_memory) {
        constexpr Index line = 64 / sizeof(Point<T>);
        shape[0] = blocks_.size == 0 ? shape[0] : blocks_.size * threads_;
        Shape padded = shape;
        if (shape.back() >= 64)
            padded[shape.size() - 1] = round_up(shape.back(), line) | line;
        Source memory = allocate_memory(node_->name, dtype_of<std::complex<T>>, padded);
        between_bytes_ += element_count(padded) * Index{sizeof(Point<T>)};
        memory.layout = {shape, memory.layout.strides(), 0};
        return memory;
    }

    const TransformNode* node_;
    List<End> ends_; // which never grows, since the runners point to its sources
    int threads_ = 1;
    Blocks blocks_;
    Index between_bytes_ = 0;
    List<AxisRunner<T>> runners_;
};

template <class T>
inline constexpr Evaluator host_evaluator{
    [](const Pass& pass) { HostPass<T>(pass, &allocate<Cpu>).run(); },
    [](const Pass& pass) { return HostPass<T>(pass, &imaginary_memory).report(); },
    [](const Pass& pass) {
        return PreparedPass{make_recycled<const HostPass<T>>(pass, &allocate<Cpu>),
                            [](const void* plan) { static_cast<const HostPass<T>*>(plan)->run(); }};
    }};

} // namespace fourier

template <class T>
const Evaluator* Fourier<Cpu>::evaluator() {
    return &fourier::host_evaluator<T>;
}

} // namespace WEFT_ABI
} // namespace weft::detail
