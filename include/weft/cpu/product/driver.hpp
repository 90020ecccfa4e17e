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
#include <weft/cpu/product/zero_terms.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/prefetch.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// How the right operand reaches the kernels.
enum class RightRoute : std::uint8_t { packed_whole, packed_in_blocks, in_place, dots };

struct ProductSizes {
    Index matrices;
    Index rows;
    Index groups;
    Index columns; ///< of a group
};

/// The offset of a matrix in a batch.
inline Index batch_offset(const Layout& layout, Index matrix) {
    Index offset = 0;
    for (std::size_t axis = layout.shape().size() - 2; matrix > 0 && axis-- > 0; matrix /= layout.shape()[axis])
        offset += matrix % layout.shape()[axis] * layout.strides()[axis];
    return offset;
}

class Driver {
public:
    WEFT_PLANNING Driver(const Multiplier& code, const ProductSizes& sizes, LeftRows& left, RightRoute route,
                         const ZeroWords& zeros, const Epilogue& epilogue, const Movers& movers)
        : code_(&code), sizes_(sizes), left_(&left), route_(route),
          k_blocks_(static_cast<Index>(left.offsets.size()), left.length,
                    route == RightRoute::in_place ? 16
                    : route == RightRoute::dots   ? 4096
                                                  : k_block_bytes / code.size),
          units_(divide_up(sizes.columns, unit)),
          block_units_(
              local::min(units_, local::max<Index>(1, block_bytes() / (k_blocks_.largest() * unit * code.size)))),
          pitch_(local::min(block_units_ * unit, round_up(sizes.columns, code.lanes < 4 ? 4 : code.lanes)) * code.size),
          chunk_(saves_memory ? strip_rows
                 : pitch_ < 256 * code.size || left.word_stride != 1
                     ? 48
                     : local::max<Index>(12288 / pitch_ / strip_rows, 1) * strip_rows),
          grid_(sizes.matrices, sizes.rows, route == RightRoute::packed_whole ? 300 : 720, sizes.groups * units_,
                static_cast<double>(local::min(unit, sizes.columns)), threads_for_steps(steps())),
          epilogue_runner_(epilogue, movers, sizes.columns, local::min(block_units_ * unit, sizes.columns), scratch_),
          zero_terms_(zeros, grid_.most_rows(), pitch_, k_blocks_.largest(), scratch_) {
        grid_.refine(steps(), route == RightRoute::packed_whole);
        const Index rows = grid_.most_rows();
        left.reserve(rows, scratch_);
        starts_ = scratch_.reserve((rows + strip_rows) * Index{sizeof(void*)});
        sums_ = scratch_.reserve((k_blocks_.count() > 1 ? rows : chunk_) * pitch_ + EpilogueRunner::slack);
        panels_ = scratch_.reserve(route == RightRoute::packed_in_blocks ? k_blocks_.largest() * pitch_
                                   : route == RightRoute::in_place       ? k_blocks_.largest() * panel_bytes
                                                                         : 0);
        gathered_ = scratch_.reserve(left.gathers ? chunk_ * gathered_pitch() : 0);
    }

    [[nodiscard]] int threads() const { return grid_.threads(); }
    [[nodiscard]] Index scratch_bytes() const { return scratch_.size(); }

    [[nodiscard]] Index packed_bytes() const { return sizes_.groups * k_blocks_.total() * packed_pitch(); }
    void pack(const RightOperand& right, std::byte* to) const {
        pack_whole(*code_, right, k_blocks_, sizes_.groups, sizes_.columns, to);
    }

    /// `batch` has the batch axes of the right operand, and two more.
    WEFT_PLANNING void run(const RightOperand& right, const Layout& batch) const {
        grid_.run(scratch_.size(), [&](const TaskGrid::Task& task, std::byte* scratch) {
            RightOperand own = right;
            own.address += batch_offset(batch, task.matrix) * code_->size;
            run_task(task, own, scratch);
        });
    }

    void run(const std::byte* packed) const { run({packed, 0, 0, 0}, Layout({1, 1})); }

private:
    static constexpr Index unit = EpilogueRunner::column_unit;
    /// AVX2's panels are narrow, so its blocks can be longer along K, and the sums are stored and loaded half as often.
    static constexpr Index k_block_bytes = vector_bytes == 32 ? 4096 : 2048;

    /// One block of columns in one task.
    struct Block {
        std::byte* scratch;
        const std::byte** starts;
        Interval rows; // among those of all matrices
        Index group;
        Interval columns;
    };

    [[nodiscard]] Index block_bytes() const {
        return route_ == RightRoute::dots
                   ? Index{4} << 20U
                   : local::min(Index{256} << 10U,
                                k_blocks_.largest() * (route_ == RightRoute::in_place ? 8192 : 2048));
    }
    [[nodiscard]] double steps() const {
        return static_cast<double>(sizes_.matrices * sizes_.groups * divide_up(sizes_.columns, code_->lanes)) *
               static_cast<double>(sizes_.rows + 4) * static_cast<double>(k_blocks_.total() + 8);
    }
    [[nodiscard]] Index packed_pitch() const { return round_up(sizes_.columns, code_->lanes) * code_->size; }
    [[nodiscard]] Index gathered_pitch() const { return round_up(k_blocks_.largest() * code_->size, 128) + 64; }

    [[gnu::noinline]] void run_task(const TaskGrid::Task& task, const RightOperand& right, std::byte* scratch) const {
        const std::byte** starts = reinterpret_cast<const std::byte**>(scratch + starts_);
        epilogue_runner_.start(scratch);
        left_->locate(task.matrix, task.rows, scratch, starts);
        std::fill_n(starts + task.rows.size(), strip_rows, starts[task.rows.size() - 1]);
        const Index above = task.matrix * sizes_.rows;
        for (Index next = task.units.begin; next < task.units.end;) {
            const Index first = next % units_;
            const Index remaining = local::min(task.units.end - next, units_ - first);
            const Index count = divide_up(remaining, divide_up(remaining, block_units_));
            const Block block{scratch,
                              starts,
                              {above + task.rows.begin, above + task.rows.end},
                              next / units_,
                              {first * unit, local::min((first + count) * unit, sizes_.columns)}};
            for (Index number = 0; number < k_blocks_.count(); ++number)
                run_block(block, number, right);
            next += count;
        }
    }

    [[nodiscard]] const std::byte* packed_at(const RightOperand& right, Index group, const KBlock& k_block,
                                             Index column) const {
        return right.address + (group * k_blocks_.total() + k_block.start) * packed_pitch() +
               column * k_block.size() * code_->size;
    }

    [[nodiscard]] Panels panels_of(const Block& block, const KBlock& k_block, const RightOperand& right) const {
        const Index vectors = divide_up(block.columns.size(), code_->lanes);
        if (route_ == RightRoute::packed_whole)
            return Panels::packed(packed_at(right, block.group, k_block, block.columns.begin), k_block.size(), vectors);
        std::byte* const buffer = block.scratch + panels_;
        Panels panels = Panels::packed(buffer, k_block.size(), vectors);
        Interval to_pack = block.columns;
        if (route_ != RightRoute::packed_in_blocks) {
            panels.first = right.address +
                           (k_block.start * right.channel_stride + to_pack.begin * right.column_stride) * code_->size;
            panels.pitch = panel_bytes;
            panels.step = right.channel_stride * code_->size;
            panels.last = buffer;
            to_pack.begin += (vectors - 1) / panel_vectors * code_->panel_columns();
        }
        if (route_ != RightRoute::dots)
            pack_panels(*code_, right, {k_block.start, k_block.start + k_block.size()}, to_pack, buffer);
        return panels;
    }

    /// Prefetches the next panels of packed weights, which a network's earlier layers have pushed out of every cache.
    [[nodiscard]] Lookahead::Stream next_panels(const Block& block, Index number, const RightOperand& right,
                                                const Panels& panels) const {
        const bool is_last = number + 1 == k_blocks_.count();
        if (route_ != RightRoute::packed_whole || (is_last && block.columns.end == sizes_.columns))
            return {reinterpret_cast<std::uintptr_t>(panels.first), 0};
        const KBlock next = k_blocks_[is_last ? 0 : number + 1];
        return fetch_during(packed_at(right, block.group, next, is_last ? block.columns.end : block.columns.begin),
                            next.size() * panels.vectors * vector_bytes, block.rows.size(), panels.vectors,
                            k_blocks_[number].size());
    }

    void run_block(const Block& block, Index number, const RightOperand& right) const {
        const KBlock k_block = k_blocks_[number];
        const bool is_last = number + 1 == k_blocks_.count();
        const Panels panels = panels_of(block, k_block, right);
        const Runs in_place = left_->runs_of(k_block, block.group, code_->size);
        const Interval columns{block.group * sizes_.columns + block.columns.begin,
                               block.group * sizes_.columns + block.columns.end};
        const bool epilogue_in_kernels = is_last && route_ != RightRoute::dots && !zero_terms_.has_row_terms() &&
                                         epilogue_runner_.can_end_in_kernels(columns, code_->lanes);
        RegisterEpilogue epilogue{};
        Strip strip{nullptr,
                    left_->gathers ? Runs::one(k_block.size()) : in_place,
                    &epilogue,
                    {},
                    next_panels(block, number, right, panels)};
        const bool fetches_panels = strip.lookahead.step != 0;
        const std::uintptr_t row_step = fetches_panels
                                            ? 0
                                            : fetch_during(nullptr, strip_rows * in_place.length * code_->size,
                                                           strip_rows, panels.vectors, in_place.length)
                                                  .step;
        std::array<const std::byte*, strip_rows> copies{};
        zero_terms_.sum_columns(*code_, block.scratch, panels, k_block.size(), number > 0, is_last);
        const Index chunk = epilogue_in_kernels && !left_->gathers ? block.rows.size() : chunk_;
        for (Index top = 0; top < block.rows.size(); top += chunk) {
            const Index rows = local::min(chunk, block.rows.size() - top);
            const Plane sums{block.scratch + sums_ + (k_blocks_.count() > 1 ? top * pitch_ : 0), pitch_, code_->size};
            const Plane gathered{block.scratch + gathered_, gathered_pitch(), code_->size};
            epilogue = RegisterEpilogue::in_buffer(sums, number > 0);
            if (is_last) {
                zero_terms_.extend(epilogue, block.scratch);
                epilogue_runner_.extend(epilogue, block.rows.begin + top, columns.begin, epilogue_in_kernels);
            }
            if (left_->gathers)
                left_->gather(*code_, block.starts + top, rows, in_place, gathered);
            for (Index row = 0; row < rows; row += strip_rows) {
                strip.place = {row, 0, local::min(strip_rows, rows - row)};
                for (Index i = 0; left_->gathers && i < strip_rows; ++i)
                    copies[static_cast<std::size_t>(i)] = gathered.at(local::min(row + i, rows - 1), 0);
                strip.rows = left_->gathers ? copies.data() : block.starts + top + row;
                if (!left_->gathers && in_place.count == 1 && top + row + strip_rows < block.rows.size())
                    fetch_next_rows(strip, row_step);
                if (route_ == RightRoute::dots)
                    multiply_dots(strip, panels.first, right.column_stride, columns.size());
                else
                    multiply_panels(*code_, strip, panels);
                zero_terms_.sum_rows(*code_, block.scratch, strip, top + row, number > 0);
            }
            if (!is_last || epilogue_in_kernels)
                continue;
            zero_terms_.subtract_row_terms(block.scratch, sums, {top, top + rows}, panels.vectors);
            epilogue_runner_.run(block.scratch, sums, {block.rows.begin + top, block.rows.begin + top + rows}, columns);
        }
    }

    /// Rows that follow each other are left to the micro-kernels' prefetch stream, at this `step`. The step is 0 if
    /// that stream is already in use.
    void fetch_next_rows(Strip& strip, std::uintptr_t step) const {
        const std::byte* const* const next = strip.rows + strip_rows;
        const Index bytes = strip.runs.length * code_->size;
        if (step != 0 && next[0] - next[-1] == bytes) {
            strip.lookahead = {reinterpret_cast<std::uintptr_t>(next[0]), step};
            return;
        }
        for (Index at = 0; at < bytes; at += 64) {
            for (Index row = 0; row < strip_rows; ++row)
                prefetch(reinterpret_cast<std::uintptr_t>(next[row] + strip.runs.offsets[0] + strip.runs.shift + at));
        }
    }

    void multiply_dots(const Strip& strip, const std::byte* first, Index stride, Index columns) const {
        // Every row takes a few columns while they are in the first-level cache.
        const Index together = strip.place.rows == 1 ? columns : 4;
        for (Index column = 0; column < columns; column += together) {
            for (Index row = 0; row < strip.place.rows; ++row)
                code_->dots(strip.rows[row] + strip.runs.shift, first + column * stride * code_->size,
                            stride * code_->size, local::min(together, columns - column), strip.runs.length,
                            strip.epilogue->to.at(strip.place.row + row, column), strip.epilogue->addends.count != 0);
        }
    }

    const Multiplier* code_;
    ProductSizes sizes_;
    const LeftRows* left_;
    RightRoute route_;
    KBlocks k_blocks_;
    Index units_;       // of columns, in a group
    Index block_units_; // the most in a block
    Index pitch_;       // of the sums
    Index chunk_;       // the rows that are finished together
    TaskGrid grid_;
    ScratchPlan scratch_;
    EpilogueRunner epilogue_runner_;
    ZeroTerms zero_terms_;
    Index starts_ = 0;
    Index sums_ = 0;
    Index panels_ = 0;
    Index gathered_ = 0;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
