#pragma once

// Gathers that are separable: each row of an (H, W) or (H, W, C) result is a weighted sum of some rows of the input,
// and each column of some columns. Which ones, and their weights, are tables that the host builds.
//
// A recipe `R` gives the arithmetic, in any domain. Columns are summed first, and taps in order.
//     method              which of the recipes it is, for the compiled core
//     Pixel               the type of the input and the result
//     Weight, RowSum      the types of the columns' weights and of their sum. With a `void` weight, one tap is copied.
//     taps                how many there are on each axis, or 0 if the tables decide
//     keep(row_sum)       what is kept of a row sum, as a `Kept`
//     term(weight, kept)  one row's part of the sum; all three are `Kept`
//     finish(sum)         the element of the result

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/image/pixel_node.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/routine.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class ResamplingMethod : std::uint8_t { nearest, weighted, byte_bilinear, byte_binomial };

struct AxisTap {
    static constexpr std::int32_t outside = -1; ///< reads the constant
    /// In every tap of a row or a column that is the constant itself. Such columns come first and last.
    static constexpr std::int32_t bar = -2;

    std::int32_t position;
    float weight;
};

/// The taps of each position along one axis of the result.
struct AxisTaps {
    Index count; ///< for each position
    /// Where its run of taps began before any border rule. Neighbours that share taps can tell by this.
    List<Index> starts;
    List<AxisTap> taps;
    bool gives_constant = false; ///< whether any tap is `outside` or a `bar`

    [[nodiscard]] Index extent() const { return static_cast<Index>(starts.size()); }
    [[nodiscard]] bool is_bar(Index position) const { return of(position)->position == AxisTap::bar; }
    [[nodiscard]] const AxisTap* of(Index position) const { return taps.begin() + position * count; }
};

struct ResamplingTables {
    std::shared_ptr<const AxisTaps> rows;
    std::shared_ptr<const AxisTaps> columns;
    bool has_constant;
    ElementBytes constant;
};

/// The extents and strides of an (H, W) or (H, W, C) source.
struct ImageLayout {
    Index height;
    Index width;
    Index channels;
    Index row_stride;
    Index column_stride;
    Index channel_stride;

    explicit ImageLayout(const Layout& layout)
        : height(layout.shape()[0]), width(layout.shape()[1]),
          channels(layout.shape().size() == 3 ? layout.shape()[2] : 1), row_stride(layout.strides()[0]),
          column_stride(layout.strides()[1]), channel_stride(channels == 1 ? 1 : layout.strides()[2]) {}

    [[nodiscard]] bool has_dense_rows() const {
        return channel_stride == 1 && (width == 1 || column_stride == channels);
    }
};

/// `weight * value`. Where the pixels may be infinite or NaN, a tap without weight still adds nothing.
template <class Pixel, class V>
WEFT_INLINE V weigh(const V& weight, const V& value) {
    using T = element_t<V>;
    const V product = primitive<Op::multiply, T>(weight, value);
    if constexpr (Float<Pixel>)
        return choose<T>(primitive<Op::equal, T>(weight, 0), 0, product);
    else
        return product;
}

/// The upper half of the product of two `int16`. A domain that has an instruction for it overloads this.
template <class V>
WEFT_INLINE V high_product(const V& a, const V& b) {
    return convert<std::int16_t>(
        primitive<Op::shift_right_all, std::int32_t>(primitive<Op::multiply, std::int32_t>(a, b), 16));
}

struct ResamplingNode : PixelNode {
    /// From this many taps on, columns are better summed with a row in each lane, which needs the image in memory.
    static constexpr Index long_run = 16;

    ResamplingTables tables;

    ResamplingNode(const Step& step, DType result_type, std::shared_ptr<const Program> own_program,
                   List<Source> sources, ResamplingTables own_tables)
        : PixelNode(step, result_type, std::move(own_program), std::move(sources)), tables(std::move(own_tables)) {
        work = PixelWork::resampling;
        can_fuse = tables.columns->count < long_run;
    }
};

template <class B, class R>
Leaf<typename R::Pixel, B, true> make_resampling(const char* operation, const R& recipe, ResamplingTables tables,
                                                 const Source& input, const Shape& shape) {
    using T = typename R::Pixel;
    List<Source> inputs;
    inputs.push_back(input);
    return pixels_of<T, B>(make_recycled<const ResamplingNode>(pixel_step<B>(operation, shape), dtype_of<T>,
                                                               Resampler<B>::compile(recipe), std::move(inputs),
                                                               std::move(tables)));
}

} // namespace WEFT_ABI
} // namespace weft::detail
