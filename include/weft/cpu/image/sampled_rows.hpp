#pragma once

// Sampling at computed coordinates, as a stage of a fused pass. It places the windows of some pixels, asks the stages
// before it for just those, and blends them.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/cpu/image/stage.hpp>
#include <weft/cpu/image/word_image.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/image/sampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class R>
class SampledRows final : public RowSupplier {
    using T = typename R::Pixel;
    using Ints = simd::Vector<std::int32_t>;
    static constexpr Index side = R::side;
    static constexpr Index size = sizeof(T);
    static constexpr Index most = PointWindows::most;

public:
    WEFT_PLANNING SampledRows(const R& recipe, StageMaker& maker, const PixelStage& stage, Columns columns)
        : recipe_(recipe), rule_(&static_cast<const SamplingNode*>(stage.node)->rule), image_(stage.images.begin()),
          input_(make_points(maker, *image_, side)), count_(columns.count), span_(maker.scratch.reserve(sizeof(Span))),
          taps_(maker.scratch.reserve(image_->channels * side * side * most * size)) {
        maker.work += 16 * count_ * image_->channels * size;
        for (std::size_t map = 1; map < stage.images.size(); ++map)
            maps_.push_back({maker, stage.images[map], columns, 1, {}});
        for (Index i = 0; maps_.empty() && i < round_up(count_, pack_room); ++i)
            columns_.push_back(static_cast<float>(columns[local::min(i, count_ - 1)]));
    }

    void write(Index row, PixelLine to, std::byte* scratch) const override {
        Span& span = *reinterpret_cast<Span*>(scratch + span_);
        for (std::size_t byte = 0; maps_.empty() && byte < sizeof(span.y); byte += simd::register_bytes)
            simd::store(bytes_of(span.y) + byte, simd::splat(static_cast<float>(row)));
        for (Index first = 0; first < count_; first += most) {
            const Index used = local::min(most, count_ - first);
            const Index count = round_up(used, pack_room);
            find_coordinates(row, {first, first + used}, span, scratch);
            const bool sees_constant = place(span, count);
            input_->write({span.rows.data(), span.columns.data(), count}, scratch + taps_, scratch);
            for (Index channel = 0; channel < image_->channels; ++channel) {
                std::byte* const taps = scratch + taps_ + channel * side * side * count * size;
                std::byte* const part = to.address + channel * to.pitch + first * size;
                if (sees_constant)
                    put_constant(span, taps, count);
                blend(span, taps, count, used == count ? part : taps);
                if (used != count)
                    std::memcpy(part, taps, static_cast<std::size_t>(used * size));
            }
        }
    }

private:
    static constexpr std::size_t word_lanes = simd::register_bytes / 4;
    static constexpr std::size_t lanes = simd::register_bytes / (size < 4 ? size : 4);
    using Domain = simd::PackDomain<lanes>;

    /// Some adjacent pixels of the result.
    struct Span {
        std::array<float, most> y;
        std::array<float, most> u; ///< the coordinates, and then their fractions
        std::array<float, most> v;
        std::array<std::int32_t, side * most> rows;
        std::array<std::int32_t, side * most> columns;
        std::array<std::int32_t, side * most> outer_rows; ///< negative in a constant border
        std::array<std::int32_t, side * most> outer_columns;
    };

    template <class Array>
    WEFT_INLINE static std::byte* bytes_of(Array& numbers, Index first = 0) {
        return reinterpret_cast<std::byte*>(numbers.data() + first);
    }

    void find_coordinates(Index row, Interval part, Span& span, std::byte* scratch) const {
        if (maps_.empty()) {
            const Kernel& kernel = static_cast<const Kernel&>(*rule_->coordinates);
            std::byte* const x = reinterpret_cast<std::byte*>(columns_.begin() + part.begin);
            const std::array<std::byte*, 6> ports{
                x, bytes_of(span.y), x, bytes_of(span.y), bytes_of(span.u), bytes_of(span.v)};
            return kernel.loop(kernel, ports.data(), round_up(part.size(), pack_room));
        }
        for (std::size_t map = 0; map < 2; ++map)
            std::memcpy(map == 0 ? span.u.data() : span.v.data(),
                        maps_[map].row(row, 0, scratch).address + 4 * part.begin,
                        static_cast<std::size_t>(4 * part.size()));
    }

    /// Finds the positions of the taps, and returns whether any is in a constant border.
    [[gnu::flatten, gnu::noinline]] bool place(Span& span, Index count) const {
        using Floats = simd::PackDomain<word_lanes>;
        const R recipe = recipe_;
        bool meets_border = false;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            std::byte* const coordinates = bytes_of(axis == 0 ? span.v : span.u);
            std::byte* const positions = bytes_of(axis == 0 ? span.rows : span.columns);
            const std::int32_t starts =
                static_cast<std::int32_t>((axis == 0 ? image_->height : image_->width) - side + 1);
            Ints outside{};
            for (Index at = 0; at < 4 * count; at += Index{simd::register_bytes}) {
                const Cell<Floats> cell = find_cell(recipe, Floats::template load<float>(coordinates + at));
                Floats::store(coordinates + at, cell.fraction);
                outside |= WordImage::outside(cell.start.registers[0], starts);
                for (std::int32_t i = 0; i < side; ++i)
                    simd::store(positions + 4 * count * i + at, cell.start.registers[0] + i);
            }
            meets_border = meets_border || simd::any_set(outside >> 31);
        }
        if (meets_border)
            apply_border(span, count);
        return meets_border && rule_->mode == BorderMode::constant;
    }

    [[gnu::noinline]] void apply_border(Span& span, Index count) const {
        for (std::size_t axis = 0; axis < 2; ++axis) {
            std::byte* const positions = bytes_of(axis == 0 ? span.rows : span.columns);
            std::byte* const outer = bytes_of(axis == 0 ? span.outer_rows : span.outer_columns);
            const std::int32_t extent = static_cast<std::int32_t>(axis == 0 ? image_->height : image_->width);
            // The nearest pixel is read in place of a constant, which keeps the windows close together.
            const BorderMode mode = rule_->mode == BorderMode::constant ? BorderMode::replicate : rule_->mode;
            for (Index at = 0; at < 4 * side * count; at += Index{simd::register_bytes}) {
                const Ints given = simd::load<Ints>(positions + at);
                simd::store(outer + at, WordImage::outside(given, extent));
                simd::store(positions + at, WordImage::resolve(mode, given, extent));
            }
        }
    }

    [[gnu::flatten, gnu::noinline]] void put_constant(Span& span, std::byte* taps, Index count) const {
        using Bits = unsigned_t<sizeof(T)>;
        const Bits constant = simd::load<Bits>(rule_->constant.data());
        for (Index tap = 0; tap < side * side; ++tap) {
            for (Index at = 0; at < count; at += Index{lanes}, taps += Index{lanes} * size) {
                const simd::Pack<std::int32_t, lanes> outer = primitive<Op::bit_or, std::int32_t>(
                    Domain::template load<std::int32_t>(bytes_of(span.outer_rows, tap / side * count + at)),
                    Domain::template load<std::int32_t>(bytes_of(span.outer_columns, tap % side * count + at)));
                Domain::store(taps, choose<Bits>(primitive<Op::less, std::int32_t>(outer, 0), constant,
                                                 Domain::template load<Bits>(taps)));
            }
        }
    }

    [[gnu::flatten, gnu::noinline]] void blend(Span& span, const std::byte* taps, Index count, std::byte* to) const {
        const R recipe = recipe_;
        for (Index at = 0; at < count; at += Index{lanes}) {
            const auto window = [&]<std::size_t... I>(std::index_sequence<I...>) {
                return std::array{
                    convert<sample_t<T>>(Domain::template load<T>(taps + (Index{I} * count + at) * size))...};
            };
            Domain::store(to + at * size, convert<T>(recipe.blend(window(std::make_index_sequence<R::side * R::side>()),
                                                                  Domain::template load<float>(bytes_of(span.u, at)),
                                                                  Domain::template load<float>(bytes_of(span.v, at)))));
        }
    }

    R recipe_;
    const SamplingRule* rule_;
    const PixelImage* image_;
    SharedPoints input_;
    Index count_;
    Index span_;
    Index taps_;
    List<RowReader> maps_; // or else there is a formula of the columns
    List<float> columns_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
