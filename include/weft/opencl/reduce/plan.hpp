#pragma once

// Turns the stages of a pass over rows into the spec of one kernel, and the arguments of its launch.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/reduce/plan.hpp>
#include <weft/opencl/kernel/axis_trace.hpp>
#include <weft/opencl/kernel/signature.hpp>
#include <weft/opencl/reduce/spec.hpp>
#include <weft/opencl/reduce/work.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class RowKernelPlan {
public:
    RowKernelPlan(const RowWork& work, const RowGeometry& geometry)
        : work_(&work), arguments_(spec_), accesses_(work.operands.size(), none) {
        spec_.shape = geometry.shape;
        Index reach = local::max(element_count(work.kept) * element_count(work.reduced), element_count(work.kept));
        work.for_each_operand(
            [&](const RowOperand& operand) { reach = local::max(reach, footprint(operand.source->layout).end); });
        spec_.wide_indices = reach > narrow_index_limit ? 1 : 0;

        arguments_.add_local_memory(round_up(geometry.group * geometry.shared_bytes, 8));
        for (const Index value :
             {element_count(work.kept), element_count(work.reduced),
              Index{std::countr_zero(static_cast<std::uint64_t>(geometry.team))}, geometry.parts, geometry.part_length})
            arguments_.add_index(value);
        for (const Shape* extents : {&work.kept, &work.reduced}) {
            for (const Index extent : *extents)
                arguments_.add_index(extent);
        }
        for (const RowTask& task : work.tasks)
            spec_.computations.push_back(task.role == RowComputation::idle ? RowComputation{} : computation_of(task));
    }

    RowKernelPlan(const RowKernelPlan&) = delete;
    RowKernelPlan& operator=(const RowKernelPlan&) = delete;
    ~RowKernelPlan() = default;

    [[nodiscard]] const RowSpec& spec() const { return spec_; }
    [[nodiscard]] const Arguments& arguments() const { return arguments_; }

private:
    RowComputation computation_of(const RowTask& task) {
        const RowStage& stage = *task.stage;
        RowComputation result{task.role,
                              static_cast<Field>(stage.type),
                              stage.level == Level::row,
                              stage.ready,
                              static_cast<Field>(stage.sweeps),
                              static_cast<Field>(spec_.links.size()),
                              static_cast<Field>(task.feeds.size()),
                              static_cast<Field>(task.outputs.size()),
                              task.carry == none ? none : access_of(static_cast<std::size_t>(task.carry), false),
                              static_cast<Field>(spec_.traces.size())};
        for (const RowFeed& feed : task.feeds)
            spec_.links.push_back(feed.is_stage ? RowLink{none, static_cast<Field>(feed.number)}
                                                : RowLink{access_of(feed.number, false), none});
        for (const std::size_t output : task.outputs)
            spec_.links.push_back({access_of(output, true), none});
        if (task.role == RowComputation::map) {
            result.first_scalars[0] = arguments_.add_trace(static_cast<const Trace*>(stage.step->program));
            return result;
        }
        const AxisTraces& traces = *static_cast<const AxisTraces*>(stage.step->program);
        result.first_scalars = {
            arguments_.add_trace(&traces.identity),
            arguments_.add_trace(task.role == RowComputation::merge_parts ? nullptr : &traces.lift),
            arguments_.add_trace(&traces.combine),
            arguments_.add_trace(task.role == RowComputation::reduce_part ? nullptr : &traces.finish)};
        return result;
    }

    Field access_of(std::size_t number, bool is_written) {
        if (accesses_[number] != none)
            return accesses_[number];
        const RowOperand& operand = work_->operands[number];
        RowAccess access{arguments_.add_buffer(*operand.source, is_written), static_cast<Field>(operand.source->type),
                         operand.level == Level::row};
        access.as_vectors = operand.level == Level::element && operand.source->is_memory() &&
                            work_->lane_stride(operand) == 1 && spec_.shape.vector > 1;
        access.offset = arguments_.add_offset(operand.source->layout.offset());
        const auto coefficient = [&](Index stride) {
            return stride == 0 || stride == 1 ? Coefficient{static_cast<Field>(stride), none}
                                              : Coefficient{0, arguments_.add_index(stride)};
        };
        for (std::size_t axis = 0; axis < work_->kept.size(); ++axis)
            access.kept[axis] = coefficient(operand.kept[axis]);
        for (std::size_t axis = 0; axis < operand.reduced.size(); ++axis)
            access.reduced[axis] = coefficient(operand.reduced[axis]);
        spec_.accesses.push_back(access);
        return accesses_[number] = static_cast<Field>(spec_.accesses.size() - 1);
    }

    const RowWork* work_;
    RowSpec spec_;
    Arguments arguments_;
    std::vector<Field> accesses_; // for each operand
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
