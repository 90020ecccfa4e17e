#pragma once

// Runs a pass with reductions or scans. It is one kernel, unless its rows are cut into parts. Then a reduction takes a
// second kernel to merge their states, and a scan takes three: the totals of the parts, their scan, and the rest.

#include <weft/core/config.hpp>
#include <weft/core/message.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/reduce/plan.hpp>
#include <weft/opencl/reduce/generator.hpp>
#include <weft/opencl/reduce/plan.hpp>
#include <weft/opencl/reduce/work.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class RowPass {
public:
    using Allocate = Source (*)(const char* operation, DType type, const Shape& shape);

    /// With a report, it only describes the kernels there.
    RowPass(const Pass& pass, Allocate allocate_memory, PassReport* report)
        : plan_(pass), context_(&driver::Context::current()), allocate_(allocate_memory), report_(report) {}

    void run() {
        RowWork work{plan_.kept,
                     plan_.reduced,
                     !plan_.rows_are_inner(),
                     plan_.sweeps,
                     {plan_.operands.begin(), plan_.operands.end()},
                     {}};
        std::size_t scans = 0;
        for (const RowStage& stage : plan_.stages) {
            const StepKind kind = stage.step->kind;
            const Role role = kind == StepKind::map ? Role::map : kind == StepKind::scan ? Role::scan : Role::reduce;
            work.tasks.push_back(
                {&stage, role, {stage.feeds.begin(), stage.feeds.end()}, {stage.outputs.begin(), stage.outputs.end()}});
            scans += kind == StepKind::scan ? 1 : 0;
        }
        const bool only_reduces = scans == 0 && plan_.stages.back().level == Level::row;
        const bool only_scans = scans == 1 && plan_.stages.back().level == Level::element;
        RowGeometry geometry(work, context_->device(), group_limit_);
        if (plan_.sweeps == 1 && (only_reduces || only_scans))
            geometry.split(element_count(work.reduced), context_->device());
        if (geometry.parts == 1)
            launch(work, geometry);
        else if (only_reduces)
            reduce_in_parts(work, geometry);
        else
            scan_in_parts(work, geometry);
    }

private:
    using Role = RowComputation::Role;

    /// A kernel may turn out to allow only smaller groups than the device does.
    void launch(const RowWork& work, const RowGeometry& geometry) {
        const RowKernelPlan plan(work, geometry);
        const auto source = [&] { return RowGenerator(plan.spec()).source(); };
        const Index items = geometry.row_groups * geometry.parts * geometry.group;
        if (report_ != nullptr) {
            context_->check_arguments(plan.arguments().values());
            report_->method += text(report_->method.empty() ? "" : ", then ", "one kernel of ", items, " work-items ",
                                    work.across ? "across" : "along", " rows");
            report_->source += (report_->source.empty() ? "" : "\n") + source();
            return;
        }
        const driver::Context::Kernel kernel = plan.arguments().kernel(plan.spec().key(), source);
        if (static_cast<Index>(kernel->group_limit) >= geometry.group) {
            context_->launch(kernel, plan.arguments().values(), static_cast<std::size_t>(items),
                             static_cast<std::size_t>(geometry.group));
            return;
        }
        RowGeometry smaller(work, context_->device(), static_cast<Index>(kernel->group_limit));
        smaller.parts = geometry.parts;
        smaller.part_length = geometry.part_length;
        launch(work, smaller);
    }

    /// Adds memory for a value of each part of each row, and returns the number of its operand.
    std::size_t add_part_values(RowWork& work, DType type, Index parts) {
        const Index rows = element_count(work.kept);
        const Source& memory = temporaries_.emplace_back(allocate_("reduce", type, {rows * parts}));
        if (report_ != nullptr)
            report_->scratch_bytes += rows * parts * static_cast<Index>(size_of(type));
        const Layout dense(work.kept);
        Shape kept;
        for (const Index stride : dense.strides())
            kept.push_back(work.across ? stride : stride * parts);
        work.operands.push_back({&memory, Level::row, kept, {work.across ? rows : 1}});
        return work.operands.size() - 1;
    }

    /// The same operands, where the rows hold the values of the parts.
    [[nodiscard]] RowWork over_parts(RowWork work, Index parts) const {
        work.reduced = {parts};
        for (std::size_t number = 0; number < work.operands.size(); ++number) {
            if (number < plan_.operands.size())
                work.operands[number].reduced = {0};
            else
                work.operands[number].level = Level::element;
        }
        return work;
    }

    void reduce_in_parts(RowWork& work, const RowGeometry& geometry) {
        const std::vector<RowTask> tasks = work.tasks;
        for (RowTask& task : work.tasks) {
            if (task.stage->is_row_map() && task.stage->ready > 0)
                task.role = Role::idle;
            if (task.role != Role::reduce)
                continue;
            task.role = Role::reduce_part;
            task.outputs.clear();
            const Trace& combine = static_cast<const AxisTraces*>(task.stage->step->program)->combine;
            for (const std::uint32_t part : combine.results)
                task.outputs.push_back(add_part_values(work, combine.code[part].type, geometry.parts));
        }
        launch(work, geometry);

        RowWork merging = over_parts(work, geometry.parts);
        merging.tasks = tasks;
        for (std::size_t number = 0; number < tasks.size(); ++number) {
            RowTask& task = merging.tasks[number];
            if (task.stage->level == Level::element)
                task.role = Role::idle;
            if (task.role != Role::reduce)
                continue;
            task.role = Role::merge_parts;
            task.feeds.clear();
            for (const std::size_t states : work.tasks[number].outputs)
                task.feeds.push_back({states, false});
        }
        launch(merging, RowGeometry(merging, context_->device(), group_limit_));
    }

    void scan_in_parts(RowWork& work, const RowGeometry& geometry) {
        const std::size_t scan =
            static_cast<std::size_t>(std::ranges::find(work.tasks, Role::scan, &RowTask::role) - work.tasks.begin());
        const DType type = work.tasks[scan].stage->type;
        const std::size_t totals = add_part_values(work, type, geometry.parts);
        const std::size_t carries = add_part_values(work, type, geometry.parts);

        RowWork totalling = work;
        totalling.tasks.resize(scan + 1);
        totalling.tasks[scan].role = Role::scan_total;
        totalling.tasks[scan].outputs = {totals};
        launch(totalling, geometry);

        RowWork carrying = over_parts(work, geometry.parts);
        carrying.tasks = {{work.tasks[scan].stage, Role::scan, {{totals, false}}, {carries}}};
        launch(carrying, RowGeometry(carrying, context_->device(), group_limit_));

        work.tasks[scan].carry = static_cast<Field>(carries);
        launch(work, geometry);
    }

    RowPlan plan_;
    driver::Context* context_;
    Allocate allocate_;
    PassReport* report_;
    Index group_limit_ = static_cast<Index>(context_->device().widest_group);
    std::deque<Source> temporaries_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
