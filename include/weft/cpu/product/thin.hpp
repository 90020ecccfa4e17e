#pragma once

// Multiplies matrices that have a long K and few rows and columns, as in the covariance of many points. A row of the
// result would leave most of a register empty, so K lies across the lanes: blocks of both operands are transposed into
// planes, and each sum is a dot product of two planes.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/product/small_batch.hpp>
#include <weft/cpu/simd/arithmetic.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The sum of terms that lie `step` apart. Integers wrap.
template <class T>
T wrapping_sum(const T* terms, Index count, Index step) {
    using Sum = std::conditional_t<Float<T>, T, unsigned_t<sizeof(T)>>;
    Sum sum = 0;
    for (Index i = 0; i < count; ++i)
        sum += static_cast<Sum>(terms[i * step]);
    return static_cast<T>(sum);
}

template <class T>
class ThinProduct {
public:
    WEFT_PLANNING static bool suits(const ProductNode& node) {
        const Layout& left = node.operands[0].layout;
        const Layout& right = node.operands[1].layout;
        const std::size_t axis = node.shape.size() - 2;
        const Index rows = node.shape[axis];
        const Index columns = node.shape.back();
        // Operands that both run along K are dot products as they lie.
        const bool needs_turning = left.strides().back() != 1 || right.strides()[axis] != 1;
        return node.packed == nullptr && element_count(node.shape) > 0 && needs_turning && left.shape().back() >= 512 &&
               rows + columns <= 33 && rows * columns <= 64;
    }

    WEFT_PLANNING explicit ThinProduct(const Pass& pass)
        : node_(static_cast<const ProductNode*>(pass.stages[0].step)), rows_(node_->shape[node_->shape.size() - 2]),
          columns_(node_->shape.back()), k_size_(node_->operands[0].shape().back()),
          count_(element_count(node_->shape) / (rows_ * columns_)), parts_(divide_up(k_size_, part_terms)),
          block_(local::max(unit, block_bytes / ((rows_ + columns_) * size) / unit * unit)),
          left_(pass.stages[0].feeds[0].source), right_(pass.stages[0].feeds[1].source),
          planes_(scratch_.reserve((rows_ + columns_) * pitch() * size)),
          lane_sums_(scratch_.reserve(rows_ * columns_ * Index{sizeof(V)})), epilogue_(pass, 1, scratch_),
          threads_(threads_for(count_ * k_size_, 2 * (rows_ + columns_) * size, count_ * parts_)) {}

    WEFT_PLANNING void run() const {
        const Index sums = rows_ * columns_;
        const Index pieces = count_ * parts_;
        const HostBuffer memory(static_cast<std::size_t>(threads_ * scratch_.size() + pieces * sums * size));
        T* const partial = reinterpret_cast<T*>(memory.data() + threads_ * scratch_.size());
        const Index tasks = threads_ == 1 ? 1 : local::min(pieces, 4 * Index{threads_});
        parallel_for(tasks, threads_, [&](Index task, int slot) {
            const Interval share = share_of(pieces, task, tasks);
            for (Index piece = share.begin; piece < share.end; ++piece)
                sum_part(memory.data() + slot * scratch_.size(), piece / parts_, piece % parts_,
                         partial + piece * sums);
        });
        for (Index matrix = 0; matrix < count_; ++matrix) {
            const T* const own = partial + matrix * parts_ * sums;
            for (Index sum = 0; sum < sums; ++sum)
                simd::store(epilogue_.sums(memory.data()) + sum * size, wrapping_sum(own + sum, parts_, sums));
            epilogue_.run(memory.data(), {matrix, matrix + 1});
        }
    }

    [[nodiscard]] PassReport report() const { return product_report("K across the lanes", threads_, scratch_.size()); }

private:
    using V = simd::Vector<T>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = simd::lane_count<V>;
    static constexpr Index unit = 4 * lanes;    // four sums in flight hide the latency of a multiply-add
    static constexpr Index block_bytes = 16384; // of a block's planes
    /// K is cut into parts of a fixed length, so the order of the sums does not depend on the threads.
    static constexpr Index part_terms = 32768;

    /// A plane is a register longer than a block, so that the planes fall in different sets of the cache.
    [[nodiscard]] Index pitch() const { return block_ + lanes; }

    /// Prefetches a block of an operand that has no gaps, since a transposing copy has few loads in flight.
    [[gnu::noinline]] void fetch(const std::byte* block, Index k_stride, Index planes) const {
        for (Index at = 0; k_stride == planes && at < block_ * planes * size; at += 64)
            prefetch(reinterpret_cast<std::uintptr_t>(block) + static_cast<std::uintptr_t>(at));
    }

    WEFT_PLANNING void sum_part(std::byte* scratch, Index matrix, Index part, T* sums) const {
        const std::size_t axis = node_->shape.size() - 2;
        const Shape& left = left_->layout.strides();
        const Shape& right = right_->layout.strides();
        const std::byte* const a = left_->host_address() + batch_offset(left_->layout, matrix) * size;
        const std::byte* const b = right_->host_address() + batch_offset(right_->layout, matrix) * size;
        std::byte* const planes = scratch + planes_;
        std::memset(scratch + lane_sums_, 0, static_cast<std::size_t>(rows_ * columns_) * sizeof(V));
        const Index end = local::min(k_size_, (part + 1) * part_terms);
        for (Index k = part * part_terms; k < end; k += block_) {
            const Index terms = local::min(block_, end - k);
            copy_plane<size>(planes, a + k * left.back() * size, {rows_, pitch(), left[axis]}, {terms, 1, left.back()});
            copy_plane<size>(planes + rows_ * pitch() * size, b + k * right[axis] * size,
                             {columns_, pitch(), right.back()}, {terms, 1, right[axis]});
            const Index padded = round_up(terms, unit);
            for (Index plane = 0; padded != terms && plane < rows_ + columns_; ++plane)
                std::memset(planes + (plane * pitch() + terms) * size, 0,
                            static_cast<std::size_t>((padded - terms) * size));
            if (k + block_ < k_size_) {
                fetch(a + (k + block_) * left.back() * size, left.back(), rows_);
                fetch(b + (k + block_) * right[axis] * size, right[axis], columns_);
            }
            add_dots(scratch + lane_sums_, planes, padded);
        }
        for (Index sum = 0; sum < rows_ * columns_; ++sum) {
            std::array<T, simd::lane_count<V>> own;
            std::memcpy(own.data(), scratch + lane_sums_ + sum * Index{sizeof(V)}, sizeof(V));
            sums[sum] = wrapping_sum(own.data(), lanes, 1);
        }
    }

    [[gnu::noinline]] void add_dots(std::byte* sums, const std::byte* planes, Index terms) const {
        const Index rows = rows_;
        const Index columns = columns_;
        const Index plane_bytes = pitch() * size;
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column, sums += sizeof(V)) {
                const std::byte* const a = planes + row * plane_bytes;
                const std::byte* const b = planes + (rows + column) * plane_bytes;
                std::array<V, 4> dots{};
                for (Index at = 0; at < terms * size;) {
#pragma GCC unroll 4
                    for (V& dot : dots) {
                        dot = simd::PlainWords<T>::multiply_add(simd::load<V>(a + at), simd::load<V>(b + at), dot);
                        at += Index{sizeof(V)};
                    }
                }
                const auto add = [](V x, V y) { return simd::apply<Op::add>(x, y); };
                simd::store(sums, add(simd::load<V>(sums), add(add(dots[0], dots[1]), add(dots[2], dots[3]))));
            }
        }
    }

    const ProductNode* node_;
    Index rows_;
    Index columns_;
    Index k_size_;
    Index count_; // of matrices
    Index parts_;
    Index block_;
    const Source* left_;
    const Source* right_;
    ScratchPlan scratch_;
    Index planes_;
    Index lane_sums_; // a register for each sum
    PlaneEpilogue epilogue_;
    int threads_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
