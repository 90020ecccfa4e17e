// The loops that a careful programmer would write, with xsimd where the compiler does not vectorise them.
// The rows of a softmax and a layer norm must be whole registers.

#include "rows.hpp"

#include <xsimd/xsimd.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace table {
namespace {

using Batch = xsimd::batch<float>;
using Index = std::int64_t;
constexpr Index lanes = Batch::size;

Batch load(const float* from) {
    return Batch::load_unaligned(from);
}

std::array<float, Batch::size> lanes_of(const Batch& batch) {
    std::array<float, Batch::size> values{};
    batch.store_unaligned(values.data());
    return values;
}

float total(const Batch& batch) {
#if XSIMD_VERSION_MAJOR >= 9
    return xsimd::reduce_add(batch);
#else
    return xsimd::hadd(batch);
#endif
}

void softmax_row(const float* x, float* out, Index count) {
    Batch most = load(x);
    for (Index i = lanes; i < count; i += lanes)
        most = xsimd::max(most, load(x + i));
    most = Batch(std::ranges::max(lanes_of(most)));
    Batch sum(0.0F);
    for (Index i = 0; i < count; i += lanes) {
        const Batch e = xsimd::exp(load(x + i) - most);
        e.store_unaligned(out + i);
        sum += e;
    }
    const float scale = 1 / total(sum);
    for (Index i = 0; i < count; ++i)
        out[i] *= scale;
}

void layer_norm_row(const float* x, const float* gain, const float* bias, float* __restrict out, Index count) {
    Batch sum(0.0F);
    for (Index i = 0; i < count; i += lanes)
        sum += load(x + i);
    const float mean = total(sum) / static_cast<float>(count);
    sum = Batch(0.0F);
    for (Index i = 0; i < count; i += lanes)
        sum += (load(x + i) - mean) * (load(x + i) - mean);
    const float scale = 1 / std::sqrt(total(sum) / static_cast<float>(count) + epsilon);
    for (Index i = 0; i < count; ++i)
        out[i] = (x[i] - mean) * scale * gain[i] + bias[i];
}

void transposed_add(const float* a, const float* b, float* __restrict out, Index side) {
    constexpr Index tile = 16;
    for (Index top = 0; top < side; top += tile) {
        for (Index left = 0; left < side; left += tile) {
            for (Index y = top; y < std::min(top + tile, side); ++y) {
                for (Index x = left; x < std::min(left + tile, side); ++x)
                    out[y * side + x] = a[y * side + x] + b[x * side + y];
            }
        }
    }
}

void saturating_add(const Data& data) {
    using Bytes = xsimd::batch<std::uint8_t>;
    const std::uint8_t* a = static_cast<const std::uint8_t*>(data.a);
    const std::uint8_t* b = static_cast<const std::uint8_t*>(data.b);
    std::uint8_t* __restrict out = static_cast<std::uint8_t*>(data.out);
    const Index count = data.rows * data.columns;
    for (Index i = 0; i < count; i += Index{Bytes::size}) {
        const Bytes x = Bytes::load_aligned(a + i);
        (x + xsimd::min(~x, Bytes::load_aligned(b + i))).store_aligned(out + i);
    }
}

void run_line(Row row, const Data& data, Index y) {
    const Index count = data.columns;
    const float* a = static_cast<const float*>(data.a) + y * count;
    const float* b = static_cast<const float*>(data.b);
    const float* c = static_cast<const float*>(data.c);
    float* __restrict out = static_cast<float*>(data.out);
    switch (row) {
    case Row::multiply_add:
        for (Index i = 0; i < count; ++i)
            out[y * count + i] = a[i] * b[y * count + i] + c[y * count + i];
        break;
    case Row::gelu:
        for (Index i = 0; i < count; i += lanes) {
            const Batch x = load(a + i);
            (0.5F * x * (1.0F + xsimd::tanh(0.79788456F * (x + 0.044715F * x * x * x))))
                .store_unaligned(out + y * count + i);
        }
        break;
    case Row::column_broadcast:
        for (Index i = 0; i < count; ++i)
            out[y * count + i] = a[i] + b[y];
        break;
    case Row::slices:
        for (Index i = 0; y + 1 < data.rows && i + 1 < count; ++i)
            out[y * (count - 1) + i] = a[count + i + 1] + b[y * count + i];
        break;
    case Row::column_sums:
        std::fill_n(out, y == 0 ? count : 0, 0.0F);
        for (Index i = 0; i < count; ++i)
            out[i] += a[i];
        break;
    case Row::softmax:
        softmax_row(a, out + y * count, count);
        break;
    default:
        layer_norm_row(a, b, c, out + y * count, count);
    }
}

} // namespace

Statement by_hand(Row row, const Data& data) {
    if (row == Row::saturating_add)
        return [data] { saturating_add(data); };
    if (row == Row::transposed_add) {
        return [data] {
            transposed_add(static_cast<const float*>(data.a), static_cast<const float*>(data.b),
                           static_cast<float*>(data.out), data.rows);
        };
    }
    return [row, data] {
        for (Index y = 0; y < data.rows; ++y)
            run_line(row, data, y);
    };
}

} // namespace table
