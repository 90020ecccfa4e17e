#pragma once

// Matrix products: chooses which operand lies along the registers, and whether it is packed or read in place.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/product/narrow_weights.hpp>
#include <weft/cpu/product/small_batch.hpp>
#include <weft/cpu/product/small_matrix.hpp>
#include <weft/cpu/product/thin.hpp>
#include <weft/cpu/product/vector_product.hpp>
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
    /// If this is set, `words` are still bytes, and each task converts its own rows.
    std::optional<ByteShift> shift;

    WEFT_PLANNING void reserve(Index rows, ScratchPlan& scratch) override {
        are_copies = shift.has_value();
        converted_ = scratch.reserve(shift ? rows * 4 * length : 0);
    }

    void locate(Index matrix, Interval rows, std::byte* scratch, const std::byte** starts) const override {
        find_rows(matrix, rows, starts);
        for (Index row = 0; shift && row < rows.size(); ++row) {
            std::byte* const line = scratch + converted_ + row * 4 * length;
            simd::store(line + 4 * (length - 1), std::int32_t{0});
            shift->convert(line, std::exchange(starts[row], line), words.shape().back());
        }
    }

private:
    void find_rows(Index matrix, Interval rows, const std::byte** starts) const {
        const std::size_t axis = words.shape().size() - 2;
        const Index height = words.shape()[axis];
        const Index size = static_cast<Index>(size_of(words.type));
        const Index pitch = words.layout.strides()[axis] * size;
        matrix += rows.begin < height ? 0 : rows.begin / height;
        for (Index row = rows.begin < height ? rows.begin : rows.begin % height; rows.begin < rows.end; row = 0) {
            const std::byte* const first = words.host_address() + batch_offset(words.layout, matrix++) * size;
            for (; row < height && rows.begin < rows.end; ++row, ++rows.begin)
                *starts++ = first + row * pitch;
        }
    }

    Index converted_ = 0;
};

template <class Factor>
class MatrixProduct {
public:
    WEFT_PLANNING explicit MatrixProduct(const Pass& pass, const Multiplier& stored = code)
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
        rows_.words = left_;
        if constexpr (are_bytes) {
            converts_whole_ = node_->packed == nullptr || left_.layout.strides().back() != 1;
            if (const ByteShift shift = form_.left_shift(left_.type);
                !converts_whole_ && (!shift.changes_nothing() || k_size % 4 != 0))
                rows_.shift = shift;
        }

        ProductSizes sizes{element_count(leading_axes(left_.shape(), batch)), left_.shape()[batch], 1,
                           columns_.shape()[batch]};
        bool shares_columns = !rows_.gathers;
        for (std::size_t axis = 0; axis < batch; ++axis)
            shares_columns = shares_columns && columns_.layout.broadcast_stride(axis, batch + 2) == 0;
        if (shares_columns)
            sizes.rows *= std::exchange(sizes.matrices, 1);
        route_ = choose_route(sizes, &stored == &code ? 2 * strip_rows : 1);
        driver_.emplace(code, stored, tile_choice<typename Form::Words>(), sizes, rows_, route_,
                        form_.zeros(rows_.length), epilogue_runner_, movers_for<all_sizes>);
    }

    // NOLINTBEGIN(bugprone-unchecked-optional-access): the constructor always makes the driver
    void run() const {
        if (!converts_whole_ && panels_ != nullptr)
            return driver_->run(panels_);
        if (converts_whole_)
            rows_.words = form_.convert(Side::left, left_);
        multiply();
        if (converts_whole_)
            rows_.words.origin = nullptr;
    }

    [[nodiscard]] PassReport report() const {
        return product_report(driver_->uses_tiles()                    ? "blocked product by AMX"
                              : route_ == RightRoute::packed_whole     ? "blocked product with packed weights"
                              : route_ == RightRoute::packed_in_blocks ? "blocked product"
                              : route_ == RightRoute::dots             ? "dot products"
                                                                       : "product of a few rows",
                              driver_->threads(), driver_->scratch_bytes());
    }

private:
    using Form = WordForm<Factor>;
    static constexpr const Multiplier& code = multiplier<typename Form::Words>;
    static constexpr bool are_bytes = sizeof(Factor) == 1;

    void multiply() const {
        if (route_ != RightRoute::packed_whole) {
            const Source columns =
                route_ == RightRoute::dots ? form_.convert(Side::right, columns_) : form_.convert_for_packing(columns_);
            driver_->run(right_operand(columns), columns.layout);
            return;
        }
        const Source panels = packed_form(*node_, 0, driver_->packed_bytes(), [&](std::byte* to) {
            driver_->pack(right_operand(form_.convert_for_packing(columns_)), to);
        });
        panels_ = node_->packed != nullptr ? panels.host_address() : nullptr;
        driver_->run(panels.host_address());
    }
    // NOLINTEND(bugprone-unchecked-optional-access)

    /// Whether the columns would leave most of a register empty, so that the transposed product is faster.
    static bool is_narrow(const ProductNode& node) {
        const Index columns = node.shape.back();
        return node.packed == nullptr && 2 * columns <= code.lanes && node.shape[node.shape.size() - 2] > columns;
    }

    static RightOperand right_operand(const Source& columns) {
        const Shape& strides = columns.layout.strides();
        RightOperand right{columns.host_address(), strides[strides.size() - 2], columns.shape().back(), strides.back()};
        right.is_bytes = are_bytes && size_of(columns.type) == 1;
        return right;
    }

    /// Packing costs about as much as multiplying by ten rows.
    [[nodiscard]] RightRoute choose_route(const ProductSizes& sizes, Index most_rows_in_place) const {
        if (node_->packed != nullptr)
            return RightRoute::packed_whole;
        const Shape& strides = columns_.layout.strides();
        const ZeroWords zeros = form_.zeros(0);
        const bool runs_along_k = are_bytes ? zeros.left == 0 && zeros.right == 0 : strides.back() == 1;
        if (runs_along_k && sizes.rows <= 16 && rows_.length >= (sizes.rows + 1) * code.lanes)
            return RightRoute::dots;
        if (!are_bytes && strides[strides.size() - 2] == 1 && sizes.rows <= most_rows_in_place &&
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
    mutable MatrixRows rows_;                   // it holds converted rows during a run
    bool converts_whole_ = false;               // the left operand, before the tasks start
    mutable const std::byte* panels_ = nullptr; // of a layer, once they have been found
    RightRoute route_ = RightRoute::packed_in_blocks;
    std::optional<Driver> driver_;
};

template <class Factor>
struct SmallMatrices : SmallBatch {
    explicit SmallMatrices(const Pass& pass) : SmallBatch(pass, &multiply_planes<Factor>) {}
};

template <class Factor>
struct AnyMatrixProduct {
    static bool run_unplanned([[maybe_unused]] const Pass& pass) {
        if constexpr (sizeof(Factor) > 1)
            return run_small_product<Factor>(pass);
        else
            return false;
    }

    template <class Use>
    static auto with_plan(const Pass& pass, const Use& use) {
        if constexpr (sizeof(Factor) > 1) {
            if (SmallBatch::suits(*static_cast<const ProductNode*>(pass.stages[0].step)))
                return use(static_cast<SmallMatrices<Factor>*>(nullptr));
            if (VectorProduct<Factor>::suits(*static_cast<const ProductNode*>(pass.stages[0].step)))
                return use(static_cast<VectorProduct<Factor>*>(nullptr));
            if (ThinProduct<Factor>::suits(*static_cast<const ProductNode*>(pass.stages[0].step)))
                return use(static_cast<ThinProduct<Factor>*>(nullptr));
        }
        return use(static_cast<MatrixProduct<Factor>*>(nullptr));
    }
};

template <class T>
struct NarrowProduct : MatrixProduct<float> {
    explicit NarrowProduct(const Pass& pass) : MatrixProduct(pass, narrow_multiplier<T>) {}
};

template <NarrowWeight T>
struct AnyMatrixProduct<T> {
    static bool run_unplanned(const Pass& pass) { return run_small_product<float>(pass); }

    template <class Use>
    static auto with_plan(const Pass& pass, const Use& use) {
        if (pass.stages[0].feeds[1].source->type == DType::f32)
            return AnyMatrixProduct<float>::with_plan(pass, use);
        return use(static_cast<NarrowProduct<T>*>(nullptr));
    }
};

} // namespace cpu

template <class Factor>
const Evaluator* Products<Cpu>::matrix_evaluator() {
    if constexpr (sizeof(Factor) >= sizeof(float))
        return &cpu::evaluator_of<cpu::AnyMatrixProduct<Factor>, &cpu::multiply_small<Factor>>;
    else
        return &cpu::evaluator_of<cpu::AnyMatrixProduct<Factor>>;
}

} // namespace WEFT_ABI
} // namespace weft::detail
