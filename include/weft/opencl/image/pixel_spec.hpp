#pragma once

// All that the source of a kernel for a pass with pixel nodes depends on, and the arguments of one launch of it.

#include <weft/core/config.hpp>
#include <weft/core/plan_cache.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/image/pixel_plan.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/expr/image/sampling.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/signature.hpp>
#include <weft/opencl/lasting.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The taps of the rows and then of the columns, as pairs of `int`. The device keeps the recent ones.
WEFT_PLANNING inline Source taps_on_device(const ResamplingTables& tables) {
    struct Uploaded {
        Source taps;
        ResamplingTables tables; // so that no others get their addresses, which are the key
    };
    const auto upload = [&] {
        std::vector<AxisTap> taps(tables.rows->taps.begin(), tables.rows->taps.end());
        taps.insert(taps.end(), tables.columns->taps.begin(), tables.columns->taps.end());
        const Index count = static_cast<Index>(taps.size());
        const Source copy = lasting_copy(taps.data(), Layout(Shape{count, 2}), DType::i32);
        return PlanCache<>::Entry{std::make_shared<const Uploaded>(Uploaded{copy, tables}),
                                  count * Index{sizeof(AxisTap)}};
    };
    const PlanKey key{reinterpret_cast<std::intptr_t>(tables.rows.get()),
                      reinterpret_cast<std::intptr_t>(tables.columns.get())};
    return driver::Context::current().tap_tables().get<Uploaded>(key, upload)->taps;
}

/// A PixelImage. Sizes and places are parameters, or none where they are not needed.
struct ImageSpec {
    Field type;
    Field channels;
    Field stage = none;
    Field buffer = none; ///< none for positions
    Field offset = none;
    Field row_stride = none;
    Field column_stride = none;
    Field channel_stride = none;
    Field row_shift = 0;
    Field column_shift = 0;
    Field top = none;
    Field left = none;
    Field height = none;
    Field width = none;
    Field constant = none;
    Field has_taps = 1;
    Field is_dense = 0; ///< its rows have no gaps, so that the strides within them are constants
};

struct InputSpec {
    Field image;
    Field channel;
    Field step;
};

struct PixelStageSpec {
    Field work;
    Field type;
    Field channels;
    Field first_image;
    Field images;
    Field first_input;
    Field inputs;
    Field first_trace;
    std::array<Field, 3> first_scalars{};
    Field calls = 1;
    std::array<Field, 2> sides{}; ///< of the window, or 0 if `counts` decide
    Field border = static_cast<Field>(BorderMode::valid);
    Field margin = 0;
    Field table = none;
    Field first_column_tap = none;
    std::array<Field, 2> counts{none, none};
    Field row_sum = 0;
    Field kept = 0;
};

class PixelSpec : public Signature {
public:
    struct Frame {
        ImageSpec target;
        Field items;
        /// A warp by itself, or a resampling of many channels, takes them one at a time. This is their number.
        Field channel_count = none;
        Field item_rows = 1; ///< the pixels, one above another, of a work-item
    };

    Frame frame{};
    std::vector<PixelStageSpec> stages;
    std::vector<ImageSpec> images;
    std::vector<InputSpec> inputs;

    /// Without `runs`, nothing is uploaded.
    WEFT_PLANNING PixelSpec(const Pass& pass, bool runs) : runs_(runs) {
        const PixelPlan plan(pass.stages);
        const PixelStage& root = plan.root();
        bool is_wide = footprint(pass.targets[0].layout).end > narrow_index_limit;
        for (const Stage& stage : pass.stages) {
            for (const Feed& feed : stage.feeds)
                is_wide = is_wide || footprint(feed.source->layout).end > narrow_index_limit;
        }
        wide_indices = is_wide ? 1 : 0;
        is_all_traced = true;
        takes_any_channels_ = pass.stages.size() == 1 && root.work() != PixelWork::formula &&
                              (root.work() != PixelWork::resampling || root.channels > 4);
        // The rows of a work-item share the taps of their column, and all their loads are under way at once.
        if (driver::Context::current().device().description.is_gpu && pass.stages.size() == 1 &&
            root.work() == PixelWork::resampling && root.height * root.width >= large_image)
            frame.item_rows = 4;
        for (const PixelStage& stage : plan.stages())
            add_stage(stage);
        frame.target = stored(plan.written(pass.targets[0]), true);
        frame.target.width = arguments_.add_index(root.width);
        frame.target.height = frame.item_rows > 1 ? arguments_.add_index(root.height) : none;
        // The cache serves the taps that the elements of a pixel share, but a warp's coordinates are found once.
        items_ = divide_up(root.height, frame.item_rows) * root.width *
                 (takes_any_channels_ && root.work() == PixelWork::resampling ? root.channels : 1);
        frame.items = arguments_.add_index(items_);
        frame.channel_count = takes_any_channels_ ? arguments_.add_index(root.channels) : none;
    }

    PixelSpec(const PixelSpec&) = delete;
    PixelSpec& operator=(const PixelSpec&) = delete;
    ~PixelSpec() = default;

    [[nodiscard]] const Arguments& arguments() const { return arguments_; }
    [[nodiscard]] Index items() const { return items_; }
    [[nodiscard]] std::string key() const { return key_with('i', frame, stages, images, inputs); }

private:
    static constexpr Index large_image = Index{1} << 19U;

    template <class T>
    static Field field(T value) {
        return static_cast<Field>(value);
    }

    ImageSpec stored(const PixelImage& image, bool is_written) {
        ImageSpec spec{field(image.type), takes_any_channels_ ? 1 : field(image.channels)};
        spec.buffer = image.source == nullptr ? none : arguments_.add_buffer(*image.source, is_written);
        spec.offset = arguments_.add_index(image.offset);
        spec.row_stride = arguments_.add_index(image.row_stride);
        spec.column_stride = arguments_.add_index(image.column_stride);
        if (takes_any_channels_ || image.channels > 1)
            spec.channel_stride = arguments_.add_index(image.channel_stride);
        spec.row_shift = image.row_shift;
        spec.column_shift = image.column_shift;
        spec.has_taps = image.has_taps ? 1 : 0;
        const bool is_dense =
            image.column_stride == image.channels && (image.channels == 1 || image.channel_stride == 1);
        if (is_dense && frame.item_rows > 1 && !takes_any_channels_ && spec.buffer != none && image.column_shift == 0)
            spec.is_dense = 1;
        return spec;
    }

    void add_image(const PixelImage& image) {
        ImageSpec spec{field(image.type), field(image.channels)};
        if (image.is_fused()) {
            spec.stage = field(image.stage);
            spec.top = image.top == 0 ? none : arguments_.add_index(image.top);
            spec.left = image.left == 0 ? none : arguments_.add_index(image.left);
        }
        images.push_back(image.is_fused() ? spec : stored(image, false));
    }

    void add_extents(ImageSpec& spec, const PixelImage& image) {
        spec.height = arguments_.add_index(image.height);
        spec.width = arguments_.add_index(image.width);
    }

    WEFT_PLANNING void add_stage(const PixelStage& stage) {
        PixelStageSpec spec{
            field(stage.work()),        field(stage.type),          takes_any_channels_ ? 1 : field(stage.channels),
            field(images.size()),       field(stage.images.size()), field(inputs.size()),
            field(stage.inputs.size()), field(traces.size())};
        for (const PixelImage& image : stage.images)
            add_image(image);
        if (stage.work() == PixelWork::formula) {
            add_formula(stage, spec);
        } else {
            is_all_traced = is_all_traced && stage.type != DType::f64;
            spec.inputs = 0;
            stage.work() == PixelWork::resampling ? add_resampling(stage, spec) : add_sampling(stage, spec);
        }
        stages.push_back(spec);
    }

    void add_formula(const PixelStage& stage, PixelStageSpec& spec) {
        const Step& step = *stage.step;
        spec.first_scalars[0] = arguments_.add_trace(static_cast<const Trace*>(step.program));
        spec.calls = stage.node == nullptr ? spec.channels : 1;
        spec.sides = {field(2 * step.radius(0) + 1), field(2 * step.radius(1) + 1)};
        spec.border = field(stage.has_border() ? step.border.mode : BorderMode::valid);
        spec.margin = field(stage.margin());
        for (const PixelInput& input : stage.inputs)
            inputs.push_back({field(input.image), field(input.channel), field(input.step)});
        ImageSpec* const own = images.data() + spec.first_image;
        if (stage.has_border() || spec.margin != 0)
            add_extents(own[0], stage.images[0]);
        for (std::size_t i = 0; spec.border == field(BorderMode::constant) && i < stage.images.size(); ++i)
            own[i].constant = arguments_.add_scalar(stage.images[i].type,
                                                    border_element("stencil", step.border, stage.images[i].type));
    }

    void add_resampling(const PixelStage& stage, PixelStageSpec& spec) {
        const ResamplingTraces& recipe = static_cast<const ResamplingTraces&>(*stage.step->program);
        const ResamplingTables& tables = static_cast<const ResamplingNode*>(stage.node)->tables;
        spec.first_scalars = {arguments_.add_trace(&recipe.across), arguments_.add_trace(&recipe.down),
                              arguments_.add_trace(&recipe.finish)};
        spec.sides = {recipe.taps, recipe.taps};
        if (tables.rows->gives_constant || tables.columns->gives_constant)
            spec.border = field(BorderMode::constant);
        spec.row_sum = field(recipe.row_sum);
        spec.kept = field(recipe.kept);
        tables_.push_back(runs_ ? taps_on_device(tables) : imaginary_memory("resample", DType::i32, {1}));
        spec.table = arguments_.add_buffer(tables_.back(), false);
        spec.first_column_tap = arguments_.add_index(static_cast<Index>(tables.rows->taps.size()));
        if (recipe.taps == 0)
            spec.counts = {arguments_.add_index(tables.rows->count), arguments_.add_index(tables.columns->count)};
        images.back().constant = arguments_.add_scalar(stage.type, tables.constant);
    }

    void add_sampling(const PixelStage& stage, PixelStageSpec& spec) {
        const SamplingTraces& recipe = static_cast<const SamplingTraces&>(*stage.step->program);
        const SamplingRule& rule = static_cast<const SamplingNode*>(stage.node)->rule;
        spec.first_scalars = {arguments_.add_trace(static_cast<const Trace*>(rule.coordinates.get())),
                              arguments_.add_trace(&recipe.cell), arguments_.add_trace(&recipe.blend)};
        spec.sides = {recipe.side, recipe.side};
        spec.border = field(rule.mode);
        ImageSpec& image = images[static_cast<std::size_t>(spec.first_image)];
        add_extents(image, stage.images[0]);
        image.constant = arguments_.add_scalar(stage.type, rule.constant);
    }

    Arguments arguments_{*this};
    std::vector<Source> tables_;
    Index items_ = 0;
    bool runs_;
    bool takes_any_channels_ = false;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
