#pragma once

// Three-dimensional stencils of memory, and the maps after them, need no line buffers. The lines of a volume are short
// and lie end to end, so a band of them is one run of each kernel. That run gets the first and last columns wrong, and
// they are computed again from gathered copies.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/overlap.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/pass.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class VolumeLoop {
public:
    WEFT_PLANNING static bool suits(const Pass& pass) {
        bool suits = pass.targets.size() == 1 && pass.targets[0].shape().size() == 3;
        for (const Stage& stage : pass.stages) {
            const Step& step = *stage.step;
            suits = suits && step.shape.size() == 3 && (!step.is_stencil() || step.radii.size() == 3) &&
                    step.shape[2] - 2 * step.radius(2) >= kernel_of(step).lanes;
            for (const Feed& feed : stage.feeds) {
                const Source& source = *feed.source;
                suits = suits && (feed.is_fused() || overlap(pass.targets[0], source) == Overlap::none) &&
                        (!step.is_stencil() || (!feed.is_fused() && source.shape() == step.input_shape() &&
                                                has_planes(source, source.shape())));
            }
        }
        return suits;
    }

    WEFT_PLANNING VolumeLoop(const Pass& pass, const Movers& movers)
        : pass_(&pass), movers_(&movers), shape_(pass.targets[0].shape()),
          band_(local::clamp<Index>(band_elements / shape_[2], 1, shape_[1])) {
        Index bytes = 0;
        Index ports = 0;
        Index radius = 0;
        Index slab = 0;
        DType widest = DType::u8;
        for (const Stage& stage : pass.stages) {
            const Step& step = *stage.step;
            const Index feeds = static_cast<Index>(stage.feeds.size());
            const Index planes = 2 * step.radius(0) + 1;
            radius = local::max(radius, local::max(step.radius(1), step.radius(2)));
            ports = local::max(ports, feeds * planes * (2 * step.radius(1) + 1) * (2 * step.radius(2) + 1) + 1);
            slab = local::max(slab, feeds * planes * 4 * step.radius(2));
            Buffers& own = buffers_.push_back({reserve_band(stage.type, 0), {}});
            for (const Feed& feed : stage.feeds) {
                const bool needs_room = step.is_stencil() ? step.border.mode == BorderMode::constant
                                                          : !feed.is_fused() && !has_planes(*feed.source, shape_);
                own.feeds.push_back(needs_room ? reserve_band(feed.source->type, step.radius(1)) : none);
                bytes += planes * size_in(feed.source->type);
                widest = size_of(feed.source->type) > size_of(widest) ? feed.source->type : widest;
            }
            widest = size_of(stage.type) > size_of(widest) ? stage.type : widest;
            bytes += size_in(stage.type) + kernel_of(step).work;
        }
        column_bytes_ = round_up((band_ + 2 * radius + Index{simd::widest_register_bytes}) * size_in(widest), 128) + 64;
        slab_ = scratch_.reserve(slab * column_bytes_);
        spare_ = reserve_band(widest, radius);
        ports_ = scratch_.reserve(ports * Index{sizeof(Plane) + sizeof(std::byte*)});
        port_count_ = ports;
        threads_ = threads_for(element_count(shape_), bytes, bands());
    }

    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] Index scratch_bytes() const { return scratch_.size(); }

    WEFT_PLANNING void run() const {
        const HostBuffer memory(static_cast<std::size_t>(threads_ * scratch_.size()));
        const Index tasks = threads_ == 1 ? 1 : 4 * Index{threads_};
        parallel_for(tasks, threads_, [&](Index task, int slot) {
            const Interval share = share_of(bands(), task, tasks);
            const Index each = divide_up(shape_[1], band_);
            for (Index band = share.begin; band < share.end; ++band)
                run_band({memory.data() + slot * scratch_.size(), band / each, share_of(shape_[1], band % each, each)},
                         band == share.begin);
        });
    }

private:
    static constexpr Index band_elements = 8192;
    static constexpr Index none = -1;

    struct Band {
        std::byte* scratch;
        Index plane;
        Interval lines;
    };

    /// Places in the scratch. A map's feed may be copied to its buffer, and a stencil's holds the border's constant.
    struct Buffers {
        Index result;
        List<Index> feeds;
    };

    static Index size_in(DType type) { return static_cast<Index>(size_of(type)); }

    static bool has_planes(const Source& source, const Shape& shape) {
        return source.is_memory() && source.layout.broadcast_stride(2, 3) == 1 &&
               source.layout.broadcast_stride(1, 3) == shape[2];
    }

    static Index offset_of(const Source& source, Index plane, Index line) {
        return plane * source.layout.broadcast_stride(0, 3) + line * source.layout.broadcast_stride(1, 3);
    }

    static std::byte* line_of(const Source& source, Index plane, Index line) {
        return source.host_address() + offset_of(source, plane, line) * size_in(source.type);
    }

    [[nodiscard]] Index bands() const { return shape_[0] * divide_up(shape_[1], band_); }
    [[nodiscard]] Plane* ports_of(const Band& band) const { return reinterpret_cast<Plane*>(band.scratch + ports_); }

    /// The elements of a band with a halo, and of a last pack.
    [[nodiscard]] Index band_size(Index radius) const {
        return (band_ + 2 * radius) * (shape_[2] + 2 * radius) + Index{simd::widest_register_bytes};
    }
    Index reserve_band(DType type, Index radius) { return scratch_.reserve(band_size(radius) * size_in(type)); }

    void copy(DType type, std::byte* to, const std::byte* from, Span rows, Span columns) const {
        mover_for(*movers_, size_of(type)).copy_plane(to, from, rows, columns);
    }

    WEFT_PLANNING void run_band(const Band& band, bool is_first) const {
        const Source& target = pass_->targets[0];
        const Index width = shape_[2];
        const auto spans_of = [&](const Source& source, std::size_t axis) {
            return source.layout.broadcast_stride(axis, 3);
        };
        std::byte* const in_target = line_of(target, band.plane, band.lines.begin);
        for (std::size_t number = 0; number < buffers_.size(); ++number) {
            const Stage& stage = pass_->stages[number];
            const bool is_last = number + 1 == buffers_.size();
            std::byte* const result =
                is_last && has_planes(target, shape_) ? in_target : band.scratch + buffers_[number].result;
            Plane* port = ports_of(band);
            for (std::size_t i = 0; i < stage.feeds.size(); ++i) {
                const Feed& feed = stage.feeds[i];
                const Source& source = *feed.source;
                const Index own = buffers_[number].feeds[i];
                if (own != none && !stage.step->is_stencil())
                    stage_plane(*movers_, band.scratch + own, source,
                                source.layout.offset() + offset_of(source, band.plane, band.lines.begin),
                                {band.lines.size(), width, spans_of(source, 1)}, {width, 1, spans_of(source, 2)});
                else if (own != none && is_first)
                    copy(source.type, band.scratch + own,
                         border_element("stencil", stage.step->border, source.type).data(), {},
                         {band_size(stage.step->radius(1)), 1, 0});
                *port++ = {feed.is_fused() ? band.scratch + buffers_[feed.stage].result
                           : own != none   ? band.scratch + own
                                           : line_of(source, band.plane, band.lines.begin),
                           0, size_in(source.type)};
            }
            *port++ = {result, 0, size_in(stage.type)};
            if (stage.step->is_stencil())
                run_stencil(band, number, result);
            else
                run_kernel(band, stage, port, {0, band.lines.size() * width});
            if (is_last && result != in_target)
                copy(target.type, in_target, result, {band.lines.size(), spans_of(target, 1), width},
                     {width, spans_of(target, 2), 1});
        }
    }

    /// Computes some elements, at least a pack of them, from the ports before `end`. The packs of a long run are
    /// aligned.
    [[gnu::noinline]] void run_kernel(const Band& band, const Stage& stage, const Plane* end, Interval elements) const {
        const Kernel& kernel = kernel_of(*stage.step);
        std::byte** const addresses = reinterpret_cast<std::byte**>(ports_of(band) + port_count_);
        const auto run = [&](Index first, Index count) {
            std::byte** address = addresses;
            for (const Plane* port = ports_of(band); port != end; ++port)
                *address++ = port->address + (first - elements.begin) * port->step;
            kernel.loop(kernel, addresses, count);
        };
        const Index start =
            elements.size() < 8 * kernel.lanes ? elements.begin : round_up(elements.begin, kernel.lanes);
        const Interval whole{start, start + ((elements.end - start) & -kernel.lanes)};
        if (whole.begin != elements.begin)
            run(elements.begin, kernel.lanes);
        run(whole.begin, whole.size());
        if (whole.end != elements.end)
            run(elements.end - kernel.lanes, kernel.lanes);
    }

    /// The line of a feed at a position that may lie in the border.
    [[nodiscard]] std::byte* bordered_line(const Band& band, std::size_t number, std::size_t feed, Index plane,
                                           Index line) const {
        const Stage& stage = pass_->stages[number];
        const Source& source = *stage.feeds[feed].source;
        const BorderMode mode = stage.step->border.mode;
        const Index z = resolve_border(mode, plane, source.shape()[0]);
        const Index y = resolve_border(mode, line, source.shape()[1]);
        return mode == BorderMode::constant && (z != plane || y != line) ? band.scratch + buffers_[number].feeds[feed]
                                                                         : line_of(source, z, y);
    }

    [[gnu::noinline]] void run_stencil(const Band& band, std::size_t number, std::byte* result) const {
        const Stage& stage = pass_->stages[number];
        const Shape& radii = stage.step->radii;
        const Index size = size_in(stage.type);
        const Index width = shape_[2];
        const bool is_valid = stage.step->border.mode == BorderMode::valid;
        const Index lead = is_valid ? 0 : radii[2];
        for (Index line = band.lines.begin, end = 0; line < band.lines.end; line = end) {
            // Lines whose windows reach the border are taken one at a time.
            end = is_valid          ? band.lines.end
                  : line < radii[1] ? line + 1
                                    : local::clamp(shape_[1] - radii[1], line + 1, band.lines.end);
            Plane* port = ports_of(band);
            for (std::size_t feed = 0; feed < stage.feeds.size(); ++feed) {
                const Index step = size_in(stage.feeds[feed].source->type);
                for (Index z = band.plane - (is_valid ? 0 : radii[0]), i = 0; i <= 2 * radii[0]; ++i) {
                    for (Index y = line - (is_valid ? 0 : radii[1]), j = 0; j <= 2 * radii[1]; ++j) {
                        std::byte* const first = bordered_line(band, number, feed, z + i, y + j);
                        for (Index x = 0; x <= 2 * radii[2]; ++x)
                            *port++ = {first + x * step, 0, step};
                    }
                }
            }
            *port++ = {result + ((line - band.lines.begin) * width + lead) * size, 0, size};
            if (is_valid)
                return run_valid_lines(band, stage, port, result);
            run_kernel(band, stage, port, {lead, (end - line) * width - lead});
        }
        gather_columns(band, number);
        for (Index i = 0; i < 2 * radii[2]; ++i)
            run_column(band, number, i < radii[2] ? i : width - 2 * radii[2] + i, result);
    }

    /// Under Border::valid the results lie closer together than their windows, so each run passes through a buffer. It
    /// is short, so that its part of the result can be prefetched meanwhile.
    void run_valid_lines(const Band& band, const Stage& stage, Plane* end, std::byte* result) const {
        const Index width = shape_[2];
        const Index pitch = width + 2 * stage.step->radii[2];
        const Index line_bytes = width * size_in(stage.type);
        end[-1].address = band.scratch + spare_;
        for (Index left = band.lines.size(), lines = 0; left > 0; left -= lines, result += lines * line_bytes) {
            lines = local::min(left, divide_up(4096, line_bytes));
            for (Index byte = 0; byte < lines * line_bytes; byte += 64)
                prefetch(reinterpret_cast<std::uintptr_t>(result + byte));
            run_kernel(band, stage, end, {0, (lines - 1) * pitch + width});
            copy(stage.type, result, band.scratch + spare_, {lines, width, pitch}, {width, 1, 1});
            for (Plane* port = ports_of(band); lines < left && port + 1 != end; ++port)
                port->address += lines * pitch * port->step;
        }
    }

    /// Copies the first and the last `count` elements of some lines, each to a column of the slab.
    template <Index Size>
    [[gnu::noinline]] void copy_ends(std::byte* to, const std::byte* from, Index lines, Index pitch,
                                     Index count) const {
        const Index last = (shape_[2] - count) * Size;
        const Index column_bytes = column_bytes_;
        for (Index x = 0; x < count; ++x, to += column_bytes, from += Size) {
#pragma GCC unroll 2
            for (Index y = 0; y < lines; ++y) {
                std::memcpy(to + y * Size, from + y * pitch, Size);
                std::memcpy(to + count * column_bytes + y * Size, from + last + y * pitch, Size);
                __asm__(""); // keeps the auto-vectoriser away
            }
        }
    }

    /// Gathers the columns that the windows on both sides read, from each of their planes and with the band's halo.
    void gather_columns(const Band& band, std::size_t number) const {
        const Stage& stage = pass_->stages[number];
        const Shape& radii = stage.step->radii;
        const Interval lines{band.lines.begin - radii[1], band.lines.end + radii[1]};
        std::byte* to = band.scratch + slab_;
        for (std::size_t feed = 0; feed < stage.feeds.size(); ++feed) {
            const Index size = size_in(stage.feeds[feed].source->type);
            const auto copy_lines = size == 1   ? &VolumeLoop::copy_ends<1>
                                    : size == 2 ? &VolumeLoop::copy_ends<2>
                                    : size == 4 ? &VolumeLoop::copy_ends<4>
                                    : size == 8 ? &VolumeLoop::copy_ends<8>
                                                : &VolumeLoop::copy_ends<16>;
            for (Index z = band.plane - radii[0]; z <= band.plane + radii[0]; ++z, to += 4 * radii[2] * column_bytes_) {
                for (Index y = lines.begin, count = 0; y < lines.end; y += count) {
                    count = y < 0 ? 1 : local::max<Index>(local::min(lines.end, shape_[1]) - y, 1);
                    (this->*copy_lines)(to + (y - lines.begin) * size, bordered_line(band, number, feed, z, y), count,
                                        shape_[2] * size, 2 * radii[2]);
                }
            }
        }
    }

    void run_column(const Band& band, std::size_t number, Index column, std::byte* result) const {
        const Stage& stage = pass_->stages[number];
        const Shape& radii = stage.step->radii;
        const BorderMode mode = stage.step->border.mode;
        const Index across = 2 * radii[2] + 1;
        Plane* port = ports_of(band);
        std::byte* columns = band.scratch + slab_;
        for (std::size_t feed = 0; feed < stage.feeds.size(); ++feed) {
            const Index step = size_in(stage.feeds[feed].source->type);
            for (Index z = 0; z <= 2 * radii[0]; ++z, columns += 4 * radii[2] * column_bytes_) {
                for (Index x = 0; x < across; ++x) {
                    const Index wanted = column - radii[2] + x;
                    const Index inside = resolve_border(mode, wanted, shape_[2]);
                    std::byte* const first =
                        mode == BorderMode::constant && inside != wanted
                            ? band.scratch + buffers_[number].feeds[feed]
                            : columns +
                                  (inside < 2 * radii[2] ? inside : inside + 4 * radii[2] - shape_[2]) * column_bytes_;
                    for (Index y = 0; y <= 2 * radii[1]; ++y)
                        port[y * across + x] = {first + y * step, 0, step};
                }
                port += (2 * radii[1] + 1) * across;
            }
        }
        *port++ = {band.scratch + spare_, 0, size_in(stage.type)};
        run_kernel(band, stage, port, {0, round_up(band.lines.size(), kernel_of(*stage.step).lanes)});
        copy(stage.type, result + column * size_in(stage.type), band.scratch + spare_, {},
             {band.lines.size(), shape_[2], 1});
    }

    const Pass* pass_;
    const Movers* movers_;
    Shape shape_;
    Index band_; // the most lines in one
    ScratchPlan scratch_;
    List<Buffers> buffers_; // of each stage
    Index column_bytes_ = 0;
    Index slab_ = 0;  // the gathered columns
    Index spare_ = 0; // results that are yet to be moved to their places
    Index ports_ = 0; // the planes of a kernel, and then their addresses
    Index port_count_ = 0;
    int threads_ = 1;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
