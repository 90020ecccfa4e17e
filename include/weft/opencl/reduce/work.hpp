#pragma once

// What one kernel of a pass over rows does, and how it spreads that over work-items.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/reduce/plan.hpp>
#include <weft/opencl/kernel/axis_trace.hpp>
#include <weft/opencl/reduce/spec.hpp>
#include <weft/opencl/runtime/devices.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// What a stage does in one kernel.
struct RowTask {
    const RowStage* stage;
    RowComputation::Role role;
    std::vector<RowFeed> feeds;
    std::vector<std::size_t> outputs;
    Field carry = none;
};

/// The work of one kernel.
struct RowWork {
    Shape kept;
    Shape reduced;
    bool across = false;
    int sweeps = 0;
    std::vector<RowOperand> operands;
    std::vector<RowTask> tasks;

    /// The operands that the tasks read or write.
    template <class Visit>
    void for_each_operand(const Visit& visit) const {
        for (const RowTask& task : tasks) {
            if (task.role == RowComputation::idle)
                continue;
            for (const RowFeed& feed : task.feeds) {
                if (!feed.is_stage)
                    visit(operands[feed.number]);
            }
            for (const std::size_t output : task.outputs)
                visit(operands[output]);
        }
    }

    [[nodiscard]] Index lane_stride(const RowOperand& operand) const {
        return (across ? operand.kept : operand.reduced).back();
    }
};

/// How the work is spread over work-items.
struct RowGeometry {
    RowShape shape;
    Index group = 1;
    Index team = 1; ///< the work-items that share a row
    Index row_groups = 1;
    Index parts = 1; ///< of each row, which different groups take
    Index part_length = 0;
    Index shared_bytes = 0; ///< of each work-item

    RowGeometry(const RowWork& work, const driver::DeviceInfo& device, Index group_limit) {
        shape = {.across = work.across,
                 .kept_rank = static_cast<Field>(work.kept.size()),
                 .reduced_rank = static_cast<Field>(work.reduced.size()),
                 .sweeps = work.sweeps,
                 .unrolled = device.description.is_gpu};
        // On a CPU, barriers make a kernel slower to run and to build, but teams keep each work-item's loops short.
        const bool has_teams = device.description.is_gpu || device.cuts_loops_short;
        if (has_teams)
            choose_vector(work);
        for (const RowTask& task : work.tasks) {
            shape.adjacent |= task.stage->step->kind == StepKind::scan ? 1 : 0;
            shared_bytes = local::max(shared_bytes, state_bytes(task) * shape.own_rows());
        }
        shared_bytes = local::max<Index>(shared_bytes, 8);
        group = driver::fitting_group(device, group_limit, shared_bytes);
        if (has_teams)
            choose_team(work, device);
        else
            shape.steps = element_count(work.reduced) > 4096 ? 256 : 16;
        shape.alone = team == 1 ? 1 : 0;
        shape.shuffles = team > 1 && device.has_shuffles ? 1 : 0;
        const Index row_items = divide_up(element_count(work.kept), shape.own_rows());
        group = local::min(group, local::max<Index>(has_teams ? 32 : 1, ceil_power(row_items) * team));
        row_groups = divide_up(row_items, group / team);
        part_length = element_count(work.reduced);
    }

    /// Cuts each row into parts if there are too few rows to fill the device, or if one is too long for a plain sum.
    void split(Index length, const driver::DeviceInfo& device) {
        const Index chunk = team * shape.own_length();
        const Index chunks = divide_up(length, chunk);
        const Index wanted = local::max(8 * Index{device.compute_units} / row_groups, divide_up(chunks, 256));
        if (chunks < 8 || wanted < 3)
            return;
        part_length = local::max<Index>(2, divide_up(chunks, wanted)) * chunk;
        parts = divide_up(length, part_length);
    }

private:
    static Index ceil_power(Index value) {
        return static_cast<Index>(local::bit_ceil(static_cast<std::uint64_t>(value)));
    }

    static Index state_bytes(const RowTask& task) {
        if (task.stage->step->kind == StepKind::map)
            return 0;
        const Trace& combine = static_cast<const AxisTraces*>(task.stage->step->program)->combine;
        Index bytes = 0;
        for (const std::uint32_t result : combine.results)
            bytes += static_cast<Index>(size_of(combine.code[result].type));
        return bytes;
    }

    /// Vectors need every contiguous operand to be aligned in every row.
    void choose_vector(const RowWork& work) {
        Index vector = work.across ? 4 : 16;
        Index multiples = (work.across ? work.kept : work.reduced).back();
        work.for_each_operand([&](const RowOperand& operand) {
            if (operand.level != Level::element || !operand.source->is_memory() || work.lane_stride(operand) != 1)
                return;
            vector = local::min(vector, 16 / static_cast<Index>(size_of(operand.source->type)));
            multiples |= operand.source->layout.offset();
            for (std::size_t axis = 0; axis + (work.across ? 1 : 0) < work.kept.size(); ++axis)
                multiples |= operand.kept[axis];
            for (std::size_t axis = 0; axis + (work.across ? 0 : 1) < work.reduced.size(); ++axis)
                multiples |= operand.reduced[axis];
        });
        shape.vector = multiples % vector == 0 ? static_cast<Field>(vector) : 1;
    }

    void choose_team(const RowWork& work, const driver::DeviceInfo& device) {
        const Index length = element_count(work.reduced);
        const Index row_items = divide_up(element_count(work.kept), shape.own_rows());
        // Across rows, a few neighbours must read the same cache line.
        const Index widest_team =
            local::max<Index>(1, work.across ? group / local::min<Index>(ceil_power(row_items), 8) : group);
        const auto team_for = [&] { return ceil_power(local::max<Index>(1, divide_up(length, shape.own_length()))); };
        const Field usual = shape.vector == 16 ? 2 : 16 / shape.vector;
        for (const Field steps : {usual, 4 * usual}) {
            shape.steps = steps;
            shape.resident = work.sweeps > 1 && length > 0 && steps * shape.vector <= 64 && team_for() <= widest_team;
            if (shape.resident != 0)
                break;
        }
        shape.steps = shape.resident != 0 ? shape.steps : usual;
        team = local::min(team_for(), widest_team);
        // Across rows, a smaller team reads longer stretches, as long as the device stays full.
        while (work.across && shape.resident == 0 && team > 1 &&
               (row_items * team > 4096 * Index{device.compute_units} ||
                (work.sweeps == 1 && team * local::min<Index>(row_items, 32) > group)))
            team /= 2;
    }
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
