#pragma once

// The right operand of a GEMM, as the panels of one block of columns and of K after another.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/product/blocks.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/product/packer.hpp>
#include <weft/cpu/product/zero_terms.hpp>
#include <weft/cpu/runtime/memory.hpp>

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

/// One block of columns in one task.
struct ProductBlock {
    std::byte* scratch;
    const std::byte** starts;
    Interval rows; ///< among those of all matrices
    Index group;
    Interval columns;
};

class RightPanels {
public:
    /// `stored` is the code for the operand as it lies in memory, which is `code` unless its weights are narrow. A
    /// block is at most `pitch` bytes of words wide, and a kernel may read `overread` bytes beyond the panels.
    WEFT_PLANNING RightPanels(const Multiplier& code, const Multiplier& stored, RightRoute route,
                              const ProductSizes& sizes, const KBlocks& k_blocks, const ZeroTerms& zero_terms,
                              Index pitch, Index overread, ScratchPlan& scratch)
        : code_(&code), stored_(&stored), route_(route), sizes_(sizes), k_blocks_(k_blocks), zero_terms_(&zero_terms),
          packed_pitch_(round_up(sizes.columns, code.lanes) * stored.size), overread_(overread),
          panels_(scratch.reserve(route == RightRoute::packed_in_blocks ? k_blocks.largest() * pitch + overread
                                  : route == RightRoute::in_place       ? k_blocks.largest() * panel_bytes
                                                                        : 0)),
          widened_(scratch.reserve(widens_blocks() ? k_blocks.largest() * pitch : 0)) {}

    /// The code that multiplies the panels.
    [[nodiscard]] const Multiplier& kernels() const { return widens_blocks() ? *code_ : *stored_; }

    /// The panels, and then the terms of the left zero point.
    [[nodiscard]] Index packed_bytes() const {
        return sizes_.groups * (k_blocks_.total() + (zero_terms_->has_column_terms() ? 1 : 0)) * packed_pitch_ +
               overread_;
    }

    WEFT_PLANNING void pack(const RightOperand& right, std::byte* to, Index scratch_bytes) const {
        pack_whole(*stored_, right, k_blocks_, sizes_.groups, sizes_.columns, to);
        if (!zero_terms_->has_column_terms())
            return;
        const HostBuffer scratch(static_cast<std::size_t>(scratch_bytes));
        for (Index group = 0; group < sizes_.groups; ++group) {
            for (Index number = 0; number < k_blocks_.count(); ++number) {
                const Index k_size = k_blocks_[number].size();
                const Panels panels = Panels::packed(packed_at({to, 0, 0, 0}, group, k_blocks_[number], 0), k_size,
                                                     packed_pitch_ / vector_bytes);
                zero_terms_->sum_columns(*code_, scratch.data(), panels, k_size, number > 0,
                                         number + 1 == k_blocks_.count(), to + packed_terms_offset(group));
            }
        }
    }

    [[nodiscard]] Panels panels_of(const ProductBlock& block, const KBlock& k_block, const RightOperand& right) const {
        const Panels panels = stored_panels(block, k_block, right);
        if (!widens_blocks())
            return masked(panels, block.columns.size());
        stored_->widen(block.scratch + widened_, panels.first, k_block.size() * panels.vectors);
        return masked(Panels::packed(block.scratch + widened_, k_block.size(), panels.vectors), block.columns.size());
    }

    /// Prefetches the next panels of packed weights, which a network's earlier layers have pushed out of every cache.
    [[nodiscard]] Lookahead::Stream next_panels(const ProductBlock& block, Index number, const RightOperand& right,
                                                const Panels& panels) const {
        const bool is_last = number + 1 == k_blocks_.count();
        if (route_ != RightRoute::packed_whole || (is_last && block.columns.end == sizes_.columns))
            return {reinterpret_cast<std::uintptr_t>(panels.first), 0};
        const KBlock next = k_blocks_[is_last ? 0 : number + 1];
        return fetch_during(packed_at(right, block.group, next, is_last ? block.columns.end : block.columns.begin),
                            next.size() * panels.vectors * code_->lanes * stored_->size, block.rows.size(),
                            panels.vectors, k_blocks_[number].size());
    }

    /// What the left zero point adds to each column. It is complete at the last block of K.
    [[nodiscard]] Plane column_terms(const ProductBlock& block, Index number, const RightOperand& right,
                                     const Panels& panels) const {
        if (!zero_terms_->has_column_terms())
            return {};
        if (route_ == RightRoute::packed_whole)
            return {const_cast<std::byte*>(right.address) + packed_terms_offset(block.group) +
                        block.columns.begin * code_->size,
                    0, code_->size};
        std::byte* const terms = zero_terms_->column_terms(block.scratch);
        zero_terms_->sum_columns(*code_, block.scratch, panels, k_blocks_[number].size(), number > 0,
                                 number + 1 == k_blocks_.count(), terms);
        return {terms, 0, code_->size};
    }

private:
    [[nodiscard]] Index packed_terms_offset(Index group) const {
        return (sizes_.groups * k_blocks_.total() + group) * packed_pitch_;
    }

    [[nodiscard]] Index vectors_of(Index columns) const {
        return (columns * code_->size + vector_bytes - 1) / vector_bytes;
    }

    /// The panels of so many columns, set to store no sums beyond them where masks allow that.
    [[nodiscard]] Panels masked(Panels panels, Index columns) const {
        if (simd::has_lane_masks && !zero_terms_->has_row_terms())
            panels.last_lanes = simd::first_lanes(columns - (panels.vectors - 1) * code_->lanes);
        return panels;
    }

    [[nodiscard]] const std::byte* packed_at(const RightOperand& right, Index group, const KBlock& k_block,
                                             Index column) const {
        return right.address + (group * k_blocks_.total() + k_block.start) * packed_pitch_ +
               column * k_block.size() * stored_->size;
    }

    [[nodiscard]] bool widens_blocks() const {
        return stored_ != code_ && sizes_.rows > 1 && route_ != RightRoute::dots;
    }

    [[nodiscard]] Panels stored_panels(const ProductBlock& block, const KBlock& k_block,
                                       const RightOperand& right) const {
        const Index vectors = vectors_of(block.columns.size());
        const Index bytes = code_->lanes * stored_->size;
        if (route_ == RightRoute::packed_whole)
            return Panels::packed(packed_at(right, block.group, k_block, block.columns.begin), k_block.size(), vectors,
                                  bytes);
        std::byte* const buffer = block.scratch + panels_;
        Panels panels = Panels::packed(buffer, k_block.size(), vectors, bytes);
        Interval to_pack = block.columns;
        if (route_ != RightRoute::packed_in_blocks) {
            panels.first = right.address +
                           (k_block.start * right.channel_stride + to_pack.begin * right.column_stride) * stored_->size;
            panels.pitch = panel_vectors * bytes;
            panels.step = right.channel_stride * stored_->size;
            panels.last = buffer;
            to_pack.begin += (vectors - 1) / panel_vectors * code_->panel_columns();
        }
        if (route_ != RightRoute::dots)
            pack_panels(*stored_, right, {k_block.start, k_block.start + k_block.size()}, to_pack, buffer);
        return panels;
    }

    const Multiplier* code_;
    const Multiplier* stored_;
    RightRoute route_;
    ProductSizes sizes_;
    KBlocks k_blocks_;
    const ZeroTerms* zero_terms_;
    Index packed_pitch_;
    Index overread_;
    Index panels_;
    Index widened_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
