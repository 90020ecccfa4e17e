#pragma once

// Matrix products: chooses which operand lies along the registers, and whether it is packed or read in place.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/product/small_batch.hpp>
#include <weft/cpu/product/small_matrix.hpp>
#include <weft/cpu/product/thin.hpp>
#include <weft/cpu/product/words.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/expr/product/product.hpp>

#include <cstddef>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

WEFT_PLANNING inline Source transposed_matrices(const Source& source) {
    Shape shape = source.shape();
    Shape strides = source.layout.strides();
    const std::size_t last = shape.size() - 1;
    std::swap(shape[last - 1], shape[last]);
    std::swap(strides[last - 1], strides[last]);
    return {source.origin, {shape, strides, source.layout.offset()}, source.type};
}

/// The rows of a batch of matrices. Those beyond the end of one belong to the next.
class MatrixRows final : public LeftRows {
public:
    Source words;

    void locate(Index matrix, Interval rows, std::byte* /*scratch*/, const std::byte** starts) const override {
        const std::size_t axis = words.shape().size() - 2;
        const Index height = words.shape()[axis];
        const Index size = static_cast<Index>(size_of(words.type));
        const Index pitch = words.layout.strides()[axis] * size;
        while (rows.begin < rows.end) {
            const std::byte* first =
                words.host_address() + batch_offset(words.layout, matrix + rows.begin / height) * size;
            for (Index row = rows.begin % height; row < height && rows.begin < rows.end; ++row, ++rows.begin)
                *starts++ = first + row * pitch;
        }
    }
};

template <class Factor>
class MatrixProduct {
public:
    WEFT_PLANNING explicit MatrixProduct(const Pass& pass)
        : node_(static_cast<const ProductNode*>(pass.stages[0].step)), epilogue_runner_(pass),
          swaps_(is_narrow(*node_)),
          left_(swaps_ ? transposed_matrices(*pass.stages[0].feeds[1].source) : *pass.stages[0].feeds[0].source),
          columns_(swaps_ ? *pass.stages[0].feeds[0].source : transposed_matrices(*pass.stages[0].feeds[1].source)),
          form_(left_, columns_, {node_->zero_points[swaps_ ? 1 : 0], node_->zero_points[swaps_ ? 0 : 1]}) {
        for (const List<Source>* sources : {&epilogue_runner_.inputs, &epilogue_runner_.targets}) {
            for (Source& source : *sources)
                source = swaps_ ? transposed_matrices(source) : source;
        }
        const std::size_t batch = left_.shape().size() - 2;
        const Index k_size = left_.shape().back();
        rows_.offsets.push_back(0);
        rows_.length = Form::words(k_size);
        rows_.word_stride = are_bytes || k_size == 1 ? 1 : left_.layout.strides().back();
        rows_.gathers = rows_.word_stride != 1;

        ProductSizes sizes{element_count(leading_axes(left_.shape(), batch)), left_.shape()[batch], 1,
                           columns_.shape()[batch]};
        bool shares_columns = !rows_.gathers;
        for (std::size_t axis = 0; axis < batch; ++axis)
            shares_columns = shares_columns && columns_.layout.broadcast_stride(axis, batch + 2) == 0;
        if (shares_columns)
            sizes.rows *= std::exchange(sizes.matrices, 1);
        route_ = choose_route(sizes);
        driver_.emplace(code, sizes, rows_, route_, form_.zeros(rows_.length), epilogue_runner_, movers_for<all_sizes>);
    }

    // NOLINTBEGIN(bugprone-unchecked-optional-access): the constructor always makes the driver
    WEFT_PLANNING void run() {
        rows_.words = form_.convert(Side::left, left_);
        if (route_ != RightRoute::packed_whole) {
            const Source columns =
                route_ == RightRoute::dots ? form_.convert(Side::right, columns_) : form_.convert_for_packing(columns_);
            driver_->run(right_operand(columns), columns.layout);
            return;
        }
        const Source panels = packed_form(*node_, 0, driver_->packed_bytes(), [&](std::byte* to) {
            driver_->pack(right_operand(form_.convert_for_packing(columns_)), to);
        });
        driver_->run(panels.host_address());
    }

    [[nodiscard]] PassReport report() const {
        return product_report(route_ == RightRoute::packed_whole       ? "blocked product with packed weights"
                              : route_ == RightRoute::packed_in_blocks ? "blocked product"
                              : route_ == RightRoute::dots             ? "dot products"
                                                                       : "product of a few rows",
                              driver_->threads(), driver_->scratch_bytes());
    }
    // NOLINTEND(bugprone-unchecked-optional-access)

private:
    using Form = WordForm<Factor>;
    static constexpr const Multiplier& code = multiplier<typename Form::Words>;
    static constexpr bool are_bytes = sizeof(Factor) == 1;

    /// Whether the columns would leave most of a register empty, so that the transposed product is faster.
    static bool is_narrow(const ProductNode& node) {
        const Index columns = node.shape.back();
        return node.packed == nullptr && 2 * columns <= code.lanes && node.shape[node.shape.size() - 2] > columns;
    }

    static RightOperand right_operand(const Source& columns) {
        const Shape& strides = columns.layout.strides();
        RightOperand right{columns.host_address(), strides[strides.size() - 2], columns.shape().back(), strides.back()};
        right.is_bytes = size_of(columns.type) == 1;
        return right;
    }

    /// Packing costs about as much as multiplying by ten rows.
    [[nodiscard]] RightRoute choose_route(const ProductSizes& sizes) const {
        if (node_->packed != nullptr)
            return RightRoute::packed_whole;
        const Shape& strides = columns_.layout.strides();
        const ZeroWords zeros = form_.zeros(0);
        const bool runs_along_k = are_bytes ? zeros.left == 0 && zeros.right == 0 : strides.back() == 1;
        if (runs_along_k && sizes.rows <= 16 && rows_.length >= (sizes.rows + 1) * code.lanes)
            return RightRoute::dots;
        if (!are_bytes && strides[strides.size() - 2] == 1 && sizes.rows <= 2 * strip_rows &&
            sizes.columns > code.panel_columns())
            return RightRoute::in_place;
        return RightRoute::packed_in_blocks;
    }

    const ProductNode* node_;
    Epilogue epilogue_runner_;
    bool swaps_;
    Source left_;
    Source columns_; // the right operand, with K last
    Form form_;
    MatrixRows rows_;
    RightRoute route_ = RightRoute::packed_in_blocks;
    std::optional<Driver> driver_;
};

template <class Factor>
class AnyMatrixProduct {
public:
    explicit AnyMatrixProduct(const Pass& pass) : pass_(&pass) {}

    void run() const {
        if constexpr (sizeof(Factor) > 1) {
            if (run_small_product<Factor>(*pass_))
                return;
        }
        with_plan([](auto&& plan) { plan.run(); });
    }

    [[nodiscard]] PassReport report() const {
        return with_plan([](const auto& plan) { return plan.report(); });
    }

private:
    template <class Use>
    auto with_plan(const Use& use) const {
        if constexpr (sizeof(Factor) > 1) {
            if (SmallBatch::suits(*static_cast<const ProductNode*>(pass_->stages[0].step)))
                return use(SmallBatch(*pass_, &multiply_planes<Factor>));
            if (ThinProduct<Factor>::suits(*static_cast<const ProductNode*>(pass_->stages[0].step)))
                return use(ThinProduct<Factor>(*pass_));
        }
        return use(MatrixProduct<Factor>(*pass_));
    }

    const Pass* pass_;
};

} // namespace cpu

template <class Factor>
const Evaluator* Products<Cpu>::matrix_evaluator() {
    return &cpu::evaluator_of<cpu::AnyMatrixProduct<Factor>>;
}

} // namespace WEFT_ABI
} // namespace weft::detail
