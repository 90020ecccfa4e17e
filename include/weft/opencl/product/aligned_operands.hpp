#pragma once

// Lays out the operands of a product in aligned chunks, as the tensor cores and the dot products of bytes read them.

#include <weft/core/config.hpp>
#include <weft/core/pool.hpp>
#include <weft/core/source.hpp>
#include <weft/opencl/product/launcher.hpp>
#include <weft/opencl/product/problem.hpp>

#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

class AlignedOperands {
public:
    /// A chunk is no smaller than an element.
    AlignedOperands(const Problem& problem, Index chunk_bytes)
        : chunk_(chunk_bytes / static_cast<Index>(size_of(problem.left.type))) {
        const ProductGeometry& g = problem.geometry;
        const DType left = problem.left.type;
        const DType right = problem.right.type;
        const bool are_bytes = size_of(left) == 1 && size_of(right) == 1;
        if (!(are_bytes || (left == right && is_short_float(left))) || (g.has_window() && g.channels % chunk_ != 0))
            return;
        Index left_steps = g.left.offset | g.left.line | g.down.left;
        Index right_steps = g.right.offset;
        for (const ProductGeometry::BatchAxis& axis : g.batch) {
            left_steps |= axis.left;
            right_steps |= axis.right;
        }
        // Only 16-bit elements can be transposed as they are read.
        const bool rows_run = !are_bytes && !g.has_window() && (g.is_plain() || g.across.places % chunk_ == 0);
        copies_left_ =
            !(g.left_is_along_k() ? has_chunks(problem.left, g.left.channel, left_steps | g.across.left)
                                  : rows_run && has_chunks(problem.left, g.across.left, left_steps | g.left.channel));
        copies_right_ = g.taps() > 1 ||
                        !(g.right_is_along_k()
                              ? has_chunks(problem.right, g.right.channel, right_steps | g.right.line)
                              : !are_bytes && has_chunks(problem.right, g.right.line, right_steps | g.right.channel));
        // A copy must be small beside the product, unless any kernel would need one or it is made only once.
        const bool is_large = g.outputs() >= (Index{1} << 24U) / g.k_size() && g.k_size() >= 32;
        suit_ = (!copies_left_ || (g.batch_rank <= 1 && g.is_plain() && is_large && g.columns >= 64)) &&
                (!copies_right_ ||
                 (g.batch_rank <= 1 && (problem.packed != nullptr || g.taps() > 1 || (is_large && g.rows >= 64))));
    }

    /// Whether they are bytes or of one 16-bit type, and lie in chunks or are worth copying.
    [[nodiscard]] bool suit() const { return suit_; }

    /// Copies those that need it, so that they lie along K.
    void align(Problem& problem, const ProductLauncher& launcher) const {
        ProductGeometry& g = problem.geometry;
        ProductGeometry::BatchAxis& batch = g.batch[0];
        const Index pitch = round_up(g.k_size(), chunk_);
        const auto copy = [&](const Source& operand, const Layout& layout, Pool::Lifetime lifetime) {
            const Shape& shape = layout.shape();
            const Source from{operand.origin, layout, operand.type};
            Source memory = launcher.allocate(operand.type, {shape[0], shape[1], pitch}, lifetime);
            const Source to{
                memory.origin, {shape, {shape[1] * pitch, pitch, shape[3] * shape[4], shape[4], 1}, 0}, from.type};
            launcher.copy(from, to);
            return memory;
        };
        if (copies_left_) {
            const Layout rows({batch.left != 0 ? batch.extent : 1, g.rows, 1, 1, g.channels},
                              {batch.left, g.across.left, 0, 0, g.left.channel}, g.left.offset);
            problem.left = copy(problem.left, rows, Pool::Lifetime::passing);
            g.left = {0, 0, 1, g.left.zero};
            g.down.left = 0;
            g.across.left = pitch;
            batch.left = batch.left != 0 ? g.rows * pitch : 0;
        }
        if (copies_right_) {
            const Layout columns(
                {batch.right != 0 ? batch.extent : 1, g.columns, g.down.taps, g.across.taps, g.channels},
                {batch.right, g.right.line, g.down.right, g.across.right, g.right.channel}, g.right.offset);
            // One layer may get either size of chunk, as its batch grows. Other forms have keys from 0 up.
            problem.right = launcher.packed(
                problem, -pitch, [&](Pool::Lifetime lifetime) { return copy(problem.right, columns, lifetime); });
            g.right = {0, pitch, 1, g.right.zero};
            batch.right = batch.right != 0 ? g.columns * pitch : 0;
        }
    }

private:
    /// A user's buffer may end in part of a chunk.
    [[nodiscard]] bool has_chunks(const Source& operand, Index stride, Index other_strides) const {
        return stride == 1 && other_strides % chunk_ == 0 &&
               operand.storage().gapless_run == std::numeric_limits<Index>::max();
    }

    Index chunk_; // in elements
    bool copies_left_ = false;
    bool copies_right_ = false;
    bool suit_ = false;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
