#pragma once

// The blocked, threaded GEMM loop around the micro-kernels, for matrices and for the patches of images.
//
// A task takes some hundred rows. For each block of columns and of K, whose panels stay in the second-level cache, it
// goes down those rows in strips. In the last block of K, the kernels compute the epilogue if it is a clamped sum, and
// otherwise the epilogue runs after every few strips.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/product/blocks.hpp>
#include <weft/cpu/product/epilogue.hpp>
#include <weft/cpu/product/left_rows.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/product/packer.hpp>
#include <weft/cpu/product/right_panels.hpp>
#include <weft/cpu/product/tile_kernel.hpp>
#include <weft/cpu/product/zero_terms.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/expr/product/bands.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The offset of a matrix in a batch.
inline Index batch_offset(const Layout& layout, Index matrix) {
    Index offset = 0;
    for (std::size_t axis = layout.shape().size() - 2; matrix > 0 && axis-- > 0; matrix /= layout.shape()[axis])
        offset += matrix % layout.shape()[axis] * layout.strides()[axis];
    return offset;
}

class Driver {
public:
    /// RightPanels describes `stored`.
    WEFT_PLANNING Driver(const Multiplier& code, const Multiplier& stored, TileChoice tiles, const ProductSizes& sizes,
                         LeftRows& left, RightRoute route, const ZeroWords& zeros, const Epilogue& epilogue,
                         const Movers& movers)
        : code_(&code), stored_(&stored), sizes_(sizes), left_(&left), route_(route),
          k_blocks_(static_cast<Index>(left.offsets.size()), left.length,
                    route == RightRoute::in_place ? 16
                    : route == RightRoute::dots   ? 4096
                    : left.has_gaps               ? local::min(left.length, k_block_bytes / code.size)
                                                  : k_block_bytes / code.size),
          units_(divide_up(sizes.columns, unit)),
          block_units_(
              local::min(units_, local::max<Index>(1, block_bytes() / (k_blocks_.largest() * unit * code.size)))),
          pitch_(local::min(block_units_ * unit, round_up(sizes.columns, code.lanes < 4 ? 4 : code.lanes)) * code.size),
          grid_(sizes.matrices, sizes.rows, most_rows_of_task(), sizes.groups * units_,
                static_cast<double>(local::min(unit, sizes.columns)), threads_for_steps(steps())),
          epilogue_runner_(epilogue, movers, sizes.columns, local::min(block_units_ * unit, sizes.columns), scratch_),
          zero_terms_(zeros, grid_.most_rows(), pitch_, k_blocks_.largest(), scratch_),
          right_(code, stored, route, sizes, k_blocks_, zero_terms_, pitch_,
                 tiles != nullptr ? tile_side * panel_bytes : 0, scratch_),
          tiles_(tiles != nullptr && route != RightRoute::dots ? tiles(sizes.rows, k_blocks_.largest(), sizes.columns)
                                                               : nullptr) {
        // The first of a few rows would have to wait for all of large weights, with little arithmetic to hide that.
        grid_.refine(steps(), route == RightRoute::packed_whole && right_.packed_bytes() <= Index{200} << 10U);
        gathers_ = left.gathers || tiles_ != nullptr;
        const bool has_strips = route != RightRoute::dots && tiles_ == nullptr && !zero_terms_.has_row_terms();
        ends_in_kernels_ =
            has_strips && !left.has_gaps && epilogue_runner_.can_end_in_kernels({0, sizes.columns}, code.lanes);
        if (simd::has_lane_masks && has_strips && epilogue_runner_.joins_rows() && !ends_in_kernels_)
            pitch_ = sizes.columns * code.size;
        // The sums of a chunk take about a quarter of the first-level cache, in rows that the epilogue can join.
        const Index step = tiles_ != nullptr ? 2 * tile_side : pitch_ <= 256 ? 48 : pitch_ < 1024 ? 24 : strip_rows;
        chunk_ = saves_memory            ? (tiles_ != nullptr ? step : strip_rows)
                 : left.word_stride != 1 ? 48
                                         : local::clamp<Index>(12288 / pitch_ / step, 1, gathers_ ? 2 : 8) * step;

        is_one_strip_ = has_strips && !gathers_ && sizes.matrices * sizes.groups == 1 && sizes.rows <= strip_rows &&
                        k_blocks_.count() == 1 && block_units_ == units_ && grid_.threads() == 1;

        const Index rows = grid_.most_rows();
        left.reserve(rows, scratch_);
        are_rows_cached_ = left.are_copies;
        starts_ = scratch_.reserve((rows + strip_rows) * Index{sizeof(void*)} + vector_bytes);
        sums_ = scratch_.reserve(
            (k_blocks_.count() > 1 ? round_up(rows, tile_side) : local::min(chunk_, round_up(rows, tile_side))) *
                pitch_ +
            EpilogueRunner::slack);
        gathered_ = scratch_.reserve(gathers_ ? chunk_ * gathered_pitch() : 0);
        gathered_starts_ = scratch_.reserve(gathers_ ? (chunk_ + strip_rows) * Index{sizeof(void*)} : 0);
    }

    [[nodiscard]] bool uses_tiles() const { return tiles_ != nullptr; }
    [[nodiscard]] int threads() const { return grid_.threads(); }
    [[nodiscard]] Index scratch_bytes() const { return scratch_.size(); }

    [[nodiscard]] Index packed_bytes() const { return right_.packed_bytes(); }
    void pack(const RightOperand& right, std::byte* to) const { right_.pack(right, to, scratch_.size()); }

    /// `batch` has the batch axes of the right operand, and two more.
    WEFT_PLANNING void run(const RightOperand& right, const Layout& batch) const {
        grid_.run(scratch_.size(), [&](const TaskGrid::Task& task, std::byte* scratch) {
            RightOperand own = right;
            own.address += batch_offset(batch, task.matrix) * stored_->size;
            run_task(task, own, scratch);
        });
    }

    void run(const std::byte* packed) const {
        if (is_one_strip_)
            return run_one_strip(packed);
        grid_.run(scratch_.size(),
                  [&](const TaskGrid::Task& task, std::byte* scratch) { run_task(task, {packed, 0, 0, 0}, scratch); });
    }

    /// Runs some rows of the one matrix on this thread, in all the columns or in whole units of a single group. No
    /// other thread uses this driver meanwhile.
    void run_part(const std::byte* packed, Interval rows, const Band& band, std::byte* scratch) const {
        const Interval columns = band.channels;
        ahead_ = band.ahead;
        const Interval units{columns.begin / unit,
                             sizes_.groups == 1 ? divide_up(columns.end, unit) : sizes_.groups * units_};
        const Index step = round_up(divide_up(rows.size(), divide_up(rows.size(), grid_.most_rows())), strip_rows);
        for (Index row = rows.begin; row < rows.end; row += step)
            run_task({0, {row, local::min(row + step, rows.end)}, units}, {packed, 0, 0, 0}, scratch);
    }

    void note_cached(const CachedEnds& cached) {
        are_rows_cached_ = are_rows_cached_ || cached.images;
        if (cached.result)
            epilogue_runner_.note_cached_target();
    }

    /// The multiply-adds of registers that the product is worth.
    [[nodiscard]] double steps() const {
        return static_cast<double>(sizes_.matrices * sizes_.groups * divide_up(sizes_.columns, code_->lanes)) *
               static_cast<double>(sizes_.rows + 4) * static_cast<double>(k_blocks_.total() + 8);
    }

private:
    static constexpr Index unit = EpilogueRunner::column_unit;
    /// AVX2's panels are narrow, so its blocks can be longer along K, and the sums are stored and loaded half as often.
    static constexpr Index k_block_bytes = vector_bytes == 32 ? 4096 : 2048;

    /// One strip uses each panel once, so a block of packed weights need not fit the second-level cache as closely.
    [[nodiscard]] Index block_bytes() const {
        if (route_ == RightRoute::dots)
            return Index{4} << 20U;
        const bool is_used_once =
            !saves_memory && route_ == RightRoute::packed_whole && sizes_.rows <= strip_rows && stored_ == code_;
        return local::min(Index{is_used_once ? 1024 : 256} << 10U,
                          k_blocks_.largest() * (route_ == RightRoute::in_place || is_used_once ? 8192 : 2048));
    }
    /// The rows of a task stay in the second-level cache. Short rows share what it costs to start a task.
    [[nodiscard]] Index most_rows_of_task() const {
        return route_ != RightRoute::packed_whole                        ? 720
               : !saves_memory && k_blocks_.total() * code_->size <= 160 ? 1200
                                                                         : 300;
    }
    [[nodiscard]] Index gathered_pitch() const { return round_up(k_blocks_.largest() * code_->size, 128) + 64; }

    /// A step of a recurrent layer, or a small dense one, would notice the loops over tasks, blocks and chunks.
    [[gnu::noinline]] void run_one_strip(const std::byte* packed) const {
        const HostBuffer memory(static_cast<std::size_t>(scratch_.size()));
        std::byte* const scratch = memory.data();
        const std::byte** const starts = reinterpret_cast<const std::byte**>(scratch + starts_);
        left_->locate(0, {0, sizes_.rows}, scratch, starts);
        starts[sizes_.rows] = starts[sizes_.rows - 1];
        const Plane sums{scratch + sums_, pitch_, code_->size};
        const ProductBlock block{scratch, starts, {0, sizes_.rows}, 0, {0, sizes_.columns}};
        const Panels panels = right_.panels_of(block, k_blocks_[0], {packed, 0, 0, 0});
        RegisterEpilogue epilogue{sums};
        if (zero_terms_.has_column_terms())
            epilogue.addends.push_back(right_.column_terms(block, 0, {packed, 0, 0, 0}, panels));
        epilogue_runner_.extend(epilogue, 0, 0, ends_in_kernels_);
        Strip strip{starts,
                    left_->runs_of(k_blocks_[0], 0, code_->size),
                    &epilogue,
                    {0, 0, sizes_.rows},
                    {reinterpret_cast<std::uintptr_t>(packed), 0}};
        multiply_panels(right_.kernels(), strip, panels);
        if (ends_in_kernels_)
            return;
        epilogue_runner_.start(scratch);
        epilogue_runner_.run(scratch, sums, {0, sizes_.rows}, {0, sizes_.columns});
    }

    void run_task(const TaskGrid::Task& task, const RightOperand& right, std::byte* scratch) const {
        if (tiles_ != nullptr)
            tiles_->begin();
        run_blocks(task, right, scratch);
        if (tiles_ != nullptr)
            tiles_->end();
    }

    [[gnu::noinline]] void run_blocks(const TaskGrid::Task& task, const RightOperand& right, std::byte* scratch) const {
        const std::byte** starts = reinterpret_cast<const std::byte**>(scratch + starts_);
        if (!ends_in_kernels_)
            epilogue_runner_.start(scratch);
        left_->locate(task.matrix, task.rows, scratch, starts);
        std::fill_n(starts + task.rows.size(), strip_rows, starts[task.rows.size() - 1]);
        const Index above = task.matrix * sizes_.rows;
        if (sizes_.groups * units_ == block_units_ && task.units.size() == units_) {
            const ProductBlock whole{
                scratch, starts, {above + task.rows.begin, above + task.rows.end}, 0, {0, sizes_.columns}};
            return run_columns(whole, right);
        }
        for (Index next = task.units.begin; next < task.units.end;) {
            const Index first = next % units_;
            const Index remaining = local::min(task.units.end - next, units_ - first);
            const Index count = divide_up(remaining, divide_up(remaining, block_units_));
            const ProductBlock block{scratch,
                                     starts,
                                     {above + task.rows.begin, above + task.rows.end},
                                     next / units_,
                                     {first * unit, local::min((first + count) * unit, sizes_.columns)}};
            run_columns(block, right);
            next += count;
        }
    }

    void run_columns(const ProductBlock& block, const RightOperand& right) const {
        if (left_->has_gaps)
            return run_with_gaps(block, right);
        for (Index number = 0; number < k_blocks_.count(); ++number)
            run_block(block, number, right);
    }

    /// Each block of K lies within one run, and is added only to the rows that have it.
    [[gnu::noinline]] void run_with_gaps(const ProductBlock& block, const RightOperand& right) const {
        const Plane sums{block.scratch + sums_, pitch_, code_->size};
        std::memset(sums.address, 0, static_cast<std::size_t>(block.rows.size() * pitch_));
        for (Index number = 0; number < k_blocks_.count(); ++number) {
            const KBlock k_block = k_blocks_[number];
            const Panels panels = right_.panels_of(block, k_block, right);
            Strip strip{nullptr,
                        left_->runs_of(k_block, block.group, code_->size),
                        nullptr,
                        {},
                        right_.next_panels(block, number, right, panels)};
            for (Interval rows = left_->rows_with(k_block.runs.begin, block.rows); rows.size() > 0;
                 rows = left_->rows_with(k_block.runs.begin, {rows.end, block.rows.end})) {
                const Index top = rows.begin - block.rows.begin;
                const RegisterEpilogue adding =
                    RegisterEpilogue::in_buffer({sums.at(top, 0), pitch_, code_->size}, true);
                strip.epilogue = &adding;
                // An odd strip reads one row more, which may lack the run.
                const std::byte** const starts = block.starts + top;
                const std::byte* const next = std::exchange(starts[rows.size()], starts[rows.size() - 1]);
                multiply_strips(right_.kernels(), starts, rows.size(), strip, panels, 0, 0);
                starts[rows.size()] = next;
            }
        }
        const Index first = block.group * sizes_.columns;
        epilogue_runner_.run(block.scratch, sums, block.rows, {first + block.columns.begin, first + block.columns.end});
    }

    void run_block(const ProductBlock& block, Index number, const RightOperand& right) const {
        const KBlock k_block = k_blocks_[number];
        const bool is_last = number + 1 == k_blocks_.count();
        const Panels panels = right_.panels_of(block, k_block, right);
        const Runs in_place = left_->runs_of(k_block, block.group, code_->size);
        const Interval columns{block.group * sizes_.columns + block.columns.begin,
                               block.group * sizes_.columns + block.columns.end};
        const bool epilogue_in_kernels = is_last && ends_in_kernels_;
        Strip strip{nullptr,
                    gathers_ ? Runs::one(k_block.size()) : in_place,
                    nullptr,
                    {},
                    right_.next_panels(block, number, right, panels)};
        if (!ahead_.empty() && strip.lookahead.step == 0) {
            strip.lookahead =
                fetch_during(ahead_.data(), std::ssize(ahead_), block.rows.size(), panels.vectors, k_block.size());
            ahead_ = {};
        }
        const bool fetches_rows =
            !gathers_ && !are_rows_cached_ && in_place.count == 1 && block.rows.size() > strip_rows;
        const std::uintptr_t row_step = strip.lookahead.step != 0 || !fetches_rows
                                            ? 0
                                            : fetch_during(nullptr, strip_rows * in_place.length * code_->size,
                                                           strip_rows, panels.vectors, in_place.length)
                                                  .step;
        const Plane terms = right_.column_terms(block, number, right, panels);
        const Plane gathered{block.scratch + gathered_, gathered_pitch(), code_->size};
        const Index chunk = epilogue_in_kernels && !gathers_ ? block.rows.size() : chunk_;
        for (Index top = 0; top < block.rows.size(); top += chunk) {
            const Index rows = local::min(chunk, block.rows.size() - top);
            const Plane sums{block.scratch + sums_ + (k_blocks_.count() > 1 ? top * pitch_ : 0), pitch_, code_->size};
            RegisterEpilogue epilogue = RegisterEpilogue::in_buffer(sums, number > 0);
            strip.epilogue = &epilogue;
            if (is_last && zero_terms_.has_column_terms())
                epilogue.addends.push_back(terms);
            if (is_last)
                epilogue_runner_.extend(epilogue, block.rows.begin + top, columns.begin, epilogue_in_kernels);
            const std::byte* const* starts = block.starts + top;
            if (gathers_) {
                left_->gather(*code_, starts, rows, in_place, gathered);
                starts = point_to_lines(block.scratch, gathered, rows);
            }
            const Index fetched_rows = fetches_rows ? block.rows.size() - top - strip_rows : 0;
            if (tiles_ != nullptr) {
                tiles_->multiply(gathered, rows, k_block.size(), panels, sums, number > 0);
                if (is_last && zero_terms_.has_column_terms())
                    ZeroTerms::add_column_terms(terms.address, sums, rows, panels.vectors);
            } else if (route_ == RightRoute::dots) {
                multiply_dots(starts, rows, strip, panels.first, right.column_stride, columns.size());
            } else {
                multiply_strips(right_.kernels(), starts, rows, strip, panels, fetched_rows, row_step);
            }
            if (zero_terms_.has_row_terms())
                zero_terms_.sum_rows(*code_, block.scratch, starts, strip.runs, {top, top + rows}, number > 0);
            if (!is_last || epilogue_in_kernels)
                continue;
            zero_terms_.subtract_row_terms(block.scratch, sums, {top, top + rows}, panels.vectors);
            epilogue_runner_.run(block.scratch, sums, {block.rows.begin + top, block.rows.begin + top + rows}, columns);
        }
    }

    [[nodiscard]] const std::byte* const* point_to_lines(std::byte* scratch, const Plane& lines, Index count) const {
        const std::byte** const starts = reinterpret_cast<const std::byte**>(scratch + gathered_starts_);
        for (Index row = 0; row < count + strip_rows; ++row)
            starts[row] = lines.at(local::min(row, count - 1), 0);
        return starts;
    }

    /// How many rows one call of a kernel takes. Where the panels and some rows fit the first-level cache together, a
    /// kernel goes down those rows by itself, which matters if K is small.
    [[nodiscard]] Index rows_together(const Panels& panels, Index k_size) const {
        const Index row_bytes = k_size * code_->size;
        if (panels.vectors > panel_vectors && k_size * panels.vectors * vector_bytes > 16384)
            return strip_rows;
        return local::clamp<Index>(12288 / strip_rows / row_bytes, 1, 16) * strip_rows;
    }

    /// The strips that start below `fetched_rows` prefetch the next.
    [[gnu::noinline]] void multiply_strips(const Multiplier& code, const std::byte* const* starts, Index rows,
                                           Strip& strip, const Panels& panels, Index fetched_rows,
                                           std::uintptr_t row_step) const {
        const Index most = rows_together(panels, strip.runs.count * strip.runs.length);
        const Index whole = rows / strip_rows * strip_rows;
        for (Index row = 0; row < rows; row += strip.run_of_rows) {
            strip.run_of_rows = row < whole ? local::min(most, whole - row) : rows - row;
            strip.place.row = row;
            strip.place.rows = local::min(strip_rows, rows - row);
            strip.rows = starts + row;
            if (row < fetched_rows)
                fetch_next_rows(strip, row_step);
            multiply_panels(code, strip, panels);
        }
    }

    /// Rows that follow each other are left to the micro-kernels' prefetch stream, at this `step`. The step is 0 if
    /// that stream is already in use. Otherwise the kernel takes one strip, and this prefetches the start of the next.
    /// The hardware follows on from there, whereas a burst of prefetches for whole rows would stall the core.
    void fetch_next_rows(Strip& strip, std::uintptr_t step) const {
        const Index bytes = strip.runs.length * code_->size;
        const std::byte* const last = strip.rows[strip.run_of_rows - 1];
        if (step != 0 && last - strip.rows[0] == (strip.run_of_rows - 1) * bytes) {
            strip.lookahead = {reinterpret_cast<std::uintptr_t>(last + bytes), step};
            return;
        }
        strip.run_of_rows = strip.place.rows;
        const std::byte* const* const next = strip.rows + strip_rows;
        for (Index at = 0; at < local::min<Index>(bytes, 256); at += 64) {
            for (Index row = 0; row < strip_rows; ++row)
                prefetch(reinterpret_cast<std::uintptr_t>(next[row] + strip.runs.offsets[0] + strip.runs.shift + at));
        }
    }

    void multiply_dots(const std::byte* const* starts, Index rows, const Strip& strip, const std::byte* first,
                       Index stride, Index columns) const {
        // Every row takes a few columns while they are in the first-level cache.
        const Index together = rows == 1 ? columns : 4;
        for (Index column = 0; column < columns; column += together) {
            for (Index row = 0; row < rows; ++row)
                stored_->dots(starts[row] + strip.runs.shift, first + column * stride * stored_->size,
                              stride * stored_->size, local::min(together, columns - column), strip.runs.length,
                              strip.epilogue->to.at(row, column), strip.epilogue->addends.count != 0);
        }
    }

    const Multiplier* code_;
    const Multiplier* stored_;
    ProductSizes sizes_;
    const LeftRows* left_;
    RightRoute route_;
    KBlocks k_blocks_;
    Index units_;       // of columns, in a group
    Index block_units_; // the most in a block
    Index pitch_;       // of the sums
    TaskGrid grid_;
    ScratchPlan scratch_;
    EpilogueRunner epilogue_runner_;
    ZeroTerms zero_terms_;
    RightPanels right_;
    const TileKernel* tiles_;
    bool is_one_strip_ = false;
    bool gathers_ = false;
    bool are_rows_cached_ = false;
    bool ends_in_kernels_ = false;
    Index chunk_ = 0;                          // the rows that are finished together
    mutable std::span<const std::byte> ahead_; // what the next block prefetches for a chain
    Index starts_ = 0;
    Index sums_ = 0;
    Index gathered_ = 0;
    Index gathered_starts_ = 0;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
