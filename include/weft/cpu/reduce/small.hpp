#pragma once

// Lone reductions that run without a plan: those of a few elements, and searches.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/fold.hpp>
#include <weft/cpu/map/small.hpp>
#include <weft/cpu/reduce/search.hpp>
#include <weft/expr/pass.hpp>

#include <array>
#include <cstddef>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The first element of every row, then the second of every row, and so on.
inline Places places_by_columns(const Source& input, const RowFrame& frame) {
    Places places(input);
    for (const bool is_reduced : {false, true}) {
        for (std::size_t axis = frame.domain.size(); axis-- > 0;) {
            if (has_axis(frame.axes, axis) == is_reduced)
                places.add_axis(frame.domain[axis], input.layout.broadcast_stride(axis, frame.domain.size()));
        }
    }
    return places;
}

/// One row lies along the lanes, and several lie across them.
[[gnu::noinline]] inline bool fold_small(const AxisNode& node, std::span<const HostInput> inputs, std::byte* result) {
    constexpr Index longest_row = 64; // of several, whose terms are added in order
    const RowFrame& frame = node.frame;
    const FoldKernel& kernel = *static_cast<const FoldKernel*>(node.program);
    const Index count = element_count(frame.domain);
    const Index rows = element_count(node.shape);
    if (count == 0 || count > small_count || (rows > 1 && count > rows * longest_row) || rows > kernel.lanes)
        return false;

    const Index width = rows == 1 ? (count + kernel.lanes - 1) & -kernel.lanes : kernel.lanes;
    const Index lines = rows == 1 ? 1 : static_cast<unsigned>(count) / static_cast<unsigned>(rows);
    const bool lies_by_columns = rows == 1 || (frame.axes & (frame.axes + 1)) == 0; // only leading axes are reduced
    SmallBuffers buffers;
    std::array<Plane, SmallBuffers::most_ports> ports;
    Plane* port = ports.data();
    for (const HostInput& input : inputs) {
        const Index size = static_cast<Index>(size_of(input.source->type));
        const std::byte* const dense = lies_by_columns ? dense_elements(input, count) : nullptr;
        // The last line is read as a whole pack.
        std::byte* const buffer = buffers.take(count * size, ((lines - 1) * rows + width) * size, dense);
        if (buffer == nullptr)
            return false;
        if (dense == nullptr)
            places_by_columns(*input.source, frame).gather(input.origin, buffer);
        *port++ = {buffer, rows * size, kernel.lanes * size};
    }

    Index widest = 0;
    for (const Index size : kernel.part_sizes)
        widest = size > widest ? size : widest;
    const Index plane_bytes = widest * (width + kernel.lanes);
    const Index state_bytes = plane_bytes * static_cast<Index>(kernel.part_sizes.size());
    const Index result_size = static_cast<Index>(size_of(node.type));
    const States states{buffers.take(state_bytes), plane_bytes};
    std::byte* const results = buffers.take(kernel.lanes * result_size);
    if (states.planes == nullptr || results == nullptr)
        return false;
    kernel.fold(kernel, ports.data(), lines, width, states, true, nullptr, false);
    if (rows == 1) {
        // Folding no lines leaves the identity in the lanes beyond the row.
        kernel.fold(kernel, ports.data(), 0, kernel.lanes, states + count, true, nullptr, false);
        for (Index next = kernel.lanes; next < width; next += kernel.lanes)
            kernel.merge(states, states + next, kernel.lanes);
    }
    kernel.finish(kernel, results, states, rows, rows == 1);
    if (kernel.are_finite != nullptr && !kernel.are_finite(results, rows))
        return false;
    simd::copy_few(result, results, rows * result_size);
    return true;
}

/// An Evaluator's `run_small`.
inline bool reduce_small(const Node& node, std::span<const HostInput> inputs, std::byte* result) {
    const AxisNode& reduction = static_cast<const AxisNode&>(node);
    return node.kind == StepKind::reduce &&
           (fold_small(reduction, inputs, result) || search_contiguous(reduction, inputs, result));
}

/// Returns false, and writes nothing, unless the pass is such a reduction.
WEFT_PLANNING inline bool run_small_reduction(const Pass& pass) {
    const Stage& stage = pass.stages[0];
    if (pass.stages.size() != 1 || stage.step->kind != StepKind::reduce ||
        stage.feeds.size() > SmallBuffers::most_ports)
        return false;
    SmallInputs inputs;
    HostInput* input = inputs.data();
    for (const Feed& feed : stage.feeds)
        *input++ = host_input(*feed.source);
    std::array<std::byte, small_count * sizeof(ElementBytes)> results;
    if (!reduce_small(static_cast<const Node&>(*stage.step), {inputs.data(), input}, results.data()))
        return false;
    write_small(pass.targets[0], results.data());
    return true;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
