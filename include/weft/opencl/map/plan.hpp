#pragma once

// Turns a pass into the spec of its kernel, and the arguments of one launch.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/planner.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/schedule.hpp>
#include <weft/opencl/kernel/trace.hpp>
#include <weft/opencl/map/pixel_stores.hpp>
#include <weft/opencl/map/spec.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class KernelPlan {
public:
    KernelPlan(const Pass& pass, const driver::DeviceInfo& device)
        : shape_(pass.stages.back().step->shape), targets_(pass.targets), arguments_(spec_),
          plans_for_gpu_(device.description.is_gpu) {
        spec_.frame.unrolled = plans_for_gpu_ ? 1 : 0;
        assign_regions(pass);
        collect_operands(pass);
        choose_frame();
        for (Field axis = 0; axis <= spec_.frame.line_axis; ++axis)
            arguments_.add_index(extent(axis));
        arguments_.add_index(items_);
        const Field flags = arguments_.add_index(0);
        for (Operand& operand : std::span(operands_).first(operands_.size() - targets_.size()))
            add_load(operand);
        for (const Operand& operand : std::span(operands_).last(targets_.size()))
            spec_.stores.push_back(make_transfer(operand, true));
        arguments_.set_index(flags, aligned_);
        add_computations(pass);
    }

    KernelPlan(const KernelPlan&) = delete;
    KernelPlan& operator=(const KernelPlan&) = delete;
    ~KernelPlan() = default;

    [[nodiscard]] const KernelSpec& spec() const { return spec_; }
    [[nodiscard]] const Arguments& arguments() const { return arguments_; }
    [[nodiscard]] Index items() const { return items_; }

private:
    static constexpr Field most_channels = 4;
    static constexpr Index most_registers = 160; // elements loaded by a work-item

    struct Operand {
        const Source* source;
        Field region;
        Shape strides;
        Supply supply;

        [[nodiscard]] Index offset() const { return source->layout.offset(); }
    };

    [[nodiscard]] Index extent(Field axis) const { return shape_[static_cast<std::size_t>(axis)]; }

    /// A stage in registers has one reader, and is computed over all that this reader looks at.
    void assign_regions(const Pass& pass) {
        spec_.regions.emplace_back();
        spec_.computations.resize(pass.stages.size());
        for (std::size_t i = pass.stages.size(); i-- > 0;) {
            const Step& step = *pass.stages[i].step;
            Computation& computation = spec_.computations[i];
            if (pass.stages[i].is_shared)
                computation.region = region_number({.phase = static_cast<Field>(i)});
            Region region = spec_.regions[static_cast<std::size_t>(computation.region)];
            computation.stencil_rank = static_cast<Field>(step.radii.size());
            for (std::size_t axis = 0; axis < step.radii.size(); ++axis) {
                computation.radius[axis] = static_cast<Field>(step.radii[axis]);
                if (step.radii[axis] > 0) {
                    region.radius[axis] = computation.radius[axis];
                    region.mode[axis] = static_cast<Field>(step.border.mode);
                }
            }
            computation.input_region = region_number(region);
            for (const Feed& feed : pass.stages[i].feeds) {
                if (feed.is_fused())
                    spec_.computations[feed.stage].region = computation.input_region;
            }
            fixed_axes_ = local::max(fixed_axes_, step.radii.size());
        }
        if (std::ranges::any_of(pass.stages, &Stage::is_shared))
            measure_halo(pass);
    }

    Field region_number(const Region& region) {
        const Field number = static_cast<Field>(std::ranges::find(spec_.regions, region) - spec_.regions.begin());
        if (number == static_cast<Field>(spec_.regions.size()))
            spec_.regions.push_back(region);
        return number;
    }

    /// The halo is as wide as the stencils after any shared stage reach in all.
    void measure_halo(const Pass& pass) {
        spec_.frame.shares = 1;
        fixed_axes_ = 2;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            std::vector<Field> reach(pass.stages.size());
            for (std::size_t i = pass.stages.size(); i-- > 0;) {
                if (pass.stages[i].is_shared)
                    spec_.frame.halo[axis] = local::max(spec_.frame.halo[axis], reach[i]);
                for (const Feed& feed : pass.stages[i].feeds) {
                    if (feed.is_fused())
                        reach[feed.stage] =
                            local::max(reach[feed.stage], reach[i] + spec_.computations[i].radius[axis]);
                }
            }
        }
    }

    void collect_operands(const Pass& pass) {
        operands_.reserve(6);
        spec_.loads.reserve(4);
        spec_.supplies.reserve(8);
        for (std::size_t i = 0; i < pass.stages.size(); ++i) {
            for (const Feed& feed : pass.stages[i].feeds) {
                if (!feed.is_fused())
                    operands_.push_back({feed.source, spec_.computations[i].input_region, {}, {}});
            }
        }
        for (const Source& target : targets_)
            operands_.push_back({&target, 0, {}, {}});
        List<Shape> strides(operands_.size());
        for (const Operand& operand : operands_)
            strides.push_back(loop_strides(operand.source->layout, shape_.size()));
        simplify_axes(shape_, strides, fixed_axes_);
        for (std::size_t i = 0; i < operands_.size(); ++i)
            operands_[i].strides = strides[i];
    }

    void choose_frame() {
        Frame& frame = spec_.frame;
        const bool has_channels =
            shape_.size() > local::max<std::size_t>(fixed_axes_, 1) && shape_.back() <= most_channels;
        frame.channels = has_channels ? static_cast<Field>(shape_.back()) : 1;
        frame.line_axis = static_cast<Field>(shape_.size()) - (has_channels ? 2 : 1);
        frame.windowed_axes = local::min(frame.line_axis, static_cast<Field>(fixed_axes_));

        Index reach = element_count(shape_);
        std::size_t widest = 1;
        for (const Operand& operand : operands_) {
            widest = local::max(widest, size_of(operand.source->type));
            reach = local::max(reach, footprint(operand.source->layout).end);
        }
        spec_.wide_indices = reach > narrow_index_limit ? 1 : 0;
        frame.lanes = static_cast<Field>(16 / widest);
        if (fixed_axes_ > 0)
            choose_stencil_tile();
        else if (!has_channels && plans_for_gpu_)
            choose_transposing_tile();

        if (frame.shares != 0) {
            frame.halo[1] = static_cast<Field>(round_up(frame.halo[1], frame.lanes));
            items_ = divide_up(extent(0), spec_.group_step(0)) * divide_up(extent(1), spec_.group_step(1)) *
                     group_side * group_side;
            return;
        }
        items_ = round_up(divide_up(extent(frame.line_axis) * frame.channels, frame.lanes), frame.patch_width);
        for (Field axis = 0; axis < frame.line_axis; ++axis)
            items_ *= round_up(divide_up(extent(axis), spec_.extent({}, axis)), axis == 0 ? frame.patch_height : 1);
    }

    /// If an operand is contiguous along another axis than the line, makes that axis 0 and gives the tile rows on it.
    void choose_transposing_tile() {
        const std::size_t last = shape_.size() - 1;
        std::size_t crosswise = last;
        for (const Operand& operand : operands_) {
            for (std::size_t axis = 0; axis < last && local::abs(operand.strides[last]) > most_channels; ++axis)
                crosswise = local::abs(operand.strides[axis]) == 1 && shape_[axis] >= 32 ? axis : crosswise;
        }
        if (crosswise == last || shape_[last] < 32)
            return;
        std::swap(shape_[0], shape_[crosswise]);
        for (Operand& operand : operands_)
            std::swap(operand.strides[0], operand.strides[crosswise]);
        Frame& frame = spec_.frame;
        frame.windowed_axes = 1;
        frame.rows = 4;
        frame.patch_width = 8;
        frame.patch_height = 16;
    }

    /// A larger tile shares more of its taps, until it no longer fits in registers.
    void choose_stencil_tile() {
        Frame& frame = spec_.frame;
        const bool reaches_down =
            frame.windowed_axes > 0 && std::ranges::any_of(spec_.regions, [&](const Region& region) {
                return region.radius_on(frame.windowed_axes - 1) > 0;
            });
        frame.is_lean = plans_for_gpu_ ? 1 : 0;
        frame.lanes = local::clamp(frame.lanes, 4, 8);
        frame.rows = reaches_down ? 4 : 1;
        const auto registers = [&] {
            Index most = 0;
            for (const Region& region : spec_.regions) {
                Index count = 1;
                for (Field axis = 0; axis <= frame.line_axis; ++axis)
                    count *= spec_.extent(region, axis);
                most = local::max(most, count);
            }
            return most;
        };
        while (registers() > most_registers && frame.rows * frame.lanes > 2)
            (frame.lanes > 2 * frame.rows ? frame.lanes : frame.rows) /= 2;
    }

    /// The distance between neighbours on the line if it is even and short, and otherwise 0.
    [[nodiscard]] Field step_of(const Operand& operand) const {
        const Index stride = operand.strides[static_cast<std::size_t>(spec_.frame.line_axis)];
        if (operand.source->is_index())
            return 0;
        if (spec_.frame.channels > 1)
            return stride == spec_.frame.channels && operand.strides.back() == 1 ? 1 : 0;
        return stride >= 1 && stride <= most_channels ? static_cast<Field>(stride) : 0;
    }

    /// Operands that are the same, or are channels of the same pixels, share one load.
    void add_load(const Operand& first) {
        if (first.supply.load != none)
            return;
        const std::span<Operand> inputs = std::span(operands_).first(operands_.size() - targets_.size());
        const Index step = local::max(step_of(first), 1);
        const auto is_sibling = [&](const Operand& other) {
            return other.supply.load == none && other.source->origin == first.source->origin &&
                   other.source->type == first.source->type && other.region == first.region &&
                   other.strides == first.strides;
        };
        const Operand* leader = &first;
        for (const Operand& other : inputs)
            leader = is_sibling(other) && other.offset() > first.offset() - step && other.offset() < leader->offset()
                         ? &other
                         : leader;
        Transfer load = make_transfer(*leader, false);
        for (Operand& other : inputs) {
            const Index channel = other.offset() - leader->offset();
            if (is_sibling(other) && channel >= 0 && channel < step) {
                other.supply = {static_cast<Field>(spec_.loads.size()), static_cast<Field>(channel)};
                load.channels |= 1 << channel;
            }
        }
        spec_.loads.push_back(load);
    }

    Transfer make_transfer(const Operand& operand, bool is_store) {
        Transfer transfer;
        transfer.type = static_cast<Field>(operand.source->type);
        transfer.region = operand.region;
        transfer.step = is_store && step_of(operand) != 1 ? 0 : step_of(operand);
        if (is_store && &operand == &operands_[operands_.size() - targets_.size()] &&
            are_whole_pixels(targets_, operand.strides, spec_.frame))
            transfer.step = static_cast<Field>(targets_.size());
        transfer.buffer = arguments_.add_buffer(*operand.source, is_store);
        transfer.offset = arguments_.add_offset(operand.offset());

        // Operands with equal strides share their parameters.
        const std::vector<Transfer>::const_iterator twin = find_same_strides(operand);
        const Index width = spec_.vector_width(transfer.type);
        // A load may take a whole vector for some of its elements, which a user's buffer of odd size does not allow.
        const bool may_overrun = !is_store && operand.source->is_memory() &&
                                 operand.source->storage().gapless_run != std::numeric_limits<Index>::max();
        bool aligned = operand.offset() % width == 0 && !may_overrun;
        for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
            const Index stride = operand.strides[axis];
            const bool on_line = static_cast<Field>(axis) >= spec_.frame.line_axis;
            aligned = aligned && (on_line || stride % width == 0);
            if (on_line ? transfer.step != 0 || stride == 0 : stride == 0 && axis >= fixed_axes_)
                transfer.strides[axis] = {static_cast<Field>(stride), none};
            else if (twin != spec_.loads.end() && twin->strides[axis].parameter != none)
                transfer.strides[axis] = twin->strides[axis];
            else
                transfer.strides[axis] = {0, arguments_.add_index(stride)};
        }
        if (transfer.step != 0 && !aligned)
            aligned_ &= is_store ? 1 : 2;
        return transfer;
    }

    [[nodiscard]] std::vector<Transfer>::const_iterator find_same_strides(const Operand& operand) const {
        for (const Operand& other : operands_) {
            if (other.supply.load != none && other.strides == operand.strides)
                return spec_.loads.begin() + other.supply.load;
        }
        return spec_.loads.end();
    }

    /// How the stages of a region read a fused one. Those that are in local memory have one load for all.
    Supply supply_of_stage(const Pass& pass, std::size_t stage, Field region) {
        if (!pass.stages[stage].is_shared)
            return {none, 0, static_cast<Field>(stage)};
        const Transfer load{.shared = static_cast<Field>(stage),
                            .type = static_cast<Field>(pass.stages[stage].type),
                            .region = region,
                            .step = 1,
                            .offset = {}};
        const auto is_same = [&](const Transfer& other) {
            return other.shared == load.shared && other.region == region;
        };
        const Field number = static_cast<Field>(std::ranges::find_if(spec_.loads, is_same) - spec_.loads.begin());
        if (number == static_cast<Field>(spec_.loads.size()))
            spec_.loads.push_back(load);
        return {number};
    }

    void add_computations(const Pass& pass) {
        const Operand* operand = operands_.data();
        for (std::size_t i = 0; i < pass.stages.size(); ++i) {
            const Step& step = *pass.stages[i].step;
            Computation& computation = spec_.computations[i];
            computation.first_supply = static_cast<Field>(spec_.supplies.size());
            computation.supplies = static_cast<Field>(pass.stages[i].feeds.size());
            for (const Feed& feed : pass.stages[i].feeds) {
                Supply supply =
                    feed.is_fused() ? supply_of_stage(pass, feed.stage, computation.input_region) : operand++->supply;
                const DType type = feed.source->type;
                if (step.border.mode == BorderMode::constant)
                    supply.border_value = arguments_.add_scalar(type, border_element(step.name, step.border, type));
                spec_.supplies.push_back(supply);
            }
            computation.first_scalar = arguments_.add_trace(static_cast<const Trace*>(step.program));
        }
    }

    Shape shape_;
    std::span<const Source> targets_;
    std::size_t fixed_axes_ = 0;
    std::vector<Operand> operands_; // the inputs of all stages, then the targets
    KernelSpec spec_;
    Arguments arguments_;
    bool plans_for_gpu_;
    Index items_ = 0;
    Index aligned_ = 3;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
