#pragma once

// Which nodes are fused into a pass with pixel nodes.
//
// The pass is a tree of images with a few channels. On any path from its root there are either stencils, whose rows are
// whole, or else gathers: a resampling, and a sampling before it. Colour conversions and maps fuse with both.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/image/pixel_node.hpp>
#include <weft/expr/image/pixel_plan.hpp>
#include <weft/expr/pass.hpp>

#include <cstddef>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What a backend gains by fusing. A window is the number of pixels that one pixel of the root depends on.
struct PixelLimits {
    Index computed_window;  ///< the largest of a stage
    Index loaded_window;    ///< the largest of memory
    bool fuses_dense_warps; ///< those that read most of their input, and that no resampling follows
};

/// What the stages between one and the root do.
struct PixelReaders {
    Index taps = 1;
    bool resamples = false;
    bool samples = false;
    bool crops = false;

    [[nodiscard]] bool skips_pixels() const { return resamples || samples || crops; }
};

WEFT_PLANNING inline bool can_run_on_demand(const PixelPlan& plan, const PixelStage& stage, PixelReaders readers,
                                            const PixelLimits& limits) {
    constexpr Index most_channels = 4;
    constexpr Index widest_radius = 7;
    const Step& step = *stage.step;
    // A row of a few pixels does not repay the calls that it takes.
    if (stage.channels > most_channels || readers.taps > limits.computed_window ||
        (stage.width < 32 && stage.height > 256))
        return false;
    if (step.is_stencil()) {
        const Index radius = local::max(step.radius(0), step.radius(1));
        const bool can_skip = stage.node != nullptr && !stage.has_border() && radius == 1 && readers.taps == 1;
        readers.taps = local::min(readers.taps * (2 * step.radius(0) + 1) * (2 * step.radius(1) + 1), Index{1} << 30U);
        if (step.radii.size() != 2 || radius > widest_radius || readers.taps > limits.loaded_window ||
            (readers.skips_pixels() && !can_skip))
            return false;
    } else if (stage.work() != PixelWork::formula) {
        const bool resamples = stage.work() == PixelWork::resampling;
        const bool is_dense = 4 * stage.height * stage.width > stage.images[0].height * stage.images[0].width;
        if (readers.taps > 1 || readers.samples ||
            (resamples ? readers.resamples : is_dense && !readers.resamples && !limits.fuses_dense_warps))
            return false;
        (resamples ? readers.resamples : readers.samples) = true;
    }
    for (const PixelImage& image : stage.images) {
        if (!image.is_fused())
            continue;
        const PixelStage& earlier = plan.stages()[image.stage];
        const bool is_cropped = image.height != earlier.height || image.width != earlier.width;
        PixelReaders own = readers;
        own.crops = own.crops || is_cropped;
        for (const PixelImage& other : stage.images) {
            if (&other != &image && other.stage == image.stage)
                return false;
        }
        if ((readers.taps > 1 && readers.skips_pixels()) || (readers.samples && is_cropped) ||
            (stage.work() == PixelWork::sampling && &image != stage.images.begin()) ||
            !can_run_on_demand(plan, earlier, own, limits))
            return false;
    }
    return true;
}

WEFT_PLANNING inline bool fits_pixel_pass(const Node& node, std::span<const Step* const> steps,
                                          const PixelLimits& limits) {
    constexpr std::size_t most_stages = 12;
    if (steps.size() >= most_stages)
        return false;
    List<Stage> stages(steps.size() + 1);
    List<Index> readers;
    readers.assign(steps.size() + 1, 0);
    for (std::size_t i = steps.size() + 1; i-- > 0;) {
        const Step& step = i == steps.size() ? node : *steps[i];
        const PixelNode* const pixels = as_pixel_node(step);
        if ((pixels != nullptr ? !pixels->can_fuse : step.kind != StepKind::map) || element_count(step.shape) == 0)
            return false;
        Stage stage = unfused_stage(step, i == 0 ? node.type : static_cast<const Node&>(step).type);
        for (std::size_t earlier = 0; earlier < stages.size(); ++earlier) {
            bool reads = false;
            for (Feed& feed : stage.feeds) {
                if (feed.source->is_node() && &node_of(*feed.source) == stages[earlier].step) {
                    feed.stage = earlier;
                    reads = true;
                }
            }
            if (reads && ++readers[earlier] > 1)
                return false;
        }
        stages.push_back(std::move(stage));
    }
    const PixelPlan plan(stages);
    return plan.is_sound() && can_run_on_demand(plan, plan.root(), {}, limits);
}

/// Whether a node joins a pass with these steps so far, its root first. A map stays with its stencils if they cannot
/// follow it, since each would then need a pass of its own.
WEFT_PLANNING inline bool joins_pixel_pass(const Node& node, std::span<const Step* const> steps,
                                           const PixelLimits& limits) {
    if (!fits_pixel_pass(node, steps, limits))
        return false;
    List<const Step*> joined(steps.size() + 1);
    for (const Step* step : steps)
        joined.push_back(step);
    joined.push_back(&node);
    for (const Source& input : node.inputs) {
        if (node.kind == StepKind::map && !node.is_stencil() && reads_whole(node, input) &&
            node_of(input).kind == StepKind::map && node_of(input).is_stencil() &&
            !fits_pixel_pass(node_of(input), {joined.begin(), joined.size()}, limits))
            return false;
    }
    return true;
}

} // namespace WEFT_ABI
} // namespace weft::detail
