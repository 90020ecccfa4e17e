#pragma once

// Sampling at computed coordinates, as warps and `remap` do. This is the outer loop from memory to memory, and
// span_sampler.hpp has the inner one. In a fused pass, sampled_rows.hpp takes over.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/image/affine_rows.hpp>
#include <weft/cpu/image/row_copy.hpp>
#include <weft/cpu/image/sampled_rows.hpp>
#include <weft/cpu/image/span_sampler.hpp>
#include <weft/cpu/image/word_image.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/image/sampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Visits the result in tiles, whose windows stay in cache however they are turned, and finds their coordinates.
class SamplingLoop {
public:
    static constexpr Index tile_width = SampledSpan::most;
    static constexpr Index tile_height = 96;
    using Span = void (*)(const void* recipe, const WordImage& image, const SampledSpan& span);

    SamplingLoop(const SamplingRule& sampling, std::span<const Source> inputs, const Source& target,
                 const WordImage& image)
        : coordinates_(static_cast<const Kernel*>(sampling.coordinates.get())), inputs_(inputs), target_(&target),
          image_(&image), affine_(sampling, image, target.shape()) {}

    void run(Span span, const void* recipe) const {
        const Index height = target_->shape()[0];
        const Index width = target_->shape()[1];
        if (affine_.is_shift())
            return shift(height, width * image_->pixel_bytes);
        const Index across = divide_up(width, tile_width);
        const Index bands = divide_up(height, tile_height);
        const int threads = threads_for(height * width, 16 * Index{image_->pixel_bytes}, bands * across);
        const Index span_bytes = round_up(width < tile_width ? width : tile_width, 16) * image_->pixel_bytes;
        const Index room = round_up(span_bytes + 64, Pool::granule);
        const HostBuffer scratch(static_cast<std::size_t>(threads * room));
        // Tiles side by side share cache lines of the result, so a thread takes whole bands if there are enough.
        const Index tiles = bands >= 4 * threads ? across : 1;
        parallel_for(bands * across / tiles, threads, [&](Index task, int thread) {
            const Index top = task * tiles / across * tile_height;
            const Index left = task * tiles % across * tile_width;
            const Interval rows{top, local::min(top + tile_height, height)};
            const Interval columns = fill_border(rows, {left, local::min(left + tiles * tile_width, width)});
            for (Index x = columns.begin; x < columns.end; x += tile_width)
                run_tile(span, recipe, rows, {x, local::min(x + tile_width, columns.end)},
                         scratch.data() + thread * room);
        });
    }

private:
    struct alignas(64) Line : std::array<float, tile_width> {
        std::byte* port() { return reinterpret_cast<std::byte*>(data()); }
    };

    WEFT_PLANNING void shift(Index height, Index pitch) const {
        const int threads = threads_for(height, 2 * pitch, height);
        parallel_for(threads, threads, [&](Index strip, int /*slot*/) {
            const Interval rows = share_of(height, strip, threads);
            for (Index row = rows.begin; row < rows.end; ++row)
                affine_.copy_row(row, target_->host_address() + row * pitch);
        });
    }

    /// Fills the sides of some tiles that see only the border, and returns the columns between them.
    WEFT_PLANNING Interval fill_border(Interval rows, Interval columns) const {
        constexpr Index step = 32;
        Interval rest = columns;
        while (rest.size() > 0 && affine_.is_outside(rows, {rest.begin, rest.begin + step}))
            rest.begin = local::min(rest.begin + step, rest.end);
        while (rest.size() > 0 && affine_.is_outside(rows, {local::max(rest.begin, rest.end - step), rest.end}))
            rest.end = local::max(rest.begin, rest.end - step);
        for (Index row = rows.begin; rest.size() < columns.size() && row < rows.end; ++row) {
            std::byte* const to = target_->host_address() + row * target_->shape()[1] * image_->pixel_bytes;
            affine_.fill(to, {columns.begin, rest.begin});
            affine_.fill(to, {rest.end, columns.end});
        }
        return rest;
    }

    void run_tile(Span span, const void* recipe, Interval rows, Interval columns, std::byte* pixels) const {
        Line x;
        Line y;
        Line u{};
        Line v{};
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = static_cast<float>(static_cast<std::int32_t>(columns.begin) + static_cast<std::int32_t>(i));
        const std::array<std::byte*, 6> ports{x.port(), y.port(), x.port(), y.port(), u.port(), v.port()};
        const Index pitch = target_->shape()[1] * image_->pixel_bytes;
        const Index bytes = columns.size() * image_->pixel_bytes;
        std::byte* const first = target_->host_address() + columns.begin * image_->pixel_bytes;
        for (Index row = rows.begin; row < rows.end; ++row) {
            const float last_u = u[0];
            const float last_v = v[0];
            for (Index byte = 0; row + 2 < rows.end && byte < bytes; byte += 64)
                __builtin_prefetch(first + (row + 2) * pitch + byte, 1);
            if (coordinates_ != nullptr) {
                for (std::size_t byte = 0; byte < sizeof(y); byte += simd::register_bytes)
                    simd::store(y.port() + byte, simd::splat(static_cast<float>(row)));
                coordinates_->loop(*coordinates_, ports.data(), round_up(columns.size(), coordinates_->lanes));
            } else {
                read_coordinates(inputs_[1], row, columns, u);
                read_coordinates(inputs_[2], row, columns, v);
            }
            const Index ahead =
                rows_ahead(v[0] - last_v) * image_->pitch + rows_ahead(u[0] - last_u) * image_->pixel_bytes;
            span(recipe, *image_, {u.data(), v.data(), columns.size(), pixels, ahead});
            std::memcpy(first + row * pitch, pixels, static_cast<std::size_t>(bytes));
        }
    }

    /// How far a coordinate will move in some more rows. The processor cannot foresee a slanted path by itself.
    static Index rows_ahead(float step) { return step > -64 && step < 64 ? static_cast<Index>(12 * step) : 0; }

    static void read_coordinates(const Source& map, Index row, Interval columns, Line& to) {
        ImageLayout part(map.layout);
        part.width = columns.size();
        const Index first = row * part.row_stride + columns.begin * part.column_stride;
        copy_image_row<sizeof(float)>(part, map.host_address() + first * Index{sizeof(float)}, to.port());
    }

    const Kernel* coordinates_;
    std::span<const Source> inputs_;
    const Source* target_;
    const WordImage* image_;
    AffineRows affine_;
};

template <class R>
class SamplingProgram final : public GatherProgram {
public:
    explicit SamplingProgram(const R& recipe) : recipe_(recipe) {}

    SharedRows rows(StageMaker& maker, const PixelStage& stage, Columns columns) const override {
        return make_recycled<const SampledRows<R>>(recipe_, maker, stage, columns);
    }

    [[nodiscard]] const char* run_alone(const Pass& pass, bool runs) const override {
        if (runs) {
            constexpr std::size_t size = sizeof(typename R::Pixel);
            const SamplingRule& sampling = static_cast<const SamplingNode*>(pass.stages[0].step)->rule;
            const List<Source> inputs = unfused_inputs(pass.stages[0]);
            const Source lines = with_word_rows<size>(inputs[0]);
            const WordImage image(lines, sampling);
            SamplingLoop(sampling, {inputs.begin(), inputs.size()}, pass.targets[0], image)
                .run(image.pixel_bytes == size ? &SpanSampler<R, true>::run : &SpanSampler<R, false>::run, &recipe_);
        }
        return "sampling in tiles";
    }

private:
    R recipe_;
};

} // namespace cpu

template <>
struct Sampler<Cpu> {
    template <class R>
    static std::shared_ptr<const Program> compile(const R& recipe) {
        return make_recycled<const cpu::SamplingProgram<R>>(recipe);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
