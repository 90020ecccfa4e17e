#pragma once

// Cuts a pass over rows into tiles, and lays out its scratch.
//
// A tile is a few lines, each contiguous for the kernels. Long rows lie along the lines. Otherwise they lie across
// them, one row in each lane, so that short rows and leading axes fill whole registers too. The tiles of the same rows
// are a block, and each tile of a block is a chunk. Where the innermost axis is too short for a tile, a line runs
// over the axes before it too.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/overlap.hpp>
#include <weft/cpu/kernel/fold.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/kernel/scan.hpp>
#include <weft/cpu/map/ragged_line.hpp>
#include <weft/cpu/reduce/accumulator.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/runtime/streaming.hpp>
#include <weft/expr/reduce/plan.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Some axes, of which the innermost is cut into pieces. A remainder below `least` joins the piece before it.
struct Cut {
    Shape shape;
    Index size = 1;
    Index pieces = 0;  ///< along the innermost axis
    Index count = 0;   ///< in all
    Index largest = 0; ///< of the pieces

    Cut() = default;
    WEFT_PLANNING Cut(const Shape& extents, Index wanted, Index least) : shape(extents), size(wanted) {
        const Index extent = shape.back();
        pieces = local::max<Index>(1, (extent + size - least) / size);
        count = extent == 0 ? 0 : element_count(shape) / extent * pieces;
        largest = local::max(local::min(extent, size), extent - (pieces - 1) * size);
    }

    /// Finds the corner of a piece, and returns its size.
    Index locate(Index number, Shape& corner) const {
        const std::size_t last = shape.size() - 1;
        const Index piece = last == 0 ? number : number % pieces;
        corner[last] = piece * size;
        for (std::size_t axis = last; axis-- > 0;) {
            number /= axis + 1 == last ? pieces : shape[axis + 1];
            corner[axis] = number % shape[axis];
        }
        return piece + 1 == pieces ? shape[last] - corner[last] : size;
    }
};

/// How the values of an operand or a stage reach the kernels.
struct Placement {
    enum class Route : std::uint8_t {
        buffered,
        direct,
        repeated ///< the same all along a line, so one pack of it serves the whole line
    };

    Route route = Route::buffered;
    Index size = 0;   ///< of an element
    Index buffer = 0; ///< its place in the scratch, as are the next two
    Index spread = 0; ///< the value of each row, repeated along its line
    Index work = 0;   ///< the states of a reduction, or the carries of a scan
    bool is_spread = false;
    const RaggedLine* ragged = nullptr; ///< for an operand that has no single stride along a line
    Lookahead pace{};                   ///< the steps of a stage's share in it
    StateSlot slot;
    Index part_offset = 0; ///< of its slot, among the results of one part of a block
};

class ReducePlan {
public:
    WEFT_PLANNING explicit ReducePlan(const Pass& pass) : plan(pass) {
        for (const RowStage& stage : plan.stages)
            lanes = local::max(lanes, lanes_of(*stage.step));
        plan_turning();
        orient();
        join_axes();
        plan_search();
        cut_tiles((plan.sweeps > 1 && along ? 4 : searches ? 2 : 1) * tile_bytes / widest_element());
        cut_parts();
        for (const RowOperand& operand : plan.operands)
            hold(operand);
        for (const RowStage& stage : plan.stages)
            hold(stage);
        const RowStage& root = plan.stages.back();
        streams = root.step->kind == StepKind::map && root.step->program != nullptr && root.outputs.size() == 1 &&
                  placements[root.outputs[0]].route == Placement::Route::direct &&
                  should_stream(plan.operands, (along ? chunks : blocks).largest);
        plan_lookahead();
    }

    [[nodiscard]] Placement& placement(const RowFeed& feed) const {
        return placements[feed.number + (feed.is_stage ? plan.operands.size() : 0)];
    }
    [[nodiscard]] Index line_stride(const RowOperand& operand) const {
        return (along ? operand.kept : operand.reduced).back();
    }
    [[nodiscard]] Index lane_stride(const RowOperand& operand) const {
        return (along ? operand.reduced : operand.kept).back();
    }

    RowPlan plan;
    bool along = false;
    bool streams = false;
    bool searches = false;                     ///< whether the only reduction goes by its kernel's `search`
    const RowFeed* unread_positions = nullptr; ///< the last feed of that reduction, if it has positions
    Index lanes = 1;                           ///< the most of any kernel
    Cut blocks;
    Cut chunks;
    Index pitch = 0;       ///< the elements in a line of a buffer
    Index run_chunks = 1;  ///< how many a reduction accumulates in turn
    Index part_chunks = 1; ///< how many of a block's one thread takes
    Index parts = 1;
    Index part_bytes = 0;       ///< of the states that one part leaves
    List<Placement> placements; ///< of the operands, then of the stages
    ScratchPlan scratch;
    /// The operands, if any, whose next block is prefetched during the sweeps.
    const RowOperand* fetched_input = nullptr;
    const RowOperand* fetched_output = nullptr;
    bool fetches_below = false; ///< whether a reduction across rows fetches the next tile

    /// Results that are first stored in the order of the lead operand, and then transposed into the target.
    struct Turning {
        mutable Storage memory; ///< which each run provides
        Source results;
        Source target;
    };
    std::optional<Turning> turning;

private:
    static constexpr Index tile_bytes = 16384;
    static constexpr Index least_tile = 768;  // elements, below which copying them costs less than moving to a tile
    static constexpr Index serial_terms = 64; // of a sum, before it goes on pairwise

    static Index size_in(DType type) { return static_cast<Index>(size_of(type)); }

    static Index lanes_of(const Step& step) {
        if (step.kind == StepKind::reduce)
            return static_cast<const FoldKernel*>(step.program)->lanes;
        return step.kind == StepKind::scan ? static_cast<const ScanKernel*>(step.program)->lanes
                                           : kernel_of(step).lanes;
    }

    /// How many elements the lead operand has at even distances, along the innermost axes of one kind.
    static Index even_run(const Shape& shape, const Shape& strides) {
        return element_count(shape) == 0 ? shape.back() : BoxWalk(shape, strides).span(0).count;
    }

    /// Short rows whose target has its axes in another order would spend most of their time scattering the results.
    WEFT_PLANNING void plan_turning() {
        const RowStage& root = plan.stages.back();
        RowOperand& operand = plan.operands[root.outputs[0]];
        if (root.level != Level::row || root.outputs.size() != 1 || plan.kept.size() < 2 ||
            element_count(plan.kept) < 4096 || element_count(plan.reduced) > 256)
            return;
        bool is_turned = false;
        for (const Index stride : operand.kept)
            is_turned = is_turned || local::abs(stride) < local::abs(operand.kept.back());
        if (!is_turned)
            return;
        const Source& target = *operand.source;
        Turning& own = turning.emplace();
        own.results = {{std::shared_ptr<const Origin>(), &own.memory}, Layout(plan.kept), target.type};
        own.target = {target.origin, {plan.kept, operand.kept, target.layout.offset()}, target.type};
        plan.redirect(operand, own.results);
    }

    /// The lines of a tile that repay loading and storing the states. More would be more streams than the hardware
    /// prefetches well.
    [[nodiscard]] WEFT_PLANNING Index least_lines() const {
        Index bytes = 0;
        for (const RowStage& stage : plan.stages) {
            if (stage.step->kind != StepKind::reduce)
                continue;
            const FoldKernel& kernel = *static_cast<const FoldKernel*>(stage.step->program);
            if (kernel.shortcut_lines != 0)
                return kernel.shortcut_lines;
            for (const Index size : kernel.part_sizes)
                bytes += size;
        }
        return bytes > 8 ? 32 : 8;
    }

    WEFT_PLANNING void orient() {
        Index rows = even_run(plan.kept, plan.operands[plan.lead].kept);
        Index length = even_run(plan.reduced, plan.operands[plan.lead].reduced);
        if (rows < lanes && length < lanes) {
            rows = element_count(plan.kept);
            length = element_count(plan.reduced);
        }
        if (plan.has_scan)
            along = rows < 12 && length >= 128;
        else if (rows < lanes)
            along = length > rows;
        else
            along = plan.rows_are_inner() && length >= lanes && (length >= 192 || plan.sweeps > 1);
        along = along && element_count(plan.reduced) > 0;
    }

    /// Makes one axis of as many as a tile needs. A ragged operand gets the stride 0 along it.
    WEFT_PLANNING void join_axes() {
        Shape& shape = along ? plan.reduced : plan.kept;
        const Index lines = local::min<Index>((along ? plan.kept : plan.reduced).back(), 16);
        std::size_t first = shape.size() - 1;
        Index width = shape.back();
        while (first > 0 && (width < lanes || width * lines < least_tile))
            width *= shape[--first];
        if (first + 1 == shape.size() || width == 0)
            return;
        const auto split_off = [first](Shape& axes, Index joined) {
            const Shape inner(std::span(axes.begin() + first, axes.end()));
            axes = Shape(std::span(axes.begin(), first));
            axes.push_back(joined);
            return inner;
        };
        const Shape extents = split_off(shape, width);
        for (RowOperand& operand : plan.operands) {
            Shape& strides = along ? operand.reduced : operand.kept;
            if (!lines_.push_back({extents, split_off(strides, strides.back())}).is_even())
                strides[first] = 0;
        }
    }

    /// A search needs the pass to itself, and must meet the elements of a row in the order of their positions.
    WEFT_PLANNING void plan_search() {
        const RowStage* only = nullptr;
        for (const RowStage& stage : plan.stages) {
            if (stage.step->kind == StepKind::reduce && std::exchange(only, &stage) != nullptr)
                return;
        }
        if (only == nullptr || !along || plan.has_scan || plan.stages.back().level != Level::row)
            return;
        const FoldKernel& kernel = *static_cast<const FoldKernel*>(only->step->program);
        if (kernel.search == nullptr || plan.reduced.back() < local::max(lanes, kernel.search_lanes))
            return;
        if (kernel.part_sizes.size() == 2) {
            if (plan.operands[only->feeds.back().number].reduced != Layout(plan.reduced).strides())
                return;
            unread_positions = &only->feeds.back();
        }
        searches = true;
        lanes = local::max(lanes, kernel.search_lanes);
    }

    [[nodiscard]] WEFT_PLANNING Index widest_element() const {
        Index widest = searches ? 1 : 4;
        for (const RowStage& stage : plan.stages) {
            widest = local::max(widest, stage.level == Level::element ? size_in(stage.type) : 0);
            for (const RowFeed& feed : stage.feeds) {
                if (!feed.is_stage && !stage.is_row_map() && &feed != unread_positions)
                    widest = local::max(widest, size_in(plan.operands[feed.number].source->type));
            }
        }
        for (const std::size_t output : plan.stages.back().outputs) {
            if (plan.operands[output].level == Level::element)
                widest = local::max(widest, size_in(plan.operands[output].source->type));
        }
        return widest;
    }

    WEFT_PLANNING void cut_tiles(Index capacity) {
        const Index all_lines = local::max<Index>(1, (along ? plan.kept : plan.reduced).back());
        const Index all_width = (along ? plan.reduced : plan.kept).back();
        const auto whole_packs = [&](Index count) { return local::max(lanes, count & -lanes); };
        Index lines = 0;
        Index width = 0;
        if (along != plan.rows_are_inner() || (!along && plan.sweeps > 1 && all_lines <= capacity / lanes)) {
            // Transposing the lead operand is faster with many lines, and keeping whole rows between sweeps needs many
            // too.
            lines = local::min(all_lines, local::max<Index>(16, capacity / lanes));
            width = whole_packs(capacity / lines);
        } else if (along) {
            width = plan.sweeps > 1 && all_width <= 4 * capacity ? all_width : local::min(all_width, capacity);
            width = round_up(width, lanes);
            lines = local::clamp<Index>(capacity / width, 1, 64);
        } else {
            width = whole_packs(local::min(round_up(all_width, lanes), is_unbuffered() ? capacity : capacity / 8));
            lines = local::clamp<Index>(capacity / width, is_unbuffered() ? least_lines() : 8, serial_terms);
        }
        blocks = along ? Cut(plan.kept, lines, 1) : Cut(plan.kept, width, lanes);
        chunks = along ? Cut(plan.reduced, width, lanes) : Cut(plan.reduced, lines, 1);
        pitch = round_up((along ? chunks : blocks).largest, lanes);
        run_chunks = local::max<Index>(1, serial_terms / local::max<Index>(1, along ? pitch / lanes : chunks.largest));
    }

    /// Whether only reductions read elements, and all of them in place.
    [[nodiscard]] WEFT_PLANNING bool is_unbuffered() const {
        bool result = true;
        for (const RowOperand& operand : plan.operands)
            result =
                result && (operand.level == Level::row || (operand.source->is_memory() && lane_stride(operand) == 1));
        for (const RowStage& stage : plan.stages)
            result = result && stage.level == Level::row;
        return result;
    }

    /// A few blocks of long rows are cut into parts, so that threads can share them.
    WEFT_PLANNING void cut_parts() {
        part_chunks = local::max<Index>(1, chunks.count);
        if (plan.sweeps != 1 || plan.has_scan || plan.stages.back().level != Level::row || blocks.count >= 32)
            return;
        const Index least = local::max(4 * run_chunks, divide_up(Index{1} << 16U, blocks.largest * chunks.size));
        part_chunks = round_up(local::max(least, divide_up(chunks.count * blocks.count, 64)), run_chunks);
        parts = local::max<Index>(1, divide_up(chunks.count, part_chunks));
    }

    WEFT_PLANNING void plan_lookahead() {
        const auto is_one_stretch = [&](std::size_t number) {
            return placements[number].route == Placement::Route::direct &&
                   plan.operands[number].kept.back() >= plan.reduced.back() &&
                   plan.operands[number].kept.back() < plan.reduced.back() + lanes;
        };
        // The hardware prefetcher keeps up with a few lines at a time only while they come from a cache.
        fetches_below =
            !along && is_unbuffered() && distinct_bytes(*plan.operands[plan.lead].source) > cached_bytes / 3;
        if (!along || plan.sweeps < 2 || chunks.count != 1 || blocks.count < 2 || !is_one_stretch(plan.lead))
            return;
        const std::size_t target = plan.stages.back().outputs[0];
        fetched_input = &plan.operands[plan.lead];
        fetched_output = is_one_stretch(target) && !streams ? &plan.operands[target] : fetched_input;
        Index shares = 0;
        for (const RowStage& stage : plan.stages)
            shares += fetch_share(stage);
        for (std::size_t number = 0; number < plan.stages.size(); ++number) {
            const RowStage& stage = plan.stages[number];
            const Index elements =
                local::min(lanes_of(*stage.step),
                           stage.step->kind == StepKind::map ? Lookahead::map_lanes : Lookahead::fold_lanes) *
                fetch_share(stage);
            const auto step = [&](const RowOperand& operand) {
                return static_cast<std::uintptr_t>(
                    local::min<Index>(divide_up(elements * size_in(operand.source->type), shares), 64));
            };
            placement({number, true}).pace = {{0, step(*fetched_input)}, {0, step(*fetched_output)}};
        }
    }

    static Index fetch_share(const RowStage& stage) {
        if (stage.step->kind != StepKind::map)
            return stage.step->kind == StepKind::reduce ? 1 : 0;
        return stage.level == Level::element ? kernel_of(*stage.step).fetch_share : 0;
    }

    Index reserve_rows(Index size) {
        return scratch.reserve((blocks.largest + 2 * lanes) * size + Index{simd::register_bytes});
    }
    Index reserve_lines(Index size, Index width) {
        return scratch.reserve(((along ? blocks : chunks).largest * width + 2 * lanes) * size +
                               Index{simd::register_bytes});
    }

    /// The last pack of a line overlaps the one before, so a line that is used in place needs a whole one, and must not
    /// be read again once it has been written.
    [[nodiscard]] WEFT_PLANNING bool is_direct(const RowOperand& operand) const {
        const Index width = (along ? plan.reduced : plan.kept).back();
        const RowStage& root = plan.stages.back();
        const bool is_target = &operand >= &plan.operands[root.outputs[0]];
        bool result = operand.source->is_memory() && lane_stride(operand) == 1 && width >= lanes;
        for (std::size_t other = 0; is_target && width % lanes != 0 && other < root.outputs[0]; ++other)
            result = result && overlap(*operand.source, *plan.operands[other].source) == Overlap::none;
        return result;
    }

    WEFT_PLANNING void hold(const RowOperand& operand) {
        const std::size_t number = placements.size();
        Placement& added = placements.push_back({});
        added.size = size_in(operand.source->type);
        added.ragged = lines_.empty() || lines_[number].is_even() ? nullptr : &lines_[number];
        if (operand.level == Level::row) {
            added.buffer = reserve_rows(added.size);
        } else if (is_direct(operand)) {
            added.route = Placement::Route::direct;
        } else {
            const bool repeats =
                along && lane_stride(operand) == 0 && plan.reduced.back() > 1 && added.ragged == nullptr;
            added.route = repeats ? Placement::Route::repeated : Placement::Route::buffered;
            added.buffer = reserve_lines(added.size, repeats ? lanes : pitch);
        }
    }

    WEFT_PLANNING void hold(const RowStage& stage) {
        Placement& added = placements.push_back({});
        added.size = size_in(stage.type);
        if (stage.outputs.empty() || stage.step->kind != StepKind::map)
            added.buffer = stage.level == Level::row ? reserve_rows(added.size) : reserve_lines(added.size, pitch);
        if (stage.step->kind == StepKind::reduce) {
            const FoldKernel& kernel = *static_cast<const FoldKernel*>(stage.step->program);
            added.slot = StateSlot(kernel, along ? blocks.largest * kernel.lanes : pitch);
            const std::uint64_t runs =
                static_cast<std::uint64_t>(local::max(parts, divide_up(chunks.count, run_chunks)));
            added.work = scratch.reserve(added.slot.bytes * static_cast<Index>(local::bit_width(runs) + 1));
            added.part_offset = part_bytes;
            part_bytes += added.slot.bytes;
        } else if (stage.step->kind == StepKind::scan) {
            added.work = reserve_rows(added.size);
            const ScanKernel& kernel = *static_cast<const ScanKernel*>(stage.step->program);
            added.spread = along ? scratch.reserve(scan_line_scratch(kernel, pitch, added.size)) : 0;
        }
        for (const RowFeed& feed : stage.feeds) {
            Placement& read = placement(feed);
            if (along && !stage.is_row_map() && feed.is_stage && plan.stages[feed.number].level == Level::row &&
                !read.is_spread) {
                read.is_spread = true;
                read.route = Placement::Route::repeated;
                read.spread = reserve_lines(read.size, lanes);
            }
        }
    }

    List<RaggedLine> lines_; // for each operand, if axes are joined
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
