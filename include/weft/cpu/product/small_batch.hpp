#pragma once

// Multiplies a batch of small matrices across the lanes, one matrix in each, since a row of one would leave most of a
// register empty. A block of matrices is transposed into planes, one for each element, and the epilogue runs on those.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/map/ragged_line.hpp>
#include <weft/cpu/product/words.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/expr/product/product.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The planes of one operand or target, in the scratch.
class MatrixPlanes {
public:
    /// The planes are in row-major order, unless `may_turn` and the memory is column-major.
    WEFT_PLANNING MatrixPlanes(const Source& source, bool may_turn, Index block, ScratchPlan& scratch)
        : source_(&source), size_(static_cast<Index>(size_of(source.type))), block_(block),
          batch_(leading_axes(source.shape(), source.shape().size() - 2), source.layout.strides()) {
        const std::size_t axis = source.shape().size() - 2;
        const Span rows{source.shape()[axis], source.shape().back(), source.layout.strides()[axis]};
        const Span columns{source.shape().back(), rows.count, source.layout.strides().back()};
        const bool turns = may_turn && rows.from == 1;
        const BoxWalk matrix = turns ? BoxWalk({columns.count, rows.count}, {columns.from, rows.from})
                                     : BoxWalk({rows.count, columns.count}, {rows.from, columns.from});
        inner_ = matrix.span(0);
        outer_ = matrix.span(1);
        down = (turns ? 1 : rows.to) * block * size_;
        across = (turns ? columns.to : 1) * block * size_;
        place = scratch.reserve((rows.count * columns.count * block + slack) * size_);
    }

    /// Moves some matrices into the planes, or out of them.
    WEFT_PLANNING void transfer(std::byte* planes, Interval matrices, bool stores) const {
        for (Index line = 0; line < outer_.count; ++line) {
            const auto copy = [&](Index dense, Index strided, Span rows, Span columns) {
                std::byte* const buffer = planes + (line * outer_.to * block_ + dense) * size_;
                strided += line * outer_.from;
                if (stores)
                    mover_for(movers_for<all_sizes>, size_of(source_->type))
                        .copy_plane(source_->host_address() + strided * size_, buffer, {rows.count, rows.from, rows.to},
                                    {columns.count, columns.from, columns.to});
                else
                    stage_plane(movers_for<all_sizes>, buffer, *source_, source_->layout.offset() + strided, rows,
                                columns);
            };
            // The planes of a lone matrix lie as its elements do.
            if (block_ == 1)
                batch_.for_each_plane({}, matrices, false,
                                      [&](Index dense, Index strided, Span rows, Span /*columns*/) {
                                          copy(dense, strided, rows, {inner_.count, 1, inner_.from});
                                      });
            else
                batch_.for_each_plane({inner_.count, block_, inner_.from}, matrices, source_->is_memory(), copy);
        }
    }

    Index place = 0;
    Index down = 0;   ///< the bytes from a plane to that of the next row
    Index across = 0; ///< and to that of the next column

private:
    static constexpr Index slack = 2 * simd::widest_register_bytes; // elements, for the last pack of a kernel

    const Source* source_;
    Index size_;
    Index block_;
    RaggedLine batch_;
    Span inner_;
    Span outer_;
};

/// The sums of a block of matrices, whose planes have `plane_bytes` each.
template <class T>
void multiply_planes(std::byte* sums, const std::byte* scratch, const MatrixPlanes& left, const MatrixPlanes& right,
                     Index rows, Index k_size, Index columns, Index plane_bytes) {
    using V = simd::Vector<T>;
    const Index left_step = left.across;
    const Index right_step = right.down;
    for (Index y = 0; y < rows; ++y) {
        for (Index x = 0; x < columns; ++x, sums += plane_bytes) {
            const std::byte* const row = scratch + left.place + y * left.down;
            const std::byte* const column = scratch + right.place + x * right.across;
            for (Index at = 0; at < plane_bytes; at += 2 * Index{sizeof(V)}) {
                V first{};
                V second{};
                for (Index k = 0; k < k_size; ++k) {
                    const std::byte* const a = row + k * left_step + at;
                    const std::byte* const b = column + k * right_step + at;
                    first = simd::PlainWords<T>::multiply_add(simd::load<V>(a), simd::load<V>(b), first);
                    second = simd::PlainWords<T>::multiply_add(simd::load<V>(a + sizeof(V)),
                                                               simd::load<V>(b + sizeof(V)), second);
                }
                simd::store(sums + at, first);
                simd::store(sums + at + sizeof(V), second);
            }
        }
    }
}

/// Finishes a block of matrices whose sums lie in planes, and writes the targets.
class PlaneEpilogue {
public:
    WEFT_PLANNING PlaneEpilogue(const Pass& pass, Index block, ScratchPlan& scratch) : epilogue_(pass) {
        for (const List<Source>* sources : {&epilogue_.inputs, &epilogue_.targets}) {
            for (const Source& source : *sources) {
                planes_.push_back({source, false, block, scratch});
                sums_ = Epilogue::is_product(source) ? planes_.back().place : sums_;
            }
        }
        const Shape& shape = pass.stages[0].step->shape;
        elements_ = shape[shape.size() - 2] * shape.back() * block;
        ports_ = scratch.reserve(static_cast<Index>(planes_.size() * sizeof(void*)));
    }

    [[nodiscard]] std::byte* sums(std::byte* scratch) const { return scratch + sums_; }

    WEFT_PLANNING void run(std::byte* scratch, Interval matrices) const {
        if (epilogue_.program == nullptr) {
            planes_.back().transfer(scratch + sums_, matrices, true);
            return;
        }
        std::byte** const ports = reinterpret_cast<std::byte**>(scratch + ports_);
        const std::size_t inputs = epilogue_.inputs.size();
        for (std::size_t port = 0; port < planes_.size(); ++port) {
            const bool is_product = port < inputs && Epilogue::is_product(epilogue_.inputs[port]);
            ports[port] = scratch + (is_product ? sums_ : planes_[port].place);
            if (port < inputs && !is_product)
                planes_[port].transfer(ports[port], matrices, false);
        }
        const Kernel& kernel = static_cast<const Kernel&>(*epilogue_.program);
        kernel.loop(kernel, ports, round_up(elements_, kernel.lanes));
        for (std::size_t port = inputs; port < planes_.size(); ++port)
            planes_[port].transfer(ports[port], matrices, true);
    }

private:
    Epilogue epilogue_;
    List<MatrixPlanes> planes_; // of the inputs, and then of the targets
    Index elements_ = 0;
    Index sums_ = 0;
    Index ports_ = 0;
};

class SmallBatch {
public:
    using Multiply = void (*)(std::byte* sums, const std::byte* scratch, const MatrixPlanes& left,
                              const MatrixPlanes& right, Index rows, Index k_size, Index columns, Index plane_bytes);

    WEFT_PLANNING static bool suits(const ProductNode& node) {
        return node.packed == nullptr && element_count(node.shape) >= 8 * result_size(node) && result_size(node) > 0 &&
               elements_of(node) <= most_elements;
    }

    WEFT_PLANNING SmallBatch(const Pass& pass, Multiply multiply)
        : node_(static_cast<const ProductNode*>(pass.stages[0].step)), multiply_(multiply),
          size_(static_cast<Index>(size_of(node_->type))), count_(element_count(node_->shape) / result_size(*node_)),
          block_(round_up(local::clamp<Index>(block_bytes / (elements_of(*node_) * size_), 1, count_),
                          2 * Index{simd::register_bytes} / size_)),
          left_(*pass.stages[0].feeds[0].source, true, block_, scratch_),
          right_(*pass.stages[0].feeds[1].source, true, block_, scratch_), epilogue_(pass, block_, scratch_),
          threads_(threads_for(count_, 4 * elements_of(*node_) * size_, divide_up(count_, block_))) {}

    WEFT_PLANNING void run() const {
        const HostBuffer scratch(static_cast<std::size_t>(threads_ * scratch_.size()));
        const Index blocks = divide_up(count_, block_);
        const Index tasks = threads_ == 1 ? 1 : 4 * Index{threads_};
        parallel_for(tasks, threads_, [&](Index task, int slot) {
            const Interval share = share_of(blocks, task, tasks);
            for (Index block = share.begin; block < share.end; ++block)
                run_block(scratch.data() + slot * scratch_.size(),
                          {block * block_, local::min(count_, (block + 1) * block_)});
        });
    }

    [[nodiscard]] PassReport report() const {
        return product_report("small matrices across the lanes", threads_, scratch_.size());
    }

private:
    static constexpr Index most_elements = 200; // in the three matrices of one product
    static constexpr Index block_bytes = 18432; // of a block's planes

    static Index rows_of(const ProductNode& node) { return node.shape[node.shape.size() - 2]; }
    static Index result_size(const ProductNode& node) { return rows_of(node) * node.shape.back(); }
    static Index elements_of(const ProductNode& node) {
        return result_size(node) + (rows_of(node) + node.shape.back()) * node.operands[0].shape().back();
    }

    WEFT_PLANNING void run_block(std::byte* scratch, Interval matrices) const {
        left_.transfer(scratch + left_.place, matrices, false);
        right_.transfer(scratch + right_.place, matrices, false);
        multiply_(epilogue_.sums(scratch), scratch, left_, right_, rows_of(*node_), node_->operands[0].shape().back(),
                  node_->shape.back(), block_ * size_);
        epilogue_.run(scratch, matrices);
    }

    const ProductNode* node_;
    Multiply multiply_;
    Index size_;
    Index count_;
    Index block_;
    ScratchPlan scratch_;
    MatrixPlanes left_;
    MatrixPlanes right_;
    PlaneEpilogue epilogue_;
    int threads_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
