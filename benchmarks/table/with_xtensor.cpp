// The table in xtensor, with fixed ranks, `noalias` and reductions that are evaluated eagerly: its fastest forms.

#include "rows.hpp"

#if __has_include(<xtensor/containers/xadapt.hpp>)
#define XTENSOR_USE_XSIMD
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#endif

#include <array>
#include <cstddef>
#include <cstdint>

namespace table {
namespace {

template <class T = float>
auto matrix(void* memory, std::int64_t rows, std::int64_t columns) {
    const std::array shape{static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
    return xt::adapt(static_cast<T*>(memory), shape[0] * shape[1], xt::no_ownership(), shape);
}

void run(Row row, const Data& data) {
    const std::int64_t h = data.rows;
    const std::int64_t w = data.columns;
    const auto now = xt::keep_dims | xt::evaluation_strategy::immediate;
    const auto a = matrix(data.a, h, w);
    const auto b = matrix(data.b, h, w);
    auto out = matrix(data.out,
                      row == Row::column_sums ? 1
                      : row == Row::slices    ? h - 1
                                              : h,
                      row == Row::slices ? w - 1 : w);
    switch (row) {
    case Row::multiply_add:
        xt::noalias(out) = a * b + matrix(data.c, h, w);
        break;
    case Row::gelu:
        xt::noalias(out) = 0.5F * a * (1.0F + xt::tanh(0.79788456F * (a + 0.044715F * a * a * a)));
        break;
    case Row::column_broadcast:
        xt::noalias(out) = a + matrix(data.b, h, 1);
        break;
    case Row::slices:
        xt::noalias(out) =
            xt::view(a, xt::range(1, h), xt::range(1, w)) + xt::view(b, xt::range(0, h - 1), xt::range(0, w - 1));
        break;
    case Row::transposed_add:
        xt::noalias(out) = a + xt::transpose(b);
        break;
    case Row::column_sums:
        xt::noalias(out) = xt::sum<float>(a, {0}, now);
        break;
    case Row::softmax: {
        const xt::xtensor<float, 2> e = xt::exp(a - xt::amax(a, {1}, now));
        xt::noalias(out) = e / xt::sum<float>(e, {1}, now);
        break;
    }
    case Row::layer_norm: {
        const xt::xtensor<float, 2> centred = a - xt::sum<float>(a, {1}, now) / static_cast<float>(w);
        const xt::xtensor<float, 2> spread =
            xt::sqrt(xt::sum<float>(centred * centred, {1}, now) / static_cast<float>(w) + epsilon);
        xt::noalias(out) = centred / spread * matrix(data.b, 1, w) + matrix(data.c, 1, w);
        break;
    }
    case Row::saturating_add: {
        auto bytes = matrix<std::uint8_t>(data.out, h, w);
        xt::noalias(bytes) = xt::cast<std::uint8_t>(
            xt::minimum(matrix<std::uint8_t>(data.a, h, w) + matrix<std::uint8_t>(data.b, h, w), 255));
    }
    }
}

} // namespace

Statement with_xtensor(Row row, const Data& data) {
    return [row, data] { run(row, data); };
}

} // namespace table
