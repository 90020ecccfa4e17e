#pragma once

// A pass with pixel nodes, as a tree of stages that read images. Layouts become rows, columns and channels here, so a
// backend need not know how the user's axes were arranged.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/image/channels.hpp>
#include <weft/expr/image/pixel_node.hpp>
#include <weft/expr/pass.hpp>

#include <cstddef>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What a stage reads, or the root writes: memory, positions, or a rectangle of an earlier stage.
struct PixelImage {
    const Source* source = nullptr; ///< null for positions
    std::size_t stage = Feed::no_stage;
    DType type = DType::i64;
    Index height = 0;
    Index width = 0;
    Index channels = 1;
    /// An element is at `offset + (y >> row_shift) * row_stride + (x >> column_shift) * column_stride + channel *
    /// channel_stride`. That number is the element itself for positions.
    Index offset = 0;
    Index row_stride = 0;
    Index column_stride = 0;
    Index channel_stride = 0;
    int row_shift = 0;
    int column_shift = 0;
    Index top = 0; ///< of the rectangle
    Index left = 0;
    bool has_taps = true;         ///< otherwise a stencil reads it only where its window starts
    unsigned unread_channels = 0; ///< a bit for each that only lies between others of its image
    /// Whether its rows hold elements that the stage does not read. Another thread may be writing those.
    bool has_gaps = false;

    [[nodiscard]] bool is_fused() const { return stage != Feed::no_stage; }
    [[nodiscard]] bool reads(Index channel) const { return channel >= 4 || (unread_channels >> channel & 1U) == 0; }
    [[nodiscard]] bool has_whole_pixels() const {
        return channel_stride == 1 && column_stride == channels && unread_channels == 0;
    }

    /// From the first element of a channel's row to its last.
    [[nodiscard]] Index row_length() const { return ((width - 1) >> column_shift) * column_stride; }
};

/// For channel `c` of a map or a stencil, an input of its program is channel `channel + c * step` of an image.
struct PixelInput {
    std::size_t image;
    Index channel;
    Index step;
};

struct PixelStage {
    const Step* step;
    const PixelNode* node; ///< null for a map or a stencil, whose program is run for each channel in turn
    DType type;
    Index height = 0;
    Index width = 0;
    Index channels = 1;
    List<PixelImage> images{};
    List<PixelInput> inputs{};

    [[nodiscard]] PixelWork work() const { return node == nullptr ? PixelWork::formula : node->work; }
    [[nodiscard]] bool has_border() const { return step->is_stencil() && step->border.mode != BorderMode::valid; }

    /// For a formula: that of its ChannelNode.
    [[nodiscard]] Index margin() const { return node == nullptr ? 0 : static_cast<const ChannelNode*>(node)->margin; }
};

class PixelPlan {
public:
    /// Each stage comes after those that feed it.
    WEFT_PLANNING explicit PixelPlan(const List<Stage>& stages) : stages_(stages.size()) {
        for (const Stage& stage : stages) {
            is_sound_ = is_sound_ && find_axes(stage, &stage == &stages.back());
            if (is_sound_)
                add_stage(stage);
        }
    }

    /// Whether every stage is an image, and every fused one is read as a rectangle of it.
    [[nodiscard]] bool is_sound() const { return is_sound_; }
    [[nodiscard]] const List<PixelStage>& stages() const { return stages_; }
    [[nodiscard]] const PixelStage& root() const { return stages_.back(); }

    /// The target of the pass.
    [[nodiscard]] PixelImage written(const Source& target) const {
        return along_axes(target, root().step->shape, root());
    }

private:
    static constexpr std::size_t no_axis = max_rank;

    /// Which axes of a step are those of its image.
    struct Axes {
        std::size_t row = 0;
        std::size_t column = 1;
        std::size_t channel = 2;
    };

    static Index extent(const Shape& shape, std::size_t axis) { return axis < shape.size() ? shape[axis] : 1; }

    /// The last map of a pass may have its axes in any order, such as NCHW, which it shows by how it reads a stage.
    WEFT_PLANNING bool find_axes(const Stage& stage, bool is_root) {
        const Step& step = *stage.step;
        axes_ = {};
        const bool is_image = step.shape.size() == 2 || step.shape.size() == 3;
        const Feed* feed = stage.feeds.begin();
        while (feed != stage.feeds.end() && !feed->is_fused())
            ++feed;
        if (!is_root || step.kind != StepKind::map || step.is_stencil() || feed == stage.feeds.end())
            return is_image;
        const PixelStage& fused = stages_[feed->stage];
        Axes found{no_axis, no_axis, no_axis};
        bool is_clear = true;
        for (std::size_t axis = 0; axis < step.shape.size(); ++axis) {
            const Index stride = feed->source->layout.broadcast_stride(axis, step.shape.size());
            std::size_t& role = stride == fused.channels * fused.width ? found.row
                                : stride == fused.channels             ? found.column
                                                                       : found.channel;
            is_clear = is_clear && (step.shape[axis] == 1 || role == no_axis);
            role = step.shape[axis] == 1 ? role : axis;
        }
        if (!is_clear || found.column == no_axis || found.row > found.column)
            return is_image;
        axes_ = found;
        return true;
    }

    /// A source that broadcasts to a shape with the current axes.
    [[nodiscard]] WEFT_PLANNING PixelImage along_axes(const Source& source, const Shape& shape,
                                                      const PixelStage& stage) const {
        const auto stride = [&](std::size_t axis) {
            return axis < shape.size() ? source.layout.broadcast_stride(axis, shape.size()) : 0;
        };
        PixelImage image{source.is_index() ? nullptr : &source, Feed::no_stage, source.type};
        image.offset = source.layout.offset();
        if (stage.node != nullptr && shape.size() == 4) {
            image.height = stage.height;
            image.width = stage.width;
            image.row_shift = shape[1] == 2 && stride(1) == 0 ? 1 : 0;
            image.column_shift = shape[3] == 2 && stride(3) == 0 ? 1 : 0;
            image.row_stride = stride(stride(1) == 0 ? 0 : 1);
            image.column_stride = stride(stride(3) == 0 ? 2 : 3);
            return image;
        }
        image.height = shape[axes_.row];
        image.width = shape[axes_.column];
        image.channels = extent(shape, axes_.channel);
        image.row_stride = stride(axes_.row);
        image.column_stride = stride(axes_.column);
        image.channel_stride = stride(axes_.channel);
        return image;
    }

    WEFT_PLANNING void add_stage(const Stage& from) {
        const Step& step = *from.step;
        PixelStage& stage = stages_.push_back({&step, as_pixel_node(step), from.type, step.shape[axes_.row],
                                               step.shape[axes_.column], extent(step.shape, axes_.channel)});
        const ChannelNode* const channels = stage.node != nullptr && stage.work() == PixelWork::formula
                                                ? static_cast<const ChannelNode*>(stage.node)
                                                : nullptr;
        for (const Feed& feed : from.feeds) {
            const Shape shape = channels != nullptr     ? channels->domain
                                : stage.node != nullptr ? feed.source->shape()
                                                        : step.input_shape();
            PixelImage image = along_axes(*feed.source, shape, stage);
            PixelInput input{0, 0, image.channel_stride == 0 ? 0 : 1};
            if (feed.is_fused())
                input = place_in_stage(image, feed.stage);
            if (stage.work() == PixelWork::formula) {
                image.channels = feed.is_fused() || input.step != 0 ? image.channels : 1;
                input.image = share_image(stage, image, input);
            } else {
                // A gather takes the channels as they come.
                is_sound_ = is_sound_ && (!feed.is_fused() || (input.channel == 0 && image.channels == stage.channels &&
                                                               (input.step == 1 || image.channels == 1)));
                input.image = stage.images.size();
                stage.images.push_back(image);
            }
            stage.inputs.push_back(input);
        }
        for (PixelImage& image : stage.images)
            image.has_gaps = image.source != nullptr && !image.is_fused() && has_gaps(image, stage.images);
        for (Index axis = 0; channels != nullptr && channels->has_positions && axis < 2; ++axis) {
            stage.inputs.push_back({stage.images.size(), 0, 0});
            stage.images
                .push_back({nullptr, Feed::no_stage, stage.type, stage.height, stage.width, 1, 0, 1 - axis, axis})
                .has_taps = false;
        }
    }

    /// Turns strides over the elements of a stage into a rectangle of it.
    WEFT_PLANNING PixelInput place_in_stage(PixelImage& image, std::size_t number) {
        const PixelStage& stage = stages_[number];
        const Index pitch = stage.width * stage.channels;
        const PixelInput input{0, image.offset % stage.channels, image.channel_stride};
        const Index last_channel = input.channel + (image.channels - 1) * input.step;
        image.stage = number;
        image.top = image.offset / pitch;
        image.left = image.offset % pitch / stage.channels;
        image.channels = stage.channels;
        is_sound_ = is_sound_ && image.type == stage.type && (image.height == 1 || image.row_stride == pitch) &&
                    (image.width == 1 || image.column_stride == stage.channels) &&
                    image.row_shift + image.column_shift == 0 && image.left + image.width <= stage.width &&
                    last_channel >= 0 && last_channel < stage.channels;
        return input;
    }

    /// Inputs that are channels of the same pixels read one image.
    WEFT_PLANNING static std::size_t share_image(PixelStage& stage, const PixelImage& image, PixelInput& input) {
        for (std::size_t number = 0; number < stage.images.size(); ++number) {
            PixelImage& known = stage.images[number];
            if (image.is_fused() || known.is_fused()) {
                if (known.stage == image.stage && known.top == image.top && known.left == image.left)
                    return number;
                continue;
            }
            if (known.source == nullptr || image.source == nullptr || known.source->origin != image.source->origin ||
                known.type != image.type || known.row_stride != image.row_stride ||
                known.column_stride != image.column_stride || known.row_shift != image.row_shift ||
                known.column_shift != image.column_shift)
                continue;
            if (known.offset == image.offset && known.channel_stride == image.channel_stride &&
                known.channels == image.channels) {
                known.unread_channels = 0;
                return number;
            }
            const Index first = local::min(known.offset, image.offset);
            const Index count = local::max(known.offset + known.channels, image.offset + 1) - first;
            if (image.channels != 1 || (known.channels != 1 && known.channel_stride != 1) ||
                count > local::min<Index>(image.column_stride, 4) || count > image.source->storage().gapless_run)
                continue;
            for (PixelInput& earlier : stage.inputs)
                earlier.channel += earlier.image == number ? known.offset - first : 0;
            input.channel = image.offset - first;
            const unsigned read = (((1U << known.channels) - 1) & ~known.unread_channels) << (known.offset - first);
            known.unread_channels = ((1U << count) - 1) & ~read & ~(1U << input.channel);
            known.offset = first;
            known.channels = count;
            known.channel_stride = 1;
            return number;
        }
        stage.images.push_back(image);
        return stage.images.size() - 1;
    }

    /// The images of a stage may fill each other's gaps, as the luma and chroma of YUYV do.
    WEFT_PLANNING static bool has_gaps(const PixelImage& image, const List<PixelImage>& all) {
        constexpr Index period = 12; // of any pixels with up to four elements
        if (image.column_stride == 0 || image.column_stride == 1 || image.has_whole_pixels())
            return false;
        const Index across = (image.channels - 1) * image.channel_stride;
        const Index first = image.offset + local::min<Index>(across, 0);
        const Index last = image.offset + local::max<Index>(across, 0) + image.row_length();
        const auto holds_every_period = [&](const PixelImage& other, Index place) {
            bool holds = false;
            for (Index channel = 0; channel < local::min<Index>(other.channels, 4); ++channel) {
                const Index distance = place - other.offset - channel * other.channel_stride;
                holds = holds || (other.reads(channel) && distance >= 0 && distance % other.column_stride == 0 &&
                                  distance + (last - place) / period * period <= other.row_length());
            }
            return holds;
        };
        bool is_full = first <= last && image.column_stride > 0;
        for (Index place = first; is_full && place <= local::min(last, first + period - 1); ++place) {
            is_full = false;
            for (const PixelImage& other : all)
                is_full = is_full || (other.source != nullptr && other.source->origin == image.source->origin &&
                                      other.type == image.type && other.height == image.height &&
                                      other.row_stride == image.row_stride && other.row_shift == image.row_shift &&
                                      other.column_stride > 0 && period % other.column_stride == 0 &&
                                      holds_every_period(other, place));
        }
        return !is_full;
    }

    List<PixelStage> stages_;
    Axes axes_; // of the latest stage
    bool is_sound_ = true;
};

} // namespace WEFT_ABI
} // namespace weft::detail
