#pragma once

// The zero points of an 8-bit product. With zero words l and r, the sum of (a - l)(b - r) is the sum of ab - lb - ar +
// lr. The second term is one more row of the product, and the third one more column.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/runtime/memory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// What is still to be subtracted from the operands: the word of each, and the sum of their product.
struct ZeroWords {
    std::int32_t left = 0;
    std::int32_t right = 0;
    std::uint32_t product = 0;
};

class ZeroTerms {
public:
    /// For blocks of sums that are at most `pitch` bytes wide.
    ZeroTerms(const ZeroWords& zeros, Index rows, Index pitch, Index k_size, ScratchPlan& scratch)
        : zeros_(zeros), of_columns_(scratch.reserve(zeros.left != 0 ? pitch : 0)),
          of_rows_(scratch.reserve(zeros.right != 0 ? rows * vector_bytes : 0)),
          zero_row_(scratch.reserve(zeros.left != 0 ? k_size * size : 0)) {}

    [[nodiscard]] bool has_row_terms() const { return zeros_.right != 0; }
    [[nodiscard]] bool has_column_terms() const { return zeros_.left != 0; }
    /// Where a task keeps the terms of its columns, unless they are packed with the weights.
    [[nodiscard]] std::byte* column_terms(std::byte* scratch) const { return scratch + of_columns_; }

    /// Takes one block of K into `terms`, which are lr - lb after the last. `adds` is false for the first.
    void sum_columns(const Multiplier& code, std::byte* scratch, Panels panels, Index k_size, bool adds, bool is_last,
                     std::byte* terms) const {
        const std::byte* const row = scratch + zero_row_;
        std::fill_n(reinterpret_cast<std::int32_t*>(scratch + zero_row_), k_size, zeros_.left);
        const RegisterEpilogue epilogue = RegisterEpilogue::in_buffer({terms, 0, size}, adds);
        Strip strip{&row, Runs::one(k_size), &epilogue, {0, 0, 1}};
        panels.last_lanes = simd::all_lanes;
        multiply_panels(code, strip, panels);
        for (Index at = 0; is_last && at < panels.vectors * vector_bytes; at += vector_bytes)
            simd::store(terms + at, zeros_.product - simd::load<Terms>(terms + at));
    }

    /// For sums that no micro-kernel has ended.
    static void add_column_terms(const std::byte* terms, Plane sums, Index rows, Index vectors) {
        for (Index row = 0; row < rows; ++row, sums.address += sums.pitch) {
            for (Index at = 0; at < vectors * vector_bytes; at += vector_bytes)
                simd::store(sums.address + at, simd::load<Terms>(sums.address + at) + simd::load<Terms>(terms + at));
        }
    }

    /// Takes one block of K for some rows of a task, whose first is at `starts`.
    void sum_rows(const Multiplier& code, std::byte* scratch, const std::byte* const* starts, const Runs& runs,
                  Interval rows, bool adds) const {
        const simd::Vector<std::int32_t> words = simd::splat(zeros_.right);
        const std::byte* const column = reinterpret_cast<const std::byte*>(&words);
        const RegisterEpilogue epilogue = RegisterEpilogue::in_buffer({scratch + of_rows_, vector_bytes, size}, adds);
        for (Index row = rows.begin; row < rows.end; row += strip_rows, starts += strip_rows) {
            Strip strip{starts, runs, &epilogue, {row, 0, local::min(strip_rows, rows.end - row)}};
            multiply_panels(code, strip, {column, 0, 0, column, 0, 1});
        }
    }

    /// The sums start at the first of the rows.
    void subtract_row_terms(const std::byte* scratch, Plane sums, Interval rows, Index vectors) const {
        for (Index row = rows.begin; has_row_terms() && row < rows.end; ++row, sums.address += sums.pitch) {
            const Terms term = simd::load<Terms>(scratch + of_rows_ + row * vector_bytes);
            for (Index at = 0; at < vectors * vector_bytes; at += vector_bytes)
                simd::store(sums.address + at, simd::load<Terms>(sums.address + at) - term);
        }
    }

private:
    using Terms = simd::Vector<std::uint32_t>;
    static constexpr Index size = sizeof(std::int32_t);

    ZeroWords zeros_;
    Index of_columns_;
    Index of_rows_;
    Index zero_row_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
