#pragma once

// Where the sums of a kernel go: through the epilogue of a pass, or into scratch memory.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// A kernel names a sum by its batch, row and column. Each of the three counts through some axes of the sources.
struct Output {
    /// It moves `step` at a time along the axis `origin` of the sources.
    struct Axis {
        Index extent = 1;
        std::size_t origin = 0;
        Index step = 1;
    };
    using Axes = std::vector<Axis>; ///< the outermost first

    const Trace* trace = nullptr; ///< null for a copy
    std::vector<Source> sources;  ///< the inputs of the trace, and then the targets
    std::size_t inputs = 0;
    Axes batch;
    Axes row;
    Axes column;

    /// It has no axes yet.
    explicit Output(const Epilogue& epilogue) : trace(static_cast<const Trace*>(epilogue.program)) {
        sources.reserve(epilogue.inputs.size() + epilogue.targets.size());
        if (trace != nullptr)
            sources.assign(epilogue.inputs.begin(), epilogue.inputs.end());
        inputs = sources.size();
        sources.insert(sources.end(), epilogue.targets.begin(), epilogue.targets.end());
    }

    /// A copy, which has no axes yet.
    explicit Output(const Source& target) : sources{target} {}

    /// A copy into (batches, rows, columns).
    static Output matrices(const Source& target) {
        Output output(target);
        output.add(output.batch, {target.shape()[0], 0});
        output.add(output.row, {target.shape()[1], 1});
        output.add(output.column, {target.shape()[2], 2});
        return output;
    }

    static Index stride(const Source& source, const Axis& axis) {
        return source.layout.strides()[axis.origin] * axis.step;
    }

    /// Appends an axis, as part of the one before it if every source allows that.
    void add(Axes& axes, Axis axis) const {
        if (axis.extent == 1)
            return;
        const auto continues = [&](const Source& source) {
            return Epilogue::is_product(source) || stride(source, axes.back()) == stride(source, axis) * axis.extent;
        };
        if (!axes.empty() && std::ranges::all_of(sources, continues)) {
            axis.extent *= axes.back().extent;
            axes.pop_back();
        }
        axes.push_back(axis);
    }

    /// Whether the trace is too much code to repeat for each of a work-item's sums.
    [[nodiscard]] bool is_long() const {
        const auto is_function = [](const Instruction& step) {
            return step.kind == Instruction::Kind::apply && (step.op >= Op::exp || step.op == Op::modulo);
        };
        return trace != nullptr && (trace->code.size() > 40 || std::ranges::any_of(trace->code, is_function));
    }

    /// Whether the first target lies in memory column by column.
    [[nodiscard]] bool is_turned() const {
        const Source& target = sources[inputs];
        return !row.empty() &&
               (column.empty() || local::abs(stride(target, row.back())) < local::abs(stride(target, column.back())));
    }
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
