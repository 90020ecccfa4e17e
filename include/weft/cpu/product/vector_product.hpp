#pragma once

// Multiplies a vector by a large matrix whose rows are contiguous. Each element of the matrix is used once, so the
// matrix streams from where it lies, a few rows at a time, and the sums stay in the first-level cache.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/image/row_gather.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/product/small_batch.hpp>
#include <weft/cpu/product/thin.hpp>
#include <weft/cpu/simd/arithmetic.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T>
class VectorProduct {
public:
    /// A transposed matrix by a vector is the same product.
    WEFT_PLANNING static bool suits(const ProductNode& node) {
        const Sides sides(node, node.operands[0].layout, node.operands[1].layout);
        const Index k_size = node.operands[0].shape().back();
        return node.packed == nullptr && element_count(node.shape) > 0 && sides.is_streamable &&
               (sides.width >= lanes ? k_size >= together && k_size * sides.width >= 16384
                                     : k_size >= 4096 && sides.pitch == sides.width);
    }

    WEFT_PLANNING explicit VectorProduct(const Pass& pass)
        : node_(static_cast<const ProductNode*>(pass.stages[0].step)),
          sides_(*node_, pass.stages[0].feeds[0].source->layout, pass.stages[0].feeds[1].source->layout),
          vector_(pass.stages[0].feeds[1 - sides_.matrix].source), matrix_(pass.stages[0].feeds[sides_.matrix].source),
          k_size_(node_->operands[0].shape().back()), count_(element_count(node_->shape) / sides_.width),
          registers_(divide_up(sides_.width, lanes)), bands_(divide_up(registers_ * lanes * size, band_bytes)),
          part_terms_(round_up(local::clamp<Index>(part_elements / sides_.width, 256, 4096), turn)),
          parts_(divide_up(k_size_, part_terms_)), epilogue_(pass, 1, scratch_), repeats_((turn + lanes) * size, 0),
          threads_(threads_for(count_ * k_size_, sides_.width * size, count_ * parts_ * bands_)) {
        for (Index first = 0; sides_.width < lanes && first < turn * sides_.width; first += lanes) {
            typename Repeats::Offsets offsets;
            for (Index lane = 0; lane < lanes; ++lane)
                offsets.data()[lane] = static_cast<std::int32_t>((first + lane) / sides_.width * size);
            repeats_.add(offsets);
        }
    }

    WEFT_PLANNING void run() const {
        const Index pieces = count_ * parts_ * bands_;
        const Index row_bytes = registers_ * lanes * size;
        const HostBuffer memory(static_cast<std::size_t>(scratch_.size() + count_ * parts_ * row_bytes));
        std::byte* const partial = memory.data() + scratch_.size();
        const Index tasks = threads_ == 1 ? 1 : local::min(pieces, 4 * Index{threads_});
        parallel_for(tasks, threads_, [&](Index task, int /*slot*/) {
            const Interval share = share_of(pieces, task, tasks);
            for (Index piece = share.begin; piece < share.end; ++piece)
                sum_piece(piece / bands_ / parts_, piece / bands_ % parts_, piece % bands_,
                          partial + piece / bands_ * row_bytes);
        });
        for (Index number = 0; number < count_; ++number) {
            add_parts(epilogue_.sums(memory.data()), partial + number * parts_ * row_bytes);
            epilogue_.run(memory.data(), {number, number + 1});
        }
    }

    [[nodiscard]] PassReport report() const {
        return product_report("vector by a streamed matrix", threads_, scratch_.size());
    }

private:
    using V = simd::Vector<T>;
    using Words = simd::PlainWords<T>;
    using Repeats = RowGather<T, unsigned_t<sizeof(T)>>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = simd::lane_count<V>;
    static constexpr Index together = 8;       // rows, which is as many as the hardware prefetches well
    static constexpr Index turn = 4 * lanes;   // short rows that have sums of their own, to hide the latency of those
    static constexpr Index band_bytes = 16384; // of the sums of one piece
    /// K is cut into parts by the shape alone, so the order of the sums does not depend on the threads.
    static constexpr Index part_elements = Index{1} << 18U;

    struct Sides {
        std::size_t matrix; ///< which of the operands
        Index width;
        Index pitch; ///< of the matrix, along K
        Index step;  ///< of the vector
        bool is_streamable;

        WEFT_PLANNING Sides(const ProductNode& node, const Layout& left, const Layout& right) {
            const std::size_t axis = node.shape.size() - 2;
            matrix = node.shape[axis] == 1 ? 1 : 0;
            width = node.shape[axis + matrix];
            pitch = matrix == 1 ? right.strides()[axis] : left.strides().back();
            step = matrix == 1 ? left.strides().back() : right.strides()[axis];
            is_streamable = width > 1 && node.shape[axis + 1 - matrix] == 1 &&
                            (matrix == 1 ? right : left).strides()[axis + matrix] == 1;
        }
    };

    WEFT_PLANNING void sum_piece(Index number, Index part, Index band, std::byte* sums) const {
        Index k = part * part_terms_;
        const Index end = local::min(k_size_, k + part_terms_);
        const std::byte* const a = vector_->host_address() + batch_offset(vector_->layout, number) * size;
        const std::byte* const b = matrix_->host_address() + batch_offset(matrix_->layout, number) * size;
        const Interval own = share_of(registers_, band, bands_);
        std::memset(sums + own.begin * lanes * size, 0, static_cast<std::size_t>(own.size() * lanes * size));
        if (sides_.width < lanes)
            return sum_short_rows(sums, a + k * sides_.step * size, b + k * sides_.pitch * size, end - k);
        k = add_rows<together>(sums, a, b, {k, end}, own);
        add_rows<1>(sums, a, b, {k, end}, own);
        if (own.end == registers_)
            std::memmove(sums + (sides_.width - lanes) * size, sums + (registers_ - 1) * lanes * size, sizeof(V));
    }

    /// Takes whole groups of `Rows`, and returns where they end. The last register of a row overlaps the one before.
    template <Index Rows>
    [[gnu::noinline]] Index add_rows(std::byte* sums, const std::byte* a, const std::byte* b, Interval terms,
                                     Interval registers) const {
        const Sides sides = sides_;
        const Index last = (sides.width - lanes) * size;
        // The hardware does not take the columns of short rows for one stream.
        const bool fetches = sides.pitch * size < 1024;
        const Index ahead = round_up(local::max<Index>(4096 / (sides.width * size), 1), Rows);
        for (; terms.size() >= Rows; terms.begin += Rows) {
            std::array<V, Rows> factors;
#pragma GCC unroll 8
            for (Index row = 0; row < Rows; ++row)
                factors.data()[row] = simd::splat(simd::load<T>(a + (terms.begin + row) * sides.step * size));
            const std::byte* const first = b + terms.begin * sides.pitch * size;
            for (Index at = registers.begin * lanes * size; at < registers.end * lanes * size; at += lanes * size) {
                V sum = simd::load<V>(sums + at);
                if (fetches) {
#pragma GCC unroll 8
                    for (Index row = 0; row < Rows; ++row)
                        prefetch(reinterpret_cast<std::uintptr_t>(first) +
                                 static_cast<std::uintptr_t>((ahead + row) * sides.pitch * size + at));
                }
#pragma GCC unroll 8
                for (Index row = 0; row < Rows; ++row)
                    sum = Words::multiply_add(factors.data()[row],
                                              simd::load<V>(first + row * sides.pitch * size + local::min(at, last)),
                                              sum);
                simd::store(sums + at, sum);
            }
        }
        return terms.begin;
    }

    /// Rows shorter than a register lie end to end, and the vector's elements are repeated to match them.
    [[gnu::noinline]] void sum_short_rows(std::byte* sums, const std::byte* a, const std::byte* b, Index terms) const {
        constexpr Index block = 8 * turn;
        const Index width = sides_.width;
        std::array<T, block + lanes> factors{};
        std::array<T, turn * lanes> own{};
        std::array<T, turn * lanes> last_rows{};
        for (Index k = 0; k < terms; k += turn) {
            std::byte* const vector = reinterpret_cast<std::byte*>(factors.data() + k % block);
            const std::byte* rows = b + k * width * size;
            if (k % block == 0)
                copy_plane<size>(vector, a + k * sides_.step * size, {},
                                 {local::min(block, terms - k), 1, sides_.step});
            if (const Index left = terms - k; left < turn) {
                std::memset(vector + left * size, 0, static_cast<std::size_t>((turn - left) * size));
                std::memcpy(last_rows.data(), rows, static_cast<std::size_t>(left * width * size));
                rows = reinterpret_cast<const std::byte*>(last_rows.data());
            }
            typename Repeats::template Reader<1, false, true> reader(repeats_, vector, 0);
            std::byte* const sum = reinterpret_cast<std::byte*>(own.data());
            for (Index at = 0; at < turn * width * size; at += lanes * size) {
                prefetch_ahead(rows + at);
                simd::store(sum + at, Words::multiply_add(simd::bits_as<T>(reader.next()[0]), simd::load<V>(rows + at),
                                                          simd::load<V>(sum + at)));
            }
        }
        for (Index column = 0; column < width; ++column)
            simd::store(sums + column * size, wrapping_sum(own.data() + column, turn, width));
    }

    /// The planes of an epilogue have room for a last register.
    [[gnu::noinline]] void add_parts(std::byte* to, const std::byte* parts) const {
        const Index row_bytes = registers_ * lanes * size;
        for (Index at = 0; at < row_bytes; at += lanes * size) {
            V sum = simd::load<V>(parts + at);
            for (Index part = 1; part < parts_; ++part)
                sum = simd::apply<Op::add>(sum, simd::load<V>(parts + part * row_bytes + at));
            simd::store(to + at, sum);
        }
    }

    const ProductNode* node_;
    Sides sides_;
    const Source* vector_;
    const Source* matrix_;
    Index k_size_;
    Index count_;     // of matrices
    Index registers_; // in a row
    Index bands_;     // of columns
    Index part_terms_;
    Index parts_;
    ScratchPlan scratch_;
    PlaneEpilogue epilogue_;
    Repeats repeats_;
    int threads_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
